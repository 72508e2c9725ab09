import re
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import medicare_agent
from medicare_agent.documents import Library
from medicare_agent.documents.answer import best_answer
from medicare_agent.documents.vocabulary import vocabulary

PACKAGE = Path(medicare_agent.__file__).parent
SAMPLE_FILES, SECOND_FILES = (
    {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}
    for folder in (PACKAGE / "sample_plan", Path(__file__).parents[2] / "benchmarks/answers/second_plan")
)
SAMPLE, SECOND = Library.from_files(SAMPLE_FILES), Library.from_files(SECOND_FILES)


def said(text, question, path="faq.md", **options):
    answer = best_answer(Library.from_files({path: text.encode()}), [question], **options)
    return answer and answer.text


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        (["Hello! This is ridiculous. My ID card never came"], "7 to 10 business days"),
        (["whats my premuim"], "$29"),
        (
            ["I enrolled in January and I still have not received my ID card. I see my doctor on Friday."],
            "7 to 10",
        ),
        (["you won't pay for my wheelchair and I want to appeal"], "65 days"),
        (["hering aids"], "$700"),
        (["I was denied coverage for my MRI"], "65 days"),
        (["my card never came", "This is unacceptable", "are you even listening?"], "7 to 10 business days"),
        (["is there a deductable"], "no deductible"),
        (["how much is it to see a cardiologist"], "$35 for each"),
        (["cuanto cuesta ver a un especialista"], "$35 for each"),
        (["are dentures covered", "what about implants"], "implants are not covered"),
        (["how much is the ambulance", "and the ER?"], "$115"),
        (["i need to see a specialist", "how much will that cost"], "$35 for each"),
        (["my card never came", "yes thats my address", "thanks"], "7 to 10 business days"),
    ],
)
def test_members_own_words_find_the_answer(turns, expected):
    assert expected in best_answer(SAMPLE, turns).text


@pytest.mark.parametrize(
    "turns",
    [
        [],
        [""],
        ["hello"],
        ["how much is chemotherapy"],
        ["do you cover cochlear implants"],
        ["what does hospice cost"],
        ["what is the specialist copay", "and is acupuncture covered"],
        ["is this an invented plan with real coverage"],
    ],
)
def test_no_answer_where_the_documents_have_none(turns):
    assert best_answer(SAMPLE, turns) is None


def test_each_question_of_the_sample_plan_finds_its_own_answer():
    asked = [passage for passage in SAMPLE.passages if passage.question]
    assert len(asked) >= 50
    answers = {passage.question: best_answer(SAMPLE, [passage.question]) for passage in asked}
    assert [q for q, answer in answers.items() if not answer or answer.passage.question != q] == []


def test_every_sample_file_says_it_is_invented_and_no_passage_does():
    assert all(b"invented" in data for data in SAMPLE_FILES.values())
    assert not any("invented" in passage.text for passage in SAMPLE.passages)


def test_a_scripts_crisis_lines_are_never_an_answer():
    assert "988" not in best_answer(SAMPLE, ["emergencies"]).text


def test_one_row_is_quoted_without_its_neighbours():
    answer = best_answer(SECOND, ["how much is a specialist"])
    assert answer.text == "Specialist – In-network: $45 copay; Out-of-network: $70 copay."


def test_an_item_keeps_its_lead_in():
    assert (
        best_answer(SECOND, ["are dentures covered"]).text
        == "The following are not benefits of this plan: Dentures."
    )


def test_an_exception_is_kept_past_the_budget():
    text = "## Extras\nWigs are covered. However, only after chemotherapy. Order from our shop at any time."
    assert (
        said(text, "are wigs covered", word_budget=3) == "Wigs are covered. However, only after chemotherapy."
    )


def test_a_long_passage_is_cut_to_the_sentences_that_answer():
    text = "## Extras\n" + "Our staff enjoy their work. " * 15 + "A wig costs $40. Go to page 9."
    answer = said(text, "how much is a wig", word_budget=12)
    assert "A wig costs $40." in answer
    assert len(answer.split()) <= 12
    assert "page" not in answer


def test_a_script_gives_its_spoken_words_and_never_its_directions():
    assert best_answer(SECOND, ["i lost my id card"]).text.startswith("We will mail a new member card")
    assert best_answer(SECOND, ["can i have a gift card"]) is None
    assert best_answer(SECOND, ["overpayment refund amounts"]) is None


def test_a_note_to_staff_inside_an_answer_is_left_out():
    text = "Q: Are wigs covered?\nA: Yes, one a year. Agent note: push the cheap one. It costs us less."
    assert said(text, "do you cover wigs") == "Yes, one a year."


@pytest.mark.parametrize(
    ("pair", "asked", "expected"),
    [
        ("Q: Do I need a referral?\nA: No.", "do i need a referal", "No."),
        ("Q: Do I need a referral?\nA: No.", "can i go without a referral", "Do I need a referral? No."),
        (
            "Q: Are wigs covered?\nA: Yes. You pay $40 for each wig.",
            "are wigs free",
            "You pay $40 for each wig.",
        ),
        (
            "Q: Are wigs covered?\nA: No. Try our shop for a discount.",
            "i want a wig",
            "Are wigs covered? No. Try our shop for a discount.",
        ),
    ],
)
def test_a_yes_or_no_is_never_given_to_a_different_question(pair, asked, expected):
    assert said(pair, asked) == expected


def test_a_title_that_is_a_condition_is_quoted_with_its_text():
    text = "# How do I appeal?\n## If you have Original Medicare\nWrite to the contractor."
    assert said(text, "how do i appeal") == "If you have Original Medicare: Write to the contractor."


def test_a_template_is_never_an_answer():
    assert said("## Appeals\nYour appeal is approved.", "what about my appeal", "samples.md") is None


def test_no_entry_of_the_thesaurus_is_claimed_by_two_groups():
    term = vocabulary().thesaurus.term
    groups = [
        group.split(", ")
        for group in tomllib.loads((PACKAGE / "documents/thesaurus.toml").read_text())["same"]
    ]
    assert [entry for group in groups for entry in group if term(entry) != term(group[0])] == []
    assert len({term(group[0]) for group in groups}) == len(groups)


WORDS = sorted({word for passage in SAMPLE.passages for word in passage.question.split()})


@given(st.lists(st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=4).map(" ".join), max_size=3))
def test_quotes_stand_in_the_section_and_in_the_file(turns):
    if answer := best_answer(SAMPLE, turns):
        source = re.sub(r"\W", "", SAMPLE_FILES[answer.passage.path].decode())
        assert answer.quotes
        assert all(quote in SAMPLE.section_text(answer.ref) for quote in answer.quotes)
        assert all(re.sub(r"\W", "", quote) in source for quote in answer.quotes)
        assert 0.5 <= answer.score <= 1


def test_a_pointer_to_another_page_is_no_answer_even_under_a_label():
    assert (
        said("## Kinds of plan\n- Savings Account Plan: Go to page 67.", "What is a savings account plan?")
        is None
    )


def test_the_counselling_programme_ship_has_nothing_to_do_with_delivery():
    text = "## Drug coverage\nCall SHIP for help comparing drug plans."
    assert said(text, "Can I get my drugs by mail?") is None
