"""The requests. Each lists the facts that it needs and the writes that it makes, with each side's best tool."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from hashlib import sha1
from typing import Any

from benchmarks.cost.world import CART, COUPONS, README, TAX, World

Call = tuple[str, dict[str, Any]]
ANSWER = "Here is what I found, with the place where I found it."


@dataclass(frozen=True)
class Fact:
    sign: str  # it is known once this text is in the prompt
    ours: Call
    peer: Call
    after: Sequence["Fact"] = ()  # what a model must know before it can make the call


@dataclass(frozen=True)
class Writes:
    """The calls of each turn."""

    ours: list[list[Call]] = field(default_factory=list)
    peer: list[list[Call]] = field(default_factory=list)
    landed: Callable[[], object] = lambda: True


@dataclass(frozen=True)
class Task:
    preset: str
    thread: Any
    request: str
    facts: Sequence[Fact]
    writes: Writes = field(default_factory=Writes)
    answers: bool = False


def call(name: str, /, **arguments: Any) -> Call:
    return name, arguments


def write(ours: Call, peer: Call, landed: Callable[[], object]) -> Writes:
    return Writes([[ours]], [[peer]], landed)


def file(path: str, sign: str, *after: Fact, **ref: str) -> Fact:
    return Fact(sign, call("get_file_content", path=path, **ref), call("getFileContent", path=path, **ref), after)


def tasks(w: World) -> list[Task]:
    context = (call("get_issue_context"), call("getIssueContext"))
    report = Fact("three mugs", *context)
    labels = Fact("good first issue", *context)
    comments = Fact("next week", *context)
    diff = Fact("- coupon.cents", call("get_pull_request_context"), call("getPullRequestContext", includePatch=True))
    remark = Fact("go negative", call("list_pull_request_review_threads"), call("listPullRequestReviewThreads"))
    return [
        *_triage(w, report, labels, comments),
        *_review(w, diff, remark),
        *_changes(w, report, remark),
        *_operations(w),
        *_questions(w, diff),
    ]


def _triage(w: World, report: Fact, labels: Fact, comments: Fact) -> list[Task]:
    issue = w.issue
    number = w.old.number
    words = "Which version of the shop is this?"
    old = Fact("are truncated", call("get_issue", number=number), call("getIssueContext", issueNumber=number))
    query = f"repo:{w.repo.full_name} cent"
    twin = Fact("loses a cent", call("search_issues", query="cent"), call("searchIssues", query=query), [report])
    label = write(call("add_labels", labels=["bug"]), call("addLabels", labels=["bug"]), lambda: issue.labels)
    ask = Writes(
        [[*label.ours[0], call("add_issue_comment", body=words)]],
        [[*label.peer[0], call("addIssueComment", body=words)]],
        lambda: issue.labels and any(words in each.body for each in issue.comments),
    )
    close = write(
        call("close_issue", reason="duplicate", duplicate_of=number),
        call("closeIssue", stateReason="not_planned"),
        lambda: issue.state == "closed",
    )
    who = {"assignees": ["writer"]}
    title = {"title": "Totals with tax are a cent short"}
    assign = write(("add_assignees", who), ("addAssignees", who), lambda: issue.assignees)
    rename = write(("update_issue", title), ("updateIssue", title), lambda: issue.title == title["title"])
    new = {"title": "Drop Python 3.9", "body": "It has reached its end of life."}
    create = write(("create_issue", new), ("createIssue", new), lambda: len(w.repo.issues) == 3)
    return [
        Task("issue-triage", issue, "pick the labels that fit this report", [report, labels], label),
        Task(
            "issue-triage", issue, "sort it and ask the reporter for what is missing", [report, labels, comments], ask
        ),
        Task("issue-triage", issue, f"is this a duplicate of #{number}?", [report, old], answers=True),
        Task("issue-triage", issue, "look for duplicates, and close this if you find one", [report, twin], close),
        Task("issue-triage", issue, "give this issue to whoever offered to work on it", [comments], assign),
        Task("issue-triage", issue, "give this issue a clearer title", [report], rename),
        Task("issue-triage", issue, "open an issue about dropping Python 3.9", [], create),
    ]


def _review(w: World, diff: Fact, remark: Fact) -> list[Task]:
    pull = w.pull
    words = "A coupon can exceed the price."
    around = file("src/cart.py", "MOST_LINES", diff, ref="coupons")
    found = {"body": "One fault.", "comments": [{"path": "src/cart.py", "line": w.remark.line, "body": words}]}
    review = write(
        ("create_pull_request_review", found),
        call("createPullRequestReview", event="COMMENT", **found),
        lambda: any("One fault." in each.body for each in pull.reviews),
    )
    body = {"body": "Adds with_coupon, which takes a coupon off the price."}
    describe = write(("update_pull_request", body), ("updatePullRequest", body), lambda: "with_coupon" in pull.body)
    reply = write(
        call("reply_to_review_comment", comment_id=w.remark.id, body=words),
        call("replyToReviewComment", commentId=w.remark.id, body=words),
        lambda: len(pull.review_comments) == 2,
    )
    return [
        Task("code-review", pull, "review this", [diff, around], review),
        Task("code-review", pull, "summarize this pull request", [diff], answers=True),
        Task("code-review", pull, "write a proper description for this pull request", [diff], describe),
        Task("code-review", pull, "reply to the open review comment", [diff, remark], reply),
    ]


def _changes(w: World, report: Fact, remark: Fact) -> list[Task]:
    def change(path: str, text: str, old: str, new: str, branch: str) -> Writes:
        blob = sha1(f"blob {len(text)}\0{text}".encode()).hexdigest()
        both = {"branch": branch, "message": "Fix it"}
        ours = {**both, "edits": [{"path": path, "old": old, "new": new}]}
        peer = [[call("createOrUpdateFile", path=path, content=text.replace(old, new), sha=blob, **both)]]
        pulls_afterwards = 2
        if branch not in w.repo.branches:
            pulls_afterwards = 3
            ours["pull_request"] = {"title": "Fix it"}
            opening = call("createPullRequest", title="Fix it", head=branch, base="main")
            peer = [[call("createBranch", branch=branch)], *peer, [opening]]

        def landed() -> bool:
            return new in w.repo.read(path, branch) and len(w.repo.pulls) == pulls_afterwards

        return Writes([[("edit_files", ours)]], peer, landed)

    tax = file("src/tax.py", "1 + rate", report)
    readme = file("README.md", "recieve")
    cart = file("src/cart.py", "MOST_LINES", remark, ref="coupons")
    fix = change("src/tax.py", TAX, "int(", "round(", "fix")
    typo = change("README.md", README, "cie", "cei", "fix")
    floor = change(
        "src/cart.py", COUPONS, "price(cart) - coupon.cents", "max(0, price(cart) - coupon.cents)", "coupons"
    )
    return [
        Task("pr-author", w.issue, "fix this and open a pull request", [report, tax], fix),
        Task("pr-author", w.issue, "open a pull request that corrects the spelling in the readme", [readme], typo),
        Task("pr-author", w.pull, "push a commit that addresses the review feedback", [remark, cart], floor),
    ]


def _operations(w: World) -> list[Task]:
    job = Fact("unit-tests", call("get_ci_failure_context"), call("getCiFailureContext", ref="coupons"))
    log = Fact("reset by the mirror", job.ours, call("getWorkflowJobLogs", jobId=w.run.jobs[-1].id), [job])
    runs = Fact("Nightly", call("list_workflow_runs", branch="main"), call("listWorkflowRuns", branch="main"))
    rerun = write(
        call("rerun_workflow_run", run_id=w.run.id),
        call("rerunWorkflowRun", runId=w.run.id, onlyFailedJobs=True),
        lambda: w.run.attempt == 2,
    )
    latest = Fact("v1.4.0", call("get_release_context"), call("getLatestRelease"))
    since = Fact("empty carts", latest.ours, call("compareCommits", base="v1.4.0", head="main"), [latest])
    release = write(
        call("create_release", tag="v1.4.1", body="Empty carts work."),
        call("createRelease", tagName="v1.4.1", body="Empty carts work."),
        lambda: len(w.repo.releases) == 2,
    )
    return [
        Task("ci-ops", w.pull, "explain what broke the build here", [job, log], answers=True),
        Task("ci-ops", w.pull, "run CI again if the failure looks flaky", [job, log], rerun),
        Task("ci-ops", w.issue, "which workflows ran on main lately?", [runs], answers=True),
        Task("release-manager", w.issue, "what would go into the next release?", [latest, since], answers=True),
        Task("release-manager", w.issue, "cut the next patch release, with notes", [latest, since], release),
    ]


def _questions(w: World, diff: Fact) -> list[Task]:
    query = f"repo:{w.repo.full_name} postage"
    number = w.discussion.number
    words = "Set SHOP_CURRENCY to CHF."
    place = Fact("src/cart.py", call("search_code", query="postage"), call("searchCode", query=query))
    cart = file("src/cart.py", CART.splitlines()[2], place)
    history = Fact("Charge sales tax", call("list_commits", path="src/tax.py"), call("listCommits", path="src/tax.py"))
    pulls = Fact("Accept coupons", call("list_pull_requests"), call("listPullRequests"))
    tax = file("src/tax.py", "1 + rate")
    asked = Fact("in francs", call("get_discussion"), call("getDiscussion", discussionNumber=number))
    reply = write(
        call("add_discussion_comment", body=words),
        call("addDiscussionComment", discussionNumber=number, body=words),
        lambda: any(words in each.body for each in w.discussion.comments),
    )
    facts = [asked, file("README.md", "SHOP_CURRENCY", asked)]
    return [
        Task("repo-explorer", w.issue, "how is postage worked out?", [place, cart], answers=True),
        Task("repo-explorer", w.issue, "explain what src/tax.py does", [tax], answers=True),
        Task("repo-explorer", w.issue, "who last changed src/tax.py, and why?", [history], answers=True),
        Task("repo-explorer", w.issue, "which pull requests are open?", [pulls], answers=True),
        Task("security-audit", w.issue, "audit src/tax.py for unsafe input handling", [tax], answers=True),
        Task("security-audit", w.pull, "does this change add a vulnerability?", [diff], answers=True),
        Task("discussion-moderator", w.discussion, "reply to this discussion, going by our docs", facts, reply),
    ]
