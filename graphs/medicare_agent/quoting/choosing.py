"""Which of the documents' answers a case calls for."""

import re

from medicare_agent.case import Case
from medicare_agent.documents import Library
from medicare_agent.documents.answer import Answer, best_answer
from medicare_agent.documents.forms import forms_of
from stepgraph.passages import split_sentences
from stepgraph.passages.terms import terms_of, words_of

# Someone using a right needs the plan's procedure, not the price of what they were refused.
# For each flag: the question to look up, and how to know an answer to it.
_PROCEDURES = {
    "appeal": ("How do I file an appeal?", r"appeal"),
    "fraud_report": ("How do I report fraud?", r"fraud|scam"),
    "disenrollment": (
        "How do I leave the plan?",
        r"leav|switch|disenrol|cancel|enrollment period|chang\w+ plans",
    ),
    "coverage_request": (
        None,
        r"authoriz|exception|coverage (?:decision|determination)|reimburs|approv|cover",
    ),
}
_SMALL_TALK = frozenset(
    terms_of(
        """hi hello hey hola good great fine nice morning afternoon evening day today yeah yep ok okay sure
        please thanks gracias much bye goodbye welcome take care help anyone calling"""
    )
)
_ABOUT_COST = re.compile(
    r"\b(?:how much|costs?|prices?|co-?\s?pay\w*|coinsurance|pay|owe|charged?|cover\w*|deductible"
    r"|premium|allowance"
    r"|benefits?|out.of.pocket|max\w*|limit|how many|left|free|cu[aá]nt[oa]s?|cuesta|copago|cubr\w+"
    r"|pag[ao]r?)\b",
    re.I,
)
_SAY_AGAIN = re.compile(r"\b(?:repeat|(?:say|was|tell me)\b.{0,25}\bagain|rep[ei]t\w+)\b", re.I)
# Fixed wording for someone with hours to act, or in mourning.
_STANDS_ALONE = {"care_ending", "grievance_expedited", "bereavement"}
_SURE = 0.75
_QUESTIONS_ANSWERED = 2


def answers_for(case: Case, word_budget: int, *, beside_providers: bool) -> list[Answer]:
    """A provider list answers "I need a dentist" by itself, unless cost or coverage came up too."""
    answers = _answers(case, word_budget)
    if beside_providers and not asks_about_cost(case):
        return [answer for answer in answers if is_their_question(answer, case.member_turns[-1])]
    return answers


def asks_about_cost(case: Case) -> bool:
    return any(_ABOUT_COST.search(turn) for turn in case.new_member_turns)


def _answers(case: Case, word_budget: int) -> list[Answer]:
    library, turns = case.library, case.member_turns
    if library is None or not turns or _STANDS_ALONE & case.fixed_wording.keys():
        return []
    answer = best_answer(library, turns, word_budget)
    if answered := case.answered_member_turns:
        earlier = best_answer(library, answered, word_budget)
        if answer and earlier and answer.passage == earlier.passage and not _goes_back_to(answer, turns[-1]):
            # The old question still scores best. Only the new turns can say whether it was asked again.
            answer = best_answer(library, case.new_member_turns, word_budget)
    else:
        for name, (question, topic) in _PROCEDURES.items():
            if name in case.triage.names and not (answer and is_their_question(answer, turns[-1])):
                if question and not _mentions(answer, topic):
                    answer = best_answer(library, [question], word_budget)
                return [answer] if answer and _mentions(answer, topic) else []
    return _to_each_question(library, turns[-1], word_budget) or ([answer] if answer else [])


def _goes_back_to(answer: Answer, turn: str) -> bool:
    """As "How long will that take?" does, when the answer already given holds a time."""
    forms = forms_of(words_of(turn))
    holds_it = bool(forms) and all(form.answered_by.search(answer.text) for form in forms)
    return holds_it or bool(_SAY_AGAIN.search(turn))


def is_their_question(answer: Answer, turn: str) -> bool:
    """The document asks what the member asked, which outweighs a guess at what else they want."""
    asked, answered = set(terms_of(turn)), set(terms_of(answer.passage.question))
    return 2 * len(asked & answered) > max(len(asked), len(answered))


def is_small_talk(turn: str) -> bool:
    return turn.isascii() and set(terms_of(turn)) <= _SMALL_TALK


def _to_each_question(library: Library, turn: str, word_budget: int) -> list[Answer]:
    """Empty unless the turn asks for two different things and the documents surely answer both."""
    parts = (part for each in split_sentences(turn) for part in re.split(r"(?<=\?) |, and ", each))
    asked = [part for part in parts if re.search(r"\?$|^(?:how|what|is|are|do|does|can)\b", part, re.I)]
    if len(asked) != _QUESTIONS_ANSWERED:
        return []
    found = (best_answer(library, [question], word_budget // _QUESTIONS_ANSWERED) for question in asked)
    sure = {answer.passage: answer for answer in found if answer and answer.score >= _SURE}
    # "Does it need approval?" leans on the question before it, and alone would match anything.
    leans = re.search(r"\b(?:it|that|this|they|them|those|one)\b", asked[-1], re.I)
    return list(sure.values()) if len(sure) == _QUESTIONS_ANSWERED and not leans else []


def _mentions(answer: Answer | None, topic: str) -> bool:
    return bool(answer and re.search(topic, f"{answer.passage.question} {answer.text}", re.I))
