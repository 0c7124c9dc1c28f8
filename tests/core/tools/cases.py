"""A working call of every tool. Each case sets the scene, and gives the arguments and what must come of them."""

import time

from core.text.timestamps import timestamp
from sandbox import Rules

WORKFLOW = "on:\n  workflow_dispatch:\n    inputs:\n      dryRun: {required: true}\n      to: {options: [a, b]}\n"
BOT = {"login": "countersign[bot]"}
NOW = timestamp(time.time() + 86_400)
GIST = "/gists/aa5a315d61ae9438b18d"


def comment(w, by="stranger"):
    return w.hub.person(by).comment(w.issue, "Me too").id


def ours(w):
    return w.do("add_issue_comment", body="First").outcome.data["id"]


def finding(w):
    return w.hub.maintainer.review_comment(w.pull, "Why two?", "note.txt", 2)


def run(w, conclusion="failure"):
    return w.hub.ci.run(w.pull, {"test": (conclusion, "collected\nAssertionError: 1 != 2\n##[error]exit 1")})


def release(w, tag="v1"):
    return w.hub.maintainer.release(w.repo, tag, body="The first").tag_name


def discussion(w):
    opened = w.hub.stranger.open_discussion(w.repo, "How?", "Tell me")
    w.hub.writer.comment(opened, "Like so")
    return opened.number


def after(*steps):
    """The arguments, once the steps before them have set the scene."""
    return steps[-1] if isinstance(steps[-1], dict) else {}


def owned(w):
    w.hub.maintainer.push(w.repo, {"CODEOWNERS": "*.txt @maintainer @writer @acme/core"})
    return {"number": 2}


def blame(w):
    commit = {"oid": "a" * 40, "committedDate": NOW, "messageHeadline": "Begin", "author": {"name": "A"}}
    ranges = [{"startingLine": 1, "endingLine": 3, "commit": commit}]
    w.github.script("blame", {"repository": {"object": {"blame": {"ranges": ranges}}}})
    return {"path": "README.md"}


def scripted(line, changes=None, **arguments):
    return lambda w: after(w.github.script(line, changes), arguments)


def sub_issues(w, issue):
    w.github.script("GET ~/issues/1/sub_issues", [w.context.api.get("issues/{}", issue.number)] if issue else [])


