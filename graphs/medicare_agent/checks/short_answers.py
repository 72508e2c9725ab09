"""A bare "Yes, they are" or "It is $35" takes its subject, and its meaning, from the member's question."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from medicare_agent.checks.facts import Fact
from medicare_agent.checks.stances import Stance, find_stances, is_conditional
from medicare_agent.checks.statements import Statement, read_message
from medicare_agent.checks.terms import of_facets
from medicare_agent.checks.text import normalise, plain
from medicare_agent.checks.verdicts import NEGATION

_YES_OR_NO = re.compile(
    r"(?:(?:good|great) news|(?:i am )?(?:sorry|afraid)|unfortunately)?\W*(?:but )?"
    r"(?:(?P<yes>yes|si|absolutely|of course)|no)(?:[.!]$|[,:;]| -)"
)
# Each turns a question into the statement that a yes would make.
_AS_STATEMENT = [
    (re.compile(question), statement)
    for question, statement in (
        (r"(is|are) (.+) (covered|included|required|needed)\b(.*)", r"\2 \1 \3\4"),
        (r"(?:does|do|will|would) (?:you|(?:my|the|this|your) \w+) (?:cover|pay for) (.+)", r"we cover \1"),
        (r"(?:do|will|would) (?:i|we) (?:need|have to (?:get|have)) (.+)", r"you need \1"),
        (r"(?:does|do) (.+) (need|require|carry over|roll over)\b(.*)", r"\1 \2\3"),
        (r"((?:cubren?|necesito) .+)", r"\1"),
        (r"(estan? cubiert\w+) (.+)", r"\2 \1"),
    )
]
_LONGEST_QUESTION = 600
_POINTS_BACK = re.compile(r"\W*(?:(?:it|that|this|they|those|eso)\b|(?:you (?:will |would )?pay|cuesta) )")


def verdicts_by_yes_or_no(draft: Sequence[Statement], question: str) -> Iterator[Stance]:
    """Only for a turn that asks one thing, and a yes or no that comes before the draft names anything."""
    for statement in draft[:2]:
        if _subject(statement):
            return
        if answer := _YES_OR_NO.match(statement.text):
            for stance in find_stances(_affirmed(question), in_source=False):
                yield replace(
                    stance,
                    holds=bool(answer["yes"]),
                    conditional=is_conditional(statement),
                    statement=statement,
                    guessed=True,
                )
            return


def about_the_question(claim: Fact, draft: Sequence[Statement], asked: frozenset[str]) -> Fact:
    """The claim, with the one service that was asked about as its own if the draft has named none."""
    subject = of_facets(asked, "service", "item")
    is_bare = _POINTS_BACK.match(claim.statement.text) and not claim.subject
    if not is_bare or claim.figure.kind not in ("money", "percent") or len(of_facets(asked, "service")) != 1:
        return claim
    at = next(at for at, each in enumerate(draft) if each is claim.statement)
    if any(map(_subject, draft[: at + 1])) or claim.companions:
        return claim
    return replace(claim, stated=claim.stated | subject, own=claim.own | subject)


def _subject(statement: Statement) -> frozenset[str]:
    return of_facets(statement.names, "service", "item")


def _affirmed(turn: str) -> list[Statement]:
    if len(turn) > _LONGEST_QUESTION or turn.count("?") > 1:
        return []
    asked = re.split(r"[.!] |¿", normalise(plain(turn)).partition("?")[0])[-1].strip()
    if NEGATION.search(asked) or re.search(r"\b(?:and|or|if|y|o)\b", asked):
        return []
    for question, statement in _AS_STATEMENT:
        if found := question.fullmatch(asked):
            return read_message(f"{found.expand(statement)}.")
    return []
