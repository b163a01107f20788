"""The page for the result of `classify`."""

from collections import Counter
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from fracspan._report import sections
from fracspan._report.content import (
    Block,
    Column,
    Page,
    Section,
    Table,
    format_number,
    make_count_column,
    make_number_column,
)
from fracspan._report.figures import render_figure
from fracspan._training.classify import Classification
from fracspan._training.metrics import Scores
from fracspan._utils.formatting import format_count
from fracspan.plot._style import COLORS, set_named_ticks

_MAX_MATRIX_LABEL_COUNT = 20
_MAX_GROUP_BAR_COUNT = 40
_CALIBRATION_BIN_COUNT = 10


def _summarize_scores(scores: Scores) -> str:
    low, high = scores.accuracy_interval
    interval = "" if np.isnan(low) else f" (95% interval: {low:.1%} to {high:.1%})"
    baseline = max(Counter(scores.true).values()) / len(scores.true)
    caveat = " The result is not clearly better than that." if low <= baseline else ""
    return (
        f"{scores.title} accuracy is {scores.accuracy:.1%}{interval} on "
        f"{format_count(len(scores.true), scores.noun)}. Always answering with the most frequent "
        f"class would give {baseline:.1%}.{caveat}"
    )


def _build_metric_table(scores: Scores) -> Table:
    rows = [
        ("Accuracy", scores.accuracy, ".1%", f"The fraction of {scores.noun}s labelled correctly"),
        ("Balanced accuracy", scores.balanced_accuracy, ".1%", "The mean accuracy of the classes"),
        ("Cohen's kappa", scores.kappa, ".3f", "0 for chance agreement, and 1 for no error"),
        ("F1", scores.f1, ".3f", "Combines precision and recall; 1 for no error"),
        ("AUC", scores.auc, ".3f", "The area under the ROC curve; 0.5 for chance, and at best 1"),
        ("Mean confidence", scores.confidence, ".1%", "Equals the accuracy if well calibrated"),
    ]
    return Table.from_rows(
        ("Score", "Value", "Meaning"),
        [(name, format_number(value, spec), meaning) for name, value, spec, meaning in rows],
    )


def _draw_confusion(ax: Axes, scores: Scores) -> None:
    labels, confusion = scores.labels, scores.confusion
    true_labels = [label for label in labels if label in set(scores.true)]
    counts = np.array([[confusion[true, label] for label in labels] for true in true_labels])
    fractions = counts / counts.sum(axis=1, keepdims=True)
    edges = np.arange(len(labels) + 1) - 0.5
    ax.pcolormesh(edges, edges[: len(counts) + 1], fractions, cmap="Blues", vmin=0, vmax=1)
    size = "medium" if len(labels) <= 10 else "x-small"
    for (row, column), count in np.ndenumerate(counts):
        color = "white" if fractions[row, column] > 0.55 else "black" if count else "0.6"
        ax.text(column, row, f"{count:,}", ha="center", va="center", color=color, fontsize=size)
    names = list(map(str, labels))
    is_crowded = len(names) * max(map(len, names)) > 50
    slant = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    set_named_ticks(ax.xaxis, names, _MAX_MATRIX_LABEL_COUNT, **slant)
    set_named_ticks(ax.yaxis, list(map(str, true_labels)))
    ax.set(xlabel="Predicted class", ylabel="True class", ylim=(len(counts) - 0.5, -0.5))


def _build_confusion(scores: Scores) -> Block:
    if (label_count := len(scores.labels)) <= _MAX_MATRIX_LABEL_COUNT:
        caption = (
            f"Each cell counts {scores.noun}s, and is shaded by its fraction of the row. "
            "Correct predictions lie on the diagonal."
        )
        height = min(2 + 0.35 * label_count, 7)
        return render_figure(
            partial(_draw_confusion, scores=scores), caption, "Confusion matrix", height
        )
    pairs = scores.confusion.most_common()
    errors = [(str(true), str(label), count) for (true, label), count in pairs if true != label]
    if not errors:
        return "No class was confused with another."
    return Table.from_rows(("True class", "Mistaken for", "Count"), errors)


def _draw_groups(ax: Axes, groups: Any, scores: Scores) -> None:
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    if len(groups) > _MAX_GROUP_BAR_COUNT:
        ax.hist(groups["accuracy"], np.linspace(0, 1, 21).tolist(), color=COLORS[0], rwidth=0.9)
        ax.set_ylabel(f"Number of {scores.group_kind}s")
    else:
        bars = ax.barh(range(len(groups)), groups["accuracy"], color=COLORS[0])
        pairs = zip(groups["accuracy"], groups["count"], strict=True)
        labels = [f"{accuracy:.0%} of {count:,}" for accuracy, count in pairs]
        ax.bar_label(bars, labels, padding=4, fontsize="small", bbox={"color": "white", "pad": 1})
        set_named_ticks(ax.yaxis, list(groups["group"]))
        ax.set_ylim(len(groups) - 0.4, -0.6)
    ax.axvline(scores.accuracy, color="0.3", linestyle="--", linewidth=1, zorder=0)
    ax.set(xlabel="Accuracy", xlim=(0, 1.12), xticks=np.linspace(0, 1, 6))


