"""scikit-learn estimators. Rows are cases: (cases, time), (cases, channels, time) or a list."""

from fracspan._utils.dependencies import require_extra

with require_extra("sklearn"):
    from fracspan.sklearn._classifier import FracspanClassifier
    from fracspan.sklearn._fracdiff import FracDiffTransformer
    from fracspan.sklearn._novelty import FracspanNovelty
    from fracspan.sklearn._regressor import FracspanRegressor
    from fracspan.sklearn._transformers import (
        CMFTSTransformer,
        FeatureTransformer,
        IntervalTransformer,
        MTECMTransformer,
    )

__all__ = [
    "CMFTSTransformer",
    "FeatureTransformer",
    "FracDiffTransformer",
    "FracspanClassifier",
    "FracspanNovelty",
    "FracspanRegressor",
    "IntervalTransformer",
    "MTECMTransformer",
]
