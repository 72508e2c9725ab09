"""What the words right beside a figure say of it: who pays, who must act, and which end of a range it is."""

import re
from itertools import pairwise

from medicare_agent.checks.figures import Figure
from medicare_agent.checks.statements import Statement
from medicare_agent.checks.terms import Term, facet

# A clause may name several of each of these, and only the nearest is the figure's.
ONE_AT_A_TIME = ("turn", "payer", "device", "line", "progress")
_NEAREST = {
    "span": ["turn"],
    "money": ["payer", "progress"],
    "percent": ["payer"],
    "count": ["progress"],
    "phone": ["line", "device"],
}
_PAID_BY = {"measure:share": "payer:member", "measure:allowance": "payer:plan"}
_OF_A_WHOLE = re.compile(r"\b(?:of|towards?|de)(?: the| your| this \w+'s| sus?| l[ao]s)? $")
_STARTS = re.compile(
    r"\b(?:from|starts?|starting|begins?|beginning|opens?|between|del|desde|empieza|comienza)(?: on| at"
    r"| el)? $"
)
_ENDS = re.compile(r"(?:\b(?:to|through|until|ends?|closes?|al|hasta|termina)(?: on| at| el)? |-)$")
_EXTENDS = re.compile(
    r"\b(?:exten\w+|prorrog\w+|ampli\w+)(?: [a-z]+){0,5} $|\b(?:another|additional|extra|further|add"
    r"|otros)(?: up to)? $"
)
_EXTENSION = re.compile(
    r"(?: days?| dias)? ?(?:more(?! than)|extra|additional|longer(?! than)|later if|extension|mas"
    r"|adicionales)\b"
)
_APIECE = re.compile(r" (?:each|apiece)(?=[,.]| for| and| or)")
_RANGE = re.compile(r" ?(?:-|to|through|thru|until|and|al?|hasta)(?: el| las?)? ?")
# What a length of time is for, by the words before it or else those after it.
_SENSES = {
    "supply": (r"suministro de(?: hasta)?|\d+ for", r"'?s?'? (?:supply|worth|fill|of (?:medic|insulin))"),
    "notice": (
        r"con(?: al menos)?",
        r"'?s?'? (?:of notice|ahead|beforehand|before|in advance|notice|prior|de anti|antes)",
    ),
    "interval": (r"every|cada", r" apart"),
    "term": (r"(?:good|valid) for|lasts|grace period of", r" (?:trial|warranty|grace)"),
    "wait": (r"within|takes?(?: up to| about)?|allow(?: up to| about)?|dentro de|plazo de", r" or less"),
}
_SENSE = [(name, re.compile(rf"\b(?:{one}) $"), re.compile(other)) for name, (one, other) in _SENSES.items()]


def roles(statement: Statement, figure: Figure, terms: list[Term]) -> frozenset[str]:
    """`terms` are those of the figure's clause."""
    text = statement.text
    names = _nearest(text, figure, terms)
    if figure.kind in ("date", "time"):
        return names | _place_in_range(statement, figure)
    if figure.kind == "money" and "service:hearing" in statement.names and _APIECE.match(text, figure.end):
        return names | {"each:ear"}
    if figure.kind != "span":
        return names
    if _is_extension(text, figure):
        return frozenset({"turn:extension"})
    for name, before, after in _SENSE:
        if before.search(text, max(0, figure.start - 30), figure.start) or after.match(text, figure.end):
            return names | {f"sense:{name}"}
    return names


def _place_in_range(statement: Statement, figure: Figure) -> frozenset[str]:
    text = statement.text
    last_end = None
    for one, other in pairwise(each for each in statement.figures if each.kind == figure.kind):
        if one == last_end or not _RANGE.fullmatch(text, one.end, other.start):
            continue
        last_end = other
        if figure in (one, other):
            edge = "edge:start" if figure == one else "edge:end"
            return frozenset({edge, f"range:{one.value}_to_{other.value}".replace(":00", "")})
    for name, pattern in (("edge:start", _STARTS), ("edge:end", _ENDS)):
        if pattern.search(text, max(0, figure.start - 20), figure.start):
            return frozenset({name})
    return frozenset()


def _is_extension(text: str, figure: Figure) -> bool:
    return bool(
        _EXTENDS.search(text, max(0, figure.start - 50), figure.start)
        or _EXTENSION.match(text, figure.end)
        or re.search(r"(?<!or )\b(?:more|extra|additional)\b", text[figure.start : figure.end])
    )


def _nearest(text: str, figure: Figure, terms: list[Term]) -> frozenset[str]:
    def distance(term: Term) -> int:
        return figure.start - term.end if term.start < figure.start else 3 * (term.start - figure.end)

    def applies(term: Term) -> bool:
        if facet(term.name) == "device":
            return term.start < figure.start or text[figure.end : term.end + 1] == " (tty)"
        if facet(term.name) == "progress":
            # In "you have met $190 of $250", only the first is what was met.
            between = text[min(term.end, figure.end) : max(term.start, figure.start)]
            return len(between) < 25 and "$" not in between and not _OF_A_WHOLE.search(text[: figure.start])
        if facet(term.name) == "payer" and term.start > figure.start:
            return "," not in text[figure.end : term.start] and term.name != "payer:plan"
        # "The plan covers up to $700" says who pays. "The plan covers a visit for $35" does not.
        return term.name != "payer:plan" or 0 <= figure.start - term.end <= 10

    chosen = set()
    for name in _NEAREST.get(figure.kind, ["line"]):
        found = [term for term in terms if facet(term.name) == name and applies(term)]
        if name == "payer":
            measures = [term for term in terms if term.name in _PAID_BY and distance(term) < 20]
            # Under a column called "Allowance or copay", the cell's own word decides: "$300 allowance".
            measures = [term for term in measures if term.start == figure.end + 1] or measures
            found += [term._replace(name=_PAID_BY[term.name]) for term in measures]
            # Of a half or of nothing, it is the same whoever is said to pay.
            found = [] if figure.value == "0" or figure[:2] == ("percent", "50") else found
        if found:
            chosen.add(min(found, key=distance).name)
    return frozenset(chosen)
