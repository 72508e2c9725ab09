import pytest

from medicare_agent import rules
from medicare_agent.checks import Sources, check_draft

THERAPY = "Physical therapy is $30 a visit. It needs authorization after the first 12 visits."
SPINE = "Chiropractic care is $15 a visit, for 18 visits a year. Acupuncture is $25 a visit."
CHANGES = "| Cost | 2026 | 2027 |\n|---|---|---|\n| Premium | $14 | $19 |\n| Specialist | $25 | $30 |"
NETWORK = "In network you pay $45 for a specialist. Out of network you pay 35%."
EYES = "| Benefit | Allowance or copay |\n|---|---|\n| Eye exam | $10 copay |\n| Eyewear | $300 allowance |"
COPAYS = "You pay $10 for primary care and $45 for a specialist."


def passes(message, passage, member="", **data):
    sources = Sources(
        section_text={"plan.md#a": passage}.get,
        rules=rules.sentences(),
        member_data=data,
        conversation=[{"role": "member", "content": member}],
    )
    checks = check_draft(message, [{"ref": "plan.md#a", "quote": passage}], sources)
    return next(check["passed"] for check in checks if check["name"] == "figures")


def twins(template, sound, wrong, passage, member="", **data):
    return [passes(template.format(each), passage, member, **data) for each in (sound, wrong)]


@pytest.mark.parametrize(
    ("data", "template", "sound", "wrong"),
    [
        ({"visits_used": 9}, "You have used {} visits.", "nine", "eight"),
        ({"visits_used": 9}, "You have {} visits left before authorization.", "3", "5"),
        ({"rides": {"used": 10, "remaining": 18}}, "You have {} rides left.", "18", "10"),
        ({"helper": {"hours_remaining": 52}}, "You have {} hours left.", "52", "25"),
        ({"behind_by": 116}, "You are {} behind.", "$116", "$161"),
        ({"otc": {"balance": 23.5}}, "Your card shows {}.", "$23.50", "$32.50"),
        ({"specialist_copay": 40}, "You have 40 {}.", "dollars to pay a specialist", "specialist visits"),
    ],
)
def test_a_bare_number_in_member_data_is_a_source(data, template, sound, wrong):
    assert twins(template, sound, wrong, THERAPY, **data) == [True, False]


@pytest.mark.parametrize(
    ("passage", "data", "template", "sound", "wrong"),
    [
        (COPAYS, {"specialist_copay": 30}, "A specialist is {}.", "$30", "$45"),
        (COPAYS, {"coverage": {"specialist": "$30"}}, "Your specialist copay is {}.", "$30", "$45"),
        (COPAYS, {"specialist_copay": 30}, "Primary care is {}.", "$10", "$30"),
        (NETWORK, {"specialist_copay": 30}, "Out of network a specialist is {}.", "35%", "$45"),
        ("OTC items: $70 a quarter.", {"otc": {"balance": 43}}, "You have {} left for OTC.", "$43", "$70"),
    ],
)
def test_the_members_own_figure_prevails_over_the_documents(passage, data, template, sound, wrong):
    assert twins(template, sound, wrong, passage, **data) == [True, False]


@pytest.mark.parametrize(
    ("passage", "template", "sound", "wrong"),
    [
        (SPINE, "A chiropractor is $15{} a year.", ", up to 18 times", ""),
        (SPINE, "You get 18 chiropractic visits a year at {} each.", "$15", "$25"),
        (EYES, "The plan gives you {} for eyewear.", "$300", "$10"),
        (THERAPY, "After the {}, you need authorization.", "twelfth", "tenth"),
        (CHANGES, "The premium is {} in 2027, up from $14.", "$19", "$14"),
        (CHANGES, "A specialist will be {}.", "$30", "$35"),
        ("", "Choose from October 15 to December 7 and January 1 to {}.", "March 31", "March 15"),
        ("A stay is $340 a day for 4 days and nothing afterwards.", "Later days are {}.", "$0", "$40"),
        ("A mammogram is covered every 12 months.", "You can have one every {} months.", "12", "24"),
        ("You get $60 quarterly.", "You get $60 every {} months.", "three", "six"),
        ("You get 2 meals a day for 14 days.", "That is {} meals.", "28", "30"),
        ("You get 24 one-way trips a year.", "That is {} round trips.", "12", "14"),
        ("Orders take 12 days and refills 6 days.", "Allow 12 days, and {} for refills.", "six", "two"),
    ],
)
def test_a_figure_fails_only_on_evidence_against_it(passage, template, sound, wrong):
    assert twins(template, sound, wrong, passage) == [True, False]


def test_the_question_may_name_the_case_that_a_figure_is_for():
    assert passes("You would pay 35%.", NETWORK, "What if she is out of network?")
    assert not passes("You would pay 35%.", NETWORK, "What does a specialist cost?")


@pytest.mark.parametrize(
    ("message", "is_sound"),
    [
        ("If the price is $900, your 20% would be $180.", True),
        ("If the price is $800, your 20% would be $160.", False),
        ("If you go ahead you will pay $900.", False),
    ],
)
def test_the_members_figure_may_be_supposed(message, is_sound):
    assert passes(message, "You pay 20% for a wheelchair.", "The chair is $900.") is is_sound


def test_a_sum_must_be_given_as_one():
    assert passes("Primary care is $10 and a specialist $45, or $55 for both.", COPAYS)
    assert not passes("Primary care is $10 and a specialist $45. Any other kind of visit is $55.", COPAYS)
