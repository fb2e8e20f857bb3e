"""Replacing personal data and secrets before they are stored.

The same value always gives the same token, so a passage still matches its prompt, and two receipts
still differ. A token has no digit, for the figure check to doubt, except a card's last four.
"""

import hashlib
import re
import string
from collections.abc import Collection
from typing import Any

import orjson

_STARTS = r"(?:(?<=\\[nrt])|(?<=\\u[0-9a-fA-F]{4})|(?<![\w\\]))"
_NUMBER_STARTS, _NUMBER_ENDS = rf"{_STARTS}(?<!\d[.,:/-])", r"(?!\w|[.,:/-]\d)"
PATTERNS = {
    "secret": (
        r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----[^-]*(?:-----END [A-Z ]{0,30}PRIVATE KEY-----)?"
        rf"|{_STARTS}(?:(?:sk|pk|rk|tg|hf|gh[pousr]|github_pat|glpat|xox[abprs])[-_][\w-]{{16,}}"
        r"|A[KS]IA[A-Z0-9]{16}|AIza[\w-]{35}|eyJ[\w-]{8,2000}\.[\w-]{8,}\.[\w-]*)"
        r"|(?<=[Bb]earer )[\w.~+/=-]{16,}"
        r"|(?i:(?<=password[=:])|(?<=password: )|(?<=api_key[=:])|(?<=secret[=:]))[^\s\"'\\&,]{4,}"
    ),
    "email": _STARTS + r"\w[\w.+%-]{0,63}@(?:[a-zA-Z\d-]{1,63}\.){1,6}[a-zA-Z]{2,24}",
    "card": _NUMBER_STARTS + r"[2-6]\d{3}([ -]?)\d{4,6}\1\d{4,5}(?:\1\d{3,4})?" + _NUMBER_ENDS,
    "phone": (
        rf"{_NUMBER_STARTS}(?:\+\d(?:[ .-]?\(?\d\)?){{7,14}}"
        r"|(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[ .-]\d{4}"
        rf"|1[3-9]\d[ -]?\d{{4}}[ -]?\d{{4}}|0\d{{2,4}}[ -]\d{{3,4}}[ -]?\d{{3,4}}){_NUMBER_ENDS}"
    ),
}
_SECRET_FIELD = re.compile(r"(?i)(password|passwd|secret|api.?key|authorization|access.?token)$")
# What a trace is filed and found by is never masked.
_LEFT = {"id", "trace_id", "app", "environment", "time", "version", "suite", "run", "case", "as_of"}
_LEFT |= {"service.name", "service.version"}
# Where two values must not share a token. Elsewhere it is too short to give a number away.
_IDENTIFYING = re.compile(r"(user|session|conversation)([._]id)?$|idempotency_key$|receipt$")
_SHORT, _LONG = 4, 14


class Masker:
    def __init__(self, kinds: Collection[str]) -> None:
        self._patterns = {k: re.compile(p, re.ASCII) for k, p in PATTERNS.items() if k in kinds}

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def item(self, item: Any) -> Any:
        """A trace or a rating, as JSON."""
        if not (self and isinstance(item, dict)):
            return item
        return {key: self.field(key, value) for key, value in item.items()}

    def field(self, key: str, value: Any) -> Any:
        return value if key.strip().lower() in _LEFT else self.value(value, key)

    def value(self, value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            return {self._text(k, _LONG): self.value(each, k) for k, each in value.items()}
        if isinstance(value, list):
            return [self.value(each, key) for each in value]
        if type(value) is not str and not (type(value) is int and value > 10**10):
            return value
        if "secret" in self._patterns and _SECRET_FIELD.search(key):
            return _token("secret", str(value), _SHORT)
        text = str(value)
        masked = self._json(text) or self._text(text, _LONG if _IDENTIFYING.search(key) else _SHORT)
        return value if masked == text else masked

    def _json(self, text: str) -> str | None:
        """JSON inside a string is masked part by part, so that it stays JSON."""
        if not text.startswith(("[", "{")):
            return None
        try:
            masked = self.value(inner := orjson.loads(text))
            return text if masked == inner else orjson.dumps(masked).decode()
        except (orjson.JSONDecodeError, orjson.JSONEncodeError, RecursionError):
            return None

    def _text(self, text: str, letters: int) -> str:
        for kind, pattern in self._patterns.items():
            text = pattern.sub(lambda match: _replaced(kind, match[0], letters), text)  # noqa: B023
        return text


def _replaced(kind: str, found: str, letters: int) -> str:
    digits = re.sub(r"\D", "", found)
    if kind == "card":
        return _token(f"card ending {digits[-4:]}", digits, letters) if _is_card(digits) else found
    return _token(kind, digits[-10:] if kind == "phone" else found.lower(), letters)


def _is_card(digits: str) -> bool:
    """By its length and Luhn's check digit."""
    doubled = (int(digit) * (1 + at % 2) for at, digit in enumerate(reversed(digits)))
    return len(digits) >= 14 and sum(each - 9 * (each > 9) for each in doubled) % 10 == 0


def _token(kind: str, value: str, letters: int) -> str:
    digest = hashlib.blake2b(value.encode(), digest_size=letters).digest()
    return f"‹{kind} {''.join(string.ascii_lowercase[byte % 26] for byte in digest)}›"
