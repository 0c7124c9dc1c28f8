"""Every answer and the main webhooks must satisfy the models that githubkit generates from GitHub's specification."""

import base64
import io
import tarfile

import httpx
from githubkit import webhooks
from githubkit_schemas.latest import models as m
from pydantic import TypeAdapter

from sandbox import Rules
from tests.sandbox.conftest import client

ALERT = {"number": 1, "state": "open", "secret": "value"}


def test_every_rest_route_answers_as_specified(hub, repo, issue, pull, api, app, received):
    exercised, wrong = set(), []
    urls = hub.site.url_map.bind("localhost")

    def check(caller, line, model, body=None, status=200):
        method, path = line.split(" ")
        response = caller.request(method, path or repo.url, json=body)
        assert response.status_code == status, (line, response.text)
        exercised.add(urls.match(response.request.url.path, method)[0])
        if model is None:
            return response
        assert response.json(), f"{line} is empty, which shows nothing"
        try:
            TypeAdapter(model).validate_python(response.json())
        except ValueError as error:
            wrong.append(f"{line}: {error}")
        return response.json()

    user = client(hub.url, hub.personal_token("maintainer"))
    installed = client(hub.url, hub.installation_token(repo))
    installation, head, main = repo.installation.id, pull.head_sha, repo.branches["main"]
    fork = hub.stranger.open_pull(repo, "From a fork", fork=True)
    run = hub.ci.run(pull, {"test": ("failure", "boom"), "lint": ("success", "fine")})
    other_run = hub.ci.run(repo, {"test": ("failure", "boom")})
    repo.milestones.append("v1")
    repo.protected["main"] = Rules(checks=["lint"], merge_queue=True)

    check(app, "GET /app", m.Integration)
    check(app, "GET /app/installations", list[m.Installation])
    check(app, f"GET /app/installations/{installation}", m.Installation)
    check(app, "GET /repos/acme/widgets/installation", m.Installation)
    check(app, f"POST /app/installations/{installation}/access_tokens", m.InstallationToken, status=201)
    check(app, "GET /app/hook/config", m.WebhookConfig)
    check(app, "PATCH /app/hook/config", m.WebhookConfig, {"content_type": "json"})
    delivery = check(app, "GET /app/hook/deliveries", list[m.HookDeliveryItem])[0]["id"]
    check(app, f"GET /app/hook/deliveries/{delivery}", m.HookDelivery)
    check(app, f"POST /app/hook/deliveries/{delivery}/attempts", None, status=202)
    conversion = f"POST /app-manifests/{hub.issue_code(hub.app, 60)}/conversions"
    check(app, conversion, m.AppManifestsCodeConversionsPostResponse201, status=201)
    check(installed, "GET /installation/repositories", m.InstallationRepositoriesGetResponse200)
    check(installed, "GET /rate_limit", m.RateLimitOverview)
    check(installed, "GET /users/writer", m.PublicUser)
    check(user, "GET /user", m.PublicUser)
    check(user, "GET /user/installations", m.UserInstallationsGetResponse200)
    own_repos = m.UserInstallationsInstallationIdRepositoriesGetResponse200
    check(user, f"GET /user/installations/{installation}/repositories", own_repos)
    check(api, "GET ", m.FullRepository)
    check(api, "GET /collaborators/triager/permission", m.RepositoryCollaboratorPermission)

    number = issue.number
    check(api, "POST /issues", m.Issue, {"title": "New", "labels": ["bug"], "assignees": ["writer"]}, 201)
    check(api, f"PATCH /issues/{number}", m.Issue, {"title": "Renamed", "milestone": 1, "state": "closed"})
    check(api, f"GET /issues/{pull.number}", m.Issue)
    check(api, "GET /issues?state=all", list[m.Issue])
    check(api, "GET /issue-types", list[m.IssueType])
    check(api, f"PATCH /issues/{number}", m.Issue, {"type": "Bug"})
    check(api, f"PUT /issues/{number}/lock", None, {"lock_reason": "spam"}, 204)
    check(api, f"DELETE /issues/{number}/lock", None, status=204)
    repo.teams.append("core")
    check(user, "GET /orgs/acme/teams/core", m.TeamFull)
    check(api, "GET /milestones", list[m.Milestone])
    check(api, "GET /milestones/1", m.Milestone)
    check(api, "POST /labels", m.Label, {"name": "area", "color": "00ff00"}, 201)
    check(api, "PATCH /labels/area", m.Label, {"new_name": "zone"})
    check(api, "GET /labels/zone", m.Label)
    check(api, "GET /labels", list[m.Label])
    check(api, f"POST /issues/{number}/labels", list[m.Label], {"labels": ["bug", "zone"]})
    check(api, f"GET /issues/{number}/labels", list[m.Label])
    check(api, f"DELETE /issues/{number}/labels/zone", list[m.Label])
    check(api, "DELETE /labels/zone", None, status=204)
    check(api, "GET /assignees", list[m.SimpleUser])
    check(api, "GET /assignees/writer", None, status=204)
    check(api, f"POST /issues/{number}/assignees", m.Issue, {"assignees": ["writer"]}, 201)
    check(api, f"DELETE /issues/{number}/assignees", m.Issue, {"assignees": ["writer"]})
    check(api, f"GET /issues/{number}/events", list[m.IssueEvent])
    check(api, "GET /issues/events", list[m.IssueEvent])
    comment = check(api, f"POST /issues/{number}/comments", m.IssueComment, {"body": "Hello"}, 201)["id"]
    check(api, f"GET /issues/{number}/comments", list[m.IssueComment])

    at, place = f"/pulls/{pull.number}", {"path": "note.txt", "line": 2, "body": "Why?"}
    check(api, "GET /pulls", list[m.PullRequestSimple])
    check(api, f"GET /pulls/{fork.number}", m.PullRequest)
    check(api, f"PATCH {at}", m.PullRequest, {"body": "More"})
    check(api, f"GET {at}/files", list[m.DiffEntry])
    check(api, f"GET {at}/commits", list[m.Commit])
    check(api, f"POST {at}/reviews", m.PullRequestReview, {"event": "COMMENT", "comments": [place | {"start_line": 1}]})
    check(api, f"GET {at}/reviews", list[m.PullRequestReview])
    inline = check(api, f"POST {at}/comments", m.PullRequestReviewComment, place | {"commit_id": head}, 201)["id"]
    check(api, f"POST {at}/comments/{inline}/replies", m.PullRequestReviewComment, {"body": "So."}, 201)
    check(api, f"GET {at}/comments", list[m.PullRequestReviewComment])
    check(api, f"POST {at}/requested_reviewers", m.PullRequestSimple, {"reviewers": ["maintainer"]}, 201)
    check(api, f"POST {at}/requested_reviewers", m.PullRequestSimple, {"team_reviewers": ["core"]}, 201)
    check(api, f"GET {at}/requested_reviewers", m.PullRequestReviewRequest)
    check(api, f"DELETE {at}/requested_reviewers", m.PullRequestSimple, {"reviewers": ["maintainer"]})
    comments = {f"/issues/comments/{comment}": m.IssueComment, f"/pulls/comments/{inline}": m.PullRequestReviewComment}
    for subject in (f"/issues/{number}", *comments):
        reaction = check(api, f"POST {subject}/reactions", m.Reaction, {"content": "eyes"}, 201)["id"]
        check(api, f"GET {subject}/reactions", list[m.Reaction])
        check(api, f"DELETE {subject}/reactions/{reaction}", None, status=204)
    for subject, model in comments.items():
        check(api, f"GET {subject}", model)
        check(api, f"PATCH {subject}", model, {"body": "Edited"})
        check(api, f"DELETE {subject}", None, status=204)

    check(api, "GET /branches", list[m.ShortBranch])
    repo.tags["v0.0.1"] = repo.branches["main"]
    check(api, "GET /tags", list[m.Tag])
    check(api, "GET /branches/add/note", m.BranchWithProtection)
    check(
        api,
        "GET /rules/branches/main",
        list[
            m.RepositoryRuleDeletion
            | m.RepositoryRuleMergeQueue
            | m.RepositoryRulePullRequest
            | m.RepositoryRuleRequiredStatusChecks
        ],
    )
    check(api, "GET /contents", list[m.ContentDirectoryItems])
    check(api, "GET /contents/", list[m.ContentDirectoryItems])
    check(api, "GET /contents/src/widget.py", m.ContentFile)
    check(api, "POST /git/refs", m.GitRef, {"ref": "refs/heads/fix", "sha": main}, 201)
    blob = check(api, "POST /git/blobs", m.ShortBlob, {"content": "new\n"}, 201)["sha"]
    check(api, f"GET /git/blobs/{blob}", m.Blob)
    base = check(api, f"GET /git/commits/{main}", m.GitCommit)["tree"]["sha"]
    entries = [{"path": "a/new.txt", "sha": blob}, {"path": "README.md", "sha": None}]
    tree = check(api, "POST /git/trees", m.GitTree, {"base_tree": base, "tree": entries}, 201)["sha"]
    check(api, f"GET /git/trees/{tree}?recursive=1", m.GitTree)
    sha = check(api, "POST /git/commits", m.GitCommit, {"message": "Fix", "tree": tree, "parents": [main]}, 201)["sha"]
    check(api, "PATCH /git/refs/heads/fix", m.GitRef, {"sha": sha})
    check(api, "GET /git/ref/heads/fix", m.GitRef)
    file = {"message": "Add", "content": base64.b64encode(b"text").decode(), "branch": "fix"}
    check(api, "PUT /contents/b.txt", m.FileCommit, file, 201)
    check(api, "GET /commits?sha=fix", list[m.Commit])
    check(api, "GET /commits/fix", m.Commit)
    check(api, f"GET /commits/{head}/pulls", list[m.PullRequestSimple])
    check(api, "GET /compare/main...fix", m.CommitComparison)
    made = check(api, "POST /pulls", m.PullRequest, {"title": "Fix", "head": "fix", "base": "main"}, 201)["number"]
    repo.protected.clear()
    check(api, f"PUT /pulls/{made}/update-branch", m.ReposOwnerRepoPullsPullNumberUpdateBranchPutResponse202, {}, 202)
    queue = {"merge_action": "merge_queue"}
    pending = check(api, f"PUT /pulls/{made}/merge-async", m.PullRequestMergeAsyncResult, queue, 202)
    check(api, f"GET /pulls/{made}/merge-async/{pending['details']['uuid']}", m.PullRequestMergeAsyncResult)
    check(api, f"PUT /pulls/{made}/merge", m.PullRequestMergeResult)
    check(api, "DELETE /git/refs/heads/fix", None, status=204)
    assert sorted(repo.commits[repo.branches["main"]].files) == [
        "a/new.txt",
        "b.txt",
        "src/widget.py",
        "tests/test_widget.py",
    ]

    own = check(api, "POST /check-runs", m.CheckRun, {"name": "Ours", "head_sha": head}, 201)["id"]
    check(api, f"PATCH /check-runs/{own}", m.CheckRun, {"conclusion": "neutral"})
    check(api, f"GET /check-runs/{own}", m.CheckRun)
    check(api, f"GET /commits/{head}/check-runs", m.ReposOwnerRepoCommitsRefCheckRunsGetResponse200)
    check(api, f"POST /statuses/{head}", m.Status, {"state": "success"}, 201)
    check(api, f"GET /commits/{head}/statuses", list[m.Status])
    check(api, f"GET /commits/{head}/status", m.CombinedCommitStatus)

    check(api, "GET /actions/workflows", m.ReposOwnerRepoActionsWorkflowsGetResponse200)
    check(api, "GET /actions/workflows/ci.yml", m.Workflow)
    check(api, "POST /actions/workflows/ci.yml/dispatches", m.WorkflowDispatchResponse, {"ref": "main"})
    check(api, "GET /actions/workflows/ci.yml/runs", m.ReposOwnerRepoActionsWorkflowsWorkflowIdRunsGetResponse200)
    check(api, "GET /actions/runs", m.ReposOwnerRepoActionsRunsGetResponse200)
    check(api, f"GET /actions/runs/{run.id}", m.WorkflowRun)
    check(api, f"GET /actions/runs/{run.id}/jobs", m.ReposOwnerRepoActionsRunsRunIdJobsGetResponse200)
    check(api, f"GET /actions/jobs/{run.jobs[0].id}", m.Job)
    link = check(api, f"GET /actions/jobs/{run.jobs[0].id}/logs", None, status=302).headers["Location"]
    assert check(httpx, f"GET {link}", None).text == "boom"
    for path in ("tarball", "tarball/main"):
        link = check(api, f"GET /{path}", None, status=302).headers["Location"]
        assert tarfile.is_tarfile(io.BytesIO(check(httpx, f"GET {link}", None).content))
    check(api, f"POST /actions/runs/{run.id}/rerun-failed-jobs", None, status=201)
    check(api, f"POST /actions/runs/{other_run.id}/rerun", None, status=201)
    check(api, f"POST /actions/runs/{run.id}/cancel", None, status=202)
    check(api, f"POST /actions/jobs/{run.jobs[0].id}/rerun", None, status=201)
    held = hub.ci.run(fork, {"test": ("action_required", "")})
    check(api, f"POST /actions/runs/{held.id}/approve", None, status=201)

    release = check(api, "POST /releases", m.Release, {"tag_name": "v1", "draft": True}, 201)["id"]
    check(api, f"PATCH /releases/{release}", m.Release, {"draft": False})
    for path in (release, "latest", "tags/v1"):
        check(api, f"GET /releases/{path}", m.Release)
    check(api, "GET /releases", list[m.Release])
    check(api, f"DELETE /releases/{release}", None, status=204)
    assert check(installed, "GET /search/issues?q=is:merged", m.SearchIssuesGetResponse200)["total_count"] == 1
    assert check(installed, "GET /search/code?q=height", m.SearchCodeGetResponse200)["total_count"] == 1
    for kind, alerts in repo.alerts.items():  # The sandbox has no shape of its own for alerts.
        alerts.append(ALERT)
        assert check(api, f"GET /{kind}/alerts", None).json() == [ALERT]

    assert not wrong, "\n".join(wrong)
    routes = {rule.endpoint for rule in hub.site.url_map.iter_rules() if rule.endpoint.startswith("api.")}
    assert routes - exercised == {"api.POST /graphql", "api.POST /api/graphql"}


