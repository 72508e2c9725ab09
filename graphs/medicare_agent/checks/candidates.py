"""The figures of the sources that could bear out a figure of the draft, or stand in its place."""

import re
from typing import NamedTuple

from medicare_agent.checks.evidence import MEMBER_DATA, RULES, Evidence
from medicare_agent.checks.facts import Fact
from medicare_agent.checks.figures import PEER_KINDS, stands_in
from medicare_agent.checks.readers import as_number
from medicare_agent.checks.terms import of_facets

# In a source these support a figure, but they are too loose to be held against a draft.
LOOSE = ("nothing", "waived", "1st day", "first year", "first month", "rest of the", "end of the")
# A figure of one of these kinds can stand in a figure of another kind.
_BARE_KINDS = ("number", "count", "days")


class Candidates(NamedTuple):
    equal: list[Fact]
    rivals: list[Fact]
    # What the draft's clause names and the sources have a figure for.
    contested: frozenset[str]


def find_candidates(claim: Fact, evidence: Evidence) -> Candidates:
    kind = claim.figure.kind
    peers = evidence.facts_by_kind[kind] + evidence.facts_by_kind[PEER_KINDS.get(kind, "")]
    searched = evidence.facts if kind in _BARE_KINDS else peers
    stay = _days_of_a_stay(claim)
    equal = [
        fact for fact in searched if stands_in(claim.figure, fact.figure) or (stay and _falls_in(stay, fact))
    ]
    equal = (equal or _ends_of_range(claim, peers)) + _without_unit(claim, evidence)
    if claim.figure.value.startswith("/") and not any(each.figure.value.startswith("/") for each in peers):
        # Where no source names a day of the month, "after the 12th" may count visits.
        equal += [
            each for each in evidence.facts_by_kind["count"] if f"/{each.figure.value}" == claim.figure.value
        ]
    # The words of a clause cannot tell apart two figures that both stand in it.
    settled = {fact.figure[:2] for fact in equal} | claim.in_clause
    # The plan's own figure yields to Medicare's only for a named enrollment period or part of Medicare, or
    # for a matter that the plan does not give it for.
    in_plan = [fact.context for fact in equal if fact.origin != RULES]
    ruled = claim.own | claim.around
    if in_plan:
        ruled = of_facets(claim.own, "window", "part") | of_facets(claim.stated, "matter").difference(
            *in_plan
        )
    # The member's own figure prevails over the plan's, but only on a subject that the draft names.
    is_own = any(fact.origin == MEMBER_DATA for fact in equal)
    topics = of_facets(claim.own, "service", "item", "measure", "progress")
    rivals = [
        fact
        for fact in peers
        if fact.origin != RULES or not ruled.isdisjoint(fact.own)
        if (is_own or topics & fact.own if fact.origin == MEMBER_DATA else not is_own)
        if fact.figure[:2] not in settled and fact.shown not in LOOSE
    ]
    return Candidates(equal, rivals, claim.own & frozenset().union(*(fact.own for fact in equal + rivals)))


def _without_unit(claim: Fact, evidence: Evidence) -> list[Fact]:
    """A field's bare 9 may be dollars, visits or hours."""
    if claim.figure.kind not in ("money", "percent", "count", "span", "distance"):
        return []
    numbers = [as_number(each) for each in re.findall(r"\d[\d,]*(?:\.\d+)?", claim.shown)]
    return [
        fact
        for fact in evidence.facts
        if fact.origin == MEMBER_DATA and not stands_in(claim.figure, fact.figure)
        if [fact.statement.bare_number] == numbers
        and not fact.about("measure")
        and fact.figure.kind != "year"
    ]


def _falls_in(claimed: list[float], fact: Fact) -> bool:
    """ "Days 1 to 5" also tells where day 6 stands, and "from day 7" where days 7 and 8 do."""
    given = _days_of_a_stay(fact)
    is_near = len(claimed) == 1 and len(given) == 2 and given[0] - 24 <= claimed[0] <= given[1] + 24
    return is_near or given in (claimed, claimed[:1])


def _days_of_a_stay(fact: Fact) -> list[float]:
    """The ends of "day 6", "days 1 to 5" or "the first 5 days", in hours."""
    if fact.figure.kind != "span":
        return []
    ends = [float(end) for end in fact.figure.value.split()[0].split("-")]
    if len(ends) == 1 and fact.statement.text.endswith(("first ", "primeros "), 0, fact.figure.start):
        return [24, *ends]
    return ends if re.match(r"days? |dias? |\d+[a-z]{2} day", fact.shown) else []


def _ends_of_range(claim: Fact, peers: list[Fact]) -> list[Fact]:
    """ "Between 3 and 5 days" may be one figure in the draft and two in a sentence of the plan."""
    ends = set(claim.figure.value.split("-"))
    if claim.figure.kind != "span" or len(ends) != 2:
        return []
    return [
        fact
        for fact in peers
        if fact.origin != RULES and fact.figure.value in ends
        if ends <= {each.value for each in fact.statement.figures}
    ]
