"""Scales, locales and arithmetic. A case is an answer, its evidence and, at times, its question."""

import random

import pytest

from tidegauge.attribution.figures import Verdict, check_figures

SALES = """(in millions)
|       | 2019 | 2018 | 2017 |
| Sales |  150 |  120 |  111 |
| Tax   | (94) | 44.1 | 56.7 |"""
REVENUE = "In thousands\nProducts 41,250 | 38,017\nTotal revenue 68,024 | 57,314"
MUGS = '{"unit_price": 4.95, "quantity": 2}'
ORDER = '{"status": "shipped", "total": 49.90}'

COPIES = [
    ("$1,496.5 million", "Sales (in millions): 1,496.5"),
    ("$1,497 million", "Sales (in millions): 1,496.5"),
    ("$1.2 billion", "(In thousands, except per share)\nSales 1,234,567"),
    ("$21,956,000", "2019 $’000\nCash 21,956"),
    ("€4 million", "| 2019 €m |\n| 4 |"),
    ("RMB 810 million", "RMB’Million\n810"),
    ("1.2亿元", "单位：万元\n收入 12,034"),
    ("12億円", "（単位：百万円）\n売上高 1,200"),
    ("3,4 Mio. EUR", "Angaben in TEUR\nUmsatz 3.412"),
    ("3,4 millones de euros", "En miles de euros\nVentas 3.412"),
    ("1,2 milliard", "en millions d'euros : 1 234"),
    ("1,234 Mrd. Euro", "1.234 Millionen Euro"),
    ("R$ 45 mil", "R$ 45.000,00"),
    ("2,5 млн", "2 500 000"),
    ("₹12.5 lakh", "₹12,50,000"),
    ("a loss of $94 million", SALES),
    ("-$9.8 million", "a result of $(9.8) million"),
    ("12%", "| Change | (12)% |"),
    ("22%", "| Margin % | 22.2 |"),
    ("15.3%", '{"rate": 0.1534}'),
    ("1.234,56 €", "1 234,56 €"),
    ("0,125 l", "0.125"),
    ("١٬٢٣٤٫٥", "1234.5"),
    ("१२५० रुपये", "1,250"),
    ("**5** million", "5,000,000"),
    ("$1146.2", "Sales,1452.4,1146.2"),
]

BAD_COPIES = [
    ("640,90 €", "640,20 € und 58,90 €"),
    ("Es sind 640,90.", "640,20 und 58,90"),
    ("45 %", "4,5 %"),
    ("12 640 €", "12 500 € et 3 640 €"),
    ("$150 billion", SALES),
    ("$150 million", "Sales were $150, to millions of people."),
    ("$(49) million", SALES),
    ("$1.3 billion", "(in thousands) 1,234,567"),
    ("3 Mrd. Euro", "3 Mio. Euro"),
]

WORKED = [
    ("The mugs are 4.95 each, so 9.90 EUR in all.", MUGS),
    ("Je 4,95 €, also 9,90 €.", MUGS),
    ("每个4.95元，一共9.90元。", MUGS),
    ("Sales rose from 120 to 150, an increase of 30, or 25%.", SALES),
    ("Sales rose by $30 million (25%), from $120 million to $150 million.", SALES),
    ("It is 25%.\n\n- 2019: 150\n- 2018: 120\n\n150 − 120 = 30\n30 / 120 = 0.25", SALES),
    ("(150 + 120 + 111) / 3 = 381 / 3 = **$127 million**", SALES),
    ("The 3-year average of 150 (2019), 120 (2018) and 111 (2017) is 127.", SALES),
    ("Add 150 and 120 to get 270, then divide by 2: 135.", SALES),
    ("(44.1 - 56.7) / 56.7 × 100\n= -12.6 / 56.7 × 100\n≈ -22.22%", SALES),
    ("(94) - 44.1 = (138.1)", SALES),
    ("150 (FY 2019) minus 120 (FY 2018) equals 30", SALES),
    ("Change = Sales 2019 - Sales 2018 = 30, from 120 to 150.", SALES),
    ("(150 / 111)^(1/2) - 1 = 16.2%", SALES),
    (r"\[ \frac{150 - 120}{120} \times 100\% \approx \boxed{25\%} \]", SALES),
    (r"$68{,}024 - 57{,}314 = 10{,}710 \text{ thousand}$", REVENUE),
    ("68,024 - 57,314 = $10.7 million", REVENUE),
    ("4.3 - 3.2 = $1.1 million", "$4.3 million, after $3.2 million"),
    ("1.234,50 € + 58,90 € = 1.293,40 €", "1.234,50 € und 58,90 €"),
    ("From 5.3% to 4.7% is 0.6 points, or 60 basis points.", "5.3% | 4.7%"),
    ("With 20% off $80, you pay $64.", "It costs $80. Members get 20% off."),
    ("The sheet says 12 + 30 = 43.", "12 + 30 = 43"),
]

