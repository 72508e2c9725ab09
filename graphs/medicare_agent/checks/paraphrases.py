"""Reversals in everyday wording, such as "we'll pick up the tab for the implant".

The classifier that reads such wording errs more often than a pattern does. So it is asked only about a thing
on which the sources are one-sided, and is never believed against a pattern.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from medicare_agent.checks.benefits import EXCEPTIONAL, LIMITS, Thing, roots_of, weight_of
from medicare_agent.checks.evidence import RULES, SETTINGS, Reading
from medicare_agent.checks.stances import CONDITION, Stance, clauses_of
from medicare_agent.checks.statements import Statement
from medicare_agent.checks.terms import names_in, of_facets
from medicare_agent.checks.verdicts import CARRY_OVER, NEGATION, coverage_verdict, other_verdicts

_RULE_VERDICTS = {
    "referral": ("referral", True),
    "no_referral": ("referral", False),
    "approval": ("prior authorization", True),
    "no_approval": ("prior authorization", False),
    "carries_over": (CARRY_OVER, True),
    "expires": (CARRY_OVER, False),
}
# Chances. A faint sign of denial excuses naming an excluded thing; only a strong one contradicts a source.
_MAY_DENY, _DENIES, _GRANTS, _STATES_RULE = 0.3, 0.7, 0.1, 0.8
_MEANS = frozenset({"service:card", "service:refund"})
_SUPPOSITION = re.compile(
    r"^\W*(?:if|should|when|while|since|once|after|along with|as for|for|si|para|en cuanto)\b[^,]*, "
)
_NO_CHARGE = re.compile(
    r"\b(?:no|without|sin|ningun) (?:\w+ )?(?:cost|charge|copa|deduc|need)\w*"
    r"|\b(?:costs?|pay|owe) (?:you )?nothing"
)
_PRONOUN = re.compile(r"\b(?:it|that|those|they|them|these|this|either|neither|eso|esto|l[oa]s?)\b")
_LIKEWISE = re.compile(r"\b(?:too|also|as well|same|along with|plus|likewise|equally|tambien|igual)\b")
# These make a denial partial, or no denial at all.
_HEDGE = re.compile(
    r"\d\d|[$2-9]|\b(?:only|exception|every|fully|more|extra|additional|sooner|above|beyond|past|yet"
    r"|unless|until|without|whether|may|might|rest|difference|half|solo|mas de|sin|hasta|a menos|mitad"
    r"|(?:your|this|that) (?:drug|medic\w+|prescription))\b"
    r"|\bnot (?:\w+ ){1,3}(?:all|in full|the (?:whole|full|entire))\b"
)


class Clause:
    def __init__(self, text: str, statement: Statement, is_exception: bool) -> None:
        self.text, self.statement, self.is_exception = text, statement, is_exception
        self.names = statement.names if text == statement.text else names_in(text)
        self.roots = roots_of(self.names)
        self.asserted = _SUPPOSITION.sub("", text)

    @cached_property
    def chances(self) -> dict[str, float]:
        # Imported here so that masking a number does not load numpy.
        from medicare_agent.checks.resemblance import verdict_chances

        return verdict_chances(self.asserted)

    @cached_property
    def covers(self) -> bool | None:
        """As the patterns read it."""
        verdict = coverage_verdict(self.text)
        return verdict.holds if verdict else None

    @property
    def points_back(self) -> bool:
        return not self.statement.figures and bool(len(self.roots) < 4 or _PRONOUN.search(self.text))

    @property
    def may_grant(self) -> bool:
        return self.chances["covered"] > _GRANTS or bool(_LIKEWISE.search(self.asserted))

    @property
    def may_deny(self) -> bool:
        negated = NEGATION.search(_NO_CHARGE.sub("", self.asserted))
        is_plain = self.is_exception or self.covers is False or bool(negated)
        return is_plain or self.chances["not_covered"] > _MAY_DENY


def read_clauses(draft: Sequence[Statement]) -> list[Clause]:
    return [
        Clause(text, statement, is_exception)
        for statement in draft
        if not statement.text.endswith("?")
        for text, is_exception in clauses_of(statement.text)
    ]


def paraphrased_rules(clauses: Sequence[Clause], opening: frozenset[str]) -> Iterator[Stance]:
    """Verdicts on referrals, approvals and balances that the patterns do not see."""
    topic = opening
    for clause in clauses:
        named = of_facets(clause.names, "service", "item", "scope") - {"service:primary_care"}
        topic = named or topic
        if any(other_verdicts(clause.text, in_source=True)):
            continue
        for name, meaning in _RULE_VERDICTS.items():
            if clause.chances[name] > _STATES_RULE:
                names = topic | clause.names - {"service:primary_care"}
                yield Stance.of(*meaning, [names], names, clause.statement, guessed=True)


def paraphrased_reversals(
    clauses: Sequence[Clause], given: Sequence[Thing], readings: Sequence[Reading]
) -> Iterator[tuple[Statement, Thing]]:
    """Each sentence of the draft, with the source's verdict that it reverses."""
    judged = [each for each in given if each.origin not in (RULES, SETTINGS)]
    excluded = [each for each in judged if not each.stance.holds]
    granted = [each for each in judged if each.stance.holds]
    denials = {each.stance.statement.text for each in excluded}
    others = [
        statement
        for reading in readings
        if reading.origin not in (RULES, SETTINGS)
        for statement in reading.statements
        if statement.text not in denials and not statement.text.endswith("?")
    ]
    allowed = frozenset[str]().union(
        *(roots_of(each.names) for each in others), *(each.head for each in granted)
    )
    for thing in excluded:
        if clause := _granting(thing.head - allowed, thing, clauses):
            yield clause.statement, thing
    barred = frozenset[str]().union(*(each.whole for each in excluded))
    limited = barred.union(*(roots_of(each.names) for each in others if LIMITS.search(each.text)))
    for clause, named in _denials(clauses):
        things = (of_facets(named, "item") or of_facets(named, "service", "setting")) - _MEANS
        if things & limited or named & (barred - allowed):
            continue
        for thing in granted:
            if things & thing.whole and named & EXCEPTIONAL <= thing.whole and not thing.stance.conditional:
                yield clause.statement, thing


