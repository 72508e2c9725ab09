"""Scores passages with three small classifiers that err differently. docs/triage.md says how to train them.

A linear one weighs words, letter groups and pairs of concepts. Convolutional networks read word order. A
kernel machine compares the passage's gist with typical ones. The last two use word vectors, which carry what
was learnt to words that training never saw.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from medicare_agent.triage.concepts import lexicon, tag
from medicare_agent.triage.flags import FLAG_NAMES
from medicare_agent.triage.text import Vocabulary
from medicare_agent.word_features import BUCKETS, Family, Floats, weighed, word_families

LABELS = (*FLAG_NAMES, "care_ending", "abusive", "member_done")
DILATIONS = (1, 2)
KERNEL_GAMMA = 0.6
_NEAR = 6
_DENIAL_REACH = 3
_ROWS_AT_ONCE = 16
_PASSAGES_AT_ONCE = 6  # More would outgrow the processor's cache.
_CONCEPT_WEIGHT = 3  # A concept then weighs about as much as the word's whole vector.
_HALF_WEIGHT_RANK = 30  # Commoner words than this say little about the gist.


def sparse_features(words: Sequence[str], concepts: Floats) -> tuple[Family, Floats]:
    """Words and letter groups, then concepts: alone, denied, side by side and in one passage."""
    count = concepts.shape[1]
    at, concept = np.divmod(np.flatnonzero(concepts > 0), count)
    present = np.bincount(concept).nonzero()[0]
    gap = at - at[:, None]
    denials = gap[concept == _columns()["not"]]
    pairs = np.zeros(count * (2 * count + 1), bool)
    pairs[concept[((denials > 0) & (denials <= _DENIAL_REACH)).any(axis=0)]] = True
    pairs[(count * (concept[:, None] + 1) + concept)[(gap > 0) & (gap < _NEAR)]] = True
    pairs[(count * (present[:, None] + 1 + count) + present)[present[:, None] <= present]] = True

    return weighed([*word_families(words), BUCKETS + present, BUCKETS + count + pairs.nonzero()[0]])


def concept_matrix(words: Sequence[str]) -> Floats:
    """A row to each word, a column to each concept."""
    column = _columns()
    matrix = np.zeros((len(words), len(column)), np.float32)
    cells = [row * len(column) + column[name] for row, names in enumerate(tag(words)) for name in names]
    matrix.put(cells, _CONCEPT_WEIGHT)
    return matrix


def blend(linear: Floats, networks: Floats, kernel: Floats) -> Floats:
    """The classifiers' mean, weighted by how well each does in cross-validation."""
    return np.divide(2 * linear + networks + kernel, 4, dtype=np.float32)


@cache
def _columns() -> dict[str, int]:
    return {concept: at for at, concept in enumerate(lexicon())}


