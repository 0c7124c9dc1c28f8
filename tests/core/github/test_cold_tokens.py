"""A request that finds no token needs one round trip to get them, and no look at its installation."""

import re
import threading

import pytest

from core.domain.request import Repository
from core.errors import Problem


@pytest.fixture
def where(repo):
    names = {"name": repo.full_name, "url": repo.html_url, "default_branch": "main"}
    return Repository(id=repo.id, private=False, installation=repo.installation.id, **names)


def restart(app, hub):
    app.settle()
    app.restart()
    app.settle()
    hub.calls.clear()


def looks(hub):
    return [call for call in hub.calls if re.fullmatch(r"/app/installations/\d+", call.path)]


def mints(hub):
    return [call for call in hub.calls if call.path.endswith("/access_tokens")]


def test_a_first_request_does_not_read_its_installation(app, hub, issue):
    restart(app, hub)
    app.ask(issue, "label bug")
    assert issue.labels == ["bug"] and not looks(hub)


def test_what_an_installation_lacks_is_found_once_and_outlasts_a_restart(app, hub, repo, issue):
    del repo.installation.permissions["discussions"]
    restart(app, hub)
    app.ask(issue, "label bug")
    restart(app, hub)
    app.ask(issue, "label question")
    assert issue.labels == ["bug", "question"] and not looks(hub)
    assert {call.status for call in mints(hub)} == {201}


def test_a_stranger_s_first_mention_costs_one_token_and_no_look(app, hub, issue):
    restart(app, hub)
    app.ask(issue, "label bug", hub.stranger)
    repository_calls = [call for call in hub.calls if call.path.startswith("/repos/")]
    assert (len(looks(hub)), len(mints(hub))) == (0, 1) and len(repository_calls) <= 3


def test_tokens_that_are_minted_ahead_are_minted_together_and_then_used(app, hub, where, monkeypatch):
    restart(app, hub)
    github, together = app.services.app, threading.Barrier(3, timeout=20)
    respond = hub.server.respond

    def once_all_have_come(environ):
        if environ["PATH_INFO"].endswith("/access_tokens"):
            together.wait()
        return respond(environ)

    monkeypatch.setattr(hub.server, "respond", once_all_have_come)
    github.mint_ahead(where, ["issues", "pull_requests"], ["checks"], ["pull_requests", "issues"])
    github.reader(where).get("labels")
    github.writer(where, ["pull_requests", "issues"]).send("POST", "labels", name="new")
    assert (len(looks(hub)), len(mints(hub))) == (0, 3)


def test_minting_ahead_does_not_fail_for_a_write_that_may_never_come(app, hub, repo, where):
    repo.installation.permissions["checks"] = "read"
    app.services.app.mint_ahead(where, ["checks"])
    with pytest.raises(Problem, match="checks=write"):
        app.services.app.writer(where, ["checks"]).token(False)


def test_a_permission_that_was_gained_unannounced_is_used(app, hub, repo, where):
    del repo.installation.permissions["actions"]
    restart(app, hub)
    reader = app.services.app.reader(where)
    with pytest.raises(Problem, match="actions=read"):
        reader.get("actions/runs")
    repo.installation.permissions["actions"] = "write"
    assert reader.get("actions/runs")["workflow_runs"] == []


def test_the_push_reader_sees_drafts_and_sends_nothing_but_reads(app, hub, repo, where):
    hub.maintainer.release(repo, "v1.0.0", draft=True)
    github = app.services.app
    api = github.push_reader(where)
    assert (len(github.reader(where).get("releases")), len(api.get("releases"))) == (0, 1)
    attempts = [
        lambda: api.send("DELETE", "releases/{}", repo.releases[0].id),
        lambda: api.call("DELETE", api.url("releases/{}", repo.releases[0].id)),
        lambda: api.graphql("mutation { deleteRef(input: {refId: 1}) { clientMutationId } }"),
        lambda: github.reader(where).graphql("# tidy\nmutation { deleteRef(input: {refId: 1}) { clientMutationId } }"),
    ]
    for attempt in attempts:
        with pytest.raises(Problem, match="READ_ONLY"):
            attempt()
    assert len(repo.releases) == 1