READS = {
    "get_repository": (lambda w: {}, '"default_branch":"main"'),
    "list_branches": (lambda w: {}, '"name":"add/note"'),
    "get_branch_rules": (scripted("GET ~/rules/branches/main", branch="main"), '"type":"commit_message_pattern"'),
    "get_file_content": (lambda w: {"path": "./note.txt", "ref": "add/note"}, "[lines 1-2 of 2]\n1|one\n2|two"),
    "get_repository_tree": (lambda w: {"path": "src/"}, '"items":["src/widget.py"]'),
    "get_collaborator_permission": (lambda w: {"login": "@triager"}, '"role":"triage"'),
    "list_commits": (lambda w: {"ref": "add/note", "path": "note.txt"}, '"login":"writer"'),
    "get_commit": (lambda w: {"ref": w.pull.head_sha}, "1+one\\n2+two"),
    "get_blame": (blame, '"from":1,"to":3'),
    "compare_commits": (lambda w: {"base": "main", "head": "add/note"}, '"ahead_by":1'),
    "search_code": (lambda w: {"query": "def"}, '"path":"src/widget.py"'),
    "search_issues": (lambda w: {"query": "crashes"}, '"title":"It crashes"'),
    "list_issues": (lambda w: {}, '"author":"stranger"'),
    "get_issue": (lambda w: {}, '"body":"On start."'),
    "get_issue_context": (lambda w: after(comment(w)), '"body":"Me too"'),
    "list_issue_comments": (lambda w: after(comment(w)), '"body":"Me too"'),
    "list_milestones": (lambda w: after(w.repo.milestones.append("v2")), '"title":"v2"'),
    "list_sub_issues": (lambda w: after(sub_issues(w, w.hub.writer.open_issue(w.repo, "Part"))), '"title":"Part"'),
    "list_labels": (lambda w: {}, '"name":"good first issue"'),
    "list_issue_reactions": (lambda w: after(w.hub.writer.react(w.issue, "eyes")), '"content":"eyes","user":"writer"'),
    "list_comment_reactions": (
        lambda w: after(key := comment(w), w.hub.writer.react(w.repo.comments[key], "heart"), {"comment_id": key}),
        '"content":"heart"',
    ),
    "list_pull_requests": (lambda w: {}, '"head":"add/note"'),
    "get_pull_request": (lambda w: {"number": 2}, '"changed_files":1'),
    "get_pull_request_context": (lambda w: after(run(w), {"number": 2}), '"checks":{"failed":["test"]}'),
    "list_pull_request_files": (lambda w: {"number": 2}, '"patch":"1+one\\n2+two"'),
    "list_pull_request_reviews": (lambda w: after(w.hub.maintainer.review(w.pull, "Fine"), {"number": 2}), "Fine"),
    "list_pull_request_review_threads": (lambda w: after(finding(w), {"number": 2}), '"body":"Why two?"'),
    "get_code_owners": (owned, '"people":["maintainer"],"teams":["acme/core"]'),
    "list_workflows": (lambda w: after(run(w)), '"path":".github/workflows/ci.yml"'),
    "list_workflow_runs": (lambda w: after(run(w), {"workflow": "ci.yml", "status": "failure"}), '"name":"CI"'),
    "get_workflow_run": (lambda w: {"run_id": run(w).id}, '"pull_requests":[2]'),
    "list_workflow_jobs": (lambda w: {"run_id": run(w).id}, '"name":"test"'),
    "get_workflow_job_logs": (lambda w: {"job_id": run(w).jobs[0].id}, "collected\nAssertionError: 1 != 2"),
    "list_check_runs": (lambda w: after(run(w), {"ref": "add/note"}), '"conclusion":"failure"'),
    "get_combined_status": (lambda w: after(w.hub.ci.status(w.repo, "cla", "failure")), '"context":"cla"'),
    "get_ci_failure_context": (lambda w: after(run(w), {"ref": "add/note"}), "AssertionError: 1 != 2"),
    "list_releases": (lambda w: after(release(w)), '"tag":"v1"'),
    "get_latest_release": (lambda w: after(release(w)), '"body":"The first"'),
    "get_release": (lambda w: {"tag": release(w)}, '"body":"The first"'),
    "get_release_context": (
        lambda w: after(release(w), w.hub.maintainer.merge(w.pull), {"tag": release(w, "v2")}),
        '"pull_requests":[{"number":2,"title":"Add a note"',
    ),
    "list_discussions": (lambda w: after(discussion(w)), '"title":"How?"'),
    "get_discussion": (lambda w: {"number": discussion(w)}, '"body":"Like so"'),
    "list_code_scanning_alerts": (scripted("GET ~/code-scanning/alerts"), '"rule":"js/zipslip"'),
    "list_dependabot_alerts": (
        scripted("GET ~/dependabot/alerts", {"security_advisory": {"epss": None}}),
        '"package":"django"',
    ),
    "list_secret_scanning_alerts": (scripted("GET ~/secret-scanning/alerts"), '"type":"Adafruit IO Key"'),
    "search_repositories": (scripted("GET /search/repositories", query="tetris"), '"language":"Assembly"'),
    "list_notifications": (scripted("GET ~/notifications"), '"title":"Greetings","number":123'),
    "list_gists": (scripted("GET /gists"), '"files":["hello_world.rb"]'),
    "get_gist": (scripted(f"GET {GIST}", id=GIST[7:]), '"content":"Hello world from GitHub"'),
    "list_gist_comments": (scripted(f"GET {GIST}/comments", id=GIST[7:]), '"author":"octocat"'),
}

# A write's case is a generator. It yields its arguments, and is resumed after the write to check the result. Where the
# sandbox keeps no state, it checks what was sent, and scripts what GitHub shows from then on.
WRITES = {}


def write(case):
    WRITES[case.__name__] = case
    return case


def sent(w):
    return w.github.writes[-1][2]


@write
def create_branch(w):
    yield {"branch": "refs/heads/topic"}
    assert w.repo.branches["topic"] == w.repo.branches["main"]


@write
def delete_branch(w):
    yield {"branch": "add/note"}
    assert list(w.repo.branches) == ["main"]


@write
def create_or_update_file(w):
    yield {"branch": "add/note", "path": "app/installation", "content": "x\n", "message": "Add it"}
    assert (w.repo.read("app/installation", "add/note"), w.repo.read("note.txt", "add/note")) == ("x\n", "one\ntwo\n")


@write
def edit_files(w):
    edits = [{"path": "a.txt", "new": "a b\n"}, {"path": "a.txt", "old": "b", "new": "c"}]
    yield {"branch": "fix", "message": "Fix", "edits": edits, "pull_request": {"title": "Fix", "body": "Fixes #1"}}
    assert (w.repo.read("a.txt", "fix"), w.repo.pulls[-1].head, w.repo.pulls[-1].base) == ("a c\n", "fix", "main")
    assert (
        "\n\nCo-authored-by: maintainer <7+maintainer@users.noreply." in w.repo.commits[w.repo.branches["fix"]].message
    )


