"""The real app in this process: HTTP, SQLite, the relay and Celery workers, against the sandbox."""

import threading
import time
from functools import cache
from pathlib import Path
from socketserver import ThreadingMixIn
from tempfile import TemporaryDirectory
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server

from core import services
from core.settings import load_settings
from core.store import story
from core.store.database import Database
from tasks.node import THREADS, Node
from tests.servers import database_env
from webapp.app import create_app
from webapp.runtime import Runtime

BOT = "countersign[bot]"


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True
    request_queue_size = 128


class _Quiet(WSGIRequestHandler):
    def log_message(self, *_):
        pass


@cache
def _empty_database():
    """Migrated once, since a copy is far quicker than a migration for each test."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "empty.db")
        database = Database(f"sqlite:///{path}")
        database.migrate()
        database.close()
        return path.read_bytes()


class App:
    """Tests act through the sandbox's people, call `settle`, and assert on the sandbox's state."""

    def __init__(self, hub, home, env=(), policy="pace: {per_second: 10000, burst: 1000}", threads=THREADS):
        self.hub, self.threads = hub, threads
        if not home.exists():
            home.mkdir()
            (home / "countersign.db").write_bytes(_empty_database())
        (home / "policy.yml").write_text(policy)
        self.env = {
            **hub.env(),
            "COUNTERSIGN_HOME": str(home),
            "COUNTERSIGN_POLICY": str(home / "policy.yml"),
            **database_env(home),
            **dict(env),
        }
        self.runtime = Runtime(load_settings(self.env))
        self.start()
        self.flask = create_app(self.runtime)
        self.server = make_server("127.0.0.1", 0, self.flask, _Server, _Quiet)
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        hub.webhook_url = f"{self.url}/webhook"

    def start(self, working=True):
        """Nothing is kept from an earlier start but the database."""
        self.services = self.runtime.services = services.start(load_settings(self.env))
        self.services.settle_seconds = 0.3
        self.services.app.tokens.young_seconds = 0.3
        self.database = self.services.database
        self.runtime.node = Node(self.services, working, self.threads)
        if working:
            self.runtime.node.start()

    def restart(self, working=True):
        self.runtime.node.stop(patience=2)
        self.start(working)

    def close(self):
        self.hub.webhook_url = None
        self.server.shutdown()
        self.server.server_close()
        self.runtime.node.stop(patience=2)
        self.database.close()

    def sql(self, statement, **values):
        """For what no test can wait for, such as 72 hours."""
        return self.database.write(lambda tx: tx.run(statement, **values))

    def rows(self, query, **values):
        return self.database.read(lambda tx: tx.all(query, **values))

    def settle(self, timeout=40, failures=False):
        """Wait until no job is left, and fail if one crashed."""
        deadline = time.monotonic() + timeout
        while left := self.rows("SELECT kind, state, error FROM jobs WHERE state NOT IN ('done', 'failed')"):
            assert time.monotonic() < deadline, f"Still to do: {left}"
            time.sleep(0.005)
        failed = self.rows("SELECT kind, error FROM jobs WHERE state = 'failed'")
        assert failures or not failed, failed

    def ask(self, thread, text, person=None):
        """Mention the app, and wait for all that follows."""
        comment = (person or self.hub.maintainer).comment(thread, f"@countersign {text}")
        self.settle()
        return comment

    def click(self, check, button="approve", person=None):
        (person or self.hub.maintainer).click(check, button)
        self.settle()

    def configure(self, repo, text):
        self.hub.maintainer.push(repo, {".github/countersign.yml": text})

    def story(self):
        """Of the latest run."""
        return self.database.read(story.load, self.rows("SELECT max(id) FROM runs")[0][0])


def replies(thread):
    return [comment.body for comment in thread.comments if comment.author == BOT]


def reactions(comment):
    return [reaction.content for reaction in comment.reactions]
