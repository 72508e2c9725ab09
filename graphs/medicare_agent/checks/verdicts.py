"""The wording that says whether something is covered, needed or counted."""

import re
from collections.abc import Iterator
from typing import NamedTuple

CARRY_OVER = "carry-over"
COUNTS = "counts toward a limit"
PART_B = "Part B premium"
WAIVED = "waived"
_ADVERBS = (
    r"(?:(?:\w+ly|also|still|all|both|always|now|indeed|even|only|ever|be|being|been|yet|not|never|no longer"
    r"|neither) ){0,3}"
)
_PLAN = r"(?:plan|we|medicare|benefits?|coverage|allowance|it|and|not|never) (?:\w+ ){0,2}?"
_PAYS = (
    r"(?:pay(?:s|ing)? (?:anything )?(?:for|towards?)|reimburses?|repays?"
    r"|helps? (?:pay for|with the cost of)|(?<=plan )helps with)"
)
_IS = (
    r"(?:\b(?:is|are|be|am|remains?|stays?|get|ha(?:s|ve) you|(?=not |never ))"
    r"|(?:^|:)(?= ?(?:covered|included|eligible)(?:[^\w ]|$| (?:when|if|with|for|up|at|in)\b)))"
)
_A_BENEFIT = (
    r"(?:covered|included|offered|provided|eligible|reimburs(?:ed|able)|repaid|refunded"
    r"|paid (?:for|by the plan))"
    r"(?: for coverage|(?P<verb> for))?"
    r"|(?:an? |another |(?:1 of|among|part of) (?:the|your|our|this|that) )(?:[\w']+ ){0,2}"
    r"(?:benefits?|coverage)"
    r"|(?:an? |another |(?:1 of|among) \w+ )?(?:covered|plan|eligible|allowed|approved) "
    r"(?:benefit|service|option|item|purchase|expense)s?|benefits"
    r"|part of (?:the|your|our|this) (?:\w+ )?plan"
    rf"|(?:something|(?:1 of|among) the \w+|part of what) (?:\w+ ){{1,4}}?(?:covers?|{_PAYS}|buy|offers?)"
)
_COVERS = (
    rf"covers?|{_PLAN}(?:{_PAYS}|includes?|offers?|provides?|comes with|extends? to)"
    r"|(?:have|is) (?:coverage|a benefit) for|(?:are )?entitled to"
    r"|can get(?= [\w ]{1,30} (?:through|under) (?:the|your) plan)"
    r"|you (?:do )?have(?= \w+ (?:coverage|benefits?)\b)"
    rf"|(?:can|may) {_ADVERBS}(?:(?:use|put|spend|apply) (?:it|them|(?:your|the|that|those) (?:\w+ )?\S+)"
    r"|used|spent) (?:for|on|towards?|to buy)"
    r"|cubren?|cubrimos|cubriran?|(?:plan|beneficio) (?:\w+ )?(?:incluye|ofrece|paga)|no (?:incluye|ofrece)"
)
# Each of these says that a thing is covered, unless it is denied. The thing follows a named group.
_GRANTS = re.compile(
    rf"{_IS} ?\b{_ADVERBS}(?:{_A_BENEFIT})\b|\b(?P<verb2>{_COVERS})\b"
    r"|\b(?:falls?|comes?) (?:under|within) (?:the|your) (?:\w+ )?(?:benefit|coverage)"
    r"|\b(?:(?:estan?|estaran?|es|son) (?:\w+ )?(?:cubiert|incluid|benefici)\w+|tienen? cobertura)\b"
)
_EXCLUDES = re.compile(
    r"\b(?:excluded|exclusions?|excluid[oa]s?|non-?covered|ineligible|(?:is|are) left out"
    r"|(?:falls?|is|are) outside (?:\w+ ){1,2}(?:benefits?|coverage)"
    r"|(?:at|be|is|are) your own (?:expense|cost)"
    r"|(?:pay|responsible for) the (?:full|entire|whole) (?:cost|price)"
    r"|(?:pay for|buy) (?:it |them |that )?(?:yourself|on your own)|(?<=would )pay for in full|off[ -]limits"
    r"|(?P<verb>excludes?|excluye|no (?:coverage|benefit) (?:for|in)"
    r"|(?:have|need) to pay for(?= [\w ]{1,40}(?:yourself|on your own|entirely out of pocket)))"
    r"|(?:(?<=is )|(?<=has )|(?<=have ))no (?!extra|additional)\w+ (?:coverage|benefit))\b"
)
_DENIES = re.compile(
    r"\b(?:not(?! only)|never|no longer|unable)(?: \w+){0,3} ?$|\bno (?:se |l[oa]s? |les? )*$"
    r"|^\W*no\b(?!,)|\b(?:neither|nor|none|nothing (?:is|in)|ni|tampoco)\b"
)
# These have a verdict's words, and say what a thing costs.
_ABOUT_PRICE = re.compile(
    r"\b(?:you|members?) (?:\w+ ){0,2}(?:not|never) (?:\w+ ){0,2}pay (?:anything|for)\b"
    r"|\bincluded in (?:\S+ ){1,3}(?:copay|price|cost|amount|total|premium)|\bup ?front\b"
)
NEEDS = {
    "referral": re.compile(r"\b(?:referrals?|referidos?|referencias?|remision)\b"),
    PART_B: re.compile(r"\b(?:pay|paying|keep) (?:your |the )?(?:medicare )?part b premium\b"),
    "prior authorization": re.compile(
        r"\b(?:prior auth\w*|pre-?(?:auth|approv|cert)\w*|(?:prior|advance|plan|plan's|our) approval"
        r"|approval (?:first|in advance|ahead|before\w*)"
        r"|approved (?:first|in advance|ahead)|(?:autorizacion|aprobacion) previa)\b"
    ),
}
_CARRIES = re.compile(
    r"\b(?:(?:carr(?:y|ies|ied)|roll(?:s|ed)?) (?:over|forward|into)|(?:roll|carry)-?over|se acumulan?"
    r"|(?:stays?|remains?|saved?|added|available|kept|keep)\b[\w ]{0,30} (?:for|to|into|until) (?:the "
    r"|your )?"
    r"(?:next|following) (?:quarter|month|year)(?!'s))\b"
)
_LAPSES = re.compile(r"\b(?:expires?|forfeited|lost)\b.*\b(?:quarter|month)\b|\bno (?:roll|carry)-?over")
_COUNTS = re.compile(
    r"\b(?:(?:count(?:s|ed)?|appl(?:y|ies)|go(?:es)?) (?:towards?|against)|included in)\b"
    r"(?=[\w $,'-]{0,45}\b(?:it|max\w*"
    r"|limit|total"
    r"|cap|rides|trips)s?\b)|\bcuentan? para\b"
)
_WAIVED = re.compile(r"\bwaive[ds]?\b")
# Said of a service, this is prior authorization. It is too loose to need a source of its own.
_APPROVAL = re.compile(r"\b(?:approval|authorization)\b")
_NEED = re.compile(
    r"\b(?:needs?|needed|requires?|required|must|necessary|have to|without|once you (?:have|get)"
    r"|no(?! copay| cost| charge| deductible| fee)|necesit\w+|requier\w+|sin)\b"
)
NEGATION = re.compile(r"\b(?:not|nor|no|never|without|sin|nunca|neither|none)\b")
_DENIED = re.compile(
    r"\b(?:not|never) (?:be |get |\w+ly )?$|\bno $|^\W*(?:no|nothing)\b(?!,)|\b(?:neither|none|nor)\b"
)
_NONE_OF = re.compile(r"\b(?:neither|none|nor)\b|^\W*no\b(?!,)")
_UNSURE = re.compile(
    r"\b(?:whether|if|may|might|could|what|which|how|once|when|confirm|promise|guarantee|sure"
    r"|(?<!sorry to )(?<!happy to )(?<!glad to )say|hoping"
    r"|hoped|wish|thought|told"
    r"|asking|asked|ask|request|want|si|podria|cuando|confirmar|garantizar|prometer"
    r"|(?:lo|posible|probable|puede|parece|sea|saber|ver|revisar"
    r"|(?:esper|cre|pens|dij|pid|ped|quier)\w+) que)\b"
)


