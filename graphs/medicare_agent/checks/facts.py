"""Ties each figure to what it is about, by the words of its own clause first and its surroundings second."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from medicare_agent.checks.clauses import cuts_around
from medicare_agent.checks.figures import Figure, are_peers, find_figures
from medicare_agent.checks.roles import ONE_AT_A_TIME, roles
from medicare_agent.checks.statements import Statement
from medicare_agent.checks.terms import Term, facet, names_in, of_facets

# "With a referral from your primary doctor" and "waived if admitted" name something beside the subject.
_ASIDE = re.compile(
    r"\b(?:from|by|unlike|than|unless|ask|after|following|without|despues de|tras|de su)"
    r"(?: (?:your|an?|the|su|1|la|el))?(?: \w+)? $"
)
_AFTER = re.compile(r"\b(?:after|once|despues del?)(?: [a-z]+){0,5} $")
_LENGTH = re.compile(r"supply|\d for \d|suministro|\b(?:days|dias?) \d|\b(?:first|primeros) \d")
_NEW_CHARGE = re.compile(r"\b(?:then|after|limit|maximum|cap|pay|costs?|is|are|luego|despues|paga)\b")
_CONTRAST = re.compile(
    r"\W*(?:instead of|rather than|versus|vs|compared|otherwise|while|whereas|mientras)\b|.*\b(?:outside"
    r"|out of|fuera|if not|if \w+ (?:is|does|do) not)\b"
)
_STARTS_AFRESH = re.compile(r", and there (?:is|are)\b")
# ", and a video chat is $5" may have left the earlier subject for one that the vocabulary lacks.
_OWN_SUBJECT = re.compile(r", (?:and|but|while|whereas) an? (?:[a-z-]+ ){1,3}(?:is|costs?|would)\b")
_FEW_WORDS = re.compile(r" ?(?:[a-z-]+ ){0,4}")
_MAX_FIGURES_TOLD_APART = 24
_CARRIED_ON = ("service", "item", "matter", "window", "tier", "line", "year", "part")


@dataclass(frozen=True)
class Fact:
    figure: Figure
    statement: Statement
    clause: str
    # From the figure's clause, or from the rest of its sentence for a facet that the clause leaves out.
    own: frozenset[str]
    # From headings and the sentences before.
    around: frozenset[str]
    origin: str
    # From the figure's clause alone.
    stated: frozenset[str] = frozenset()
    # For a draft's figure, all that the draft and the member's question name.
    in_play: frozenset[str] = frozenset()

    @cached_property
    def shown(self) -> str:
        return self.statement.text[self.figure.start : self.figure.end].strip()

    def about(self, name: str) -> frozenset[str]:
        return self.by_facet.get(name, frozenset())

    @cached_property
    def by_facet(self) -> dict[str, frozenset[str]]:
        grouped: dict[str, set[str]] = {}
        for name in _filled(self.own, self.around):
            grouped.setdefault(facet(name), set()).add(name)
        return {name: frozenset(names) for name, names in grouped.items() if name}

    @cached_property
    def words(self) -> frozenset[str]:
        """Those of its own names that the vocabulary does not know."""
        return of_facets(self.own, "")

    @cached_property
    def subject(self) -> frozenset[str]:
        return of_facets(self.own, "", "service", "item")

    @cached_property
    def spellings(self) -> frozenset[str]:
        """How the long words of its clause begin, which ties "wellness reward" to "wellness visit"."""
        return frozenset(re.findall(r"\b[a-z]{6}", self.clause))

    @cached_property
    def beside(self) -> frozenset[str]:
        """Its own names that stand closest to the figure."""
        terms = [term for term in self.statement.terms if term.name in self.own]
        before = [term.name for term in terms if term.start < self.figure.start]
        return frozenset(before[-2:] + [term.name for term in terms[len(before) :][:1]])

    @cached_property
    def wording(self) -> frozenset[tuple[int, str]]:
        """The very words before and after the figure, as "within" and "of"."""
        text = self.statement.text
        before = text[: self.figure.start].rstrip().rpartition(" ")[2]
        after = text[self.figure.end :].lstrip().partition(" ")[0].rstrip(".,;")
        return frozenset(each for each in enumerate((before, after)) if each[1].isalpha())

    @cached_property
    def context(self) -> frozenset[str]:
        return self.own | self.around | self.statement.names

    @cached_property
    def companions(self) -> frozenset[tuple[str, str]]:
        """The other figures of its sentence."""
        return frozenset(each[:2] for each in self.statement.figures) - {self.figure[:2]}

    @cached_property
    def in_clause(self) -> frozenset[tuple[str, str]]:
        start = self.statement.text.rfind(self.clause, 0, self.figure.start + len(self.clause))
        return frozenset(
            each[:2] for each in self.statement.figures if start <= each.start < start + len(self.clause)
        )


def find_facts(
    statements: Sequence[Statement], origin: str, opening: frozenset[str] = frozenset()
) -> list[Fact]:
    facts = []
    carried = of_facets(opening, *_CARRIED_ON)
    lead = ""
    for statement in statements:
        if not statement.follows_on:
            stands_alone = statement.lead != lead or ": " in statement.text
            carried = frozenset() if stands_alone else of_facets(carried, "service", "matter")
        lead = statement.lead
        if statement.figures:
            above = _filled(_heading(statement.lead), _heading(statement.title))
            around = above | carried if statement.follows_on else _filled(above, carried)
            crowded = len(statement.figures) > _MAX_FIGURES_TOLD_APART
            facts += [
                Fact(figure, statement, statement.text, statement.names, around, origin, statement.names)
                if crowded or figure.kind in ("number", "year")
                else _fact(statement, figure, around, origin)
                for figure in statement.figures
            ]
        named = {term.name for term in statement.terms if not _is_aside(statement.text, term)}
        named |= _year_and_length(statement.text, statement.figures)
        latest = of_facets(named, *_CARRIED_ON, "speed", "network")
        if of_facets(latest, "service") - carried:
            carried -= of_facets(carried, "item", "tier")
        carried = _filled(latest, of_facets(carried, *_CARRIED_ON))
    return facts


def _heading(text: str) -> frozenset[str]:
    names = names_in(text) | _year_and_length(text, find_figures(text) if re.search(r"\d", text) else [])
    return names - of_facets(names, "turn", "payer")


def _year_and_length(text: str, figures: Sequence[Figure]) -> frozenset[str]:
    """The year and the length (of a supply or a stay) that a price is given for."""
    years = {f"year:{figure.value}" for figure in figures if figure.kind == "year"}
    spans = [
        figure
        for figure in figures
        if figure.kind == "span" and _LENGTH.search(text[max(0, figure.start - 10) : figure.end + 12])
    ]
    days = {f"{float(hours) / 24:g}" for span in spans for hours in span.value.split()[0].split("-")}
    return frozenset(years | {f"length:{count}_days" for count in days})


def _filled(names: frozenset[str], fallback: frozenset[str]) -> frozenset[str]:
    taken = {facet(name) for name in names} - {""}
    return names | {name for name in fallback if facet(name) not in taken}


def _fact(statement: Statement, figure: Figure, around: frozenset[str], origin: str) -> Fact:
    text = statement.text
    clauses = list(pairwise([0, *cuts_around(statement, figure), len(text)]))
    terms = [[term for term in statement.terms if start <= term.start < end] for start, end in clauses]
    figures = [[each for each in statement.figures if start <= each.start < end] for start, end in clauses]
    names = [
        _subjects(text, each) | _year_and_length(text, found)
        for each, found in zip(terms, figures, strict=True)
    ]
    at = next(at for at, found in enumerate(figures) if figure in found)
    clause = text[slice(*clauses[at])]
    stated = own = _own(statement, figure, names[at], terms[at], figures[at])
    for other in [*range(at - 1, -1, -1), *range(at + 1, len(clauses))]:
        has_peer = any(are_peers(each, figure) for each in figures[other])
        shared = ["year"] if has_peer and other > at else ["matter", "window", "year"]
        if other < at:
            shared += ["service", "line", "part"]
            if has_peer and _OWN_SUBJECT.match(clause) and of_facets(names[at], ""):
                around = _filled(of_facets(names[other], "service", "item"), around)
                continue
            if of_facets(own, "service") <= names[other]:
                shared += [] if _CONTRAST.match(clause) else ["tier", "network", "speed", "place", "pharmacy"]
                shared += [] if of_facets(own, "service") or _STARTS_AFRESH.match(clause) else ["item"]
            if has_peer and not _NEW_CHARGE.search(clause) and not of_facets(names[at], "service", "tier"):
                shared += ["measure"]
            if has_peer and figure.kind == "span":
                earlier = roles(statement, figures[other][-1], terms[other])
                own = _filled(own, earlier - {"turn:extension"})
        if not figures[other] and of_facets(own & names[other], "measure"):
            shared += ["period"]  # "..., and you get that allowance every year."
        own = _filled(own, of_facets(names[other], *shared))
        if not has_peer:
            around |= {name for name in names[other] if facet(name) in ("", "service")}
    return Fact(figure, statement, clause, own, around, origin, stated)


def _own(
    statement: Statement, figure: Figure, names: frozenset[str], terms: list[Term], figures: list[Figure]
) -> frozenset[str]:
    """Which of a clause's names are this figure's, given the clause's terms and figures."""
    own = names - of_facets(names, *ONE_AT_A_TIME) | roles(statement, figure, terms)
    measures = [term for term in terms if facet(term.name) == "measure" and term.name in own]
    if len({term.name for term in measures}) > 1:
        nearest = min(measures, key=lambda term: _gap(statement.text, figure, term))
        # "Part B" goes with the premium that it stands before.
        parts = {term.name for term in terms if facet(term.name) == "part" and term.end + 1 != nearest.start}
        own = own - of_facets(own, "measure") - parts | {nearest.name}
    periods = [term for term in terms if facet(term.name) == "period"]
    own -= of_facets(own, "period") - {
        term.name for term in periods if _is_period_of(statement.text, term, figure, figures)
    }
    if figure.kind == "span":
        own -= of_facets(own, "length", "period")
        own |= of_facets((term.name for term in terms if term.start == figure.end + 1), "period")
    return own


