"""What a platform asks of a running process."""

from flask import Blueprint

from core.store import facts
from core.store.database import StoreUnavailable
from webapp.runtime import Runtime


def blueprint(runtime: Runtime) -> Blueprint:
    pages = Blueprint("health", __name__)

    @pages.get("/healthz")
    def alive() -> str:
        return "ok"

    @pages.get("/readyz")
    def ready() -> tuple[str, int]:
        """A real write, since a full disk still answers reads."""
        if runtime.services is None:
            return "The App is not set up yet.", 503
        try:
            runtime.services.database.write(facts.put, "ready", True)
        except StoreUnavailable:
            return "Work cannot be stored.", 503
        return "ok", 200

    return pages
