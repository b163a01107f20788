import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from fracspan import io

X = np.random.default_rng(0).normal(size=(2, 40)) * 100
FRAME = pd.DataFrame({"Ch #1": X[0], "Höhe µV": X[1]})
CLEAN = FRAME.to_csv(index=False, lineterminator="\n")
HEADER, BODY = CLEAN.split("\n", 1)
TIMES = np.arange(40) / 250
NAN = np.nan


def format_with_time(name, times):
    return pd.concat([pd.Series(times, name=name), FRAME], axis=1).to_csv(index=False)


VARIANTS = {
    "clean": CLEAN,
    "semicolons and decimal commas": FRAME.to_csv(index=False, sep=";", decimal=","),
    "tabs and decimal commas": FRAME.to_csv(index=False, sep="\t", decimal=","),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "quoted": FRAME.to_csv(index=False, quoting=1),
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "title": "Pump 3, second run\n\n" + CLEAN,
    "year": "2024\n" + CLEAN,
    "padded title": "Pump 3,\n,\n" + CLEAN,
    "details": "Device,A7\nRate,250\n2024,12\n\n" + CLEAN,
    "units": f"{HEADER}\nmV,mV\n{BODY}",
    "groups": "Left,Right\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty end": CLEAN + "\n,\n  \n\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "spaces": CLEAN.replace(",", ", "),
    "typographic minus": CLEAN.replace("-", "−"),
    "pasted": f"```csv\n{CLEAN}```\n",
    "numpy header": "# " + CLEAN,
    "pandas index": FRAME.to_csv(),
    "shuffled index": FRAME.set_axis(np.argsort(X[0])).to_csv(),
    "index saved twice": FRAME.reset_index(names="Unnamed: 0").to_csv(),
    "row names of R": HEADER + "\n" + FRAME.to_csv(header=False),
    "time": format_with_time("Time (s)", TIMES),
    "dates": format_with_time("when", pd.date_range("2024-01-01", periods=40, freq="4ms")),
    "details above dates": "Gain,1,2\n"
    + format_with_time("when", pd.date_range("2024", periods=40)),
    "annotations and rpm": FRAME.assign(stage="awake, calm", RPM=1797, marker=0).to_csv(),
    "sparse comments": FRAME.assign(remark=["start"] + [""] * 39).to_csv(index=False),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_read_is_independent_of_dialect_and_preamble(read, variant):
    recording = read(VARIANTS[variant])
    assert recording.channel_names == list(FRAME)
    assert_array_equal(recording.read(), X)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_read_detects_encoding(read, encoding):
    recording = read(CLEAN, encoding)
    assert recording.channel_names == list(FRAME)
    assert_array_equal(recording.read(), X)


@pytest.mark.parametrize("encoding", ["cp1251", "shift_jis", "gbk"])
def test_other_code_pages_do_not_affect_numbers(read, encoding):
    assert_array_equal(read("Канал А,Канал Б\n" + BODY, encoding).read(), X)


@pytest.mark.parametrize(
    "text",
    [
        BODY,
        "A title\n" + BODY,
        BODY.replace(",", "   "),
        BODY.replace(",", " ").replace(".", ","),
        pd.DataFrame(X.T).to_csv(),
        pd.DataFrame(X.T).to_csv(index=False),
        FRAME.to_csv(header=False),
        FRAME.set_axis(TIMES).to_csv(header=False),
        pd.DataFrame(X).to_csv(header=False, index=False),
    ],
    ids=range(9),
)
def test_read_generates_names_without_header(read, text):
    recording = read(text)
    assert recording.channel_names == ["ch1", "ch2"]
    assert_array_equal(recording.read(), X)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1\n2\n\n4\n\n\n", [[1, 2, NAN, 4]]),
        ("x\n1\n2\nNaN\n", [[1, 2, NAN]]),
        ("NaN\n1\n2\n", [[NAN, 1, 2]]),
        ('x\n""\n1.5\n2.5\n', [[NAN, 1.5, 2.5]]),
        ("a,b\n,2\n3,\n\n#DIV/0!,n/a\n5,6\n", [[NAN, 3, NAN, NAN, 5], [2, NAN, NAN, NAN, 6]]),
        ("a,b\n,\n3,4\n1,2\n", [[NAN, 3, 1], [NAN, 4, 2]]),
        ("a\tb\n1\t2\n\t4\n5\t6\n", [[1, NAN, 5], [2, 4, 6]]),
        ("a,b\n" + "1,\n" * 3 + "2,7\n" + "1,\n" * 9, [[1] * 3 + [2] + [1] * 9, None]),
    ],
)
def test_empty_cell_or_line_is_gap(read, text, expected):
    if expected[-1] is None:
        expected = [expected[0], [NAN] * 3 + [7] + [NAN] * 9]
    assert_array_equal(read(text).read(), expected)


