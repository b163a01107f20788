"""Synthetic results for the tests of reports."""

import numpy as np
import pandas as pd

# Special to HTML, SVG, Jinja, Matplotlib's mathtext and its default font.
MARKUP = '"><script>{{7*7}}$\\x$&lt;脳'


def make_anomaly_table(scores, source="pump.csv"):
    """Return a scan with one row per second, and a threshold of 3."""
    starts = np.arange(len(scores), dtype=float)
    columns = {"source": source, "start": starts, "end": starts + 1}
    columns["label"] = np.where(np.asarray(scores) > 3, "alarm", "background")
    table = pd.DataFrame(
        columns | {"strangeness": scores, "threshold": 3.0, "channel": "flow", "note": ""}
    )
    table.attrs["time_unit"] = "seconds"
    return table
