"""State as GitHub's JSON. Each shape serves REST and webhooks alike, so it holds the fields of both."""

# One field a line would make this file four times as long, so related fields share a line.
# fmt: off
import time
import zlib
from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from sandbox import git
from sandbox import state as s
from sandbox.acts import REACTIONS
from sandbox.state import Json

if TYPE_CHECKING:
    from sandbox.hub import Sandbox

USER_LINKS = "avatar events followers following gists organizations received_events repos starred subscriptions"
REPO_LINKS = """archive assignees blobs branches clone collaborators comments commits compare contents contributors
    deployments downloads events forks git git_commits git_refs git_tags hooks issue_comment issue_events issues keys
    labels languages merges milestones notifications pulls releases ssh stargazers statuses subscribers subscription
    svn tags teams trees"""
REPO_COUNTS = """forks forks_count network_count open_issues open_issues_count size stargazers_count subscribers_count
    watchers watchers_count"""
PULL_LINKS = "comments commits diff patch review_comment review_comments statuses"
ACTIONS_APP_ID = 15368


def stamp(seconds: float | None) -> str | None:
    return None if seconds is None else time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def links(url: str, names: str) -> Json:
    return {"url": url, **{f"{name}_url": f"{url}/{name}" for name in names.split()}}


def fields(record: s.Record, names: str = "") -> Json:
    times = {"created_at": stamp(record.created_at), "updated_at": stamp(record.updated_at)}
    return times | {name: getattr(record, name) for name in ("id", "node_id", *names.split())}


def rights(repo: s.Repo, login: str) -> Json:
    names = ("pull", "triage", "push", "maintain", "admin")
    return {name: repo.allows(login, role) for name, role in zip(names, s.ROLES, strict=True)}


