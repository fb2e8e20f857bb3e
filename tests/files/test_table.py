import io
from datetime import UTC, datetime

import pytest

from tidegauge.errors import InputError
from tidegauge.files.table import Row, read_table, write_table


def read(text, required=("stratum", "stratum_size"), optional=("note",)):
    return list(read_table(io.BytesIO(text.encode()), required, optional))


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize(
    "text",
    [
        "stratum,stratum_size\na,1\nb,2",
        "\ufeffstratum,stratum_size\r\na,1\r\nb,2\r\n",
        "stratum,stratum_size\ra,1\rb,2\r",
        "```csv\nstratum,stratum_size\na,1\nb,2\n```\n",
        "sep=,\nstratum,stratum_size\na,1\nb,2",
        '"Weekly sample\nStratum,all\n\nstratum,stratum_size\na,1\nb,2',
        ' Stratum , STRATUM-Size \n "a" , 1\nb ,2',
        "other,Stratum Size,stratum,\nx,1,a,\ny,2,b,,",
        "stratum,stratum_size,note\n\na,1\n,,\n\ufeffStratum,stratum_size,note\nb,2,\n \n",
    ],
)
def test_every_layout_gives_the_same_cells(text, delimiter):
    assert [row.cells for row in read(text.replace(",", delimiter)) if not row.error] == [
        {"stratum": "a", "stratum_size": "1", "note": ""},
        {"stratum": "b", "stratum_size": "2", "note": ""},
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\nstratum;size\na;1", "no column 'stratum_size'; line 2 has 'stratum', 'size'"),
        ("Title\nx,y\n1,2", "no column 'stratum', 'stratum_size'; line 2 has 'x', 'y'"),
        ("stratum,stratum_size,Stratum\n", "'stratum' twice.*'stratum_size', 'Stratum'"),
        ("\n", "empty"),
    ],
)
def test_a_bad_header_is_refused_with_the_columns_found(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


FRENCH = ["hôtel", "café", "coût élevé", "très bien, merci à vous", "cœur", "l’été", "Noël"]
CHINESE = ["酒店", "机票", "退款", "客服", "回答不对", "订单查询"]


@pytest.mark.parametrize("rows_before", [0, 20_000])
@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", FRENCH),
        ("gbk", CHINESE),
        ("cp932", ["ホテル", "予約の変更"]),
        ("cp1251", ["отель", "ответ неверный"]),
        ("utf-16", ["plain", "上", "hôtel", "酒店"]),
        ("utf-8", ["é", "潮", "👍", "\x1b[32mé", "é\0\0\0\0\0\0", "~{ab~} +AGE-"]),
    ],
)
def test_one_word_is_enough_to_tell_the_encoding(encoding, names, rows_before):
    for name in names:
        text = "name;count\r\n" + "plain text;1\r\n" * rows_before + f"{name};2\r\n"
        stream = io.BytesIO(text.encode(encoding))
        assert list(read_table(stream, ["name"]))[-1].cells == {"name": name}
        assert not stream.closed


def test_a_table_that_changes_its_encoding_is_refused():
    with pytest.raises(InputError, match="save it as CSV UTF-8"):
        list(read_table(io.BytesIO(b"name\n" + "é\n".encode() * 2000 + b"\xe9\n"), ["name"]))


def test_a_damaged_row_has_an_error_and_yields_no_value():
    whole, wide, open_quote = read('stratum,stratum_size\n"a\nb",1\nc,1,200\nd,"1\ne,2\n')
    assert (whole.line, whole.cells["stratum"], whole.error) == (2, "a\nb", None)
    assert "quote is not closed" in open_quote.error
    with pytest.raises(InputError, match="line 4: the row has 3 cells"):
        wide.count("stratum_size")


@pytest.mark.parametrize(
    ("kind", "delimiter", "expected", "spellings"),
    [
        ("number", ",", 1200, ["1,200", "1 200", "1\u202f200", "1'200", "1.2E+3", "１２００"]),
        ("number", ";", 1200.5, ["1,200.5", "1.200,5", "1 200,50", "+1200.5"]),
        ("number", ";", 0.5, ["0,5", ".5", "0,500", "0.500", "50%", "50,0 %"]),
        ("number", ",", -1.234, ["-1.234", "−1,2340"]),
        ("count", ",", 12, ["12", "12.0", "12,00", "012"]),
        ("count", ";", 1200, ["1.200", "1,200", "1 200"]),
        ("count", "\t", 1234000, ["1,234,000", "1.234.000", "12,34,000"]),
        ("time", ",", datetime(2026, 9, 14, tzinfo=UTC), ["14.09.2026"]),
    ],
)
def test_values_are_read_as_people_mean_them(kind, delimiter, expected, spellings):
    for text in spellings:
        assert getattr(Row(2, {"x": text}, None, delimiter), kind)("x") == expected


@pytest.mark.parametrize(
    ("kind", "delimiter", "cause", "spellings"),
    [
        ("number", ";", "ambiguous", ["1,200", "1.200"]),
        ("number", ",", "not a number", ["", "NaN", "inf", "1,2,3", "1 2", "1_0", "10²", "."]),
        ("number", ",", "too large", ["1e999"]),
        ("count", ",", "ambiguous", ["1.200", "12.000"]),
        ("count", ";", "ambiguous", ["12,000"]),
        ("count", ",", "not a count", ["-1", "0,5", "100%", str(2**63)]),
        ("time", ",", "ambiguous", ["01/02/2026"]),
    ],
)
def test_a_refusal_names_line_column_and_value(kind, delimiter, cause, spellings):
    for text in spellings:
        with pytest.raises(InputError, match=cause) as refusal:
            getattr(Row(7, {"x": text}, None, delimiter), kind)("x")
        assert f"line 7, column x: {text!r}" in str(refusal.value)


def written(columns, rows):
    stream = io.StringIO(newline="")
    write_table(stream, columns, rows)
    return stream.getvalue()


def test_formulas_stay_text_and_numbers_stay_numbers():
    text = written(["a"], [["=SUM(1)"], ["\t@x"], ["-1+2"], [-1.5]])
    assert text.splitlines() == ["a", "'=SUM(1)", "'\t@x", "'-1+2", "-1.5"]


def test_what_is_written_reads_back_unchanged():
    texts = ["=SUM(1)", "'=1", "''+1", "'tis", 'a "b",\r\nc;d', "潮", "a\0b", "x" * 200_000, ""]
    moment = datetime(2026, 9, 14, tzinfo=UTC)
    columns = ["text", "n", "time"]
    rows = read(written(columns, [[text, 1.234, moment] for text in texts]), columns)
    assert [row.cells["text"] for row in rows] == texts
    assert {(row.number("n"), row.time("time")) for row in rows} == {(1.234, moment)}


@pytest.mark.parametrize(
    "typed", ["Hotels.", "hotels\0\0", "\x1b[32mhotels\x1b[0m", "ho\u200btels"]
)
def test_what_cannot_be_seen_does_not_make_another_name(typed):
    assert Row(1, {"stratum": typed}).name("stratum") == "hotels"