@write
def backport_pull_request(w):
    w.hub.maintainer.push(w.repo, {"VERSION": "1\n"}, "1.x")
    w.hub.maintainer.merge(w.pull)
    yield {"number": 2, "branch": "1.x"}
    assert (w.repo.read("note.txt", "backport-2-to-1.x"), w.repo.pulls[-1].base) == ("one\ntwo\n", "1.x")


@write
def revert_pull_request(w):
    w.hub.maintainer.merge(w.pull, "squash")
    yield {"number": 2}
    assert "note.txt" not in w.repo.commits[w.repo.branches["revert-2"]].files and w.repo.pulls[-1].base == "main"


@write
def create_issue(w):
    yield {"title": "New", "body": "Text", "labels": ["BUG"], "assignees": ["writer"]}
    assert [(each.title, each.labels, each.assignees) for each in w.repo.issues[1:]] == [("New", ["bug"], ["writer"])]


@write
def set_issue_type(w):
    yield {"name": "bug"}
    assert w.issue.type == "Bug"


@write
def lock_conversation(w):
    yield {"reason": "too heated"}
    assert (w.issue.locked, w.issue.lock_reason) == (True, "too heated")


@write
def unlock_conversation(w):
    w.hub.maintainer.lock(w.issue)
    yield {}
    assert not w.issue.locked


@write
def pin_issue(w):
    yield {}
    assert w.issue.pinned


@write
def unpin_issue(w):
    w.issue.pinned = True
    yield {}
    assert not w.issue.pinned


@write
def remove_reviewers(w):
    w.pull.requested_reviewers += ["maintainer", "triager"]
    w.pull.requested_teams.append("core")
    yield {"number": 2, "reviewers": ["Triager", "core"]}
    assert (w.pull.requested_reviewers, w.pull.requested_teams) == (["maintainer"], [])


@write
def approve_workflow_runs(w):
    held = run(w, "action_required")
    yield {"number": 2}
    assert held.status == "queued"


@write
def update_issue(w):
    w.repo.milestones.append("v2")
    yield {"title": "Vec<String> crashes", "body": "Now", "milestone": 1}
    assert (w.issue.title, w.issue.body, w.issue.milestone) == ("Vec<String> crashes", "Now", 1)


@write
def close_issue(w):
    original = w.hub.writer.open_issue(w.repo, "Original")
    yield {"duplicate_of": original.number}
    assert (w.issue.state, w.issue.state_reason, w.issue.duplicate_of) == ("closed", "duplicate", original.number)


@write
def add_sub_issue(w):
    child = w.hub.writer.open_issue(w.repo, "Part")
    sub_issues(w, None)
    w.github.script("POST ~/issues/1/sub_issues", w.context.api.get("issues/1"))
    yield {"sub_issue": child.number}
    assert sent(w) == {"sub_issue_id": child.id}
    sub_issues(w, child)


@write
def add_issue_comment(w):
    yield {"body": "Thanks"}
    assert [each.body.partition("\n")[0] for each in w.issue.comments] == ["Thanks"]


@write
def update_issue_comment(w):
    yield {"comment_id": ours(w), "body": "Second"}
    assert w.issue.comments[0].body.startswith("Second\n\n<!-- countersign:")


@write
def delete_issue_comment(w):
    yield {"comment_id": comment(w)}
    assert w.issue.comments == []


WRITES |= {name.replace("issue", "pull_request"): case for name, case in WRITES.items() if "issue_comment" in name}


@write
def add_assignees(w):
    yield {"assignees": ["@writer"]}
    assert w.issue.assignees == ["writer"]


@write
def remove_assignees(w):
    w.hub.maintainer.assign(w.issue, "writer", "triager")
    yield {"assignees": ["writer"]}
    assert w.issue.assignees == ["triager"]


@write
def add_labels(w):
    w.hub.maintainer.label(w.issue, "question")
    yield {"labels": ["BUG", "bug"]}
    assert w.issue.labels == ["question", "bug"]


@write
def remove_label(w):
    w.hub.maintainer.create_label(w.repo, "kind/C# 100%")
    w.hub.maintainer.label(w.issue, "kind/C# 100%", "bug")
    yield {"label": "kind/C# 100%"}
    assert w.issue.labels == ["bug"]


@write
def create_label(w):
    yield {"name": "perf", "color": "#FF0000", "description": "Slow"}
    assert (w.repo.labels["perf"].color, w.repo.labels["perf"].description) == ("ff0000", "Slow")


