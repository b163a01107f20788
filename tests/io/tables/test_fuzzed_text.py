"""Any text is read correctly, or rejected by a check that anticipated it."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from fracspan import io

TEXTS = {
    path.name: b"".join(path.read_bytes().splitlines(keepends=True)[:80])
    for path in sorted(Path(__file__).parents[1].glob("*cases/*"))
    if path.suffix.lower() in (".csv", ".txt", ".ts", ".lvm")
}
TOKENS = [
    *(bytes([byte]) for byte in b"\n\n\n,,;\t |\"'.:-+#%@e09/\0\r\v\x1f\xb5"),
    *b"1e308 -1e308 1e-320 inf NaN -9999 99999999999 24:61 0000-00-00".split(),
    *b"id time channel label value".split(),
    *map(str.encode, ("−", "٣", "²", "# Sample rate: 1e-9 Hz\n", "+25:00", "31/12/9999")),
]
EDITS = st.tuples(
    st.integers(0, 200) | st.integers(0, 3000),
    st.sampled_from([0, 0, 1, 5, 40, 9999]),
    st.sampled_from([b"", *TOKENS]),
)
NAMES = ["left", "right", "upper", "lower"]
TS_SETTINGS = "@dimensions 2\n@classLabel true Up down\n@data\n"
TS_TOKENS = ["@data\n", "@classLabel true ", "@dimensions ", "@seriesLength ", *"12a,:?. -\n\n#"]


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


def assert_read_or_rejected(path):
    try:
        for recording in io.read_all(path):
            assert sum(chunk.size for chunk in recording.chunks()) > 0
            assert np.isfinite([annotation[:2] for annotation in recording.annotations]).all()
            assert recording.rate is None or 0 < recording.rate < np.inf
    except io.ReadError as error:
        if error.code == "unexpected-reader-error":
            raise


def test_unanticipated_error_fails_fuzz_assertion(directory, monkeypatch):
    monkeypatch.setattr("fracspan.io._readers.text.sources.infer_layout", lambda *_: [][0])
    (directory / "a.csv").write_text("a\n1\n2\n")
    with pytest.raises(io.ReadError):
        assert_read_or_rejected(directory / "a.csv")


@pytest.mark.filterwarnings("error")
@given(st.sampled_from(sorted(TEXTS)), st.lists(EDITS, min_size=1, max_size=5))
@example("empty_rows_timed.csv", [(1269, 0, b"1e308")])
@example("bearing_clock.csv", [(2136, 0, b"1e308")])
@example("ordinary_row_names.txt", [(985, 0, b"\v")])
@example("stacked.csv", [(20, 5, b"\n")])
@example("stacked.csv", [(152, 0, b"# a comment\n")])
def test_edited_table_raises_only_anticipated_errors(directory, name, edits):
    content = TEXTS[name]
    for offset, length, token in edits:
        content = content[:offset] + token + content[offset + length :]
    (directory / name).write_bytes(content)
    assert_read_or_rejected(directory / name)


@given(st.text('01259.,;\t -e"#ax:\n\n\n', max_size=60))
def test_random_text_raises_only_anticipated_errors(directory, text):
    (directory / "a.csv").write_text(text)
    assert_read_or_rejected(directory / "a.csv")


@given(
    st.sampled_from(["", "@data\n", TS_SETTINGS]), st.lists(st.sampled_from(TS_TOKENS), max_size=30)
)
def test_random_ts_text_raises_only_anticipated_errors(directory, settings, tokens):
    (directory / "a.ts").write_text(settings + "".join(tokens))
    assert_read_or_rejected(directory / "a.ts")


@given(
    shape=st.tuples(st.integers(1, 12), st.integers(1, 4)),
    seed=st.integers(0, 1000),
    exponent=st.integers(-12, 12),
    dialect=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", "|.", " .", " ,"]),
    title=st.sampled_from(["", "Pump\n", "Run 7, left side\n\n", "# exported\n"]),
    has_header=st.booleans(),
    end=st.sampled_from(["", "\n", "\n\n\n"]),
)
def test_written_table_reads_back_exactly(
    read, shape, seed, exponent, dialect, title, has_header, end
):
    values = np.random.default_rng(seed).normal(size=shape) * 10.0**exponent
    delimiter, decimal = dialect
    lines = [delimiter.join(repr(v).replace(".", decimal) for v in row) for row in values.tolist()]
    header = delimiter.join(NAMES[: shape[1]]) + "\n" if has_header else ""
    # A single column such as "1,5" is the one ambiguous case.
    options = {"decimal": ","} if decimal == "," and shape[1] == 1 else {}
    recording = read(title + header + "\n".join(lines) + end, **options)
    assert_array_equal(recording.read().T, values)
    assert not has_header or recording.channel_names == NAMES[: shape[1]]
