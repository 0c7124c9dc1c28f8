import re
from concurrent.futures import ThreadPoolExecutor

import httpx
from playwright.sync_api import expect

from core.store import messages, trace
from core.store.messages import Message
from core.store.trace import Entry
from tests.webapp.visitor import HOSTILE, chromium, needs_chromium, sign_in
from webapp.app import PAGES_AT_ONCE
from webapp.dashboard import pages


def listed(client, **query):
    return [int(run) for run in re.findall(r'class="row" href="/runs/(\d+)"', client.get("/runs", params=query).text)]


def asked(app, thread, text, person=None):
    app.ask(thread, text, person)
    return app.story().run.id


def test_people_see_only_where_they_can_write_now(app, hub, repo, issue):
    vault = hub.add_repo("acme/vault", private=True)
    hub.maintainer.set_role(vault, "writer", "read")
    shared = asked(app, issue, "label bug")
    hidden = asked(app, hub.maintainer.open_pull(vault, "Secret plan", files={"a": "b"}), "merge")
    maintainer, writer, triager = (sign_in(app.url, login) for login in ("maintainer", "writer", "triager"))

    assert [listed(client) for client in (maintainer, writer, triager)] == [[hidden, shared], [shared], []]
    assert listed(writer, repository="acme/vault") == []
    assert "vault" not in writer.get("/runs").text + writer.get("/overview").text
    assert re.findall(r'class="figure">(.*?)<', writer.get("/overview").text)[:4] == ["1", "100%", "0", "0"]
    assert re.findall(r'class="figure">(.*?)<', maintainer.get("/overview").text)[:4] == ["2", "50%", "1", "0"]
    barred, absent = writer.get(f"/runs/{hidden}"), writer.get("/runs/999999")
    assert (barred.status_code, barred.text) == (404, absent.text)

    assert writer.get(f"/runs/{shared}").status_code == 200
    hub.maintainer.set_role(repo, "writer", "triage")
    assert (writer.get(f"/runs/{shared}").status_code, listed(writer)) == (404, [])


def test_a_person_with_several_pages_of_repositories_sees_the_last_until_access_is_lost(app, hub):
    last = [hub.add_repo(f"acme/r{number}", files={}) for number in range(201)][-1]
    run = asked(app, hub.stranger.open_issue(last, "Hello"), "label bug")
    writer = sign_in(app.url, "writer")
    assert listed(writer) == [run]
    hub.maintainer.set_role(last, "writer", "read")
    assert (writer.get(f"/runs/{run}").status_code, listed(writer)) == (404, [])
    assert last.full_name not in writer.get("/overview").text


def test_filters_and_paging(app, hub, issue, pull, monkeypatch):
    first, second = asked(app, issue, "label bug", hub.triager), asked(app, pull, "merge")
    client = sign_in(app.url, "writer")
    assert listed(client, person=" @Triager ") == listed(client, state="Done") == [first]
    assert listed(client, repository="ACME/Widgets", state="waiting") == []
    assert f'href="/runs/{second}"' in client.get("/runs?repository=ACME/Widgets&state=waiting").text
    assert listed(client, person="' OR 1=1 --\0") == []
    for bad in ("/runs?state=odd", f"/runs?before={10**30}", f"/runs/{10**30}"):
        assert client.get(bad).status_code in (400, 404)
    monkeypatch.setattr(pages, "RUNS_A_PAGE", 1)
    assert f'href="/runs?before={second}"' in client.get("/runs").text
    assert (listed(client), listed(client, before=second)) == ([second], [first])


def test_a_model_runs_story(agent, model, issue):
    model.script = [[("list_commits", {})], [("add_labels", {"labels": ["bug"]})], "It is a real fault."]
    model.judge = lambda state, key: {"issue-triage": 0.91, "intent": 0.87, "wants_answer": 0.0}.get(key)
    run = asked(agent, issue, "this looks like a real defect to me, sort it")
    page = sign_in(agent.url, "writer").get(f"/runs/{run}").text
    for part in ("issue-triage", "0.91", "list_commits", "intent 0.87", f"{agent.story().run.tokens:,}", "real fault"):
        assert part in page


def test_slow_pages_leave_threads_for_deliveries(app, hub, issue):
    client = sign_in(app.url, "writer")
    fault = hub.inject("hang", "GET", "/user/installations", times=PAGES_AT_ONCE, seconds=3)
    with ThreadPoolExecutor(PAGES_AT_ONCE) as pool:
        slow = [pool.submit(client.get, "/runs") for _ in range(PAGES_AT_ONCE)]
        hub.wait_for(lambda: fault.hits == PAGES_AT_ONCE)
        assert (client.get("/runs").headers["Retry-After"], httpx.get(f"{app.url}/readyz").status_code) == ("2", 200)
    assert [page.result().status_code for page in slow] == [503] * PAGES_AT_ONCE
    assert client.get("/runs").status_code == 200


@needs_chromium
def test_in_a_browser_an_approval_is_followed_and_hostile_text_stays_text(app, hub, repo):
    pull = hub.stranger.open_pull(repo, HOSTILE, HOSTILE, fork=True)
    run = asked(app, pull, "squash and merge")
    finding = (
        f"**Leak** {HOSTILE} [a](http://other.test) ![b](http://other.test) \u202e &#x202e;\n```diff\n+{HOSTILE}\n```"
    )
    app.database.write(messages.add, run, Message("withheld", finding))
    app.database.write(trace.add, run, Entry("read", HOSTILE, HOSTILE))
    with chromium(viewport={"width": 375, "height": 700}) as page:
        page.goto(app.url)
        page.click("#sign-in")
        page.click("#writer")
        expect(page.locator("#runs")).to_contain_text(HOSTILE)
        expect(page.get_by_text("Review on GitHub")).to_have_attribute("href", re.compile(str(repo.check_runs[0].id)))
        app.click(repo.check_runs[0])
        answer = page.goto(f"{app.url}/runs/{run}")
        assert answer.headers["content-security-policy"].startswith("default-src 'none'")
        expect(page.locator("#decisions")).to_contain_text("Approved by maintainer")
        expect(page.locator("#timeline")).to_contain_text(f"Done Squash and merge #{pull.number}")
        expect(page.locator("#findings")).to_contain_text(f"Leak {HOSTILE} a (http://other.test)")
        expect(page.locator("main img, main script, #findings a")).to_have_count(0)
        assert "\u202e" not in page.content()
        for path in (f"/runs/{run}", "/runs", "/overview"):
            page.goto(app.url + path)
            assert page.evaluate("document.documentElement.scrollWidth") == 375
        expect(page.locator("header").get_by_text("writer")).to_be_visible()
        expect(page.locator("#daily tr")).to_have_count(pages.DAYS + 1)
        assert page.locator("#daily .scrolls").evaluate("box => box.scrollWidth == box.clientWidth")
