"""What `stale` spares."""

from tests.core.flows.automations.test_schedules import STALE, age
from tests.harness import replies

SPARING = [
    *("lifecycle/frozen", "no-stale", "stale-exempt", "Exempt from stale", "not_stale", "never-stale", "nostale"),
    *("stale: ignore", "skip-stale", "do-not-close", "Don't close", "no-autoclose", "keep", "keepalive", "📌 Pinned"),
    *("keep-open", "evergreen", "stalebot/exempt", "no stalebot", "type: security", "long-term", "on hold"),
]


def warned(app, repo):
    for issue in repo.issues:
        age(issue, 40)
    app.configure(repo, STALE % "")
    app.settle()
    return [issue.title for issue in repo.issues if replies(issue)]


def test_the_usual_labels_spare_an_issue(app, hub, repo):
    others = ["bug", "stale", "lifecycle/stale", "housekeeping"]
    for label in SPARING + others:
        hub.stranger.open_issue(repo, label).labels = [label]
        if label not in repo.labels:
            hub.maintainer.create_label(repo, label)
    assert warned(app, repo) == others


def test_an_open_pull_request_that_fixes_an_issue_spares_it(app, hub, repo):
    titles = ["keyword", "address", "full name", "other base", "linked", "mentioned", "abandoned", "elsewhere"]
    issues = {title: hub.stranger.open_issue(repo, title) for title in titles}
    number = {title: issue.number for title, issue in issues.items()}
    hub.maintainer.push(repo, {"next": "1"}, "develop")
    hub.writer.open_pull(repo, "A", f"Fixes #{number['keyword']}, and see #{number['mentioned']}", draft=True)
    hub.stranger.open_pull(repo, "B", f"Resolves: {issues['address'].html_url}", fork=True)
    hub.writer.open_pull(repo, "C", f"closes Acme/Widgets#{number['full name']}")
    hub.writer.open_pull(repo, "D", f"Fix #{number['other base']}", base="develop")
    hub.writer.open_pull(repo, "E").linked_issues.append(issues["linked"])
    hub.writer.close(hub.writer.open_pull(repo, "F", f"Fixes #{number['abandoned']}"))
    hub.writer.open_pull(repo, "G", f"Fixes acme/gadgets#{number['elsewhere']}")
    assert warned(app, repo) == ["mentioned", "abandoned", "elsewhere"]


def test_an_issue_that_is_being_fixed_takes_no_place_in_a_full_batch(app, hub, repo, monkeypatch):
    monkeypatch.setattr("core.commands.stale.MOST", 2)
    issues = [hub.stranger.open_issue(repo, title) for title in ("fixed", "second", "third")]
    hub.writer.open_pull(repo, "Fix").linked_issues.append(issues[0])
    assert warned(app, repo) == ["second", "third"]


def test_a_fix_that_is_opened_while_the_closing_waits_spares_the_issue(app, hub, repo):
    here = hub.maintainer.open_issue(repo, "Tidy up")
    fixed, forgotten = (hub.stranger.open_issue(repo, title) for title in ("Fixed", "Forgotten"))
    for days in (40, 8):
        age(fixed, days)
        age(forgotten, days)
        app.ask(here, "stale after 30 days")
        if days == 8:
            hub.writer.open_pull(repo, "Fix", f"Fixes #{fixed.number}")
        app.click(repo.check_runs[-1])
    assert (fixed.state, forgotten.state) == ("open", "closed")
