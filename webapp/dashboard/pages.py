"""The dashboard's pages. Each asks GitHub what the viewer may see."""

from flask import Blueprint, abort, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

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
_IF_BARRED = (
    "If your organization uses single sign-on, start a session there and sign in here again. "
    "An IP allow list or a suspended App also hides repositories."
)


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
    def refused(refusal: Refusal) -> ResponseReturnValue:
        if refusal.code == "UNAUTHORIZED":  # the token was revoked, or ran out
            return to_sign_in()
        text = f"{refusal.cause} {_IF_BARRED}"
        heading = "GitHub would not say what you may see"
        return render_template("notice.html", heading=heading, text=text, may_pass=True), 502

    @pages.get("/runs")
    def listing() -> str:
        names, chosen = _chosen()
        before = _number("before")
        only_waiting = chosen.state == "waiting"
        skipped = _number("skip") or 0
        most_waiting = RUNS_A_PAGE if only_waiting else MOST_WAITING
        # One more is read than is shown, which tells whether there are more.
        found = [] if only_waiting else database().read(reports.latest, chosen, RUNS_A_PAGE + 1, before)
        waiting = []
        standing = []
        if not before and chosen.state in ("", "waiting"):
            waiting = database().read(reports.waiting, chosen, most_waiting + 1, skipped)
        if not before and chosen.state in ("", "standing"):
            standing = database().read(reports.standing_orders, chosen, MOST_ORDERS + 1)
        assert runtime.services is not None
        handle = runtime.services.identity.slug
        return render_template(
            "dashboard/runs.html",
            names=names,
            states=reports.OUTCOMES,
            runs=found[:RUNS_A_PAGE],
            outcomes=database().read(reports.outcomes, found),
            older=len(found) > RUNS_A_PAGE,
            only_waiting=only_waiting,
            waiting=[database().read(story.load, run_id) for run_id in waiting[:most_waiting]],
            more_waiting=len(waiting) > most_waiting,
            next_skip=skipped + most_waiting if only_waiting else None,
            orders=standing[:MOST_ORDERS],
            more_orders=len(standing) > MOST_ORDERS,
            delays=database().read(reports.delays, chosen),
            filters={name: request.args[name] for name in _FILTERS if request.args.get(name)},
            handle=handle,
            install_url=runtime.settings.install_url(handle),
            if_barred=_IF_BARRED if g.viewer.barred else "",
        )

    @pages.get(f"/runs/<int(max={_LARGEST_ID}):run_id>")
    def one(run_id: int) -> str:
        run = database().read(runs.get, run_id)
        if run is None or not g.viewer.can_write(run.request.repository.id):
            abort(404, f"There is no such run in the repositories that GitHub says you can write to. {_IF_BARRED}")
        context = database().read(display.template_context, run_id)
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
    if state and state not in reports.OUTCOMES:
        abort(400, f"A run's state is one of: {', '.join(reports.OUTCOMES)}.")
    chosen = [repository_id for repository_id, name in writable.items() if wanted in ("", name.lower())]
    return sorted(writable.values(), key=str.lower), reports.Filter(chosen, person, state)


def _argument(name: str) -> str:
    return request.args.get(name, "").strip().lower()


def _number(name: str) -> int | None:
    number = request.args.get(name, type=int)
    if number is not None and not 0 < number <= _LARGEST_ID:
        abort(400, f"`{name}` is not a number that fits here.")
    return number
