"""The words of a sentence that say what it is about: things from the vocabulary, and stems for the rest."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import Stemmer  # type: ignore[import-not-found]

from medicare_agent.checks.text import read_data

# Any other service may be had by video, paid with a card or refunded.
WAYS = frozenset({"service:telehealth", "service:card", "service:refund"})
_WORD = re.compile(r"[a-z]+|\d+")
_TIERS = re.compile(
    r"\b(?:tiers?|nivel(?:es)?) ?(\d(?:(?:,| and| or| y|, and| to| through|-) ?\d\b(?![\d%]))*)"
)


class Term(NamedTuple):
    """A thing is named `facet:thing`. Any other word is named by its stem."""

    name: str
    start: int
    end: int


def facet(name: str) -> str:
    return name.partition(":")[0] if ":" in name else ""


def of_facets(names: Iterable[str], *facets: str) -> frozenset[str]:
    return frozenset([name for name in names if (name.partition(":")[0] if ":" in name else "") in facets])


def in_words(names: Iterable[str]) -> str:
    return ", ".join(sorted(re.sub("[_.]", " ", name.rpartition(":")[2]).strip() for name in names))


def find_terms(text: str) -> list[Term]:
    """For normalised text."""
    phrases, longest, filler = _vocabulary()
    words = list(_WORD.finditer(text))
    keys = [_singular(word[0]) for word in words]
    # A stemmer is not safe to share between threads, and costs microseconds to make.
    stems = Stemmer.Stemmer("english", 0).stemWords([word[0] for word in words])
    terms = _tiers(text)
    at = 0
    while at < len(words):
        for length in range(min(longest.get(keys[at], 0), len(words) - at), 0, -1):
            if (names := phrases.get(tuple(keys[at : at + length]))) is not None:
                terms += [Term(name, words[at].start(), words[at + length - 1].end()) for name in names]
                # "A visit", "to appeal" and "call medicare" end in a word that may start another phrase.
                overlaps = length > 1 and bool(names) and facet(names[0]) in ("turn", "payer")
                at += length - overlaps
                break
        else:
            if len(keys[at]) > 2 and stems[at] not in filler and not keys[at].isdigit():
                terms.append(Term(stems[at], *words[at].span()))
            at += 1
    return terms


def names_in(text: str) -> frozenset[str]:
    return frozenset(term.name for term in find_terms(text))


def _tiers(text: str) -> list[Term]:
    terms: list[Term] = []
    for found in _TIERS.finditer(text):
        numbers = [int(digit) for digit in re.findall(r"\d", found[1])]
        if re.search("to|through|-", found[1]):
            numbers = list(range(numbers[0], numbers[-1] + 1))
        terms += [Term(f"tier:tier_{number}", *found.span()) for number in numbers]
    return terms


def _singular(word: str) -> str:
    """Gentler than stemming, which would make "hearing" of "I hear you"."""
    if len(word) <= 3:
        return word
    if word.endswith("ies"):
        return word[:-3] + "y"
    word = word.removesuffix("s")
    return word.removesuffix("e") if len(word) > 4 else word


@cache
def _vocabulary() -> tuple[dict[tuple[str, ...], list[str]], dict[str, int], frozenset[str]]:
    data = read_data("vocabulary.toml")
    filler = frozenset(Stemmer.Stemmer("english").stemWords([*data.pop("filler").split(), "tier"]))
    phrases: dict[tuple[str, ...], list[str]] = {}
    longest: dict[str, int] = {}
    for table, things in data.items():
        for thing, spellings in things.items():
            names = [] if table == "ignored" else [f"{table}:{each}" for each in thing.split()]
            if table == "item" and (service := thing.partition(".")[0]):
                names.append(f"service:{service}")
            for spelling in spellings.split(","):
                key = tuple(map(_singular, spelling.split()))
                phrases.setdefault(key, []).extend(names)
                longest[key[0]] = max(longest.get(key[0], 0), len(key))
    return phrases, longest, filler
