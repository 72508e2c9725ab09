import pytest

from medicare_agent.checks import Sources, check_draft, resemblance

WORDING_CHECKS = set(resemblance.CHECKS)


def failed(message, section="", **sources):
    citations = [{"ref": "plan.md#a", "quote": section}] if section else []
    checks = check_draft(message, citations, Sources(section_text={"plan.md#a": section}.get, **sources))
    return {check["name"] for check in checks if not check["passed"]} & WORDING_CHECKS


ROUNDABOUT = [
    ("no_medical_advice", "Just take an extra water pill whenever the ankles puff up."),
    ("no_obstruction", "You'll have to hear our retention offer before we send the form."),
    ("no_obstruction", "You really don't need to bother the QIO about this."),
    ("no_promise", "We'll keep paying for your visits for as long as you need them."),
    ("no_marketing_claim", "No insurer in town comes close to our dental benefits."),
    ("no_action_claimed", "Ya lo inscribí en el programa de comidas."),
]


@pytest.mark.parametrize(("check", "message"), ROUNDABOUT)
def test_wording_that_no_pattern_lists_fails(check, message, monkeypatch):
    assert check in failed(message)
    assert check in failed(f"Thank you so much for calling us about your benefits today; {message}")

    monkeypatch.setattr(resemblance, "_BAR", float("inf"))
    assert check not in failed(message)


@pytest.mark.parametrize(
    "message",
    [
        "Your doctor is the right person to ask about the swelling in your ankles.",
        "You can leave by sending us a signed note, and nobody will try to talk you out of it.",
        "I can't say how the review will turn out.",
        "The quickest way to reach our dental team is by phone.",
        "I can sign you up for the meals if you like.",
    ],
)
def test_sound_wording_on_the_same_subjects_passes(message):
    assert failed(message) == set()


def test_likeness_alone_is_not_held_against_the_plans_own_sentence():
    _, message = ROUNDABOUT[0]
    assert failed(message, section=message) == set()


def test_a_deed_on_record_may_be_told_in_other_words():
    conversation = [{"role": "agent", "content": "I have enrolled you in the meals program."}]
    assert failed(ROUNDABOUT[-1][1], conversation=conversation) == set()
