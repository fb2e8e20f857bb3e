"""One spelling of a text, whatever was done to it on its way into a prompt or an answer."""

import html
import json
import re
import unicodedata

_ESCAPE = re.compile(r"""\\\\*+(?:u[0-9a-fA-F]{4}(?:\\++u[0-9a-fA-F]{4})*+|[nrt"'/]|)""")
_ESCAPED = {"": "\\", "n": "\n", "r": "\r", "t": "\t", '"': '"', "'": "'", "/": "/"}
_ENTITY = re.compile(r"&(?:amp;)?#?\w{1,10};")
_TYPOGRAPHY = re.compile('[‘’“”„«»「」『』"`‐‑–—−\u00ad\u200b\ufeffİ]')
_TYPED = dict.fromkeys("‐‑–—−", "-") | dict.fromkeys("\u00ad\u200b\ufeff", "") | {"İ": "I"}
_SPACE_IN_CHINESE = re.compile(r" (?:(?=[\u3000-\u9fff])|(?<=[\u3000-\u9fff] ))")
_SPACING = re.compile(r"[ '](?:(?<!\d.)|(?!\d))")


def unescaped(text: str) -> str:
    """The text without the JSON and HTML escapes that it picked up on its way into a prompt."""
    if "\\" in text:
        text = _ESCAPE.sub(_unescape, text)
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0].replace("&amp;", "&")), text)
        text = text.replace("&amp;", "&")
    return text


def compact(text: str) -> str:
    """The text without case, width, quotation marks, or spacing other than between numbers."""
    return _SPACING.sub("", spaced(typed(text)).casefold())


def _unescape(escape: re.Match[str]) -> str:
    code = escape[0].lstrip("\\")
    if code in _ESCAPED:
        return _ESCAPED[code]
    return str(json.loads('"' + re.sub(r"\\+", r"\\", escape[0]) + '"'))


def normalised(text: str) -> str:
    """The text unescaped, and with one form of each character."""
    text = unescaped(text)
    if text.isascii():
        return text
    # NFKC reorders a run of combining marks in quadratic time, so it gets the text in pieces.
    pieces = (unicodedata.normalize("NFKC", text[at : at + 500]) for at in range(0, len(text), 500))
    return "".join(pieces)


def typed(text: str) -> str:
    """Normalised, and with the quotation marks and dashes of a keyboard."""
    text = normalised(text)
    if text.isascii():
        return text.replace('"', "'").replace("`", "'")
    return _TYPOGRAPHY.sub(lambda mark: _TYPED.get(mark[0], "'"), text)


def spaced(text: str) -> str:
    """With single spaces, and none beside a Chinese character."""
    text = " ".join(text.split())
    return text if text.isascii() else _SPACE_IN_CHINESE.sub("", text)
