"""The MCP server, through the SDK's own client."""

import asyncio
import re
import subprocess
import sys

import httpx
import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from kbsearch import Document, KnowledgeBase
from kbsearch.agents import mcp_server, tools

LONG = "# Manual\n" + "\n".join(f"## Part {at}\nstart{at} {'filler ' * 200}" for at in range(30))
PAGES = [
    Document(id="guides/keys.md", text="# Keys\nIntro\n## Rotating\nYou receive a key.", url="https://example.com/k"),
    Document(id="long.md", text=LONG),
    Document(id="secret.md", text="You receive a secret.", metadata={"private": True}),
]


@pytest.fixture
def docs(knowledge_base):
    knowledge_base.ingest(PAGES)
    return knowledge_base


def call(server, tool, **arguments):
    async def ask():
        async with Client(server) as client:
            return await client.call_tool(tool, arguments)

    answer = asyncio.run(ask())
    return "Error: " * answer.is_error + answer.content[0].text


def test_over_stdio_it_only_reads_and_keeps_to_its_filters(docs, kbsearch_url):
    arguments = ["-m", "kbsearch", "mcp", docs.name, "--url", kbsearch_url, "--filter", "private!=true"]

    async def session():
        async with Client(StdioServerParameters(command=sys.executable, args=arguments)) as client:
            offered = (await client.list_tools()).tools
            asks = [
                ("search", {"query": "recieve"}),
                ("search", {"query": "secret", "filters": ["private=true"]}),
                ("read", {"id": "secret.md"}),
                ("list_pages", {}),
            ]
            return offered, [(await client.call_tool(*ask)).content[0].text for ask in asks]

    offered, (found, widened, read, listed) = asyncio.run(session())
    assert {tool.name: tool.annotations.read_only_hint for tool in offered} == dict.fromkeys(
        ("search", "read", "list_pages"), True
    )
    assert all("description" in each for tool in offered for each in tool.input_schema["properties"].values())
    assert found == (
        "1. Keys\nid=guides/keys.md source=default\n§ Rotating https://example.com/k#rotating\nYou receive a key.\n\n"
        "Searched for 'receive', not 'recieve'."
    )
    assert "Nothing was found" in widened
    assert "There is no page" in read
    assert listed == "2 pages. Sources: default (2)\nguides/keys.md: Keys\nlong.md: Manual"


def test_a_section_is_read_by_its_heading_or_anchor(docs):
    server = mcp_server(docs)
    for section in ("Rotating", "#rotating"):
        text = call(server, "read", id="guides/keys.md", section=section)
        assert text == "https://example.com/k#rotating\n\n# Keys\n\n## Rotating\n\nYou receive a key."
    assert call(server, "read", id="guides/keys.md", section="Other").endswith("Sections: Keys; Rotating")


def test_a_long_page_comes_whole_in_bounded_parts(docs):
    server, parts, start = mcp_server(docs), [], "0"
    while start:
        parts.append(call(server, "read", id="long.md", start=int(start)))
        start = "".join(re.findall(r"give start=(\d+)", parts[-1]))
    assert max(map(len, parts)) < tools.MAX_READ + 1000
    assert re.findall(r"start(\d+) ", "".join(parts)) == [*map(str, range(30))]


def test_a_long_list_comes_in_parts(knowledge_base):
    knowledge_base.ingest([Document(id=f"f{at % 2}/{at}", text="a") for at in range(60)])
    first = call(server := mcp_server(knowledge_base), "list_pages")
    assert "Folders: f0 (30), f1 (30)" in first
    assert len(call(server, "list_pages", cursor=first.rpartition("cursor=")[2]).splitlines()) == 11


def test_errors_say_what_to_try_and_name_no_host(docs):
    server = mcp_server(docs, KnowledgeBase("down", "http://user:hunter2@127.0.0.1:9"))
    for name in ({}, {"kb": "wiki"}):
        assert call(server, "search", query="a", **name).endswith(f"Give kb as one of: {docs.name}, down.")
    assert "KEY=VALUE" in call(server, "search", query="a", kb=docs.name, filters=["team"])
    down = call(server, "search", query="a", kb="down")
    assert down.startswith("Error: ")
    assert "127.0.0.1" not in down


def test_over_http_it_has_the_guards_of_serve(docs, kbsearch_url, cli):
    assert "--public" in cli("mcp", docs.name, "--http", "--host", "0.0.0.0").err
    assert cli("mcp", f"{docs.name}-absent").code == 1
    command = [sys.executable, "-m", "kbsearch", "mcp", docs.name, "--url", kbsearch_url, "--http", "--port", "0"]
    with subprocess.Popen([*command, "--token", "sesame"], stderr=subprocess.PIPE, text=True) as server:
        try:
            url, login = server.stderr.readline().split()[-1], {"authorization": "Bearer sesame"}
            refused = [
                {},
                {"authorization": "Bearer x"},
                login | {"origin": "https://a.example"},
                login | {"host": "a.example"},
            ]
            assert [httpx.post(url, json={}, headers=headers).status_code for headers in refused] == [
                401,
                401,
                403,
                400,
            ]
            transport = streamable_http_client(url, http_client=httpx2.AsyncClient(headers=login))
            assert "id=guides/keys.md" in call(transport, "search", query="rotating")
        finally:
            server.terminate()
