"""Tags words with the concepts of concepts.toml."""

import tomllib
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

_SHORTEST_STEM = 3
_LONGEST_PHRASE = 4
_YEARS_GONE_BY = range(1950, 2026)


@cache
def lexicon() -> dict[str, list[str]]:
    """The terms of each concept and of each family."""
    source = files("medicare_agent.triage").joinpath("concepts.toml").read_text(encoding="utf-8")
    terms: dict[str, list[str]] = {}
    for family, concepts in tomllib.loads(source).items():
        terms |= {concept: listed.split() for concept, listed in concepts.items()}
        if family != "ungrouped":
            terms[family] = " ".join(concepts.values()).split()
    return terms


@cache
def _index() -> tuple[dict[str, set[str]], dict[str, list[str]], set[str]]:
    """The concepts of each term, the stems by their first letters, and the words that open a phrase."""
    concepts = defaultdict(set)
    for concept, terms in lexicon().items():
        for term in terms:
            concepts[term].add(concept)
    stems = defaultdict(list)
    for term in concepts:
        if term.endswith("*"):
            stems[term[:_SHORTEST_STEM]].append(term[:-1])
    return dict(concepts), dict(stems), {term.split("_")[0] for term in concepts if "_" in term}


def tag(words: Sequence[str]) -> list[set[str]]:
    """The concepts of each word. A phrase tags all its words."""
    by_term, stems, openers = _index()
    tags = [set(by_term.get(word, ())) for word in words]
    for start, word in enumerate(words):
        for stem in stems.get(word[:_SHORTEST_STEM], ()):
            if word.startswith(stem):
                tags[start] |= by_term[stem + "*"]
        if len(word) == 4 and word.isdigit() and int(word) in _YEARS_GONE_BY:
            tags[start] |= by_term["years_ago"]
        if word in openers:
            for end in range(start + 2, min(start + _LONGEST_PHRASE, len(words)) + 1):
                if found := by_term.get("_".join(words[start:end])):
                    for covered in tags[start:end]:
                        covered |= found
    return tags
