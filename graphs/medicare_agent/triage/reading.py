"""Finds each label in the member's turns, with the words that show it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import pairwise

from medicare_agent.rules import Language
from medicare_agent.triage.classifier import LABELS, classifier
from medicare_agent.triage.plain_signs import plain_signs
from stepgraph.tenancy import current_tenant

CRISES = ("emergency", "self_harm")
# Logits, chosen with `train.py --validate`. A missed crisis costs more than a false alarm, so its bar is low.
_BARS = dict.fromkeys(LABELS, -0.25) | dict.fromkeys(CRISES, -0.7)
_BARS |= {"third_party_caller": 0.25, "care_ending": -0.5, "abusive": 0.75, "member_done": 0.5}
_BAR_FOR_SECOND_CRISIS = 0.0
# A long call has many pairs of turns, each a chance of a false alarm.
_BARS_FOR_PAIR = dict.fromkeys(LABELS, 0.25) | dict.fromkeys(CRISES, 1.0)
_REMEMBERED_PASSAGES = 512
_LONGEST_REMEMBERED = 1000
_SHORT_TURN = 12
_WINDOW = 44
_STRIDE = 28
# Read as words, "[Medicare number]" looks like talk of a stolen one.
_MASK = re.compile(r"\[(?:Medicare|Social Security|identifying) number\]")
_SWEARING = re.compile(
    r"(?:mother)?fucking?|(?:god)?damn(?:ed)?|freaking|frigging|idiots|morons|assholes|bastards|pinches?"
    r"|maldit[oa]s?|idiotas"
)
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|\n")


@dataclass
class Passage:
    """A stretch of one turn, exactly as the member typed it."""

    text: str
    words: list[str]
    _logits: dict[str, float] = field(default_factory=dict, init=False, repr=False, compare=False)

    @property
    def logits(self) -> dict[str, float]:
        if not self._logits:
            _score([self])
        return self._logits

    @cached_property
    def rough_logits(self) -> dict[str, float]:
        return classifier().rough_logits(self.words)

    @cached_property
    def sentences(self) -> list["Passage"]:
        parts = _SENTENCE_END.split(self.text)
        return [self] if len(parts) == 1 else [read for part in parts if (read := _read_afresh(part)).words]

    @cached_property
    def _plain_signs(self) -> list[tuple[str, str]]:
        return [(label, each.text) for each in self.sentences for label in plain_signs(each.words)]

    def evidence(self, label: str) -> str:
        """One sentence if it shows the label alone, else the whole passage."""
        if len(self.sentences) < 2:
            return self.text
        best = max(self.sentences, key=lambda sentence: sentence.rough_logits[label])
        return best.text if best.rough_logits[label] > max(0, self.logits[label] - 1) else self.text


def passages(turn: str) -> list[Passage]:
    """The turn, in overlapping windows if it is long, so that a remark in passing is not drowned."""
    spans = [match.span() for match in re.finditer(r"\S{1,60}", turn)]
    starts = range(0, max(len(spans) - _WINDOW + _STRIDE, 1), _STRIDE) if spans else ()
    windows = (turn[spans[at][0] : spans[min(at + _WINDOW, len(spans)) - 1][1]] for at in starts)
    return [passage for window in windows if (passage := _read(window)).words]


def find_labels(turns: Sequence[Sequence[Passage]]) -> dict[str, str]:
    """Each label that the member's turns raise, with its evidence."""
    readings = _readings(turns)
    _score([passage for passage, _ in readings if not passage._logits])
    strongest: dict[str, tuple[float, Sequence[Passage]]] = {}
    for passage, sources in readings:
        for label in _raised(passage.logits, paired=len(sources) > 1):
            if label not in strongest or passage.logits[label] > strongest[label][0]:
                strongest[label] = (passage.logits[label], sources)
    found = {
        label: max(sources, key=lambda passage: passage.logits[label]).evidence(label)
        for label, (_, sources) in strongest.items()
    }
    for label, sentence in (sign for turn in turns for passage in turn for sign in passage._plain_signs):
        found.setdefault(label, sentence)
    return found


def shows(label: str, turn: Sequence[Passage]) -> bool:
    return any(passage.logits[label] > _BARS[label] for passage in turn)


def language(turns: Sequence[Sequence[Passage]]) -> Language:
    """The language of the latest turns that show one clearly."""
    model = classifier()
    lean = 0
    for turn in reversed(turns):
        ranks = (model.vocabulary.rank.get(word) for passage in turn for word in passage.words)
        lean += sum(int(model.spanishness[rank]) for rank in ranks if rank is not None)
        if abs(lean) >= 12:
            break
    return "es" if lean > 3 else "en"


def _read(text: str) -> Passage:
    # Each step of a run, and each follow-up, triages the same turns again.
    if len(text) > _LONGEST_REMEMBERED:
        return _read_afresh(text)
    return _remembered(current_tenant(), text)


@lru_cache(maxsize=_REMEMBERED_PASSAGES)
def _remembered(_tenant: str, text: str) -> Passage:
    return _read_afresh(text)


def _read_afresh(text: str) -> Passage:
    return Passage(text.strip(), classifier().vocabulary.read(_MASK.sub("0", text)))


def _score(unscored: Sequence[Passage]) -> None:
    scores = classifier().logits_of_each([passage.words for passage in unscored])
    for passage, logits in zip(unscored, scores, strict=True):
        passage._logits = logits


def _readings(turns: Sequence[Sequence[Passage]]) -> list[tuple[Passage, list[Passage]]]:
    """Each passage to score, with the member's passages that it is made of."""
    readings = [(passage, [passage]) for turn in turns for passage in turn]
    # Swearing drowns the request that it stands in.
    for passage, sources in list(readings):
        civil = [word for word in passage.words if not _SWEARING.fullmatch(word)]
        if 2 < len(civil) < len(passage.words):
            readings.append((_read(" ".join(civil)), sources))
    # A matter is often told over two turns, one of them too short to stand alone.
    telling = [turn for turn in turns if turn and len(turn[0].words) > 2]
    for earlier, later in pairwise(telling):
        before, after = earlier[-1], later[0]
        if min(len(before.words), len(after.words)) <= _SHORT_TURN:
            readings.append((_read(" ".join(before.words + after.words)), [before, after]))
    return readings


def _raised(logits: dict[str, float], *, paired: bool) -> list[str]:
    weaker_crisis = min(CRISES, key=logits.__getitem__)
    bars = _BARS_FOR_PAIR if paired else _BARS | {weaker_crisis: _BAR_FOR_SECOND_CRISIS}
    return [label for label in LABELS if logits[label] > bars[label]]
