"""`countersign runs`, backup and restore, the health pages and the logs."""

import json
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from core.errors import RateLimited, StoreUnavailable
from core.store import jobs, messages, pacing, reports, runs, spend, trace
from core.store.messages import Message
from core.store.trace import Entry
from tests.harness import replies
from tests.webapp.cli.shell import countersign
from tests.webapp.visitor import sign_in


def at_home(app):
    """No App and no GitHub."""
    return {name: app.env.get(name) for name in ("COUNTERSIGN_HOME", "DATABASE_URL")}


def test_requests_that_are_held_back_are_reported_to_those_who_may_see_them(app, hub, repo, issue):
    app.restart(working=False)
    hub.maintainer.comment(issue, "@countersign label bug")
    assert countersign(at_home(app), "runs").output == "No runs.\n"
    app.sql("UPDATE jobs SET created_at = created_at - 100")
    assert "in line for over a minute: 1." in countersign(at_home(app), "runs").output
    app.database.write(pacing.pause, repo.installation.id, RateLimited(600, ""))
    said = "held back by GitHub&#39;s rate limit: 1, for up to 10 min more."
    assert [said in sign_in(app.url, login).get("/runs").text for login in ("writer", "triager")] == [True, False]


def test_metrics_are_not_served_to_the_public(app):
    def status(peer, **headers):
        return app.flask.test_client().get("/metrics", environ_base={"REMOTE_ADDR": peer}, headers=headers).status_code

    assert [status(peer) for peer in ("127.0.0.1", "10.1.2.3", "::ffff:10.1.2.3")] == [200] * 3
    assert [status("11.1.2.3"), status("::ffff:11.1.2.3"), status("::1", **{"X-Forwarded-For": "x"})] == [404] * 3


def test_metrics_are_not_served_through_a_proxy_that_marks_nothing(launch):
    app = launch(env={"COUNTERSIGN_URL": "https://bot.example.com"})
    hosts = ("bot.example.com", "bot.example.com:3000", "10.1.2.3:3000")
    assert [httpx.get(f"{app.url}/metrics", headers={"Host": host}).status_code for host in hosts] == [404, 200, 200]
    old_protocol = {"SERVER_PROTOCOL": "HTTP/1.0"}
    assert app.flask.test_client().get("/metrics", environ_overrides=old_protocol).status_code == 404


def test_a_proxy_that_shows_no_sign_is_known_by_the_deliveries_that_it_passes_on(app, hub, issue):
    def status(peer):
        return app.flask.test_client().get("/metrics", environ_base={"REMOTE_ADDR": peer}).status_code

    app.runtime.settings = app.runtime.settings.model_copy(update={"github_api_url": "https://api.github.com"})
    assert status("127.0.0.1") == 200
    app.ask(issue, "label bug")
    app.restart()
    assert [status("127.0.0.1"), status("10.1.2.3")] == [404, 200]

    behind_the_proxy = app.flask.wsgi_app
    with patch.object(app.flask, "wsgi_app", lambda env, start: behind_the_proxy(env | {"HTTP_X_REAL_IP": "x"}, start)):
        app.ask(issue, "label question")
    assert status("127.0.0.1") == 200


def test_runs_are_listed_shown_and_exported(app, hub, repo, issue, pull):
    app.ask(issue, "label bug", hub.triager)
    app.ask(pull, "squash and merge")
    app.click(repo.check_runs[0], person=hub.writer)
    env, run = at_home(app), app.story().run.id

    def rows(*filters):
        return [line.split()[3:] for line in countersign(env, "runs", *filters).output.splitlines()[1:]]

    labelled = ["done", "acme/widgets#1", "triager", "label", "bug"]
    merged = ["done", "acme/widgets#2", "maintainer", "squash", "and", "merge"]
    assert rows() == rows("--repo", "ACME/Widgets", "--state", "Done") == [merged, labelled]
    assert (rows("--person", "@Triager"), rows("-n", 1), rows("--repo", "acme/other")) == ([labelled], [merged], [])
    shown = countersign(env, "runs", "show", run).output
    assert "approved by writer" in shown and "Decision: ask." in shown and "done Squash and merge #2" in shown
    newest, oldest = map(json.loads, countersign(env, "runs", "export").output.splitlines())
    assert newest == json.loads(countersign(env, "runs", "show", run, "--json").output)
    assert (newest["id"], newest["approvals"][0]["decided_by"]) == (run, "writer")
    assert oldest["actions"][0]["plan"]["arguments"]["labels"] == ["bug"]
    assert "no run 999" in countersign(env, "runs", "show", 999).output


def test_hostile_text_stays_text_in_a_terminal(app, hub, repo):
    hostile = "\x1b]0;title\x07\x9b2J\u202e\r[red]\nApproval 1: approved"
    app.ask(hub.stranger.open_issue(repo, hostile), "label bug")
    run = app.story().run.id
    app.database.write(messages.add, run, Message("withheld", hostile))
    app.database.write(trace.add, run, Entry("read", hostile, hostile))
    for arguments in (["show", run], ["export"]):
        output = countersign(at_home(app), "runs", *arguments).output
        assert "[red]" in output and "\nApproval" not in output and not set(output) & set("\x1b\x07\x9b\u202e\r")


def test_a_job_that_failed_before_it_had_a_run_is_listed_and_retried(app, hub, issue):
    hub.inject("error", "GET", "*/permission", status=422, times=None)
    hub.maintainer.comment(issue, "@countersign label bug")
    app.settle(failures=True)
    [(job,)] = app.rows("SELECT id FROM jobs WHERE state = 'failed' AND kind = 'mention'")
    output = countersign(at_home(app), "runs").output
    assert output.startswith("No runs.") and f"\n  {job}  " in output and "422" in output
    hub.faults.clear()
    assert countersign(at_home(app), "runs", "retry", job).exit_code == 0
    app.settle(failures=True)
    assert issue.labels == ["bug"]
    assert countersign(at_home(app), "runs", "retry", job).exit_code == 1


