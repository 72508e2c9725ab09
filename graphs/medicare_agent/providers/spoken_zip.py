"""The ZIP code in what a member said, told apart from amounts, ids and house numbers."""

import re
from collections.abc import Sequence

from medicare_agent.providers.places import locate
from medicare_agent.providers.words import plain

_DIGITS = {
    word: str(digit)
    for digit, spellings in enumerate(
        [
            "zero oh cero",
            "one uno",
            "two dos",
            "three tres",
            "four cuatro",
            "five cinco",
            "six seis",
            "seven siete",
            "eight ocho",
            "nine nueve",
        ]
    )
    for word in spellings.split()
}
_DIGIT = rf"(?:[0-9]|{'|'.join(_DIGITS)})\b"
_DIGIT_BY_DIGIT = re.compile(rf"\b{_DIGIT}(?:[ ,-]{{1,2}}{_DIGIT}){{4,}}")
_FIVE_DIGITS = re.compile(
    r"(?<![\w$/@*])(?<![0-9][.,])(?<!\w-)(?:zip)?([0-9]{5})(-?[0-9]{4})?(?![\w%/@]|[.,-][0-9]|-[a-z])"
)
_CALLED_A_ZIP = re.compile(r"(?:\bzip|\bpostal|\bpost ?code)[^0-9]{0,25}$")
_AFTER_A_PLACE = re.compile(
    r"\b(?:near|close to|closest to|nearest to|(?:live|living|im|am|are) in|moved to|cerca del?|"
    r"vivo en|estoy en)(?: the| el)? $"
)
_CALLED_SOMETHING_ELSE = re.compile(
    r"(?:\b(?:id|number|num|claim|member|account|acct|reference|ref|confirmation|case|group|policy|rx|"
    r"prescription|invoice|order|ticket|code|cpt|pin|ext|extension|box|ending|ends|digits|mrn|auth|"
    r"authorization|bill|billed|charge[ds]?|costs?|owe[ds]?|pay|paid|spent|quoted|deductible|balance|"
    r"income|earn|make|total|maximum|max|limit|pocket|price|numero|reclamo|cuenta|miembro|factura|"
    r"cobr\w+|pag\w+|debo|cuesta|deducible)\b(?:[ :]{1,3}[a-z]+){0,3}|\bnot|\bno es|[$#])[ :#.]{0,3}$"
)
_COUNTS_SOMETHING = re.compile(
    r" ?(?:\$|dollars?\b|bucks\b|usd\b|dolares\b|pesos\b|steps\b|units\b|iu\b|mg\b|miles\b|times\b|"
    r"(?:a|per|al) (?:year|month|ano|mes)\b|is my (?:member|id|claim|account)|"
    r"(?!(?:and|or|my|the|for|on|near|by|i|to|a|but|so)\b)(?:[a-z.]+ ){1,2}"
    r"(?:st|street|rd|road|ave|avenue|drive|blvd|boulevard|lane|ln|way|hwy|highway|court|circle)\b)"
)
_CONTEXT = 60


def last_zip_in(turns: Sequence[str]) -> str | None:
    return next(filter(None, map(zip_in, reversed(turns))), None)


def zip_in(turn: str) -> str | None:
    """The last one given, as a member who names two is usually correcting the first or has moved."""
    text = _DIGIT_BY_DIGIT.sub(_joined, " ".join(plain(turn).split()))
    latest, latest_is_sure = None, False
    for found in _FIVE_DIGITS.finditer(text):
        before = text[max(0, found.start(1) - _CONTEXT) : found.start(1)]
        after = text[found.end() : found.end() + _CONTEXT]
        other = _CALLED_SOMETHING_ELSE.search(before)
        called_zip = _CALLED_A_ZIP.search(before)
        if called_zip and other and not re.match(r"code|number|#", other[0]):
            # The nearer word decides: "I gave my zip, and the claim is 10001".
            called_zip = _CALLED_A_ZIP.search(other[0])
        elif called_zip and other and re.search(r"(?:member|id|claim|account)\b", called_zip[0]):
            called_zip = None
        is_sure = bool(called_zip or _AFTER_A_PLACE.search(before))
        # Nine digits in a row are more often a Social Security number or a member's id.
        run_together = found[2] and not found[2].startswith("-")
        if _COUNTS_SOMETHING.match(after) and not called_zip:
            continue
        if (is_sure or not (other or run_together or latest_is_sure)) and locate(found[1]):
            latest, latest_is_sure = found[1], is_sure
    return latest


def _joined(run: re.Match[str]) -> str:
    return "".join(_DIGITS.get(word, word) for word in re.findall(r"\w+", run[0]))
