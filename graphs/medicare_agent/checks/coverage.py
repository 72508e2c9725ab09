"""A draft must agree with its sources on what is covered, and on what needs a referral or approval."""

import re
from collections.abc import Iterator, Sequence

from medicare_agent.checks.evidence import PROVIDERS, RULES, Evidence, Reading
from medicare_agent.checks.stances import Stance, find_stances
from medicare_agent.checks.statements import Statement
from medicare_agent.checks.terms import facet, in_words, names_in, of_facets
from medicare_agent.checks.text import is_spanish
from medicare_agent.checks.verdicts import CARRY_OVER, COUNTS, PART_B

_NEGATIVE = re.compile(
    r"\b(?:not|never|none|neither|cannot|unavailable|ineligible|n/a|yourself|no(?! cost| charge| copay))\b"
)
# A verdict on one of these cases says nothing of the usual one.
_CASES = frozenset({"network:outside", "scope:routine", "scope:cosmetic", "scope:abroad", "scope:missed"})


def contradictions(draft: Sequence[Statement], evidence: Evidence) -> Iterator[str]:
    readings = [reading for reading in evidence.readings if reading.origin != PROVIDERS]
    for claim in find_stances(draft, in_source=False, opening=evidence.question):
        for subject in claim.subjects:
            for key in _keys(claim, subject):
                if fault := _fault(claim, subject, key, readings):
                    yield f'"{claim.statement.as_written[:120]}" {fault}.'


def _keys(claim: Stance, subject: frozenset[str]) -> list[frozenset[str]]:
    """The most particular names for the thing. A source must use one name of each set."""
    things = (of_facets(subject, "item") - {"item:.exam"}) or of_facets(subject, "service")
    cases = (subject if things else claim.names) & _CASES - {"scope:routine"}
    if claim.predicate == COUNTS:
        return [frozenset({name}) for name in sorted(things | subject & {"measure:premium"})]
    if claim.predicate != "covered":
        return [things] if things or claim.predicate in (CARRY_OVER, PART_B) else []
    if things:
        return [things]
    words = frozenset(name for name in subject if not facet(name))
    # An unlisted Spanish word cannot be looked for in an English passage.
    if is_spanish(claim.statement.text) and of_facets(claim.names, "service", "item"):
        words = frozenset()
    return [key] if (key := cases or (frozenset() if words else subject & _CASES) or words) else []


def _fault(
    claim: Stance, subject: frozenset[str], key: frozenset[str], readings: list[Reading]
) -> str | None:
    cases = (claim.names & _CASES) - {"scope:routine"}
    weighed = [
        (_fit(claim, subject, stance) - (reading.origin == RULES), stance, reading.origin)
        for reading in readings
        for stance in reading.stances
        if stance.predicate == claim.predicate and _speaks_of(stance, key, cases, claim)
        if reading.origin != RULES or of_facets(key, "service", "item")
    ]
    if weighed:
        top = max(fit for fit, _, _ in weighed)
        best = [(stance, origin) for fit, stance, origin in weighed if fit == top]
        # Where a ride counts in one case and not in another, a draft that names no case may mean either.
        agreeing = [each[1:] for each in weighed] if claim.predicate == COUNTS and not cases else best
        if any(stance.holds == claim.holds for stance, _ in agreeing):
            return None
        # "Covered only if" and "not covered unless" say the same.
        if claim.conditional and any(
            stance.conditional and claim.statement.names & stance.statement.names - key - subject
            for stance, _ in best
        ):
            return None
        source, origin = best[0][0].statement, best[0][1]
        question = f"{source.lead} " if len(source.text) < 20 else ""
        return f'contradicts {origin}: "{question}{source.as_written[:160]}"'
    return _unsourced(claim, key, readings)


def _unsourced(claim: Stance, key: frozenset[str], readings: list[Reading]) -> str | None:
    """The fault, if any, of a verdict on something that no source gives one on."""
    if claim.implied and claim.statement.figures:
        return None  # The price has a check of its own.
    if claim.predicate == PART_B:
        return None if claim.holds else "says that the Part B premium need not be paid, which no source says"
    if claim.predicate == COUNTS or key == {"scope:routine"}:
        return None
    if claim.predicate == "prior authorization" and not re.search(
        "prior|previa|pre-?a", claim.statement.text
    ):
        return None
    if claim.predicate == CARRY_OVER:
        return "says that something carries over, which no source says" if claim.holds else None
    if claim.predicate != "covered":
        return f"says whether a {claim.predicate} is needed, which no source does for {in_words(key)}"
    if of_facets(key, "service", "item"):
        # The source's verdict has unfamiliar wording, so a "not" in it is the best sign left.
        mentioned = any(
            key & (each.names | names_in(each.title)) and bool(_NEGATIVE.search(each.text)) != claim.holds
            for reading in readings
            if reading.origin != RULES
            for each in reading.statements
            if not each.text.endswith("?")
        )
    else:
        # A paraphrase keeps few of the source's words. Saying that a thing is covered takes more of them.
        in_plan = {name for each in readings if each.origin != RULES for name in key & each.names}
        anywhere = {name for each in readings for name in key & each.names}
        mentioned = 2 * len(in_plan) >= (len(key) if claim.holds else 1) or 2 * len(anywhere) > len(key)
    if mentioned:
        return None
    thing = in_words(name for name in key if facet(name)) or "something"
    return (
        f"says that {thing} is {'' if claim.holds else 'not '}covered, which no source says. Offer a "
        "coverage decision instead"
    )


def _speaks_of(stance: Stance, key: frozenset[str], cases: frozenset[str], claim: Stance) -> bool:
    if not key:
        return True
    named = frozenset().union(*stance.subjects)
    if stance.predicate == COUNTS:
        return bool(key & named)
    general = not of_facets(stance.names, "service", "item")
    general = general or (
        stance.predicate != "covered"
        and not of_facets(stance.statement.names, "service", "item")
        and not stance.statement.lead.endswith("?")
    )
    if general and (cases & stance.names or stance.predicate != "covered"):
        return True
    if (
        stance.predicate != "covered"
        and not of_facets(named, "item")
        and of_facets(claim.names & named, "service")
    ):
        return True
    if not key & (stance.names if stance.holds else named):
        return False
    # That implants are not covered does not mean that dental care is not.
    narrower = of_facets(key, "service") and all(
        of_facets(each, "item") - claim.names for each in stance.subjects if each & key
    )
    return not (narrower and not stance.holds and stance.predicate == "covered")


def _fit(claim: Stance, subject: frozenset[str], stance: Stance) -> int:
    closest = max(stance.subjects, key=lambda names: len(names & subject), default=frozenset())
    claimed = claim.names & _CASES - ({"network:outside"} if "network:inside" in claim.names else set())
    given = stance.names & _CASES - (
        {"network:outside"} if "network:inside" in stance.names and not claimed else set()
    )
    things = of_facets(closest & subject, "service", "item")
    return (
        6 * len(claimed & given)
        - 3 * len(given - claimed)
        + 2 * len(things)
        + len(closest & subject - things) * 2
    )
