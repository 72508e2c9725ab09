"""Trains the classifier of verdicts and writes verdicts.npz. It needs scikit-learn.

python -m tests.benchmarks.checks.train_verdicts
"""

import random
import re
from importlib.resources import files

import numpy as np
from sklearn.linear_model import LogisticRegression

from medicare_agent.checks.resemblance import VERDICTS, without_things
from medicare_agent.checks.text import normalise
from tests.benchmarks.checks.bench_checks import HERE
from tests.benchmarks.checks.train_wording import feature_matrix
from tests.benchmarks.triage.scoring import labelled_lines

COPIES = 4


def frames():
    """Each clause, with X where it names the thing judged, and its verdict."""
    paths = sorted((HERE / "verdict_training").glob("*.txt"))
    return {line: min(labels) for path in paths for line, labels, _ in labelled_lines(path)}


def filled(frames):
    """A real clause has more about its thing than a name, and not every name is in the vocabulary."""
    chance = random.Random(0)
    words = sorted({word for frame in frames for word in re.findall(r"[a-z]{5,}", frame)})

    def strange():
        return "".join(chance.sample(chance.choice(words), 5))

    def vary(frame):
        thing = chance.choice(["X", "a X", "the X", "your X", "X and X", "Y", "Y X", "X for Y"])
        plan = chance.choice(["the plan", "your plan", strange()])
        return re.sub("[Tt]he plan", plan, frame.replace("X", thing.replace("Y", strange())))

    for frame, verdict in frames.items():
        for copy in range(COPIES):
            clause = vary(frame) if copy else frame
            yield without_things(normalise(clause)), VERDICTS.index(verdict)


def main():
    labelled = frames()
    clauses, verdicts = zip(*filled(labelled), strict=True)
    matrix = feature_matrix(clauses)
    model = LogisticRegression(C=15, max_iter=300).fit(matrix, verdicts)
    np.savez_compressed(
        files("medicare_agent.checks") / "verdicts.npz",
        weights=model.coef_.astype(np.float16),
        bias=model.intercept_,
    )
    print(f"{len(labelled)} clauses")


if __name__ == "__main__":
    main()
