"""Standing orders, as the dashboard, the doctor and GitHub's own descriptions see them."""

import time

from core.actions.receipt.render import utc
from core.store.jobs import NewJob
from sandbox.state import Rules
from tests.core.flows.orders.time_travel import DAY, standing
from tests.core.test_against_the_spec import witnessed  # noqa: F401
from tests.harness import replies
from tests.webapp.cli.shell import countersign, run
from tests.webapp.test_operating import at_home
from tests.webapp.visitor import sign_in


def test_the_dashboard_lists_them_to_those_who_can_write(app, issue):
    app.ask(issue, "close in 14 days unless the author replies")
    page = sign_in(app.url, "writer").get("/runs").text
    assert "Standing orders" in page and utc(time.time() + 14 * DAY, "%Y-%m-%d") in page
    assert "Waiting for approval" not in page
    assert "Standing orders" not in sign_in(app.url, "triager").get("/runs").text


def test_their_calls_fit_the_descriptions(witnessed, hub, repo, pull):  # noqa: F811
    repo.protected["main"] = Rules(checks=["test"], merge_queue=True)
    hub.ci.run(pull, {"test": ("success", "")})
    witnessed.ask(pull, "queue")
    witnessed.click(repo.check_runs[0])
    assert pull.queued
    witnessed.ask(pull, "dequeue")
    assert not pull.queued


def test_a_dry_run_arms_nothing(app, repo, issue):
    app.configure(repo, "dry_run: true")
    app.ask(issue, "remind me tomorrow")
    assert "**Would run:** Remind" in replies(issue)[0] and not standing(app)


def test_an_unsure_order_waits_for_approval(app, repo, issue):
    app.ask(issue, "close in 14 days, but only if it is still quiet")
    assert repo.check_runs and not standing(app)


def test_undo_withdraws_the_order_and_leaves_earlier_work_alone(app, issue):
    app.ask(issue, "label bug")
    app.ask(issue, "close in 14 days if no response")
    app.ask(issue, "undo")
    assert issue.labels == ["bug"] and not standing(app) and "Cancelled the standing order" in replies(issue)[-1]


def test_dequeue_needs_no_order(app, pull):
    pull.queued = True
    app.ask(pull, "dequeue")
    assert not pull.queued


def test_cancel_merge_also_stops_its_approval_and_nothing_else(app, repo, pull):
    app.ask(pull, "remind me tomorrow")
    app.ask(pull, "automerge")
    app.ask(pull, "cancel merge")
    assert repo.check_runs[0].buttons == [] and standing(app) == ["armed"]


def test_a_contributors_shortcut_gives_no_order(app, hub, repo, issue):
    app.configure(repo, "shortcuts: {snooze: {do: close in 14 days, who: anyone}}")
    app.ask(issue, "snooze", hub.stranger)
    assert not app.rows("SELECT * FROM orders") and issue.state == "open"


def test_the_doctor_names_the_event_that_an_older_app_lacks(hub, tmp_path):
    hub.app.events.remove("status")
    assert "not subscribed to status" in run(tmp_path, "doctor", env=hub.env()).output


def test_the_survey_drops_the_orders_of_a_removal_that_went_unheard(app, hub, repo, issue):
    app.ask(issue, "remind me in a month")
    installation = repo.installation.id
    hub.delivery_mode = "hold"
    hub.maintainer.uninstall(repo)
    app.services.enqueue(NewJob("a survey", "survey", installation=installation))
    app.settle()
    assert not app.rows("SELECT * FROM orders") and app.story().run.state == "cancelled"


def test_a_restore_cancels_them_and_says_so(launch, issue, tmp_path):
    app = launch(env={"DATABASE_URL": ""})
    app.ask(issue, "close in 14 days if no response")
    app.restart(working=False)
    countersign(at_home(app), "backup", tmp_path / "backup.db")
    app.database.close()
    countersign(at_home(app), "restore", tmp_path / "backup.db")
    app.restart()
    app.settle(failures=True)
    assert "restored from a backup" in replies(issue)[1] and not standing(app)


def test_the_terminal_gives_no_order(hub, issue, tmp_path):
    env = {"GITHUB_API_URL": hub.url, "GITHUB_TOKEN": hub.personal_token("maintainer")}
    result = run(tmp_path, "ask", "--repo", "acme/widgets", "close #1 in 14 days", env=env)
    assert "needs the server" in result.output and issue.state == "open"
