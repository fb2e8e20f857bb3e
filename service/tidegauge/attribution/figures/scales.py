"""The scale that a heading states once for all the figures under it."""

import re

from tidegauge.attribution import numerals
from tidegauge.attribution.alternatives import any_of

_CODES = [*numerals.CURRENCY_CODES, "SEK", "NOK", "DKK", "NZD", r"Rs\.?"]
_MONEY = rf"(?:{numerals.CURRENCY_SIGN}|{any_of(_CODES)})"
_MONEY_WORD = r"(?:dollar|dólar|euro|peso|reais|lei\b|руб|долл|TL\b|đồng|บาท|원|रुपय|ευρώ)"
_WORD = rf"(?:{numerals.SCALE_WORD}|miles(?=\sde\s))"
_ENDS = r"(?![a-zà-žа-я])"
_THOUSANDS = r"000(?:['’]?s)?(?![\d,.]\d|\d)"

_HEADING = re.compile(
    # Inside a word, only a currency can open one.
    rf"""(?=(?<![a-z])[^ ]|[^a-z ]|{_MONEY})(?:
      (?:\b(?:in|en|em|în|в|σε)\s|[(（]|{_MONEY}\s?['’‘]?)\s*+(?P<word>{_WORD}){_ENDS}
    | \b(?:(?<![\d)]\s)|(?<=\b20\d\d\s))(?P<before>{_WORD})\.?\s?(?:of\s|de\s|d['’])?
      (?:U\.?S\.?\s?)?(?:{_MONEY}|{_MONEY_WORD})
    | {_MONEY}\s?['’‘]?(?P<short>k|mm|[mb]n?)(?![\w&])
    | \b(?P<prefix>[kmt])(?:[€$]|EUR|USD|CHF|SEK|NOK|DKK)(?![a-z\d])
    | (?:{_MONEY}\s?|(?<!\d)['’‘`(]|\bin\s)(?P<zeros>{_THOUSANDS})
    | (?<![\d{numerals.HAN}数几多余])(?<!\d\s)(?P<han>[百千]?[万萬]|[千亿億]|十[亿億])
      (?:[美欧港日]?元|[円股人吨]|[)）])
    )""",
    re.VERBOSE | re.IGNORECASE,
)


def stated_scales(text: str) -> set[float]:
    """The scales of `in millions`, `$'000`, `€m`, `TEUR`, `en miles de euros` or `单位：万元`."""
    found = ((each.lastgroup, each[each.lastgroup or 0]) for each in _HEADING.finditer(text))
    return {
        1e3 if kind == "zeros" or word.lower() in ("t", "miles") else numerals.scaled(1, word)
        for kind, word in found
    }
