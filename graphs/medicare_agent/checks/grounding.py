"""Every figure in a draft must stand in a source, about the same thing."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from medicare_agent.checks.arithmetic import is_worked_out, other_share
from medicare_agent.checks.candidates import LOOSE, Candidates, find_candidates
from medicare_agent.checks.conditions import unmet_condition, unsupported_partner
from medicare_agent.checks.evidence import RULES, Evidence
from medicare_agent.checks.facts import Fact, find_facts
from medicare_agent.checks.hearsay import repeats_conversation
from medicare_agent.checks.likeness import difference, likeness
from medicare_agent.checks.statements import Statement

# A figure that a source gives has the benefit of the doubt: it fails when its likeness is this far below
# zero, or below that of a different figure.
MARGIN = 3.0
# The weights overrate a different figure in wording that they were not fitted to.
_HANDICAP = 1.0
_ALWAYS_RIGHT = ("911", "988", "711", "medicare.gov")


def ungrounded_figures(draft: Sequence[Statement], evidence: Evidence) -> Iterator[str]:
    known: list[Fact] = []
    doubted: list[tuple[Fact, Candidates]] = []
    for claim in find_claims(draft, evidence):
        candidates = find_candidates(claim, evidence)
        if _fault(claim, candidates) and not repeats_conversation(claim, evidence):
            doubted.append((claim, candidates))
        else:
            known.append(claim)
    for claim, candidates in doubted:
        fault = _fault(claim, _without_taken(claim, candidates, known))
        if fault and not is_worked_out(claim, known, evidence) and not _is_the_other_share(claim, evidence):
            yield f'"{claim.shown}" in "{claim.statement.as_written[:120]}" {fault}.'


def find_claims(draft: Sequence[Statement], evidence: Evidence) -> list[Fact]:
    return [claim for claim in find_facts(draft, "draft", evidence.question) if not _claims_nothing(claim)]


def _claims_nothing(claim: Fact) -> bool:
    kind, value, start, end = claim.figure
    text = claim.statement.text
    if kind == "number":
        return float(value) <= 10  # "One moment", "two things".
    if claim.shown in LOOSE:
        return True
    if kind == "span" and "minut" in claim.shown and float(value.split()[0].split("-")[-1]) < 0.1:
        return True  # "Give me two minutes."
    if kind == "span" and re.search(r"\$[\d,.]+ (?:for|over) $", text[:start]):
        return claim.shown == "a year"
    if kind == "span" and text.endswith("your ", 0, start):
        return bool(re.match(r" (?:in|at|with|away|abroad|of)\b", text[end:]))  # "Your two weeks in Italy."
    if kind == "count":
        return not claim.about("period") and text.startswith(("time", "vez", "veces"), end)
    if kind == "days":
        return bool(re.search(r"\b(?:closed|not open|cerrad\w+)\b", claim.clause))
    return kind in ("phone", "address") and value in _ALWAYS_RIGHT


def _without_taken(claim: Fact, candidates: Candidates, known: Sequence[Fact]) -> Candidates:
    """A source's figure that the draft rightly gives elsewhere is not the one that was meant here."""

    def is_taken(rival: Fact) -> bool:
        return any(
            each.figure[:2] == rival.figure[:2]
            and likeness(each, rival, candidates.contested) >= likeness(claim, rival, candidates.contested)
            for each in known
        )

    return candidates._replace(rivals=[rival for rival in candidates.rivals if not is_taken(rival)])


def _recurs_otherwise(claim: Fact, facts: Sequence[Fact]) -> bool:
    items, period = claim.about("item"), claim.about("period")
    given = {name for fact in facts if items & fact.own for name in fact.about("period")}
    return bool(period and given) and period.isdisjoint(given)


def _is_the_other_share(claim: Fact, evidence: Evidence) -> bool:
    share = other_share(claim)
    return share is not None and not _fault(share, find_candidates(share, evidence))


def _fault(claim: Fact, candidates: Candidates) -> str | None:
    equal, rivals, contested = candidates
    if equal and claim.figure.kind in ("year", "number"):
        return None
    fit = partial(likeness, claim, contested=contested)
    rival = max(rivals, key=fit, default=None)
    lead = max(fit(rival) - _HANDICAP, 0) if rival else 0
    fault = "stands in no cited passage, setting, rule or member's data"
    unmet = None
    for fact in (each for each in equal if fit(each) + MARGIN >= lead):
        if not (unmet := unmet_condition(claim, fact, rivals)):
            return unsupported_partner(claim, equal, rivals)
    if unmet:
        return unmet
    if claim.figure[:2] == ("count", "1") and lead <= MARGIN and not _recurs_otherwise(claim, equal + rivals):
        return None  # "An exam each year" is one exam.
    if equal:
        fault = difference(claim, max(equal, key=lambda fact: (fact.origin != RULES, fit(fact))))
    return (
        f'{fault}; {rival.origin} has "{rival.statement.as_written[:160]}"' if rival and lead > 0 else fault
    )
