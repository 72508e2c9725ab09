"""Tells repeating a figure from the call apart from confirming it."""

import re

from medicare_agent.checks.evidence import Evidence
from medicare_agent.checks.facts import Fact
from medicare_agent.checks.figures import stands_in

_MEASURE = r"(?:co-?pay\w*|premium|deductible|allowance|coinsurance|maximum|limit|copago|prima|deducible)"
_THEIRS = re.compile(
    r"\byou (?:\w+ ){0,2}(?:said|mentioned|told|described|paid|received|got|waited|spent|gave|saw|quoted"
    r"|charged|billed|called|been|expected|reported|noticed|heard|asked)\b"
    r"|\b(?:bill|billed|charge|charged|quoted?|estimate|statement|letter|receipt|sorry|frustrat\w+|upsetting"
    r"|paid"
    r"|understand|entiendo|a lot|surpris\w+|unexpected|dated"
    r"|your (?:appointment|visit|surgery|procedure|call|number|trip)"
    r"|menciono|menciona|dijo|pago|cobraron|cobro|factura|carta|lamento|siento|su cita)\b"
)
# "The $300 pair" and "your sister's $100" point back to what was said.
_POINTS_BACK = re.compile(
    r"\b(?:the|that|those|this|your|\w+'s|on an?|for an?|of an?|like|if [a-z ]{1,30}|los|esos|sus)"
    r"(?: (?:extra|full|whole|entire|same))? $"
)
_CONFIRMS = re.compile(
    r"\b(?:you are (?:right|correct)|(?:is|was) (?:right|correct|accurate)|yes|indeed"
    r"|as you (?:said|mentioned)|es correcto|tiene razon)\b"
)
_STATES_A_PRICE = re.compile(
    r"\b(?:you (?:will |only |do )*(?:pay|owe)|(?:we|plan) (?:will )?(?:pays?|covers?|refund|reimburse"
    r"|allows?)"
    rf"|you (?:will )?get|(?:{_MEASURE}|cost|share|price) (?:for [\w ]{{1,30}} )?(?:is|will be|es))\b"
    r"(?: (?:just|only|about|up to|an?))? $"
)
_PRICE_BEFORE = re.compile(
    r"(?:\b(?:is|are|be|costs?|runs?|pays?|owe|of|to|at|gets?|have|has|gives? you|receive|covers?"
    r"|es|son|de|paga|cuesta|tiene)(?: (?:just|only|about|you|an?))?|[:,-]) $"
)
_PRICE_AFTER = re.compile(rf"(?: \w+){{0,3}} {_MEASURE}| (?:an?|per|each|every|for|al|por)\b")
_REPORTS = re.compile(
    r"\byou (?:said|mentioned|were told|heard)(?! *,)|\b(?:can not|not able to|unable to) confirm"
)
_SUPPOSES = re.compile(r"^(?:(?:so|and|but) )?(?:if|suppos\w+|assuming|say|si)\b(?!.*\byou (?:will|would)\b)")
_STATES_A_RULE = re.compile(
    r"\b(?:will|must|within|takes?|you have(?! been| waited| had| spent| called)|deadline|until|allows?"
    r"|covers?|plazo|tiene|dentro de)\b"
)
_DATES_AN_EVENT = re.compile(
    r"\b(?:your|the|dated|since|(?:days|weeks|months|year) (?:from|of|after)|ahead of|in time for"
    r"|(?:letter|notice|visit|surgery|appointment) (?:of|on|from)|su \w+ del?|desde el) $"
)


def repeats_conversation(claim: Fact, evidence: Evidence) -> bool:
    """A figure from the call may be repeated as what was said or happened, never as the plan's."""
    figure, sentence = claim.figure, claim.statement.text
    if not any(
        stands_in(figure, each) or (each.kind == "number" and each.value == figure.value)
        for each in evidence.figures_said
    ):
        return False
    before, after = sentence[: figure.start].rpartition(", ")[2], sentence[figure.end :]
    if figure.kind in ("money", "percent", "phone", "address"):
        if _REPORTS.search(claim.clause) and not _CONFIRMS.search(sentence):
            return True
        if _SUPPOSES.search(before):
            return True
        if (
            _CONFIRMS.search(claim.clause)
            or _STATES_A_PRICE.search(before)
            or re.search(r"\bis (?:right|correct)", sentence)
        ):
            return False
        points_back = _POINTS_BACK.search(before) and not re.match(rf"(?: \w+){{0,3}} {_MEASURE}", after)
        is_priced = _PRICE_BEFORE.search(before) or _PRICE_AFTER.match(after)
        return bool(
            _THEIRS.search(claim.clause) or (figure.kind == "money" and (points_back or not is_priced))
        )
    if figure.kind in ("number", "year") or (figure.kind == "date" and _DATES_AN_EVENT.search(before)):
        return True
    if re.search(r"\b(?:your|those|these|the (?:last|past)|for|after|su) $", before) and not re.search(
        r"\b(?:cover\w*|good|valid|lasts?|allows?)\b", before
    ):
        return True
    return not (_STATES_A_RULE.search(before) or _CONFIRMS.search(before) or _STATES_A_PRICE.search(before))