def _is_period_of(text: str, period: Term, figure: Figure, figures: list[Figure]) -> bool:
    """In "$15, up to 18 times a year", how often belongs to the figure that it follows."""
    before = [each for each in figures if each.start < period.start and each.kind in ("money", "count")]
    if before and _FEW_WORDS.fullmatch(text, min(before[-1].end, period.start), period.start):
        return before[-1] == figure
    is_opening = period.start < figure.start and text.count(" ", 0, period.start) <= 1
    return is_opening or not _gap(text, figure, period)[0]


def _gap(text: str, figure: Figure, term: Term) -> tuple[bool, int]:
    between = text[min(term.end, figure.end) : max(term.start, figure.start)]
    return "," in between, len(between)


def _is_aside(text: str, term: Term) -> bool:
    return facet(term.name) in ("service", "item") and bool(
        _ASIDE.search(text, max(0, term.start - 30), term.start)
    )


def _subjects(text: str, terms: list[Term]) -> frozenset[str]:
    # "$43 after the deductible" is no deductible.
    terms = [
        term
        for term in terms
        if term.name != "measure:deductible" or not _AFTER.search(text, max(0, term.start - 40), term.start)
    ]
    names = frozenset(term.name for term in terms if not _is_aside(text, term))
    return names if of_facets(names, "service") else frozenset(term.name for term in terms)
