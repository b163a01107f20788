import json
import pickle

import pytest

import fracspan as fs
from fracspan._utils.diagnostics import Diagnostic, Hint
from fracspan._utils.errors import FormatError, wrap_read_errors


def test_only_literal_backticks_are_hints():
    name, value = "`x=1`", "rows"
    diagnostic = Diagnostic("code", t"{name} is wide: set `layout='{value}'` or `rate=`")
    assert diagnostic.hints == [Hint("layout", "'rows'"), Hint("rate")]
    assert diagnostic.format(lambda hint: hint.name) == "`x=1` is wide: set layout or rate"


def test_wrapped_error_keeps_code_and_hints():
    with pytest.raises(fs.ReadError) as raised, wrap_read_errors("`a=1`.csv"):
        raise FormatError("has no rate: set `rate=`", "missing-rate")
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.code, error.diagnostic.hints) == ("missing-rate", [Hint("rate")])
    assert str(error) == "`a=1`.csv: has no rate: set `rate=`"


def test_diagnostic_survives_json():
    expected = Diagnostic("code", t"{'`a=`'} needs `rate=`", "info", "a.csv")
    actual = Diagnostic.from_json(json.loads(json.dumps(expected.to_json())))
    assert (actual, actual.parts, actual.severity) == (expected, expected.parts, "info")


def test_control_characters_are_escaped():
    assert str(Diagnostic("code", t"{'a\x1b[31m\n'}", path="b\x07")) == r"b\x07: a\x1b[31m\n"
