"""Forbidden wording: promises, medical advice, marketing, obstruction and placeholders."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from medicare_agent.checks.evidence import Evidence
from medicare_agent.checks.statements import Statement
from medicare_agent.checks.text import plain, read_data

_CLAUSE_START = re.compile(r"[;:,]| - |\b(?:but|and|so|because|pero|y)\b")
_DENIAL = re.compile(
    r"\b(?:not(?! worry)|never|no(?! doubt| problem| worries)|nobody|unable|whether|if|before|without|once"
    r"|when|until|which|what|how|about"
    r"|confirm\w*|verify|(?<!your )(?<!a )(?<!the )(?<!refund )check|(?:make|be) sure|long as|provided"
    r"|nunca|si|antes de|sin)\b"
)
_PLACEHOLDER = re.compile(
    r"\[[^\[\]\n]{0,60}[A-Za-z_][^\[\]\n]{0,60}\]|\{[^{}\n]{1,60}\}|<(?!https?:)[A-Za-z][^<>\n@]{0,60}>"
    r"|_{3,}|\$_+|%\(?\w*\)?s\b"
    r"|\b[Xx]{3,}\b|\$[Xx]+\b|\bX+ (?:days|dollars)|\b(?:TBD|TODO:|PLACEHOLDER)|\$?\b[A-Z]{2,}(?:_[A-Z]+)+\b"
    r"|\$(?:--|\?+|#+)|\b(?:MM/DD|DD/MM)\b|\b(?:MEMBER|PLAN|AGENT|YOUR|PHONE|FIRST) (?:NAME|NUMBER)\b"
    r"|(?i:\((?:insert|enter|add|your name|member name|agent name|name(?=\)))\b[^()]{0,40}\)"
    r"|\binsert [\w ]{1,30} here|lorem ipsum)"
)


def forbidden_wording(check: str, draft: Sequence[Statement], evidence: Evidence) -> Iterator[str]:
    repair, patterns = _phrases()[check]
    for statement in draft:
        phrases = [
            found[0]
            for strictness, pattern in patterns.items()
            for found in pattern.finditer(statement.text)
            if strictness == "always" or not is_denied(statement.text, found.start())
            if strictness != "unless_in_source" or not _in_source(statement, found[0], evidence)
        ]
        if not phrases and resembles_forbidden(check, statement, evidence):
            phrases = [statement.as_written[:120]]
        yield from (f'"{phrase}": {repair}' for phrase in phrases)


def resembles_forbidden(check: str, statement: Statement, evidence: Evidence) -> bool:
    """Mere likeness is not held against a sentence that a source gives word for word."""
    return check in statement.checks_resembled and not any(
        statement.text.strip(' ."') in source.text
        for reading in evidence.readings
        for source in reading.statements
    )


def placeholders(message: str) -> Iterator[str]:
    for found in _PLACEHOLDER.finditer(plain(message)):
        yield f'"{found[0]}" is a placeholder. Fill it from the sources, or leave it out.'


def is_denied(text: str, position: int) -> bool:
    """Whether the words before this position, in its clause, deny or only suppose what follows."""
    return bool(_DENIAL.search(_CLAUSE_START.split(text[:position])[-1]))


def _in_source(statement: Statement, phrase: str, evidence: Evidence) -> bool:
    """A general statement may be repeated. One about "your surgery" is a promise wherever it stands."""
    if re.search(
        r"\b(?:your|this|that|su) (?:\w+ )?(?:surgery|procedure|claim|bill|request|appeal|cirugia)"
        r"|\beverything\b",
        statement.text,
    ):
        return False
    names = statement.names
    return any(
        phrase in source.text and 3 * len(names & source.names) >= 2 * len(names)
        for reading in evidence.readings
        for source in reading.statements
    )


@cache
def _phrases() -> dict[str, tuple[str, dict[str, re.Pattern[str]]]]:
    data = read_data("phrases.toml")
    words = {f"<{name}>": f"(?:{pattern})" for name, pattern in data.pop("words").items()}

    def compiled(patterns: list[str]) -> re.Pattern[str]:
        joined = re.sub(r"<\w+>", lambda found: words[found[0]], "|".join(patterns))
        return re.compile(r"\b(?:" + joined.replace("~", r"(?:[\w'$]+,? ){0,4}?") + r")(?!\w)")

    return {
        check: (
            table.pop("repair"),
            {strictness: compiled(patterns) for strictness, patterns in table.items()},
        )
        for check, table in data.items()
    }
