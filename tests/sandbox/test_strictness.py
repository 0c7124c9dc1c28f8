"""The sandbox refuses what GitHub refuses."""

import time
from urllib.parse import quote

import httpx
import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from sandbox import Rules
from tests.sandbox.conftest import app_jwt, client

BUTTON = {"label": "Approve", "description": "Run it", "identifier": "approve"}


def mint(app, repo, **narrowing):
    return app.post(f"/app/installations/{repo.installation.id}/access_tokens", json=narrowing)


def test_only_a_fresh_jwt_signed_by_the_app_passes(hub, repo):
    now = int(time.time())
    claims = {"iat": now, "exp": now + 60, "iss": str(hub.app.id)}
    refused = [
        app_jwt(hub, exp=now - 1),
        app_jwt(hub, exp=now + 700),
        app_jwt(hub, iat=now + 60),
        app_jwt(hub, iss="7"),
        jwt.encode(claims, rsa.generate_private_key(65537, 2048), "RS256"),
        jwt.encode(claims, "s" * 32, "HS256"),
        hub.installation_token(repo),
    ]
    assert [client(hub.url, token).get("/app").status_code for token in refused] == [401] * 7
    signed = jwt.encode(claims, hub.env()["GITHUB_PRIVATE_KEY"], "RS256")
    assert client(hub.url, signed).get("/api/v3/app").json()["slug"] == "countersign"


def test_a_token_reaches_only_what_it_was_narrowed_to(hub, repo, issue, pull, app):
    secret, public = hub.add_repo("acme/secret", private=True), hub.add_repo("acme/public")
    token = mint(app, repo, repository_ids=[repo.id], permissions={"issues": "write"}).json()["token"]
    api = client(hub.url, token)
    assert api.get(secret.url).status_code == 404
    assert api.post(f"{public.url}/issues", json={"title": "No"}).status_code == 403
    assert api.post(f"{repo.url}/issues/{issue.number}/labels", json=["bug"]).status_code == 200
    refusal = api.post(f"{repo.url}/issues/{pull.number}/labels", json=["bug"])
    assert (refusal.status_code, refusal.json()["message"]) == (403, "Resource not accessible by integration")
    assert refusal.headers["X-Accepted-GitHub-Permissions"] == "pull_requests=write"
    assert (issue.labels, pull.labels) == (["bug"], [])


def test_a_read_token_cannot_write_and_no_token_can_be_widened(hub, repo, issue, app):
    api = client(repo.url, mint(app, repo, permissions={"issues": "read"}).json()["token"])
    assert api.get("/issues/1").status_code == 200
    assert api.post("/issues/1/comments", json={"body": "No"}).status_code == 403
    assert mint(app, repo, permissions={"administration": "read"}).status_code == 422
    assert mint(app, repo, permissions={"security_events": "write"}).status_code == 422
    assert mint(app, repo, repository_ids=[hub.add_repo("other/thing").id]).status_code == 422


def test_tokens_end_with_expiry_suspension_and_uninstalling(hub, repo, api, app):
    hub.maintainer.suspend(repo)
    assert (api.get("/labels").status_code, mint(app, repo).status_code) == (403, 403)
    hub.maintainer.unsuspend(repo)
    assert api.get("/labels").status_code == 200
    hub.expire_tokens()
    assert api.get("/labels").status_code == 401
    fresh = client(repo.url, hub.installation_token(repo))
    hub.maintainer.uninstall(repo)
    assert fresh.get("/labels").status_code == 401


