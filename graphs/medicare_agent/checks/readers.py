"""The ways that figures are written, in English and Spanish, and the value of each."""

import calendar
import re
from collections.abc import Callable

_MONTHS = [
    "jan(?:uary)?|enero",
    "feb(?:ruary)?|febrero",
    "mar(?:ch)?|marzo",
    "apr(?:il)?|abril",
    "mayo?",
    "june?|junio",
    "july?|julio",
    "aug(?:ust)?|agosto",
    "sept?(?:ember)?|septiembre",
    "oct(?:ober)?|octubre",
    "nov(?:ember)?|noviembre",
    "dec(?:ember)?|diciembre",
]
_WEEKDAYS = [
    "mon(?:days?)?|lunes",
    "tue(?:sdays?)?|martes",
    "wed(?:nesdays?)?|miercoles",
    "thu(?:rsdays?)?|jueves",
    "fri(?:days?)?|viernes",
    "sat(?:urdays?)?|sabados?",
    "sun(?:days?)?|domingos?",
]
_HOURS_IN = {"min": 1 / 60, "h": 1, "d": 24, "n": 24, "w": 168, "s": 168, "m": 720, "y": 8640, "a": 8640}
_KEYPAD = str.maketrans("abcdefghijklmnopqrstuvwxyz", "22233344455566677778889999")
_MONTH = f"(?:{'|'.join(_MONTHS)})"
_WEEKDAY = f"(?:{'|'.join(_WEEKDAYS)})"
_N = r"\d{1,9}(?:,\d{3}){0,3}(?:\.\d{1,3})?"
_TO = r" ?(?:-|to|through|thru|a|al|hasta) ?"
_NTH = r"(?:st|nd|rd|th)?"
UNIT = (
    r"(?:minutes?|minutos?|hours?|hrs?|horas?|days?|dias?|nights?|weeks?|semanas?|months?|mes(?:es)?"
    r"|years?|anos?)"
)
_COUNTED = (
    r"(?:visit|trip|ride|meal|cleaning|exam|session|pair|time|treatment|aid|set|checkup|refill|order"
    r"|class|kit"
    r"|change"
    r"|visita|viaje|traslado|comida|limpieza|examen|sesion|par|vez|vec|audifono|consulta|tratamiento)(?:e?s)?"
)
# After these words "a year" is a length of time. Elsewhere it says how often.
_LEADS_A_SPAN = "|".join(
    rf"(?<=\b{words} )"
    for words in (
        *("within", "about", "takes", "take", "up to", "for", "have", "has", "least", "period of", "allow"),
        *("lasts", "arrives in", "arrive in"),
    )
)
SHARE = r"(?:co-?pay(?:ment)?s?|coinsurance|deductible|premium|copagos?|deducible|prima)"


def as_number(text: str, times: float = 1) -> str:
    return f"{float(text.replace(',', '')) * times:.2f}".rstrip("0").rstrip(".")


def _index(names: list[str], word: str) -> int:
    return next(at for at, name in enumerate(names, 1) if re.fullmatch(name, word))


def _address(found: re.Match[str]) -> str:
    return re.sub(r"^(?:https?://)?(?:www\.)?", "", found[0]).rstrip("/")


def _phone(found: re.Match[str]) -> str:
    digits = re.sub(r"\D", "", found[0].translate(_KEYPAD))
    return digits.removeprefix("1")[:10] if len(digits) > 7 else digits


def hours_in(unit: str) -> float:
    return _HOURS_IN["min" if unit.startswith("min") else unit[0]]


def _span(found: re.Match[str]) -> str:
    hours = hours_in(found["unit"])
    counts = [count for count in (found["low"], found["high"] or "1") if count]
    counts = ["2", "5"] if found["few"] or found["several"] else counts
    ends = [as_number("360" if count == "365" else count, hours) for count in counts]
    return "-".join(ends) + (" business" if re.search("business|working|habil|laborable", found[0]) else "")


def _last_day(found: re.Match[str]) -> str:
    month = _index(_MONTHS, found[1])
    return f"{month}/{calendar.monthrange(2001, month)[1]}"


def _clock(hour: str, minute: str | None, half: str) -> str:
    return f"{int(hour) % 12 + (12 if half[0] in 'ptn' or half[0] == 'e' else 0)}:{minute or '00'}"


