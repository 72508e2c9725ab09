"""Matches the thing that a draft calls covered, or not, with the things that its sources name."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from medicare_agent.checks.evidence import RULES, Reading
from medicare_agent.checks.stances import CASES, Stance
from medicare_agent.checks.terms import facet, names_in, of_facets
from medicare_agent.checks.text import is_spanish

LIMITS = re.compile(
    r"\b(?:not|never|none|neither|only|except|must|unavailable|n/a|yourself|no(?! cost| charge| copay))\b"
)
# "It was outpatient, so meals are not covered" speaks of the member's case, in a clause of its own.
_OWN_CASE = re.compile(
    r"^(?:because|since|como)\b|\b(?:case|situation|caso|asi que)\b|\b(?:so|means)\b.*\bnot\b"
    r"|\b(?:cover|includ|cubiert)\w+,? (?:because|since|porque)\b"
)
EXCEPTIONAL = CASES - {"scope:routine"}
# So many letters make "trainer" of "training", and "private" of "privada".
_ROOT = 5
# These facets and words say nothing of which thing is meant.
_IDLE_FACETS = ("measure", "payer", "period", "progress", "turn", "each", "side", "line", "matter", "speed")
_IDLE_WORDS = "bought buy purchase spend medical doctor provider kind side entirely pocket"
_IDLE = frozenset(word[:_ROOT] for word in _IDLE_WORDS.split())
# A plan excludes a kind, and a reply names the member's own case.
_KINDS = {
    word[:_ROOT]: kind
    for kind, words in {
        "seller": "elsewhere seller store shop shops retailer warehouse",
        "alcohol": "alcohol beer wine liquor",
        "tobacco": "tobacco cigarettes cigars",
        "family": "family husband wife spouse son daughter",
        "condition": "condition shoulder knee neck hip migraine headache arthritis",
        "scope:abroad": "canada mexico europe world",
    }.items()
    for word in words.split()
}


class Thing(NamedTuple):
    """One listed subject of a verdict. `whole` adds what the rest of the clause says about it."""

    head: frozenset[str]
    whole: frozenset[str]
    stance: Stance
    origin: str = ""


def things_judged(readings: list[Reading]) -> list[Thing]:
    """Each thing that a source calls covered or not."""
    return [
        _thing(stance, each, reading.origin)
        for reading in readings
        for stance in reading.stances
        if stance.predicate == "covered" and not (stance.implied and reading.origin == RULES)
        for each in stance.subjects
    ]


def opposite_verdict(
    claim: Stance, subject: frozenset[str], given: list[Thing], readings: list[Reading]
) -> tuple[Stance, str] | None:
    """The source's verdict that the claim reverses, and where it stands."""
    thing = _thing(claim, subject)
    agreeing = [each for each in given if each.stance.holds == claim.holds]
    reverses = _grants_excluded if claim.holds else _denies_covered
    opposed = [each for each in given if each.stance.holds != claim.holds and each.whole & thing.whole]
    for other in sorted(opposed, key=lambda each: -weight_of(each.whole & thing.whole)):
        if not claim.may_restate(other.stance) and reverses(thing, other, agreeing, readings):
            return other.stance, other.origin
    return None


def is_invented(claim: Stance, subject: frozenset[str], readings: list[Reading]) -> bool:
    """Whether the claim plainly grants a benefit of which the sources have no word."""
    if not claim.holds or claim.implied or claim.guessed:
        return False
    head = roots_of(subject)
    plan = roots_of(name for each in readings if each.origin != RULES for name in each.names)
    granted = (each for reading in readings for each in reading.stances if each.predicate == "covered")
    known = plan.union(*(of_facets(each.names, "service") for each in granted))
    if of_facets(head, "service") - {"service:refund", "service:card"}:
        # "Medical equipment" takes in a walker. A list of equipment that leaves it out does not.
        items = of_facets(head, "item") - {"item:.exam"}
        is_itemised = {_service_of(each) for each in items} & {_service_of(each) for each in known - items}
        return not (items if is_itemised else head) & known
    text = claim.statement.text
    if not re.search(r"\b(?:cover|includ)", text) or is_spanish(text) or not 0 < len(head) <= 3:
        return False
    return not (roots_of(claim.names) & known or any(head & roots_of(each.names) for each in readings))


