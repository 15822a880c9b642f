import sys
from importlib import import_module
from pathlib import Path

from benchmarks.report import draw
from kbsearch import local

data, chart_file, *parts = sys.argv[1:]
url = local.start().url
charts = [chart for part in parts for chart in import_module(f"benchmarks.{part}").run(Path(data), url)]
if chart_file and charts:
    draw(charts, Path(chart_file))
