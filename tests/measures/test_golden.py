"""Values from independent implementations. CI runs the suite on each instruction set."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fracspan as fs


def load_cases(file):
    golden = json.loads((Path(__file__).parents[1] / "golden" / file).read_text())
    for case in golden["cases"]:
        names = case["input"]
        x = (
            [golden["series"][n] for n in names]
            if isinstance(names, list)
            else golden["series"][names]
        )
        yield pytest.param(x, case, id=f"{case['function']}-{names}-{case['options']}")


@pytest.mark.filterwarnings("ignore::fracspan.UndefinedWarning")
@pytest.mark.parametrize(
    ("x", "case"),
    [
        *load_cases("mtecm.json"),
        *load_cases("measures.json"),
        *load_cases("more_measures.json"),
        *load_cases("nonlinear.json"),
    ],
)
def test_golden_case(x, case):
    result = getattr(fs, case["function"])(x, **case["options"])
    expected = case["expected"]
    if isinstance(expected, dict):
        result = np.hstack([getattr(result, field) for field in expected])
        expected = np.hstack([np.array(value, dtype=float) for value in expected.values()])
    assert_allclose(result, np.array(expected, dtype=float), rtol=1e-9, atol=1e-9)
