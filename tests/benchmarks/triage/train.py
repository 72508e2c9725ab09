"""Trains triage's classifiers and writes weights.npz. See docs/triage.md for what to install.

python -m tests.benchmarks.triage.train             train on everything
python -m tests.benchmarks.triage.train --validate  cross-validate the methods and bars, and write nothing
"""

import argparse
import random
import tempfile
from importlib.resources import files
from pathlib import Path

import numpy as np
import torch
from scipy.sparse import csr_matrix
from sklearn.cluster import MiniBatchKMeans
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits
from torch import nn

from medicare_agent.triage.classifier import (
    DILATIONS,
    KERNEL_GAMMA,
    LABELS,
    Classifier,
    blend,
    concept_matrix,
    sparse_features,
)
from medicare_agent.triage.concepts import lexicon
from medicare_agent.triage.flags import FLAG_NAMES
from medicare_agent.word_features import BUCKETS
from tests.benchmarks.triage.examples import multiplied, tuning_cases, written
from tests.benchmarks.triage.word_vectors import vocabulary_weights

NETWORKS = 3
WIDTH = 64
COMMON_WORDS = 400
COPIES = 6
PASSES = 2
BATCH = 64
LINEAR_COPIES = 4
LANDMARKS = 700
MARGIN_TO_LOGIT = 3
FOLDS = 3


def targets(examples):
    """1 for a label, 0 for its absence, -1 where it is not scored."""
    return np.array([[1 if n in e.labels else -(n in e.unscored) for n in LABELS] for e in examples])


def train_linear(passages, truth):
    rows = [sparse_features(words, concepts) for words, concepts in passages]
    starts = np.cumsum([0, *(len(buckets) for buckets, _ in rows)])
    columns, values = (np.concatenate(part) for part in zip(*rows, strict=True))
    width = BUCKETS + 2 * len(lexicon()) * (len(lexicon()) + 1)
    features = csr_matrix((values.astype(float), columns, starts), shape=(len(rows), width))
    features.sum_duplicates()
    models = [
        LogisticRegression(
            C=6, solver="liblinear", dual=True, class_weight={1: 3}, tol=0.05, random_state=0
        ).fit(features[column >= 0], column[column >= 0])
        for column in truth.T
    ]
    return {
        "linear.weight": np.vstack([model.coef_ for model in models]).T,
        "linear.bias": np.hstack([model.intercept_ for model in models]),
    }


def train_kernel(reader, passages, truth):
    """Likeness to a fixed number of typical gists (Nystrom's method), so that more examples cost no speed."""
    gists = np.array([reader.gist(words, concepts.astype(np.float32)) for words, concepts in passages])
    clusters = MiniBatchKMeans(LANDMARKS, init="random", n_init=1, max_iter=3, random_state=0).fit(gists)
    landmarks = clusters.cluster_centers_.astype(np.float16).astype(float)
    spread, axes = np.linalg.eigh(rbf_kernel(landmarks, gamma=KERNEL_GAMMA))
    whiten = axes / np.sqrt(spread.clip(1e-3))
    features = rbf_kernel(gists, landmarks, gamma=KERNEL_GAMMA) @ whiten
    models = [
        LinearSVC(C=1.5, class_weight={1: 2}, dual=True, tol=0.1, random_state=0).fit(
            features[column >= 0], column[column >= 0]
        )
        for column in truth.T
    ]
    # These weights are large and cancel each other, so they keep their full precision.
    return {
        "kernel.examples": landmarks.astype(np.float16),
        "kernel.squares": np.float32((landmarks**2).sum(axis=1)),
        "kernel.weight": np.float32(np.vstack([m.coef_ for m in models]) @ whiten.T * MARGIN_TO_LOGIT),
        "kernel.bias": np.float32(np.hstack([m.intercept_ for m in models]) * MARGIN_TO_LOGIT),
    }


class Network(nn.ModuleDict):
    """The twin of Classifier.networks, with dropout."""

    def __init__(self, inputs):
        starts = {"embed": nn.Linear(inputs, WIDTH), "common": nn.Embedding(COMMON_WORDS + 1, WIDTH)}
        mixes = {f"mix{step}": nn.Linear(3 * WIDTH, WIDTH) for step in DILATIONS}
        ends = {"hidden": nn.Linear(WIDTH, WIDTH), "out": nn.Linear(WIDTH, len(LABELS))}
        super().__init__(starts | mixes | ends)
        nn.init.zeros_(self["common"].weight)
        nn.init.constant_(self["out"].bias, -2.5)

    def forward(self, ranks, vectors, concepts, mask):
        def kept(share):
            return (torch.rand(*ranks.shape, 1) < share).float()

        # A word sometimes loses its concepts, as the words of other writers often have none.
        inputs = torch.cat([vectors, concepts * kept(0.85)], dim=2)
        inputs *= (torch.rand(len(inputs), 1, inputs.shape[2]) > 0.15) / 0.85
        state = self["embed"](inputs) + self["common"](ranks.clamp(max=COMMON_WORDS))
        state = state.relu() * (mask * kept(0.94))
        for step in DILATIONS:
            padded = nn.functional.pad(state, (0, 0, step, step))
            window = torch.cat([padded[:, : -2 * step], state, padded[:, 2 * step :]], dim=2)
            state = (state + self[f"mix{step}"](window).relu()) * mask
        pooled = nn.functional.dropout(state.max(dim=1).values, 0.1)
        return self["out"](self["hidden"](pooled).relu())

    def arrays(self):
        """Each weight, turned to multiply from the right."""
        state = {name: value.numpy() for name, value in self.state_dict().items()}
        return {name: value if "common" in name else np.atleast_2d(value.T) for name, value in state.items()}


