"""Ingest live sites, served on loopback."""

import gzip
import logging
import threading
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbsearch import InputError, NotFoundError
from kbsearch.crawling import crawl, fetching, frontier
from kbsearch.crawling.scope import CrawlScope, normal_url
from tests.office_files import pdf
from tests.website import Website, page, redirect

LOGIN = "<html><form>Sign in <input type=password></form>"


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setattr(fetching, "_PAUSES_SECONDS", (0.01, 0.01))
    with Website() as site:
        site.pages = {"/guide/": page("Home", "a", "b"), "/guide/a": page("Amber"), "/guide/b": page("Birch")}
        site.start = f"{site.url}/guide/"
        yield site


def texts(kb):
    return {hit.doc_id: hit.text for hit in kb.browse(size=1000).hits}


def sitemap(*urls, kind="urlset"):
    places = "".join(f"<url><loc>{url}</loc></url>" for url in urls)
    return f'<{kind} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{places}</{kind}>'


def test_a_site_gives_the_chunks_of_its_folder(kb, site, write, cli):
    files = {"index.html": page("Home", "a/b%20c.html#x", "m.pdf"), "a/b c.html": "<h2 id=x>É</h2>y", "m.pdf": pdf("Z")}
    site.pages = {
        "/guide/index.html": files["index.html"],
        "/guide/a/b%20c.html": files["a/b c.html"],
        "/guide/m.pdf": (200, {"content-type": "application/octet-stream"}, files["m.pdf"]),
    }
    assert "3 added" in cli("ingest", kb.name, f"{site.start}index.html").out
    kb.ingest(write(files), base_url=site.start)
    for name in files:
        assert kb.get(name, source=site.start[7:-1]) == kb.get(name, source="docs") != []


def test_it_stays_under_its_path_and_gives_its_login_to_no_one_else(kb, site, caplog, engine, cli):
    caplog.set_level(logging.DEBUG)
    with Website() as other:
        links = ["out", "up", "/guidebook", "/blog/", "%2e%2e/blog/", "logout", other.url + "/guide/", "mailto:a@b"]
        site.pages |= {
            "/guide/a": page("Amber", *links),
            "/guide/out": redirect(other.url),
            "/guide/up": redirect("/x"),
        }
        site.pages["/robots.txt"] = f"Sitemap: {other.url}/sitemap.xml"
        site.pages["/sitemap.xml"] = sitemap(f"{other.url}/guide/c", f"{site.url}/blog/")
        result = cli("ingest", kb.name, site.start, "--header", "Authorization: Bearer s3cret", "--json")
        assert other.seen == []
    assert result.code == 0
    assert {seen.headers["authorization"] for seen in site.seen} == {"Bearer s3cret"}
    paths = {seen.path.removeprefix("/guide/") for seen in site.seen}
    assert paths == {"", "a", "b", "out", "up", "/robots.txt", "/sitemap.xml", "sitemap.xml"}
    engine("POST", f"/{kb.name}*/_refresh")
    assert "s3cret" not in caplog.text + result.out + result.err + str(engine("GET", f"/{kb.name}*/_search?size=99"))


def test_a_login_in_the_address_is_sent_and_never_stored(kb, site):
    report = kb.ingest(site.start.replace("//", "//me:s3cret@"))
    assert site.seen[0].headers["authorization"] == "Basic bWU6czNjcmV0"
    assert "s3cret" not in repr(report) + repr(kb.browse())


def test_it_obeys_robots_and_noindex_and_canonical_links(kb, site):
    site.pages |= {
        "/robots.txt": "User-agent: *\nDisallow: /guide/private",
        "/guide/a": page("Amber", "private/c", "meta", "header", "theirs", "a?print=1", "a?utm_source=x", "orphan"),
        "/guide/meta": page("No", "reached", head="<meta name=robots content=noindex>"),
        "/guide/reached": page("Yes", "unfollowed", head="<meta name=robots content=nofollow>"),
        "/guide/header": (200, {"x-robots-tag": "noindex"}, "No"),
        "/guide/theirs": (200, {"x-robots-tag": "otherbot: noindex"}, "Yes"),
        "/guide/a?print=1": page("Amber", head="<link rel=canonical href=a>"),
        "/guide/orphan": page("Yes", head="<link rel=canonical href=dead>"),
    }
    for _ in range(2):
        report = kb.ingest(site.start, prune=True)
        assert sorted(texts(kb)) == ["a", "b", "index.html", "orphan", "reached", "theirs"]
        assert report.skipped_files == {
            "private/c": "forbidden by robots.txt",
            "meta": "marked noindex",
            "header": "marked noindex",
            "a?print=1": "not canonical",
            "dead": "not found",
        }
    assert not {"/guide/private/c", "/guide/unfollowed"} & {seen.path for seen in site.seen}
    site.pages["/guide/b"] = page("Birch", head="<meta name=robots content=noindex>")
    assert kb.ingest(site.start).removed == 1


