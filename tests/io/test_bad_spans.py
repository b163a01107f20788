import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from fracspan import io
from support.files import COUNTS, mask_samples


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz", "a.parquet"])
@pytest.mark.parametrize(("label", "gap_length"), [("BAD_move", 1000), ("BAD", 0), ("walk", 0)])
def test_table_label_is_gap_only_with_bad_prefix_and_reason(tmp_path, name, label, gap_length):
    labels = np.repeat(["rest", label, "rest"], 1000)
    frame = pd.DataFrame({"a": COUNTS[0], "b": COUNTS[1], "label": labels})
    (frame.to_parquet if name == "a.parquet" else frame.to_csv)(tmp_path / name, index=False)
    expected = mask_samples(COUNTS, 1000, 1000 + gap_length)
    assert_array_equal(io.read(tmp_path / name, rate=100), expected)


def test_bad_label_in_long_table_is_gap_in_all_channels(tmp_path):
    columns = {"time (s)": np.arange(3000) / 100, "label": "rest"}
    first = pd.DataFrame(columns | {"channel": "a", "value": COUNTS[0]})
    second = pd.DataFrame(columns | {"channel": "b", "value": COUNTS[1]})
    second["label"] = np.repeat(["BAD", "bad_move", "rest"], 1000)
    pd.concat([first, second]).to_csv(tmp_path / "a.csv", index=False)
    assert_array_equal(io.read(tmp_path / "a.csv"), mask_samples(COUNTS, 1000, 2000))