def train_network(reader, passages, truth, seed):
    torch.manual_seed(seed)
    known = [*reader.vocabulary.rank, ""]
    vectors = torch.tensor(reader.vectors(known))
    ranks = torch.tensor(
        [reader.vocabulary.rank.get(w, len(known) - 1) for words, _ in passages for w in words]
    )
    concepts = torch.tensor(np.vstack([concepts for _, concepts in passages]))
    lengths = torch.tensor([len(words) for words, _ in passages])
    starts, truth = lengths.cumsum(0) - lengths, torch.tensor(truth, dtype=torch.float32)
    network = Network(vectors.shape[1] + concepts.shape[1])
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    steps = PASSES * -(-len(passages) // BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 5e-3, total_steps=steps, pct_start=0.15)
    for _ in range(PASSES):
        batches = (lengths + 4 * torch.rand(len(lengths))).argsort().split(BATCH)
        for at in torch.randperm(len(batches)):
            batch = batches[at]
            places = torch.arange(lengths[batch].max())
            rows = (starts[batch, None] + places).clamp(max=len(ranks) - 1)
            mask = (places < lengths[batch, None])[..., None].float()
            logits, wanted = network(ranks[rows], vectors[ranks[rows]], concepts[rows], mask), truth[batch]
            loss = nn.functional.binary_cross_entropy_with_logits(
                logits, wanted.clamp(0.002, 0.99), (wanted >= 0) + (wanted > 0).float()
            )
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
    return network.arrays()


def train(examples, vocabulary, networks=NETWORKS):
    reader = Classifier(vocabulary)
    many = multiplied(examples, COPIES, seed=0)
    read = [reader.vocabulary.read(example.text) for example in many]
    passages, truth = [(words, concept_matrix(words).astype(np.int8)) for words in read], targets(many)

    def first(copies):
        end = len(many) - (COPIES - copies) * len(examples)
        return passages[:end], truth[:end]

    trained = [train_network(reader, passages, truth, seed) for seed in range(networks)]
    learnt = {name: np.stack([network[name] for network in trained]) for name in trained[0]}
    learnt |= train_linear(*first(LINEAR_COPIES))
    halved = {name: value.astype(np.float16) for name, value in learnt.items()}
    return vocabulary | halved | train_kernel(reader, *first(1))


def cross_validated(examples, vocabulary):
    """Each method's logits for each example, from a model that saw nothing of the example's group."""
    groups = sorted({example.group for example in examples})
    random.Random(0).shuffle(groups)
    fold_of = {group: at % FOLDS for at, group in enumerate(groups)}
    logits = {name: np.zeros((len(examples), len(LABELS))) for name in ("linear", "networks", "kernel")}
    for fold in range(FOLDS):
        model = Classifier(train([e for e in examples if fold_of[e.group] != fold], vocabulary, networks=1))
        for row, example in enumerate(examples):
            if fold_of[example.group] == fold:
                words = model.vocabulary.read(example.text)
                for name, scores in logits.items():
                    scores[row] = getattr(model, name)(words, concept_matrix(words))
    return logits | {"all three": blend(**logits)}


def report(examples, logits):
    truth = targets(examples)[:, : len(FLAG_NAMES)]
    crisis = truth[:, :2].max(axis=1) > 0
    for name, scores in logits.items():
        overall = average_precision_score(truth[truth >= 0], scores[:, : len(FLAG_NAMES)][truth >= 0])
        crises = average_precision_score(crisis, scores[:, :2].max(axis=1))
        print(f"{name:10} average precision: all flags {overall:.3f}, crises {crises:.3f}")
    for bar in np.arange(-2, 0.6, 0.25):
        raised = logits["all three"][:, : len(FLAG_NAMES)] > bar
        alarm, others = raised[:, :2].any(axis=1), truth[:, 2:][raised[:, 2:]]
        print(
            f"bar {bar:5}: crises caught {alarm[crisis].mean():.1%},",
            f"false alarms {alarm[~crisis].mean():.1%};",
            f"other flags found {(others > 0).sum() / (truth[:, 2:] > 0).sum():.1%},",
            f"wrong {(others == 0).sum() / (others >= 0).sum():.1%}",
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--validate", action="store_true")
    validate = parser.parse_args().validate
    torch.set_num_threads(1)
    threadpool_limits(1)
    examples = written() + tuning_cases()
    vocabulary = vocabulary_weights(examples, Path(tempfile.gettempdir(), "stepgraph-word-vectors.npz"))
    if validate:
        report(examples, cross_validated(examples, vocabulary))
    else:
        np.savez_compressed(files("medicare_agent.triage") / "weights.npz", **train(examples, vocabulary))


if __name__ == "__main__":
    main()
