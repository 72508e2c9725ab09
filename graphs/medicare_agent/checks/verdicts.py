"""The wording that says whether something is covered, needed or counted."""

import re
from collections.abc import Iterator

CARRY_OVER = "carry-over"
COUNTS = "counts toward a limit"
PART_B = "Part B premium"
_ADVERBS = r"(?:(?:\w+ly|also|still|all|both|always|now|indeed|even|only|ever|be|being|been|yet) ){0,3}"
NOT_COVERED = re.compile(
    r"\b(?:is|are) not (?:\w+ )?benefits\b|\bat your own (?:expense|cost)|"
    rf"\b(?:not|never|no longer|neither|nor) {_ADVERBS}(?:covered|included|offered|paid for|eligible"
    r"|reimbursed"
    r"|an? (?:eligible|allowed|approved) (?:purchase|item|expense)"
    r"|(?:an? |1 of (?:the|your|our) |among (?:the|your|our) )(?:\w+ ){0,2}(?:benefits?|services?)|part of"
    r"|something (?:\w+ ){1,2}(?:covers?|pays? for))\b"
    rf"|\b(?:not|never|no longer|unable to|not able to) {_ADVERBS}(?P<verb>covers?|includes?|pays? for"
    r"|pay (?:anything )?towards?|pay anything for|help (?:pay for|with the cost of)|reimburse|offers?"
    r"|extend to|(?:used|spent|(?:use|spend) (?:it|(?:your|the) \w+)) (?:for|on"
    r"|towards?|to buy)|have coverage for)\b"
    r"|\b(?:excluded|exclusions?|non-?covered|(?P<verb2>excludes?|no (?:coverage|benefit) for)"
    r"|no \w+ (?:coverage|benefit)|falls? outside)\b"
    r"|\b(?:pay|responsible for) the (?:full|entire|whole) (?:cost|price)"
    r"|\b(?P<verb6>(?:have|need) to pay for)(?= [\w ]{1,40}(?:yourself|on your own|entirely out of pocket))"
    r"|\bno (?:se |l[oa]s? |le )?(?:(?P<verb3>cubre|cubrimos|incluye|paga por|ofrece)n?|(?:estan?|es"
    r"|son) (?:\w+ )?(?:cubiert|incluid|benefici)\w+|tienen? cobertura)\b|\bexcluid[oa]s?\b"
)
COVERED = re.compile(
    r"\b(?:is|are) (?:an? )?benefits? (?:of|under|in)\b|"
    rf"\b(?:is|are|be|am|remains?|stays?|get|estan?|estaran?) {_ADVERBS}(?:covered|included|cubiert[oa]s?"
    r"|incluid[oa]s?"
    r"|(?:an? |another )?(?:covered|plan) (?:benefit|service|option|item)s?|part of (?:your|the"
    r"|our) (?:\w+ )?(?:plan|benefits?"
    r"|coverage))\b(?P<verb4> for)?"
    r"|\b(?P<verb>covers?|(?:plan|we|medicare|benefit|allowance|it|and) (?:\w+ )?(?:pays? for"
    r"|pays? toward)|have (?:coverage|a benefit) for|helps? (?:pay for|with the cost of)"
    r"|can get(?= [\w ]{1,30} (?:through|under) (?:the|your) plan)"
    r"|(?:plan|benefits?|coverage|we) (?:\w+ )?(?:includes?|offers?|provides?|comes with)|cubren?|cubrimos"
    r"|cubrira|(?:plan|beneficio) (?:incluye|ofrece)"
    r"|can (?:also )?(?:(?:use|put|spend|apply) (?:it|(?:your|the|that) (?:\w+ )?(?:allowance|benefit"
    r"|credit|card|funds|balance|\$[\d,]+))|be (?:used|spent)) (?:for|on|towards?|to buy)"
    r"|you are (?:eligible for"
    r"|entitled to))\b"
    r"|\b(?:falls?|comes?) under (?:the|your) \w+ (?:benefit|coverage)"
    r"|\b(?P<verb5>you (?:do )?have)(?= \w+ (?:coverage|benefits?)\b)"
    r"|(?:^|: )covered\b(?=[.:,]|$| when| if| with| for| up| at| in)"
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
_COUNTS = re.compile(
    r"\b(?:count(?:s|ed)?|appl(?:y|ies)|go(?:es)?) (?:towards?|against)\b(?=[\w $,'-]{0,45}\b(?:it|max\w*"
    r"|limit|total"
    r"|cap|rides|trips)s?\b)|\bcuentan? para\b"
)
# Said of a service, this is prior authorization. It is too loose to need a source of its own.
_APPROVAL = re.compile(r"\b(?:approval|authorization)\b")
_NEED = re.compile(
    r"\b(?:needs?|needed|requires?|required|must|necessary|have to|without|no|once you (?:have|get)"
    r"|necesit\w+|requier\w+|sin)\b"
)
NEGATION = re.compile(r"\b(?:not|nor|no|never|without|sin|nunca|neither|none)\b")
_DENIED = re.compile(
    r"\b(?:not|never) (?:be |get |\w+ly )?$|\bno $|^\W*(?:no|nothing)\b(?!,)|\b(?:neither|none|nor)\b"
)
_UNSURE = re.compile(
    r"\b(?:whether|if|may|might|could|what|which|how|once|when|confirm|promise|guarantee|sure"
    r"|(?<!sorry to )(?<!happy to )(?<!glad to )say|hoping"
    r"|hoped|wish|thought|told"
    r"|asking|asked|ask|request|want|si|podria|que|cuando|confirmar|garantizar|prometer)\b"
)


def other_verdicts(clause: str, *, in_source: bool) -> Iterator[tuple[str, bool]]:
    """Each predicate but coverage that the clause affirms or denies. A draft may only be supposing."""

    def is_asserted(before: str) -> bool:
        return in_source or not _UNSURE.search(before)

    if (carries := _CARRIES.search(clause)) and is_asserted(before := clause[: carries.start()]):
        yield CARRY_OVER, not _DENIED.search(before)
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
                yield predicate, not NEGATION.search(clause, max(0, start - 12), end)


def is_supposed(clause: str, verdict: re.Match[str]) -> bool:
    before = clause[: verdict.start()].rpartition(",")[2]
    # "That covers everything" and "the list shows all the plan covers" name no benefit.
    if re.search(r"\b(?:everything|anything|all|^that)(?: the| your)?(?: plan)? $", before):
        return True
    return bool(_UNSURE.search(before + verdict[0]) or re.search(r"\b(?:otherwise|elsewhere)\b", clause))
