"""Cuts a sentence where the words of one figure end and those of the next begin."""

import re
from itertools import pairwise

from medicare_agent.checks.figures import PEER_KINDS, Figure, are_peers
from medicare_agent.checks.statements import Statement

# Where one figure's words end and the next one's begin, surest first.
_BREAKS = [
    re.compile(pattern)
    for pattern in (
        r";|,? \b(?:but|while|whereas|versus|vs|compared|instead of|rather than|pero|mientras|otherwise"
        r"|then)\b",
        r", (?:and|or|y|o|so|plus|with|up from|down from)\b| - ",
        r" (?:and|or|y|o|plus|once you|after (?:your?|the|an?)|before you)\b",
        r",(?!\d)|: |\((?=[^)]*$)",
    )
]
_CLAUSE_END = re.compile(
    r";| and (?:(?:the|your) \w+ )?(?:does|do) not\b|: (?=you |we )|, (?:but|while|whereas|though|although"
    r"|so|pero|aunque"
    r"|which|with|including|as long as|and (?:you|we|i|it|your|there|that|this|they|the))\b"
    r"|, and (?=\$|\d)"
    r"| (?:in addition to|on top of|ademas de)\b"
)
_LEADS_ITS_WORDS = re.compile(r"(?: (?!and|or|y\b|o\b)[\w-]+){0,3}? (?:for|at|to|para|por|en)\b")
# In "$35 versus $110", no word belongs to one figure more than to the other.
_PAIRING = (" or ", " o ", " versus ", " vs ", " vs. ")
_NO_WORDS_LEFT = re.compile(r"[.;]|$|.*respectiv")


def cuts_around(statement: Statement, figure: Figure) -> list[int]:
    """Any joint parts a figure from its peers. Only a firm one parts it from a figure of another kind."""
    text = statement.text
    cuts = {found.start() for found in _CLAUSE_END.finditer(text)}
    unbroken = [term[1:] for term in statement.terms] + [each[2:] for each in statement.figures]
    peers = [each for each in statement.figures if are_peers(each, figure)]
    weighty = [each for each in statement.figures if each.kind not in ("year", "count")]
    for figures, breaks in ((peers, _BREAKS), (weighty, _BREAKS[:2])):
        for one, following in pairwise(figures):
            between = text[one.end : following.start]
            is_paired = between in _PAIRING or (
                between == " and " and _NO_WORDS_LEFT.match(text, following.end)
            )
            if (is_paired and one.kind in PEER_KINDS) or any(
                one.end <= cut < following.start for cut in cuts
            ):
                continue
            for pattern in breaks:
                found = [
                    each.start()
                    for each in pattern.finditer(text, one.end, following.start)
                    if not any(start < each.start() < end for start, end in unbroken)
                ]
                if found:
                    # In "$0 for labs and x-rays and $40 for scans", the list belongs to the figure before it.
                    cuts.add(found[-1] if _LEADS_ITS_WORDS.match(text, one.end) else found[0])
                    break
    return sorted(cuts)
