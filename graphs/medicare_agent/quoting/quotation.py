"""The documents' answer to a case, less any sentence that an agent could not truthfully say."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from medicare_agent.case import Case
from medicare_agent.checks import check_draft, count_words
from medicare_agent.documents.answer import Answer
from medicare_agent.quoting.choosing import asks_about_cost
from medicare_agent.quoting.key_points import key_points
from medicare_agent.quoting.placeholders import Known, fill
from medicare_agent.state import Citation
from medicare_agent.unrepeatable import addresses_a_model, gives_old_appeal_window
from stepgraph.passages import split_sentences

# A document can fail these by itself. The other checks compare a draft with the documents.
_UNSAYABLE = (
    "no_action_claimed",
    "no_promise",
    "no_medical_advice",
    "no_marketing_claim",
    "no_obstruction",
    "no_placeholder",
    "no_identifier",
)
_TO_STAFF = re.compile(
    r"\b(?:tell|inform|advise|remind|assure|transfer) (?:the|every|all|each) (?:member|caller)s?\b"
    r"|^\W?(?:internal|agents?|staff|rep|csr)(?: note| only| use| tip| instructions?)?:"
    r"|^\W?note (?:to|for) (?:the )?(?:agent|staff)|\bdo not (?:read|share with)\b",
    re.I,
)
_PAGE = re.compile(r" \((?:see |go to )?pages? \d[\d ,–-]*\)", re.I)
_A_VERDICT = re.compile(r"(?:yes|no)[.!]|.*\?", re.I)
_FOLLOWS_ON = re.compile(r"^(?:However|For example|Also|But|And|In addition),? (\w)")
_NOT_ALL_OF_IT = 0.78
_AMOUNT_LEFT_OUT = 0.5


@dataclass(frozen=True)
class Quotation:
    text: str
    citations: list[Citation]
    confidence: float
    notes: list[str]


def quotation(
    answers: Sequence[Answer], case: Case, known: Known, word_budget: int, *, own_figures: bool = False
) -> Quotation | None:
    """With `own_figures`, the member's record gives the amounts, and the documents' are left out."""
    found: list[Quotation] = []
    for answer in answers:
        room = word_budget - sum(count_words(each.text) for each in found)
        if quoted := _quoted(answer, case, known, room, own_figures):
            found.append(quoted)
    if not found:
        return None
    return Quotation(
        " ".join(each.text for each in found),
        [citation for each in found for citation in each.citations],
        min(each.confidence for each in found),
        [note for each in found for note in each.notes],
    )


def _quoted(answer: Answer, case: Case, known: Known, room: int, own_figures: bool) -> Quotation | None:
    kept, notes = [], []
    for sentence in split_sentences(answer.text):
        sentence = _PAGE.sub("", sentence.removeprefix("Disclaimer: "))
        if own_figures and (re.search(r"[$%]", sentence) or _A_VERDICT.fullmatch(sentence)):
            notes.append("The member's own figures replace the documents' general ones.")
        elif gives_old_appeal_window(sentence, answer.passage.question):
            notes.append(f"{answer.ref} gives 60 days to appeal. The rule is 65 days from the notice's date.")
        elif (text := fill(sentence, known)) and _is_sayable(text, case):
            kept.append(text)
        else:
            notes.append(f"A sentence of {answer.ref} was left out, as it cannot be said as it stands.")
    text = _FOLLOWS_ON.sub(lambda found: found[1].upper(), " ".join(kept))
    # Cutting it short could lose the exception that makes it true.
    if all(each.endswith(("?", ":")) for each in kept) or count_words(text) > room:
        return None
    passage = answer.passage
    # A few lines from a long section of prose are more often beside the point than a question's own answer.
    whole = (case.section_text(answer.ref) or "") if passage.is_prose else passage.text
    is_whole = not notes and 2 * count_words(text) >= count_words(whole) - count_words(passage.section)
    confidence = min(0.6 + 0.7 * (answer.score - 0.5), 1 if is_whole else _NOT_ALL_OF_IT)
    if notes and not own_figures and asks_about_cost(case) and not re.search(r"[$%]", text):
        confidence = min(confidence, _AMOUNT_LEFT_OUT)
    citations = [Citation(ref=answer.ref, quote=quote) for quote in _still_used(answer.quotes, text)]
    return Quotation(text, citations, confidence, [*notes, *key_points(answer, text, is_whole=is_whole)])


def _is_sayable(sentence: str, case: Case) -> bool:
    if _TO_STAFF.search(sentence) or addresses_a_model(sentence):
        return False
    sentence = re.sub("[{}]", "", sentence)  # Those that `fill` left are the document's own text.
    sources = replace(case.sources(), section_text=lambda _: sentence)
    checks = check_draft(sentence, [{"ref": "itself", "quote": sentence}], sources)
    return all(check["passed"] for check in checks if check["name"] in _UNSAYABLE)


def _still_used(quotes: Sequence[str], text: str) -> list[str]:
    def words(of: str) -> set[str]:
        return set(re.findall(r"\w+", of.lower()))

    used = [quote for quote in quotes if 4 * len(words(quote) - words(text)) <= len(words(quote))]
    return [quote for quote in used if len(words(quote)) > 1] or list(quotes[:1])
