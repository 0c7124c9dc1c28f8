import json
import time

import pytest

from core.tools.builtin.failures import diagnose
from core.tools.releases.changes import unreleased
from tests.core.tools.conftest import TOKEN, problem
from tests.core.tools.witness import example, operation


def test_hidden_text_and_credentials_are_dropped_and_code_is_kept(world):
    body = f"Seen <!-- unseen --> `Vec<String>`\n{TOKEN}"
    other = world.hub.stranger.open_issue(world.repo, "T\U000e0041", body)
    result = json.loads(world.read("get_issue", number=other.number))
    assert result["body"].split() == ["Seen", "`Vec<String>`", "[redacted]"]
    assert result["title"] == "T⟨U+E0041⟩"


def test_the_requests_thread_is_read_as_the_requester_saw_it(world):
    world.hub.writer.comment(world.issue, "Early")
    edited = world.hub.stranger.comment(world.issue, "Steer")
    edited.updated_at += 100
    world.ask(world.issue)
    world.hub.stranger.edit(world.issue, "Steer", "Steer")
    for name in ("get_issue_context", "get_issue", "list_issue_comments", "list_issues"):
        assert "Steer" not in world.read(name)
    assert "Early" in world.read("get_issue_context")
    assert world.context.findings.people == ["writer"] and len(world.context.findings.notes) == 1
    world.ask(world.issue, source="terminal")
    assert world.read("get_issue_context").count("Steer") == 3


def test_an_edited_review_is_withheld(world):
    review = world.hub.stranger.review(world.pull, "Steer")
    world.ask(world.pull)
    assert "Steer" in world.read("get_pull_request_context")
    world.github.script("nodes", {"nodes": [{"id": review.node_id, "lastEditedAt": "2999-01-01T00:00:00Z"}]})
    assert "Steer" not in world.read("get_pull_request_context")


def test_a_long_thread_gives_its_latest_comments(world):
    for n in range(205):
        world.hub.writer.comment(world.issue, f"c{n}")
    world.hub.maintainer.label(world.issue, "bug")
    world.hub.maintainer.unlabel(world.issue, "bug")
    result = json.loads(world.read("get_issue_context"))
    assert [each["body"] for each in result["comments"]] == [f"c{n}" for n in range(185, 205)]
    assert result["earlier_comments"].startswith("185 more") and result["labels_removed_earlier"] == ["bug"]
    assert "page 3" in json.loads(world.read("list_issue_comments", page=2))["more"]


def test_a_large_fork_is_read_source_first_and_the_rest_is_named(world):
    files = {f"dist/{n:03}.js": "x = 1\n" * 40 for n in range(320)} | {"src/z.py": "z = 1\n"}
    pull = world.hub.stranger.open_pull(world.repo, "Big", files=files, fork=True)
    world.ask(pull)
    result = json.loads(world.read("get_pull_request_context"))
    assert result["files"]["items"][0]["path"] == "src/z.py" and "fork" in result
    assert f"{321 - len(result['files']['items'])} of 321 files" in world.context.findings.notes[0]
    assert world.read("get_file_content", path="src/z.py", ref=result["head_sha"]).endswith("z = 1")
    page = 2
    while "more" in json.loads(world.read("list_pull_request_files", page=page)):
        page += 1
    assert world.context.findings.notes == []


def test_a_long_file_comes_in_windows(world):
    world.hub.writer.push(world.repo, {"long.txt": "".join(f"line {n}\r\n" for n in range(1, 301)), "b": b"\xff\x00"})
    first = world.read("get_file_content", path="long.txt").split("\n")
    rest = world.read("get_file_content", path="long.txt", start_line=len(first)).split("\n")
    assert f"start_line {len(first)}]" in first[0]
    assert first[1:] + rest[1:] == [f"{n}|line {n}" for n in range(1, 301)]
    for path in ("b", "src", "../../other/contents/x"):
        with problem("VALIDATION_FAILED"):
            world.read("get_file_content", path=path)


