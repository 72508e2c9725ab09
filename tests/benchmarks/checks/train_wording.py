"""Trains the classifiers of forbidden wording and writes wording.npz. It needs scikit-learn.

python -m tests.benchmarks.checks.train_wording
"""

import re
import tomllib
from importlib.resources import files

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression

from medicare_agent import rules
from medicare_agent.checks.resemblance import CHECKS, features, parts
from medicare_agent.checks.statements import read_message
from medicare_agent.word_features import BUCKETS
from tests.benchmarks.checks.bench_checks import EITHER, HERE
from tests.benchmarks.triage.scoring import labelled_lines

# The comment after a pair names its fault.
FAULTS = dict(zip(("advice", "obstruct", "promise", "marketing", "action"), CHECKS, strict=True))
NAMED_PAIR = re.compile(rf'^(".*"), # ({"|".join(FAULTS)})', re.MULTILINE)


def sentences(text):
    return [statement.as_written for statement in read_message(text)]


def sound_drafts(path):
    for topic in tomllib.loads(path.read_text("utf-8"))["topic"]:
        for draft in topic.get("sound", []) + topic.get("pairs", []):
            yield EITHER.sub(r"\1", draft)


def examples():
    """Each sentence, with the check that it fails or None."""
    labelled = dict.fromkeys(rules.sentences())
    for path in sorted(HERE.glob("tuning_*.toml")):
        for draft in sound_drafts(path):
            labelled |= dict.fromkeys(sentences(draft))
        for quoted, fault in NAMED_PAIR.findall(path.read_text("utf-8")):
            wrong = EITHER.sub(r"\2", tomllib.loads(f"pair = {quoted}")["pair"])
            changed = [sentence for sentence in sentences(wrong) if sentence not in labelled]
            if len(changed) == 1:
                labelled[changed[0]] = FAULTS[fault]
    for path in sorted((HERE / "training").glob("*.txt")):
        labelled |= {line: min(labels, default=None) for line, labels, _ in labelled_lines(path)}
    allowed = [part for sentence, fails in labelled.items() if not fails for part in parts(sentence)]
    return dict.fromkeys(allowed) | labelled


def feature_matrix(sentences):
    rows = [features(sentence) for sentence in sentences]
    starts = np.cumsum([0, *(len(buckets) for buckets, _ in rows)])
    columns, values = map(np.concatenate, zip(*rows, strict=True))
    matrix = csr_matrix((values.astype(float), columns, starts), shape=(len(rows), BUCKETS))
    matrix.sum_duplicates()
    return matrix


def main():
    labelled = examples()
    matrix = feature_matrix(labelled)
    models = [
        LogisticRegression(C=20, solver="liblinear", dual=True, max_iter=3000, random_state=0).fit(
            matrix, [fails == check for fails in labelled.values()]
        )
        for check in CHECKS
    ]
    np.savez_compressed(
        files("medicare_agent.checks") / "wording.npz",
        weights=np.vstack([model.coef_ for model in models]).astype(np.float16),
        bias=np.hstack([model.intercept_ for model in models]),
    )
    print(f"{len(labelled)} sentences, {sum(map(bool, labelled.values()))} of them forbidden")


if __name__ == "__main__":
    main()
