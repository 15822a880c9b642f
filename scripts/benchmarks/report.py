"""Tables and charts."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple


class Chart(NamedTuple):
    title: str
    bars: dict[str, float]
    label: str = "{:.1f}"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, a row at a time."""
    print(f"\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |")


def draw(charts: Sequence[Chart], path: Path) -> None:
    from matplotlib import pyplot

    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "kbsearch", "font.size": 9})
    rows = (len(charts) + 1) // 2
    figure, grid = pyplot.subplots(rows, 2, figsize=(9, 1.7 * rows), layout="constrained", squeeze=False)
    for axes, chart in zip(grid.flat, charts, strict=False):
        colours = ["#1f6feb" if name == "kbsearch" else "#b6bcc4" for name in chart.bars]
        axes.bar_label(axes.barh([*chart.bars], [*chart.bars.values()], color=colours), fmt=chart.label, padding=3)
        axes.set_title(chart.title, loc="left", fontsize=9, fontweight="bold")
        axes.set(xticks=[], frame_on=False, xmargin=0.15)
        axes.tick_params(length=0)
        axes.invert_yaxis()
    for unused in grid.flat[len(charts) :]:
        unused.remove()
    figure.savefig(path, metadata={"Date": None, "Creator": None})
