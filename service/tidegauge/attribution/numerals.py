"""How a number is spelled, and what each spelling is worth.

Every repetition in these patterns is possessive or bounded, so a scan is linear in the text.
"""

import re
from collections.abc import Iterator

from tidegauge.attribution.alternatives import any_of

# A float is exact to here. Anything longer is an account or a serial, and is compared as text.
MAX_DIGITS = 15

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"

CARDINALS = {word: n for n, word in enumerate(_SMALL.split())} | {
    word: 10 * n for n, word in enumerate(_TENS.split(), 2)
}
ORDINALS = {word: n for n, word in enumerate(_ORDINALS.split(), 1)}
MONTHS = {word: n for n, word in enumerate(_MONTHS.split(), 1)}
SCALES = {"dozen": 12, "hundred": 1e2, "thousand": 1e3, "million": 1e6, "billion": 1e9}
SCALES |= {"trillion": 1e12, "k": 1e3, "m": 1e6, "mn": 1e6, "b": 1e9, "bn": 1e9, "mm": 1e6}
# Scale words beyond English. These are read after digits only.
_OTHER_SCALES = {
    1e3: """thousands,tausend,tsd,mil,milhares,mille,milliers,mila,mii,bin,nghìn,ngàn,тыс,
        тысяч,тысячи,тысяча,тысячах,χιλιάδες,ألف,آلاف,हज़ार,हजार,พัน,천""",
    1e4: "หมื่น,만",
    1e5: "lakh,lakhs,लाख,แสน",
    1e6: """millions,millionen,mio,mln,millón,millones,milhão,milhões,milione,milioni,milion,
        milioane,miljoen,milyon,triệu,млн,миллион,миллиона,миллионов,миллионах,εκατομμύρια,
        εκατομμύριο,εκατ,مليون,ملايين,मिलियन,ล้าน,백만""",
    1e7: "crore,crores,करोड़,천만",
    1e8: "억",
    1e9: """billions,milliarde,milliarden,mrd,milliard,milliards,md,mds,mld,mil millones,bilhão,
        bilhões,mil milhões,miliardo,miliardi,miliard,miliarde,
        miles de millones,miljard,milyar,tỷ,млрд,миллиард,
        миллиарда,миллиардов,δισεκατομμύρια,δισ,مليار,अरब,พันล้าน""",
    1e12: "billionen,billón,billones,trilhão,trilhões,трлн",
}
SCALE_WORDS = {
    word.strip(): scale for scale, words in _OTHER_SCALES.items() for word in words.split(",")
} | {word: SCALES[word] for word in ("thousand", "million", "billion", "trillion")}

