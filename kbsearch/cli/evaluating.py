"""Commands that measure and fit ranking."""

import sys
from typing import Annotated, Any, cast

import typer

from kbsearch.cli.options import AsJson, Embedder, Local, Mode, Name, Url, open_kb
from kbsearch.cli.terminal import counted, note, progress, show, show_json, show_table

app = typer.Typer()

JudgedSet = Annotated[
    str, typer.Argument(metavar="SET", help="A BEIR folder, or a CSV or JSON Lines file of query and expected.")
]


@app.command("eval")
def evaluate(
    name: Name,
    judged: JudgedSet,
    min_ndcg: Annotated[float, typer.Option(min=0, max=1, help="Fail if nDCG@10 is lower.")] = 0,
    mode: Mode = None,
    embedder: Embedder = None,
    url: Url = None,
    local: Local = False,
    as_json: AsJson = False,
) -> None:
    """Score search against judged queries."""
    kb = open_kb(name, url, local, embedder)
    with progress() as report:
        result = kb.evaluate(judged, mode=cast("Any", mode), progress=report)
    if as_json:
        show_json(result)
    else:
        show_table(
            [
                ("queries", result.queries),
                ("nDCG@10", f"{result.ndcg:.3f}"),
                ("MRR@10", f"{result.mrr:.3f}"),
                ("recall@10", f"{result.recall:.3f}"),
                ("no hits", f"{result.zero_hit_rate:.1%}"),
                ("latency", f"median {result.median_ms:.1f} ms, p95 {result.p95_ms:.1f} ms"),
            ]
        )
        for worst in result.worst:
            show()
            show(f"{worst.ndcg:.3f}  {worst.query}", bold=True)
            show_table([("expected", ", ".join(worst.expected)), ("found", ", ".join(worst.found[:3]))], indent=7)
    if unknown := result.unknown_ids:
        note(f"{name!r} lacks {counted(len(unknown), 'expected document')}, such as {unknown[0]!r}. Check the ids.")
    if result.ndcg < min_ndcg:
        note(f"nDCG@10 is {result.ndcg:.4f}, below the minimum of {min_ndcg:g}. Start with the worst queries.")
        sys.exit(1)


@app.command()
def tune(
    name: Name,
    judged: JudgedSet,
    apply: Annotated[bool, typer.Option("--apply", help="Adopt the result, unless its gain is noise.")] = False,
    embedder: Embedder = None,
    url: Url = None,
    local: Local = False,
    as_json: AsJson = False,
) -> None:
    """Fit boosts, k1 and b to judged queries."""
    kb = open_kb(name, url, local, embedder)
    with progress() as report:
        result = kb.tune(judged, apply=apply, progress=report)
    if as_json:
        show_json(result)
        return
    gain = result.ndcg_held_out - result.ndcg_before
    show_table(
        [
            ("boosts", ", ".join(f"{field} {boost:g}" for field, boost in result.boosts.items())),
            ("BM25", f"k1 {result.k1:g}, b {result.b:g}"),
            ("fusion", f"by {result.fusion}, k {result.fusion_k:g}, vector share {result.vector_share:g}"),
            ("nDCG@10 now", f"{result.ndcg_before:.3f}"),
            ("held out", f"{result.ndcg_held_out:.3f} ({gain:+.3f}, p = {result.p_value:.3f})"),
        ]
    )
    if result.is_noise:
        show("Any gain is noise, so nothing was changed. Keep the present settings, or judge more queries.")
    else:
        show("Applied." if result.applied else "The gain holds on unseen queries. Adopt it with --apply.")
