"""The report's plots, each as an image that a page can embed."""

import base64
import io
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from sklearn.decomposition import PCA
from sklearn.metrics import roc_curve

from models.training.declarations import Treatment
from models.training.families import label_of
from models.training.nested import Study
from models.training.treatments import Sample, prepare

BLUE, ORANGE, GREY = "#1f5fa8", "#d9730d", "#8a94a0"
STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "cardioedge",
    "text.parse_math": False,  # column names stay text
}
PCA_ROWS = 800
ROC_POINTS = np.linspace(0, 1, 101) ** 2
EFFECTS_SHOWN, EFFECT_COLUMNS = 12, 4
LABEL_LENGTH = 14


def draw_all(metrics: dict[str, Any], sample: Sample, study: Study) -> dict[str, str]:
    with matplotlib.rc_context(STYLE):
        figures = {
            "pca": _pca(sample),
            "roc": _roc(sample.y, study),
            "usefulness": _usefulness(metrics),
            "effects": _effects(metrics["effects"][:EFFECTS_SHOWN]),
        }
        if metrics.get("paper", {}).get("splits", 0) > 1:
            figures["spread"] = _spread(metrics["paper"], metrics["accuracy"])
        return {name: _embed(figure) for name, figure in figures.items()}


def _embed(figure: Figure) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"


def _figure(height: float, rows: int = 1, columns: int = 1, **shared: Any) -> tuple[Figure, Any]:
    figure = Figure((9, height), layout="constrained")
    return figure, figure.subplots(rows, columns, **shared)


def _pca(sample: Sample) -> Figure:
    rows = prepare(sample.at_most(PCA_ROWS, 0), Treatment(), 0)
    x = np.hstack([rows.x, np.zeros((len(rows.x), 1))])  # so that one input also gives two axes
    pca = PCA(2, svd_solver="full").fit(x)
    figure, axes = _figure(3.6)
    for label, name, colour, marker in ((0, "Negative", BLUE, "o"), (1, "Positive", ORANGE, "^")):
        points = pca.transform(x)[rows.y == label].T
        axes.plot(*points, marker, color=colour, markersize=3.5, alpha=0.6, label=name)
    first, second = pca.explained_variance_ratio_
    axes.set(xlabel=f"Component 1 ({first:.0%} of variance)", ylabel=f"Component 2 ({second:.0%})")
    axes.legend()
    return figure


def _roc(y: np.ndarray, study: Study) -> Figure:
    figure, panels = _figure(3.8, columns=2, sharey=True)
    for axes, stage, curves in zip(
        panels, ("Before", "After"), (study.before, study.after), strict=True
    ):
        for family, chances in curves.items():
            false, true, _ = roc_curve(y, chances)
            axes.plot(
                ROC_POINTS, np.interp(ROC_POINTS, false, true), lw=1.1, label=label_of(family)
            )
        axes.plot([0, 1], [0, 1], ":", color=GREY)
        axes.set(title=f"{stage} tuning", xlabel="False positive rate")
    panels[0].set_ylabel("Recall")
    panels[1].legend(loc="lower right", fontsize=8)
    return figure


def _usefulness(metrics: dict[str, Any]) -> Figure:
    figure, (left, right) = _figure(3.4, columns=2)
    predicted, observed = _series(metrics["calibration"], "predicted", "observed")
    top = min(1.0, 1.1 * max(*predicted, *observed))
    left.plot([0, top], [0, top], ":", color=GREY, label="Perfect")
    left.plot(predicted, observed, "o-", color=BLUE, label="Tenths of the rows")
    left.set(title="Calibration", xlabel="Predicted", ylabel="Observed")
    cuts, model, everyone = _series(metrics["decision_curve"], "threshold", "model", "everyone")
    right.plot(cuts, model, color=BLUE, label="Act on the model")
    right.plot(cuts, everyone, "--", color=ORANGE, label="Act on everyone")
    right.axhline(0, ls=":", color=GREY, label="Act on no one")
    right.set(title="Decision curve", xlabel="Threshold", ylabel="Net benefit")
    right.set_ylim(-0.15 * metrics["prevalence"], 1.05 * metrics["prevalence"])
    left.legend()
    right.legend()
    return figure


def _effects(effects: list[dict[str, Any]]) -> Figure:
    rows = -(-len(effects) // EFFECT_COLUMNS)
    figure, grid = _figure(2 * rows, rows, EFFECT_COLUMNS, sharey=True, squeeze=False)
    for axes, effect in zip(grid.flat, effects, strict=False):
        values = effect["values"]
        if isinstance(values[0], str):
            axes.plot(effect["probabilities"], "o", color=BLUE)
            step = -(-len(values) // 6)
            labels = [value[:LABEL_LENGTH] for value in values[::step]]
            axes.set_xticks(range(0, len(values), step), labels, rotation=25, ha="right", size=8)
            axes.margins(x=0.2)
        else:
            axes.plot(values, effect["probabilities"], color=BLUE)
        axes.set_title(effect["feature"][: 2 * LABEL_LENGTH], size=9)
    for axes in grid.flat[len(effects) :]:
        axes.set_visible(False)
    figure.supylabel("Mean probability", size=9)
    return figure


def _spread(paper: dict[str, Any], honest: float) -> Figure:
    names = [label_of(run["family"]) for run in paper["models"]] + ["Best on each split"]
    runs = [run["accuracies"] for run in (*paper["models"], paper["best"])]
    figure, axes = _figure(1.2 + 0.25 * len(runs))
    axes.boxplot(runs, orientation="horizontal", tick_labels=names, medianprops={"color": "black"})
    axes.axvline(paper["claimed_accuracy"], ls="--", color=ORANGE, label="The paper's claim")
    axes.axvline(honest, color=BLUE, label="Honest estimate")
    axes.set_xlabel(f"Accuracy over {paper['splits']} random splits")
    axes.invert_yaxis()
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def _series(points: list[dict[str, float]], *names: str) -> list[list[float]]:
    return [[point[name] for point in points] for name in names]
