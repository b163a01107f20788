"""From recordings to a table of features."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from fracspan._data.duration import DurationLike, parse_window_and_step
from fracspan._data.epochs import EpochOptions
from fracspan._features.feature_set import Features, FeatureSet
from fracspan._features.processor import FeatureProcessor
from fracspan._features.table import FeatureTableBuilder, StartIn
from fracspan._input.options import pop_read_options
from fracspan._jobs.execution import ExecutionOptions, run_job
from fracspan._jobs.job import Job
from fracspan._jobs.windowing import Windowing
from fracspan._preprocessing.preprocessor import PreprocessingOptions
from fracspan._utils.errors import wrap_option_errors
from fracspan._utils.reporter import Reporter
from fracspan._utils.typing import OutputPath
from fracspan._utils.validation import validate_bool, validate_choice


def extract(
    data: Any,
    features: Features = "mtecm",
    window: DurationLike | None = None,
    step: DurationLike | None = None,
    start_in: StartIn = "samples",
    with_label: bool | Literal["annotations"] = False,
    *,
    annotations: Any = None,
    epochs: bool | str | Sequence[str] | None = None,
    offset: DurationLike | None = None,
    with_metadata: bool = False,
    long: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    output: OutputPath = None,
    overwrite: bool = False,
    return_table: bool = True,
    reporter: Reporter | None = None,
    **options: Any,
) -> Any:
    """Measure recordings, and return a table with one row per window.

    Channels are matched by name in any order and letter case, and converted to the unit of their
    first occurrence. Long files are read in chunks.

    Parameters
    ----------
    data : path, recording, array or a list of them
        A file, directory or pattern; a `Recording`; an MNE, xarray or data frame object; or an
        array of shape (n,), (channels, n) or (cases, channels, n).
    features : str or FeatureSet
    window, step : int or str, optional
        A sample count, or a time such as ``"4s"``. By default a row is a whole recording, and
        `step` equals `window`.
    start_in : {"samples", "seconds", "clock"}
        The unit of the column ``start``.
    with_label : bool or "annotations"
        Add the column ``label``. True gives the case's own label, or else its directory's name.
        ``"annotations"`` gives the annotation that covers over half of the window, or else
        ``background``.
    annotations : path, table, triples, dict or "bids", optional
        Label the windows from these instead of the recording's own. A dictionary maps input names
        to annotations, and ``"bids"`` reads the ``_events.tsv`` beside each file.
    epochs : str, sequence of str or True, optional
        Measure one window for each annotation with one of these texts, or for all if True. The
        text is in the column ``label``. It needs `window`.
    offset : int or str, optional
        The distance from an annotation's onset to its epoch, which may be negative.
    with_metadata : bool
        Add a column for each entry of `Recording.metadata`, such as the BIDS subject.
    long : bool
        Return one row per window, channel and feature, with the columns ``channel``, ``feature``
        and ``value``.
    workers : int, optional
        The thread count. By default, all free cores are used.
    scheduler : str, optional
        The address of a Dask cluster to run on.
    output : path, optional
        Write a ``.csv``, ``.tsv`` or ``.parquet`` file, or CSV to standard output for ``"-"``. If
        a run to a file is interrupted, the same call resumes it.
    overwrite : bool
        Let `output` replace an input, or a table that fracspan did not write.
    return_table : bool
        False returns None, which keeps a table that is only written out of memory.
    reporter : optional
        Receives diagnostics and progress. By default, diagnostics are Python warnings.
    **options
        ``reference`` (``"average"``, ``"bipolar"``, channels, or pairs such as ``"Fp1-F7"``);
        ``bandpass=(low, high)`` and ``notch=50`` in Hz, for zero-phase filters; ``reject``, a
        peak-to-peak limit such as ``"150uV"``; the options of `fracspan.io.read_all`, such as
        ``channels``, ``rate`` and ``resample``; and parameters of the measures.

    Returns
    -------
    pandas.DataFrame
        The columns ``source``, ``start`` and the features. Its ``attrs`` hold the feature set's
        text, the units, the rate, the version and the notes.

    Raises
    ------
    fracspan.io.ReadError
        If an input fails. The other inputs are processed first, and are in the error's ``table``.

    Examples
    --------
    >>> import numpy as np
    >>> x = np.random.default_rng(0).standard_normal((2, 1000))
    >>> table = extract(x, "kurtosis", window="4s", step="2s", start_in="seconds", rate=100)
    >>> list(table), table.start.tolist()
    (['source', 'start', 'ch1_kurtosis', 'ch2_kurtosis'], [0.0, 2.0, 4.0, 6.0])
    """
    with wrap_option_errors():
        validate_choice("`start_in=`", start_in, ("samples", "seconds", "clock"))
        if not isinstance(with_label, bool | np.bool_):
            validate_choice("`with_label=`", with_label, ("annotations",), "or a boolean")
        preprocessing = PreprocessingOptions.pop_keywords(options)
        read_options = pop_read_options(options)
        feature_set = FeatureSet(features, **options)
        epoch_options = EpochOptions.from_keywords(epochs, offset, window, step)
        windowing = Windowing(*parse_window_and_step(window, step), epochs=epoch_options)
        _validate_window_length(windowing, feature_set)
        uses_annotations = with_label == "annotations" or annotations is not None
        builder = FeatureTableBuilder(
            feature_set,
            start_in,
            bool(with_label or uses_annotations or epoch_options),
            validate_bool("`with_metadata=`", with_metadata),
            validate_bool("`long=`", long),
        )
    job = Job(
        FeatureProcessor(windowing, feature_set), read_options, preprocessing, uses_annotations
    )
    execution = ExecutionOptions(workers, scheduler, output, overwrite, return_table, reporter)
    return run_job(job, data, builder.build_table, execution, annotations)


def _validate_window_length(windowing: Windowing, features: FeatureSet) -> None:
    """Reject a window that is too short at any rate, before a file is read."""
    window = windowing.window
    if window is None or window.in_seconds or features.takes_rate:
        return
    if window.amount < (min_length := features.least_length()):
        raise ValueError(f"`window=` must be at least {min_length} samples for these features")