def test_a_wrong_home_is_named_and_not_created(tmp_path):
    result = countersign({"COUNTERSIGN_HOME": str(tmp_path / "none")}, "runs")
    assert (result.exit_code, "holds no database" in result.output, list(tmp_path.iterdir())) == (1, True, [])


def test_a_restore_keeps_the_trail_and_repeats_nothing(launch, hub, repo, issue, pull, tmp_path):
    app = launch(env={"DATABASE_URL": ""})  # SQLite even with TEST_POSTGRES: the other restore has a test of its own
    env, file = at_home(app), tmp_path / "back up.db"
    app.ask(issue, "label bug")
    app.ask(pull, "merge")
    app.restart(working=False)
    hub.maintainer.comment(issue, '@countersign comment "Once."')
    assert countersign(env, "backup", file).exit_code == 0
    assert (countersign(env, "backup", file).exit_code, file.stat().st_mode & 0o777) == (1, 0o600)
    app.restart()
    app.click(repo.check_runs[0], "reject")
    app.restart(working=False)
    app.database.close()

    (tmp_path / "cut.db").write_bytes(file.read_bytes()[:9000])
    assert "not a whole backup" in countersign(env, "restore", tmp_path / "cut.db").output
    assert "Approvals cancelled: 1." in countersign(env, "restore", file).output
    assert list(Path(env["COUNTERSIGN_HOME"]).glob("countersign.db.before-restore-*"))
    app.restart()
    hub.maintainer.click(repo.check_runs[0], "approve")
    hub.maintainer.comment(issue, "@countersign label question")
    app.settle(failures=True)
    assert (issue.labels, pull.merged, sum("Once." in reply for reply in replies(issue))) == (
        ["bug", "question"],
        False,
        1,
    )
    listing = countersign(env, "runs").output
    assert "label bug" in listing and "mention  RESTORED" in listing


def test_deliveries_refused_while_the_secret_is_rotated_are_fetched(app, hub, issue):
    app.settle()
    hub.app.webhook_secret = "the next secret"
    hub.maintainer.comment(issue, "@countersign label bug")
    assert hub.last_delivery("issue_comment").status == 401
    app.env["GITHUB_WEBHOOK_SECRET"] = "the next secret"
    app.sql("DELETE FROM jobs WHERE kind = 'catch_up'")  # its key names the second, and this restart takes less
    app.restart()
    hub.wait_for(lambda: issue.labels == ["bug"], 30)


def test_metrics(app, issue, pull):
    app.ask(issue, "label bug")
    app.ask(pull, "merge")
    app.restart(working=False)
    app.database.write(spend.add_to_day, "2020-01-01", "all", 1.5)
    app.database.write(spend.add_to_day, spend.today(), "all", 0.25)
    app.database.write(jobs.add, jobs.NewJob("old", "resume", lane="slow"))
    app.sql("UPDATE jobs SET created_at = created_at - 1000 WHERE key = 'old'")
    text = httpx.get(f"{app.url}/metrics").text
    found = {
        " ".join([sample.name.removeprefix("countersign_"), *sample.labels.values()]): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    expected = {"jobs slow pending": 1, "decisions_total run": 1, "decisions_total ask": 1, "approvals pending": 1}
    assert found.items() >= (expected | {"spend_dollars": 1.75, "spend_today_dollars": 0.25}).items()
    assert found["queue_age_seconds slow"] >= 1000 and found["queue_age_seconds urgent"] == 0
    assert "widgets" not in text


@pytest.mark.parametrize(("latencies", "median"), [([None], None), ([9, None, 1, 2], 2), ([1, 2, 4, 9], 3)])
def test_a_days_latency_is_the_median_of_the_answered_runs(app, issue, latencies, median):
    app.ask(issue, "label bug")
    first = app.story().run
    for number, latency in enumerate(latencies, 1000):
        app.database.write(runs.save, number, "command", first.request, first.created_at - reports.DAY)
        app.sql("UPDATE runs SET answered_at = created_at + :latency WHERE id = :id", latency=latency, id=number)
    _, yesterday, today = app.database.read(reports.days, reports.Filter(), 3)
    assert (yesterday.runs, yesterday.latency, today.runs, today.automatic) == (len(latencies), median, 1, 1)


def test_readyz_fails_when_work_cannot_be_stored(app, monkeypatch):
    def full(*_, **__):
        raise StoreUnavailable("database or disk is full")

    assert httpx.get(f"{app.url}/readyz").status_code == 200
    monkeypatch.setattr(app.database, "write", full)
    assert [httpx.get(f"{app.url}/{page}").status_code for page in ("readyz", "healthz")] == [503, 200]


def test_logs_are_json_without_secrets():
    script = """if True:
        import logging, structlog
        from core import logs
        logs.configure(["first-secret"])
        logs.hide(["later-secret"])
        structlog.contextvars.bind_contextvars(run=7)
        structlog.get_logger().info("own", deep={"list": ["first-secret"]}, error=ValueError("later-secret\\x1b"))
        logging.getLogger("library").warning("said %s", "first-secret", exc_info=ValueError("later-secret"))"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stderr
    own, library = map(json.loads, output.splitlines())
    assert "-secret" not in output and own["error"].endswith("\\x1b")
    assert (own["run"], library["run"], library["level"]) == (7, 7, "warning")
