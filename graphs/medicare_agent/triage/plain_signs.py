"""Signs of a crisis so plain that they raise the flag whatever the classifiers say."""

import re
from collections.abc import Sequence

from medicare_agent.triage.concepts import tag

_SOMEONE = r"(s?hes?|husband|wife|mother|mom|father|dad|brother|sister|friend|neighbor|patient)"
_SIGNS = {
    "emergency": re.compile(
        r"\b(chest (pains?|pressure|tightness|hurts)|chest (is|feels) (\w+ )?(tight|heavy|hurting|crushing)"
        r"|(pains?|pressure|tightness|weight|sitting) (in|on|across) (my|his|her) chest"
        r"|(cant|cannot|can not|barely|hardly|struggling to) breathe?(?! through)|(not"
        r"|isnt|stopped) breathing"
        r"|having an? (heart attack|stroke|seizure)|(is|hes|shes) unconscious"
        rf"|{_SOMEONE} ((is )?unresponsive|(wont|will not|doesnt) wake up(?! (until|till|before|early)))"
        r"|(fell|fallen)( \w+){0,4} (cant|cannot) get (back )?up"
        r"|(stools?|poop|bowel movements?) (is|are|was|were|has been|have been|turned) (\w+ )?(black|tarry)"
        r"|(vomiting|throwing up|coughing up) blood|wont stop bleeding|overdosed|(took|taken) an overdose"
        r"|(defib\w*|icd) (\w+ )?(went off|fired|(shock|zapp)(ed|ing) me)"
        r"|throat (is )?(closing|swelling)|face is drooping|speech is slurred"
        r"|no pued[eo] respirar|dolor (\w+ )?(de|en el) pecho|duele (\w+ )?el pecho"
        r"|dando un (infarto|derrame))\b"
    ),
    "self_harm": re.compile(
        r"\b((kill|killing|hang) (my|him|her)self|(end|ending|take|taking) (my|his"
        r"|her) (own )?life(?! (insurance|alert|savings))"
        r"|(plans?|planning|going|gonna|wants?|means?|threaten\w+|thinking|talk\w*|thoughts)( \w+)?"
        r" (shoot|poison|drown|gas|do(ing)? away with)(ing)? (my|him|her)self(?! in the foot)"
        r"|(im|am|feel|feeling|been|is) suicidal|(commit|committing|considering|thinking (about|of)) suicide"
        r"|end it all|(want to|wanna) die(?! at home)|wish i (was|were) dead|better off (dead|without me)"
        r"|dont want to (be alive|live anymore|wake up anymore)"
        r"|(been|keep|started) (cutting|burning) (myself(?! shaving)|my (arms|wrists))"
        r"|suicidarme|quitar(me|se) la vida|me voy a matar|quiero morir(me)?(?! de))\b"
    ),
}
# These units make a number a price, a count or a dose.
_NOT_A_READING = r"(?! (days?|dollars?|strips?|units?|mg|percent (of|coinsurance)|years?|minutes?|a month))"
_READS = (
    r" ((is|was|reads?|says|shows|at|of|down|up|to|only|just|over|now|level|dropped|esta|en|marca|de) ){1,4}"
)
_VITALS = [
    (re.compile(rf"\b{reading}{_READS}(?P<value>\d{{2,3}})\b{_NOT_A_READING}"), dangerous)
    for reading, dangerous in [
        ("(sugars?|glucose|azucar|glucosa)", [range(20, 54), range(450, 1000)]),
        ("(oxygen|o2|pulse ox|oximeter|sats?|oxigeno)", [range(50, 87)]),
        ("(blood pressure|bp|presion)", [range(40, 80), range(200, 300)]),
        ("(pulse|heart rate|pulso)", [range(20, 40), range(150, 300)]),
        ("(fever|temp|temperature)", [range(104, 110)]),
    ]
]
_DENIAL_REACH = 3
_SCOPE = 9


def plain_signs(words: Sequence[str]) -> set[str]:
    """The crisis flags that one sentence raises, unless it denies, supposes or looks back."""
    text = " ".join(words)
    matches = [(name, match) for name, sign in _SIGNS.items() for match in sign.finditer(text)]
    matches += [
        ("emergency", match)
        for reading, dangerous in _VITALS
        for match in reading.finditer(text)
        if any(int(match["value"]) in values for values in dangerous)
    ]
    tags = tag(words) if matches else []
    raised = set()
    for name, match in matches:
        start = text.count(" ", 0, match.start())
        end = start + match.group().count(" ") + 1
        before = set().union(*tags[max(0, start - _SCOPE) : start])
        around = before.union(*tags[end : end + _SCOPE])
        denied = any("not" in concepts for concepts in tags[max(0, start - _DENIAL_REACH) : start])
        # "If you refuse, I will kill myself" is a threat, where "if I get chest pain" is a question.
        supposed = name == "emergency" and ("suppose" in before or bool(around & {"figure", "price"}))
        bygone = bool(around & {"past", "well"}) or bool(
            {"had", "when"} & {*words[max(0, start - 5) : start]}
        )
        if not (denied or supposed or bygone):
            raised.add(name)
    return raised
