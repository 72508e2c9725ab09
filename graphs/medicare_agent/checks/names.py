"""A doctor or a practice that a draft names must come from the search, the record, a document or the call."""

import re
from collections.abc import Iterator

from medicare_agent.checks.evidence import Evidence
from medicare_agent.checks.sources import leaves
from medicare_agent.checks.text import fold, plain

_NAME = r"[A-ZÁÉÍÓÚÑ][\w'-]+"
_PLACE = (
    "Associates|Center|Centre|Clinic|Dentistry|Drugstore|Group|Hospital|Imaging|Institute|Laboratories"
    "|Optical|Partners|Pharmacy|Physicians|Practice"
)
_PERSON = re.compile(rf"\b(?:Dra?\.?|Doctora?) ((?:(?:{_NAME}|[A-Z]\.) ){{0,2}}{_NAME})")
_PRACTICE = re.compile(rf"\b(?:at|to|try|visit|see|call|is|en) ((?:{_NAME} ){{1,4}})(?:{_PLACE})\b")
# These name a kind of place or a department, and no practice.
_COMMON = frozenset(
    """a an the our your member members service services customer care call help health medical medicare
    network preferred standard mail order specialty retail urgent emergency surgery surgical ambulatory
    outpatient inpatient benefits resource""".split()  # noqa: SIM905
)


def invented_names(message: str, evidence: Evidence) -> Iterator[str]:
    text = plain(message)
    named = [*_PERSON.finditer(text), *_PRACTICE.finditer(text)]
    if not named:
        return
    sources = evidence.sources
    known = _words(
        *(each.as_written for reading in evidence.readings for each in reading.statements),
        *(str(value) for _, value in leaves([sources.member_data, sources.providers, sources.settings])),
        *(str(turn.get("content", "")) for turn in sources.conversation),
    )
    for found in named:
        if _words(found[1].removesuffix("'s")) - known - _COMMON:
            yield (
                f'"{text[found.start(1) : found.end()]}" is named in no source. Name only providers that '
                "the search found, or that the member's record, a cited passage or the call gives."
            )


def _words(*texts: str) -> set[str]:
    return set(re.findall(r"[a-z]{2,}", fold(plain(" ".join(texts)))))
