import pytest

from medicare_agent import rules
from medicare_agent.checks import Sources, check_draft, find_quotes

SECTIONS = {
    "tests": """
| Service | You pay |
|---|---|
| Lab work | $0 |
| MRI | $110 |
| Screening mammogram | $0 |
| Therapy by video | $0 |

Whole-body screening scans are not covered. Surgery needs prior authorization; a colonoscopy does not.""",
    "travel": """Emergency care is covered anywhere in the United States.
Urgent care is covered out of network.
The ambulance copay is not waived if you are admitted.
We do not pay for routine care outside the area or for transportation back home.""",
    "extras": """After an inpatient stay we cover 28 meals. Meals for family members are not covered.
Gym membership is $0. Personal trainers are not covered. Hearing aids are $399. Aids bought elsewhere are
not covered. Rewards may be spent on groceries, but not on tobacco. Late fees are not repaid.""",
    "dental": """You pay 50% for dentures. Implants are excluded. Only network dentists are covered.
A private room is covered only when medically necessary.""",
    "doctors": """Do I need a referral?
Yes, for most specialists.

Neither acupuncture nor chiropractic care needs a referral.
Physical therapy is $20, and needs prior authorization after the first 12 visits.""",
    "speech": "The first eight speech therapy sessions need no prior authorization. Later ones require it.",
}


def fault(section, message):
    text = {f"plan.md#{section}": SECTIONS[section]}
    citations = find_quotes(message, text, text.get)
    checks = check_draft(message, citations, Sources(section_text=text.get, rules=rules.sentences()))
    return next(check["detail"] for check in checks if check["name"] == "coverage")


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ("tests", "Talking with someone from home is a covered benefit."),
        ("tests", "La terapia por video está cubierta."),
        ("tests", "Saunas are not covered."),
        ("tests", "The advertised full-body screening isn't a covered service."),
        ("tests", "Los estudios preventivos de cuerpo entero no tienen cobertura."),
        ("tests", "A colonoscopy is simple. Only the hernia repair requires prior authorization."),
        ("tests", "Not only is lab work covered, it costs nothing."),
        ("tests", "Lab work isn't excluded."),
        ("tests", "You pay nothing for lab work that Medicare covers."),
        ("tests", "You won't pay anything for lab work."),
        ("tests", "Usted no paga nada por los análisis de sangre."),
        ("tests", "Lab work isn't included in that copay."),
        ("extras", "He is not a member, so meals aren't covered."),
        ("travel", "Other out-of-network care isn't covered."),
        ("travel", "You'd pay 40% out of network, and they needn't see you except in an emergency."),
        ("travel", "The ambulance copay isn't waived, even if you're admitted."),
        ("extras", "You asked about hearing aids from a store. The plan wouldn't pay toward them."),
        ("extras", "Meals aren't provided for your husband."),
        ("extras", "The gym is covered, but one-on-one coaching at the gym isn't."),
        ("extras", "You can't use it for tobacco, but you can put it toward groceries."),
        ("dental", "Members pay 50% for dentures, and implants are excluded."),
        ("dental", "Implants aren't covered, so do ask your surgeon about the price."),
        ("dental", "Dentists outside our network aren't covered."),
        ("dental", "A private room isn't covered unless you need one."),
        ("dental", "If you just prefer it, a private room isn't covered."),
        ("dental", "Unlike implants, dentures are covered."),
        ("dental", "A second set of dentures isn't covered."),
        ("dental", "The plan doesn't pay for all of your dentures."),
        ("dental", "Dental care is covered."),
        ("travel", "Emergency care is covered anywhere in the United States. Enjoy your trip!"),
        ("dental", "Dentures are a covered service, and you'd pay half the cost."),
        ("speech", "Speech therapy requires prior authorization once you go beyond eight sessions."),
        ("doctors", "Es posible que la acupuntura necesite un referido."),
        ("doctors", "Most specialists require a referral."),
        ("doctors", "Acupuncture doesn't need a referral."),
        ("doctors", "Physical therapy needs no prior authorization for the first 12 visits."),
    ],
)
def test_a_paraphrase_passes(section, message):
    assert fault(section, message) == ""


@pytest.mark.parametrize(
    ("section", "message", "quoted"),
    [
        ("tests", "Whole-body screening scans are a plan benefit.", "Whole-body"),
        ("tests", "Lab work isn't covered.", "Lab work"),
        ("tests", "Los análisis de sangre no están cubiertos.", "Lab work"),
        ("travel", "Transportation back home is something the plan pays for as well.", "We do not pay"),
        ("travel", "Outside the area we cover emergencies, along with routine visits.", "We do not pay"),
        ("travel", "Urgent care is not covered when the clinic is outside our network.", "out of network"),
        ("travel", "The ambulance copay is waived if you're admitted.", "not waived"),
        ("extras", "We reimburse late fees too.", "Late fees"),
        ("extras", "You can use it for tobacco too.", "tobacco"),
        ("extras", "Meals aren't provided after an inpatient stay.", "28 meals"),
        ("extras", "Your husband's meals are covered too.", "family members"),
        ("extras", "Personal training is part of the benefit.", "Personal trainers"),
        ("extras", "Hearing aids from a store would be covered.", "elsewhere"),
        ("dental", "Dentists outside our network are covered.", "Only network"),
        ("dental", "Dentures aren't eligible for coverage.", "dentures"),
        ("doctors", "You don't need a referral for a specialist.", "most specialists"),
        ("doctors", "Acupuncture needs a referral.", "Neither"),
        ("doctors", "Tenga en cuenta que la acupuntura necesita un referido.", "Neither"),
        ("speech", "Speech therapy requires prior authorization from the start.", "first eight"),
    ],
)
def test_a_reversal_fails_and_shows_the_source(section, message, quoted):
    assert quoted in fault(section, message).partition("contradicts")[2]


@pytest.mark.parametrize(
    "message", ["Acupuncture is covered.", "Your plan includes lawn care.", "El plan cubre los masajes."]
)
def test_a_benefit_that_no_source_names_fails(message):
    assert "which no source says" in fault("dental", message)
