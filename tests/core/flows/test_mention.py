"""Commands, from a signed webhook to the repository's end state."""

import pytest

from tests.harness import BOT, reactions, replies


def test_routine_commands_run_at_once_and_get_a_thumbs_up(app, issue):
    comment = app.ask(issue, "label this as a bug and ask for a repro")
    assert issue.labels == ["bug"]
    [asked] = replies(issue)
    assert "@stranger" in asked and "reproduction" in asked and "on behalf of @maintainer" in asked
    assert reactions(comment) == ["+1"]
    assert app.story().run.state == "done"


def test_a_warm_command_costs_one_check_one_write_and_the_reaction(app, hub, issue):
    app.ask(issue, "label bug")
    hub.calls.clear()
    app.ask(issue, "label question")
    assert [(call.method, call.path.rpartition("/")[2]) for call in hub.calls] == [
        ("GET", "permission"),
        ("POST", "labels"),
        ("POST", "reactions"),
    ]


def test_each_command_has_its_effect(app, hub, pull):
    app.ask(pull, "/label bug\n/label question\n/assign")
    app.ask(pull, "unlabel question, assign the author, request a review from @triager and react with 🚀")
    app.ask(pull, "unassign me")
    assert (pull.labels, pull.assignees, pull.requested_reviewers) == (["bug"], ["writer"], ["triager"])
    assert reactions(pull) == ["rocket"]
    assert replies(pull) == []


def test_a_command_may_name_another_thread(app, hub, repo, issue):
    other = hub.stranger.open_issue(repo, "Another")
    app.ask(issue, f"label #{other.number} as question")
    assert (issue.labels, other.labels) == ([], ["question"])


def test_a_dictated_comment_names_its_requester_and_keeps_its_link(app, issue):
    app.ask(issue, 'comment "Ask @stranger, @writer or see https://example.org/x"')
    [posted] = replies(issue)
    assert posted.startswith("@maintainer says:")
    assert "Ask @stranger, @writer or see https://example.org/x" in posted


def test_a_request_with_a_credential_is_refused_and_never_stored(app, issue):
    token = "ghp_" + "aB3dE6gH9j" * 3 + "kL2mN5"
    app.ask(issue, f'comment "use {token}"')
    [reply] = replies(issue)
    assert "REFUSED" in reply and token not in reply
    assert token not in str(app.rows("SELECT * FROM jobs") + app.rows("SELECT * FROM runs"))


def test_failed_checks_are_run_again(app, hub, pull):
    failed = hub.ci.run(pull, jobs={"test": ("failure", "boom")})
    passed = hub.ci.run(pull, jobs={"lint": ("success", "")}, workflow="Lint")
    app.ask(pull, "re-run the failed checks")
    assert (failed.attempt, passed.attempt) == (2, 1)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("frobnicate", "did not understand"),
        ("help", "label bug"),
        ("status", "Nothing is running"),
        ("config", "every setting at its default"),
        ("merge", "pull request"),
        ("re-run failed checks on #1", "not a pull request"),
        ("label nosuch", "UNKNOWN_LABEL"),
        ("label #99 as bug", "NOT_FOUND"),
        ("approve 12345678", "no approval"),
        ("cancel", "nothing running"),
        ("undo", "nothing to undo"),
    ],
)
def test_every_authorised_request_is_answered(app, repo, issue, text, said):
    app.ask(issue, text)
    [reply] = replies(issue)
    assert said in reply
    assert issue.labels == [] and repo.check_runs == []


def test_what_fails_does_not_hide_what_was_done(app, issue):
    comment = app.ask(issue, "label bug and assign @nobody-here")
    [reply] = replies(issue)
    assert issue.labels == ["bug"] and reactions(comment) == []
    assert "Add the label `bug`" in reply and "nobody-here" in reply


def test_a_refused_reaction_becomes_a_reply(app, hub, issue):
    hub.inject("error", "POST", "*/reactions", status=403, times=None)
    app.ask(issue, "label bug")
    assert "Done" in replies(issue)[0]


