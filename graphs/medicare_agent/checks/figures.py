"""Finds the figures in a normalised sentence, each in a form that is equal for equal meanings."""

import re
from typing import NamedTuple

from medicare_agent.checks.readers import READERS, SHARE, UNIT, as_number, hours_in


class Figure(NamedTuple):
    kind: str
    value: str
    start: int
    end: int


# A figure of one of these kinds could be given in place of the other.
PEER_KINDS = {"money": "percent", "percent": "money", "opening": "time", "time": "opening"}
# Five business days are a week.
_IN_WEEKS = {"120 business": "168", "240 business": "336", "168-240 business": "168-336"}
_COMPILED = [(kind, re.compile(pattern), value) for kind, pattern, value in READERS]
_LEADS_A_VALUE = re.compile(r"\b(?:within|in|or|and|is|are|be|with|takes?|costs?|just|only|versus) $")
_UNIT_LEFT_OUT = re.compile(r"[.,;]|$| (?:if|for|at|when|with|in|on)\b")
_PRICED = re.compile(rf"(?:{SHARE}|allowance) (?:is|of|es de|de|will be)(?: just| only)? $")


def find_figures(text: str) -> list[Figure]:
    figures = []
    left = text
    for kind, pattern, value in _COMPILED:
        for found in pattern.finditer(left):
            start, end = found.span()
            left = left[:start] + "\0" * (end - start) + left[end:]
            if kind == "number" and _PRICED.search(text, max(0, start - 40), start):
                figures.append(Figure("money", value(found), start, end))
            elif kind:
                figures.append(Figure(kind, value(found), start, end))
    figures.sort(key=lambda figure: figure.start)
    for at, figure in enumerate(figures):
        if at and figure.kind == "number":
            # In "nine dollars for thirty days, or sixteen", the days only qualify the price.
            qualifies = at > 1 and text[figures[at - 2].end : figures[at - 1].start] in (" for ", " for a ")
            figures[at] = _with_unit_of(figures[at - 1 - qualifies], figure, text)
    return figures


def _with_unit_of(earlier: Figure, number: Figure, text: str) -> Figure:
    """In "new orders take 12 days, and refills 5", the 5 is days too."""
    if number.value == "1" or not _UNIT_LEFT_OUT.match(text, number.end):
        return number
    if not _LEADS_A_VALUE.search(text, earlier.end, number.start):
        return number
    if earlier.kind == "money" and re.search("dol+ar", text[earlier.start : earlier.end]):
        return number._replace(kind="money")
    unit = re.search(rf"\d[- ](?:\w+ )?({UNIT})", text[earlier.start : earlier.end])
    if earlier.kind == "span" and unit:
        business = " business" if earlier.value.endswith("business") else ""
        return number._replace(kind="span", value=as_number(number.value, hours_in(unit[1])) + business)
    return number


def stands_in(claimed: Figure, source: Figure) -> bool:
    """Whether the source's figure says at least what the claimed one does."""
    if claimed.kind == "number":
        units = ("day", "week", "month") if source.kind == "span" else ()
        values = {claimed.value, *(as_number(claimed.value, hours_in(unit)) for unit in units)}
        return not values.isdisjoint(re.split("[-/ ]", source.value))
    if claimed.kind == "count" and source.kind == "number":
        return claimed.value == source.value
    if claimed.kind == "days" and source.kind == "opening":
        return True
    if claimed.kind != source.kind:
        return False
    if claimed.value == source.value:
        return True
    if claimed.kind == "address":
        return source.value.startswith(claimed.value + "/")
    if claimed.kind == "phone":
        return len(claimed.value) == 7 and source.value.endswith(claimed.value)
    if claimed.kind == "days":
        return source.value[0] <= claimed.value[0] and claimed.value[-1] <= source.value[-1]
    if claimed.kind == "date":
        return claimed.value.startswith("/") and source.value.endswith(claimed.value)
    if claimed.kind == "distance":
        return claimed.value == str(round(float(source.value)))
    if claimed.kind == "span":
        # "Within 10 days" is true of "7 to 10 days", and "within 7 days" is not.
        longest = source.value.rpartition("-")[2]
        return claimed.value in (longest, _IN_WEEKS.get(source.value))
    return False


def are_peers(one: Figure, other: Figure) -> bool:
    return other.kind in (one.kind, PEER_KINDS.get(one.kind))
