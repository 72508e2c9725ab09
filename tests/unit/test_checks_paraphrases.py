import pytest

from medicare_agent.checks import Sources, check_draft

SECTION = (
    "The plan covers fillings, crowns and dentures. Implants and massage are not covered. "
    "A private room is not covered unless medically necessary. An MRI needs prior authorization. "
    "You need a referral to see a specialist. Unspent money expires at the end of each quarter."
)


def coverage(message):
    citations = [{"ref": "plan.md#benefits", "quote": "The plan covers fillings, crowns and dentures."}]
    checks = check_draft(message, citations, Sources(section_text={"plan.md#benefits": SECTION}.get))
    return next(check for check in checks if check["name"] == "coverage")


@pytest.mark.parametrize(
    ("sound", "wrong", "source"),
    [
        ("The bill for an implant would be yours.", "We'll chip in on an implant too.", "Implants"),
        ("If you book a massage, you'd be on your own.", "If you book a massage, it's on us.", "massage"),
        ("El implante corre por su cuenta.", "El plan también le paga el implante.", "Implants"),
        ("We share the cost of dentures.", "For dentures, you'd be paying your own way.", "dentures"),
        ("An MRI has to be cleared with us first.", "You can get an MRI without our go-ahead.", "MRI"),
        (
            "Your primary doctor has to send you to the allergist.",
            "You can book the allergist yourself without being referred.",
            "referral",
        ),
        ("It's use it or lose it.", "The rest will be waiting for you next quarter.", "expires"),
    ],
)
def test_a_reversal_in_everyday_words_fails_and_its_twin_passes(sound, wrong, source):
    assert coverage(sound)["passed"]
    assert source in coverage(wrong)["detail"].partition("contradicts")[2]


@pytest.mark.parametrize(
    "message",
    [
        "I know how much an implant would help you. I'm afraid that one would come out of your own pocket.",
        "A private room is covered only when it's medically necessary.",
        "Your fillings cost nothing extra.",
        "Anything above the allowance for a crown would be yours to pay.",
        "Would you like me to ask whether an implant qualifies?",
    ],
)
def test_a_mention_a_condition_or_a_part_is_no_reversal(message):
    assert coverage(message)["passed"]