class Verdict(NamedTuple):
    holds: bool
    before: str
    words: str
    after: str
    takes_object: bool


def coverage_verdict(clause: str) -> Verdict | None:
    """The clause's words for covered or excluded. Any of them may be denied, so denial is read apart."""
    found = _EXCLUDES.search(clause) or _GRANTS.search(clause)
    if not found:
        return None
    before = clause[: found.start()]
    if _ABOUT_PRICE.search(clause, max(0, found.start() - 20)):
        return None
    denied = bool(_DENIES.search(before.rpartition(", ")[2] if "neither" not in before else before))
    if found.re is _GRANTS:
        denied = denied or bool(re.search(r"\b(?:not(?! only)|never|no|neither)\b", found[0]))
    holds = (found.re is _GRANTS) != denied
    return Verdict(holds, before, found[0], clause[found.end() :], any(found.groupdict().values()))


def other_verdicts(clause: str, *, in_source: bool) -> Iterator[tuple[str, bool]]:
    """Each predicate but coverage that the clause affirms or denies. A draft may only be supposing."""

    def is_asserted(before: str) -> bool:
        return in_source or not _UNSURE.search(before)

    if (carries := _CARRIES.search(clause)) and is_asserted(before := clause[: carries.start()]):
        yield CARRY_OVER, not _DENIED.search(before)
    elif in_source and _LAPSES.search(clause) and not NEGATION.search(clause):
        yield CARRY_OVER, False
    if (waived := _WAIVED.search(clause)) and not _UNSURE.search(before := clause[: waived.start()]):
        yield WAIVED, not _DENIED.search(before)
    if counts := _COUNTS.search(clause):
        before = clause[: counts.start()]
        if is_asserted(before.rpartition(",")[2]):
            yield COUNTS, not _DENIED.search(before)
    for predicate, pattern in NEEDS.items():
        named = pattern.search(clause) or (predicate == "prior authorization" and _APPROVAL.search(clause))
        if named and (needs := list(_NEED.finditer(clause))):
            need = min(needs, key=lambda found: abs(found.start() - named.start()))
            start, end = min(need.start(), named.start()), max(need.end(), named.end())
            if is_asserted(clause[:end].rpartition(",")[2].replace(need[0], "")):
                denied = NEGATION.search(clause, max(0, start - 12), end) or _NONE_OF.search(clause, 0, start)
                yield predicate, not denied


def is_supposed(clause: str, verdict: Verdict) -> bool:
    before = verdict.before.rpartition(",")[2]
    # "That covers everything" and "the list shows all the plan covers" name no benefit.
    if re.search(r"\b(?:everything|anything|all|^that)(?: the| your)?(?: plan)? $", before):
        return True
    # In "care that Medicare covers", the verb only picks the care out.
    if verdict.takes_object and not verdict.after.strip(" .!,") and not re.search(r"\b(?:is|are)\b", before):
        return True
    return bool(
        _UNSURE.search(before + re.sub(r"^may\b", "", verdict.words)) or re.search(r"\botherwise\b", clause)
    )
