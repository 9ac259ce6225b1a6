"""The picture of right picks against calls. Needs the `benchmarks` dependency group."""

from statistics import fmean

from matplotlib.figure import Figure

from tests.benchmarks.verifiers import VERIFIERS

COLOURS = {3: "#0b6bcb", 5: "#c2570c"}
MARKS = {"full": ("s", 5), "PPT": ("o", 5), "adaptive": ("*", 12), "group": ("^", 7)}


def save_plot(results, path):
    figure = Figure(figsize=(10, 5.6), layout="constrained")
    panels = figure.subplots(2, 5, sharex=True, sharey=True).flat
    for verifier, axes in zip(VERIFIERS, panels, strict=True):
        for size, colour in COLOURS.items():
            summaries = results[verifier, size]
            axes.axhline(100 * fmean(summaries["PPT"].right), color=colour, lw=0.7, ls=":")
            for name, (mark, width) in MARKS.items():
                point = summaries[name].calls, 100 * fmean(summaries[name].right)
                axes.plot(*point, mark, color=colour, ms=width, label=f"{name}, N = {size}")
        axes.set_title(verifier.label, fontsize=10)
        axes.set_xlim(0, 26)
        axes.spines[["top", "right"]].set_visible(False)
    figure.supxlabel("Mean verifier calls (simulated verifiers)", fontsize=10)
    figure.supylabel("Right picks, %", fontsize=10)
    labelled = axes.get_legend_handles_labels()
    figure.legend(*labelled, loc="outside upper center", ncols=4, frameon=False, fontsize=9)
    figure.savefig(path, dpi=110)
