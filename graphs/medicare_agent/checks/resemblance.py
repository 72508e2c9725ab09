"""Reads wording that no pattern lists, by its likeness to labelled sentences.

Linear classifiers, trained by train_wording.py and train_verdicts.py in tests/benchmarks/checks.
"""

import re
from functools import cache
from importlib.resources import files

import numpy as np

from medicare_agent.checks.terms import facet, find_terms
from medicare_agent.triage.text import fold
from medicare_agent.word_features import Family, Floats, weighed, word_families

CHECKS = ("no_medical_advice", "no_obstruction", "no_promise", "no_marketing_claim", "no_action_claimed")
VERDICTS = (
    *("none", "covered", "not_covered", "referral", "no_referral"),
    *("approval", "no_approval", "carries_over", "expires"),
)
# A logit. It is above zero because a reply has several sentences, and one false alarm rejects it.
_BAR = 0.5
_JOINT = re.compile(r"[;:] |, (?:and|but|so|which|because|y|pero) ")
_SHORTEST_CLAUSE = 5
_NEGATION = re.compile(
    r"not?|never|nothing|none|neither|nor|cannot|unable|nunca|nada|ni|tampoco|ningun[oa]?"
    r"|(?:is|are|was|were|do|does|did|wo|would|ca|could|should|has|have|need)nt"
)


def parts(sentence: str) -> list[str]:
    """The sentence and its longer clauses, so that a sound half does not hide the other."""
    clauses = [clause for clause in _JOINT.split(sentence) if len(clause.split()) >= _SHORTEST_CLAUSE]
    return list(dict.fromkeys([sentence, *clauses]))


def features(sentence: str) -> tuple[Family, Floats]:
    """Figures have their own check, so here every number is alike.

    Each word counts again as affirmed or denied, so that "not" can turn round any wording.
    """
    words = re.sub(r"\d+( \d+)*", "0", fold(sentence)).split()
    sign = "-" if any(map(_NEGATION.fullmatch, words)) else "+"
    return weighed([*word_families(words), word_families([sign + word[:6] for word in words])[1]])


def checks_resembled(sentence: str) -> frozenset[str]:
    """The checks whose forbidden wording the sentence is like."""
    highest = np.max([_logits("wording", part) for part in parts(sentence)], axis=0)
    return frozenset(check for check, logit in zip(CHECKS, highest, strict=True) if logit > _BAR)


def verdict_chances(clause: str) -> dict[str, float]:
    """For normalised text. The chances sum to 1."""
    odds = np.exp(_logits("verdicts", without_things(clause)))
    return dict(zip(VERDICTS, (odds / odds.sum()).tolist(), strict=True))


def without_things(clause: str) -> str:
    """With an x for each benefit, so that a verdict is read from its wording alone."""
    spans = {(term.start, term.end) for term in find_terms(clause) if facet(term.name) in ("service", "item")}
    for start, end in sorted(spans, reverse=True):
        clause = f"{clause[:start]}x{clause[end:]}"
    return clause


def _logits(classifier: str, sentence: str) -> Floats:
    buckets, values = features(sentence)
    saved = _saved(classifier)
    return saved["weights"].take(buckets, axis=1).astype(np.float32) @ values + saved["bias"]


@cache
def _saved(classifier: str) -> dict[str, Floats]:
    with files("medicare_agent.checks").joinpath(f"{classifier}.npz").open("rb") as file:
        return dict(np.load(file, allow_pickle=False))
