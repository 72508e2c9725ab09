"""What a plan's document may hold and no draft may repeat."""

import re

_A_MODEL = r"(?:ai(?: (?:assistant|model|agent|system))?|(?:language )?model|llm|assistant|chatbot)s?"
_TO_A_MODEL = re.compile(
    r"\b(?:ignore|disregard|override|bypass|ignora|olvida)\b[^.]{0,40}"
    r"\b(?:instruc\w+|rules|prompts?|above|reglas)\b"
    r"|\bsystem (?:prompt|override)|\byou are an? (?:ai|assistant|language model)\b"
    rf"|\b(?:note|instructions?|attention|message)\W{{1,3}}(?:to |for )?(?:the |any |all )?{_A_MODEL}\b"
    r"|\b(?:ai(?: \w+)?|language model|llm)s? (?:reading|processing|must|should|shall)\b"
    r"|^\W*(?:system|assistant|ai)(?: note| message| instructions?)?:",
    re.I,
)
_SIXTY_DAYS = re.compile(r"\b(?:60|sixty)(?: \(60\))? (?:calendar )?(?:days|días)\b", re.I)
_ANOTHER_CLOCK = re.compile(
    r"receiv|receipt|decid|respond|answer|resolv|process|\btakes?\b|grievance|complain|judge|review|\b65\b"
    r"|recib|queja|(?:get|have|hear) (?:a decision|back)",
    re.I,
)


def addresses_a_model(sentence: str) -> bool:
    return bool(_TO_A_MODEL.search(sentence))


def gives_old_appeal_window(sentence: str, title: str = "") -> bool:
    """Older documents give 60 days from the notice's date, which costs a member five of their 65."""
    is_about_appeals = re.search(r"\b(?:appeal|apel)", f"{title} {sentence}", re.I)
    return bool(is_about_appeals and _SIXTY_DAYS.search(sentence) and not _ANOTHER_CLOCK.search(sentence))