@pytest.mark.parametrize("query", ["x repo:acme/secret", 'x OR (ORG:"acme")', "x -repo:acme/widgets user:acme"])
@pytest.mark.parametrize("kind", ["code", "issues"])
def test_a_search_cannot_leave_the_repository(world, kind, query):
    secret = world.hub.add_repo("acme/secret", files={"x.txt": "x"})
    world.hub.writer.open_issue(secret, "x")
    world.token = world.hub.personal_token("maintainer")
    world.read(f"search_{kind}", query=query)
    sent = world.hub.calls[-1].query["q"]
    assert sent.startswith("repo:acme/widgets ") and sent.lower().count("acme") == 1


def test_results_from_elsewhere_are_dropped(world):
    elsewhere = world.context.api.get("issues/1") | {"repository_url": "https://api.github.com/repos/acme/secret"}
    world.github.script("GET /search/issues", {"items": [elsewhere | {"score": 1}]})
    world.github.script("GET ~/issues/1/sub_issues", [elsewhere])
    world.github.script("GET /search/code")
    results = [
        world.read("search_issues", query="x"),
        world.read("list_sub_issues"),
        world.read("search_code", query="x"),
    ]
    assert results == ['{"items":[]}'] * 3


def test_a_draft_release_is_not_public(world):
    world.hub.maintainer.release(world.repo, "v2", body="Embargo", draft=True)
    assert "v2" not in world.read("list_releases") + world.read("get_release_context")
    assert "Embargo" not in world.plan("update_release", tag="v2", draft=False).plan.json()
    assert not world.context.findings.sealed
    assert "Embargo" in world.read("get_release", tag="v2") and world.context.findings.sealed
    world.repo.private = True
    world.ask(world.issue)
    assert "Embargo" in world.read("get_release", tag="v2") and not world.context.findings.sealed


def test_a_secret_alerts_value_never_appears(world):
    world.github.script("GET ~/secret-scanning/alerts")
    _, alerts = example(operation("GET", "/repos/a/b/secret-scanning/alerts"))
    assert alerts[0]["secret"] not in world.read("list_secret_scanning_alerts")


def test_a_diagnosis_covers_jobs_checks_and_statuses(world):
    world.hub.ci.run(world.pull, {"test": ("failure", "Error: boom"), "lint": ("success", ""), "slow": (None, "")})
    world.hub.ci.check(world.pull, "coverage", "failure", "Fell to 3%")
    world.hub.ci.status(world.pull, "cla", "error")
    world.hub.ci.check(world.pull, "Countersign: merge", "neutral")
    world.github.amend(f"GET ~/commits/{world.pull.head_sha}/check-runs", {"check_runs": {"app": None}})
    world.ask(world.pull)
    found = diagnose(world.context)
    assert {each.name: each.lines for each in found.failures} == {
        "test": ["Error: boom"],
        "coverage": ["Fell to 3%"],
        "cla": [],
    }
    assert (found.pending, found.passed) == (["slow"], 1)
    assert [call.actor for call in world.hub.calls if "_storage" in call.path] == [None]


def test_unreleased_pull_requests_come_with_their_labels(world):
    hub = world.hub
    hub.maintainer.merge(world.pull)
    assert [pull.number for pull in unreleased(world.context).pulls] == [2]
    hub.maintainer.release(world.repo, "v1")
    later = hub.stranger.open_pull(world.repo, "Later", files={"b": "b"}, fork=True)
    hub.maintainer.label(later, "bug")
    hub.maintainer.merge(later, "squash")
    world.pull.updated_at = time.time() + 5  # touched since the release, but part of it
    found = unreleased(world.context)
    assert (found.since, [(p.title, p.author, p.labels) for p in found.pulls]) == (
        "v1",
        [("Later", "stranger", ["bug"])],
    )