def test_gaps_and_first_decimal_in_later_block(read, monkeypatch):
    monkeypatch.setattr("fracspan.io._readers.text.blocks.BLOCK_LENGTH", 50)
    text = "a;b\n" + "3;1\n1;2\n" * 20 + "\n" * 120 + "1,5;2,25\n" + "\n" * 120
    expected = [[3, 1], [1, 2]] * 20 + [[NAN, NAN]] * 120 + [[1.5, 2.25]]
    assert_array_equal(read(text).read().T, expected)


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("1,5\n2,5\n", {"decimal": ","}, [[1.5, 2.5]]),
        ("1,5\n2,5\n", {"delimiter": ","}, [[1, 2], [5, 5]]),
        ("a,b\n1,5\n2,5\n", {}, [[1, 2], [5, 5]]),
        ("a, b\n1,5\n2,5\n", {}, [[1, 2], [5, 5]]),
        ("flow\n1,5\n2,5\n", {}, [[1.5, 2.5]]),
        ("Run 7\na b\n0,5 1,5", {}, [[0.5], [1.5]]),
        ("Run 7\na\n0,5", {}, [[0.5]]),
        ("1.0\n\n\n", {}, [[1]]),
        ("1,2\n0.5,0.25\n", {}, [[0.5], [0.25]]),
        ("1,05\n2,5\n", {}, [[1.05, 2.5]]),
        ("1,-5\n2,5\n3,4\n1,1\n", {}, [[1, 2, 3, 1], [-5, 5, 4, 1]]),
        ("0\n0.5\n0.25\n", {"header": 0}, [[0, 0.5, 0.25]]),
        ("0\n0.5\n0.25\n", {"header": 1}, [[0.5, 0.25]]),
        ("0,1\n0.1,0.9\n0.2,0.7\n0.3,0.8\n", {}, [[1, 0.9, 0.7, 0.8]]),
        ("730,850\n1.5,2\n1,3\n", {"header": 1}, [[1.5, 1], [2, 3]]),
    ],
)
def test_header_or_option_resolves_ambiguity(read, text, options, expected):
    assert_array_equal(read(text, **options).read(), expected)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,5\n2,5\n", "decimal=','` or `delimiter=','"),
        ("x\n1,234\n987\n2,500\n12,345\n", "thousands"),
        ("0\n0.5\n0.25\n", "header="),
        ("a,b\nabout 1.5,2.5\n3.5,4.5\n5.5,1.5\n", "line 2 has 'about 1.5'"),
        (CLEAN + "1.5,oops\n" + BODY, "line 42: 'oops'"),
        ("x\n1\n2\noops\n" + "3\n1\n" * 9, "line 4: 'oops'"),
        ("a,b\n1.5,2\nbad,line\n" + BODY, "line 3: 'bad'"),
        (CLEAN + "1,2,3\n" + BODY * 9, "line 42 has 3 cells"),
        ("1.5 2\n3\n4 5\n6 7\n", "line 2 has 1 cells"),
        ('a,b\n1,"1,23.5"\n3,"2,234.5"\n', "line 2: '1,23.5'"),
        ("a,b\n1,(2.5)\n3,(4.5)\n", "line 2: '\\(2.5\\)'"),
        ("a,b\nTrue,1\n" + BODY, "True"),
        ("when,b\n2024-01-03,about 1.5\n2024-01-04,2\n2024-01-05,3\n", "line 2 has 'about 1.5'"),
        ("when,b\n2024-01-03!,1.5\n2024-01-04,2\n2024-01-05,3\n", "line 2.* '2024-01-03!'"),
        ("a,b\n", "no rows of numbers"),
        ("a,b\n1,5,2,25\n3,5,-1,75\n", "commas also separated decimals"),
        (CLEAN + "1,2,3\n", "line 42 has 3 cells"),
        ("Pump data\n1,5\n2,5\n", "decimal=','` or `delimiter=','"),
        (format_with_time("time", TIMES) + "Total,7,9\n", "line 42 begins with 'Total'"),
        ("id,x\n" + "a,1.5\n" * 9 + "b,2.5\n" * 9 + "Total,36\n", "line 20 begins with 'Total'"),
        ('a,b,note\n1.5,2,"oh\n' + BODY, "line 2 has a quoted cell"),
        ("x\n1.5 mV\n2.5\n3.5\n", "line 2: '1.5 mV'"),
        ("Dear reader,\nthis is prose.\n", "no rows of numbers"),
        ("\n\n", "is empty"),
        ("time\n1\n2\n", "holds no signal"),
        ("source,start,within_1\na.csv,0,1.5\n", "fracspan wrote"),
    ],
    ids=lambda value: value[:12],
)
def test_invalid_table_is_rejected_with_cause(read, text, cause):
    with pytest.raises(io.ReadError, match=f"table.csv: .*{cause}"):
        read(text).read()


