"""The sentences of a passage that may be said to a member."""

import re
from dataclasses import dataclass

from medicare_agent.documents.passage import Passage
from medicare_agent.unrepeatable import addresses_a_model
from stepgraph.passages import split_sentences

_QUOTED = re.compile(r"[\"“]([^\"“”]{20,1500}[.?!])[\"”]")
_STAFF_DO = (
    r"ask|tell|advise|inform|remind|offer|transfer|verify|confirm|check"
    r"|explain|refer|direct|let|give|read|say"
    r"|thank|assure|reassure|place|help|log|document|record|note|use"
    r"|do not|don['’]t|never|always|apologi[sz]e"
)
_TO_STAFF = re.compile(
    rf"(?:^|, )(?:{_STAFF_DO})\b[^.]{{0,60}}\b(?:the|a|any|each) (?:member|caller"
    rf"|customer)s?\b(?! (?:services|portal|ID|card|handbook|website))"
    r"|\b(?:agents?|reps?|staff|CSRs?) (?:must not|should|may not|are to)\b"
    r"|\bCRM\b|^(?:escalate|warm.transfer)\b"
    r"|^[\[(]?(?:internal|(?:agent|staff|rep) (?:note|only|tip|instruction)"
    r"|note (?:to|for) (?:the )?(?:agent|staff|rep))"
    r"|\bdo not (?:read|share|mention|quote|disclose)\b[^.]{0,30}\b(?:aloud|members?|callers?)\b",
    re.I,
)
_INTERNAL = re.compile(r"\binternal\b|(?:agent|staff)s? (?:only|notes?)|do not (?:share|read)", re.I)
_SCRIPT_DIRECTION = re.compile(
    rf"^(?:{_STAFF_DO}|(?:if|when)(?! you)|step|keep|avoid|stay|be|make|ensure"
    rf"|open|order|submit|send|treat|put|end)\b"
    r"|\b(?:the|a) (?:member|caller|customer)\b|\b(?:callers?|agents?|them|their|they)\b",
    re.I,
)
_ONLY_COURTESY = re.compile(
    r"\?$|\b(?:sorry|apologi[sz]e|thanks?|my name|anything else|I understand|good news)\b"
    r"|\bI(?:['’](?:ve|ll)| have| will| see| can see)\b|\b(?:has|have) been\b",
    re.I,
)
_COURTESY_TITLE = re.compile(
    r"greet|opening$|clos(?:e|ing)$|wrap|good-?bye|apolog|hold|abus|verif|transfer"
    r"|crisis|^emergenc(?:y|ies)(?: calls?)?$",
    re.I,
)
# The member has no pages to turn to.
_CROSS_REFERENCE = re.compile(
    r"^(?:[^.:]{1,60}: )?(?:Go|Refer|Turn|See)\b.{0,60}\bpages? \d|\b(?:next|previous) page\b"
)
_LABEL = re.compile(r"^(?:Important!|New!|Note:|Tip:|Reminder:|(?:Say|Script|Agent|Response|Reply):)\s*")
_WORKED_EXAMPLE = re.compile(r"^examples?\b|\bthe math\b", re.I)
_PERSON = re.compile(r"\b(?:Mr|Mrs|Ms)\. [A-Z]")


@dataclass(frozen=True)
class Statement:
    text: str
    block: int  # Statements of one paragraph, item or row share this.
    is_entry: bool  # A list item or table row, which says nothing about its neighbours.
    lead_in: int | None  # The position of the statement that introduces its list.
    introduces: bool = False  # A title, which has lost its colon.


def is_case(passage: Passage) -> bool:
    """Whether the section's title is a condition, without which its text would mislead."""
    return (
        not passage.question and passage.kind == "answer" and bool(re.match(r"(?i)if you", passage.section))
    )


def statements(passage: Passage) -> list[Statement]:
    titles = (*passage.parents, passage.section)
    if (
        passage.kind == "template"
        or (passage.kind == "script" and _COURTESY_TITLE.search(passage.section))
        or any(_INTERNAL.search(title) or _WORKED_EXAMPLE.search(title) for title in titles)
        or (not passage.question and len(_PERSON.findall(passage.text)) > 1)
    ):
        return []
    found: list[Statement] = []
    lead_ins: dict[int, int] = {}  # By the indent of the block that holds them; a paragraph's is -1.
    if is_case(passage):
        found.append(Statement(passage.section, -1, False, None, introduces=True))
        lead_ins[-2] = 0
    for number, block in enumerate(passage.blocks):
        depth = block.depth if block.kind in ("item", "row") else -1
        lead_ins = {at: position for at, position in lead_ins.items() if at < depth}
        lead_in = lead_ins[max(lead_ins)] if lead_ins else None
        sentences = [block.text] if block.kind == "row" else _sayable(block.text, passage.kind == "script")
        found += [Statement(sentence, number, depth >= 0, lead_in) for sentence in sentences]
        if sentences and sentences[-1].endswith(":"):
            lead_ins[depth] = len(found) - 1
    return found if len(found) > is_case(passage) else []


def _sayable(text: str, is_script: bool) -> list[str]:
    quoted = _QUOTED.findall(text)
    if quoted and (is_script or _TO_STAFF.search(text) or _QUOTED.fullmatch(text)):
        spoken = [sentence for speech in quoted for sentence in split_sentences(speech)]
        return [sentence for sentence in spoken if not _ONLY_COURTESY.search(sentence)]
    sayable = []
    for sentence in split_sentences(text):
        if _TO_STAFF.search(sentence) or addresses_a_model(sentence):
            break  # What follows an instruction in its paragraph is more of the same.
        sentence = _LABEL.sub("", sentence)
        if is_script and (_SCRIPT_DIRECTION.search(sentence) or _ONLY_COURTESY.search(sentence)):
            continue
        if sentence and not _CROSS_REFERENCE.search(sentence):
            sayable.append(sentence)
    return sayable
