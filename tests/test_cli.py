import io
import json
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from kbsearch import Info, IngestReport, SearchResults, build_query, index_template
from kbsearch.cli import terminal
from tests.proxy import error

PAGES = {
    "hooks.md": "---\nteam: billing\nyear: 2024\n---\n# Webhooks\n## Receiving\nWe receive them, even with --force.",
    "keys.md": "---\nteam: auth\nyear: 2020\n---\n# Keys\nReceive a key.",
}


@pytest.fixture
def name(cli, kbsearch_name, write):
    assert cli("ingest", kbsearch_name, write(PAGES)).out == "2 added, 0 updated, 0 unchanged, 0 removed, 0 failed\n"
    return kbsearch_name


def test_search_shows_title_section_link_and_snippet(cli, name):
    result = cli("search", name, "recieve", "webhooks")
    assert result.out.splitlines() == [
        " 1. Webhooks › Receiving",
        "    hooks.md#receiving",
        "    We receive them, even with --force.",
        "",
        "1 document",
    ]
    assert (result.code, result.err) == (0, "Searched for 'receive' instead of 'recieve'.\n")


def test_json_is_the_librarys_model(cli, name, write):
    assert SearchResults.model_validate_json(cli("search", name, "--force", "--json").out).hits[0].doc_id == "hooks.md"
    assert IngestReport.model_validate_json(cli("ingest", name, write(PAGES), "--json").out).unchanged == 2
    assert Info.model_validate_json(cli("info", name, "--json").out).documents == 2
    assert name in json.loads(cli("list", "--json").out)
    assert json.loads(cli("suggest", name, "web", "--json").out)[0]["text"] == "Webhooks"


def test_search_options(cli, name):
    assert "1 document" in cli("search", name, "receive", "--filter", "year>=2021").out
    assert "2 documents" in cli("search", name, "receive", "--filter", "team=auth", "--filter", "team=billing").out
    assert "team: auth (1), billing (1)" in cli("search", name, "receive", "--facet", "team").out
    assert "frequency  IDF" in cli("search", name, "receive", "--explain").out
    nothing = cli("search", name, "zircon")
    assert (nothing.code, nothing.out, nothing.err) == (0, "No hits\n", "Not found anywhere: zircon\n")


def test_settings_commands(cli, name, write):
    rules = write({"rules.txt": "# comment\r\n\r\ncallback, webhook\r\n".encode("utf-16")}, "etc") / "rules.txt"
    assert "1 rule" in cli("configure", name, "--synonyms", rules, "--boost", "title=2").out
    assert "Webhooks" in cli("search", name, "callbacks").out
    assert "k1 2," in cli("rebuild", name, "--k1", "2").out
    assert "k1 1.2," in cli("rollback", name).out


def test_sync_commands(cli, name, write):
    (write({"bad.md": b"\0\1"}) / "keys.md").unlink()
    result = cli("ingest", name, write({}))
    assert (result.code, result.err.startswith("Failed: bad.md: It holds binary data")) == (1, True)
    assert "(keys.md). --prune removes them" in result.out
    assert "remove  keys.md" in cli("ingest", name, write({}), "--prune", "--dry-run").out
    assert (cli("remove", name, "keys.md").code, cli("remove", name, "keys.md").code) == (0, 1)


def test_eval_can_fail_a_ci_job(cli, name, write):
    judged = write({"set.csv": "query,expected\nwebhooks,hooks.md\nzircon,keys.md"}, "etc") / "set.csv"
    assert "nDCG@10    0.500" in cli("eval", name, judged).out
    assert [cli("eval", name, judged, "--min-ndcg", minimum).code for minimum in (0.5, 0.6)] == [0, 1]


@pytest.mark.parametrize(("answer", "flags", "code"), [("n\n", [], 1), ("", [], 2), ("y\n", [], 0), ("", ["--yes"], 0)])
def test_drop_asks_first(cli, name, monkeypatch, answer, flags, code):
    monkeypatch.setattr(sys, "stdin", io.StringIO(answer))
    assert cli("drop", name, *flags).code == code
    assert (name in cli("list").out) == (code != 0)


