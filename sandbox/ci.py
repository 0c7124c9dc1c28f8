"""The repository's own continuous integration: checks, statuses and workflow runs."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from sandbox import git
from sandbox.acts import Actor
from sandbox.state import CheckRun, Pull, Repo, Status, Workflow, WorkflowRun

if TYPE_CHECKING:
    from sandbox.hub import Sandbox


def head_of(target: Repo | Pull) -> tuple[Repo, str]:
    return (target.repo, target.head_sha) if isinstance(target, Pull) else (target, git.resolve(target).sha)


class Ci:
    def __init__(self, hub: "Sandbox") -> None:
        self.hub = hub
        self.runner = Actor(hub, "github-actions[bot]")

    def check(self, target: Repo | Pull, name: str, conclusion: str | None = "success", summary: str = "") -> CheckRun:
        repo, sha = head_of(target)
        status = "completed" if conclusion else "in_progress"
        check = CheckRun(repo, name, sha, status, conclusion, summary=summary or None, ours=False)
        with self.hub.changing():
            repo.ci_checks.append(check)
            self.runner.emit(repo, "check_run", "completed" if conclusion else "created", check_run=check)
        return check

    def status(self, target: Repo | Pull, context: str, state: str = "success") -> None:
        repo, sha = head_of(target)
        with self.hub.changing():
            repo.statuses.append(status := Status(sha, context, state))
            commit = self.hub.shapes.commit(repo, repo.commits[sha])
            about = {"sha": sha, "name": repo.full_name, "commit": commit, "branches": []}
            self.runner.emit(repo, "status", None, **self.hub.shapes.status(repo, status), **about)

    def run(self, target: Repo | Pull, jobs: Mapping[str, tuple[str | None, str]], workflow: str = "CI") -> WorkflowRun:
        repo, sha = head_of(target)
        pull = target if isinstance(target, Pull) else None
        with self.hub.changing():
            if workflow not in [each.name for each in repo.workflows]:
                repo.workflows.append(Workflow(workflow, f".github/workflows/{workflow.lower()}.yml"))
            definition = next(each for each in repo.workflows if each.name == workflow)
            branch, event = (pull.head, "pull_request") if pull else (repo.default_branch, "push")
            run = WorkflowRun(repo, definition, sha, branch, event, pull, "in_progress")
            repo.runs.append(run)
            for name, (conclusion, log) in jobs.items():
                run.jobs.append(self.check(target, name, conclusion))
                run.logs[run.jobs[-1].id] = log
            self._conclude(run)
        return run

    def start(self, run: WorkflowRun) -> None:
        """A runner takes up a run that is queued."""
        with self.hub.changing():
            run.status = "in_progress"
            self._announce(run, "in_progress")

    def finish(self, run: WorkflowRun, log: str, conclusion: str = "success") -> None:
        """End the unfinished jobs of a run."""
        with self.hub.changing():
            for job in run.jobs:
                if job.conclusion is None:
                    job.status = "completed"
                    job.conclusion = conclusion
                    run.logs[job.id] = log
                    self.runner.emit(run.repo, "check_run", "completed", check_run=job)
            self._conclude(run)

    def _conclude(self, run: WorkflowRun) -> None:
        conclusions = [job.conclusion for job in run.jobs]
        if None in conclusions:
            return
        run.status = "completed"
        run.conclusion = next((each for each in conclusions if each not in ("success", "skipped")), "success")
        self._announce(run, "completed")

    def _announce(self, run: WorkflowRun, action: str) -> None:
        sender = self.hub.person(run.pull.author) if run.pull else self.hub.maintainer
        shape = self.hub.shapes.workflow(run.repo, run.workflow)
        sender.emit(run.repo, "workflow_run", action, workflow_run=run, workflow=shape)
