"""How far a source's figure is about the same thing as a draft's: a sum of weighted signs."""

import re
from collections.abc import Iterator
from functools import cache

from medicare_agent.checks.evidence import MEMBER_DATA, PROVIDERS, RULES, SETTINGS
from medicare_agent.checks.facts import Fact
from medicare_agent.checks.terms import WAYS, facet, in_words
from medicare_agent.checks.text import read_data

_PRICE = frozenset(
    {"service", "item", "measure", "progress", "payer", "network", "place", "vehicle", "pharmacy"}
    | {"side", "drug_kind", "tier", "part", "setting", "period", "each", "year", "length"}
)
_CONTACT = frozenset({"line", "device", "edge"})
# The facets on which a figure of each kind can be about something else.
_FACETS = {
    "money": _PRICE,
    "percent": _PRICE,
    "count": frozenset({"service", "item", "period", "each", "year", "progress"}),
    "span": frozenset({"service", "side", "matter", "speed", "turn", "sense", "tier", "pharmacy", "period"}),
    "date": frozenset({"window", "edge", "year"}),
}
# These hint at what any figure is about.
_TOPICS = frozenset(
    {"service", "item", "measure", "matter", "window", "line", "speed", "pharmacy", "part", "scope", "place"}
)
_FAMILIES = {"money": "amount", "percent": "amount", "count": "count", "span": "span", "date": "date"}
_ORIGINS = {RULES: "rules", MEMBER_DATA: "member_data", SETTINGS: "settings", PROVIDERS: "settings"}
# The usual case goes without saying.
USUAL = frozenset(
    {"network:inside", "speed:standard", "measure:share", "period:visit", "pharmacy:retail", "vehicle:ground"}
    | {"payer:member", "payer:plan", "turn:member", "turn:plan", "line:plan", "length:30_days"}
    | {"sense:wait", "side:medical"}
)
# The year need only be named where the figure changes with it, which is a condition of its own.
_MAY_GO_UNSAID = ("edge", "year")
_PRICE_TAG = re.compile(r"\b(?:is|are|costs?|runs?|has an?|have an?)(?: just| only)? $")
_TELLING = ("differs", "differs_from_sentence", "differs_from_heading", "left_out")
_MAX_WORDS_COUNTED = 3


def likeness(claim: Fact, fact: Fact, contested: frozenset[str]) -> float:
    """Below zero, a source's figure is too far from the draft's subject to be held against it."""
    weights = _weights()
    return sum([weights.get(sign, 0.0) for sign in signs(claim, fact, contested)])


def signs(claim: Fact, fact: Fact, contested: frozenset[str]) -> list[tuple[str, str]]:
    """Each as a row and a column of weights.toml."""
    family = _FAMILIES.get(claim.figure.kind, "contact")
    found = [(family, _ORIGINS.get(fact.origin, "passage")), *_facet_signs(claim, fact, contested)]
    for column, shared in (
        ("word_beside", claim.beside & fact.beside),
        ("word_in_clause", claim.words & fact.own),
        ("word_nearby", claim.words & fact.context - fact.own),
        ("word_earlier", fact.words & claim.context - claim.own),
        ("word_spelt_alike", claim.spellings & fact.spellings),
        ("word_in_play", fact.subject & claim.in_play - claim.context),
        ("word_unsaid", fact.subject - claim.in_play),
    ):
        found += [(family, column), *[(family, f"more_{column}")] * (_MAX_WORDS_COUNTED - 1)][: len(shared)]
    found += [(family, "same_wording")] * len(claim.wording & fact.wording)
    if claim.companions & fact.companions:
        found.append((family, "same_companion"))
    if family == "amount" and _prices_something_else(claim, fact):
        found.append((family, "other_subject"))
    return found


def difference(claim: Fact, fact: Fact) -> str:
    """What most sets the two apart, to follow the figure in a check's detail."""
    weights = _weights()
    apart = [sign for sign in _facet_signs(claim, fact, frozenset()) if sign[1] in _TELLING]
    name, how = min(apart, key=lambda sign: weights.get(sign, 0.0), default=("", ""))
    given = in_words(fact.about(name))
    if not given:
        return f"is about something else in {fact.origin}"
    if how == "left_out":
        return f"holds only for {given} in {fact.origin}"
    return f"is given for {given}, not {in_words(claim.about(name))}, in {fact.origin}"


def _facet_signs(claim: Fact, fact: Fact, contested: frozenset[str]) -> Iterator[tuple[str, str]]:
    telling = _FACETS.get(claim.figure.kind, _CONTACT)
    for name, claimed in claim.by_facet.items():
        if (name not in telling and name not in _TOPICS) or claimed <= WAYS - contested:
            continue
        row = name if name in telling else "other_facet"
        is_stated = claimed <= claim.own
        is_usual = name in telling and claimed <= USUAL
        given = fact.by_facet.get(name)
        if given is None:
            if is_stated and not is_usual and claimed.isdisjoint(fact.context):
                yield row, "added" if claimed.isdisjoint(contested) else "passed_over"
        elif name == "network" and claimed < given:
            yield row, "agrees_in_part"
        elif not claimed.isdisjoint(given):
            yield row, "agrees" if is_stated and not is_usual else "agrees_loosely"
        elif is_stated and not claimed <= claim.stated:
            yield row, "differs_from_sentence"
        elif is_stated and given <= fact.own and (claimed <= contested or claimed.isdisjoint(fact.around)):
            yield row, "differs"
        elif is_stated and (claimed <= contested or claimed.isdisjoint(fact.context)):
            yield row, "differs_from_heading"
        else:
            yield row, "differs_loosely"
    for name, given in fact.by_facet.items():
        is_missing = name in telling and name not in claim.by_facet and name not in _MAY_GO_UNSAID
        if is_missing and given <= fact.own and given.isdisjoint(USUAL) and given.isdisjoint(claim.context):
            yield name, "left_out"


def _prices_something_else(claim: Fact, fact: Fact) -> bool:
    """As "a wig costs $40" does, where the source's $40 has nothing to do with wigs."""
    text, end = claim.statement.text, claim.figure.start
    if not _PRICE_TAG.search(text, max(0, end - 20), end):
        return False
    start = text.rfind(",", 0, end)
    subject = {term.name for term in claim.statement.terms if start < term.start < end}
    subject = {name for name in subject if facet(name) not in ("measure", "payer", "period", "network")}
    return bool(subject) and subject.isdisjoint(fact.context)


@cache
def _weights() -> dict[tuple[str, str], float]:
    rows = read_data("weights.toml").items()
    return {(row, column): weight for row, columns in rows for column, weight in columns.items()}