def test_documents_cannot_drive_the_terminal(cli, name, write):
    cli("ingest", name, write({"evil\x1b[2J.txt": "amber \x1b]0;title\x07 \x9b [red]x[/red]"}))
    out = cli("search", name, "amber").out
    assert not {"\x1b", "\x07", "\x9b"} & set(out)
    assert "[red]x[/red]" in out


def test_query_and_mapping_need_no_cluster(run_cli):
    assert json.loads(run_cli("query", "ERR-4012 timeuot").out) == build_query("ERR-4012 timeuot")
    assert json.loads(run_cli("query", "key", "--field", "a^2").out) == build_query("key", fields={"a": 2})
    assert json.loads(run_cli("mapping", "--k1", "2").out) == index_template(k1=2)


@pytest.mark.parametrize(
    ("arguments", "code", "says"),
    [
        (["list", "--url", "http://user:hunter2@127.0.0.1:9"], 1, "Cannot reach the cluster at http://127.0.0.1:9"),
        (["list", "--url", "http://user:hunter2/x@127.0.0.1:9"], 2, "not valid"),
        (["list", "--url", ""], 2, "empty"),
        (["search", "no-such-kb", "x"], 1, "no knowledge base named"),
        (["drop", "*", "--yes"], 2, "not a legal"),
        (["ingest", "docs", "no/such/path"], 2, "no file or folder"),
        (["search", "docs", " "], 2, "empty"),
        (["search", "docs", "x", "--szie", "3"], 2, "no option --szie"),
        (["search", "docs", "x", "--filter", "team"], 2, "KEY=VALUE"),
        (["create", "docs", "--synonyms", "no/such/file"], 2, "Cannot read"),
        (["mapping", "--b", "7"], 2, "Bad setting 'b'"),
    ],
)
def test_bad_input_gets_one_line(cli, arguments, code, says):
    result = cli(*arguments)
    assert (result.code, result.out, result.err.count("\n")) == (code, "", 1)
    assert says in result.err
    assert "hunter2" not in result.err


def test_a_wrong_password(run_cli, proxy):
    proxy.intercept = lambda call: error(401)
    result = run_cli("list", "--url", proxy.url.replace("//", "//user:hunter2@"))
    assert (result.code, result.err) == (
        1,
        "Error: The cluster refused the login (HTTP 401). Check the password or key.\n",
    )


@pytest.mark.parametrize(("variable", "value", "says"), [("CI", "true", "--local"), ("KBSEARCH_URL", "", "empty")])
def test_a_missing_secret_is_no_reason_to_use_the_local_engine(run_cli, monkeypatch, variable, value, says):
    monkeypatch.setenv(variable, value)
    result = run_cli("list")
    assert (result.code, says in result.err) == (2, True)


def test_shell_completion():
    words = {"_KBSEARCH_COMPLETE": "complete_bash", "COMP_WORDS": "kbsearch se", "COMP_CWORD": "1"}
    completed = subprocess.run(
        [sys.executable, "-m", "kbsearch"], env=os.environ | words, capture_output=True, text=True
    )
    assert "search" in completed.stdout.split()


def test_a_terminal_gets_a_progress_bar(cli, kbsearch_name, write):
    controller, terminal = os.openpty()
    command = [sys.executable, "-m", "kbsearch", "ingest", kbsearch_name, write(PAGES)]
    subprocess.run(command, env=os.environ | {"TERM": "xterm"}, stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    assert b"Indexing files" in os.read(controller, 65_536)
    os.close(controller)
    os.close(terminal)


def test_a_long_stage_shows_the_time_left(monkeypatch, capsys):
    monkeypatch.setattr(terminal, "time", clock := SimpleNamespace(monotonic=lambda: 0))
    with terminal.progress() as report:
        report("Embedding chunks", 0, 1000)
        clock.monotonic = lambda: 60
        report("Embedding chunks", 100, 1000)
    assert capsys.readouterr().err == "Embedding chunks: 100 of 1,000, about 9 minutes left\n"
