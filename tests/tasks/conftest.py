from contextlib import ExitStack

import pytest

from tests.processes import Process


@pytest.fixture
def spawn(hub, tmp_path):
    """Starts a real process, and waits until it is ready. A web process gets the webhooks."""
    with ExitStack() as stack:

        def spawn(command="serve", env=()):
            env = {**hub.env(), "COUNTERSIGN_HOME": str(tmp_path / "home"), **dict(env)}
            process = stack.enter_context(Process(command, env, tmp_path))
            process.wait_until_ready()
            if command == "serve":
                hub.webhook_url = f"{process.url}/webhook"
            return process

        yield spawn