@write
def update_label(w):
    yield {"name": "Bug", "new_name": "defect"}
    assert w.repo.find_label("defect") and not w.repo.find_label("bug")


@write
def delete_label(w):
    yield {"name": "bug"}
    assert "bug" not in w.repo.labels


@write
def add_issue_reaction(w):
    w.hub.writer.react(w.issue, "+1")
    yield {"content": "+1"}
    assert [each.author for each in w.issue.reactions] == ["writer", BOT["login"]]


@write
def add_comment_reaction(w):
    yield {"comment_id": comment(w), "content": "rocket"}
    assert [each.content for each in w.issue.comments[0].reactions] == ["rocket"]


@write
def create_pull_request(w):
    w.hub.writer.push(w.repo, {"a": "b"}, "topic")
    yield {"head": "topic", "title": "Topic", "body": "Text", "draft": True}
    assert (w.repo.pulls[-1].head, w.repo.pulls[-1].base, w.repo.pulls[-1].draft) == ("topic", "main", True)


@write
def update_pull_request(w):
    w.github.script("convertPullRequestToDraft", {"convertPullRequestToDraft": {}})
    yield {"number": 2, "title": "Better", "body": "Text", "draft": True}
    assert (w.pull.title, w.pull.body, sent(w)["variables"]) == ("Better", "Text", {"id": w.pull.node_id})
    w.pull.draft = True


@write
def update_pull_request_branch(w):
    w.github.script("PUT ~/pulls/2/update-branch")
    w.hub.writer.push(w.repo, {"later.txt": "On the base"})
    yield {"number": 2}
    assert sent(w) == {"expected_head_sha": w.pull.head_sha}
    w.hub.writer.push(w.pull, {"a": "b"})
    w.repo.commits[w.pull.head_sha].parents.append(w.repo.branches["main"])


@write
def merge_pull_request(w):
    w.repo.merge_methods = ["squash"]
    yield {"number": 2}
    assert (w.pull.merged, w.pull.merge_method, sent(w)["sha"]) == (True, "squash", w.pull.head_sha)


def auto_merge(w):
    setting = {"enabled_by": w.context.api.get("/users/{}", BOT["login"]), "merge_method": "squash"}
    w.github.amend("GET ~/pulls/2", {"auto_merge": setting | {"commit_title": "", "commit_message": ""}})


@write
def enable_pull_request_auto_merge(w):
    w.repo.protected["main"] = Rules(reviews=1)
    w.github.script("enablePullRequestAutoMerge", {"enablePullRequestAutoMerge": {}})
    yield {"number": 2, "method": "squash"}
    assert sent(w)["variables"] == {"id": w.pull.node_id, "method": "SQUASH", "head": w.pull.head_sha}
    auto_merge(w)


@write
def disable_pull_request_auto_merge(w):
    auto_merge(w)
    w.github.script("disablePullRequestAutoMerge", {"disablePullRequestAutoMerge": {}})
    yield {"number": 2}
    assert sent(w)["variables"] == {"id": w.pull.node_id}
    w.github.scripts.clear()


@write
def dequeue_pull_request(w):
    w.pull.queued = True
    yield {"number": 2}
    assert not w.pull.queued


@write
def create_pull_request_review(w):
    comments = [{"path": "note.txt", "startLine": 1, "line": 2, "body": "```suggestion\n1\n```"}]
    yield {"number": 2, "body": "One thing", "comments": comments, "event": "APPROVE"}
    assert [review.state for review in w.pull.reviews] == ["COMMENTED"]
    assert [(c.start_line, c.line, c.body) for c in w.pull.review_comments] == [(1, 2, "```suggestion\n1\n```")]


@write
def reply_to_review_comment(w):
    first = finding(w)
    yield {"comment_id": w.hub.writer.review_comment(w.pull, "Why not?", reply_to=first).id, "body": "Because"}
    assert w.pull.review_comments[-1].reply_to is first


@write
def resolve_review_thread(w):
    first = finding(w)
    yield {"thread_id": f"ReviewThread_{first.id}"}
    assert first.resolved


@write
def request_reviewers(w):
    yield {"number": 2, "reviewers": ["@maintainer"]}
    assert w.pull.requested_reviewers == ["maintainer"]


@write
def trigger_workflow(w):
    run(w)
    w.hub.maintainer.push(w.repo, {".github/workflows/ci.yml": WORKFLOW})
    yield {"workflow": ".github/workflows/ci.yml", "inputs": {"dryRun": True, "to": "a"}}
    assert len(w.repo.dispatches) == 1 and sent(w) == {"ref": "main", "inputs": {"dryRun": "true", "to": "a"}}