def test_what_only_looks_like_a_bar_is_none(kb, site):
    head = "<meta name=robots content='max-image-preview:none'>"
    site.pages["/guide/a"] = page("Amber<header><input type=password></header>", "c/", head=head)
    site.pages["/guide/c/index.html"] = page("Cedar")
    assert kb.ingest(site.start).added == 4


def test_sitemaps_find_what_no_link_does(kb, site):
    site.pages |= {
        "/robots.txt": f"Sitemap: {site.url}/index.xml",
        "/index.xml": sitemap(f"{site.url}/guide/part.xml.gz", f"{site.url}/index.xml", kind="sitemapindex"),
        "/guide/part.xml.gz": (200, {}, gzip.compress(sitemap(f"{site.start}c").encode())),
        "/guide/c": page("Cedar", "a"),
    }
    kb.ingest(f"{site.start}part.xml.gz")
    assert texts(kb) == {"c": "Cedar"}
    assert kb.ingest(site.start).added == 3


def test_a_second_run_downloads_and_writes_only_what_changed(kb, site):
    site.pages["/guide/a"] = (200, {"etag": None, "last-modified": "Mon, 01 Jan 2024 00:00:00 GMT"}, page("A", "new"))
    kb.ingest(site.start)
    site.downloads()
    assert kb.ingest(site.start).unchanged == 3
    assert site.downloads() == []
    site.pages |= {"/guide/b": page("Beech"), "/guide/new": page("New")}
    assert len(kb.ingest(site.start, dry_run=True).plan) == 2
    report = kb.ingest(site.start)
    assert (report.added, report.updated, report.unchanged) == (1, 1, 2)
    assert site.downloads() == ["/guide/b", "/guide/b", "/guide/new", "/guide/new"]


def test_an_unchanged_page_is_downloaded_if_the_index_needs_it(kb, site):
    kb.ingest(site.start)
    kb.remove(["a"])
    assert kb.ingest(site.start).added == 1
    kb.configure(chunk_size=500)
    assert kb.ingest(site.start).updated == 3
    assert kb.ingest(site.start, metadata={"version": "2.1"}).updated == 3
    assert kb.ingest(site.start).unchanged == 3


@pytest.mark.parametrize("answer", [(404, {}, ""), (410, {}, ""), redirect("b")])
def test_pruning_removes_a_page_that_is_gone_or_has_moved(kb, site, answer):
    kb.ingest(site.start)
    site.pages["/guide/a"] = answer
    assert kb.ingest(site.start).gone == ["a"]
    assert "a" in texts(kb)
    assert kb.ingest(site.start, prune=True).removed == 1


@pytest.mark.parametrize(
    "answer",
    [
        *((status, {}, "") for status in (401, 403, 429, 500, 503)),
        LOGIN,
        redirect("login"),
        redirect("b", 302),
        redirect("/login"),
        redirect("a"),
        (200, {"content-length": 999}, "Cut short"),
        lambda: time.sleep(2) or "Late",
    ],
)
def test_trouble_removes_nothing(kb, site, answer, monkeypatch):
    kb.ingest(site.start)
    monkeypatch.setattr(fetching, "SILENCE_SECONDS", 1)
    site.pages |= {"/guide/a": answer, "/guide/login": LOGIN}
    report = kb.ingest(site.start, prune=True, force=True)
    assert "a" in [failure.doc_id for failure in report.failed]
    assert texts(kb) == {"index.html": "Home", "a": "Amber", "b": "Birch"}