def _grants_excluded(claim: Thing, excluded: Thing, covered: list[Thing], readings: list[Reading]) -> bool:
    shared = claim.whole & excluded.whole
    if not (shared & excluded.head and shared & (claim.head | EXCEPTIONAL)):
        return False
    if (excluded.stance.cases & excluded.whole & EXCEPTIONAL) - claim.whole:
        return False
    rivals = [
        each.whole for each in covered if each.origin != RULES or of_facets(each.head & claim.head, "service")
    ]
    mentions = list(_mentions(readings))
    is_only_excluded = not any(excluded.head <= each for each in mentions)
    if excluded.whole <= claim.whole or (excluded.head <= claim.head and is_only_excluded):
        # The claim names the excluded thing, so only a verdict that fits as well can save it.
        fit = weight_of(claim.whole & roots_of(excluded.stance.names))
        return not any(
            shared <= rival or ((claim.head - shared) & rival and weight_of(claim.whole & rival) >= fit)
            for rival in rivals
        )
    # It names a part. That implants are not covered does not mean that dental care is not.
    by_own_word = claim.head <= excluded.whole and of_facets(claim.head, "")
    by_half = 2 * weight_of(shared & excluded.head) >= weight_of(excluded.head) - 1
    if claim.stance.implied or not (by_own_word or (by_half and of_facets(excluded.head, "item") <= shared)):
        return False
    return all(weight_of(claim.whole & rival) < weight_of(shared) for rival in rivals + mentions)


def _denies_covered(claim: Thing, covered: Thing, excluded: list[Thing], readings: list[Reading]) -> bool:
    source = covered.stance.statement
    said = covered.whole | roots_of(source.names | names_in(f"{source.title} {source.lead}"))
    if not _is_same_thing(claim, covered, said):
        return False
    shared = claim.head & covered.whole
    same_case = claim.whole & covered.stance.cases & EXCEPTIONAL
    # More words than the source has may make a narrower thing: "whole-body screening" is not "screening".
    more = (claim.head if same_case else claim.whole) - said
    if claim.stance.conditional and more:
        return False
    if (more and covered.origin == RULES) or (excluded and more & claim.head):
        return False
    if more or claim.stance.guessed or _OWN_CASE.search(claim.stance.statement.text):
        rivals = [*(each.whole for each in excluded), *_mentions(readings, limits_only=True)]
        return not any(rival & more or shared <= rival for rival in rivals)
    is_named = covered.head <= claim.whole and not claim.whole & CASES
    for each in excluded:
        if claim.whole <= each.whole and (not is_named or each.head <= claim.whole):
            return False
        if each.head <= claim.whole and not each.head <= covered.whole:
            return False
    return True


def _is_same_thing(claim: Thing, covered: Thing, said: frozenset[str]) -> bool:
    shared = claim.head & covered.whole
    if not shared or 2 * weight_of(claim.head & said) <= weight_of(claim.head):
        return False
    # Emergency care out of network is not all care out of network.
    if shared <= CASES and of_facets(covered.head & covered.stance.statement.names, "service"):
        return False
    if covered.origin == RULES and not of_facets(shared, "service"):
        return False
    other_case = (covered.stance.cases & EXCEPTIONAL) - claim.whole and not of_facets(claim.head & said, "")
    return not other_case and of_facets(claim.head, "item") | (claim.whole & CASES) <= said


def _mentions(readings: list[Reading], *, limits_only: bool = False) -> Iterator[frozenset[str]]:
    """The plan's sentences but for its exclusions. Any may give a verdict in words that are not known."""
    for reading in readings:
        if reading.origin == RULES:
            continue
        denials = (each for each in reading.stances if each.predicate == "covered" and not each.holds)
        skipped = {each.statement.text for each in denials}
        for each in reading.statements:
            is_wanted = not limits_only or LIMITS.search(each.text)
            if is_wanted and each.text not in skipped and not each.text.endswith("?"):
                yield roots_of(each.names)


def _service_of(name: str) -> str:
    return name.partition(".")[0]


def _thing(stance: Stance, subject: frozenset[str], origin: str = "") -> Thing:
    rest = stance.names.difference(*stance.subjects)
    return Thing(roots_of(subject), roots_of(subject | rest), stance, origin)


def roots_of(names: Iterable[str]) -> frozenset[str]:
    roots = (name if facet(name) else name[:_ROOT] for name in names)
    return frozenset(
        _KINDS.get(root, root)
        for root in roots
        if root not in _IDLE and (facet(root) not in _IDLE_FACETS or root == "measure:penalty")
    )


def weight_of(names: frozenset[str]) -> int:
    """A listed thing counts for two words."""
    return sum(2 if facet(name) else 1 for name in names)