class Classifier:
    def __init__(self, weights: Mapping[str, NDArray[np.generic]]) -> None:
        words = weights["words"].tobytes().decode().split()
        self.vocabulary = Vocabulary(words, int(weights["domain_size"]))
        self.spanishness = weights["spanishness"]
        self._vectors = weights["vectors"].astype(np.int8, copy=False)
        self._weights = {name: weights[name].astype(np.float32, order="C") for name in weights if "." in name}

    def vectors(self, words: Sequence[str]) -> Floats:
        return self._vectors.take(self._ranks(words), axis=0).astype(np.float32) / np.float32(32)

    def linear(self, words: Sequence[str], concepts: Floats) -> Floats:
        features, values = sparse_features(words, concepts)
        weights = self._weights
        return values @ weights["linear.weight"].take(features, axis=0) + weights["linear.bias"]

    def networks(self, words: Sequence[str], concepts: Floats) -> Floats:
        logits: Floats = self._networks([words], [concepts])[0]
        return logits

    def gist(self, words: Sequence[str], concepts: Floats) -> Floats:
        ranks = self._ranks(words)
        meaning = ((ranks + 1) / (ranks + _HALF_WEIGHT_RANK)) @ self._vectors.take(ranks, axis=0)
        present = concepts.max(axis=0)
        parts = [meaning / ((meaning @ meaning) ** 0.5 + 1e-6), present / ((present @ present) ** 0.5 + 3)]
        return np.concatenate(parts, dtype=np.float32)

    def kernel(self, words: Sequence[str], concepts: Floats) -> Floats:
        gist, weights = self.gist(words, concepts), self._weights
        # Unlike @, vecdot stays on one thread; see _layer.
        products = np.vecdot(weights["kernel.examples"], gist)
        likeness = np.exp(-KERNEL_GAMMA * (weights["kernel.squares"] - 2 * products + gist @ gist))
        logits: Floats = np.vecdot(weights["kernel.weight"], likeness) + weights["kernel.bias"]
        return logits

    def logits(self, words: Sequence[str]) -> dict[str, float]:
        return self.logits_of_each([words])[0]

    def logits_of_each(self, passages: Sequence[Sequence[str]]) -> list[dict[str, float]]:
        means = []
        for start in range(0, len(passages), _PASSAGES_AT_ONCE):
            batch = passages[start : start + _PASSAGES_AT_ONCE]
            concepts = [concept_matrix(words) for words in batch]
            linear = np.array(list(map(self.linear, batch, concepts)))
            kernel = np.array(list(map(self.kernel, batch, concepts)))
            means += blend(linear, self._networks(batch, concepts), kernel).tolist()
        return [dict(zip(LABELS, mean, strict=True)) for mean in means]

    def rough_logits(self, words: Sequence[str]) -> dict[str, float]:
        """A third of the cost, and good enough to rank a passage's sentences."""
        return dict(zip(LABELS, self.linear(words, concept_matrix(words)).tolist(), strict=True))

    def _ranks(self, words: Sequence[str]) -> NDArray[np.intp]:
        # The vector after the last word's is all zeros.
        rank, unknown = self.vocabulary.rank, len(self._vectors) - 1
        return np.array([rank.get(word, unknown) for word in words], np.intp)

    def _networks(self, passages: Sequence[Sequence[str]], concepts: Sequence[Floats]) -> Floats:
        """The networks' mean logits for each passage.

        Their weights are stacked, so they run as one. The passages lie end to end, with enough blank rows
        between them that none reads into the next.
        """
        spans, end = [], 0
        for words in passages:
            spans.append(slice(end, end + len(words)))
            end += len(words) + max(DILATIONS)
        rows = -(-spans[-1].stop // _ROWS_AT_ONCE) * _ROWS_AT_ONCE
        ranks, filled = np.zeros(rows, np.intp), np.zeros((rows, 1), np.float32)
        tagged = np.zeros((rows, len(_columns())), np.float32)
        for span, words, matrix in zip(spans, passages, concepts, strict=True):
            ranks[span], tagged[span], filled[span] = self._ranks(words), matrix, 1
        vectors = self._vectors.take(ranks, axis=0).astype(np.float32) / np.float32(32)
        state = self._layer("embed", np.concatenate([vectors, tagged], axis=1)[None])
        # Each of the commonest words has a row of its own. Rarer ones share the last.
        state += self._weights["common.weight"].take(ranks, axis=1, mode="clip")
        np.maximum(state, 0, out=state)
        width = state.shape[2]
        for step in DILATIONS:
            state *= filled
            window = np.zeros((len(state), rows, 3 * width), np.float32)
            window[:, step:, :width] = state[:, :-step]
            window[:, :, width:-width] = state
            window[:, :-step, -width:] = state[:, step:]
            state += np.maximum(self._layer(f"mix{step}", window), 0)
        pooled = np.stack([state[:, span].max(axis=1) for span in spans], axis=1)
        logits: Floats = self._layer("out", np.maximum(self._layer("hidden", pooled), 0)).mean(axis=0)
        return logits

    def _layer(self, name: str, inputs: Floats) -> Floats:
        # BLAS spreads a larger product over threads, which stall for tens of milliseconds on busy cores.
        networks, rows, width = inputs.shape
        weight = self._weights[f"{name}.weight"]
        blocks = inputs.reshape(networks, -1, min(rows, _ROWS_AT_ONCE), width)
        outputs: Floats = (blocks @ weight[:, None]).reshape(len(weight), rows, -1)
        outputs += self._weights[f"{name}.bias"]
        return outputs


@cache
def classifier() -> Classifier:
    with files("medicare_agent.triage").joinpath("weights.npz").open("rb") as file:
        return Classifier(dict(np.load(file, allow_pickle=False)))
