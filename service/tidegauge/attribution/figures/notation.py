"""Other scripts' digits, Markdown and LaTeX, rewritten as one would type them."""

import re

_OTHER_SCRIPT = re.compile("[^\\D0-9]|[Ａ-Ｚａ-ｚ％．＄＝＋٫٬٪]|：(?<=\\d.)(?=\\d)")
_ARABIC = {"٫": ".", "٬": ",", "٪": "%"}

_LATEX = re.compile(r"\\(?:[%$(\[,]|[dt]?frac|text|times|approx|div|cdot|boxed|math)|\{,\}")
_STYLED = re.compile(r"\\(?:text[a-z]{0,2}|math[a-z]{2}|boxed)\{([^{}]*+)\}|(?<=_)\{([^{}]*+)\}")
_SYMBOLS = {r"\times": "×", r"\cdot": "×", r"\div": "÷", r"\approx": "≈", r"\%": "%", r"\$": "$"}
_SYMBOLS |= {"{,}": ",", "{.}": ".", r"\!": "", r"\left": "", r"\right": ""}
_SYMBOL = re.compile("|".join(map(re.escape, _SYMBOLS)))
_THIN_SPACE = re.compile(r"(?<=\d)\\,(?=\d{3})")
_LAYOUT = re.compile(r"\\[][(),;: ]|\\q?quad|\$\$|&(?= ?[=≈])|\\\\(?=\s)")
_FRACTION = re.compile(r"\\[dt]?frac")


def narrow(text: str) -> str:
    """The text with ASCII digits and signs, and every character in its place."""
    return text if text.isascii() else _OTHER_SCRIPT.sub(_in_ascii, text)


def plain(text: str) -> str:
    """The text without the markup that parts a figure from its scale, or hides an operator."""
    text = text.replace("**", "")
    if ("\\" not in text and "{," not in text) or not _LATEX.search(text):
        return text
    text = _SYMBOL.sub(lambda symbol: _SYMBOLS[symbol[0]], text)
    text = _LAYOUT.sub(" ", _THIN_SPACE.sub("\u2009", text))
    for _ in range(2):  # \boxed{30 \text{ million}}
        text = _STYLED.sub(lambda styled: styled[1] or styled[2] or "", text)
    text, fractions = _FRACTION.subn("", text)
    if fractions:
        # The spaces keep a denominator from reading as the list mark (2).
        text = text.replace("}{", "} / {").replace("{", "( ").replace("}", " )")
    return re.sub(" {2,}", " ", text)


def _in_ascii(found: re.Match[str]) -> str:
    char = found[0]
    return str(int(char)) if char.isdecimal() else _ARABIC.get(char) or chr(ord(char) - 0xFEE0)