@pytest.mark.parametrize(
    ("name", "times", "rate"),
    [
        ("Time (s)", TIMES, 250),
        ("t", TIMES, 250),
        ("time_ms", TIMES * 1000, 250),
        ("time", np.round(np.arange(40) / 256, 4), 256),
        ("when", pd.date_range("2024-01-01", periods=40, freq="4ms"), 250),
        ("time", np.arange(40) * 4, None),
        ("time", TIMES**2, None),
    ],
)
def test_time_column_with_known_unit_gives_rate(read, name, times, rate):
    recording = read(format_with_time(name, times))
    assert recording.rate == rate
    assert recording.notes[-1] == f"excluded {name} (time)"
    assert read(format_with_time(name, times), rate=100).rate == 100


@pytest.mark.parametrize("name", ["speed (m/s)", "force (N)", "T"])
def test_increasing_signal_is_kept(read, name):
    assert read(format_with_time(name, np.sqrt(TIMES))).channel_names == [name, *FRAME]


def test_signal_with_time_like_name_is_kept(read):
    assert read("T,X097_DE_time\n" + BODY).channel_names == ["T", "X097_DE_time"]


def test_wide_table_with_header_is_not_transposed(read):
    values = np.random.default_rng(0).normal(size=(30, 384)).round(3)
    frame = pd.DataFrame(values, columns=[f"Channel {number}" for number in range(1, 385)])
    assert_array_equal(read(frame), values.T)


def test_nearly_square_table_without_header_requires_layout(read):
    values = np.random.default_rng(0).normal(size=(30, 40)).round(3)
    text = pd.DataFrame(values).to_csv(header=False, index=False)
    with pytest.raises(io.ReadError) as raised:
        read(text)
    assert raised.value.code == "ambiguous-layout"
    assert_array_equal(read(text, layout="rows"), values)
    assert_array_equal(read(text, layout="columns"), values.T)


def test_transposed_table_gives_warning(read):
    (diagnostic,) = read(pd.DataFrame(X).to_csv(header=False, index=False)).diagnostics
    assert (diagnostic.code, diagnostic.severity) == ("transposed", "warning")


@pytest.mark.parametrize("name", ["BM", "MZ", "ID3", "GIF8"])
def test_name_resembling_file_signature_is_text(read, name):
    assert read(f"{name},b\n{BODY}").channel_names == [name, "b"]