def test_a_page_that_nothing_links_to_stays_while_it_answers(kb, site, engine):
    kb.ingest(site.start)
    site.pages["/guide/"] = page("Home")
    engine("DELETE", f"/{kb.name}-kb-state")
    assert kb.ingest(site.start, prune=True).removed == 0


def test_an_endless_calendar_is_stopped_and_prunes_nothing(kb, site, monkeypatch):
    monkeypatch.setattr(frontier, "MAX_DEPTH", 5)
    kb.ingest(site.start)
    del site.pages["/guide/b"]
    site.pages["/guide/a"] = page("Amber", "month/1")
    site.otherwise = lambda path: page(path, str(int(path[13:]) + 1)) if "month" in path else (404, {}, "")
    for _ in range(2):
        (failure,) = kb.ingest(site.start, prune=True).failed
        assert failure.doc_id == "month/5"
        assert "--exclude" in failure.reason
        assert "b" in texts(kb)
    assert not kb.ingest(site.start, prune=True, exclude=["month/"]).failed
    assert sorted(texts(kb)) == ["a", "index.html"]


@pytest.mark.parametrize(("limit", "value"), [("MAX_PAGES", 2), ("MAX_BYTES", 10), ("MAX_SECONDS", -1)])
def test_each_limit_ends_a_crawl(kb, site, monkeypatch, limit, value):
    monkeypatch.setattr(frontier, limit, value)
    assert "The crawl stopped" in kb.ingest(site.start).failed[0].reason


def test_pages_are_unpacked_within_a_limit_and_decoded_by_their_header(kb, site):
    packed = {"content-encoding": "gzip", "content-type": "text/html; charset=koi8-r"}
    site.pages["/guide/a"] = (200, packed, gzip.compress("Да".encode("koi8-r")))
    site.pages["/guide/b"] = (200, packed, gzip.compress(b" " * (fetching.MAX_PAGE_BYTES + 1)))
    assert "over 20 MB" in kb.ingest(site.start).failed[0].reason
    assert texts(kb)["a"] == "Да"


def test_it_keeps_to_a_few_requests_at_once_and_waits_when_asked(kb, site):
    slots, too_many, times = threading.Semaphore(crawl.AT_ONCE), [], []

    def slow():
        too_many.append(not slots.acquire(blocking=False))
        time.sleep(0.05)
        slots.release()
        return "Text"

    def busy():
        times.append(time.monotonic())
        return (429, {"retry-after": "1"}, "") if len(times) == 1 else "Amber"

    site.pages |= {"/guide/a": busy, "/guide/b": page("Birch", *map(str, range(20)))}
    site.pages |= {f"/guide/{at}": slow for at in range(20)}
    assert kb.ingest(site.start).added == 23
    assert not any(too_many)
    assert times[1] - times[0] >= 1


@pytest.mark.parametrize(
    ("pages", "cause"),
    [
        ({"/guide/": (404, {}, "")}, "not found"),
        ({"/guide/": LOGIN}, "--header"),
        ({"/guide/": redirect("/elsewhere/")}, "redirects to .*/elsewhere/"),
        ({"/robots.txt": (503, {}, "")}, "robots.txt answers HTTP 503"),
        ({"/robots.txt": "User-agent: kbsearch\nDisallow: /"}, "robots.txt forbids"),
    ],
)
def test_a_site_that_gives_nothing_says_why_and_leaves_nothing(kb, site, pages, cause):
    site.pages |= pages
    with pytest.raises(InputError, match=cause):
        kb.ingest(site.start)
    with pytest.raises(NotFoundError):
        kb.info()


def test_a_bad_header_is_not_repeated(kb, site, cli):
    for header in ("s3cret", "Cookie: s3cret\nb", "s3cret é: x"):
        result = cli("ingest", kb.name, site.start, "--header", header)
        assert result.code != 0
        assert "s3cret" not in result.err


PIECES = ["/", "//", "..", "%2e", "%2f", "\\", ".", "guide", "a", "?", "#", "@", ":", ";", "http:", "example.com", "é"]


@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_no_link_leads_out_of_scope(link):
    scope = CrawlScope.of("http://example.com/guide")
    url = normal_url(link, "http://example.com/guide/a/")
    if url and (page_id := scope.id_of(url)):
        assert url.startswith("http://example.com/guide")
        assert ".." not in page_id.partition("?")[0].split("/")
        assert normal_url(url) == url
