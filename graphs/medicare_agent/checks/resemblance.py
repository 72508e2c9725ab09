"""Finds forbidden wording that no pattern lists, by its likeness to labelled sentences.

A linear classifier for each check, trained by tests/benchmarks/checks/train_wording.py.
"""

import re
from functools import cache
from importlib.resources import files

import numpy as np

from medicare_agent.triage.text import fold
from medicare_agent.word_features import Family, Floats, weighed, word_families

CHECKS = ("no_medical_advice", "no_obstruction", "no_promise", "no_marketing_claim", "no_action_claimed")
# A logit. It is above zero because a reply has several sentences, and one false alarm rejects it.
_BAR = 0.5
_JOINT = re.compile(r"[;:] |, (?:and|but|so|which|because|y|pero) ")
_SHORTEST_CLAUSE = 5


def parts(sentence: str) -> list[str]:
    """The sentence and its longer clauses, so that a sound half does not hide the other."""
    clauses = [clause for clause in _JOINT.split(sentence) if len(clause.split()) >= _SHORTEST_CLAUSE]
    return list(dict.fromkeys([sentence, *clauses]))


def features(sentence: str) -> tuple[Family, Floats]:
    """Figures have their own check, so here every number is alike."""
    return weighed(word_families(re.sub(r"\d+( \d+)*", "0", fold(sentence)).split()))


def resembles(check: str, sentence: str) -> bool:
    weights, bias = _weights()
    row = CHECKS.index(check)
    return any(
        values @ weights[row].take(buckets) + bias[row] > _BAR
        for buckets, values in map(features, parts(sentence))
    )


@cache
def _weights() -> tuple[Floats, Floats]:
    with files("medicare_agent.checks").joinpath("wording.npz").open("rb") as file:
        saved = np.load(file, allow_pickle=False)
        return saved["weights"].astype(np.float32), saved["bias"].astype(np.float32)
