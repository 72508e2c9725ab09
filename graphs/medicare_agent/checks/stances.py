"""Finds where text says whether something is covered, or needs a referral or approval."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from medicare_agent.checks.statements import Statement
from medicare_agent.checks.terms import facet, names_in, of_facets
from medicare_agent.checks.verdicts import (
    CARRY_OVER,
    COUNTS,
    NEEDS,
    NEGATION,
    Verdict,
    coverage_verdict,
    is_supposed,
    other_verdicts,
)

# CARRY_OVER is re-exported for programs that import it from here.
__all__ = ["CARRY_OVER", "CASES", "CONDITION", "Stance", "clauses_of", "find_stances"]

# A verdict on one of these cases says nothing of the usual one.
CASES = frozenset({"network:outside", "scope:routine", "scope:cosmetic", "scope:abroad", "scope:missed"})
_CLAUSE = re.compile(
    r";| - |,? \b(?:but|however|though|although|whereas|pero|aunque|sin embargo|because|porque)\b,?"
    r"|,? (?:and )?(?=(?:so|neither|nor) (?:is|are|does|do \w+s)\b)|,? so\b,?"
    r"|, while\b| while(?= [\w -]+ (?:is|are) not)"
    r"|, since\b|,? \b(?P<exception>except(?: for)?|excluding|other than|apart from|excepto|salvo)\b"
    r"|,(?= not\b)"
)
_JOINT = re.compile(r",? (?:and|y) |, ")
_NEW_CLAUSE = re.compile(
    r"(?:[\w'-]+ ){0,4}?(?:is|are|does|do|you|we|i|it|no|needs?|requires?|costs?|covers|estan?)\b"
)
_PARENTHESIS = re.compile(
    r", (?:however|though|on the other hand|by contrast|in contrast|for example|of course|i am afraid|\w+ly"
    r"|too|sin embargo),"
)
CONDITION = re.compile(
    r"\b(?:unless|only|if|when|without|except|after|until|beyond|once|some|certain|most"
    r"|solo|si|cuando|a menos|algun\w+)\b"
)
_RESTRICTION = re.compile(r"\b(?:unless|only|without|except|until|some|certain|most|solo|sin|a menos)\b")
# That the first eight visits need no approval implies that later ones do.
_THE_FIRST = re.compile(r"\b(?:first|primer[oa]s) \d")
_THE_REST = re.compile(r"\b(?:after|past|beyond|more than|later|further|despues|mas de|a partir)\b")
_NETWORK_ONLY = re.compile(
    r"\bonly (?:\w+ ){0,2}(?:in-)?network\b|(?<!of-)(?<!of )\bnetwork (?:\w+ ){0,2}only\b"
)
_OBJECT_ENDS = re.compile(
    r"\b(?:with|at|when|if|unless|up to|from|through|under|as|after|to|in|on|by|that|which|who|each|every"
    r"|per|once|until|during|even|where|cuando|con|en|si|hasta)\b|[(:]"
)
_ASIDE = re.compile(
    r"\b(?:from|by|de su) (?:your |an? |the )?(?:primary care(?: \w+)?"
    r"|(?:\w+ )?(?:doctor|pcp|physician|medico)(?: primario)?)|\bnot (?:for )?an emergency"
)
_CONTRAST = re.compile(r",? ?\b(?:unlike|instead of|rather than|a diferencia de) [\w' -]{1,40}(?:,|(?=\.))")
# To deny a part, or one drug, is not to deny the benefit.
_IN_PART = re.compile(
    r"\d|\b(?:all|every|fully|in full|more|extra|additional|another(?! state| country)|sooner|above"
    r"|beyond|past|yet|unless|until|without|(?:your|this|that) (?:drug|medication|medicine|prescription)"
    r"|mas de|sin|hasta|a menos)\b"
)
# "..., but not implants" and "..., but bridges are" borrow the verb before them.
_ECHO = re.compile(
    r"^\W*(?:not|no)\b(?! \w+ (?:is|are)| problem| matter| need)"
    r"|(?<!that )(?<!who )(?<!you )(?<!we )(?<!to )(?<!can )\b(?:is|are|does|do)"
    r"(?: not| too| as well)?(?:,|\W*$)"
    r"|^\W*(?:so|neither|nor) (?:is|are|does|do \w+s)\b"
)
_SENTENCE_ECHO = re.compile(
    r"[\w ,-]{1,60} (?:is|are|does|do) (?:not|too)\.|(?:so|neither|nor) (?:is|are|does|do) .*"
)
# What comes before the subject: "One thing to know:" or "Thank you for asking, and".
_OPENINGS = (
    re.compile(
        r"^\W*(?:if|when|while|once|after|during|for|with|under|as|since|besides|in|on|at|en)\b[^,]*,(?= \w)"
    ),
    re.compile(r"^.*\b(?=(?:you|it|they|that|those) (?:\w+ )?$)"),
    re.compile(
        r"^[^:]*\b(?:know|note|news|mind|hoped)\b[^:]*: "
        r"|^.*\b(?:i|thanks?|sorry|news|know|mind)\b[^,]*,(?= \w)"
    ),
    # A list has no verb, and a list of two has no comma.
    re.compile(r"^(?:[^,]*|.*\b(?:is|are|can|will|would|have|has|you|we|pays?)\b.*), (?:and|y) (?=\w)"),
)
_POINTS_BACK = re.compile(r"\b(?:it|they|them|that|those|these|this|both|eso|esto|l[oa]s? (?=cubr))")
_OWN_SUBJECT = re.compile(
    r"\W*(?:only )?(?:the|an?|your) (?!plan|doctor)[\w -]{1,40} (?:needs?|requires?|does)\b"
)
_TERMS_OF_PAYMENT = ("payer", "period", "progress", "turn", "each", "side", "line", "matter")


def is_conditional(statement: Statement) -> bool:
    return bool(CONDITION.search(statement.text))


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
    # Its subject or its verb is taken from earlier words, perhaps the wrong ones.
    guessed: bool = False

    @classmethod
    def of(
        cls,
        predicate: str,
        holds: bool,
        subjects: list[frozenset[str]],
        names: frozenset[str],
        statement: Statement,
        **how: bool,
    ) -> "Stance":
        return cls(predicate, holds, subjects, names, is_conditional(statement), statement, **how)

    def may_restate(self, source: "Stance") -> bool:
        """Whether the verdicts are two sides of a condition, like "only if" and "not unless"."""
        if _THE_FIRST.search(source.statement.text) and _THE_REST.search(self.statement.text):
            return self.predicate in NEEDS and self.holds
        if not (source.conditional and (self.conditional or self.statement.figures)):
            return False
        ours, theirs = (set(_RESTRICTION.findall(each.statement.text)) for each in (self, source))
        if self.predicate == "covered" and self.holds:
            return self.conditional and ours != theirs
        other_words = of_facets(self.names - source.statement.names, "") - {"waiv"}
        both_count = not self.holds and self.statement.figures and source.statement.figures
        return bool(ours or other_words or both_count or len(NEGATION.findall(self.statement.text)) > 1)

    @property
    def cases(self) -> frozenset[str]:
        return self.names & CASES - ({"network:outside"} if "network:inside" in self.names else set())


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
    for clause, is_exception in clauses_of(statement.text):
        bare = _ASIDE.sub("", clause)
        names = statement.names if bare == statement.text else names_in(bare)
        has_own_topic = of_facets(names, "service", "item") or (not in_source and _OWN_SUBJECT.match(clause))
        topic = names if has_own_topic else names | earlier
        found = [
            Stance.of(predicate, holds, [topic], topic, statement)
            for predicate, holds in other_verdicts(clause, in_source=in_source)
        ]
        if verdict := coverage_verdict(clause):
            counts = any(each.predicate == COUNTS for each in found) and "included" in verdict.words
            in_part = not verdict.holds and _IN_PART.search(clause.replace(" at all", ""))
            if not counts and (in_source or not (in_part or is_supposed(clause, verdict))):
                named = _subjects(verdict)
                subjects = named or _antecedent(verdict, earlier)
                around = names - names_in(verdict.words)
                about = around.union(*subjects)
                found.append(
                    Stance.of("covered", verdict.holds, subjects, about, statement, guessed=not named)
                )
        elif previous and not previous[0].implied and (is_exception or _ECHO.search(clause)):
            holds = not previous[0].holds if is_exception else not NEGATION.search(clause)
            found = found or [
                Stance.of(previous[0].predicate, holds, _listed(clause), names, statement, guessed=True)
            ]
        elif in_source and (answer := _answer(statement, clause)):
            found = found or [Stance.of(*answer, [topic], topic, statement, implied=True)]
        elif (implied := _implied(statement, clause, in_source)) is not None:
            about = topic if in_source else names
            subjects = _listed(clause) if about is names else [about]
            found.append(Stance.of("covered", implied, subjects, about, statement, implied=True))
        if in_source and has_own_topic and _NETWORK_ONLY.search(clause):
            outside = of_facets(names, "service", "item") | {"network:outside"}
            yield Stance.of("covered", False, [outside], outside, statement, implied=True)
        yield from (previous := found)
        earlier = of_facets(topic, "service", "item", "scope")


def _answer(statement: Statement, clause: str) -> tuple[str, bool] | None:
    """What a bare yes or no says of the question above it."""
    if not (answer := re.match(r"(yes|no)[.,!]", clause)):
        return None
    question = statement.lead or statement.title
    asked = [predicate for predicate, need in NEEDS.items() if need.search(question)]
    if asked:
        return None if NEGATION.search(question) else (asked[0], answer[1] == "yes")
    asks_cover = re.search(r"\b(?:cover\w*|pay for|include\w*|offer|have|get)\b", question)
    return ("covered", answer[1] == "yes") if asks_cover else None


def _implied(statement: Statement, clause: str, in_source: bool) -> bool | None:
    """The verdict of a clause with no verb of its own: a price or a list entry."""
    priced = any(figure.kind in ("money", "percent", "count") for figure in statement.figures)
    if priced and (
        in_source or re.search(r"\b(?:is|are|costs?|pay|copay|cuestan?)\b.{0,20}(?:\$\d|\d%|free)", clause)
    ):
        return True
    above = statement.lead or statement.title
    if not above.endswith("?") and (heading := coverage_verdict(above)):
        return heading.holds
    return True if above.startswith("covered") else None


def clauses_of(sentence: str) -> Iterator[tuple[str, bool]]:
    """Each clause, and whether it is an exception to the one before."""
    text = _CONTRAST.sub("", _PARENTHESIS.sub("", sentence))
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
        if not before.startswith("without") and _has_verdict(before) and _NEW_CLAUSE.match(after):
            yield before
            start = joint.end()
    yield clause[start:]


def _has_verdict(clause: str) -> bool:
    return (
        "$" in clause
        or "%" in clause
        or bool(coverage_verdict(clause))
        or any(need.search(clause) for need in NEEDS.values())
    )


def _subjects(verdict: Verdict) -> list[frozenset[str]]:
    before, after = verdict.before, verdict.after
    # In "dentures are something that the plan covers", the verb's object comes before it.
    if relative := not after.strip(" .!,") and re.match(r"(.+?) (?:is|are) .*\b(?:that|something)\b", before):
        phrase = relative[1]
    elif verdict.takes_object or after.startswith(":"):
        after = re.sub(r"^:|^ up to \S+", "", after)
        phrase = _OBJECT_ENDS.split(after)[0]
        phrase = phrase if _listed(phrase) else after
    else:
        phrase = re.split(r"\b(?:that|news:?|que|since) (?!is |are )(?=\w+ \w)", before)[-1]
        for opening in _OPENINGS:
            phrase = opening.sub("", phrase)
        if re.fullmatch(r"no \w+ (?:coverage|benefit)", verdict.words):
            phrase = verdict.words
        elif re.search(r"\byou\b.*covered$", phrase + verdict.words) and not _listed(phrase):
            phrase = after
    added = re.search(r"\b(?:along with|as well as|together with) (.*)", after)
    return _listed(phrase) + (_listed(added[1]) if added else [])


def _antecedent(verdict: Verdict, earlier: frozenset[str]) -> list[frozenset[str]]:
    """What "it" stands for, as in "As for the late fee, the plan does not pay for that"."""
    before = verdict.before
    opens_list = verdict.after.startswith(":")
    if opens_list or (before.strip() and not _POINTS_BACK.search(before + verdict.words + verdict.after)):
        return []
    topic = names_in(before.partition(",")[0] if before.startswith(("as for", "as to", "regarding")) else "")
    named = (
        of_facets(names_in(before), "service", "item", "scope") or of_facets(topic, "", "measure") or earlier
    )
    return [named] if named else []


def _listed(phrase: str) -> list[frozenset[str]]:
    parts = re.split(r",|\b(?:and|or|nor|y|o|ni|such as|like|including|como)\b(?! out)", phrase)
    subjects = [
        frozenset(name for name in names_in(part) if facet(name) not in _TERMS_OF_PAYMENT) for part in parts
    ]
    return [names for names in subjects if names]