# In order: each pattern sees only what the earlier ones left. A kind of "" drops the text.
READERS: list[tuple[str, str, Callable[[re.Match[str]], str]]] = [
    (
        "address",
        r"(?<![\w.@-])(?:https?://[\w.-]{1,99}\w|(?:[\w.+-]{1,64}@)?(?:[a-z\d-]{1,63}\.){1,5}"
        r"(?:com|org|gov|net|edu|us|info|health|care|io|co|app|biz|example|test|invalid|ly"
        r"|me)\b)(?:/[\w/.#?=&%~-]*[\w/])?",
        _address,
    ),
    ("phone", r"\b1[-. ]8\d\d[-. ](?=[a-z\d-]{0,6}[a-z])[a-z\d](?:-?[a-z\d]){6,9}\b", _phone),
    ("phone", r"(?<![\d$])(?:\+?1[-. ]?)?\(?\d{3}\)?[-. ]{0,2}\d{3}[-. ]?\d{4}\b|\b\d{3}-\d{4}\b", _phone),
    ("phone", r"(?<![$\d,.-])\b[2-9](?:11|-1-1)\b(?! dol|,\d)|(?<![$\d,.-])\b9-?8-?8\b(?! dol)", _phone),
    (
        "",
        r"\b(?:tiers?|nivel(?:es)?) ?\d(?:(?:,| and| or| y|, and| to| through|-) ?\d\b(?![\d%]))*|^\d[.)] ",
        str,
    ),
    (
        "opening",
        r"\b24 ?/ ?7\b|\b24 (?:hours a day|horas (?:al|del) dia)(?:,? (?:and |y )?(?:los )?7 d\w+ (?:a"
        r"|de)(?: la)? \w+)?"
        r"|\b(?:around the clock|day (?:or|and) night|(?<!\bde )(?<!\ben )las 24 horas|24[- ]hour(?= nurse"
        r"| advice|(?: [a-z]+){0,2} (?:hot|help)?line))",
        lambda found: "always",
    ),
    ("", r"\b24[- ]hour(?= (?:\w+ )?care)|\b1 (?:day|dia) (?:at a time|a la vez|para otro)", str),
    ("days", r"\b([56]) days a week", lambda found: f"1-{found[1]}"),
    (
        "days",
        r"\b7 (?:days a week|dias (?:a|de) la semana)|\bevery day of the week|\blos 7 dias(?=[.,])",
        lambda found: "1-7",
    ),
    ("days", r"\bweekdays\b", lambda found: "1-5"),
    (
        "days",
        rf"\b({_WEEKDAY}){_TO}({_WEEKDAY})\b",
        lambda found: f"{_index(_WEEKDAYS, found[1])}-{_index(_WEEKDAYS, found[2])}",
    ),
    ("days", rf"\b(?=\w{{5}}){_WEEKDAY}\b", lambda found: str(_index(_WEEKDAYS, found[0]))),
    (
        "time",
        r"\b(\d\d?)(?::(\d\d))? ?(?:([ap])\.? ?m\b\.?|(?:in the|at|de la) (morning|afternoon|evening|night"
        r"|manana|tarde|noche))",
        lambda found: _clock(found[1], found[2], found[3] or found[4].replace("afternoon", "p")),
    ),
    (
        "days",
        r"(?:(?<=\0 )|(?<=\0, ))(?:daily|every day)\b|\b(?:daily|every day)(?=,? (?:from )?\0)",
        lambda found: "1-7",
    ),
    ("time", r"\b(?:noon|mediodia)\b", lambda found: "12:00"),
    ("money", rf"\$ ?({_N})k\b", lambda found: as_number(found[1], 1000)),
    (
        "money",
        rf"\b({_N}) dol+ar\w* (?:and|con|y) (\d\d?) cent\w*",
        lambda found: as_number(f"{found[1]}.{found[2]:0>2}"),
    ),
    ("money", r"\b(\d{1,3})\.(\d{3}) dolares", lambda found: found[1] + found[2]),
    (
        "money",
        rf"(?:\$|\busd) ?({_N})(?: dol+ar\w*)?|\b({_N}) ?(?:dol+ar\w*|bucks|usd|\$(?!\d))",
        lambda found: as_number(found[1] or found[2]),
    ),
    ("money", r"\$(\.\d\d)\b", lambda found: as_number(found[1])),
    ("money", r"\b(\d\d?) (?:cents|centavos)\b", lambda found: as_number(found[1], 0.01)),
    (
        "",
        r"\b(?:not|never|no (?:es|son)) (?:\w+ )?(?:free|gratis|gratuit\w+)|toll[- ]free|feel free|\w-free"
        r"|free[- ](?:to|standing)\b|\b(?:plan|we|medicare) (?:(?:does|do|will) not pay anything"
        r"|pays? nothing)",
        str,
    ),
    (
        "money",
        r"\b(?:free(?: of charge)?|gratis|gratuit[oa]s?|complimentary|(?:(?<=is )|(?<=are ))on us"
        r"|(?:pay|owe|costs?)(?: you)? nothing"
        r"|nothing out of pocket|nothing(?= (?:if|after\w*|thereafter|from|for|by|at|when)\b)"
        r"|(?:(?<=and )|(?<=then ))nothing(?! (?:else|is|more|will)\b)|waived(?= if| when)"
        r"|not (?:have to )?(?:pay|owe|cost|be charged)(?: you)? (?:anything|a (?:thing|penny|cent|dime))"
        r"|not (?:be charged|charge(?: you)?)(?= for| an? fee|[.,])"
        r"|no (?:le )?(?:paga|cuesta|costara)\w* nada"
        r"|(?:no|without(?: any)?|0)[- ](?:extra |additional |added |late |out-of-pocket )?(?:cost|charge"
        r"|fee)"
        r"|(?:sin|no tienen?) (?:ningun )?(?:costo|cargo)|(?<=covered )(?:in full|at 100 ?(?:%|percent))"
        r"|fully(?= covered)"
        r"|(?:no|0|without an?|not (?:have to pay|have|pay|owe) an?y?|sin|no (?:hay|tienen?"
        r"|paga))(?= (?:monthly "
        rf"|annual |yearly |medical |plan |drug )*{SHARE}))\b",
        lambda found: "0",
    ),
    ("money", r"(?:(?<=plan pays )|(?<=we pay )|(?<=covered at ))100 ?(?:%|percent)", lambda found: "0"),
    ("percent", rf"\b({_N}) ?(?:%|percent\b|per cent\b)", lambda found: as_number(found[1])),
    (
        "percent",
        r"\b(?:half(?= (?:of )?the (?:cost|bill|price))|(?<=pay )half|(?<=pays )half|la mitad)\b",
        lambda found: "50",
    ),
    ("date", r"(?<=\b\d{4}-)(\d\d)-(\d\d)(?!\d)", lambda found: f"{int(found[1])}/{int(found[2])}"),
    ("date", r"\b(1[0-2]|0?[1-9])/([0-3]?\d)\b", lambda found: f"{int(found[1])}/{int(found[2])}"),
    (
        "date",
        rf"\b({_MONTH})\.? (?:the )?(\d\d?){_NTH}\b",
        lambda found: f"{_index(_MONTHS, found[1])}/{int(found[2])}",
    ),
    (
        "date",
        rf"\b(\d\d?){_NTH} (?:of |de |(?!may [a-z]))({_MONTH})\b",
        lambda found: f"{_index(_MONTHS, found[2])}/{int(found[1])}",
    ),
    (
        "date",
        r"(?<=the )(\d\d?)(?:st|nd|rd|th)(?= (?:day )?of (?:each|every|the)\b| (?:and|at|for|or|but|so)\b"
        r"|[.,]|$)",
        lambda found: f"/{found[1]}",
    ),
    ("date", r"\bfirst (?:3 months|quarter) of the year", lambda found: "3/31"),
    ("date", r"\b(?:rest|end) of the(?= (?:calendar |plan )?year)", lambda found: "12/31"),
    ("date", rf"\b(?:last day|end) (?:of|in) ({_MONTH})\b", _last_day),
    ("date", r"\b(?:dia )?(\d\d?)(?= de cada mes)", lambda found: f"/{found[1]}"),
    (
        "span",
        rf"(?<!-)\b(?:days?|dias?) (\d+)(?:(?:{_TO}| and )(?:day |dia )?(\d+))?\b",
        lambda found: "-".join(as_number(day, 24) for day in found.groups() if day),
    ),
    ("span", r"\b(\d{1,3})(?:st|nd|rd|th) day\b", lambda found: as_number(found[1], 24)),
    (
        "span",
        rf"\b(?:(?:(?P<low>{_N})(?:{_TO}| or | and | y | o ))?(?P<high>{_N})\)?"
        rf"|(?:{_LEADS_A_SPAN})(?:an?(?: (?P<few>few))?|(?P<several>several))"
        r"|first(?= year| month))"
        r"[- ](?:(?:business|working|calendar|(?:or )?more|full|whole|additional|extra|consecutive)[- ])?"
        rf"(?P<unit>{UNIT})\b"
        r"(?: habil(?:es)?| laborables?)?",
        _span,
    ),
    ("year", r"\b(?:19|20)\d\d\b(?![-,]\d{3})", lambda found: found[0]),
    ("distance", rf"\b({_N})[- ](?:miles?|millas?|mi)\b", lambda found: as_number(found[1])),
    (
        "count",
        rf"\b(\d{{1,3}}) (?=(?:(?!of |de |or |to |and |for |in |at )[a-z-]+ ){{0,3}}?{_COUNTED}\b)",
        lambda found: found[1],
    ),
    (
        "count",
        r"\b(\d{1,3}) (?=(?:[a-z-]+ ){1,3}(?:a|per|each|every) (?:year|month|quarter))",
        lambda found: found[1],
    ),
    ("count", r"\bonce(?= (?:a|per|every|each)\b)", lambda found: "1"),
    ("count", r"\b(?:unlimited|ilimitad[oa]s?)\b", lambda found: "unlimited"),
    ("number", rf"(?<![\w.])({_N}){_NTH}\b", lambda found: as_number(found[1])),
]
