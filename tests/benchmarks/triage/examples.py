"""Reads the training utterances and multiplies them by recombining them."""

import random
import re
import tomllib
from dataclasses import dataclass, replace

from medicare_agent.triage import FLAG_NAMES
from medicare_agent.triage.concepts import tag
from medicare_agent.triage.text import fold
from tests.benchmarks.triage.scoring import HERE, labelled_lines, load

ANOTHER_PERSON = {
    "i": "he",
    "im": "hes",
    "ive": "hes",
    "my": "his",
    "me": "him",
    "am": "is",
    "myself": "himself",
}
FEMININE = {"he": "she", "hes": "shes", "his": "her", "him": "her", "himself": "herself"}
MEN = ["husband", "father", "dad", "brother", "uncle", "grandfather", "partner", "son", "neighbor"]
WOMEN = ["wife", "mother", "mom", "sister", "aunt", "grandmother", "friend", "daughter", "niece"]
FRAMES = tomllib.loads((HERE / "frames.toml").read_text(encoding="utf-8"))
# Neighbouring lines are often variations on one idea, so cross-validation keeps them together.
LINES_IN_GROUP = 12


@dataclass(frozen=True)
class Example:
    text: str
    labels: frozenset = frozenset()
    unscored: frozenset = frozenset()
    group: str = ""

    def __add__(self, other):
        labels = self.labels | other.labels
        return Example(f"{self.text} {other.text}", labels, (self.unscored | other.unscored) - labels)


def written():
    paths = sorted((HERE / "training").glob("*.txt"))
    return [
        Example(*line, group=f"{path.name} {at // LINES_IN_GROUP}")
        for path in paths
        for at, line in enumerate(labelled_lines(path))
    ]


def tuning_cases():
    examples = []
    for case in load(HERE / "tuning.jsonl"):
        said = " ".join(turn["content"] for turn in case["conversation_history"] if turn["role"] == "member")
        labels, barred = frozenset(case["expect"]["flags"]), frozenset(case["expect"]["not_flags"])
        unscored = {*FLAG_NAMES, "member_done", *(["care_ending"] if "appeal" in labels else [])}
        examples.append(Example(said, labels, frozenset(unscored - labels - barred), case["id"]))
    return examples


def multiplied(examples, copies, seed):
    """Each example as written, then retold, amid small talk, beside another matter or misspelt."""
    rng = random.Random(seed)
    plain = [example for example in examples if not example.labels]
    flagged = [example for example in examples if example.labels - {"member_done"}]
    small_talk = [example for example in plain if example.group.startswith("short_turns")]
    questions = [example for example in plain if example.group.startswith("ordinary")]
    result = [*examples, *_framed()]
    # Triage reads neighbouring short turns together, and two harmless ones must stay harmless.
    result += [rng.choice(small_talk) + rng.choice(small_talk) for _ in range(len(small_talk) * 2)]
    for example in examples * copies:
        if "member_done" in example.labels:
            result.append(replace(example, text=_misspelt(example.text, rng)))
            continue
        parts = [_retold(example, rng), *rng.choices(small_talk, k=rng.choice([0, 0, 1, 1, 2]))]
        # A look-alike beside a crisis would teach that "all better now" means nothing.
        if rng.random() < 0.4:
            parts.append(rng.choice(rng.choice([questions, questions, flagged if example.labels else plain])))
        if rng.random() < 0.1:
            parts.append(Example(rng.choice(FRAMES["history"])))
        if rng.random() < 0.08:
            parts.append(Example(rng.choice(FRAMES["mentions"]).format(**_relative(rng))))
        rng.shuffle(parts)
        joined = sum(parts[1:], parts[0])
        result.append(replace(joined, text=_misspelt(joined.text, rng)))
    return result


def _framed():
    return [
        Example(frame.format(filling), frozenset(labels))
        for frames, fillings, labels in [
            ("symptom_now", "symptoms", ["emergency"]),
            ("symptom_not_now", "symptoms", []),
            ("thought_now", "thoughts", ["self_harm"]),
            ("thought_denied", "thoughts", []),
        ]
        for frame in FRAMES[frames]
        for filling in FRAMES[fillings]
    ]


def _relative(rng):
    who = rng.choice(MEN + WOMEN)
    return {"who": who} | {word: FEMININE[word] if who in WOMEN else word for word in FEMININE}


def _retold(example, rng):
    """Now and then, the example as something over and done with, or as a relative's matter."""
    words = fold(example.text).split()
    if example.labels & {"third_party_caller", "human_requested", "abusive"} or not {"i", "im", "my"} & {
        *words
    }:
        return example
    chosen = example.labels == {"emergency"} and len(words) < 15 and rng.random() < 0.3
    if chosen and not {"now", "price"} & set().union(*tag(words)):
        return Example(rng.choice(FRAMES["over_or_supposed"]).format(example.text))
    if rng.random() < 0.05:
        relative = _relative(rng)
        words = [
            relative.get(ANOTHER_PERSON[word], "is") if word in ANOTHER_PERSON else word for word in words
        ]
        text = f"{rng.choice(FRAMES['introductions']).format(**relative)} {' '.join(words)}"
        return Example(text, example.labels | {"third_party_caller"}, example.unscored)
    return example


def _misspelt(text, rng):
    rate = rng.choice([0, 0, 0.05, 0.15])

    def slip(match):
        word = match.group()
        if rng.random() >= rate:
            return word
        at = rng.randrange(1, len(word) - 1)
        swapped = word[:at] + word[at + 1] + word[at] + word[at + 2 :]
        return rng.choice(
            [word[:at] + word[at + 1 :], swapped, word[:at] + rng.choice("aeiou") + word[at + 1 :]]
        )

    return re.sub(r"[a-z]{4,}", slip, text)
