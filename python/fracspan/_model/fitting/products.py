"""Products of wide tables, in fixed chunks, so that any thread count gives identical bits."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from fracspan._utils.typing import Float32Array, Float64Array

_CHUNK_COLUMN_COUNT = 4096  # It also bounds the rounding error of a single-precision sum.

type _ChunkProduct = Callable[[slice], Float32Array]


def _map_chunks(
    multiply: _ChunkProduct, column_count: int, thread_count: int
) -> Iterator[Float32Array]:
    starts = range(0, max(column_count, 1), _CHUNK_COLUMN_COUNT)
    chunks = [slice(start, start + _CHUNK_COLUMN_COUNT) for start in starts]
    if thread_count == 1:
        yield from map(multiply, chunks)
        return
    with ThreadPoolExecutor(thread_count) as pool:
        yield from pool.map(multiply, chunks, buffersize=thread_count)


def _sum_chunks(multiply: _ChunkProduct, column_count: int, thread_count: int) -> Float64Array:
    products = _map_chunks(multiply, column_count, thread_count)
    total = next(products).astype(float)
    for product in products:
        total += product
    return total


def compute_inner_products(
    rows: Float32Array, other_rows: Float32Array, thread_count: int
) -> Float64Array:
    """Return ``rows @ other_rows.T``."""
    return _sum_chunks(
        lambda chunk: rows[:, chunk] @ other_rows[:, chunk].T, rows.shape[1], thread_count
    )


def compute_gram(
    rows: Float32Array, thread_count: int, factors: Float32Array | None = None
) -> Float64Array:
    """Return ``rows @ rows.T``, with each column first multiplied by its entry of `factors`."""

    def multiply(chunk: slice) -> Float32Array:
        columns = rows[:, chunk] if factors is None else rows[:, chunk] * factors[chunk]
        return columns @ columns.T

    return _sum_chunks(multiply, rows.shape[1], thread_count)


def combine_rows(coefficients: Float64Array, rows: Float32Array, thread_count: int) -> Float32Array:
    """Return ``coefficients @ rows``."""
    factors = coefficients.astype(np.float32)
    products = _map_chunks(lambda chunk: factors @ rows[:, chunk], rows.shape[1], thread_count)
    return np.hstack(list(products))
