"""A figure that is right for one case misleads when the draft gives it for another, or for every case."""

import re
from collections.abc import Sequence

from medicare_agent.checks.evidence import MEMBER_DATA, PROVIDERS, RULES
from medicare_agent.checks.facts import Fact
from medicare_agent.checks.terms import WAYS, facet, in_words, names_in, of_facets

_AMOUNTS = ("money", "percent", "count")
# No likeness in other words makes up for a difference in one of these.
_EXACT = {
    "money": ("period", "each", "year", "part", "payer"),
    "percent": ("year", "part", "payer"),
    "count": ("period", "each"),
    "date": ("range",),
    "time": ("range",),
    "opening": ("line",),
}
_SPECIAL_CASES = {
    "money": {"network:outside"},
    "percent": {"network:outside"},
    "span": {"speed:expedited", "turn:extension"},
    "phone": {"device:tty", "device:fax"},
}
_ALTERNATIVE = re.compile(
    r"\b(?:instead of|rather than|otherwise|elsewhere|if not|if \w+ (?:is|does|do) not)\b"
)
_NOT_IN_NETWORK = re.compile(r"\b(?:not|no|non)\b[\w -]{0,25}\b(?:network|list|directory|red)\b")
_MEDICARES_OWN = re.compile(r"\bpart [ab] (?:premium|deductible) (?:is|of|will be) $")
_SUBJECTS = ("service", "item", "measure", "tier", "part", "drug_kind")
_PRICED = (*_SUBJECTS, "network", "place", "vehicle", "pharmacy", "setting")
_ENOUGH_WORDS = 2
_UNSAID = frozenset({"measure:share", "network:inside"})


def unmet_condition(claim: Fact, fact: Fact, rivals: Sequence[Fact]) -> str | None:
    for name in _EXACT.get(claim.figure.kind, ()):
        claimed, given = of_facets(claim.stated, name), of_facets(fact.stated, name)
        if (
            claimed
            and given
            and claimed.isdisjoint(given)
            and (claim.figure.kind == "money" or "period:visit" not in claimed | given)
        ):
            return f"is given for {in_words(given)}, not {in_words(claimed)}, in {fact.origin}"
    cases = fact.stated & _SPECIAL_CASES.get(claim.figure.kind, set())
    if fact.origin == RULES and claim.figure.kind in _AMOUNTS:
        cases |= of_facets(fact.own, "part")
    for case in sorted(cases - claim.context):
        name = facet(case)
        is_understood = (
            name != "device" and of_facets(claim.in_play, name) and not of_facets(claim.stated, name)
        )
        if len(fact.about(name)) == 1 and not is_understood and not _draws_a_contrast(claim, fact):
            return f"holds only for {in_words([case])} ({name}) in {fact.origin}"
    # Rows of the provider search differ by little but their names.
    if fact.origin == PROVIDERS and any(
        rival.origin == PROVIDERS and claim.words & rival.own > claim.words & fact.own for rival in rivals
    ):
        return f"belongs to another provider in {fact.origin}"
    # Medicare's figures are there for every draft, so an invented one can equal one by chance.
    matter = fact.about("matter") if fact.origin == RULES and claim.figure.kind == "span" else None
    if matter and not of_facets(claim.in_play, "matter") and len(claim.in_play & fact.words) < _ENOUGH_WORDS:
        return f"is given for {in_words(matter)} in {fact.origin}"
    if claim.figure.kind not in _AMOUNTS:
        return None
    ruled = of_facets(fact.own, *_SUBJECTS) - {"measure:share"} if fact.origin == RULES else frozenset()
    if ruled and claim.context.isdisjoint(ruled | fact.words):
        return f"is given for {in_words(ruled)} in {fact.origin}"
    if _is_for_another_service(claim, fact):
        return f"is given for {in_words(fact.about('service'))} in {fact.origin}"
    if own := next((each for each in rivals if _overrides(each, fact, claim)), None):
        return f'is not this member\'s figure; {own.origin} has "{own.statement.as_written[:160]}"'
    if of_facets(claim.stated, "network") == {"network:outside"} and fact.origin != RULES:
        is_anywhere = fact.context & {"network:outside", "service:emergency", "service:urgent_care"}
        if not is_anywhere and not _ALTERNATIVE.search(claim.statement.text):
            return f"is not given for care outside the network in {fact.origin}"
    before = claim.statement.text[: claim.figure.start]
    if _MEDICARES_OWN.search(before) and not of_facets(fact.own, "part"):
        return f"is not given for Part A or Part B in {fact.origin}"
    # "No deductible" does not make a thing free.
    waived = fact.own & {"measure:deductible", "measure:penalty"}
    if fact.shown == "no" and waived and not waived & claim.statement.names:
        return f"is only the {in_words(waived)} in {fact.origin}"
    if fact.origin == RULES and _differs_by_year(fact, rivals) and not claim.about("year"):
        return f"holds only for {in_words(fact.about('year'))}, so name the year"
    return None


