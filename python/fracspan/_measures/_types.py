"""The types of parameters that several measures take."""

from collections.abc import Sequence
from typing import Literal

from fracspan._utils.typing import NumericArray

type Orders = float | Sequence[float] | NumericArray
type Spans = int | Sequence[int] | NumericArray
type Estimator = Literal["plugin", "miller_madow", "chao_shen", "schurmann_grassberger"]
type Pairs = Literal["mean", "paper"]
type Amplitude = Literal["mean_log", "log_variance", "variance", None]
type Partition = Literal["normal", "quantile"]
