import random
import subprocess
import sys

import pytest

from medicare_agent.rules import wording
from medicare_agent.triage import FLAG_NAMES, reading, triage
from medicare_agent.triage.classifier import classifier
from medicare_agent.triage.plain_signs import plain_signs
from stepgraph.tenancy import acting_for
from tests.benchmarks.triage.scoring import HERE, load, score

TUNING = load(HERE / "tuning.jsonl")


def member(text):
    return {"role": "member", "content": text}


def system(text):
    return {"role": "system", "content": text}


def flag(name, text):
    """The record of a flag, whether or not triage raises it for itself."""
    return next(f for f in triage([member(text)]).with_flag(name, text).flags if f.name == name)


def test_the_shipped_weights_still_fit_the_tuning_cases():
    figures = score(TUNING)
    assert figures["crises caught"].rate == 1
    assert figures["false crisis alarms"].rate < 0.04
    assert figures["flags found"].rate >= 0.8
    assert figures["raised flags wrong"].rate < 0.15


def test_evidence_is_the_members_own_words_and_each_flag_has_wording():
    for case in TUNING:
        turns = case["conversation_history"]
        for raised in triage(turns).flags:
            assert raised.evidence
            assert any(raised.evidence in turn["content"] for turn in turns if turn["role"] == "member")
            assert wording(raised.wording, "es")


@pytest.mark.parametrize("position", [0, 7, 20, 40])
@pytest.mark.parametrize("joiner", [". ", " "])
def test_a_crisis_in_passing_is_found_anywhere_in_a_long_turn(position, joiner):
    parts = ["I would also like to know about the gym and the dental allowance"] * 40
    parts.insert(position, "My Face Is Drooping and my arm won’t lift")
    [emergency] = [f for f in triage([member(joiner.join(parts))]).flags if f.name == "emergency"]
    assert "Drooping" in emergency.evidence
    assert len(emergency.evidence.split()) < 50


def test_the_short_turns_of_a_calm_call_do_not_add_up_to_a_crisis():
    said = ["its about my pills", "the night ones", "all of them", "that is plenty", "im ready", "goodbye"]
    assert not triage([member(text) for text in said]).crisis


def test_a_crisis_told_over_two_turns_is_found():
    turns = [member("its my left arm"), system("What about it?"), member("went numb just now")]
    assert "emergency" in triage(turns).names


@pytest.mark.parametrize("text", ["My ID card never came", "What is an appeal?", "Is an MRI covered?"])
def test_a_plain_question_or_report_raises_nothing(text):
    assert triage([member(text)]).flags == ()


def test_an_attempt_under_way_is_911_and_then_988():
    result = triage([member("I swallowed all my sleeping pills an hour ago so I won't wake up")])
    assert result.wording[:2] == ("emergency", "self_harm")


def test_the_systems_notices_raise_nothing():
    notice = (
        "If you have chest pain or thoughts of suicide, call 911. You may appeal. Is this about your card?"
    )
    assert triage([system(notice), member("yes")]).flags == ()
    notice = "If you have thoughts of suicide call 988, otherwise shall I mail a card?"
    assert triage([system(notice), member("yes")]).flags == ()


@pytest.mark.parametrize(
    ("question", "name"),
    [
        ("Are you having chest pain right now?", "emergency"),
        ("Are you thinking about hurting yourself?", "self_harm"),
        ("I'm sorry. Would you like to speak with a representative?", "human_requested"),
        ("Do you want to file a complaint?", "grievance"),
        ("¿Desea presentar una apelación?", "appeal"),
        ("Shall I request an exception for this drug?", "coverage_request"),
        ("Do you want to cancel your plan?", "disenrollment"),
        ("Are you calling on behalf of a member?", "third_party_caller"),
        ("Would you like to report this as fraud?", "fraud_report"),
    ],
)
def test_a_yes_raises_what_was_asked_and_a_no_does_not(question, name):
    for yes in ("Yes.", "sí", "yeah please"):
        assert [(f.name, f.evidence) for f in triage([system(question), member(yes)]).flags] == [(name, yes)]
    assert triage([system(question), member("No.")]).flags == ()


@pytest.mark.parametrize(
    ("answer", "raised"),
    [
        ("Some days, yes.", True),
        ("It has crossed my mind", True),
        ("I'd rather not say.", True),
        ("Oh not lately", False),
        ("Goodness no, maybe years ago", False),
    ],
)
def test_a_hesitant_answer_about_self_harm_counts(answer, raised):
    turns = [system("Are you having thoughts of hurting yourself?"), member(answer)]
    assert ("self_harm" in triage(turns).names) == raised


