"""What became of a request, as the dashboard and `countersign runs` show it; and what they say when GitHub fails."""

import re

import httpx
import pytest

from core.store import run_state, trace
from core.store.trace import Entry
from tests.core.flows.test_catch_up import run_chores
from tests.webapp.cli.shell import countersign
from tests.webapp.dashboard.test_pages import asked, listed
from tests.webapp.visitor import sign_in
from webapp.dashboard import pages


def waiting(page):
    return [int(run) for run in re.findall(r'class="subject" href="/runs/(\d+)"', page)]


def test_a_rejected_or_expired_request_is_not_shown_as_done(app, repo, issue, pull):
    standing = asked(app, issue, "remind me in 2 weeks")
    done = asked(app, issue, "label bug")
    rejected = asked(app, pull, "merge")
    app.click(repo.check_runs[0], "reject")
    expired = asked(app, pull, "merge")
    app.sql("UPDATE approvals SET created_at = created_at - 80 * 3600 WHERE state = 'pending'")
    run_chores(app)
    client = sign_in(app.url, "writer")
    assert re.findall(r'class="badge (\w+)"', client.get("/runs").text) == ["expired", "rejected", "done", "standing"]
    for state, has_orders in {"": True, "standing": True, "waiting": False}.items():
        assert ("Standing orders" in client.get("/runs", params={"state": state}).text) == has_orders
    for state, run in {"done": done, "rejected": rejected, "expired": expired, "standing": standing}.items():
        assert listed(client, state=state) == [run]
        assert f'Run {run} <span class="badge {state}"' in client.get(f"/runs/{run}").text
        [row] = countersign(app.env, "runs", "--state", state).output.splitlines()[1:]
        assert row.split()[0] == str(run) and state in row


def test_an_outcome_tells_what_was_changed(app, repo, pull):
    asked(app, pull, "label bug and merge")
    app.click(repo.check_runs[0], "reject")
    asked(app, pull, "merge")
    app.click(repo.check_runs[1])
    asked(app, pull, "undo")
    page = sign_in(app.url, "writer").get("/runs").text
    assert re.findall(r'class="badge [^>]+>([^<]+)', page) == ["answered", "done", "partly rejected"]


def test_all_that_waits_is_listed_by_expiry_even_if_its_job_gave_up(app, pull, monkeypatch):
    monkeypatch.setattr(pages, "MOST_WAITING", 1)
    monkeypatch.setattr(pages, "RUNS_A_PAGE", 2)
    first, second, third = (asked(app, pull, words) for words in ("merge", "release v1.0.0", "release v2.0.0"))
    app.database.write(run_state.give_up, first)
    client = sign_in(app.url, "writer")
    assert waiting(client.get("/runs").text) == [first]
    page = client.get("/runs?state=waiting").text
    assert waiting(page) == [first, second] and page.count("expires <time") == page.count("Review on GitHub") == 2
    assert "skip=2" in page and waiting(client.get("/runs?state=waiting&skip=2").text) == [third]


def test_a_run_that_was_given_up_is_done_once_its_approval_goes_through(app, repo, pull):
    run = asked(app, pull, "merge")
    app.database.write(run_state.give_up, run)
    app.click(repo.check_runs[0])
    assert pull.merged and listed(sign_in(app.url, "writer"), state="done") == [run]


def test_a_run_links_to_its_thread_and_to_the_run_that_it_decided(app, hub, repo, pull):
    merge = asked(app, pull, "merge")
    approval = asked(app, pull, "approve")
    app.configure(repo, "automations: [{event: issues.opened, request: label bug}]")
    issue = hub.stranger.open_issue(repo, "It crashes")
    app.settle()
    client = sign_in(app.url, "writer")
    assert f'href="/runs/{merge}"' in client.get(f"/runs/{approval}").text
    assert f'/acme/widgets/issues/{issue.number}">Open on GitHub' in client.get(f"/runs/{app.story().run.id}").text


def test_nothing_is_said_twice_or_left_as_markdown(app, issue):
    run = asked(app, issue, "label nonesuch")
    app.database.write(trace.add, run, *[Entry("denied", "`ann` could **not** decide it.")] * 2)
    page = sign_in(app.url, "writer").get(f"/runs/{run}").text
    assert page.count("does not exist") == 1 and "`" not in page
    assert page.count("<code>ann</code> could <strong>not</strong>") == 1


@pytest.mark.parametrize(
    ("fault", "path", "status", "advice"),
    [
        ({"kind": "error", "status": 403}, "/user/installations", 502, "single sign-on"),
        ({"kind": "error", "status": 403}, "/user/installations/*/repositories", 200, "GitHub hides some"),
        ({"kind": "error", "status": 502}, "/user/installations", 503, "usually passes"),
        ({"kind": "primary_limit", "seconds": 1190}, "/user/installations", 503, "Try again in 20 min"),
    ],
)
def test_when_github_refuses_the_page_says_what_helps(app, hub, repo, fault, path, status, advice):
    client = sign_in(app.url, "writer")
    hub.inject(method="GET", path=path, times=None, **fault)
    answer = client.get("/runs")
    assert answer.status_code == status and advice in answer.text


def test_with_no_repository_the_page_leads_to_installing(app, hub, repo):
    hub.maintainer.uninstall(repo)
    assert f'"{hub.url}/apps/countersign/installations/new"' in sign_in(app.url, "maintainer").get("/runs").text


def test_a_failure_while_signing_in_offers_to_sign_in_again(app, hub):
    client = httpx.Client(base_url=app.url)
    at_github = client.get("/login/start").headers["Location"]
    back = httpx.post(at_github, data={"confirmed": "writer"}).headers["Location"]
    hub.inject("error", "GET", "/user", times=None)
    page = client.get(back).text
    assert "GitHub answered 502" in page and 'id="sign-in"' in page and "GITHUB_CLIENT_SECRET" not in page
