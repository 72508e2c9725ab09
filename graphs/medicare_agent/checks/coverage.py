"""A draft must agree with its sources on what is covered, and on what needs a referral or approval.

A draft is faulted only on evidence: a source gives the opposite verdict, and fits the draft's words better
than anything that agrees with it. A thing that matches nothing is taken for another name of one that does.
"""

import re
from collections.abc import Iterator, Sequence

from medicare_agent.checks.benefits import Thing, is_invented, opposite_verdict, things_judged
from medicare_agent.checks.evidence import PROVIDERS, RULES, Evidence, Reading
from medicare_agent.checks.paraphrases import paraphrased_reversals, paraphrased_rules, read_clauses
from medicare_agent.checks.short_answers import verdicts_by_yes_or_no
from medicare_agent.checks.stances import CASES, Stance, find_stances
from medicare_agent.checks.statements import Statement
from medicare_agent.checks.terms import in_words, of_facets
from medicare_agent.checks.verdicts import CARRY_OVER, COUNTS, NEEDS, PART_B, WAIVED

_TOPICS = {
    "referral": re.compile(r"refer|direct"),
    "prior authorization": re.compile(r"authoriz|approv|permission"),
}


def contradictions(draft: Sequence[Statement], evidence: Evidence) -> Iterator[str]:
    readings = [reading for reading in evidence.readings if reading.origin != PROVIDERS]
    claims = find_stances(draft, in_source=False, opening=evidence.question)
    clauses = read_clauses(draft)
    claims += paraphrased_rules(clauses, evidence.question)
    claims += verdicts_by_yes_or_no(draft, "".join(evidence.sources.said_by("member")[-1:]))
    given = things_judged(readings)
    faults = {}
    for statement, thing in paraphrased_reversals(clauses, given, readings):
        faults[statement.as_written] = _contradicts(thing.stance, thing.origin)
    for claim in claims:
        is_benefit = claim.predicate == "covered"
        for fault in _benefit_faults(claim, given, readings) if is_benefit else _rule_faults(claim, readings):
            faults[claim.statement.as_written] = fault
    yield from (f'"{sentence[:120]}" {fault}.' for sentence, fault in faults.items())


def _benefit_faults(claim: Stance, given: list[Thing], readings: list[Reading]) -> Iterator[str]:
    for subject in claim.subjects:
        if opposite := opposite_verdict(claim, subject, given, readings):
            yield _contradicts(*opposite)
        elif is_invented(claim, subject, readings):
            thing = in_words(of_facets(subject, "item") or of_facets(subject, "service")) or "something"
            yield f"says that {thing} is covered, which no source says. Offer a coverage decision instead"


def _rule_faults(claim: Stance, readings: list[Reading]) -> Iterator[str]:
    for key in _keys(claim):
        weighed = [
            (_fit(claim, stance) - (reading.origin == RULES), stance, reading.origin)
            for reading in readings
            for stance in reading.stances
            if stance.predicate == claim.predicate and _speaks_of(stance, key, claim)
            if reading.origin != RULES or key & stance.names
        ]
        if not weighed:
            yield from () if claim.guessed else _unsourced(claim, readings)
            continue
        top = max(fit for fit, _, _ in weighed)
        best = [(stance, origin) for fit, stance, origin in weighed if fit == top]
        # Where a ride counts in one case and not in another, a draft that names no case may mean either.
        either = claim.predicate == COUNTS and not claim.names & CASES
        agreeing = [each[1:] for each in weighed] if either else best
        if not any(stance.holds == claim.holds or claim.may_restate(stance) for stance, _ in agreeing):
            yield _contradicts(*best[0])


def _contradicts(stance: Stance, origin: str) -> str:
    source = stance.statement
    question = f"{source.lead} " if len(source.text) < 20 else ""
    return f'contradicts {origin}: "{question}{source.as_written[:160]}"'


def _keys(claim: Stance) -> list[frozenset[str]]:
    """The most particular names for the thing. A source must use one name of each set."""
    things = (of_facets(claim.names, "item") - {"item:.exam"}) or of_facets(claim.names, "service")
    if claim.predicate == "referral":
        things -= {"service:primary_care"}  # Who gives the referral, and not what it is for.
    if claim.predicate == COUNTS:
        return [frozenset({name}) for name in sorted(things | claim.names & {"measure:premium"})]
    return [things] if things or claim.predicate in (CARRY_OVER, PART_B, WAIVED) else []


def _unsourced(claim: Stance, readings: list[Reading]) -> Iterator[str]:
    if claim.predicate == PART_B and not claim.holds:
        yield "says that the Part B premium need not be paid, which no source says"
    elif claim.predicate == CARRY_OVER and claim.holds:
        yield "says that something carries over, which no source says"
    elif claim.predicate in _TOPICS and NEEDS[claim.predicate].search(claim.statement.text):
        said = (each.text for reading in readings if reading.origin != RULES for each in reading.statements)
        if not any(map(_TOPICS[claim.predicate].search, said)):
            yield f"says whether a {claim.predicate} is needed, which no source does"


def _speaks_of(stance: Stance, key: frozenset[str], claim: Stance) -> bool:
    if not key or key & stance.names:
        return True
    if stance.predicate == COUNTS:
        return False
    general = not of_facets(stance.names, "service", "item") or (
        not of_facets(stance.statement.names, "service", "item") and not stance.statement.lead.endswith("?")
    )
    return general or (
        not of_facets(stance.names, "item") and bool(of_facets(claim.names & stance.names, "service"))
    )


def _fit(claim: Stance, stance: Stance) -> int:
    claimed, given = claim.cases, stance.cases
    return 6 * len(claimed & given) - 3 * len(given - claimed) + 2 * len(claim.names & stance.names)
