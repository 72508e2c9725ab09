"""Every figure in a draft must stand in a source, about the same thing."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from math import inf
from operator import itemgetter

from medicare_agent.checks.arithmetic import is_worked_out, other_share
from medicare_agent.checks.candidates import LOOSE, Candidates, find_candidates
from medicare_agent.checks.conditions import unmet_condition, unsupported_partner
from medicare_agent.checks.evidence import RULES, Evidence
from medicare_agent.checks.facts import Fact, find_facts
from medicare_agent.checks.hearsay import repeats_conversation
from medicare_agent.checks.likeness import USUAL, difference, likeness
from medicare_agent.checks.short_answers import about_the_question
from medicare_agent.checks.statements import Statement
from medicare_agent.checks.terms import of_facets
from medicare_agent.checks.text import is_spanish

# A figure that a source gives has the benefit of the doubt: it fails only when the likeness of a different
# figure is above zero and greater by a margin, which is wider if the draft's words point to both.
_MARGIN, _WIDE_MARGIN = 3.25, 6.0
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
        share = other_share(claim)
        if share and not _fault(share, find_candidates(share, evidence)):
            continue
        fault = _fault(claim, _without_taken(claim, candidates, known))
        if fault and not is_worked_out(claim, known, evidence):
            yield f'"{claim.shown}" in "{claim.statement.as_written[:120]}" {fault}.'


def find_claims(draft: Sequence[Statement], evidence: Evidence) -> list[Fact]:
    in_play = evidence.asked.union(*(each.names for each in draft))
    found = (
        about_the_question(claim, draft, evidence.question)
        for claim in find_facts(draft, "draft", evidence.question)
    )
    return [replace(claim, in_play=in_play) for claim in found if not _claims_nothing(claim)]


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
    if kind == "count" and value == "1" and is_spanish(text):
        return not text.startswith(("vez", "sol"), end)  # "Una consulta" is also "a visit".
    if kind == "count":
        return not claim.about("period") and text.startswith(("time", "vez", "veces"), end)
    if kind == "opening":
        return "911" in text or "988" in text
    if kind == "days":
        return bool(re.search(r"\b(?:closed|not open|cerrad\w+|excepto?|salvo|but \w+day)\b", text))
    return kind in ("phone", "address") and value in _ALWAYS_RIGHT


def _without_taken(claim: Fact, candidates: Candidates, known: Sequence[Fact]) -> Candidates:
    """A source's figure that the draft rightly gives elsewhere is not the one that was meant here."""

    def is_taken(rival: Fact) -> bool:
        return any(
            each.figure[:2] == rival.figure[:2]
            and likeness(each, rival, candidates.contested) + _MARGIN
            >= likeness(claim, rival, candidates.contested)
            for each in known
        )

    return candidates._replace(rivals=[rival for rival in candidates.rivals if not is_taken(rival)])


def _recurs_otherwise(claim: Fact, facts: Sequence[Fact]) -> bool:
    items, period = claim.about("item"), claim.about("period")
    given = {name for fact in facts if items & fact.own for name in fact.about("period")}
    return bool(period and given) and period.isdisjoint(given)


def _margin(claim: Fact, fact: Fact, rival: Fact) -> float:
    if not claim.about("tier") and rival.statement is fact.statement and rival.about("tier"):
        return inf  # A draft names the drug, and only its tier tells these figures apart.
    named = (claim.stated | of_facets(claim.around, "")) - USUAL
    return _WIDE_MARGIN if (named & fact.own) - rival.own - rival.around else _MARGIN


def _fault(claim: Fact, candidates: Candidates) -> str | None:
    equal, rivals, contested = candidates
    if equal and claim.figure.kind in ("year", "number"):
        return None
    fit = partial(likeness, claim, contested=contested)
    fitting = [(score, each) for each in rivals if (score := fit(each)) > 0]
    lead, rival = max(fitting, key=itemgetter(0), default=(0, None))
    unmet = None
    for fact in equal:
        score = fit(fact)
        if any(better - score > _margin(claim, fact, other) for better, other in fitting):
            continue
        if not (condition := unmet_condition(claim, fact, rivals)):
            return unsupported_partner(claim, equal, rivals)
        # The plan's own reason tells the model more than a rule's that has the figure by chance.
        unmet = unmet if unmet and fact.origin == RULES else condition
    if unmet:
        return unmet
    if (
        claim.figure[:2] == ("count", "1")
        and lead <= _MARGIN
        and not _recurs_otherwise(claim, equal + rivals)
    ):
        return None  # "An exam each year" is one exam.
    fault = "stands in no cited passage, setting, rule or member's data"
    if equal:
        fault = difference(claim, max(equal, key=lambda fact: (fact.origin != RULES, fit(fact))))
    return f'{fault}; {rival.origin} has "{rival.statement.as_written[:160]}"' if rival else fault
