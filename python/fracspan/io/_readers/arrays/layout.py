"""Infers which axis of a matrix is time."""

from fracspan._utils.errors import FormatError

# The longer axis is time only if it is this many times as long as the other.
_MIN_ASPECT_RATIO = 2
# Many columns may also be the samples of short series, so transposing them needs a higher ratio.
_MAX_NARROW_COLUMN_COUNT = 16
_MIN_WIDE_ASPECT_RATIO = 8


def infer_layout(name: str, row_count: int, column_count: int) -> str:
    """Return whether the channels are the ``rows`` or the ``columns``, from the shape alone."""
    if column_count >= _MIN_ASPECT_RATIO * row_count:
        return "rows"
    is_narrow = column_count <= _MAX_NARROW_COLUMN_COUNT
    if row_count >= (_MIN_ASPECT_RATIO if is_narrow else _MIN_WIDE_ASPECT_RATIO) * column_count:
        return "columns"
    raise FormatError(
        t"either axis of {name or 'its array'}, with shape ({row_count}, {column_count}), may be "
        t"time: state where the channels are with `layout='rows'` or `layout='columns'`",
        "ambiguous-layout",
    )
