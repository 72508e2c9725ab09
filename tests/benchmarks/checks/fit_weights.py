"""Fits weights.toml to the tuning drafts: python -m tests.benchmarks.checks.fit_weights [SET.toml ...]

A figure of a sound draft should pass, and any other figure of its sources should fail in its place.
Of a wrong draft that no other check catches, one figure should fail.
"""

import sys
from collections import defaultdict
from importlib.resources import files
from pathlib import Path

import numpy as np

from medicare_agent.checks import check_draft, find_quotes
from medicare_agent.checks.arithmetic import is_worked_out
from medicare_agent.checks.candidates import find_candidates
from medicare_agent.checks.evidence import Evidence
from medicare_agent.checks.grounding import find_claims
from medicare_agent.checks.hearsay import repeats_conversation
from medicare_agent.checks.likeness import signs
from medicare_agent.checks.statements import read_message
from tests.benchmarks.checks.bench_checks import HERE, drafts

# What an error costs. A draft has several figures, and one false alarm rejects it.
REJECTED_SOUND, PASSED_WRONG, PASSED_SWAP = 12.0, 3.0, 1.0
PULL_TO_START, STEPS, STEP_SIZE = 4.0, 250, 0.05
# Narrower than the margin of the check, which leaves room for wording that the fit has not seen.
MARGIN = 3.0
FACET_START = {"agrees": 2, "agrees_loosely": 1, "differs": -5, "differs_from_heading": -4}
FACET_START |= {
    "differs_from_sentence": -3,
    "differs_loosely": -1,
    "added": -1,
    "passed_over": -3,
    "left_out": -1,
}
START = FACET_START | {"word_beside": 1, "word_in_clause": 1, "word_nearby": 0.5, "word_earlier": 0.5}
START |= {"word_spelt_alike": 0.5}
START |= {f"more_{name}": 0.3 for name in START if name.startswith("word_")}
START |= {"word_in_play": 0.3, "more_word_in_play": 0.1, "word_unsaid": -0.5, "more_word_unsaid": -0.1}
START |= {"same_wording": 0.3, "same_companion": 0.5, "other_subject": -2, "rules": -4}
HEADER = """\
# What each sign adds to the likeness of a draft's figure and a source's. See likeness.py.
# Written by tests/benchmarks/checks/fit_weights.py.
"""


def examples(paths):
    """Whether each should pass, its cost, and for each figure the signs of its equals and its rivals."""
    for label, message, refs, sources in (each for path in paths for each in drafts(path)):
        evidence = Evidence(sources, refs)
        claims = find_claims(read_message(message), evidence)
        figures = []
        for claim in claims:
            equal, rivals, contested = find_candidates(claim, evidence)
            if repeats_conversation(claim, evidence) or claim.figure.kind in ("year", "number"):
                continue
            if not equal and label == "wrong":
                break
            if (
                equal
                and rivals
                and not is_worked_out(claim, [each for each in claims if each is not claim], evidence)
            ):
                by_value = defaultdict(list)
                for rival in rivals:
                    by_value[rival.figure.value].append(signs(claim, rival, contested))
                figures.append(([signs(claim, fact, contested) for fact in equal], list(by_value.values())))
        else:
            contests = [(equal, [each for value in rivals for each in value]) for equal, rivals in figures]
            if label == "sound":
                yield from ((True, REJECTED_SOUND, [contest]) for contest in contests)
                for equal, rivals in figures:
                    yield from ((False, PASSED_SWAP / len(rivals), [(swap, equal)]) for swap in rivals)
            elif contests and only_figures_can_fail(message, refs, sources):
                yield False, PASSED_WRONG, contests


def only_figures_can_fail(message, refs, sources):
    checks = check_draft(message, find_quotes(message, refs, sources.section_text, sources.outline), sources)
    return all(check["passed"] for check in checks if check["name"] != "figures")


class Groups:
    """Runs of consecutive values, and the place of the greatest in each."""

    def __init__(self, sizes):
        self.starts = np.cumsum([0, *sizes[:-1]])
        self.member_of = np.repeat(np.arange(len(sizes)), sizes)

    def best(self, values):
        is_best = values == np.maximum.reduceat(values, self.starts)[self.member_of]
        return np.maximum.reduceat(np.where(is_best, np.arange(len(values)), 0), self.starts)


def fit(found):
    contests = [contest for _, _, figures in found for contest in figures]
    sides = [[tuple(each) for each in side] for contest in contests for side in contest]
    distinct = {each: at for at, each in enumerate(dict.fromkeys(each for side in sides for each in side))}
    seen = {sign for each in distinct for sign in each}
    names = sorted(
        seen | {(row, each) for row, column in seen if column in FACET_START for each in FACET_START}
    )
    counts = np.zeros((len(distinct), len(names)), np.float32)
    columns = {name: at for at, name in enumerate(names)}
    for each, at in distinct.items():
        np.add.at(counts[at], [columns[sign] for sign in each], 1)
    rows = np.array([distinct[each] for side in sides for each in side])
    by_side, by_example = Groups([len(side) for side in sides]), Groups([len(each[2]) for each in found])
    should_pass, cost = np.array([each[:2] for each in found]).T
    start = np.array([START.get(column, 0) for _, column in names], np.float32)
    weights, spread = start.copy(), np.zeros_like(start)
    for step in range(1, STEPS + 1):
        scores = counts @ weights
        equal, rival = rows[by_side.best(scores[rows])].reshape(-1, 2).T
        worst = by_example.best(scores[rival] - scores[equal])
        equal, rival = equal[worst], rival[worst]
        error = cost * (1 / (1 + np.exp(MARGIN - scores[rival] + scores[equal])) - (1 - should_pass))
        per_row = np.bincount(rival, error, len(counts)) - np.bincount(equal, error, len(counts))
        slope = per_row.astype(np.float32) @ counts + 2 * PULL_TO_START * (weights - start)
        spread += (slope**2 - spread) / min(step, 20)
        weights -= STEP_SIZE * 2 * (1 - step / STEPS) * slope / np.sqrt(spread + 1e-6)
        weights[weights * start < 0] = 0  # Agreeing never counts against a figure, nor differing for it.
    return dict(zip(names, weights, strict=True))


if __name__ == "__main__":
    chosen = [Path(name) for name in sys.argv[1:]] or sorted(HERE.glob("tuning_*.toml"))
    table = defaultdict(list)
    for (row, column), weight in fit(list(examples(chosen))).items():
        table[row].append(f"{column} = {weight:.1f}")
    lines = [f"{row} = {{ {', '.join(cells)} }}\n" for row, cells in table.items()]
    Path(str(files("medicare_agent.checks") / "weights.toml")).write_text(HEADER + "".join(lines))
