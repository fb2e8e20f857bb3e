"""Replacing personal data and secrets before they are stored.

The same value always gives the same token, so a passage still matches its prompt, and two receipts
still differ. A token has no digit, for the figure check to doubt, except a card's last four.
"""

import hashlib
import re
import string
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from typing import Any

import orjson

# Text is often JSON or a repr inside a prompt, so a value may follow an escape, or hold one.
_STARTS = r"(?:(?<=\\[nrt])|(?<=\\u[0-9a-fA-F]{4})|(?<![\w\\]))"
_NUMBER_STARTS, _NUMBER_ENDS = rf"(?=[\d+(]){_STARTS}(?<!\d[.:-])", r"(?!\w|[.:-]\d)"
_ESCAPED_LETTER = r"\\u0(?:0[c-fC-F]|1[0-9a-fA-F])[0-9a-fA-F]"
_LETTER = rf"[\wÀ-ɏ]|{_ESCAPED_LETTER}"
_SECRET_NAME = r"(?i:password|passwd|secret|api.?key|access.?token)"
_QUOTE = r"(?:\\?[\"'])"
# Where a pattern has a named group, only that part of what it matches is replaced.
PATTERNS = {
    "secret": (
        r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----[^-]*(?:-----END [A-Z ]{0,30}PRIVATE KEY-----)?"
        rf"|{_STARTS}(?:(?:sk|pk|rk|tg|hf|gh[pousr]|github_pat|glpat|xox[abprs])[-_][\w-]{{16,}}"
        r"|A[KS]IA[A-Z0-9]{16}|AIza[\w-]{35}|eyJ[\w-]{8,2000}\.[\w-]{8,}\.[\w-]*)"
        rf"|(?:[Bb]earer|ization{_QUOTE}?: ?{_QUOTE}?Basic) (?P<header>[\w.~+/=-]{{16,}})"
        r"|://[\w.%-]{0,64}:(?P<in_url>[^\s/@\"'\\‹]{1,200})(?=@)"
        rf"|{_SECRET_NAME}{_QUOTE}? ?[=:] ?"
        rf"(?:{_QUOTE}(?P<quoted>[^\s\"'\\,:)\]}}‹][^\n\"'\\]{{0,200}})(?={_QUOTE})"
        r"|(?!(?i:null|none|true|false)\b)(?P<bare>[^\s\"'\\&,{}‹]{4,}))"
    ),
    "email": (
        rf"{_STARTS}(?:[OoDd]')?(?:{_LETTER})(?:{_LETTER}|[.+%-]){{0,63}}"
        r"(?:@|%40)(?:[a-zA-Z\d-]{1,63}\.){1,6}[a-zA-Z]{2,24}"
    ),
    "card": (
        rf"{_NUMBER_STARTS}[2-6]\d{{3}}([ -]?)\d{{4,6}}\1\d{{4,5}}(?:\1\d{{3,4}}){{0,2}}"
        + _NUMBER_ENDS
    ),
    "phone": (
        rf"{_NUMBER_STARTS}(?:\+\d(?:[ .-]?\(?\d\)?){{7,14}}"
        r"|(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[ .-]\d{4}"
        rf"|1[3-9]\d[ -]?\d{{4}}[ -]?\d{{4}}|0\d{{2,4}}[ -]\d{{3,4}}[ -]?\d{{3,4}}){_NUMBER_ENDS}"
    ),
}
_SECRET_FIELD = re.compile(rf"(?:{_SECRET_NAME}|(?i:authorization))$")
_MASKED = re.compile(r"(Bearer |Basic )?‹secret [a-z]+›$")
# What a trace is filed and found by is never masked.
FILED_BY = {"id", "trace_id", "app", "environment", "time", "as_of", "version"}
FILED_BY |= {"suite", "run", "case"}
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
        return {self.name(key): self.field(key, value) for key, value in item.items()}

    def field(self, key: str, value: Any) -> Any:
        return value if key.strip().lower() in FILED_BY else self.value(value, key)

    def name(self, key: str) -> str:
        return self._text(key, _LONG)

    def value(self, value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            return {self.name(k): self.value(each, k) for k, each in value.items()}
        if isinstance(value, list):
            return [self.value(each, key) for each in value]
        if type(value) not in (str, int) or not (text := str(value)):
            return value
        if "secret" in self._patterns and _SECRET_FIELD.search(key) and not _MASKED.match(text):
            return _replaced("secret", text, _SHORT)
        if type(value) is int and value < 10**10:
            return value
        masked = self._json(text) or self._text(text, _LONG if _IDENTIFYING.search(key) else _SHORT)
        return value if masked == text else masked

    def _json(self, text: str) -> str | None:
        """JSON inside a string is masked part by part, so that it stays JSON."""
        if not text.startswith(("[", "{")):
            return None
        try:
            masked = self.value(inner := orjson.loads(text))
            return (
                text if masked == inner else self._in_place(text) or orjson.dumps(masked).decode()
            )
        except (orjson.JSONDecodeError, orjson.JSONEncodeError, RecursionError):
            return None

    def _in_place(self, text: str) -> str | None:
        """The JSON as a prompt that quotes it is masked, if that is JSON and leaves nothing."""
        with suppress(orjson.JSONDecodeError):
            inner = orjson.loads(masked := self._text(text, _SHORT))
            if self.value(inner) == inner:
                return masked
        return None

    def _text(self, text: str, letters: int) -> str:
        for kind, pattern in self._patterns.items():
            if kind != "email" or "@" in text or "%40" in text:  # Its pattern is the slowest.
                text = pattern.sub(partial(_replacement, kind, letters), text)
        return text


def _replacement(kind: str, letters: int, match: re.Match[str]) -> str:
    found = match[match.lastgroup or 0]
    return match[0].removesuffix(found) + _replaced(kind, found, letters)


def _replaced(kind: str, found: str, letters: int) -> str:
    digits = re.sub(r"\D", "", found)
    if kind == "card":
        if _is_card(digits):
            return _token(f"card ending {digits[-4:]}", digits, letters)
        # The last group may be its security code, or some other figure.
        rest = re.fullmatch(r"(.{14,})([ -]\d+)", found)
        return _replaced(kind, rest[1], letters) + rest[2] if rest else found
    if kind == "email":
        found = re.sub(_ESCAPED_LETTER, lambda m: chr(int(m[0][2:], 16)), found.replace("%40", "@"))
    return _token(kind, digits[-10:] if kind == "phone" else found.lower(), letters)


def _is_card(digits: str) -> bool:
    """By its length and Luhn's check digit."""
    doubled = (int(digit) * (1 + at % 2) for at, digit in enumerate(reversed(digits)))
    return 14 <= len(digits) <= 19 and sum(each - 9 * (each > 9) for each in doubled) % 10 == 0


def _token(kind: str, value: str, letters: int) -> str:
    digest = hashlib.blake2b(value.encode(), digest_size=letters).digest()
    return f"‹{kind} {''.join(string.ascii_lowercase[byte % 26] for byte in digest)}›"
