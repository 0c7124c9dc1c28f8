"""Celery reads CELERY_BROKER_URL by itself, and a shared host may have it set for another program."""

from tests.servers import Redis, shared_postgres


def test_broker_url_outranks_another_programs_broker(spawn, hub, issue):
    def connections():
        return other.probe("INFO")["total_connections_received"]

    with Redis() as ours, Redis() as other:
        before = connections()
        env = {"DATABASE_URL": shared_postgres().new_database(), "BROKER_URL": ours.url, "CELERY_BROKER_URL": other.url}
        spawn("worker", env)
        spawn("serve", env)
        hub.maintainer.comment(issue, "@countersign label bug")
        hub.wait_for(lambda: issue.labels == ["bug"], 90)
        assert connections() == before + 1  # the one that asks
