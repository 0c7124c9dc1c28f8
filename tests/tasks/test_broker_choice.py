"""Celery reads CELERY_BROKER_URL by itself, and a shared host may have it set for another program."""

from contextlib import ExitStack

import pytest

from tests.servers import Redis, shared_postgres


@pytest.mark.parametrize("clustered", [False, True])
def test_another_programs_broker_is_left_alone(spawn, hub, issue, clustered):
    def connections():
        return other.probe("INFO")["total_connections_received"]

    with Redis() as other, ExitStack() as stack:
        before, env = connections(), {"CELERY_BROKER_URL": other.url}
        if clustered:
            env |= {"DATABASE_URL": shared_postgres().new_database(), "BROKER_URL": stack.enter_context(Redis()).url}
            spawn("worker", env)
        spawn("serve", env)
        hub.maintainer.comment(issue, "@countersign label bug")
        hub.wait_for(lambda: issue.labels == ["bug"], 90)
        assert connections() == before + 1  # the one that asks
