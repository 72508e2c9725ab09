"""Finds where text says whether something is covered, or needs a referral or approval."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from medicare_agent.checks.statements import Statement
from medicare_agent.checks.terms import facet, names_in, of_facets
from medicare_agent.checks.verdicts import (
    CARRY_OVER,
    COVERED,
    NEEDS,
    NEGATION,
    NOT_COVERED,
    is_supposed,
    other_verdicts,
)

# CARRY_OVER is re-exported for programs that import it from here.
__all__ = ["CARRY_OVER", "Stance", "find_stances"]

_CLAUSE = re.compile(
    r";| - |,? \b(?:but|however|though|although|while|whereas|pero|aunque|sin embargo|because|so|porque)\b,?"
    r"|, since\b|,? \b(?P<exception>except(?: for)?|excluding|other than|apart from|excepto|salvo)\b"
    r"|,(?= not\b)"
)
_JOINT = re.compile(r",? (?:and|y) |, ")
_PARENTHESIS = re.compile(
    r", (?:however|though|on the other hand|by contrast|in contrast|for example|of course|i am afraid|\w+ly"
    r"|too|sin embargo),"
)
_CONDITION = re.compile(
    r"\b(?:unless|only|if|when|without|except|after|some|certain|most|solo|si|cuando|a menos|algun\w+)\b"
)
_OBJECT_ENDS = re.compile(
    r"\b(?:with|at|when|if|unless|up to|from|through|under|as|after|to|in|on|by|that|which|who|each|every"
    r"|per|once|until|during|even|where|cuando|con|en|si|hasta)\b|[(:]"
)
_ASIDE = re.compile(
    r"\b(?:from|by|de su) (?:your |an? |the )?(?:primary care |\w+ )?\w+|\bnot (?:for )?an emergency"
)
# "..., but not implants" and "..., but bridges are" borrow the verb before them.
_ECHO = re.compile(
    r"^\W*(?:not|no)\b(?! \w+ (?:is|are))"
    r"|(?<!that )(?<!who )(?<!you )(?<!we )(?<!to )(?<!can )\b(?:is|are|does|do)"
    r"(?: not| too| as well)?(?:,|\W*$)"
    r"|^\W*(?:neither |nor )?(?:is|are|does|do) (?!not\b)\w"
)
_SENTENCE_ECHO = re.compile(
    r"[\w ,-]{1,60} (?:is|are|does|do) (?:not|too)\.|(?:so|neither|nor) (?:is|are|does|do) .*"
)
_NONE_OF = re.compile(r"^\W*no\b(?!,)|\b(?:neither|none|ni)\b")
# What comes before the subject: "One thing to know:" or "Thank you for asking, and".
_PREAMBLE = re.compile(
    r"^[^:]*\b(?:know|note|news|mind|hoped)\b[^:]*: |^.*\b(?:i|thanks?|sorry|news|know|mind)\b[^,]*,(?= \w)"
)
_POINTS_BACK = re.compile(r"\b(?:it|they|them|that|those|these|this|both|eso|esto|l[oa]s? (?=cubr))")


@dataclass(frozen=True)
class Stance:
    predicate: str
    holds: bool
    # One set of names for each thing that is listed.
    subjects: list[frozenset[str]]
    names: frozenset[str]
    conditional: bool
    statement: Statement
    # Not said outright, but implied by a price or a heading.
    implied: bool = False


def find_stances(
    statements: Sequence[Statement], *, in_source: bool, opening: frozenset[str] = frozenset()
) -> list[Stance]:
    stances: list[Stance] = []
    latest: list[Stance] = []
    earlier = opening
    for statement in statements:
        if in_source and not statement.follows_on:
            earlier = names_in(statement.lead) or names_in(statement.title)
        if not statement.text.endswith("?"):
            # "X-rays do not." borrows the verb of the sentence before.
            latest = latest if latest and _SENTENCE_ECHO.fullmatch(statement.text) else []
            latest = list(_stances_of(statement, earlier, latest[-1:], in_source))
            stances += latest
        if of_facets(statement.names, "service", "item"):
            earlier = of_facets(statement.names, "service", "item", "scope")
    return stances


def _stances_of(
    statement: Statement, earlier: frozenset[str], previous: list[Stance], in_source: bool
) -> Iterator[Stance]:
    conditional = bool(_CONDITION.search(statement.text))
    for clause, is_exception in _clauses(_PARENTHESIS.sub("", statement.text)):
        bare = _ASIDE.sub("", clause)
        names = statement.names if bare == statement.text else names_in(bare)
        topic = names if of_facets(names, "service", "item") else names | earlier
        found = [
            (predicate, holds, [topic], topic)
            for predicate, holds in other_verdicts(clause, in_source=in_source)
        ]
        implied = None
        if verdict := NOT_COVERED.search(clause) or COVERED.search(clause):
            if in_source or not is_supposed(clause, verdict):
                holds = verdict.re is COVERED and not _NONE_OF.search(clause, 0, verdict.start())
                subjects = _subjects(clause, verdict, earlier)
                found.append(("covered", holds, subjects, names.union(*subjects)))
        elif previous and (is_exception or (_ECHO.search(clause) and not previous[0].implied)):
            holds = not previous[0].holds if is_exception else not NEGATION.search(clause)
            found = found or [(previous[0].predicate, holds, _listed(clause), names)]
        elif (implied := _implied(statement, clause, in_source)) is not None:
            about = topic if in_source else names
            found.append(("covered", implied, _listed(clause) if about is names else [about], about))
        previous = [
            Stance(*each, conditional, statement, implied is not None and each[0] == "covered")
            for each in found
        ]
        yield from previous
        earlier = of_facets(topic, "service", "item", "scope")


def _implied(statement: Statement, clause: str, in_source: bool) -> bool | None:
    """The verdict of a clause with no verb of its own: an answer, a list entry or a price."""
    above = statement.lead or statement.title
    if in_source and (answer := re.match(r"(yes|no)[.,!]", clause)):
        asks_cover = re.search(r"\b(?:cover\w*|pay for|include\w*|offer|have|get)\b", above)
        return (
            answer[1] == "yes"
            if asks_cover and not any(need.search(above) for need in NEEDS.values())
            else None
        )
    priced = any(figure.kind in ("money", "percent", "count") for figure in statement.figures)
    if priced and (
        in_source or re.search(r"\b(?:is|are|costs?|pay|copay|cuestan?)\b.{0,20}(?:\$\d|\d%|free)", clause)
    ):
        return True
    if NOT_COVERED.search(above):
        return False
    return (
        True if not above.endswith("?") and (COVERED.search(above) or above.startswith("covered")) else None
    )


def _clauses(text: str) -> Iterator[tuple[str, bool]]:
    start, is_exception = 0, False
    for found in [*_CLAUSE.finditer(text), None]:
        clause = text[start : found.start() if found else None]
        for part in _one_verdict_each(clause):
            yield part, is_exception
        if found:
            start, is_exception = found.end(), bool(found["exception"])


def _one_verdict_each(clause: str) -> Iterator[str]:
    """Splits "cleanings are covered and implants are not covered", and leaves lists whole."""
    start = 0
    for joint in _JOINT.finditer(clause):
        before, after = clause[start : joint.start()], clause[joint.end() :]
        if _has_verdict(before) and re.match(
            r"(?:[\w'-]+ ){0,4}?(?:is|are|does|do|you|we|i|it|no|needs?|requires?|costs?|covers|estan?)\b",
            after,
        ):
            yield before
            start = joint.end()
    yield clause[start:]


def _has_verdict(clause: str) -> bool:
    return "$" in clause or any(each.search(clause) for each in (NOT_COVERED, COVERED, *NEEDS.values()))


def _subjects(clause: str, verdict: re.Match[str], earlier: frozenset[str]) -> list[frozenset[str]]:
    before, after = clause[: verdict.start()], clause[verdict.end() :]
    # In "dentures are something that the plan covers", the verb's object comes before it.
    if relative := not after.strip(" .!,") and re.match(r"(.+?) (?:is|are) .*\b(?:that|something)\b", before):
        phrase = relative[1]
    elif any(verdict.groupdict().values()) or after.startswith(":"):
        after = re.sub(r"^:|^ up to \S+", "", after)
        phrase = _OBJECT_ENDS.split(after)[0]
        phrase = phrase if _listed(phrase) else after
    else:
        phrase = re.split(r"\b(?:that|news:?|que|since) (?!is |are )(?=\w+ \w)", before)[-1]
        phrase = re.sub(
            r"^\W*(?:if|when|while|once|after|during|for|with|under|as|since|in|on|at|en)\b[^,]*,(?= \w)"
            r"|^.*\b(?=(?:you|it|they|that|those) (?:\w+ )?$)",
            "",
            phrase,
        )
        phrase = _PREAMBLE.sub("", phrase)
        if re.fullmatch(r"no \w+ (?:coverage|benefit)", verdict[0]):
            phrase += verdict[0]
    subjects = _listed(phrase)
    if (
        not subjects
        and (_POINTS_BACK.search(clause) or not names_in(clause))
        and not re.match(r"\W*you\b", phrase)
    ):
        # "As for the late fee, the plan does not pay for that."
        topic = names_in(
            before.partition(",")[0] if before.startswith(("as for", "as to", "regarding")) else ""
        )
        antecedent = (
            of_facets(names_in(before), "service", "item", "scope") or of_facets(topic, "") or earlier
        )
        return [antecedent] if antecedent else []
    return subjects


def _listed(phrase: str) -> list[frozenset[str]]:
    kept = ("service", "item", "scope", "network", "")
    parts = re.split(r",|\b(?:and|or|nor|y|o|ni|such as|like|including|como)\b(?! out)", phrase)
    subjects = [frozenset(name for name in names_in(part) if facet(name) in kept) for part in parts]
    return [names for names in subjects if names]