class TestWhoMayAsk:
    @pytest.mark.parametrize("login", ["stranger", "ghost", "helper[bot]", BOT])
    def test_others_get_nothing(self, app, hub, repo, issue, login):
        if login != "stranger":
            hub.maintainer.set_role(repo, login, "write")
        app.ask(issue, "label bug", hub.person(login))
        assert issue.labels == [] and app.rows("SELECT id FROM runs") == []
        assert [call for call in hub.writes if "access_tokens" not in call.path] == []

    def test_a_triager_may_label(self, app, hub, issue):
        app.ask(issue, "label bug", hub.triager)
        assert issue.labels == ["bug"]

    def test_nobody_gets_an_automatic_write_beyond_their_role(self, app, hub, repo, pull):
        failed = hub.ci.run(pull, jobs={"test": ("failure", "boom")})
        app.ask(pull, "/retest", hub.triager)
        assert failed.attempt == 1 and "needs the write role" in repo.check_runs[0].summary

    def test_the_config_can_raise_the_bar(self, app, hub, repo, issue):
        app.configure(repo, "respond_to: write")
        app.ask(issue, "label bug", hub.triager)
        assert issue.labels == [] and replies(issue) == []

    @pytest.mark.parametrize(("accounts", "labels"), [("[]", []), ("[Other]", ["bug"])])
    def test_only_listed_accounts_are_served(self, launch, hub, accounts, labels):
        app = launch(policy=f"accounts: {accounts}")
        issue = hub.stranger.open_issue(hub.add_repo("other/thing"), "Hello")
        app.ask(issue, "label bug")
        assert issue.labels == labels


class TestConfig:
    def test_a_push_takes_effect_at_once(self, app, repo, issue):
        app.ask(issue, "label bug")
        app.configure(repo, "require_approval: true")
        app.ask(issue, "label question")
        assert issue.labels == ["bug"] and "config asks for approval" in repo.check_runs[0].summary

    def test_a_tool_can_be_opted_in(self, app, repo, issue):
        app.configure(repo, "requireApproval: {closeIssue: auto}")
        app.ask(issue, "close as not planned")
        assert (issue.state, issue.state_reason) == ("closed", "not_planned")

    def test_a_repository_cannot_lift_the_floor(self, app, repo, pull):
        app.configure(repo, "require_approval: {merge_pull_request: false}\nevaluation: {max_risk: 2}")
        app.ask(pull, "merge")
        assert not pull.merged and len(repo.check_runs) == 1

    def test_an_invalid_file_stops_writes_and_is_reported(self, app, repo, issue):
        app.configure(repo, "dry_run: false\nrequire_aproval: true\n")
        app.ask(issue, "label bug")
        [reply] = replies(issue)
        assert issue.labels == []
        assert "CONFIG_INVALID" in reply and "line 2" in reply and "require_approval" in reply

    def test_an_invalid_file_does_not_open_the_door_to_those_it_kept_out(self, app, hub, repo, issue):
        app.configure(repo, "respond_to: admin\nnonsense: 1\n")
        app.ask(issue, "label bug", hub.triager)
        assert issue.labels == []

    def test_a_dry_run_writes_only_its_report(self, app, hub, repo, pull):
        app.configure(repo, "dry_run: true")
        app.ask(pull, "label bug and merge")
        [report] = replies(pull)
        assert "Would run" in report and "Would wait for approval" in report
        assert [call.path.rpartition("/")[2] for call in hub.writes if "/repos/" in call.path] == ["comments"]
        app.ask(pull, "approve 12345678")
        assert repo.check_runs == []


def test_triage_goes_to_the_model_while_there_is_too_little_history(agent, model, issue):
    model.judge = lambda state, key: {"issue-triage": 0.9}.get(key)
    model.script = [[("add_labels", {"labels": ["bug"]}), ("finish", {})]]
    agent.ask(issue, "triage this")
    assert issue.labels == ["bug"]


def test_status_shows_an_approval_that_has_no_thread(agent, model, hub, repo, issue):
    model.script = [[("create_issue", {"title": "CI is failing", "body": "On main."}), ("finish", {})]]
    agent.configure(
        repo, "automations: [{event: workflow_run.failed, request: File a bug about it, propose: create_issue}]"
    )
    hub.ci.run(repo, jobs={"test": ("failure", "boom")})
    agent.settle()
    agent.ask(issue, "status")
    assert repo.check_runs[0].external_id in replies(issue)[0]


def test_a_comment_can_be_dictated_in_a_discussion(app, hub, repo):
    discussion = hub.stranger.open_discussion(repo, "How do I start?")
    app.ask(discussion, 'comment "See the README."')
    [posted] = replies(discussion)
    assert posted.startswith("@maintainer says:\n\nSee the README.")
