import sys

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fracspan._core import native
from fracspan._jobs.result_table import ResultTable
from fracspan._jobs.writers import write_table


@given(st.lists(st.floats(), min_size=1))
def test_format_rows_equals_repr(values):
    (line,) = native.format_rows(np.array([values]), ";")
    assert line.decode() == ";".join(map(repr, values)).replace("nan", "NaN")


def test_fast_path_of_format_rows_equals_repr():
    generator = np.random.default_rng(0)
    powers = np.r_[10.0 ** np.arange(-5, 17), 2.0 ** np.arange(-20, 60)]
    values = np.r_[
        10 ** generator.uniform(-5, 17, 20_000) * generator.choice([-1, 1], 20_000),
        generator.normal(0, 1000, 5000).round(3),
        generator.integers(10**15, size=5000) / 2.0 ** generator.integers(30, size=5000),
        powers,
        np.nextafter(powers, 0),
        np.nextafter(powers, np.inf),
    ]
    lines = native.format_rows(values[:, None], ",")
    assert [line.decode() for line in lines] == list(map(repr, values.tolist()))


def test_control_characters_are_escaped_only_on_terminal(capsys, monkeypatch):
    table = ResultTable([{"a\x1b[31m": ["b\x07"]}])
    write_table(None, table)
    assert capsys.readouterr().out == "a\x1b[31m\nb\x07\n"
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    write_table(None, table)
    assert capsys.readouterr().out == "a\\x1b[31m\nb\\x07\n"


@given(st.lists(st.integers(0, 9), min_size=1, max_size=8), st.integers(1, 12))
def test_row_groups_do_not_depend_on_block_sizes(block_sizes, group_length):
    values = np.arange(sum(block_sizes))
    blocks = [{"x": part} for part in np.split(values, np.cumsum(block_sizes)[:-1])]
    actual = [block["x"].tolist() for block in ResultTable(blocks).iter_row_groups(group_length)]
    starts = range(0, max(len(values), 1), group_length)
    assert actual == [values[start : start + group_length].tolist() for start in starts]
