"""Numbers a text's words and letter groups, for the linear classifiers of triage and the checks."""

from collections.abc import Sequence
from itertools import pairwise
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

BUCKETS = 2**16
_SCATTER = np.uint32(2654435761)

Floats = NDArray[np.float32]
Family = NDArray[np.integer]


def word_families(words: Sequence[str]) -> list[Family]:
    """The buckets of each group of three to five letters, and those of each word and pair of words."""
    letters = np.frombuffer(f" {' '.join(words)} ".encode(), np.uint8).astype(np.uint32)
    groups = [letters * _SCATTER]
    for length in range(1, 5):
        groups.append((groups[-1][:-1] + letters[length:]) * _SCATTER)
    phrases = {*words, *map(" ".join, pairwise(["^", *words, "$"]))}
    return [
        np.concatenate(groups[2:]) // (2**32 // BUCKETS),
        np.array([crc32(phrase.encode()) % BUCKETS for phrase in phrases]),
    ]


def weighed(families: Sequence[Family]) -> tuple[Family, Floats]:
    """Feature numbers and values. Each family has about unit length, so that none drowns the others."""
    sizes = [len(family) for family in families]
    values = np.array([(size + 4) ** -0.5 for size in sizes], np.float32)
    return np.concatenate(families), values.repeat(sizes)