MISWORKED = [
    ("The mugs are 4.95 each, so 9.80 EUR in total.", MUGS, "9.80"),
    ("The mugs are 4.95 each, so 14.85 EUR in total.", MUGS, "14.85"),
    ("The mugs are 5.95 each, so 11.90 EUR in total.", MUGS, "5.95"),
    ("Sales rose from 120 to 150, an increase of 40.", SALES, "40"),
    ("Sales rose from 120 to 150, an increase of 35%.", SALES, "35"),
    ("Sales rose from 120 to 160, an increase of 40.", SALES, "160"),
    ("In 2019 it was 160. In 2018 it was 120. The change is 40.", SALES, "160"),
    ("The change is 150 + 120 = 30.", SALES, "30"),
    ("The change is 150 - 120 = 111.", SALES, "111"),
    ("The change is 160 - 120 = 40.", SALES, "160"),
    ("The average is (150 + 120) / 3 = 135.", SALES, "135"),
    ("The change is 150 - 120 = $30 billion.", SALES, "30 billion"),
    (r"\frac{150 - 120}{120} \times 100 = 20\%", SALES, "20"),
]

UNSHOWN = [
    ("The total is 9.90 EUR.", MUGS, ""),
    ("Insgesamt sind es 9,90 €.", MUGS, ""),
    ("合計は9.90ユーロです。", MUGS, ""),
    ("$30 million (25%)", SALES, "What was the change in sales?"),
    ("127", SALES, "¿Cuál fue el promedio de ventas?"),
    ("Sales were $150 million, an increase of 25%.", SALES, ""),
    ("$125,338 thousand", REVENUE, "What was total revenue over 2018 and 2019?"),
    ("It was $41 million, up 8.5% from $38 million.", REVENUE, ""),
    ("Together they cost 79.80.", ORDER + ' {"total": 29.90}', ""),
]

NOT_EXCUSED = [
    ("It is 9.90 EUR.", MUGS, "What do I owe?"),
    ("The total was 94.90 EUR.", ORDER, ""),
    ("The total was 61.25 EUR.", ORDER, "Where is my order?"),
    ("Der Gesamtbetrag war 61,25 €.", '{"orderTotal": 49.9}', ""),
    ("The total was 94.95 EUR.", '{"amount": 49.95}', ""),
    ("The total was 94.90 EUR.", '{"amount": 49.90}', ""),
    ("$71,530 thousand", REVENUE, "What was total revenue in 2019?"),
    ("$71,530 and $57,314", REVENUE, "What was total revenue in 2019 and 2018?"),
    ("Sales increased to $170 million.", SALES, ""),
    ("The total is small. It takes 9 days.", MUGS, ""),
]


@pytest.mark.parametrize(("answer", "evidence"), COPIES + WORKED)
def test_a_figure_that_is_copied_or_rightly_worked_out_passes(answer, evidence):
    assert check_figures(answer, [evidence]) == Verdict()
    assert check_figures(answer, ["Be brief."]).unsupported


@pytest.mark.parametrize(("answer", "evidence"), BAD_COPIES)
def test_another_value_or_scale_fails(answer, evidence):
    assert check_figures(answer, [evidence]).unsupported


@pytest.mark.parametrize(("answer", "evidence", "figure"), MISWORKED)
def test_wrong_working_fails_whatever_it_is_called(answer, evidence, figure):
    assert figure in check_figures(answer, [evidence], "What is the total change?").unsupported


@pytest.mark.parametrize(("answer", "evidence", "question"), UNSHOWN)
def test_a_named_result_without_working_is_left_undecided(answer, evidence, question):
    verdict = check_figures(answer, [evidence], question)
    assert verdict.unshown
    assert not verdict.unsupported


@pytest.mark.parametrize(("answer", "evidence", "question"), NOT_EXCUSED)
def test_a_bad_copy_or_an_unnamed_result_fails(answer, evidence, question):
    assert check_figures(answer, [evidence], question).unsupported


def test_any_jumble_of_signs_gets_a_verdict_on_its_own_figures():
    pieces = [*"0129.,+-*/^()=%$ \n万", " = ", "1e9", "9" * 15, r"\frac{", "}{", "}", " total "]
    pieces += [" each ", " million", "2019", "十", "0.00"]
    draw = random.Random(1)
    for _ in range(3000):
        text = "".join(draw.choices(pieces, k=draw.randrange(16)))
        verdict = check_figures(text, [SALES])
        assert all(verdict.unsupported + verdict.unshown)
