"""The dashboard's pages. Each asks GitHub what the viewer may see."""

from dataclasses import replace
from typing import get_args

from flask import Blueprint, abort, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from core.errors import Problem
from core.github.refusals import Refusal
from core.store import reports, runs, story
from core.store.database import Database
from webapp.dashboard import display, plots, sign_in
from webapp.runtime import Runtime

RUNS_A_PAGE = 50
MOST_WAITING = 10
MOST_ORDERS = 50
DAYS = 14
_LARGEST_ID = 2**63 - 1
_FILTERS = ("repository", "person", "state")


def blueprint(runtime: Runtime) -> Blueprint:
    pages = Blueprint("dashboard", __name__)

    def database() -> Database:
        assert runtime.services is not None
        return runtime.services.database

    def to_sign_in() -> ResponseReturnValue:
        return redirect(url_for("sign_in.welcome", next=request.full_path.rstrip("?")))

    @pages.before_request
    def require_viewer() -> ResponseReturnValue | None:
        sign_in.require_app(runtime)
        viewer = sign_in.viewer(runtime)
        if viewer is None:
            return to_sign_in()
        g.viewer = viewer
        return None

    @pages.errorhandler(Refusal)
    def refused(refusal: Problem) -> ResponseReturnValue:
        """A token that was revoked, or that ran out."""
        if refusal.code != "UNAUTHORIZED":
            abort(502, refusal.cause)
        return to_sign_in()

    @pages.get("/runs")
    def listing() -> str:
        names, chosen = _chosen()
        before = request.args.get("before", type=int)
        if before is not None and not 0 < before <= _LARGEST_ID:
            abort(400, "`before` is not a run's number.")
        # One more is read than is shown, which tells whether there are more.
        found = database().read(reports.latest, chosen, RUNS_A_PAGE + 1, before)
        waiting = []
        if not (before or chosen.state):
            undecided = replace(chosen, state="waiting", undecided=True)
            waiting = database().read(reports.latest, undecided, MOST_WAITING + 1)
        standing = []
        if not before and chosen.state in ("", "waiting"):
            standing = database().read(reports.standing_orders, chosen, MOST_ORDERS + 1)
        return render_template(
            "dashboard/runs.html",
            names=names,
            states=get_args(runs.State),
            runs=found[:RUNS_A_PAGE],
            older=len(found) > RUNS_A_PAGE,
            waiting=[database().read(story.load, run.id) for run in waiting[:MOST_WAITING]],
            orders=standing[:MOST_ORDERS],
            more_orders=len(standing) > MOST_ORDERS,
            delays=database().read(reports.delays, chosen),
            more_waiting=len(waiting) > MOST_WAITING,
            filters={name: request.args[name] for name in _FILTERS if request.args.get(name)},
            handle=runtime.services.identity.slug if runtime.services else None,
        )

    @pages.get(f"/runs/<int(max={_LARGEST_ID}):run_id>")
    def one(run_id: int) -> str:
        run = database().read(runs.get, run_id)
        if run is None or not g.viewer.can_write(run.request.repository.id):
            abort(404, "There is no such run in the repositories that you can write to.")
        context = display.template_context(database().read(story.load, run_id))
        return render_template("dashboard/run.html", **context)

    @pages.get("/overview")
    def overview() -> str:
        names, chosen = _chosen()
        days = database().read(reports.days, reports.Filter(chosen.repositories), DAYS)
        counted = sum(day.runs for day in days)
        cap = reports.MOST_PLOTTED if counted >= reports.MOST_PLOTTED else None
        return render_template("dashboard/overview.html", names=names, days=days, plots=plots.of(days), cap=cap)

    return pages


def _chosen() -> tuple[list[str], reports.Filter]:
    """The names of the repositories that the viewer can write to, and the page's filter, which stays within those."""
    writable = g.viewer.repositories()
    wanted = _argument("repository")
    person = _argument("person")
    state = _argument("state")
    if state and state not in get_args(runs.State):
        abort(400, f"A run's state is one of: {', '.join(get_args(runs.State))}.")
    chosen = [repository_id for repository_id, name in writable.items() if wanted in ("", name.lower())]
    return sorted(writable.values(), key=str.lower), reports.Filter(chosen, person, state)


def _argument(name: str) -> str:
    return request.args.get(name, "").strip().lower()
