"""A person's acts on code, reviews, check runs, repositories and installations."""

from collections.abc import Sequence
from dataclasses import replace

from sandbox import git
from sandbox.acts import Actor, act, check_text
from sandbox.state import CheckRun, Comment, Installation, Json, Pull, Refusal, Release, Repo, Review, invalid, new_id

NO_COMMIT = "0" * 40


class Person(Actor):
    @act
    def move_branch(self, repo: Repo, branch: str, sha: str | None) -> None:
        """Create, move or (with None) delete a branch, and bring its pull requests along."""
        before = repo.branches.pop(branch, None) if sha is None else repo.branches.get(branch)
        if sha:
            repo.branches[branch] = sha
        self.emit(repo, "push", None, **self.hub.shapes.push(repo, branch, before, sha, self.login))
        for pull in (pull for pull in (repo.parent or repo).pulls if pull.state == "open"):
            is_head = (pull.fork or pull.repo, pull.head) == (repo, branch)
            is_base = (pull.repo, pull.base) == (repo, branch)
            if sha is None:
                if is_head or is_base:
                    self.close(pull)
            elif is_head:
                pull.head_sha = sha
                self.emit_thread(pull, "synchronize", before=before or NO_COMMIT, after=sha)
            elif is_base:
                pull.base_sha = sha

    @act
    def push(self, target: Repo | Pull, files: git.Edits, branch: str | None = None, message: str = "Update") -> str:
        repo, branch = (target.fork or target.repo, target.head) if isinstance(target, Pull) else (target, branch)
        branch = branch or repo.default_branch
        parent = repo.branches.get(branch) or repo.branches.get(repo.default_branch)
        content = git.edited(repo.commits[parent].files if parent else {}, files)
        commit = git.commit(repo, content, [parent] if parent else [], message, self.login)
        self.move_branch(repo, branch, commit.sha)
        return commit.sha

    @act
    def open_pull(
        self,
        repo: Repo,
        title: str,
        body: str = "",
        files: git.Edits | None = None,
        branch: str | None = None,
        base: str | None = None,
        fork: bool = False,
        draft: bool = False,
    ) -> Pull:
        number = len(repo.threads) + 1
        branch, base = branch or f"change-{number}", base or repo.default_branch
        source = repo
        if fork:  # A fork shares its parent's objects, as on GitHub, but not its branches.
            source = replace(repo, id=new_id(), owner=self.login, parent=repo, installation=None, branches={})
        if files or branch not in source.branches:
            source.branches.setdefault(branch, repo.branches[base])
            self.push(source, files or {f"notes/{number}.md": f"{title}\n"}, branch, title)
        head_sha, base_sha = source.branches[branch], repo.branches[base]
        pull = Pull(repo, number, self.login, title, body, head=branch, head_sha=head_sha, base=base, base_sha=base_sha)
        pull.fork, pull.draft = source if fork else None, draft
        self.start(pull)
        return pull

    @act
    def convert_to_draft(self, pull: Pull) -> None:
        pull.draft = True
        self.add_event(pull, "convert_to_draft")

    @act
    def ready_for_review(self, pull: Pull) -> None:
        pull.draft = False
        self.record(pull, "ready_for_review")

    @act
    def merge(self, pull: Pull, method: str = "merge", message: str | None = None) -> str:
        repo, files = pull.repo, git.merged_files(pull)
        if (obstacle := git.mergeability(pull)[1]) or files is None:
            raise Refusal(405, str(obstacle))
        if method not in repo.merge_methods:
            raise Refusal(405, f"{method.title()} merges are not allowed on this repository.")
        if method == "rebase":
            sha = git.rebase(pull, files).sha
        elif method == "squash":
            sha = git.commit(repo, files, [pull.base_sha], message or f"{pull.title} (#{pull.number})", pull.author).sha
        else:
            title = f"Merge pull request #{pull.number} from {pull.head}"
            sha = git.commit(repo, files, [pull.base_sha, pull.head_sha], message or title, self.login).sha
        pull.merged_commits = {commit.sha for commit in git.history(repo, sha, pull.base_sha)}
        pull.merged, pull.merged_by, pull.merge_method, pull.merge_sha = True, self.login, method, sha
        self.close(pull)
        self.move_branch(repo, pull.base, sha)
        return sha

    @act
    def review(self, pull: Pull, body: str = "", state: str = "COMMENTED", comments: Sequence[Comment] = ()) -> Review:
        check_text("body", body, required=False)
        for comment in comments:
            check_text("body", comment.body)
            if not comment.reply_to:
                check_position(pull, comment)
        review = Review(pull, self.login, body, state, pull.head_sha)
        pull.reviews.append(review)
        pull.requested_reviewers = [login for login in pull.requested_reviewers if login != self.login]
        self.emit(pull.repo, "pull_request_review", "submitted", review=review, pull_request=pull)
        for comment in comments:
            comment.review_id, comment.commit = review.id, pull.head_sha
            pull.review_comments.append(comment)
            pull.repo.comments[comment.id] = comment
            self.emit_comment(comment, "created")
        return review

    @act
    def review_comment(
        self, pull: Pull, body: str, path: str | None = None, line: int | None = None, reply_to: Comment | None = None
    ) -> Comment:
        """Comment on the diff: by default, on the first line that it shows."""
        if reply_to:
            reply_to, path, line = reply_to.reply_to or reply_to, reply_to.path, reply_to.line
        elif line is None:
            change = next(change for change in git.pull_changes(pull) if path in (None, change.path))
            path, line = change.path, git.hunks(change.patch, "RIGHT")[0].start
        comment = Comment(pull, self.login, body, reply_to, path=path, line=line)
        self.review(pull, comments=[comment])
        return comment

    @act
    def resolve(self, comment: Comment) -> None:
        root = comment.reply_to or comment
        root.resolved, root.resolved_by = True, self.login
        thread = {"node_id": f"ReviewThread_{root.id}", "comments": [self.hub.shapes.comment(root)]}
        self.emit(root.thread.repo, "pull_request_review_thread", "resolved", thread=thread, pull_request=root.thread)

    @act
    def click(self, check: CheckRun, identifier: str) -> None:
        self.emit(
            check.repo, "check_run", "requested_action", check_run=check, requested_action={"identifier": identifier}
        )

    @act
    def release(
        self, repo: Repo, tag: str, name: str | None = None, body: str = "", draft: bool = False, target: str = ""
    ) -> Release:
        if any(each.tag_name == tag and not each.draft for each in repo.releases):
            raise invalid("tag_name", "tag_name already exists", "already_exists")
        sha = git.resolve(repo, target, 422).sha
        if not draft:
            repo.tags.setdefault(tag, sha)
        release = Release(repo, self.login, tag, target or repo.default_branch, name, body, draft)
        release.immutable = repo.immutable_releases and not draft
        release.made_latest = new_id()
        repo.releases.append(release)
        return release

    @act
    def set_role(self, repo: Repo, login: str, role: str | None) -> None:
        login = self.hub.person(login).login
        repo.roles.pop(login, None)
        if role:
            repo.roles[login] = role

    @act
    def rename(self, repo: Repo, name: str) -> None:
        self.hub.former_names[repo.full_name.lower()] = repo
        before, repo.name = repo.name, name
        self.emit(repo, "repository", "renamed", changes={"repository": {"name": {"from": before}}})

    @act
    def transfer(self, repo: Repo, owner: str) -> None:
        """Move a repository. The App follows only where the new owner has it installed."""
        self.hub.former_names[repo.full_name.lower()] = repo
        if repo.installation:
            listed = [self.hub.shapes.short_repo(repo)]
            changes = {"repositories_added": [], "repositories_removed": listed, "repository_selection": "selected"}
            self.emit_installation(repo.installation, "removed", "installation_repositories", changes)
        before, repo.owner, repo.installation = repo.owner, owner, self.hub.installations.get(owner)
        self.emit(
            repo, "repository", "transferred", changes={"owner": {"from": {"user": self.hub.shapes.user(before)}}}
        )

    @act
    def archive(self, repo: Repo) -> None:
        repo.archived = True
        self.emit(repo, "repository", "archived")

    def emit_installation(
        self, installation: Installation, action: str, event: str = "installation", parts: Json | None = None
    ) -> None:
        shapes = self.hub.shapes
        repos = [shapes.short_repo(repo) for repo in self.hub.repos if repo.installation is installation]
        payload: Json = {"action": action, "installation": shapes.installation(installation), "requester": None}
        payload |= parts or {"repositories": repos}
        if self.hub.listens_to(event):
            self.hub.announce(event, payload | {"sender": shapes.user(self.login)})

    @act
    def install(self, account: str) -> Installation:
        installation = self.hub.installation_on(account)
        installation.permissions = dict(self.hub.app.permissions)
        for repo in self.hub.repos:
            if repo.owner == account:
                repo.installation = installation
        self.emit_installation(installation, "created")
        return installation

    @act
    def suspend(self, repo: Repo) -> None:
        self.hub.installations[repo.owner].suspended = True
        self.emit_installation(self.hub.installations[repo.owner], "suspend")

    @act
    def unsuspend(self, repo: Repo) -> None:
        self.hub.installations[repo.owner].suspended = False
        self.emit_installation(self.hub.installations[repo.owner], "unsuspend")

    @act
    def uninstall(self, repo: Repo) -> None:
        installation = self.hub.installations.pop(repo.owner)
        self.emit_installation(installation, "deleted")
        self.hub.tokens = {text: t for text, t in self.hub.tokens.items() if t.installation is not installation}
        for each in self.hub.repos:
            if each.installation is installation:
                each.installation = None


def check_position(pull: Pull, comment: Comment) -> None:
    change = next((change for change in git.pull_changes(pull) if change.path == comment.path), None)
    if change is None:
        raise Refusal(422, "Unprocessable Entity", ["Path could not be resolved"])
    line, start = comment.line or 0, comment.start_line
    hunk = next((hunk for hunk in git.hunks(change.patch, comment.side) if line in hunk), None)
    if hunk is None or (start is not None and not hunk.start <= start < line):
        raise Refusal(422, "Unprocessable Entity", ["Line could not be resolved"])