@write
def cancel_workflow_run(w):
    running = run(w, None)
    yield {"run_id": running.id}
    assert running.conclusion == "cancelled"


@write
def rerun_workflow_run(w):
    failed = run(w)
    yield {"run_id": failed.id}
    assert failed.attempt == 2


@write
def create_commit_status(w):
    yield {"ref": "add/note", "name": "cla", "state": "success", "description": "Signed"}
    assert [(s.sha, s.context, s.state) for s in w.repo.statuses] == [(w.pull.head_sha, "cla", "success")]
    creator = w.context.api.get("/users/{}", BOT["login"])
    w.github.amend(f"GET ~/commits/{w.pull.head_sha}/statuses", {"creator": creator})


@write
def create_release(w):
    yield {"tag": "v1", "name": "One", "body": "Notes"}
    assert (w.repo.releases[0].name, w.repo.tags) == ("One", {"v1": w.repo.branches["main"]})


@write
def update_release(w):
    yield {"tag": release(w), "body": "Notes", "prerelease": True}
    assert (w.repo.releases[0].body, w.repo.releases[0].prerelease) == ("Notes", True)


@write
def delete_release(w):
    yield {"tag": release(w)}
    assert (w.repo.releases, list(w.repo.tags)) == ([], ["v1"])


@write
def add_discussion_comment(w):
    opened = w.repo.threads[discussion(w)]
    yield {"number": opened.number, "body": "Yes", "reply_to": opened.comments[0].node_id}
    assert opened.comments[-1].reply_to is opened.comments[0]


@write
def delete_discussion_comment(w):
    opened = w.repo.threads[discussion(w)]
    yield {"number": opened.number, "comment_id": opened.comments[0].node_id}
    assert opened.comments == []


def own_repository(w):
    return w.context.api.get("") | {"created_at": NOW, "owner": w.context.api.get("")["owner"] | BOT}


@write
def fork_repository(w):
    w.github.script("GET ~/forks", [])
    w.github.script("POST ~/forks", own_repository(w))
    yield {}
    assert w.github.writes[-1][1] == "/repos/acme/widgets/forks"
    w.github.script("GET ~/forks", [own_repository(w)])


@write
def create_repository(w):
    w.github.script("POST /user/repos", own_repository(w))
    yield {"name": "new"}
    assert sent(w) == {"name": "new", "private": True}
    w.github.script("GET /repos/countersign%5Bbot%5D/new", own_repository(w) | {"source": {"language": None}})


@write
def mark_notification_read(w):
    w.github.script("GET /notifications/threads/1", {"repository": {"id": w.repo.id}, "unread": True})
    w.github.script("PATCH /notifications/threads/1")
    yield {"id": 1}
    assert w.github.writes[-1][:2] == ("PATCH", "/notifications/threads/1")
    w.github.script("GET /notifications/threads/1", {"unread": False})


@write
def create_gist(w):
    w.github.script("GET /gists")
    w.github.script("POST /gists")
    yield {"files": [{"name": "README.md", "content": "Text"}]}
    assert sent(w) == {"public": False, "files": {"README.md": {"content": "Text"}}}
    w.github.script("GET /gists", {"created_at": NOW})
    w.github.script(f"GET {GIST}", {"files": {"README.md": {"content": "Text"}}})


@write
def update_gist(w):
    w.github.script(f"GET {GIST}", {"owner": BOT})
    w.github.script(f"PATCH {GIST}")
    yield {"id": GIST[7:], "files": [{"name": "README.md", "content": "Text"}]}
    assert sent(w) == {"files": {"README.md": {"content": "Text"}}}
    w.github.script(f"GET {GIST}", {"files": {"README.md": {"content": "Text"}}})


@write
def delete_gist(w):
    w.github.script(f"GET {GIST}", {"owner": BOT})
    w.github.script(f"DELETE {GIST}")
    yield {"id": GIST[7:]}
    assert w.github.writes[-1][:2] == ("DELETE", GIST)
    w.github.script(f"GET {GIST}", status=404)


@write
def create_gist_comment(w):
    for line in (f"GET {GIST}", f"GET {GIST}/comments", f"POST {GIST}/comments"):
        w.github.script(line)
    yield {"id": GIST[7:], "body": "Nice"}
    assert sent(w)["body"].startswith("Nice\n\n<!-- countersign:")
    w.github.script(f"GET {GIST}/comments", {"user": BOT, "body": sent(w)["body"]})