@pytest.mark.parametrize(
    ("role", "private", "permission", "name"),
    [
        ("admin", False, "admin", "admin"),
        ("maintain", False, "write", "maintain"),
        ("triage", False, "read", "triage"),
        ("gardener", False, "read", "gardener"),
        (None, False, "read", "read"),
        (None, True, "none", ""),
    ],
)
def test_permission_hides_the_finer_roles(hub, repo, api, role, private, permission, name):
    repo.private, repo.custom_roles = private, {"gardener": "triage"}
    hub.maintainer.set_role(repo, "someone", role)
    answer = api.get("/collaborators/Someone/permission").json()
    assert (answer["permission"], answer["role_name"]) == (permission, name)
    assert answer["user"]["permissions"]["triage"] is (role is not None)


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"actions": [{"label": "l" * 20, "description": "d" * 40, "identifier": "i" * 20}] * 3}, 201),
        ({"actions": [BUTTON] * 4}, 422),
        ({"actions": [BUTTON | {"label": "l" * 21}]}, 422),
        ({"actions": [BUTTON | {"description": "d" * 41}]}, 422),
        ({"actions": [BUTTON | {"identifier": "i" * 21}]}, 422),
        ({"actions": [{"label": "Approve", "identifier": "approve"}]}, 422),
        ({"output": {"title": "t", "summary": "s" * 65_535}}, 201),
        ({"output": {"title": "t", "summary": "é" * 32_768}}, 422),
        ({"status": "completed"}, 422),
        ({"head_sha": "0" * 40}, 422),
    ],
)
def test_check_run_limits(repo, api, fields, status):
    assert (
        api.post("/check-runs", json={"name": "n", "head_sha": repo.branches["main"], **fields}).status_code == status
    )
    assert len(repo.check_runs) == (status == 201)


def test_check_text_is_cut_silently_and_listings_hide_older_namesakes(repo, api):
    check = {
        "name": "n",
        "head_sha": repo.branches["main"],
        "output": {"title": "t", "summary": "s", "text": "é" * 40_000},
    }
    ids = [api.post("/check-runs", json=check).json()["id"] for _ in range(2)]
    assert repo.check_runs[0].text == "é" * 32_767
    assert [run["id"] for run in api.get("/commits/main/check-runs").json()["check_runs"]] == ids[1:]
    assert api.get("/commits/main/check-runs?filter=all").json()["total_count"] == 2


def test_comment_limit(issue, api):
    statuses = [api.post("/issues/1/comments", json={"body": "é" * size}).status_code for size in (0, 65_536, 65_537)]
    assert (statuses, len(issue.comments)) == ([422, 201, 422], 1)


@pytest.mark.parametrize("name", ["C#", "kind/bug", "100%", "%2F", "../x", "what? 🐛"])
def test_an_unknown_label_is_created_and_found_by_its_encoded_name(repo, issue, api, name):
    api.post("/issues/1/labels", json={"labels": [name, "BUG"]})
    assert (issue.labels, name in repo.labels) == ([name, "bug"], True)
    assert api.delete(f"/issues/1/labels/{quote(name, safe='')}").status_code == 200
    assert issue.labels == ["bug"]


def test_outsiders_are_dropped_from_assignees_without_an_error(issue, api):
    assert api.post("/issues/1/assignees", json={"assignees": ["nobody", "Writer"]}).status_code == 201
    assert issue.assignees == ["writer"]


def test_merging(hub, repo, pull, api):
    def merge(sha):
        return api.put("/pulls/1/merge", json={"sha": sha, "merge_method": "squash"}).status_code

    shown = pull.head_sha
    moved = hub.writer.push(pull, {"note.txt": "three\n"})
    assert merge(shown) == 409
    repo.protected["main"] = Rules(reviews=1, checks=["test"])
    hub.stranger.review(pull, state="APPROVED")
    hub.ci.check(pull, "test")
    assert merge(moved) == 405
    hub.maintainer.review(pull, state="APPROVED")
    hub.ci.check(pull, "test", "failure")
    assert merge(moved) == 405
    hub.ci.check(pull, "test")
    assert (merge(moved), merge(moved)) == (200, 405)
    assert (pull.merged, pull.merge_method, repo.read("note.txt")) == (True, "squash", "three\n")


def test_a_conflict_cannot_be_merged(hub, repo, pull, api):
    hub.maintainer.push(repo, {"note.txt": "other\n"})
    assert api.get("/pulls/1").json()["mergeable_state"] == "dirty"
    assert api.put("/pulls/1/merge").status_code == 405


