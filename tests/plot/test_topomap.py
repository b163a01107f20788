import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose

import fracspan as fs
from fracspan import plot

# Each channel's value is its position from left to right.
VALUES = {"EEG Fz": 0, "T3": -2, "t8..": 2, "C3-REF": -1, "F4-P4": 1, "Oz": 0}
WIDE = pd.DataFrame(
    {"task": ["a", "a", "b"]}
    | {f"{channel}_rms": value * np.array([1, 3, -1.0]) for channel, value in VALUES.items()}
    | {f"{channel}_dfa": 7.0 for channel in VALUES}
)


def get_image(ax):
    return ax.images[0].get_array()


def test_panels_show_group_means_at_electrode_positions_on_one_scale():
    first, second = plot.topomap(WIDE, "rms", by="task")
    assert first.images[0].get_clim() == second.images[0].get_clim() == (-4, 4)
    assert get_image(first)[64, 20] < -2 < 2 < get_image(first)[64, -20]
    assert_allclose(get_image(first), -2 * get_image(second), atol=1e-4)


def test_long_table_gives_same_map_as_wide_table():
    long = WIDE.melt("task")
    long[["channel", "feature"]] = long.pop("variable").str.rsplit("_", n=1, expand=True)
    long.index = np.zeros(len(long))
    for by in (None, "task"):
        actual, expected = (plot.topomap(table, "rms", by)[-1] for table in (long, WIDE))
        assert_allclose(get_image(actual), get_image(expected), atol=1e-4)


def test_undefined_duplicate_and_unknown_channels():
    table = WIDE.assign(Cz_rms=np.inf, T7_rms=WIDE["T3_rms"], ECG_rms=1e6)
    with pytest.warns(UserWarning, match="ECG"):
        (actual,) = plot.topomap(table, "rms")
    assert actual.images[0].get_clim() == (-2, 2)


@pytest.mark.parametrize(
    ("table", "options", "code"),
    [
        (WIDE, {"feature": "rm"}, "unknown-feature"),
        (WIDE, {"by": "subject"}, "unknown-column"),
        (WIDE.iloc[:, :3], {}, "unknown-positions"),
        (WIDE.iloc[:, :4].assign(T3_rms=np.nan), {}, "undefined-feature"),
        (WIDE.iloc[[0] * 49].assign(task=range(49)), {"by": "task"}, "too-many-panels"),
        (WIDE, {"axes": []}, "axes-count"),
        (WIDE.to_numpy(), {}, "invalid-option-type"),
    ],
)
def test_invalid_input_raises_before_figure_is_created(table, options, code):
    with pytest.raises(fs.UsageError) as caught:
        plot.topomap(table, **{"feature": "rms"} | options)
    assert caught.value.code == code
    assert not pyplot.get_fignums()
