"""What runs behind a process's web app. It is empty until the App has credentials."""

from filelock import FileLock, Timeout

from core import services
from core.settings import Settings, bad_setting
from core.store import jobs
from tasks.node import Node


class Runtime:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.services: services.Services | None = None
        self.node: Node | None = None
        self._only_one = FileLock(settings.countersign_home / "serve.lock", thread_local=False)

    def start(self, settings: Settings, working: bool | None = None) -> None:
        """By default it works on jobs itself only if there is no broker to hand them to."""
        started = services.start(settings)
        if started.database.embedded:
            try:
                self._only_one.acquire(timeout=3)
            except Timeout:
                fix = "Stop it, give this one another folder, or share the work through `DATABASE_URL`."
                raise bad_setting("COUNTERSIGN_HOME", "is in use by another `countersign serve`", fix) from None
            started.database.write(jobs.sweep, everything=True)  # whoever held them is gone
        self.node = Node(started, settings.broker_url is None if working is None else working)
        self.node.start()
        self.settings, self.services = settings, started

    def stop(self) -> None:
        if self.node:
            self.node.stop()
        self._only_one.release(force=True)
