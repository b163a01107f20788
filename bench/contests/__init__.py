"""For each measure, our call and the peers' fastest equivalents. One module per subject."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from datasets import Array

# Takes a series or a batch, does what need not be timed, and returns the call to time.
Peer = Callable[[Array], Callable[[], Any]]


class Contest(NamedTuple):
    name: str
    ours: Callable[[Array], Any]
    peers: dict[str, Peer]
    channels: int = 1  # With more, a case is a row for each.
    max_sample_count: int = (
        10**6
    )  # The maximum total sample count that the peers finish in seconds.


def make_batched_peer(function: Callable[[Array], Any]) -> Peer:
    return lambda x: partial(function, x)


def make_looped_peer(function: Callable[[Array], Any]) -> Peer:
    return lambda x: partial(function, x) if x.ndim == 1 else lambda: [function(row) for row in x]
