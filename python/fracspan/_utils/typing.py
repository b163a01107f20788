"""Type aliases that several layers share."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

type NumericArray = NDArray[Any]  # Booleans, integers or floats.
type Float64Array = NDArray[np.float64]
type Float32Array = NDArray[np.float32]
type IndexArray = NDArray[np.intp]
type BoolArray = NDArray[np.bool_]
type OutputPath = str | os.PathLike[str] | None