def test_a_forks_branch_is_not_in_the_base(hub, repo, api):
    pull = hub.stranger.open_pull(repo, "Fix", files={"a.txt": "a\n"}, branch="fix", fork=True)
    assert api.get("/contents/a.txt?ref=fix").status_code == 404
    for ref in (pull.head_sha, "refs/pull/1/head"):
        assert (
            api.get("/contents/a.txt", params={"ref": ref}, headers={"Accept": "application/vnd.github.raw"}).text
            == "a\n"
        )
    assert api.post("/check-runs", json={"name": "n", "head_sha": pull.head_sha}).json()["pull_requests"] == []


@pytest.mark.parametrize("place", [{"line": 3}, {"path": "README.md"}, {"side": "LEFT"}, {"start_line": 2}])
def test_one_comment_outside_the_diff_loses_the_whole_review(pull, api, place):
    inside = {"path": "note.txt", "line": 2, "body": "Why?"}
    assert api.get("/pulls/1/files").json()[0]["patch"] == "@@ -0,0 +1,2 @@\n+one\n+two"
    assert (
        api.post("/pulls/1/reviews", json={"event": "COMMENT", "comments": [inside, inside | place]}).status_code == 422
    )
    assert (pull.reviews, pull.review_comments) == ([], [])


def test_file_writes_need_the_current_blob_an_open_branch_and_no_workflow(repo, api):
    def put(path, **more):
        return api.put(f"/contents/{path}", json={"message": "Edit", "content": "bmV3", **more}).status_code

    sha = api.get("/contents/README.md").json()["sha"]
    assert (put("README.md"), put("README.md", sha="0" * 40), put("README.md", sha=sha)) == (422, 409, 200)
    assert put(".github/workflows/ci.yml") == 403
    repo.protected["main"] = Rules()
    assert (put("other.txt"), repo.read("README.md")) == (409, "new")


def test_paging_follows_links(hub, repo, api):
    for number in range(65):
        hub.stranger.open_issue(repo, f"Issue {number}")
    pages = [api.get("/issues?direction=asc")]
    while "next" in pages[-1].links:
        pages.append(api.get(pages[-1].links["next"]["url"]))
    assert [len(page.json()) for page in pages] == [30, 30, 5]
    assert [issue["number"] for page in pages for issue in page.json()] == list(range(1, 66))


def test_an_empty_repository(hub, api):
    empty = hub.add_repo("acme/empty", files={})
    paths = ("commits", "commits/main", "git/ref/heads/main", "branches/main", "contents/README.md")
    assert [api.get(f"{empty.url}/{path}").status_code for path in paths] == [409, 409, 409, 404, 404]


def test_a_former_name_redirects_and_an_archive_is_read_only(hub, repo, issue, api):
    hub.maintainer.rename(repo, "gadgets")
    assert api.get("/issues/1").status_code == 301
    assert api.get("/issues/1", follow_redirects=True).json()["html_url"] == f"{hub.url}/acme/gadgets/issues/1"
    hub.maintainer.archive(repo)
    assert api.post(f"{repo.url}/issues/1/labels", json=["bug"]).status_code == 403


def test_the_log_link_refuses_a_token(hub, repo, api):
    job = hub.ci.run(repo, {"test": ("failure", "boom")}).jobs[0]
    link = api.get(f"/actions/jobs/{job.id}/logs").headers["Location"]
    assert (api.get(link).status_code, httpx.get(link).text) == (400, "boom")


def test_a_search_covers_other_repositories_unless_confined(hub, issue, api):
    hub.stranger.open_issue(hub.add_repo("other/public"), "It crashes too")
    hub.stranger.open_issue(hub.add_repo("other/private", private=True), "It crashes here")

    def count(query):
        return api.get(f"{hub.url}/search/issues", params={"q": query}).json()["total_count"]

    assert [count("crashes"), count("crashes repo:acme/widgets"), count("crashes is:closed"), count("-too")] == [
        2,
        1,
        0,
        1,
    ]