def test_webhooks_are_as_specified(hub, repo, api):
    hub.delivery_mode = "hold"
    person = hub.maintainer
    issue = hub.stranger.open_issue(repo, "It crashes", labels=["bug"])
    person.edit_comment(person.comment(issue, "Hello"), "Hello again")
    person.assign(issue, "writer")
    person.close(issue)
    pull = hub.stranger.open_pull(repo, "Fix", fork=True)
    person.comment(pull, "Thanks")
    hub.stranger.push(pull, {"more.txt": "more\n"})
    person.resolve(person.review_comment(pull, "Why?"))
    hub.ci.run(pull, {"test": ("failure", "boom")})
    hub.ci.status(pull, "docs")
    api.post("/check-runs", json={"name": "Ours", "head_sha": pull.head_sha, "conclusion": "neutral"})
    person.click(repo.check_runs[0], "approve")
    person.merge(pull)
    person.comment(hub.stranger.open_discussion(repo, "How?", "Tell me."), "Like this.")
    person.create_label(repo, "area")
    person.rename(repo, "gadgets")
    person.archive(repo)
    person.suspend(repo)
    person.unsuspend(repo)
    person.uninstall(repo)
    person.install("acme")
    person.transfer(repo, "elsewhere")

    wrong = []
    for delivery in hub.held:
        try:
            webhooks.parse(delivery.event, delivery.body)
        except ValueError as error:
            wrong.append(f"{delivery.event} {delivery.action}: {error}")
    assert not wrong, "\n".join(wrong)
    assert {delivery.event for delivery in hub.held} == {
        *hub.app.events,
        *("check_run", "installation", "installation_repositories"),
    }
