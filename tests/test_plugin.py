"""The pytest plugin, as a user's suite meets it."""

import os
import re

import pytest
import urllib3

from kbsearch.local import account

BROKEN_IMAGE = os.environ.get("KBSEARCH_TEST_BROKEN_IMAGE")
ENGINE_HOME = account.home()
SUITE = """
import pathlib, pytest
from kbsearch import Document

@pytest.mark.parametrize("n", range(4))
@pytest.mark.kbsearch(language="french")
def test_fresh(knowledge_base, kbsearch_url, n):
    assert (knowledge_base.info().documents, knowledge_base.info().settings.language) == (0, "french")
    knowledge_base.ingest([Document(id="a", text="x")])
    pathlib.Path(f"{n}.seen").write_text(f"{kbsearch_url} {knowledge_base.name}")
"""


@pytest.fixture
def run_suite(pytester, monkeypatch):
    monkeypatch.setenv("KBSEARCH_HOME", str(ENGINE_HOME))  # pytester moves HOME, which would mean a new install.
    monkeypatch.setenv("KBSEARCH_URL", "http://127.0.0.1:9")
    pytester.makepyfile(SUITE)
    return pytester.runpytest_subprocess


def seen(pytester):
    return zip(*(path.read_text().split() for path in pytester.path.glob("*.seen")), strict=True)


def test_a_given_url_is_used_and_left_clean(run_suite, pytester, kbsearch_url, engine):
    result = run_suite(f"--kbsearch-url={kbsearch_url}")
    result.assert_outcomes(passed=4)
    result.stdout.fnmatch_lines(["kbsearch: tested on the cluster at *"])
    assert all(engine("GET", f"/{name}*/_alias") == {} for name in list(seen(pytester))[1])


@pytest.mark.slow
def test_xdist_workers_share_one_engine_that_ends_with_the_run(run_suite, pytester):
    result = run_suite("--kbsearch-local=3.5.0", "-n2")
    result.assert_outcomes(passed=4)
    result.stdout.fnmatch_lines(["kbsearch: tested on a throwaway local OpenSearch 3.5.0"])
    urls, names = seen(pytester)
    assert (len(set(urls)), len(set(names))) == (1, 4)
    with pytest.raises(urllib3.exceptions.HTTPError):
        urllib3.PoolManager(retries=False).request("GET", urls[0])


def test_it_is_inert_until_asked(pytester):
    pytester.makepyfile(
        "import sys\ndef test_other(): assert not {'docker', 'kbsearch.local', 'kbsearch.models'} & set(sys.modules)"
    )
    result = pytester.runpytest_subprocess("-p", "no:hypothesispytest")
    result.assert_outcomes(passed=1)
    assert "kbsearch:" not in result.stdout.str()


@pytest.mark.skipif(not BROKEN_IMAGE, reason="needs Docker and an image that fails to start")
def test_a_container_that_fails_shows_its_log(run_suite):
    result = run_suite(f"--kbsearch-image={BROKEN_IMAGE}")
    result.assert_outcomes(errors=4)
    assert re.search(r"exited\. Its log ends:\s+\S", result.stdout.str())