_HAN_DIGITS = {
    char: n
    for row in ("零一二三四五六七八九", "〇壹贰叁肆伍陆柒捌玖", "零一两", "零一兩")
    for n, char in enumerate(row)
}
_HAN_SCALES = {"十": 10, "拾": 10, "百": 100, "佰": 100, "千": 1000, "仟": 1000}
_HAN_SCALES |= {"万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8, "兆": 10**12}
HAN = "".join(_HAN_DIGITS | _HAN_SCALES)

# 千克 and 千米 are units, not a thousand of something.
_HAN_SCALE = rf"(?:[{''.join(_HAN_SCALES)}](?![克米瓦卡]|分[点比之]))"
_LARGE = "dozen|hundred|thousand|million|billion|trillion"
_WORD = rf"(?:{'|'.join(CARDINALS)}|{_LARGE})\b"
_MERIDIEM = r"(?i:[ ]?[ap]\.?m(?![a-z]))"
SCALE_WORD = any_of(map(re.escape, sorted(SCALE_WORDS, key=len, reverse=True)))
SCALE = (
    rf"(?:(?i:[ \u00a0\u202f-]?(?:dozen|hundred|{SCALE_WORD})"
    r"|k|[mb]n?|[ \u00a0][mb]n|[ \u00a0][km](?=[€$]))|[ ]?MM|[ ][MB](?![\w/&-]))"
    rf"(?![A-Za-zÀ-žа-яά-ώ])|[ ]?{_HAN_SCALE}++"
)

# Opening with one digit lets the engine skip the text between numbers at full speed.
IN_DIGITS = re.compile(
    rf"""\d(?:
      (?P<date>\d{{3}}(?P<ymd>[-/.])\d\d?(?P=ymd)\d\d?|\d?(?P<dmy>[-/.])\d\d?(?P=dmy)\d{{4}}
        |\d?/\d\d?/\d\d)(?!\d)
    | (?P<clock>\d?(?::[0-5]\d(?::\d\d)?(?!\d){_MERIDIEM}?|(?:\.[0-5]\d)?{_MERIDIEM}))
    | (?:\d{{0,2}}(?:[ \u00a0\u202f\u2009'’，]\d{{3}}(?!\d))++|\d*+)(?:[.,]\d++)*+
      (?P<scale>(?:{SCALE})(?:(?<=[{HAN}])\d{{1,4}}(?!\d){_HAN_SCALE}*+){{0,3}})?
    )""",
    re.VERBOSE,
)
IN_HAN = re.compile(rf"[{HAN}][{HAN}]*+(?:点[{''.join(_HAN_DIGITS)}]++(?![十刻])[万亿]?)?")
_IN_WORDS = re.compile(
    rf"\b{_WORD}(?:(?:(?<=hundred) and |(?<=thousand) and |(?<=ty)[ -]|(?<=hundred)[ -]"
    rf"|(?<=thousand) |(?<=llion) |[ -](?={_LARGE})){_WORD}){{0,12}}",
    re.IGNORECASE | re.ASCII,
)
_FIRST_WORD = re.compile(f" {any_of([*CARDINALS, *_LARGE.split('|')])}(?= )".encode())
_ONLY_LETTERS = bytes(ord(c.lower() if c.isalpha() else " ") for c in map(chr, range(128))) * 2

_GROUPED = re.compile(r"[1-9]\d{0,2}(?:,\d\d(?!\d))*+(?:[^\d.]\d{3})++(?:\.\d++)?")
_CONTINENTAL = re.compile(
    r"[1-9]\d{0,2}(?:[^\d,]\d{3})++(?:,\d++)?|(?:0|\d{4,}+),\d++|\d++,(?!\d{3}\Z)\d++"
)
_HAN_TOKEN = re.compile(r"[\d.]+|\D")


def in_words(text: str) -> Iterator[re.Match[str]]:
    """The numerals that are spelled out. The full pattern is slow, so a plain one finds places."""
    letters = f" {text} ".encode("ascii", "replace").translate(_ONLY_LETTERS)
    end = 0
    for word in _FIRST_WORD.finditer(letters):
        if word.start() >= end and (numeral := _IN_WORDS.match(text, word.start())):
            end = numeral.end()
            yield numeral


def digit_values(digits: str) -> list[float]:
    """What digits with separators may be worth, likeliest first: `1.200` is 1.2 or 1200."""
    if digits.isdecimal():
        return [float(digits)]
    values = []
    if digits.replace(".", "", 1).isdecimal():
        values.append(float(digits))
    elif _GROUPED.fullmatch(digits):
        values.append(float(re.sub(r"[^\d.]", "", digits)))
    if _CONTINENTAL.fullmatch(digits):
        values.append(float(re.sub(r"[^\d,]", "", digits).replace(",", ".")))
    return values


def scaled(value: float, scale: str) -> float:
    """The value under the scale written after it, such as `k`, ` million`, `万` or `万2千`."""
    scale = scale.strip().lstrip("-").lower()
    if scale[0] in _HAN_SCALES:
        return han_value(f"{value:f}{scale}")
    return exact(value * (SCALES.get(scale) or SCALE_WORDS.get(scale, 1)))


def exact(value: float) -> float:
    """The value without the noise of binary arithmetic, so that 1.1 × 100 equals 110."""
    return float(f"{value:.15g}")


def han_value(numeral: str) -> float:
    """The value of `七百五十`, `两千五`, `三点五万` or `二〇二四`."""
    whole, _, fraction = numeral.partition("点")
    if fraction:
        decimals = "".join(str(_HAN_DIGITS.get(char, char)) for char in fraction)
        return han_value(f"{han_value(whole):.0f}.{decimals}")
    total = pending = 0.0
    last_scale = 1
    tokens = _HAN_TOKEN.findall(numeral)
    for token in tokens:
        if token not in _HAN_SCALES:
            pending = pending * 10 + _HAN_DIGITS[token] if token in _HAN_DIGITS else float(token)
            continue
        last_scale = _HAN_SCALES[token]
        below = total % last_scale if last_scale >= 10**4 else 0
        total += ((below + pending) or 1) * last_scale - below
        pending = 0
    # A last digit straight after a scale takes the next place down: 两千五 is 2500.
    if len(numeral) > 2 and numeral[-2] in _HAN_SCALES:
        pending *= last_scale / 10
    return exact(total + pending)


def word_value(numeral: str) -> float:
    """The value of `twelve` or `seven hundred and fifty`."""
    total = pending = 0.0
    for word in numeral.lower().replace("-", " ").split():
        if word in SCALES:
            pending = (pending or 1) * SCALES[word]
            if SCALES[word] >= 1000:
                total, pending = total + pending, 0
        else:
            pending += CARDINALS.get(word, 0)
    return total + pending


CURRENCY_SIGN = "[$€£¥￥₹]"
CURRENCY_CODES = "CNY RMB USD EUR GBP JPY HKD CAD AUD CHF INR SGD".split()  # noqa: SIM905
CURRENCY = f"{CURRENCY_SIGN}|{any_of(CURRENCY_CODES)}"
UNIT = re.compile(
    rf"""[ -]?(?:(?ai:(?:(?:business|working|calendar)[ ])?(?:
        {CURRENCY}|yuan|yen|percent|per[ ]cent|people|feet|inches|[kmgt]i?b|[kmc]m|[km]g|ml|ms|kwh?
        |mph|[kmg]bps|(?:dollar|euro|pound|cent|rupee|second|sec|minute|min|hour|hr|day|night|week
        |month|year|mile|(?:kilo|centi|milli)?(?:met(?:er|re)|gram|lit(?:er|re))|lb|ounce|ton|tonne
        |degree|point|credit|token|time)s?)(?![a-z]))
      |[%‰]|°[CF]?|[美欧日港]元|英镑|人民币|块钱?|个?(?:工作日|自然日|小时|星期)|个(?:月|百分点)
      |分钟|公里|公斤|千[克米瓦]|毫[升克米秒]|厘米|平方米|[元圆天晚周年秒米克吨斤升岁倍次人])""",
    re.VERBOSE,
)
_CURRENCY_BEFORE = re.compile(rf"(?:(?<![A-Za-z])(?i:{CURRENCY})|[$€£¥￥₹]) ?\Z")
YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_WHOLE_YEAR = re.compile(r"(?:19|20)\d\d|[一二][九〇零]..")


def with_unit(text: str, start: int, end: int) -> tuple[int, int]:
    """The span of a numeral, widened to its currency and its unit. A year has neither."""
    currency = _CURRENCY_BEFORE.search(text, max(start - 4, 0), start)
    unit = UNIT.match(text, end)
    if unit and unit[0].endswith("年") and is_year(text[start:end]):
        unit = None
    return currency.start() if currency else start, unit.end() if unit else end


def is_year(numeral: str) -> bool:
    return _WHOLE_YEAR.fullmatch(numeral) is not None


_IN_URL = re.compile(r"(?:://|www\.|\.(?:com|org|net|gov|cn)/)[!#-(*-~]*+\Z")
_NAME_BEFORE = re.compile(
    r"""(?<=[A-Za-z_#§])|(?<=[A-Za-z]-)|(?<=[A-Za-z]\d-)|(?<=[A-Za-z]-\d\d\d\d-)
    |(?<=文档|来源|资料|步骤|片段|方案|选项)|(?<=(?:文档|来源|资料|步骤|片段|方案|选项)[ ])
    |(?i:(?<=\bdoc[ ]|\bref[ ])|(?<=\bp\.[ ])|(?<=\bstep[ ]|\bpage[ ])
      |(?<=\bchunk[ ])|(?<=\bsource[ ]|\boption[ ])
      |(?<=\bpassage[ ]|\bsources[ ]|\bsource:[ ])|(?<=\bdocument[ ]))(?=\d\d?(?!\d))""",
    re.VERBOSE,
)
_NAME_AFTER = re.compile(r"(?!(?:st|nd|rd|th|[xhgms])\b)[A-Za-z_]|-[a-f\d]{4}-[a-f\d]{4}-", re.A)
_MARK_BEFORE = re.compile(
    r"""(?:(?<!":)(?<!":[ ])\[\^?|【)(?:\d\d?[-–,，:][ ]?)*+\Z
    |(?P<item>(?:\A|[\n:：;；。]|[.!?][ ])[ \t*#>-]*+)\Z|(?P<bracket>[(（])\Z""",
    re.VERBOSE,
)
_MARK_AFTER = re.compile(r"(?:[-–,，:][ ]?\d\d?){0,9}+[\]】†]")
_ITEM_AFTER = re.compile(r"(?:\.\**+ [^\n]|\.[^\x00-\x7f]|[)）、])")
_UNIT_AFTER_BRACKET = re.compile(rf"\)(?: ?%|{SCALE})")
_CELL_END = re.compile(r"""\) *+(?:[|\t\n"'<(\d$]|,\S|[-+−×*/] ?[($]?\d)""")


def is_mark(text: str, start: int, end: int) -> bool:
    """Whether the digits are a list number or a citation mark."""
    if end - start > 8:
        return False
    cites = _MARK_AFTER.match(text, end)
    if not cites and (end - start > 2 or not _ITEM_AFTER.match(text, end)):
        return False
    before = _MARK_BEFORE.search(text, max(start - 30, 0), start)
    if before is None:
        return False
    if before.lastgroup is None:
        return bool(cites) and not re.search(r"\d{4}|\.|,\d{3}", text[start:end])
    if before.lastgroup == "bracket" and _is_negative(text, start, end):
        return False
    # "Days: 5. Next" ends a sentence with its figure; only a list starts at 1 after a colon.
    ends_sentence = before[0].startswith((":", "：")) and text[start : end + 1] != "1."
    return not cites and not (ends_sentence and text[end] == ".")


def _is_negative(text: str, start: int, end: int) -> bool:
    """Whether `(94)` is an accountant's minus: it has a currency or a unit, or fills a cell."""
    before = text[max(start - 4, 0) : start - 1].rstrip(" ")[-1:]
    if _UNIT_AFTER_BRACKET.match(text, end) or before in ("$", "€", "£", "¥", "=", "|", "\t"):
        return True
    return not before.isalpha() and _CELL_END.match(text, end) is not None


def is_name(text: str, start: int, end: int) -> bool:
    """Whether the digits name something, as in `HAT170`, `doc-2`, `step 3`, `401k` or a URL."""
    if _NAME_BEFORE.match(text, start) or _NAME_AFTER.match(text, end):
        left, right = with_unit(text, start, end)
        glued = text[start - 1 : start].isascii() and text[start - 1 : start].isalpha()
        # Letters that are a currency or a unit, as in CNY750 and 5kg, leave it an amount.
        if left == start and (right == end or glued):
            return True
    word = max(start - 300, 0)
    word = max(text.rfind(" ", word, start), word)
    if start - word > 4 and _IN_URL.search(text, word, start):
        return True
    return (
        text[start:end] in ("401k", "401K", "403b") or "24/7" in text[max(end - 4, 0) : start + 4]
    )
