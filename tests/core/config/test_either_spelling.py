"""The config is `.github/countersign.yml` or `.github/countersign.yaml`."""

import pytest

from tests.harness import replies

YML, YAML = ".github/countersign.yml", ".github/countersign.yaml"


def test_yaml_is_obeyed_like_yml(app, hub, repo, issue):
    hub.maintainer.push(repo, {YAML: "dry_run: true"})
    app.ask(issue, "label bug")
    assert issue.labels == [] and "dry run" in replies(issue)[0].lower()


def test_a_mistake_names_the_file_that_has_it(app, hub, repo, issue):
    hub.maintainer.push(repo, {YAML: "dry_run: perhaps"})
    app.ask(issue, "label bug")
    assert issue.labels == [] and YAML in replies(issue)[0]


@pytest.mark.parametrize("content", ["dry_run: false", ""])
def test_both_together_are_an_error(app, hub, repo, issue, content):
    hub.maintainer.push(repo, {YML: content, YAML: content})
    app.ask(issue, "label bug")
    [reply] = replies(issue)
    assert issue.labels == [] and YML in reply and YAML in reply and "CONFIG_INVALID" in reply


def test_a_push_of_yaml_is_searched_for_schedules(app, hub, repo):
    app.settle()
    hub.maintainer.push(repo, {YAML: "dry_run: true"})
    delivery_jobs = app.rows("SELECT key FROM jobs WHERE kind = 'schedule' AND key LIKE 'schedule:%-%'")
    assert len(delivery_jobs) == 1


def test_config_on_a_pull_request_shows_what_yaml_would_make_it(app, hub, repo):
    pull = hub.writer.open_pull(repo, "Try a dry run", files={YAML: "dry_run: true"}, branch="dry")
    app.ask(pull, "config")
    assert "dry_run: true" in replies(pull)[0].partition("With this pull request")[2]