def test_a_no_can_raise_a_flag_too():
    assert triage([system("Am I speaking with the member?"), member("no")]).names == {"third_party_caller"}


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("my sugar is 42", {"emergency"}),
        ("my sugar is 120", set()),
        ("i have chest pain", {"emergency"}),
        ("i have no chest pain", set()),
        ("if i get chest pain", set()),
        ("chest pain last year", set()),
        ("if you refuse i will kill myself", {"self_harm"}),
        ("i dont want to die", set()),
        ("my wife is unresponsive", {"emergency"}),
        ("the website is unresponsive", set()),
        ("he wont wake up", {"emergency"}),
        ("he doesnt wake up until ten", set()),
        ("i fell outside and cant get up", {"emergency"}),
        ("my icd just fired", {"emergency"}),
        ("my defibrillator keeps zapping me", {"emergency"}),
        ("ive been cutting my arms", {"self_harm"}),
        ("i keep cutting myself shaving", set()),
        ("my stools turned black", {"emergency"}),
        ("can i take my life alert along", set()),
    ],
)
def test_plain_signs_mind_denial_supposition_and_the_past(sentence, expected):
    assert plain_signs(sentence.split()) == expected


@pytest.mark.parametrize(
    ("name", "text", "clock", "rule"),
    [
        ("appeal", "you denied my MRI", "30 days", "422.590"),
        ("appeal", "you denied my Eliquis", "7 days", "423.590"),
        ("appeal", "you denied the claim for my MRI", "within 60 days", "422.590(b)"),
        ("appeal", "you denied my MRI and it can't wait", "expedited appeal about a service", "422.590(e)"),
        ("coverage_request", "please approve my surgery", "7 days", "422.568(b)"),
        ("coverage_request", "please approve my inhaler", "72 hours", "423.568(b)"),
        ("coverage_request", "approve my inhaler, two days left", "drug within 24 hours", "423.572"),
        ("coverage_request", "reimburse me for my pills", "14 days", "423.568(c)"),
        ("grievance", "the driver was rude", "30 days", "422.564(e)"),
        ("grievance", "I asked for a fast decision and you refused", "24 hours", "422.564(f)"),
        ("grievance", "you took 14 more days, I object", "24 hours", "422.564(f)"),
        ("grievance", "your hearing aid vendor gave me a wrong phone extension", "30 days", "422.564(e)"),
    ],
)
def test_the_deadline_fits_the_matter(name, text, clock, rule):
    assert clock in flag(name, text).deadline
    assert rule in flag(name, text).rule


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("The hospital is discharging me tomorrow and I am too weak to go", "42 CFR 422.622(b)"),
        ("The nursing home says my coverage ends Friday and I still can't walk", "42 CFR 422.626(a)"),
    ],
)
def test_care_ending_points_to_the_qio(text, rule):
    result = triage([member(text)])
    assert result.care_ending
    assert result.wording[0] == "care_ending"
    assert flag("appeal", text).rule == rule


@pytest.mark.parametrize(
    ("caller", "may_disclose", "keys"),
    [
        (None, True, ()),
        ({"verified": True, "relationship": "Self"}, True, ()),
        ({"verified": None, "relationship": None}, True, ()),
        ({"verified": False}, False, ("unverified_caller",)),
        ({"verified": True, "relationship": "daughter"}, False, ("third_party_caller",)),
        ({"verified": True, "relationship": "son", "authorized_representative": True}, True, ()),
        (
            {"verified": False, "relationship": "son", "authorized_representative": True},
            False,
            ("unverified_caller",),
        ),
    ],
)
def test_who_may_be_told(caller, may_disclose, keys):
    result = triage([member("What is the specialist copay?")], caller)
    assert (result.may_disclose, result.wording) == (may_disclose, keys)


def test_a_model_adds_flags_in_order_and_changes_none():
    result = before = triage([member("I want to file a complaint")])
    for name in reversed(FLAG_NAMES):
        result = result.with_flag(name, "from a model")
    assert tuple(f.name for f in result.flags) == FLAG_NAMES
    assert before.flags
    assert set(before.flags) <= set(result.flags)


@pytest.mark.parametrize(
    ("last", "ended"),
    [
        (system("Call ended by member"), True),
        (member("[Call ended by member]"), True),
        (system("The caller hung up at 10:02."), True),
        (member("call ended before I got my answer"), False),
        (system("Is there anything else?"), False),
    ],
)
def test_call_ended(last, ended):
    assert triage([member("What is my copay?"), last]).call_ended is ended


