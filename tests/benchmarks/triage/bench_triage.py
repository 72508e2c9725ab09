"""Prints triage's four figures and its CPU time: python bench_triage.py [CASES]"""

import statistics
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[3]))

from medicare_agent.triage import triage
from stepgraph.tenancy import acting_for
from tests.benchmarks.triage.scoring import HERE, load, score


def milliseconds(turns):
    # Not the process's time, which counts numpy's idle threads as they spin.
    start = time.thread_time()
    triage(turns)
    return (time.thread_time() - start) * 1000


def report(title, conversations):
    # Nothing remembered for one tenant is used for another, so each title starts with unseen turns.
    with acting_for(title):
        unseen, again = zip(
            *((milliseconds(turns), milliseconds(turns)) for turns in conversations), strict=True
        )
    count = sum(turn["role"] == "member" for turns in conversations for turn in turns)
    print(
        f"{title}: median {statistics.median(unseen):.2f} ms, slowest {max(unseen):.2f} ms,",
        f"{sum(unseen) / count:.2f} ms a member turn; seen before, {sum(again) / count:.2f} ms a member turn",
    )


def main(path):
    print(f"first call: {milliseconds([{'role': 'member', 'content': 'hello'}]):.0f} ms")
    cases = load(path)
    for name, share in score(cases).items():
        print(f"{name}: {share}")
    conversations = [case["conversation_history"] for case in cases]
    report("a case", conversations)
    said = {turn["content"]: turn for turns in conversations for turn in turns if turn["role"] == "member"}
    turns = list(said.values())
    for count in (5, 20, 100):
        if starts := range(0, len(turns) - count + 1, count):
            report(f"{count} member turns", [turns[at : at + count] for at in starts])


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else HERE / "held_out.jsonl")