@dataclass
class Shapes:
    hub: "Sandbox"
    legacy: bool = True  # Webhooks and API version 2022-11-28 keep fields that 2026-03-10 dropped.

    def of(self, part: Any) -> Any:
        shapes: dict[type, Any] = {
            s.Repo: self.repo, s.Issue: self.issue, s.Pull: self.pull, s.Discussion: self.discussion,
            s.Comment: self.comment, s.Review: self.review, s.CheckRun: self.check, s.WorkflowRun: self.run,
        }
        return shapes[type(part)](part) if type(part) in shapes else part

    def user(self, login: str) -> Json:
        number = zlib.crc32(login.encode())
        kind = "Bot" if login.endswith("[bot]") else "User" if login.lower() in self.hub.people else "Organization"
        return {
            **links(f"{self.hub.url}/users/{quote(login)}", USER_LINKS), "html_url": f"{self.hub.url}/{quote(login)}",
            "login": login, "id": number, "node_id": f"User_{number}",
            "type": kind, "site_admin": False, "gravatar_id": "",
        }

    def app(self) -> Json:
        app = self.hub.app
        return {
            **fields(app, "slug client_id permissions events"), "name": app.slug, "description": None,
            "owner": self.user(app.owner), "external_url": self.hub.url, "html_url": f"{self.hub.url}/apps/{app.slug}",
        }

    def installation(self, installation: s.Installation) -> Json:
        account, url = self.user(installation.account), f"{self.hub.url}/app/installations/{installation.id}"
        return {
            **fields(installation, "permissions"), **links(url, "access_tokens repositories html"),
            "account": account, "target_id": account["id"], "target_type": account["type"], "single_file_name": None,
            "app_id": self.hub.app.id, "app_slug": self.hub.app.slug, "events": self.hub.app.events,
            "repository_selection": "selected", "suspended_at": stamp(time.time()) if installation.suspended else None,
            "suspended_by": self.user("maintainer") if installation.suspended else None,
        }

    def short_repo(self, repo: s.Repo) -> Json:
        return {name: getattr(repo, name) for name in ("id", "node_id", "name", "full_name", "private")}

    def repo(self, repo: s.Repo) -> Json:
        return {
            **fields(repo, "name full_name private archived default_branch html_url"), **links(repo.url, REPO_LINKS),
            **dict.fromkeys(REPO_COUNTS.split(), 0), **dict.fromkeys(("license", "mirror_url", "homepage", "language")),
            "owner": self.user(repo.owner), "description": "A repository in the sandbox", "topics": [],
            "fork": bool(repo.parent), "disabled": False, "visibility": "private" if repo.private else "public",
            "has_issues": True, "has_discussions": True, "has_projects": False, "has_wiki": False, "has_pages": False,
            "pushed_at": stamp(repo.updated_at),
            **({"has_downloads": True} if self.legacy else {}),
        }

    def label(self, repo: s.Repo, label: s.Label) -> Json:
        return {
            **fields(label, "name color description"), "url": f"{repo.url}/labels/{quote(label.name, safe='')}",
            "default": False, "archived_at": None, "archived_by": None,
        }

    def milestone(self, repo: s.Repo, number: int) -> Json:
        title = repo.milestones[number - 1]
        states = Counter(thread.state for thread in repo.threads.values() if thread.milestone == number)
        return {
            **fields(repo), **links(f"{repo.url}/milestones/{number}", "html labels"), "id": number, "number": number,
            "title": title, "state": "closed" if title in repo.closed_milestones else "open",
            "description": None, "due_on": None, "closed_at": None,
            "creator": self.user("maintainer"), "open_issues": states["open"], "closed_issues": states["closed"],
        }

    def issue_type(self, name: str) -> Json:
        number = zlib.crc32(name.encode())
        return {"id": number, "node_id": f"IssueType_{number}", "name": name, "description": None, "is_enabled": True}

    def team(self, repo: s.Repo, slug: str) -> Json:
        number = zlib.crc32(slug.encode())
        return {
            **links(f"{self.hub.url}/orgs/{repo.owner}/teams/{slug}", "html members repositories"),
            "id": number, "node_id": f"Team_{number}", "name": slug, "slug": slug, "type": "organization",
            "description": None, "permission": "push", "parent": None,
        }

    def authored(self, repo: s.Repo, login: str) -> Json:
        # As on GitHub, the association says nothing about rights: a triager is a collaborator too.
        return {
            "user": self.user(login), "author_association": "COLLABORATOR" if login in repo.roles else "NONE",
            "performed_via_github_app": self.app() if login == self.hub.bot.login else None,
        }

    def reactions(self, url: str, reactions: list[s.Reaction]) -> Json:
        counts = Counter(reaction.content for reaction in reactions)
        return {"url": f"{url}/reactions", "total_count": len(reactions), **{name: counts[name] for name in REACTIONS}}

    def reaction(self, reaction: s.Reaction) -> Json:
        return {**fields(reaction, "content"), "user": self.user(reaction.author)}

    def issue(self, issue: s.Issue) -> Json:
        repo, url = issue.repo, f"{issue.repo.url}/issues/{issue.number}"
        assignees = [self.user(login) for login in issue.assignees]
        shape = {
            **fields(issue, "number title state state_reason html_url"), **self.authored(repo, issue.author),
            **links(url, "labels comments events"), "repository_url": repo.url, "body": issue.body or None,
            "labels": [self.label(repo, repo.labels[name]) for name in issue.labels], "assignees": assignees,
            "milestone": self.milestone(repo, issue.milestone) if issue.milestone else None,
            "locked": issue.locked, "active_lock_reason": issue.lock_reason, "closed_at": stamp(issue.closed_at),
            "comments": len(issue.comments), "reactions": self.reactions(url, issue.reactions),
            **({"assignee": next(iter(assignees), None)} if self.legacy else {}),
        }
        if issue.type:
            shape["type"] = self.issue_type(issue.type)
        if isinstance(issue, s.Pull):
            shape["draft"] = issue.draft
            shape["pull_request"] = {
                **links(f"{repo.url}/pulls/{issue.number}", "diff patch"), "html_url": issue.html_url,
                "merged_at": stamp(issue.closed_at) if issue.merged else None,
            }
        return shape

    def discussion(self, discussion: s.Discussion) -> Json:
        category = {
            **fields(discussion.repo), "name": "Q&A", "slug": "q-a", "emoji": ":pray:", "description": "Ask for help",
            "is_answerable": True, "repository_id": discussion.repo.id,
        }
        unanswered = dict.fromkeys(("answer_chosen_at", "answer_chosen_by", "answer_html_url"))
        return {**self.issue(discussion), **unanswered, "body": discussion.body, "category": category}

    def listed_pull(self, pull: s.Pull) -> Json:
        repo, issue = pull.repo, self.issue(pull)
        urls = {**links(f"{repo.url}/pulls/{pull.number}", PULL_LINKS), "issue_url": issue["url"]}
        named = {**urls, "self_url": urls["url"], "html_url": pull.html_url}
        sides = {"head": (pull.fork or repo, pull.head, pull.head_sha), "base": (repo, pull.base, pull.base_sha)}
        return {
            **{name: value for name, value in issue.items() if name not in ("pull_request", "comments")}, **urls,
            **{side: {"label": f"{home.owner}:{ref}", "ref": ref, "sha": sha, "repo": self.repo(home),
                      "user": self.user(home.owner)} for side, (home, ref, sha) in sides.items()},
            "_links": {name.removesuffix("_url"): {"href": url} for name, url in named.items()},
            "merged_at": issue["pull_request"]["merged_at"], "auto_merge": pull.auto_merge,
            "requested_teams": [self.team(repo, slug) for slug in pull.requested_teams],
            "requested_reviewers": [self.user(login) for login in pull.requested_reviewers],
            **({"merge_commit_sha": pull.merge_sha} if self.legacy else {}),
        }

    def pull(self, pull: s.Pull) -> Json:
        changes, state = git.pull_changes(pull), git.mergeability(pull)[0]
        return {
            **self.listed_pull(pull), "merged": pull.merged, "merged_by": pull.merged_by and self.user(pull.merged_by),
            "mergeable": None if state == "unknown" else state != "dirty", "mergeable_state": state,
            "comments": len(pull.comments), "review_comments": len(pull.review_comments),
            "maintainer_can_modify": pull.maintainer_can_modify,
            "commits": len(git.history(pull.repo, pull.head_sha, pull.base_sha)), "changed_files": len(changes),
            "additions": sum(each.additions for each in changes), "deletions": sum(each.deletions for each in changes),
        }

    def on_pull(self, pull: s.Issue, url: str, anchor: str) -> Json:
        parent = f"{pull.repo.url}/pulls/{pull.number}"
        urls = {"self": url, "html": f"{pull.html_url}#{anchor}", "pull_request": parent}
        hrefs = {name: {"href": href} for name, href in urls.items()}
        return {"url": url, "html_url": urls["html"], "pull_request_url": parent, "_links": hrefs}

    def comment(self, comment: s.Comment) -> Json:
        thread, repo, parent = comment.thread, comment.thread.repo, comment.reply_to and comment.reply_to.id
        url = f"{repo.url}/{'pulls' if comment.path else 'issues'}/comments/{comment.id}"
        shape = {
            **fields(comment, "body"), **self.authored(repo, comment.author), "url": url,
            "html_url": f"{thread.html_url}#issuecomment-{comment.id}",
            "issue_url": f"{repo.url}/issues/{thread.number}",
            "reactions": self.reactions(url, comment.reactions),
        }
        if isinstance(thread, s.Discussion):
            replies = sum(each.reply_to is comment for each in thread.comments)
            shape |= {"discussion_id": thread.id, "parent_id": parent, "child_comment_count": replies,
                      "repository_url": repo.full_name}
        if comment.path:
            shape |= {
                **fields(comment, "path line start_line side"),
                **self.on_pull(thread, url, f"discussion_r{comment.id}"),
                "original_line": comment.line, "original_start_line": comment.start_line, "diff_hunk": "",
                "start_side": comment.side if comment.start_line else None, "position": 1, "original_position": 1,
                "commit_id": comment.commit, "original_commit_id": comment.commit,
                "pull_request_review_id": comment.review_id, **({"in_reply_to_id": parent} if parent else {}),
            }
        return shape

    def review(self, review: s.Review) -> Json:
        """Give a review as webhooks do, with its state in lower case. REST has it in capitals."""
        pull = review.thread
        url = f"{pull.repo.url}/pulls/{pull.number}/reviews/{review.id}"
        return {
            **fields(review, "body"), **self.authored(pull.repo, review.author), "state": review.state.lower(),
            **self.on_pull(pull, url, f"pullrequestreview-{review.id}"),
            "commit_id": review.commit, "submitted_at": stamp(review.created_at),
        }

    def event(self, event: s.Event) -> Json:
        authored = self.authored(event.thread.repo, event.actor)
        return {
            **fields(event, "event"), **event.detail, "url": f"{event.thread.repo.url}/issues/events/{event.id}",
            "actor": authored["user"], "performed_via_github_app": authored["performed_via_github_app"],
            "commit_id": None, "commit_url": None,
            **({"assigner": authored["user"]} if "assignee" in event.detail else {}),
        }

    def git_commit(self, repo: s.Repo, commit: s.Commit) -> Json:
        person = {"name": commit.author, "email": "sandbox@example.com", "date": stamp(commit.created_at)}
        return {
            **self.commit_link(repo, commit.sha), "node_id": commit.node_id,
            "message": commit.message, "comment_count": 0,
            **{role: person | commit.identities.get(role, {}) for role in ("author", "committer")},
            "tree": {"sha": commit.tree, "url": f"{repo.url}/git/trees/{commit.tree}"},
            "parents": [self.commit_link(repo, sha) for sha in commit.parents],
            "verification": {"verified": False, "reason": "unsigned", "signature": None, "payload": None,
                             "verified_at": None},
        }

    def commit_link(self, repo: s.Repo, sha: str) -> Json:
        return {"sha": sha, "url": f"{repo.url}/commits/{sha}", "html_url": f"{repo.html_url}/commit/{sha}"}

    def commit(self, repo: s.Repo, commit: s.Commit) -> Json:
        inner, link, user = self.git_commit(repo, commit), self.commit_link(repo, commit.sha), self.user(commit.author)
        return {
            **link, **links(link["url"], "comments"), "node_id": commit.node_id, "commit": inner,
            "parents": inner["parents"], "author": user, "committer": user,
        }

    def pushed_commit(self, repo: s.Repo, commit: s.Commit) -> Json:
        inner, new = self.git_commit(repo, commit), commit.files
        old = repo.commits[commit.parents[0]].files if commit.parents else {}
        paths = git.differing(old, new)
        return {
            **{name: inner[name] for name in ("message", "author", "committer", "url")}, "distinct": True,
            "id": commit.sha, "tree_id": commit.tree, "timestamp": stamp(commit.created_at),
            "added": [path for path in paths if path not in old],
            "removed": [path for path in paths if path not in new],
            "modified": [path for path in paths if path in old and path in new],
        }

    def push(self, repo: s.Repo, branch: str, before: str | None, after: str | None, login: str) -> Json:
        new = git.history(repo, after, before or repo.branches.get(repo.default_branch)) if after else []
        return {
            "ref": f"refs/heads/{branch}", "before": before or "0" * 40, "after": after or "0" * 40, "base_ref": None,
            "created": not before, "deleted": not after, "forced": False,
            "compare": f"{repo.html_url}/compare/{branch}",
            "commits": [self.pushed_commit(repo, commit) for commit in reversed(new)], "pusher": {"name": login},
            "head_commit": self.pushed_commit(repo, repo.commits[after]) if after else None,
        }

    def change(self, repo: s.Repo, change: git.Change) -> Json:
        return {
            **links(f"{repo.url}/git/blobs/{change.sha}", "blob raw contents"), "sha": change.sha,
            "filename": change.path, "status": change.status,
            "additions": change.additions, "deletions": change.deletions,
            "changes": change.additions + change.deletions, **({"patch": change.patch} if change.patch else {}),
        }

    def pulls_at(self, repo: s.Repo, sha: str) -> list[Json]:
        """List the open pull requests with this head. GitHub leaves out those from forks."""
        home = {"id": repo.id, "url": repo.url, "name": repo.name}
        return [
            {"id": pull.id, "number": pull.number, "url": f"{repo.url}/pulls/{pull.number}",
             "head": {"ref": pull.head, "sha": sha, "repo": home},
             "base": {"ref": pull.base, "sha": pull.base_sha, "repo": home}}
            for pull in repo.pulls if pull.head_sha == sha and pull.state == "open" and not pull.fork
        ]

    def check(self, check: s.CheckRun) -> Json:
        repo, url = check.repo, f"{check.repo.url}/check-runs/{check.id}"
        app = self.app() | ({} if check.ours else {"id": ACTIONS_APP_ID, "slug": "github-actions", "name": "Actions"})
        pulls = self.pulls_at(repo, check.head_sha)
        branch = next((name for name, sha in repo.branches.items() if sha == check.head_sha), None)
        suite = {"id": app["id"], "head_sha": check.head_sha, "head_branch": branch, "pull_requests": pulls}
        return {
            **fields(check, "name head_sha status conclusion external_id html_url"), "url": url, "app": app,
            "details_url": check.details_url or check.html_url, "check_suite": suite, "pull_requests": pulls,
            "started_at": stamp(check.created_at),
            "completed_at": stamp(check.updated_at) if check.conclusion else None,
            "output": {"title": check.title, "summary": check.summary, "text": check.text,
                       "annotations_count": 0, "annotations_url": f"{url}/annotations"},
        }

    def status(self, repo: s.Repo, status: s.Status) -> Json:
        shape = fields(status, "context state description target_url")
        return {**shape, "url": f"{repo.url}/statuses/{status.sha}", "avatar_url": None, "creator": None}

    def workflow(self, repo: s.Repo, workflow: s.Workflow) -> Json:
        url = f"{repo.url}/actions/workflows/{workflow.id}"
        return {**fields(workflow, "name path"), **links(url, "html badge"), "state": "active"}

    def run(self, run: s.WorkflowRun) -> Json:
        repo, commit = run.repo, run.repo.commits[run.head_sha]
        urls = links(f"{repo.url}/actions/runs/{run.id}", "jobs logs check_suite artifacts cancel rerun workflow")
        return {
            **fields(run, "head_sha event status conclusion"), **urls,
            "html_url": f"{repo.html_url}/actions/runs/{run.id}",
            "name": run.workflow.name, "path": run.workflow.path,
            "workflow_id": run.workflow.id, "head_branch": run.branch,
            "run_number": repo.runs.index(run) + 1, "run_attempt": run.attempt, "run_started_at": stamp(run.updated_at),
            "check_suite_id": run.id, "check_suite_node_id": run.node_id, "previous_attempt_url": None,
            "display_title": commit.message, "head_commit": self.pushed_commit(repo, commit),
            "actor": self.user(commit.author), "triggering_actor": self.user(commit.author),
            "pull_requests": self.pulls_at(repo, run.head_sha), "repository": self.repo(repo),
            "head_repository": self.repo((run.pull and run.pull.fork) or repo),
        }

    def job(self, run: s.WorkflowRun, job: s.CheckRun) -> Json:
        check = self.check(job)
        steps = [{"number": 1, "name": "Set up job", "status": "completed", "conclusion": "success"},
                 {"number": 2, "name": f"Run {job.name}", "status": job.status, "conclusion": job.conclusion}]
        return {
            **fields(job, "name head_sha status conclusion html_url"), "url": f"{run.repo.url}/actions/jobs/{job.id}",
            **dict.fromkeys(("runner_id", "runner_name", "runner_group_id", "runner_group_name")), "labels": [],
            "run_id": run.id, "run_url": f"{run.repo.url}/actions/runs/{run.id}", "run_attempt": run.attempt,
            "started_at": check["started_at"], "completed_at": check["completed_at"], "check_run_url": check["url"],
            "workflow_name": run.workflow.name, "head_branch": run.branch, "steps": steps,
        }

    def release(self, release: s.Release) -> Json:
        repo = release.repo
        return {
            **fields(release, "tag_name target_commitish name body draft prerelease immutable"), "assets": [],
            **links(f"{repo.url}/releases/{release.id}", "assets upload tarball zipball"),
            "html_url": f"{repo.html_url}/releases/tag/{quote(release.tag_name)}", "author": self.user(release.author),
            "published_at": None if release.draft else stamp(release.created_at),
        }
