"""The public `write_report`: selects the page for a result, and fills in the template."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from fracspan._core.build_info import __version__
from fracspan._jobs.output import is_same_file, validate_output_path
from fracspan._report.content import Page
from fracspan._utils.atomic_write import open_atomic
from fracspan._utils.dependencies import require_extra
from fracspan._utils.errors import OptionTypeError, UsageError
from fracspan._utils.formatting import escape_control_characters

_SUFFIXES = (".html", ".htm")
_SIGNATURE = "<!doctype html><!-- fracspan report -->"
_WINDOW_COLUMNS = {"source", "start", "end", "label"}
_EVENT_COLUMNS = {"source", "onset", "duration", "label", "peak"}
_BEARING_COLUMNS = {
    *("source", "start", "end", "channel", "diagnosis", "reason", "rpm"),
    *("score_outer", "score_inner", "score_ball"),
}


def validate_report_path(path: str | os.PathLike[str], inputs: Iterable[Any] = ()) -> Path:
    """Return the resolved `path`, if a report can be written there without replacing other data.

    `inputs` are the arguments that may name a file to read.
    """
    if not isinstance(path, str | os.PathLike):
        raise OptionTypeError(f"the report's path must be a string or a path, not {path!r}")
    resolved = validate_output_path(path, _SUFFIXES, overwrite=True)
    assert resolved is not None
    if any(is_same_file(resolved, argument) for argument in inputs):
        message = t"the report would replace the input {path}: choose another name"
        raise UsageError(message, "output-is-input")
    if resolved.exists():
        with resolved.open("rb") as file:
            if file.read(len(_SIGNATURE)) not in (b"", _SIGNATURE.encode()):
                message = t"{path} exists and is not a fracspan report: choose another name"
                raise UsageError(message, "output-exists")
    with require_extra("plot"):
        import jinja2  # noqa: F401
        import matplotlib  # noqa: F401
        import pandas  # noqa: F401
    return resolved


def _build_page(result: Any) -> Page:
    import pandas

    from fracspan._report import bearings, scan

    if isinstance(result, tuple):
        # Imported here, because training needs SciPy and the other pages do not.
        from fracspan._report.classification import build_classification_page
        from fracspan._training.classify import Classification

        if isinstance(result, Classification):
            return build_classification_page(result)
    expected = "result must come from classify, scan or diagnose_bearing"
    if not isinstance(result, pandas.DataFrame):
        raise OptionTypeError(f"{expected}, but its type is {type(result).__name__}")
    names = set(result.columns)
    if names >= _EVENT_COLUMNS:
        build_page = scan.build_event_page
    elif names >= _BEARING_COLUMNS:
        build_page = bearings.build_bearing_page
    elif names >= _WINDOW_COLUMNS and (
        names & {"probability", "strangeness"}
        or ("note" in names and result["label"].dtype.kind == "f")
    ):
        build_page = scan.build_window_page
    else:
        raise UsageError(f"{expected}, but the table lacks their columns", "missing-column")
    if result.empty and build_page is not scan.build_event_page:
        raise UsageError("the table has no rows to report", "empty-table")
    return build_page(result.astype({"source": str}))


def _render_page(page: Page) -> str:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        finalize=lambda value: escape_control_characters(str(value)),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    template = environment.get_template("report.html")
    return f"{_SIGNATURE}\n{template.render(page=page, version=__version__)}\n"


def write_report(result: Any, path: str | os.PathLike[str]) -> None:
    """Write a result as one self-contained HTML page. It needs the ``plot`` extra.

    The page has the results as figures and tables, the inputs, what was excluded and why, the
    settings and the version.

    Parameters
    ----------
    result : Classification or pandas.DataFrame
        The result of `classify`, of a model's ``scan`` (with or without ``events=True``) or of
        `diagnose_bearing`.
    path : str or path
        A ``.html`` or ``.htm`` file. It may replace an earlier report, but no other file.

    Raises
    ------
    UsageError
        If `result` is of another kind, or `path` cannot be used.
    """
    resolved = validate_report_path(path)
    content = _render_page(_build_page(result)).encode()
    with open_atomic(resolved) as file:
        file.write(content)
