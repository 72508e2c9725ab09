"""An amount may be worked out, in one step, from figures that the draft itself gives and sources bear out."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, permutations

from medicare_agent.checks.evidence import MEMBER_DATA, RULES, Evidence
from medicare_agent.checks.facts import Fact
from medicare_agent.checks.terms import of_facets

_RESULT_BEFORE = re.compile(
    r"\b(?:leav\w+|(?:comes?|works?|adds?) (?:out |up )?to|total\w*|sav\w+|difference|remaining|that is"
    r"|would (?:be|pay|owe)|quedan?|faltan?|ahorr\w+|serian?|diferencia)\b(?:,? [a-z']+){0,5} $"
    r"|\b(?:or|other|another|rest is|so(?: you(?: will)? (?:pay|owe|have|get))?)(?: about| just| only)? $"
)
_RESULT_AFTER = re.compile(
    r" (?:more|less|cheaper|extra|left|remaining|to go|in (?:total|all)|total|altogether|difference"
    r"|for (?:both|a pair|the pair)|mas|menos|en total)\b"
)
_IN_A_YEAR = {"period:month": 12, "period:quarter": 4, "period:half_year": 2}
_MAX_OPERANDS = 12


def is_worked_out(claim: Fact, known: Sequence[Fact], evidence: Evidence) -> bool:
    text, (kind, value, start, end) = claim.statement.text, claim.figure
    if kind in ("count", "number"):
        return value in {f"{each:g}" for each in _counts(claim, evidence)}
    if "sense:interval" in claim.stated:
        return _recurs_as_often(claim, evidence)
    if kind != "money" or not (
        _RESULT_BEFORE.search(text, max(0, start - 60), start) or _RESULT_AFTER.match(text, end)
    ):
        return False
    results = chain(_results(claim, known[:_MAX_OPERANDS]), _shares_of_a_quote(known, evidence))
    return any(abs(result - float(value)) < 0.01 for result in results)


def other_share(claim: Fact) -> Fact | None:
    """ "The plan pays 80%" as "you pay 20%"."""
    if claim.figure.kind != "percent" or "payer:plan" not in claim.own:
        return None
    rest = claim.figure._replace(value=f"{100 - float(claim.figure.value):g}")
    stated, own = (names - {"payer:plan"} | {"payer:member"} for names in (claim.stated, claim.own))
    return replace(claim, figure=rest, stated=stated, own=own)


def _results(claim: Fact, known: Sequence[Fact]) -> Iterator[float]:
    amounts = [fact for fact in known if fact.figure.kind == "money" and fact.figure.value != "0"]
    for one, other in permutations({float(fact.figure.value) for fact in amounts}, 2):
        yield from (one + other, one - other)
    times = list(_multipliers(claim))
    times += [float(fact.figure.value) / 100 for fact in known if fact.figure.kind == "percent"]
    for fact in amounts:
        amount = float(fact.figure.value)
        yield from (amount * each for each in times if each != 1)
        if re.search(r"\b(?:year\w*|annual\w*|ano|anual)\b", claim.clause):
            yield from (amount * _IN_A_YEAR[name] for name in fact.about("period") if name in _IN_A_YEAR)


def _recurs_as_often(claim: Fact, evidence: Evidence) -> bool:
    """ "Every 3 months" is "quarterly", and "4 times a year"."""
    start = claim.figure.start
    periods = of_facets(
        (term.name for term in claim.statement.terms if term.start < start < term.end), "period"
    )
    times = {str(_IN_A_YEAR[name]) for name in periods if name in _IN_A_YEAR}
    return any(periods & each.names for each in evidence.readings if each.origin != RULES) or any(
        fact.figure.value in times and "period:year" in fact.own for fact in evidence.facts_by_kind["count"]
    )


def _counts(claim: Fact, evidence: Evidence) -> Iterator[float]:
    """What is left of a limit, trips as round trips, and so many a day or a quarter in all."""
    given = [fact for fact in evidence.facts_by_kind["count"] if fact.figure.value.isdigit()]
    if claim.about("progress"):
        used = [
            fact
            for fact in given
            if fact.origin == MEMBER_DATA and fact.about("progress") != claim.about("progress")
        ]
        yield from (int(whole.figure.value) - int(part.figure.value) for part in used for whole in given)
    for fact in given:
        count = int(fact.figure.value)
        if "each:round_trip" in claim.statement.names and "each:one_way" in fact.own:
            yield count / 2
        if "period:day" in fact.own and "period:day" not in claim.own:
            spans = [each.value for each in fact.statement.figures if each.kind == "span"]
            yield from (count * int(hours) / 24 for hours in spans if hours.isdigit())
        if "period:year" in claim.own and not fact.subject.isdisjoint(claim.own):
            yield from (count * _IN_A_YEAR[name] for name in fact.about("period") if name in _IN_A_YEAR)
    if "period:year" in claim.own and "period:half_year" in claim.statement.names:
        yield 2


def _shares_of_a_quote(known: Sequence[Fact], evidence: Evidence) -> Iterator[float]:
    """The draft's 20% of the $900 that the member named."""
    for share in {fact.figure.value for fact in known if fact.figure.kind == "percent"}:
        for figure in evidence.figures_said:
            if figure.kind == "money":
                yield float(figure.value) * float(share) / 100


def _multipliers(claim: Fact) -> Iterator[float]:
    """The counts of the claim's sentence, as in "three days would come to"."""
    text = claim.statement.text
    yield from map(float, re.findall(r"(?<![$\d,.])(?<!tier )\b(\d\d?)[ -](?=[a-z])", text))
    if re.search(r"\b(?:both|pair|ambos)\b", text):
        yield 2
