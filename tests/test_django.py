"""The manual's Django recipe, as a project of its own."""

import os
import re
import subprocess
import sys
from pathlib import Path

PAGE = (Path(__file__).parent.parent / "docs/django.md").read_text()

SETTINGS = """
INSTALLED_APPS = ["django.contrib.auth", "django.contrib.contenttypes", "articles"]
DATABASES = {{"default": {{"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}}}
KBSEARCH_URL = {url!r}
"""

LIFE_OF_AN_ARTICLE = """
import time
from contextlib import suppress

import pytest
from django.contrib.auth.models import AnonymousUser, User
from django.core.management import call_command
from django.db import transaction

from articles import search
from articles.models import Article


def soon_finds(user, tenant, titles):
    deadline = time.monotonic() + 20
    while (found := sorted(h.title for h in search.readable_by(user, tenant).search("refund").hits)) != titles:
        assert time.monotonic() < deadline, found
        time.sleep(0.1)


@pytest.mark.django_db(transaction=True)
def test_life_of_an_article(knowledge_base, monkeypatch):
    monkeypatch.setattr(search, "kb", knowledge_base)
    visitor, agent = AnonymousUser(), User.objects.create(username="agent")
    agent.groups.create(name="support")
    policy = Article.objects.create(tenant="acme", title="Policy", body="refund", public=True)
    script = Article.objects.create(tenant="acme", title="Script", body="refund", groups=["support"])
    Article.objects.create(tenant="zenith", title="Theirs", body="refund", public=True)
    with suppress(KeyError), transaction.atomic():
        Article.objects.create(tenant="acme", title="Rolled back", body="refund", public=True)
        raise KeyError
    soon_finds(agent, "acme", ["Policy", "Script"])
    soon_finds(visitor, "acme", ["Policy"])

    while_public = search.as_document(policy)
    policy.public = False
    policy.save(update_fields=["public"])
    assert not knowledge_base.save(while_public, source="acme")
    soon_finds(visitor, "acme", [])

    before_deletion = search.as_document(script)
    script.delete()
    assert not knowledge_base.save(before_deletion, source="acme")
    soon_finds(agent, "acme", [])

    Article.objects.filter(tenant="acme").update(public=True)
    Article.objects.filter(tenant="zenith")._raw_delete("default")
    call_command("sync_search")
    soon_finds(visitor, "acme", ["Policy"])
    assert knowledge_base.info().sources == {"acme": 1}
"""


def test_the_recipe_saves_guards_and_repairs(write, kbsearch_url):
    files = dict(re.findall(r"^```python\n# (\S+)\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL))
    assert len(files) == PAGE.count("```python")
    own = {"settings.py": SETTINGS.format(url=kbsearch_url), "test_life.py": LIFE_OF_AN_ARTICLE}
    project = write(files | own | {"articles/__init__.py": ""})
    for test in ("articles/test_relevance.py", "test_life.py"):
        command = [sys.executable, "-m", "pytest", test, "--ds", "settings", "--kbsearch-url", kbsearch_url]
        environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
        run = subprocess.run(command, cwd=project, env=environment, capture_output=True, text=True)
        assert "1 passed" in run.stdout, run.stdout + run.stderr
