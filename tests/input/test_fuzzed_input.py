"""No input crashes a function, or gives an undefined value without a warning."""

import warnings

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_array_equal

import fracspan as fs
from fracspan._utils.options import fill_defaults
from support.measures import ALL_MEASURES
from support.signals import signals

EXTREMES = [0.0, -0.0, 1.0, 5e-324, 1e-308, 1e-160, 1e160, 1.7e308, -1.7e308, 1 + 2**-52]
shapes = st.tuples(st.lists(st.integers(0, 3), max_size=2), st.integers(0, 130)).map(
    lambda parts: (*parts[0], parts[1])
)
types = arrays.floating_dtypes() | arrays.integer_dtypes() | arrays.unsigned_integer_dtypes()
odd_arrays = st.one_of(
    arrays.arrays(types | arrays.boolean_dtypes(), shapes),
    arrays.arrays(float, shapes, elements=st.sampled_from(EXTREMES), fill=st.nothing()),
    arrays.arrays(float, shapes, elements=st.floats(allow_nan=False, allow_infinity=False)),
    st.builds(lambda x, unit: x * unit, signals(0, 300), st.sampled_from([1e-320, 1e-300, 1e300])),
)
odd_values = st.one_of(
    st.integers(-2, 40),
    st.sampled_from([2**31 - 1, 2**32, 2**63, None, True, False, "mean", "paper", b"", 1j]),
    st.sampled_from(["chao_shen", "per_symbol", "median", "dispersion", "permutation"]),
    st.floats(),
    st.floats(0, 2),
    st.lists(st.integers(-1, 30), max_size=3),
)
MAY_BE_NEGATIVE = ("approximate", "shannon", "transfer", "fuzzy", "bubble")
more_examples = settings(max_examples=settings().max_examples * 10)


def call_and_check(f, x, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = np.asarray(f(x, **options))
        except (TypeError, ValueError, MemoryError) as error:
            assert "incompatible" not in str(error)  # pybind11's message names no argument.
            return None
    categories = [w.category for w in caught if w.category is not fs.MergedValuesWarning]
    assert categories == [fs.UndefinedWarning] * (not np.isfinite(result).all())
    return result


@more_examples
@given(st.sampled_from(sorted(ALL_MEASURES)), odd_arrays, st.sampled_from([1, -1, 2]))
def test_fuzzed_arrays_give_result_warning_or_error(name, x, step):
    x = x[..., ::step]
    with np.errstate(invalid="ignore"):
        plain = np.ascontiguousarray(x, dtype=float)
    assert_array_equal(
        call_and_check(ALL_MEASURES[name], x), call_and_check(ALL_MEASURES[name], plain)
    )


@more_examples
@given(st.sampled_from(sorted(ALL_MEASURES)), signals(0, 150), st.data())
def test_fuzzed_parameters_give_result_warning_or_error(name, x, data):
    names = st.sampled_from([*fill_defaults(getattr(fs, name), {}), "axis", "workers"])
    options = data.draw(st.dictionaries(names, odd_values, max_size=2))
    if name == "state_space" and options.get("m") == 2**31 - 1 and len(x) < 4:
        return  # A result that is merely huge.
    result = call_and_check(ALL_MEASURES[name], np.array([x, x[::-1]]), **options)
    if result is not None and name.endswith("entropy") and not name.startswith(MAY_BE_NEGATIVE):
        assert not (result < 0).any()