def _granting(marks: frozenset[str], excluded: Thing, clauses: Sequence[Clause]) -> Clause | None:
    """The clause that offers an excluded thing, known by its `marks`, unless the draft also denies it."""
    marks = of_facets(marks, "item") or marks
    if not marks:
        return None
    naming = [at for at, each in enumerate(clauses) if 2 * weight_of(each.roots & marks) >= weight_of(marks)]
    # A later clause that names nothing else may deny it too: "I'm afraid that is left out".
    later = [each for at in naming for each in clauses[at + 1 : at + 3]]
    unnamed = [each for each in later if not of_facets(each.names - excluded.whole, "service", "item")]
    if any(clauses[at].may_deny for at in naming) or any(
        each.points_back and each.may_deny for each in unnamed
    ):
        return None
    cases = excluded.whole & EXCEPTIONAL
    found = (clauses[at] for at in naming if cases <= roots_of(clauses[at].statement.names))
    if excluded.stance.conditional:
        # "Only if" restates "not unless".
        found = (each for each in found if not CONDITION.search(each.statement.text))
    return next((each for each in found if each.may_grant), None)


def _denials(clauses: Sequence[Clause]) -> Iterator[tuple[Clause, frozenset[str]]]:
    """Each outright denial, with what it names. One that names nothing goes on from the clause before."""
    for at, clause in enumerate(clauses):
        is_hedged = (
            clause.is_exception or _HEDGE.search(clause.asserted) or _NO_CHARGE.search(clause.asserted)
        )
        if clause.chances["not_covered"] > _DENIES and not (clause.covers or is_hedged):
            goes_on = at and clauses[at - 1].statement is clause.statement
            borrows = goes_on and not of_facets(clause.roots, "service", "item")
            yield clause, clause.roots | clauses[at - 1].roots if borrows else clause.roots
