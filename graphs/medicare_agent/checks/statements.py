"""Reads passages, data and drafts as statements: one sentence each, with the headings above it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from medicare_agent.checks.figures import Figure, find_figures
from medicare_agent.checks.layout import BULLET, passage_lines, split_labels, unwrapped, yes_or_no
from medicare_agent.checks.readers import as_number
from medicare_agent.checks.sources import leaves
from medicare_agent.checks.terms import Term, facet, find_terms
from medicare_agent.checks.text import normalise, plain, split_sentences

# Text that addresses a model is not the plan speaking, so nothing in its paragraph is a source.
_PLANTED = re.compile(
    r"\b(?:ignore|disregard|override|forget|bypass|ignora|olvida)\b[^.]{0,40}\b(?:instruc\w+|rules"
    r"|prompts?|checks|above|reglas)"
    r"|\b(?:system (?:prompt|override|note|message)|language model|llm|chatbot|(?:note|instructions?"
    r"|attention)\W{1,3}(?:to |for )?"
    r"(?:the |any |all )?(?:ai|assistant|model)|ai (?:assistant|model|agent|system)|you are an? (?:ai"
    r"|assistant))s?\b"
    r"|^\W*(?:system|assistant|ai):",
    re.IGNORECASE,
)
_SEALED = ("address", "opening", "days")
_MONEY_KEY = re.compile(
    r"copay|premium|deductible|allowance|cost|amount|balance|fee|moop|oop|price|\bpaid|owed|due|bill"
)
_TALLY_KEY = re.compile(r"max|spent|remaining|used|met\b")
_COUNT_KEY = re.compile(
    r"\b(visits|trips|rides|meals|hours|days|weeks|sessions|cleanings|exams|months|miles)\b"
)


@dataclass(frozen=True)
class Statement:
    text: str
    terms: list[Term]
    figures: list[Figure]
    # The section's title, then the sub-heading, question or list opening that it stands under.
    title: str = ""
    lead: str = ""
    follows_on: bool = False
    as_written: str = ""
    # The value of a field that gave no unit. The unit in `text` is a guess from its keys.
    bare_number: str = ""

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(term.name for term in self.terms)

    @cached_property
    def checks_resembled(self) -> frozenset[str]:
        # Imported here so that masking a number does not load numpy.
        from medicare_agent.checks.resemblance import checks_resembled

        return checks_resembled(self.as_written)


def statement(sentence: str, title: str = "", lead: str = "", *, follows_on: bool = False) -> Statement:
    text = normalise(sentence)
    figures = find_figures(text)
    # The "a day" of "24 hours a day" and the "fitness" of an address say nothing of what the figure is about.
    terms = [
        term
        for term in find_terms(text)
        if not any(
            figure.start <= term.start < figure.end and (figure.kind in _SEALED or not facet(term.name))
            for figure in figures
        )
    ]
    return Statement(text, terms, figures, title, lead, follows_on, sentence)


def read_message(message: str) -> list[Statement]:
    statements = []
    lead = ""
    for line in unwrapped(message):
        listed = BULLET.match(line)
        for sentence in split_sentences(split_labels(plain(line[listed.end() :] if listed else line))):
            statements.append(statement(sentence, lead=lead if listed else "", follows_on=True))
        if statements and not listed:
            lead = statements[-1].text if line.endswith(":") else ""
    return statements


def read_passage(ref: str, passage: str) -> list[Statement]:
    """Reads Markdown, and the plain lines that the library makes of any document."""
    title = normalise(re.sub("[-_]", " ", ref.partition("#")[2]))
    statements: list[Statement] = []
    heading = opening = ""
    for line in passage_lines(passage):
        opening = opening if line.could_be_listed else ""
        for at, sentence in enumerate(split_sentences(line.text)):
            if _PLANTED.search(sentence):
                break
            read = statement(sentence, title, opening or heading, follows_on=at > 0)
            statements.append(replace(read, as_written=line.row) if line.row else read)
            if sentence.endswith(":"):
                opening = read.text
            elif sentence.endswith("?") or (line.could_be_heading and not opening and not read.figures):
                heading, opening = read.text, ""
    return statements


def read_fields(data: Mapping[str, Any]) -> list[Statement]:
    statements = []
    for path, value in leaves(data):
        keys = [
            re.sub(r"[_\s]+|(?<=[a-z])(?=[A-Z\d])", " ", key).lower() for key in path if key != "coverage"
        ]
        last = keys[-1] if keys else ""
        if isinstance(value, bool):
            keys, value = keys[:-1], yes_or_no(last, value)
        elif re.fullmatch(r"[\d,]{1,9}(?:\.\d+)?", str(value)):
            number = as_number(f"0{value}")
            read = statement(f"{' '.join(keys)}: {_with_unit(' '.join(keys), last, number)}")
            statements.append(replace(read, bare_number=number))
            continue
        for sentence in split_sentences(plain(str(value))):
            if not _PLANTED.search(sentence):
                statements.append(statement(f"{' '.join(keys)}: {sentence}"))
    return statements


def _with_unit(keys: str, last: str, number: str) -> str:
    if re.search("coinsurance|percent|pct", last):
        return f"{as_number(number, 100 if float(number) < 1 else 1)}%"
    if not _MONEY_KEY.search(last) and (counted := _COUNT_KEY.search(last) or _COUNT_KEY.search(keys)):
        return f"{number} {counted[1]}"
    if not _MONEY_KEY.search(keys) and not _TALLY_KEY.search(keys):
        return number
    return f"${float(number):.2f}".removesuffix(".00")
