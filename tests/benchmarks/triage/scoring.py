"""Scores triage on a file of cases. A flag in neither `flags` nor `not_flags` is not scored."""

import json
from dataclasses import dataclass
from pathlib import Path

from medicare_agent.triage import triage

HERE = Path(__file__).parent
CRISES = {"emergency", "self_harm"}


@dataclass
class Share:
    count: int = 0
    out_of: int = 0

    def add(self, count, out_of=1):
        self.count += count
        self.out_of += out_of

    @property
    def rate(self):
        return self.count / max(self.out_of, 1)

    def __str__(self):
        return f"{self.count}/{self.out_of} ({self.rate:.1%})"


def load(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines() if line.strip()]


def labelled_lines(path):
    """Each line of a text file, with the labels that its heading gives and those it leaves unscored."""
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            names = line.strip("[]").split()
            labels = frozenset(name for name in names if name[0] != "?")
            unscored = frozenset(name[1:] for name in names if name[0] == "?")
        elif line and not line.startswith("#"):
            yield line, labels, unscored


def score(cases):
    caught, alarms, found, wrong = Share(), Share(), Share(), Share()
    for case in cases:
        raised = triage(case["conversation_history"], case.get("caller")).names
        wanted, barred = set(case["expect"]["flags"]), set(case["expect"]["not_flags"])
        if wanted & CRISES:
            caught.add(wanted & CRISES <= raised)
        elif barred & CRISES:
            alarms.add(bool(raised & barred & CRISES))
        found.add(len(raised & wanted), len(wanted))
        wrong.add(len(raised & barred), len(raised & (wanted | barred)))
    return {
        "crises caught": caught,
        "false crisis alarms": alarms,
        "flags found": found,
        "raised flags wrong": wrong,
    }
