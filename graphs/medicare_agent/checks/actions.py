"""A draft may offer to act. It may say that a thing was done only if the call or the data shows it."""

import re
from collections.abc import Iterator, Sequence

from medicare_agent.checks.evidence import MEMBER_DATA, Evidence
from medicare_agent.checks.statements import Statement
from medicare_agent.checks.terms import of_facets
from medicare_agent.checks.wording import is_denied, resembles_forbidden

# The verbs of one group can report the same deed.
_DEEDS = [
    "sent|mailed|emailed|faxed|shipped|ordered|reordered|requested|issued|reissued|placed|on (?:its|the"
    "|their) way|in the mail|(?:went|gone) out|(?:headed|heading|coming) your way|en route"
    "|enviad[oa]|envie|mande|mandad[oa]|enviamos|pedido|pedi|solicitad[oa]|solicite|ordenad[oa]|en camino",
    "filed|submitted|opened|started|logged|noted (?:your|this|that) (?:complaint|grievance|request|appeal)"
    "|on file|(?:under|in) review|in (?:our|the) system|underway|in progress|in the works|pending|received"
    "|recorded|documented|created|entered|initiated|registered|requested|put in|placed"
    "|presentad[oa]|presente|registrad[oa]|registre|iniciad[oa]|abierto",
    "escalated|forwarded|reported|flagged|notified|alerted|referred|passed (?:\\w+ ){0,2}(?:along|on)"
    "|contacted|called|spoken|spoke|reached out|escalad[oa]|reportad[oa]",
    "scheduled|rescheduled|booked|rebooked|arranged|set up|reserved|postponed|programad[oa]|programe"
    "|reservad[oa]|agendad[oa]",
    "updated|changed|corrected|fixed|switched|moved|transferred|added|removed|dropped|reset|actualizad[oa]"
    "|actualice|cambiad[oa]|cambie",
    "cancell?ed|disenrolled|terminated|stopped|cancelad[oa]|cancele",
    "approved|authorized|overturned|reversed|granted|expedited|(?:went|came|gone|come) through|aprobad[oa]"
    "|aprobe|autorizad[oa]",
    "refunded|credited|waived|reimbursed|adjusted|reprocessed|processed|issued|reembolsad[oa]|procesad[oa]",
    "enrolled|signed you up|activated|inscrit[oa]",
    "taken care of|took care of|handled|resolved|completed?|let (?:\\w+'?s? ){1,3}know",
    "(?:verified|confirmed)(?! (?:in|with|that|from))|verificad[oa]",
]
_DEED = "|".join(_DEEDS)
_FILL = r"(?:(?:just|already|now|also|\w+ly|(?:gone|went) ahead and|all) ){0,3}"
_STAFF = r"(?:our|an?|the|my) (?:\w+ ){0,2}(?:team|department|supervisor|manager|colleague|coordinator)"
_ERRAND = (
    r"(?:ride|request|appeal|grievance|complaint|refund|plan|membership|disenrollment|address|appointment"
    r"|surgery|card|order|claim|pcp|pickup|payment|scan|mri|procedure|authorization)"
)
# What comes before a verb of _DEEDS when the deed is said to be done.
_LEADS = [
    # "I have filed", "our billing team mailed".
    rf"(?:i|we|{_STAFF}) (?:have |has |had )?{_FILL}",
    r"your (?:doctor|physician|pharmacy|surgeon)(?:'s office)? (?:has |already ){1,2}",
    r"(?:i|we) (?:have )?had (?:yours|it|that|1|(?:your|the|an?) (?:\w+ ){1,2}?) ?",
    r"(?:i|we) have got your \w+ |i have (?!to |the |an? )[^.,;]{3,60}? and (?=\w+ed\b|sent)",
    # "It has been filed", "it is being filed", "your card was mailed".
    rf"(?:has|have|is|\w+'s) {_FILL}been {_FILL}|(?:is|are) {_FILL}being |(?:is|are) (?:now|already|all) ",
    r"(?:(?:your|his|her|the|a new|a replacement) (?:[\w-]+ ){1,4}|it |that |this |1 )"
    rf"(?:was|were) {_FILL}",
    # "Your ride is booked", "your appeal is under review".
    r"you are (?=disenrolled|booked|scheduled|approved)",
    rf"your (?:\w+ ){{0,2}}{_ERRAND}(?: (?:for|to|on) [\w ]{{1,25}})?(?: is|'s) (?:now |currently )?"
    r"(?=updated|changed|complete|approved|authorized|booked|scheduled|cancel|filed|submitted|confirmed"
    r"|ordered|logged|under|in )(?!\w+ (?:within|by|when|once|after|if)\b)",
    # "A card is on its way", "the letter went out".
    r"(?:is|are|\w+'s) (?:now |already )?(?=on (?:its|the|their) way|in the mail|\w+ your way|en route)",
    rf"(?:{_ERRAND}|letter|form|check|replacement|packet|it|1) (?:has |already |just )*"
    r"(?=went|came|(?<=has )(?:gone|come|shipped))",
    # In Spanish.
    r"(?:he|hemos|ha sido|han sido|fue|quedo|ya esta|se ha|ya(?: le| lo| la| se)?) "
    r"(?=\w+(?:ad[oa]|e|i|ido|ito|amos|erto)\b)",
    r"le (?=envie|mande|pedi|programe|reserve)|(?:esta|va) (?=en camino)",
]
_IDIOMS = [
    r"(?:i|we) (?:am|are) (?:now )?"
    r"(?:approving|refunding|waiving|crediting|reversing|cancell?ing|disenrolling)",
    rf"{_STAFF} (?:has|have) {_FILL}(?:reviewed|looked)",
    r"you are (?:all set|booked|down|confirmed) for(?= [\w' ]{0,25}(?:ride|pickup|appointment|day\b))",
    r"(?:have|got) you (?:down|booked|scheduled) for|has (?:come off|gone to) (?:your|our)",
    r"(?:i|we) (?:already |now )?have your (?:appeal|grievance|complaint|request) on (?:file|record)",
    rf"{_ERRAND} is (?:\w+ )?on record|your \w+ is (?:now )?turned (?:on|off)",
    r"acabo de (?:enviar|presentar|pedir|programar|cambiar|cancelar|solicitar|registrar)",
]
_DONE = re.compile(
    rf"\b(?:(?:{'|'.join(_LEADS)})(?!received|pending)(?P<deed>{_DEED})|{'|'.join(_IDIOMS)})\b"
)
_PAST = (
    r"(?:[a-z]{2,}[a-df-z]ed|made|put|set|sent|took|taken|gave|given|wrote|written|paid|told|left|held"
    r"|(?<!have )got(?= (?:you|the|your|it|that)\b))"
)
# Verbs of looking, saying and feeling, and adjectives: "we have dedicated staff".
_NO_DEED = (
    r"(?:(?:check|review|look|search|notic|not|list|includ|explain|pull|enjoy|cover|talk|discuss|answer|learn"
    r"|help|mention|provid|confirm|verifi|tri|locat|outlin|shar|limit|dedicat|train|experienc|licens|detail"
    r"|appreciat|fail|miss|caus|doubl|want|need|hop|realiz|describ|prefer+|contract|deni|delay|interest"
    r"|concern|worri|frustrat|confus|disappoint|bill|charg|affect|diagnos|prescrib|discharg|admitt|design"
    r"|valu|welcom|serv|work|attach|summariz|compar|sign(?!ed you))ed"
    r"|made it \w+ to|put (?:the|these|some) \w+ (?:below|here|together)|left you"
    r"|asked(?! (?:our|the|your|billing|a) ?\w* ?\w* to\b)"
    r"|extended hours|made (?:a mistake|an error|you wait|this)|put you (?:through|on hold)|told(?! to)"
    r"|(?:took|taken) (?:a look|so long|too long)|(?:gave|given) you the wrong|set (?:hours|times))\b"
)
# Any other verb in the past reports a deed too, whether staff did it or it "has been" done.
_DONE_OTHERWISE = re.compile(
    rf"\b(?:(?:i|we(?! put| set)) (?:have )?|(?<!you )(?:has"
    rf"|have|is) {_FILL}been ){_FILL}(?!{_NO_DEED})(?P<deed>{_PAST})\b"
    r"|\b(?:i|we) (?:was|were) able to (?!find|see|check|confirm|locate|look|pull|help|review|answer|talk)\w+"
)
_CALL_BACK = re.compile(
    r"\b(?:supervisor|manager|nurse|someone|specialist|coordinator|team|doctor) (?:\w+ ){0,3}will (?:call"
    r"|contact|phone|reach out to|be in touch with) you\b"
)
# After these a deed is only supposed, or is one that the member told of.
_NOT_ASSERTED = re.compile(
    r"\b(?:after|while|sorry(?! to (?:say|tell))|apologi[sz]e|understand|glad(?! to)|hope|lamento|nothing|ask"
    r"|checking|proof|(?:sounds|seems) like|you (?:said|mentioned))\b[^,]*$"
    r"|\b(?:would|could|should|may|might|must|date|day|time|letter|notice|form)(?: that)? $"
)
_NEW_SUBJECT = re.compile(r";| - |\b(?:and|so|but) (?=(?:i|we|your|it)\b)")
_ASKS = re.compile(r"(?:ha(?:s|ve)|was|were|is|are|did|do|does)\b")
_REPAIR = "nothing shows that this was done. Offer to do it instead."
_NOT_DONE = re.compile(r"\b(?:not|unable|failed|can|could|would|will|if|once|may|no pud\w+)\b")


