"""The ways to read a conversation as one question, the likeliest first."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from medicare_agent.documents.forms import OPEN_ENDED, PRICE
from medicare_agent.documents.passage import Passage
from medicare_agent.documents.question import Question, Turn, distinct, read_clause, read_turn
from medicare_agent.documents.situations import situations_in
from medicare_agent.documents.vocabulary import vocabulary
from stepgraph.passages import PassageIndex
from stepgraph.passages.terms import words_of

_TURNS_READ = 6
_REPLY = re.compile(
    r"(?:yes|yeah|yep|no|nope|ok|okay|sure|correct|right|si|thats|its|it is|i already|i did)\b"
)
_REFERS_BACK = re.compile(r"\b(?:it|that|they|them|those|these|ones?)\b")
_SAME_AGAIN = re.compile(r"(?:(?:and )?(?:what|how) about|and(?: for)? (?:the|an?|my))(?: \w+){1,3}")
_ABOUT_THE_SAME = re.compile(r"\b(?:for|on|with|to) (?:it|that|them|those)$")
# "And at a hospital?" changes only the place of the question before.
_ELSEWHERE = re.compile(r"(?:(?:and )?(?:what|how) about|and|or) (?:at|in|by|through|from)(?: \w+){1,4}")


def questions(turns: Sequence[str], index: PassageIndex[Passage]) -> Iterator[Question]:
    """Readings to try in order. An earlier question is not reached while a later one stands unanswered."""
    read = [read_turn(turn, index) for turn in turns[-_TURNS_READ:]]
    follow_up = Question()
    for position, turn in reversed(list(enumerate(read))):
        earlier = [before.whole for before in read[:position] if before.whole.has_subject]
        if not turn.whole.has_subject and (earlier or position < len(read) - 1):
            if turn.whole.asks and not follow_up.ideas:
                follow_up = turn.whole
                if not _REFERS_BACK.search(turn.text) and len(follow_up.ideas) > 2:
                    yield follow_up
            continue
        if earlier and not turn.whole.asks and _REPLY.match(turn.text):
            continue
        context = distinct([idea for other in read if other is not turn for idea in other.whole.ideas])
        whole = replace(_merged(follow_up, turn.whole), context=context)
        is_same_again = _SAME_AGAIN.fullmatch(turn.text) and not _ELSEWHERE.fullmatch(turn.text)
        if earlier and not whole.forms and is_same_again:
            yield replace(whole, forms=earlier[-1].forms)
        if earlier and _leans_on(turn, read[position - 1]):
            yield _merged(whole, earlier[-1])
        if inferred := list(_inferred(whole, turn.text, index)):
            names_a_price = PRICE in whole.forms and any(idea.required for idea in whole.ideas)
            yield replace(whole, must_match_closely=not names_a_price)
            yield from inferred
            if PRICE in whole.forms:
                return  # A loose match would give the amount of something else.
        yield whole
        yield from _about_a_procedure(whole)
        yield from (replace(clause, context=whole.ideas) for clause in _standing_alone(turn.clauses))
        if len(turn.clauses) > 1 and not any(c.wording[0] in OPEN_ENDED for c in turn.clauses):
            yield from _named_in_passing(whole)
        if _raises_a_topic(turn.whole):
            return


def _leans_on(turn: Turn, before: Turn) -> bool:
    if _ABOUT_THE_SAME.search(turn.text) or _ELSEWHERE.fullmatch(turn.text):
        return True
    follows_a_story = turn.whole.asks and not before.whole.asks and " still " in turn.text
    names_its_own = any(idea.required for idea in turn.whole.ideas)
    return bool(follows_a_story or _REFERS_BACK.search(turn.text)) and not names_its_own


def _inferred(told: Question, text: str, index: PassageIndex[Passage]) -> Iterator[Question]:
    """What the member asked about by name, and a price if they asked for one, must still be in the answer."""
    for situation in situations_in(text.split()):
        named = [idea for idea in told.ideas if idea.required and not situation.explains(idea.term)]
        if situation.whatever_it_concerns and PRICE not in told.forms:
            named = []
        for wording in situation.asks:
            asked = read_clause(words_of(wording), index)
            ideas = [
                replace(idea, required=True, broader=())
                if idea.is_subject
                else replace(idea, required=vocabulary().weight(idea.term) >= 0.6)
                for idea in asked.ideas
            ]
            yield replace(
                asked,
                ideas=distinct([*ideas, *named]),
                forms=asked.forms | (told.forms & {PRICE}),
                context=told.ideas,
                is_inferred=True,
            )


def _named_in_passing(story: Question) -> Iterator[Question]:
    """A story of everyday words that names one benefit, such as glasses, is about that benefit."""
    known = vocabulary()
    rare = [idea for idea in story.ideas if idea.required or known.weight(idea.term) >= 0.6]
    named = [idea for idea in rare if idea.required or idea.term not in known.background]
    if not story.forms and len(named) <= 2 and all(i.is_subject and i.term in known.thesaurus for i in named):
        ideas = tuple(replace(idea, required=True, broader=()) for idea in named)
        yield replace(story, ideas=ideas, context=story.ideas, is_inferred=True)


def _raises_a_topic(question: Question) -> bool:
    """Venting does not, even when it is put as a question."""
    known = vocabulary()
    return any(
        idea.required or (idea.is_subject and known.weight(idea.term) > (0.4 if question.asks else 0.7))
        for idea in question.ideas
    )


def _about_a_procedure(question: Question) -> Iterator[Question]:
    """With what the procedure concerns set aside. Never for a price, which does depend on it."""
    steps = [idea for idea in question.ideas if idea.term in vocabulary().procedures]
    if steps and PRICE not in question.forms:
        after = question.wording[question.wording.index(steps[0].term) :]
        rest = [
            replace(idea, weight=idea.weight * 0.35, required=idea.required and idea.term not in after)
            for idea in question.ideas
            if idea not in steps
        ]
        yield replace(question, ideas=(replace(steps[0], required=True), *steps[1:], *rest))


def _standing_alone(clauses: list[Question]) -> list[Question]:
    """A long message may bury its question in a story, ask two, or only tell of a problem."""
    if len(clauses) == 1:
        return []
    pointed = [clause for clause in clauses if any(i.is_subject and i.weight > 0.6 for i in clause.ideas)]
    if any(clause.asks and clause.has_subject for clause in clauses):
        return [clause for clause in reversed(pointed) if clause.asks]
    return [
        replace(clause, must_match_closely=True)
        for clause in pointed
        if sum(i.weight > 0.3 for i in clause.ideas) > 1
    ]


def _merged(first: Question, second: Question) -> Question:
    return Question(
        distinct([*first.ideas, *second.ideas]),
        first.forms or second.forms,
        first.asks or second.asks,
        second.wording + first.wording,
        first.context,
    )