def _build_group_blocks(scores: Scores) -> list[Block]:
    groups, kind = scores.by_group.sort_values("accuracy", kind="stable"), scores.group_kind
    if len(groups) < 2 or groups["count"].max() == 1:
        return []
    caption = (
        f"The dashed line is the overall accuracy. The spread shows how much the accuracy may "
        f"vary from one {kind} to the next."
    )
    draw, title = partial(_draw_groups, groups=groups, scores=scores), f"Accuracy by {kind}"
    if len(groups) <= _MAX_GROUP_BAR_COUNT:
        return [render_figure(draw, caption, title, 0.9 + 0.22 * len(groups))]
    columns = [
        Column(str(kind).capitalize(), groups["group"]),
        make_count_column(f"{scores.noun.capitalize()}s", groups["count"]),
        make_number_column("Accuracy", groups["accuracy"], ".1%"),
    ]
    return [render_figure(draw, caption, title), Table.from_columns(columns, "Lowest first")]


def _draw_calibration(ax: Axes, scores: Scores) -> None:
    confidences, accuracies, counts = scores.compute_calibration(_CALIBRATION_BIN_COUNT)
    ax.plot([0, 1], [0, 1], color="0.3", linestyle="--", linewidth=1)
    ax.plot(confidences, accuracies, color=COLORS[0], linewidth=1)
    ax.scatter(confidences, accuracies, 15 + 150 * counts / counts.max(), COLORS[0], clip_on=False)
    for confidence, accuracy, count in zip(confidences, accuracies, counts, strict=True):
        point, text = (confidence, accuracy), f"{count:,}"
        ax.annotate(text, point, (0, 9), textcoords="offset points", ha="center", fontsize="small")
    ax.set(xlabel="Probability of the predicted class", ylabel="Accuracy")
    ax.set(xlim=(max(0, confidences.min() - 0.1), 1.02), ylim=(0, 1.1))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))


def _build_score_section(scores: Scores) -> Section:
    blocks: list[Block] = [
        f"{scores.method} No {scores.noun} was predicted by a model that was trained on it.",
        _build_metric_table(scores),
        _build_confusion(scores),
        *_build_group_blocks(scores),
    ]
    if scores.probabilities is not None:
        caption = (
            f"Each point collects the {scores.noun}s with a similar probability, and is labelled "
            "with their count. Points below the dashed line mean that the classifier is "
            "overconfident. Points with a small count are imprecise."
        )
        draw = partial(_draw_calibration, scores=scores)
        blocks.append(render_figure(draw, caption, "Calibration", 3.4))
    return Section(f"{scores.title} scores", blocks)


def _format_label(label: Any) -> str:
    return "" if label is None else str(label)


def _build_prediction_section(table: Any) -> Section:
    columns = [
        Column("Recording", table["source"]),
        *([make_count_column("First sample", table["start"])] if table["start"].any() else []),
        Column("Predicted class", table["label"], _format_label),
        make_number_column("Probability", table["probability"], ".1%"),
        Column("Note", table["note"]),
    ]
    return Section("Predictions", [Table.from_columns(columns)])


def _build_input_section(result: Classification) -> Section:
    def get_values(key: str) -> list[Any]:
        return [item[key] for item in result.inputs]

    columns = [
        Column("Recording", get_values("source")),
        Column("Use", get_values("role")),
        Column("Class", get_values("label"), _format_label),
        Column("Group", [x["group"] if x["group"] != x["source"] else "" for x in result.inputs]),
        make_count_column("Samples", get_values("sample_count")),
        make_count_column("Windows", get_values("case_count")),
    ]
    return Section("Inputs", [Table.from_columns(columns)])


def build_classification_page(result: Classification) -> Page:
    all_scores = [scores for scores in (result.cross_validated, result.test) if scores]
    summary = list(map(_summarize_scores, all_scores))
    page_sections = list(map(_build_score_section, all_scores))
    if result.predictions is not None:
        count = format_count(result.predictions["source"].nunique(), "new recording")
        summary.append(f"The classifier labelled {count}.")
        page_sections.append(_build_prediction_section(result.predictions))
    # A result that 0.2.0 pickled has only scores and predictions.
    is_recorded = bool(result.inputs)
    if is_recorded:
        page_sections.append(_build_input_section(result))
    page_sections += [
        sections.build_exclusion_section(result.exclusions if is_recorded else None),
        sections.build_note_section(result.notes if is_recorded else None),
        sections.build_settings_section(result.settings),
    ]
    summary += sections.summarize_exclusions(result.exclusions)
    return Page("Classification report", summary, page_sections)