def unsupported_partner(claim: Fact, equal: Sequence[Fact], rivals: Sequence[Fact]) -> str | None:
    """ "Cleanings and crowns are $0" needs a $0 for each."""
    if claim.figure.kind not in ("money", "percent") or not re.search(r"\b(?:and|or|y|o)\b", claim.clause):
        return None
    for name in ("service", "item", "tier"):
        listed = of_facets(claim.own, name)
        listed = listed & names_in(claim.clause) if len(listed) > 1 else listed
        for partner in sorted(listed) if len(listed) > 1 else ():
            rival = next((each for each in rivals if partner in each.own and each.origin != RULES), None)
            if rival and not any(partner in fact.own | fact.around for fact in equal):
                return (
                    f"is not the figure for {in_words([partner])}; {rival.origin} has "
                    f'"{rival.statement.as_written[:160]}"'
                )
    return None


def _draws_a_contrast(claim: Fact, fact: Fact) -> bool:
    """Beside the usual case's figure, or after an "if not", a figure is plainly for another case."""
    kind = claim.figure.kind
    is_beside_usual = any(each[0] == kind for each in claim.companions & fact.companions)
    is_qualified = kind in _AMOUNTS and (is_beside_usual or _NOT_IN_NETWORK.search(claim.statement.text))
    return bool(is_qualified or _ALTERNATIVE.search(claim.statement.text))


def _is_for_another_service(claim: Fact, fact: Fact) -> bool:
    """Each names a service, and nothing around either names the other's."""
    claimed = of_facets(claim.stated, "service") - WAYS
    given = of_facets(fact.own, "service") - WAYS
    return bool(claimed and given) and claimed.isdisjoint(fact.context) and given.isdisjoint(claim.context)


def _overrides(own: Fact, fact: Fact, claim: Fact) -> bool:
    """The member's data prices the very thing that the document does, and the draft names no other case."""
    if own.origin != MEMBER_DATA or fact.origin == MEMBER_DATA or own.figure[:2] in claim.companions:
        return False
    if progress := own.about("progress"):
        return progress <= claim.stated and bool(of_facets(own.own & claim.own, *_SUBJECTS))
    if not own.words <= fact.context | claim.context:
        return False
    priced = of_facets(own.own, *_PRICED) - _UNSAID
    return (
        bool(priced)
        and priced == of_facets(fact.own | fact.about("service"), *_PRICED) - _UNSAID
        and priced >= of_facets(claim.own, *_PRICED) - _UNSAID
        and own.figure[:2] not in fact.companions
    )


def _differs_by_year(fact: Fact, rivals: Sequence[Fact]) -> bool:
    return bool(fact.about("year")) and any(
        rival.origin == fact.origin
        and rival.about("year") - fact.about("year")
        and of_facets(rival.own, *_SUBJECTS) == of_facets(fact.own, *_SUBJECTS)
        for rival in rivals
    )
