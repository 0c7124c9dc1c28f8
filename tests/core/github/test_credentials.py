"""Which credential each call carries, and where the call goes."""

import time
from dataclasses import replace

import pytest

from core.domain.request import Repository
from core.errors import Problem
from core.github.app import App
from core.github.refusals import Refusal
from core.tools.catalog import token_permissions


@pytest.fixture
def github(hub):
    github = App(hub.url, hub.app.id, hub.env()["GITHUB_PRIVATE_KEY"], token_permissions)
    github.tokens.young_seconds = 0
    return github


@pytest.fixture
def where(repo):
    names = {"name": repo.full_name, "url": repo.html_url, "default_branch": "main"}
    return Repository(id=repo.id, private=False, installation=repo.installation.id, **names)


def minted(hub):
    """Apart from those that only list an installation's repositories."""
    tokens = [call.body for call in hub.calls if call.path.endswith("/access_tokens") and call.body]
    return [token for token in tokens if token["permissions"] != {"metadata": "read"}]


def test_tokens_are_narrow_and_kept(app, hub, repo, issue):
    app.ask(issue, "label bug")
    tokens = minted(hub)
    assert {tuple(token["repository_ids"]) for token in tokens} == {(repo.id,)}
    assert all("write" not in call.permissions.values() for call in hub.calls if call.actor and call.method == "GET")
    writable = {name for call in hub.writes for name, level in call.permissions.items() if level == "write"}
    assert writable == {"issues", "pull_requests"}
    app.ask(issue, "label question")
    assert issue.labels == ["bug", "question"] and minted(hub) == tokens


def test_a_refused_token_is_renewed_within_the_same_attempt(app, hub, issue):
    app.ask(issue, "label bug")
    hub.expire_tokens()
    app.ask(issue, "label question")
    assert issue.labels == ["bug", "question"]
    assert app.rows("SELECT max(lease) FROM jobs WHERE kind = 'mention'")[0][0] == 1


def test_a_token_is_replaced_before_its_hour_ends(github, hub, where):
    first = github.reader(where).token(False)
    assert github.reader(where).token(False) == first
    github.tokens._cache.expire(time.monotonic() + 55 * 60)
    assert github.reader(where).token(False) != first


def test_no_token_is_shared_between_repositories_or_between_reading_and_writing(github, hub, where):
    other = replace(where, id=hub.add_repo("acme/gadgets").id)
    writers = [github.writer(where, [permission]) for permission in ("issues", "contents")]
    assert len({client.token(False) for client in (github.reader(where), github.reader(other), *writers)}) == 4


def test_a_client_that_is_printed_shows_no_token(github, where):
    client = github.reader(where)
    assert client.token(False) not in repr(client)


def test_a_second_refusal_is_final(github, hub, where):
    fault = hub.inject("error", "GET", "*/labels", times=None, status=401)
    with pytest.raises(Refusal, match="UNAUTHORIZED"):
        github.reader(where).get("labels")
    assert fault.hits == 2


def test_the_app_is_known_by_its_jwt_alone(github, hub):
    assert github.api.get("/app")["slug"] == "countersign"
    with pytest.raises(Refusal, match="UNAUTHORIZED"):
        App(hub.url, hub.app.id + 1, hub.env()["GITHUB_PRIVATE_KEY"], token_permissions).api.get("/app")


def test_a_reader_can_neither_write_nor_see_a_private_neighbour(github, hub, where, issue):
    hub.add_repo("acme/secret", private=True)
    reader = github.reader(where)
    assert reader.find("/repos/acme/secret") is None
    with pytest.raises(Problem, match="READ_ONLY"):
        reader.send("POST", "issues/1/labels", labels=["bug"])
    with pytest.raises(Refusal, match="FORBIDDEN"):
        reader.call("POST", reader.url("issues/1/labels"), ["bug"])
    assert issue.labels == []


def test_a_missing_installation_is_not_taken_for_a_missing_file(github, hub, repo, where):
    hub.maintainer.uninstall(repo)
    with pytest.raises(Refusal, match="NOT_INSTALLED"):
        github.reader(where).find("contents/{path}", "README.md")


def test_a_withdrawn_permission_costs_only_itself(github, repo, where, issue):
    github.reader(where).get("labels")
    del repo.installation.permissions["discussions"]
    github.writer(where, ["issues"]).send("POST", "issues/1/labels", labels=["bug"])
    assert issue.labels == ["bug"]
    with pytest.raises(Refusal, match="discussions=write"):
        github.writer(where, ["discussions"]).token(False)


@pytest.mark.parametrize("name", ["C#", "kind/bug", "100%", "what?", "../../../git/refs/heads/main"])
def test_a_name_cannot_change_the_url(app, hub, repo, issue, name):
    hub.maintainer.create_label(repo, name)
    hub.maintainer.label(issue, name, "bug")
    app.ask(issue, f"unlabel `{name}`")
    assert issue.labels == ["bug"] and "main" in repo.branches


def test_a_path_is_only_a_path(github, hub, repo, where):
    hub.maintainer.push(repo, {"app/installation": "text"})
    assert github.reader(where).get("contents/{path}", "app/installation")["size"] == 4
    with pytest.raises(Problem, match="VALIDATION_FAILED"):
        github.reader(where).get("contents/{path}", "../../other/contents/x")
