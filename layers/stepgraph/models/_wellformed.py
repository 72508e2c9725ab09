"""Whether a key or an address was pasted whole. A client would fail on one without naming the setting."""

from urllib.parse import urlsplit


def is_key(key: str) -> bool:
    return key.isascii() and key.isprintable()


def is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        complete = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return complete and not set(url) & set(" <>{}\"'") and not parts.path.startswith("//")
