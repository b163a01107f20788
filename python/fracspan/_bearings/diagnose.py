"""The public `diagnose_bearing`."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from fracspan._bearings.geometry import to_fault_orders
from fracspan._bearings.processor import BearingProcessor
from fracspan._data.duration import DurationLike, parse_window_and_step
from fracspan._input.options import ReadOptions
from fracspan._jobs.execution import ExecutionOptions, run_job
from fracspan._jobs.job import Job
from fracspan._jobs.windowing import Windowing
from fracspan._preprocessing.preprocessor import PreprocessingOptions
from fracspan._utils.errors import wrap_option_errors
from fracspan._utils.reporter import Reporter
from fracspan._utils.typing import OutputPath
from fracspan._utils.validation import validate_float, validate_frequency, validate_optional


def diagnose_bearing(
    data: Any,
    orders: Any,
    *,
    rpm: float | None = None,
    window: DurationLike | None = None,
    step: DurationLike | None = None,
    tolerance: float = 0.02,
    exclude: float | Iterable[float] = (),
    workers: int | None = None,
    scheduler: str | None = None,
    output: OutputPath = None,
    overwrite: bool = False,
    return_table: bool = True,
    reporter: Reporter | None = None,
    **options: Any,
) -> Any:
    """Name the damaged part of a rolling-element bearing from its vibration, without training.

    It looks for five harmonics of each fault order in the envelope spectra of many frequency
    bands. The shaft must turn at a constant speed, for at least 10 revolutions in each window.

    Parameters
    ----------
    data : path, recording, array or a list of them
        Accelerations, in any form that `extract` takes.
    orders : FaultOrders or four floats
        ``(bpfo, bpfi, bsf, ftf)`` in multiples of the shaft speed, as `compute_fault_orders`
        returns them.
    rpm : float, optional
        The shaft speed in revolutions per minute. By default, the file's own speed variable or
        speed channel. If the spectrum clearly shows a speed within 10% of it, that is tried too.
    window, step : int or str, optional
        A sample count, or a time such as ``"4s"``. By default a row is a whole recording.
    tolerance : float
        The relative distance from a fault order that still matches, to allow for slip.
    exclude : float or sequence of float
        Frequencies in Hz, such as that of the mains, whose harmonics are ignored.
    workers, scheduler, output, overwrite, return_table, reporter
        As for `extract`.
    **options
        The options of `extract` for reading and preprocessing, such as ``rate`` and ``channels``.

    Returns
    -------
    pandas.DataFrame
        One row for each recording, window and channel. ``diagnosis`` is ``outer``, ``inner``,
        ``ball``, ``undetermined`` or ``no_evidence``, and ``reason`` explains it. The columns
        ``score_outer``, ``score_inner`` and ``score_ball`` are about 1.3 for noise and at least 2.5
        for a fault. ``order``, ``band_low`` and ``band_high`` (in Hz) locate the comb,
        ``kurtosis`` measures impulsiveness, and ``rpm`` is the speed that was used.

    Raises
    ------
    fracspan.ReadError
        If an input fails. The rows of the other inputs are in the error's ``table``.

    Examples
    --------
    >>> t = np.arange(48_000) / 12_000
    >>> impacts = np.exp(-900 * (t % (1 / 107.5))) * np.sin(2 * np.pi * 3000 * t)
    >>> x = impacts + 0.1 * np.random.default_rng(0).standard_normal(len(t))
    >>> table = diagnose_bearing(x, (3.585, 5.415, 2.357, 0.398), rpm=1800, rate=12_000)
    >>> table.diagnosis.tolist(), table.order.round(2).tolist()
    (['outer'], [3.58])
    """
    settings = {"window": window, "step": step} | options
    with wrap_option_errors():
        preprocessing = PreprocessingOptions.pop_keywords(options)
        read_options = ReadOptions.from_keywords(**options)
        frequencies: Any = exclude if np.iterable(exclude) else [exclude]
        processor = BearingProcessor(
            Windowing(*parse_window_and_step(window, step)),
            to_fault_orders(orders),
            validate_optional(validate_float, "`rpm=`", rpm),
            validate_float("`tolerance=`", tolerance),
            tuple(validate_frequency("`exclude=`", frequency) for frequency in frequencies),
        )
        if processor.rpm is not None and not 0 < processor.rpm < np.inf:
            raise ValueError(f"`rpm=` must be a positive, finite speed, not {rpm!r}")
        processor.create_diagnoser(1.0)  # Validates the options before a file is read.
    execution = ExecutionOptions(workers, scheduler, output, overwrite, return_table, reporter)
    job = Job(processor, read_options, preprocessing)
    return run_job(job, data, processor.build_table, execution, settings=settings)