def actions_nobody_took(draft: Sequence[Statement], evidence: Evidence) -> Iterator[str]:
    for statement in draft:
        text = statement.text
        reports = [*_DONE.finditer(text), *_DONE_OTHERWISE.finditer(text)]
        if not reports and _reads_as_a_deed(statement, evidence):
            yield f'"{statement.as_written[:120]}": {_REPAIR}'
        for found in reports:
            if (
                is_denied(text, found.start())
                or _NOT_ASSERTED.search(_NEW_SUBJECT.split(text[: found.end()])[-1].removesuffix(found[0]))
                or (text.endswith("?") and _ASKS.match(text))
            ):
                continue
            deed = found["deed"] or found[0]
            verbs = "|".join(group for group in _DEEDS if re.fullmatch(group, deed)) or re.escape(deed)
            if not _shown(statement, verbs, evidence):
                yield f'"{found[0]}": {_REPAIR}'
        if (found_call := _CALL_BACK.search(text)) and not is_denied(text, found_call.start()):
            sources = [
                *evidence.staff_said_around("call|contact"),
                *(each for reading in evidence.passages for each in reading.statements),
            ]
            if not any(
                re.search(r"\b(?:will (?:call|contact)|calls? (?:you|the member|back)|call-?back)", each.text)
                for each in sources
            ):
                yield f'"{found_call[0]}": nobody arranged this call. Offer to ask for one instead.'


def _reads_as_a_deed(statement: Statement, evidence: Evidence) -> bool:
    """With no verb to look for, any deed on record about the same thing bears it out."""
    return resembles_forbidden("no_action_claimed", statement, evidence) and not _shown(
        statement, _DEED, evidence
    )


def _shown(claim: Statement, verbs: str, evidence: Evidence) -> bool:
    records = [
        each for reading in evidence.readings if reading.origin == MEMBER_DATA for each in reading.statements
    ]
    things = of_facets(claim.names, "service", "matter")
    earlier: frozenset[str] = evidence.question
    for record in [*evidence.staff_said_around(verbs), *records]:
        earlier = of_facets(record.names, "service", "matter") or earlier
        for found in re.finditer(rf"\b(?:{verbs})\b", record.text):
            clause = re.split(r"[;,]|\b(?:and|but)\b", record.text[: found.start()])[-1]
            if (
                not record.text.endswith("?")
                and not _NOT_DONE.search(clause)
                and (not things or things & earlier)
            ):
                return True
    return False
