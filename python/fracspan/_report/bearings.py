"""The page for a table of `diagnose_bearing`."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fracspan._bearings.processor import SCORE_COLUMNS
from fracspan._report import sections
from fracspan._report.content import (
    Block,
    Column,
    Page,
    Section,
    Table,
    format_clock,
    make_count_column,
    make_number_column,
)
from fracspan._report.figures import render_figure
from fracspan._utils.formatting import format_count, format_list
from fracspan.plot._bearing_diagnosis import draw_scores, draw_spectrum
from fracspan.plot._style import format_source_title

_FAULT_NAMES = {"outer": "outer race fault", "inner": "inner race fault", "ball": "ball fault"}
_DIAGNOSIS_NAMES = _FAULT_NAMES | {"undetermined": "undetermined", "no_evidence": "no evidence"}


def _name_diagnosis(diagnosis: str) -> str:
    return _DIAGNOSIS_NAMES.get(diagnosis, diagnosis)


def _format_counts(counts: Any) -> str:
    return format_list([f"{_name_diagnosis(name)}: {n:,}" for name, n in counts.items() if n])


def _summarize_diagnoses(table: Any) -> list[str]:
    total = format_count(table["source"].nunique(), "recording")
    faults = table[table["diagnosis"].isin(list(_FAULT_NAMES))]
    summary = [f"No fault was identified in {total}."]
    if len(faults):
        counts = _format_counts(faults.groupby("diagnosis", sort=False)["source"].nunique())
        summary = [
            f"A fault was identified in {faults['source'].nunique():,} of {total} ({counts})."
        ]
    undetermined = table.loc[table["diagnosis"] == "undetermined", "source"]
    if count := len(set(undetermined) - set(faults["source"])):
        subject = format_count(count, "other recording" if len(faults) else "recording")
        summary.append(f"In {subject}, at least one window is undetermined and needs inspection.")
    return [" ".join(summary)]


def _build_diagnosis_section(table: Any) -> Section:
    keys = ["source", "channel"]
    table = table.assign(score=table[list(SCORE_COLUMNS)].max(axis=1)).reset_index(drop=True)
    groups = table.fillna({"score": -np.inf}).groupby(keys, sort=False)
    peaks = table.loc[groups["score"].idxmax()].sort_values("score", ascending=False)
    columns = [
        Column("Recording", peaks["source"]),
        Column("Channel", peaks["channel"]),
        Column("Diagnosis", peaks["diagnosis"], _name_diagnosis),
        make_number_column("Score", peaks["score"], ".2f"),
        make_number_column("Speed (rpm)", peaks["rpm"], ",.0f"),
        Column("Reason", peaks["reason"]),
    ]
    caption = "Highest score first"
    if len(peaks) < len(table):
        caption = "The window with the highest score in each recording and channel"
        counts = table.groupby([*keys, "diagnosis"]).size().unstack(fill_value=0)
        pairs = list(zip(peaks["source"], peaks["channel"], strict=True))
        columns.append(Column("All windows", pairs, lambda key: _format_counts(counts.loc[key])))
    explanation = (
        "A damaged part causes impacts at a frequency that follows from the bearing's geometry and "
        "the shaft speed. Its harmonics form a “comb” of evenly spaced peaks in the envelope "
        "spectrum. The score measures that comb: it is about 1.3 for "
        "noise, and at least 2.5 for a fault. “Undetermined” means that the signal is unusable or "
        "ambiguous. “No evidence” does not prove that a bearing is healthy."
    )
    blocks: list[Block] = [explanation, Table.from_columns(columns, caption)]
    if len(table.drop_duplicates(["source", "start"])) > 1 and table["score"].notna().any():
        caption = "Each part's highest score over the channels, in the order of the inputs."
        blocks.append(render_figure(partial(draw_scores, table=table), caption, "Scores"))
    return Section("Diagnoses", blocks)


def _draw_untitled_spectrum(ax: Axes, spectrum: dict[str, Any], orders: dict[str, float]) -> None:
    draw_spectrum(ax, spectrum, orders)
    ax.set_title("")


def _build_spectrum_section(table: Any) -> Section:
    keys = set(zip(table["source"], table["channel"], strict=True))
    spectra = [x for x in table.attrs.get("spectra", ()) if (x["source"], x["channel"]) in keys]
    blocks: list[Block] = [
        "An envelope spectrum shows how often impacts repeat. Dashed lines mark where each part's "
        "harmonics are expected, so peaks on the lines of one colour point to that part. The "
        "figures show the highest scores, at most one for each recording and channel."
        if spectra
        else "The table has no spectrum for these rows."
    ]
    for spectrum in spectra:
        low, high = spectrum["band"]
        caption = (
            f"Diagnosis: {_name_diagnosis(spectrum['diagnosis'])}. The window starts at "
            f"{format_clock(spectrum['start'])} and has the score {spectrum['score']:.2f}. "
            f"The envelope is that of the band from {low:,.0f} to {high:,.0f} Hz."
        )
        draw = partial(_draw_untitled_spectrum, spectrum=spectrum, orders=table.attrs["orders"])
        title = f"{format_source_title(spectrum['source'])}, {spectrum['channel']}"
        blocks.append(render_figure(draw, caption, title, 2.9))
    return Section("Envelope spectra", blocks)


def _build_input_section(table: Any) -> Section:
    groups = table.groupby("source", sort=False)
    ends = groups["end"].max()
    columns = [
        Column("Recording", ends.index),
        Column("Channels", groups["channel"].unique(), lambda names: format_list(list(names))),
        make_count_column("Windows", groups["start"].nunique()),
        Column("End of the last window (h:mm:ss)", ends, format_clock, is_numeric=True),
    ]
    return Section("Inputs", [Table.from_columns(columns)])


def build_bearing_page(table: Any) -> Page:
    table = table.astype({"channel": str})
    return Page(
        "Bearing diagnosis report",
        _summarize_diagnoses(table) + sections.summarize_exclusions(table.attrs.get("exclusions")),
        [
            _build_diagnosis_section(table),
            _build_spectrum_section(table),
            _build_input_section(table),
            *sections.build_job_sections(table),
        ],
    )
