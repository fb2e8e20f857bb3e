"""The words that speak of arithmetic, a language to an entry.

Words are separated by commas. One that ends in `*` is a stem, `#` stands for a figure, and a word
in a script without spaces matches anywhere.
"""

import re
from collections.abc import Iterator
from enum import StrEnum, auto

from tidegauge.attribution.alternatives import any_of


class Sense(StrEnum):
    TOTAL = auto()
    SUM = auto()  # A total that is plainly of several things, so that no source's own is meant.
    CHANGE = auto()
    AVERAGE = auto()
    RATIO = auto()
    EACH = auto()  # The amount is for one of several.
    LEVEL = auto()  # What follows is where a change began or ended, and not the change.
    AND = auto()
    ABOUT = auto()


_LANGUAGES: dict[str, dict[str, str]] = {
    "English": {
        "total": "total*, subtotal, in all, overall, aggregate",
        "sum": "sum, sums, combined, altogether, together, add up, adds up, cumulative",
        "change": """change*, difference*, differ, differs, increas*, decreas*, growth, grew, grow,
            rise, rose, fell, fall, drop, dropped, declin*, reduction, variance, how much more,
            how much less, how many more, higher than, lower than, up by, down by, up #, down #""",
        "average": "averag*, mean of, the mean",
        "ratio": """ratio, ratios, percentage*, what percent, many percent, proportion*, fraction,
            share of, margin""",
        "each": "each, per, apiece, every, a night, a day, a month, a year, unit price",
        "level": "from, to, reached, reaching, versus, vs, compared with",
        "and": "and, both, plus, all, across",
        "about": "about, around, approx*, roughly, nearly, almost, over, than, some, close to",
    },
    "Chinese": {
        "total": "总, 總, 合计, 合計, 共计, 一共",
        "sum": "总和, 之和, 加起来, 相加",
        "change": "变化, 变动, 增长, 增加, 减少, 下降, 上升, 差额, 相差, 差价, 增幅, 降幅",
        "average": "平均, 均值",
        "ratio": "比例, 比率, 占比, 百分比, 比重",
        "each": "每, 单价",
        "level": "从, 至, 到",
        "and": "和, 与, 及",
        "about": "约, 近, 超过",
    },
    "Japanese": {
        "total": "合計, 総額, 総計",
        "sum": "合わせて, 合算",
        "change": "変化, 増加, 減少, 増減, 差額, 伸び",
        "average": "平均",
        "ratio": "割合, 比率",
        "each": "あたり, 当たり, 単価, につき, 各",
        "about": "約, およそ",
    },
    "Spanish": {
        "total": "total*",
        "sum": "suma, suman, en conjunto",
        "change": "cambio, variación, diferencia, aument*, increment*, disminu*, crec*, caída",
        "average": "promedio, la media",
        "ratio": "porcentaje, proporción, razón de",
        "each": "cada, por unidad, por noche, por persona",
        "level": "hasta, desde",
        "and": "y",
        "about": "aproximadamente, unos, unas, casi, cerca de, alrededor de, más de",
    },
    "German": {
        "total": "gesamt*, insgesamt",
        "sum": "summe, zusammen",
        "change": """veränder*, änderung, differenz, unterschied, anstieg, rückgang, stieg*, sank,
            gestiegen, gesunken, zunahme, wachstum""",
        "average": "durchschnitt*, mittelwert",
        "ratio": "verhältnis, anteil, prozentsatz, prozentual*",
        "each": "je, jeweils, pro, stückpreis",
        "level": "auf",
        "and": "und",
        "about": "etwa, rund, ca, circa, ungefähr, knapp, über",
    },
    "French": {
        "total": "total*, en tout",
        "sum": "somme, cumul*",
        "change": "variation, différence, écart, hausse, baisse, augment*, diminu*, évolution",
        "average": "moyen, moyenne",
        "ratio": "pourcentage, proportion, rapport entre",
        "each": "chacun*, chaque, pièce, l'unité, par nuit, par personne",
        "level": "à",
        "and": "et",
        "about": "environ, près de, presque, plus de",
    },
    "Portuguese": {
        "total": "total*, ao todo",
        "sum": "soma, somam",
        "change": "variação, diferença, mudança, aument*, redução, queda, cresc*",
        "average": "média, médio",
        "ratio": "percentagem, porcentagem, percentual, proporção, razão entre",
        "each": "cada, por noite, por pessoa",
        "level": "para",
        "about": "aproximadamente, cerca de, quase, mais de",
    },
    "Russian": {
        "total": "итог*, всего, общая, общий",
        "sum": "в сумме, суммарн*",
        "change": "изменени*, разниц*, рост, вырос*, увелич*, сниж*, снизил*",
        "average": "средн*",
        "ratio": "доля, отношение, соотношение",
        "each": "кажд*, за штуку",
        "level": "до",
        "about": "около, примерно, почти",
    },
    "Arabic": {
        "total": "إجمالي, الإجمالي, مجموع, المجموع",
        "change": "التغير, الفرق, زيادة, الزيادة, انخفاض",
        "average": "متوسط, المتوسط",
        "ratio": "نسبة, النسبة",
        "each": "لكل",
        "about": "حوالي, نحو",
    },
    "Hindi": {
        "total": "कुल",
        "change": "अंतर, बदलाव, परिवर्तन, वृद्धि, कमी",
        "average": "औसत",
        "ratio": "अनुपात",
        "each": "प्रत्येक, प्रति",
        "about": "लगभग",
    },
    "Thai": {
        "total": "รวม, ทั้งหมด",
        "change": "เปลี่ยนแปลง, เพิ่มขึ้น, ลดลง, ผลต่าง",
        "average": "เฉลี่ย",
        "ratio": "อัตราส่วน, สัดส่วน",
        "each": "ชิ้นละ, คนละ, คืนละ",
        "about": "ประมาณ",
    },
    "Vietnamese": {
        "total": "tổng",
        "change": "thay đổi, chênh lệch, tăng, giảm",
        "average": "trung bình",
        "ratio": "tỷ lệ, tỉ lệ",
        "each": "mỗi",
        "about": "khoảng",
    },
    "Turkish": {
        "total": "toplam*",
        "change": "değişim*, fark, farkı, artış*, azalış*, düşüş*",
        "average": "ortalama*",
        "ratio": "oran, oranı",
        "each": "tanesi, her biri, başına",
        "about": "yaklaşık",
    },
    "Greek": {
        "total": "σύνολο, συνολικ*",
        "change": "μεταβολή, διαφορά, αύξηση, μείωση",
        "average": "μέσος, μέσο όρο",
        "ratio": "ποσοστό, αναλογία",
        "each": "κάθε, ανά",
        "about": "περίπου",
    },
    "Romanian": {
        "total": "total*",
        "change": "diferenț*, variați*, creșter*, scăder*",
        "average": "medie, în medie",
        "ratio": "procentul, raportul dintre, ponder*",
        "each": "fiecare, bucata",
        "about": "aproximativ",
    },
}

