"""Check runs and commit statuses."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import Field

from core.parallel import parallel
from core.text.outbound import code
from core.tools.arguments import Name, Page, Ref
from core.tools.builtin.branches import commit_of
from core.tools.context import Context
from core.tools.declare import Ground, Outcome, Plan, Read, Step, Verbatim, Write
from core.tools.shape import listing, pick
from core.tools.show import fields

PASSING = ("success", "neutral", "skipped")
_BEST_TO_WORST = ("passed", "pending", "failed")


def current_ref(context: Context, given: str | None) -> str:
    """The commit that a question about CI means: on a pull request its head, otherwise the default branch."""
    thread = context.request.thread
    if not given and thread and thread.kind == "pull":
        return str(context.api.get("pulls/{}", thread.number)["head"]["sha"])
    return given or context.repository.default_branch


def is_approval(run: dict[str, Any]) -> bool:
    """Whether this is one of the app's own check runs. Those never fail, so a failed job of that name is not one."""
    is_a_job = (run.get("app") or {}).get("slug") == "github-actions"
    return not is_a_job and run["name"].startswith("Countersign") and run["conclusion"] in (*PASSING, None)


def check_runs(context: Context, ref: str) -> list[dict[str, Any]]:
    return [
        run for run in context.api.every("commits/{path}/check-runs", ref, under="check_runs") if not is_approval(run)
    ]


def statuses(context: Context, ref: str) -> list[dict[str, Any]]:
    return list(context.api.every("commits/{path}/status", ref, under="statuses"))


def states_of(runs: list[dict[str, Any]], reported: list[dict[str, Any]]) -> dict[str, str]:
    """Each check as passed, pending or failed. Of several with one name, the worst counts."""
    results = [(run["name"], run["conclusion"] or "pending") for run in runs]
    results += [(status["context"], status["state"]) for status in reported]
    states: dict[str, str] = {}
    for name, result in results:
        state = _state(result)
        states[name] = max(state, states.get(name, state), key=_BEST_TO_WORST.index)
    return states


def _state(result: str) -> str:
    if result in PASSING:
        return "passed"
    return "pending" if result == "pending" else "failed"


def check_states(context: Context, ref: str) -> dict[str, str]:
    return states_of(*parallel(lambda: check_runs(context, ref), lambda: statuses(context, ref)))


class ListCheckRuns(Read):
    """List a commit's check runs; by default, this pull request's."""

    permissions = ("checks",)
    ref: Ref | None = None
    page: Page = 1

    def read(self, context: Context) -> Any:
        def line(run: dict[str, Any]) -> Any:
            return None if is_approval(run) else pick(run, "id name status conclusion title=output.title")

        ref = current_ref(context, self.ref)
        return listing(context, line, "commits/{path}/check-runs", ref, under="check_runs", page=self.page)


class GetCombinedStatus(Read):
    """Get a commit's statuses, which check runs are not among."""

    permissions = ("statuses",)
    ref: Ref | None = None

    def read(self, context: Context) -> Any:
        found = context.api.get("commits/{path}/status", current_ref(context, self.ref), per_page=100)
        listed = [pick(status, "context state description") for status in found["statuses"]]
        # GitHub calls a commit with no statuses pending.
        return pick(found, "sha total_count") | {"state": found["state"] if listed else "none", "statuses": listed}


class CreateCommitStatus(Write):
    """Set a status on a commit."""

    permissions = ("statuses",)
    repeatable = True
    ref: Ref
    name: Name
    state: Literal["success", "failure", "error", "pending"]
    description: Annotated[Verbatim, Field(max_length=140)] | None = None

    def plan(self, context: Context) -> Plan:
        sha = commit_of(context, self.ref)
        title = f"Set the status {code(self.name)} of {sha[:7]} to `{self.state}`"
        preview = "A status can satisfy a required check.\n\n" + fields(commit=sha, description=self.description)
        return self.having(ref=sha).planned(title, preview=preview)

    def grounds(self, context: Context, pins: dict[str, Any]) -> Iterable[Ground]:
        states = {status["context"]: status["state"] for status in statuses(context, self.ref)}
        state = states.get(self.name, "not set")
        return [Ground(name="status", value=state, text=f"The status {code(self.name)} is {state}.")]

    def execute(self, context: Context, step: Step) -> Outcome:
        context.api.send(
            "POST", "statuses/{}", self.ref, context=self.name, state=self.state, description=self.description
        )
        return Outcome()

    def landed(self, context: Context, step: Step) -> Outcome | None:
        for status in context.api.every("commits/{}/statuses", self.ref):
            same = (status["context"], status["state"]) == (self.name, self.state)
            if same and context.wrote(status["creator"]) and status["created_at"] >= step.since:
                return Outcome()
        return None
