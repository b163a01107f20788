from hypothesis import given
from hypothesis import strategies as st

from fracspan.io._readers.text.lines import LazyLines


@given(st.lists(st.text("1,é\v\r−", max_size=3)), st.slices(8), st.integers(0, 8))
def test_lazy_lines_equal_list_of_lines(expected, indices, start):
    lines = LazyLines("".join(f"{line}\n" for line in expected))
    assert list(lines[indices]) == expected[indices]
    assert list(reversed(lines[start:])) == expected[start:][::-1]
    assert lines[start:].text == "".join(f"{line}\n" for line in expected[start:])
