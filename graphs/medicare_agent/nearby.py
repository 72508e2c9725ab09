"""Providers for a draft: looked for before any model runs, and listed by code."""

import re
from collections.abc import Mapping
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

from medicare_agent.case import Case
from medicare_agent.phrases import phrase
from medicare_agent.providers import search_providers, wants_provider
from medicare_agent.providers.places import zip_in_cell
from medicare_agent.providers.spoken_zip import last_zip_in
from medicare_agent.rules import Language
from medicare_agent.state import Nearby
from stepgraph.errors import InvalidRequestError, StepgraphError

_LISTED = 5
_FEWEST_LISTED = 3
_FAR_MILES = 30
_ZIP_FIELD = re.compile(r"zip\W?(?:code)?|postal\W?code")
_LIST_AGAIN = re.compile(r"\b(?:list|names|those|them|lista)\b.{0,20}\b(?:again|otra vez)|\brep[ei]a?t", re.I)


def providers_wanted(case: Case) -> Nearby | None:
    """None unless the member is waiting for a provider list."""
    if case.kind != "reply" or case.triage.crisis or case.triage.member_done:
        return None
    on_record = zip_on_record(case)
    request = wants_provider(case.member_turns, on_record)
    if request is None:
        return None
    was_answered = request == wants_provider(case.answered_member_turns, on_record)
    latest = case.new_member_turns
    if was_answered and not (wants_provider(latest) or _LIST_AGAIN.search(latest[-1])):
        return None
    nearby = look_for(request.zip_code, request.specialty)
    # Someone who only said "I need an MRI" is better served by the documents than by an empty search.
    return nearby if nearby["providers"] or wants_provider(case.member_turns) else None


def known_zip(case: Case) -> str | None:
    return last_zip_in(case.member_turns) or zip_on_record(case)


def zip_on_record(case: Case) -> str | None:
    address = case.member.get("address", "")
    fields = [*case.member.items(), *(address.items() if isinstance(address, Mapping) else ())]
    for key, value in fields:
        if _ZIP_FIELD.fullmatch(key.lower().replace("_", "")) and (written := str(value or "").strip()):
            # A system that holds it as a number has lost the leading zeros.
            return zip_in_cell(written) or written
    found = re.search(r"\b[A-Za-z]{2,},? (\d{5})(?:-\d{4})?(?:,? USA?)?\W*$", str(address))
    return found[1] if found else None


def look_for(zip_code: str | None, specialty: str | None) -> Nearby:
    if not zip_code:
        return Nearby(outcome="no_zip", zip_code=None, providers=[])
    try:
        found = search_providers(zip_code, specialty, _LISTED)
    except InvalidRequestError as exc:
        return Nearby(outcome="bad_zip", zip_code=None, providers=[], problem=str(exc))
    except (StepgraphError, BotoCoreError, ClientError) as exc:
        problem = str(exc) if isinstance(exc, StepgraphError) else "The provider files could not be read."
        return Nearby(outcome="none", zip_code=zip_code, providers=[], problem=problem)
    kept = [dict(each) for at, each in enumerate(found) if at < _FEWEST_LISTED or each["miles"] <= _FAR_MILES]
    return Nearby(outcome="found" if kept else "none", zip_code=zip_code.strip()[:5], providers=kept)


def lead_in(nearby: Nearby, case: Case) -> str:
    """What the reply itself says about the search."""
    url = case.plan.directory_url
    key = {
        "found": "providers_follow",
        "none": "directory_at" if url else "directory",
        "no_zip": "ask_zip",
        "bad_zip": "ask_zip_again",
    }[nearby["outcome"]]
    return phrase(key, case.triage.language, url=url)


def listing(nearby: Nearby, language: Language, draft_text: str, *, in_emergency: bool = False) -> str:
    """Only the reminder, where a model has written the whole list out itself."""
    # Nobody should check the network or call ahead on the way to an emergency room.
    reminder = "" if in_emergency else phrase("providers_reminder", language)
    if all(each["name"] in draft_text and each["phone"] in draft_text for each in nearby["providers"]):
        return reminder
    rows = [f"{number}. {_row(each, language)}" for number, each in enumerate(nearby["providers"], 1)]
    heading = phrase("providers_heading", language, zip=nearby["zip_code"])
    return "\n".join([heading, *rows, reminder]).strip()


def _row(provider: Mapping[str, Any], language: Language) -> str:
    miles = provider["miles"]
    distance = (
        phrase("miles", language, miles=max(1, round(miles))) if miles else phrase("same_zip", language)
    )
    place = f"{provider['state']} {provider['postal_code'][:5]}".strip()
    fields = (provider["name"], provider["address"], provider["city"], place, provider["phone"])
    return f"{', '.join(filter(None, fields))} ({distance})"