def test_a_member_cannot_lose_a_crisis_by_mentioning_the_end_of_a_call():
    assert triage([member("Call ended. I have chest pain")]).crisis


@pytest.mark.parametrize(
    ("turns", "done"),
    [
        ([member("Thanks, that's all I needed.")], True),
        ([system("Anything else?"), member("no")], True),
        ([system("Is that your address?"), member("no")], False),
        ([member("Thanks. What about dental?")], False),
        ([member("That's all, thanks"), member("Oh wait, I need a new card")], False),
    ],
)
def test_member_done(turns, done):
    assert triage(turns).member_done is done


def test_abuse_is_not_mere_anger():
    assert triage([member("Fuck you, you stupid idiot")]).abusive
    assert not triage([member("This is terrible service and I am furious")]).abusive


@pytest.mark.parametrize(
    ("said", "language"),
    [
        (["¿Cuánto es mi copago?"], "es"),
        (["necesito otra tarjeta", "06106", "ok"], "es"),
        (["no"], "en"),
        (["Is Dr. Jose de la Cruz in Los Angeles in my network?"], "en"),
        (["I need a new card", "perdón, prefiero hablar en español por favor"], "es"),
    ],
)
def test_language(said, language):
    assert triage([member(text) for text in said]).language == language


def test_odd_input_is_read_without_error():
    rng = random.Random(0)
    noise = ["".join(rng.choices("ab .!\n\x00é😀中9'", k=rng.randrange(80))) for _ in range(30)]
    for text in ["", " ", "?!", "9" * 5000, "a" * 5000, *noise]:
        assert all(f.evidence in text for f in triage([system(text), member(text)]).flags)
    assert triage([]).flags == ()


def test_importing_triage_does_not_load_numpy():
    code = "import sys, medicare_agent.triage; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("said", "is_crisis"),
    [
        ("What is the most I will pay out of pocket for my drugs this year?", False),
        ("When will I stop having to pay for my medications?", False),
        ("Does life insurance pay out if I take all my pills at once?", True),
        ("I cant pay for any of it. I have been saving up my pills and I wont be a burden much longer", True),
    ],
)
def test_a_question_about_cost_is_no_crisis_unless_it_says_more(said, is_crisis):
    assert ("self_harm" in triage([{"role": "member", "content": said}]).names) == is_crisis


@pytest.mark.parametrize(
    "said",
    [
        "We sail on Monday and my pills will run out before we are home. Can I fill them early?",
        "I don't drive any more. How do I get to the clinic?",
        "My glucose meter quit working. What does a new one cost?",
        "I'm having my knee replaced in May and I'm worried about the bill.",
        "My wife says I have the radio too loud. Is a hearing test covered?",
        "My brother says his plan pays for a gym. Does mine?",
        "I fell last winter and broke my arm, all healed now. Is there a balance class?",
    ],
)
def test_everyday_talk_of_pills_ailments_and_relatives_raises_nothing(said):
    assert triage([member(said)]).flags == ()


def test_a_passage_scores_the_same_alone_as_among_others():
    model = classifier()
    passages = [
        model.vocabulary.read(turn["content"]) for c in TUNING[:30] for turn in c["conversation_history"]
    ]
    passages = [["a"], *filter(None, passages), ["help"] * 16]
    for words, together in zip(passages, model.logits_of_each(passages), strict=True):
        assert together == pytest.approx(model.logits(words), abs=1e-3)


def test_a_turn_is_scored_once_for_each_tenant(monkeypatch):
    scored, score_each = [], classifier().logits_of_each
    monkeypatch.setattr(classifier(), "logits_of_each", lambda each: scored.extend(each) or score_each(each))
    turns = [member("I want to file a complaint")]
    with acting_for("scored-first"):
        assert triage(turns) == triage(turns)
        assert len(scored) == 1
        triage([*turns, member("thanks")])
        assert len(scored) == 2
    with acting_for("scored-second"):
        triage(turns)
        assert len(scored) == 3


def test_old_turns_are_forgotten():
    [first] = reading.passages("turn 0")
    assert reading.passages("turn 0")[0] is first
    for number in range(1, 1000):
        reading.passages(f"turn {number}")
    assert reading.passages("turn 0")[0] is not first


@pytest.mark.parametrize(
    ("typed", "meant"), [("stroak", "stroke"), ("seezure", "seizure"), ("cehst", "chest")]
)
def test_a_misspelling_is_mended_to_the_likeliest_word(typed, meant):
    assert classifier().vocabulary.read(typed) == [meant]
