"""What the config lends to an outsider or an automation ends where the config says, however late it is used."""

import pytest

from core.flows import commands
from tests.core.flows.orders.time_travel import DAY, later
from tests.harness import replies

CLOSE = "close in 14 days"


@pytest.fixture
def labeler(hub, repo):
    rules = "documentation: [{changed-files: [{any-glob-to-any-file: '**'}]}]"
    hub.maintainer.push(repo, {".github/labeler.yml": rules})


@pytest.fixture
def change_config_between_steps(app, repo, monkeypatch):
    """A slow command is admitted in one step, and its words are read again in the next."""
    open_run = commands.Run.opened_by

    def arrange(text):
        pushed = []

        def opened_after_a_push(services, job):
            if not pushed:
                pushed.append(text)
                app.configure(repo, text)
                app.hub.drain()
            return open_run(services, job)

        monkeypatch.setattr(commands.Run, "opened_by", opened_after_a_push)

    return arrange


@pytest.mark.parametrize(
    "config",
    ["shortcuts: {}", "shortcuts: {close: close and lock}", "shortcuts: {close: label by paths}"],
    ids=["removed", "rewritten", "closed to outsiders"],
)
def test_an_outsider_gets_nothing_of_a_shortcut_that_has_changed(
    app, hub, repo, pull, labeler, change_config_between_steps, config
):
    app.configure(repo, "shortcuts: {close: {do: label by paths, who: anyone}}")
    change_config_between_steps(config)
    app.ask(pull, "close", hub.stranger)
    assert (pull.state, pull.locked, pull.labels) == ("open", False, [])
    assert "has changed" in replies(pull)[0]


def test_a_triager_is_lent_nothing_by_a_shortcut_that_has_changed(
    app, hub, repo, pull, labeler, change_config_between_steps
):
    app.configure(repo, "shortcuts: {sort: {do: label by paths, who: anyone}}")
    change_config_between_steps("shortcuts: {sort: mark as draft}")
    app.ask(pull, "sort", hub.triager)
    assert not pull.draft and "Waiting" in replies(pull)[0]


def test_an_outsiders_shortcut_is_answered_like_a_persons_question(app, hub, repo, pull):
    app.configure(repo, "shortcuts: {ci: {do: why is CI failing, who: anyone}}")
    hub.ci.run(pull, {"lint": ("failure", "error: unused import")})
    app.ask(pull, "ci", hub.stranger)
    assert "unused import" in replies(pull)[0]


def test_an_outsider_cannot_undo_what_a_maintainer_asked_for_in_another_thread(app, hub, repo, issue):
    app.configure(repo, "shortcuts: {done: {do: close, who: author}, again: {do: reopen, who: author}}")
    app.ask(issue, "done", hub.stranger)
    app.ask(issue, "again", hub.stranger)
    app.ask(hub.maintainer.open_issue(repo, "Tidying up"), f"close #{issue.number}")
    app.ask(issue, "again", hub.stranger)
    assert issue.state == "closed" and "undo a maintainer's change" in replies(issue)[0]


def rule(request, event="issues.labeled"):
    return f"{{event: {event}, request: {request}, allow: [close_issue, add_labels]}}"


@pytest.mark.parametrize(
    "config",
    [
        f"automations: [{rule(f'label bug and {CLOSE}')}]",
        f"automations: [{rule(CLOSE, 'issues.reopened')}]",
    ],
    ids=["ends alike", "on another event"],
)
def test_an_order_does_not_live_on_by_another_rule(app, hub, repo, issue, config):
    app.configure(repo, f"automations: [{rule(CLOSE)}]")
    hub.maintainer.label(issue, "question")
    app.settle()
    app.configure(repo, config)
    later(app, 15 * DAY)
    assert issue.state == "open" and "no longer in the config" in replies(issue)[-1]


@pytest.mark.parametrize("sentence", [CLOSE, "label bug"])
def test_a_rules_order_lasts_as_long_as_the_shortcut_that_gave_it(app, hub, repo, issue, sentence):
    app.configure(repo, f"shortcuts: {{expire: {CLOSE}}}\nautomations: [{rule('expire')}]")
    hub.maintainer.label(issue, "question")
    app.settle()
    app.configure(repo, f"shortcuts: {{expire: {sentence}}}\nautomations: [{rule('expire')}]")
    later(app, 15 * DAY)
    assert issue.state == ("closed" if sentence == CLOSE else "open")


@pytest.mark.parametrize("by_a_maintainer", [True, False])
def test_a_closing_that_was_ordered_weeks_ago_is_still_its_givers(app, hub, repo, issue, by_a_maintainer):
    condition = "{by: maintainer}" if by_a_maintainer else "{}"
    on_closing = f"{{event: issues.closed, if: {condition}, request: label bug}}"
    app.configure(repo, f"automations: [{rule(CLOSE)}, {on_closing}]")
    if by_a_maintainer:
        app.ask(issue, CLOSE)
    else:
        hub.maintainer.label(issue, "question")
        app.settle()
    app.sql("UPDATE runs SET created_at = created_at - :age", age=15 * DAY)
    later(app, 15 * DAY)
    hub.drain()
    app.settle()
    assert issue.state == "closed" and ("bug" in issue.labels) == by_a_maintainer


def test_an_outsiders_labeler_puts_back_no_label_that_a_maintainer_removed(app, hub, repo, pull, labeler):
    app.configure(repo, "shortcuts: {sort: {do: label by paths, who: anyone}}")
    app.ask(pull, "sort", hub.stranger)
    assert pull.labels == ["documentation"]
    hub.maintainer.unlabel(pull, "documentation")
    app.ask(pull, "sort", hub.stranger)
    assert pull.labels == [] and "No label was added" in replies(pull)[0]


def test_a_labeler_that_a_rule_names_by_a_shortcut_also_labels_a_bots_pull_request(app, hub, repo, labeler):
    app.configure(repo, f"shortcuts: {{sort: label by paths}}\nautomations: [{rule('sort', 'pull_request.opened')}]")
    bump = hub.person("dependabot[bot]").open_pull(repo, "Bump flask", files={"lock": "1\n"})
    app.settle()
    assert bump.labels == ["documentation"]


def test_an_order_stands_whose_rule_was_queued_without_its_event(app, hub, repo, issue):
    """The released version stored no event with an automation's job."""
    app.configure(repo, f"automations: [{rule(CLOSE)}]")
    hub.maintainer.label(issue, "question")
    app.settle()
    app.sql("UPDATE runs SET request = replace(request, :event, '')", event='"event":"issues.labeled",')
    later(app, 15 * DAY)
    assert issue.state == "closed"