_WILDCARDS = str.maketrans({"*": r"[^\W\d_]*+", "#": r"(?=[$€£]?\d)"})
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u9fff]")
# An underscore or a capital parts the words of a key, as in `total_price` and `orderTotal`.
_BEGINS = r"(?:(?<![^\W\d_])|(?-i:(?<=[a-z])(?=[A-Z])))"
_ENDS = r"(?![^\W\d_]|[\u093e-\u094d])"


def _words(sense: Sense) -> Iterator[str]:
    for language in _LANGUAGES.values():
        yield from filter(None, map(str.strip, language.get(sense, "").split(",")))


def _pattern(sense: Sense) -> str:
    words = sorted(set(_words(sense)), key=lambda word: (-len(word), word))
    spaced = [word.translate(_WILDCARDS) for word in words if not _UNSPACED.match(word)]
    pattern = f"{_BEGINS}{any_of(spaced)}{_ENDS}"
    unspaced = list(filter(_UNSPACED.match, words))
    return f"{pattern}|{any_of(unspaced)}" if unspaced else pattern


_RESULTS = (Sense.SUM, Sense.TOTAL, Sense.CHANGE, Sense.AVERAGE, Sense.RATIO)

_NAMED_RESULTS = "|".join(f"(?P<{each}>{_pattern(each)})" for each in _RESULTS)
# The name of the group that matched is the sense. It is tried only where a word can begin.
RESULT = re.compile(
    rf"(?={_BEGINS}[^\W\d_]|{_UNSPACED.pattern})(?:{_NAMED_RESULTS})", re.IGNORECASE
)
EACH = re.compile(rf"{_pattern(Sense.EACH)}|/[^\W\d]", re.IGNORECASE)
AND = re.compile(_pattern(Sense.AND), re.IGNORECASE)
# These two are looked for straight before a figure.
HEDGE = re.compile(rf"(?:{_pattern(Sense.ABOUT)}|[~≈])\W{{0,3}}\Z", re.IGNORECASE)
LEVEL = re.compile(
    rf"(?<!comes )(?<!came )(?<!up )(?<!amounts )(?<!amounted )(?<!out )(?<!equal )"
    rf"(?:{_pattern(Sense.LEVEL)})\W{{0,3}}\Z",
    re.IGNORECASE,
)
