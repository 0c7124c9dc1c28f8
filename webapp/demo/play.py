"""Start the sandbox, a model and the app, play the tour, and hand over to the visitor."""

import os
import signal
import threading
import time
from concurrent.futures import Future
from contextlib import nullcontext

from core import extras
from core.errors import Problem
from core.settings import load_settings
from sandbox import Sandbox
from webapp.demo import suggestions
from webapp.demo.narration import aside, console, done, heading
from webapp.demo.own_model import own_model_env
from webapp.demo.project import Project
from webapp.demo.runner import running_ci
from webapp.demo.scripted_model import scripted_model
from webapp.demo.server import serving
from webapp.demo.tour import Tour

_SCRIPTED = "The model and its evaluator are scripted."


def play(once: bool, own_model: bool) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    own_env = own_model_env(load_settings()) if own_model else None
    console.print("\n[bold]Countersign[/], against a sandbox that stands in for GitHub. All in it is made up.")
    if own_env:
        notice = f"Requests in free words go to your model, {own_env['COUNTERSIGN_MODEL']}, and spend your money."
        console.print(f"{notice} The tour makes two.", markup=False, style="yellow")
    else:
        notice = _SCRIPTED
        console.print(f"{notice} With --model, your own take their place.")
    embedder = _fetch_embedder()
    with Sandbox() as hub:
        project = Project(hub)
        model = nullcontext(own_env) if own_env else scripted_model(project)
        with model as model_env, serving(hub, model_env) as database, running_ci(hub, project.repo):
            tour = Tour(project, database, is_scripted=not own_model)
            tour.label()
            tour.stranger()
            tour.merge()
            tour.review()
            tour.injection()
            can_triage = tour.triage(embedder)
            if once and tour.model_failed:
                raise Problem("DEMO_FAILED", "Your model failed in the tour.", "The lines above say why.")
            if once:
                console.print("\nThe tour is over.\n")
                return
            with hub.changing():
                hub.guide = suggestions.guide(project, notice, can_triage)
            _hand_over(tour)


def _hand_over(tour: Tour) -> None:
    project = tour.project
    pull = project.perimeter
    heading("Your turn")
    tour.propose_merge(pull)
    try:
        console.print(f"\n  Press Approve   [bold underline]{pull.html_url}[/]")
        console.print(f"  More to try     [underline]{project.repo.html_url}[/]")
        console.print(f"  Dashboard       [underline]{project.hub.dashboard_url}[/]\n")
        aside("Ctrl-C", "stops the demo, and keeps nothing.")
        while not pull.merged:
            time.sleep(0.2)
        done(f"merged #{pull.number}, on your approval")
        while True:
            time.sleep(60)
    except KeyboardInterrupt:
        console.print()


def _fetch_embedder() -> "Future[object]":
    """Download the embedding model while the other steps play, on a thread that cannot hold up the exit."""
    fetched: Future[object] = Future()
    os.environ.update(HF_HUB_DISABLE_PROGRESS_BARS="1", HF_HUB_VERBOSITY="error")

    def fetch() -> None:
        from core.learning.embed import embed

        try:
            fetched.set_result(embed(["ready"]))
        except Problem as problem:
            fetched.set_exception(problem)

    if extras.installed("learn"):
        threading.Thread(target=fetch, daemon=True).start()
    return fetched
