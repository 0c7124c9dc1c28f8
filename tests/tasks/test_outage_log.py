"""An outage does not fill the log."""

from structlog.testing import capture_logs

from core.errors import StoreUnavailable
from tasks import relay


def test_a_lasting_failure_is_logged_once_a_minute(app, hub, monkeypatch):
    monkeypatch.setattr(relay, "SWEEP", 0.01)
    monkeypatch.setattr(relay, "AFTER_A_FAILURE", 0.01)
    app.restart()
    app.settle()
    tries = []

    def refuse(change, *_, **__):
        tries.append(change.__name__)
        raise StoreUnavailable("The database is away")

    with capture_logs() as lines, monkeypatch.context() as patch:
        patch.setattr(app.database, "write", refuse)
        hub.wait_for(lambda: min(tries.count("take"), tries.count("_sweep")) >= 3, 30)
    events = [line["event"] for line in lines]
    assert (events.count("relay_failed"), events.count("sweep_failed")) == (1, 1)
