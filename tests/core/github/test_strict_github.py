"""Young tokens, separate limits and ended API versions."""

import pytest

from tests.harness import reactions, replies
from webapp.setup import manifest


def mints(hub, repo):
    return [call for call in hub.calls if call.path.endswith("/access_tokens") and "repository_ids" in call.body]


@pytest.mark.parametrize("status", [401, 403])
def test_a_young_token_is_tried_again(app, hub, repo, issue, status):
    app.settle()
    app.services.app.tokens.young_seconds = 10
    hub.token_lag, hub.token_lag_status = 0.6, status
    before = len(mints(hub, repo))
    comment = app.ask(issue, "label bug")
    assert (issue.labels, reactions(comment)) == (["bug"], ["+1"])
    assert len(mints(hub, repo)) - before <= 2
    assert sum(call.path.endswith("/labels") for call in hub.writes) == 1


def test_a_young_token_is_tried_again_in_graphql(app, hub, repo):
    app.services.app.tokens.young_seconds = 10
    discussion = hub.stranger.open_discussion(repo, "How?")
    hub.token_lag, hub.token_lag_status = 0.6, 403
    app.ask(discussion, "help")
    assert len(replies(discussion)) == 1


@pytest.mark.parametrize("tool", ["search_issues", "search_code"])
@pytest.mark.parametrize("secondary", [False, True])
def test_a_spent_search_limit_fails_only_that_search(agent, model, hub, repo, issue, tool, secondary):
    agent.configure(repo, "preset: repo-explorer")
    hub.inject("error", "GET", "*/tarball/*", times=None)  # with a snapshot, code is not searched on GitHub
    if secondary:
        hub.inject("secondary_limit", "GET", "/search/*", times=None, seconds=600)
    else:
        hub.search_limits = {"search": 0, "code_search": 0}
    model.script = [[(tool, {"query": "crash"})], "I could not search."]
    hub.maintainer.comment(issue, "@countersign where else does this crash come up?")
    agent.settle(timeout=15)
    assert "RATE_LIMITED" in str(model.requests[-1])
    agent.ask(issue, "label bug")
    assert issue.labels == ["bug"]


def test_a_spent_graphql_limit_holds_up_only_what_needs_it(app, hub, repo, issue):
    fault = hub.inject("primary_limit", "POST", "/graphql", times=None, seconds=600)
    hub.maintainer.comment(hub.stranger.open_discussion(repo, "How?"), "@countersign help")
    hub.wait_for(lambda: fault.hits and app.rows("SELECT id FROM jobs WHERE kind = 'mention' AND state = 'pending'"))
    hub.maintainer.comment(issue, "@countersign label bug")
    hub.wait_for(lambda: issue.labels == ["bug"])


def test_commands_go_on_when_the_older_api_version_ends(app, hub, repo, issue, pull):
    app.configure(repo, "require_approval: {add_labels: true}")
    app.settle()
    hub.ended_versions = {"2022-11-28"}
    app.ask(issue, "label bug")
    assert issue.labels == []  # the config was not taken for missing
    refused = sum(call.status == 410 for call in hub.calls)
    app.click(repo.check_runs[0])
    app.ask(pull, "merge")
    app.click(repo.check_runs[1])
    assert issue.labels == ["bug"] and pull.merged
    assert sum(call.status == 410 for call in hub.calls) == refused


def test_the_app_starts_after_the_older_api_version_has_ended(launch, hub, issue):
    hub.ended_versions = {"2022-11-28"}
    launch().ask(issue, "label bug")
    assert issue.labels == ["bug"]


def test_what_was_deleted_is_still_not_found(app, hub, repo, issue):
    other = hub.stranger.open_issue(repo, "Spam")
    hub.inject("error", "GET", f"*/issues/{other.number}", status=410, times=None)
    app.ask(issue, f"close #{other.number}")
    assert "NOT_FOUND" in replies(issue)[0]


@pytest.mark.parametrize("triage_only", [False, True])
def test_an_app_made_from_the_manifest_hears_of_clicks(app, hub, repo, pull, triage_only):
    hub.app.events = manifest.build("app", app.url, app.url, triage_only, False)["default_events"]
    app.ask(pull, "merge")
    app.click(repo.check_runs[0])
    assert pull.merged
