"""PostgreSQL, PgBouncer, Redis and RabbitMQ from the system's packages, on loopback ports, in temporary folders."""

import atexit
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from uuid import uuid4

import pytest

HOST = "127.0.0.1"


def free_port():
    """Below the range that outgoing connections use, so that none takes it while its server is down."""
    while True:
        port = 15000 + uuid4().int % 15000
        with suppress(OSError), socket.create_server((HOST, port)):
            return port


def program(name, package):
    folders = [*Path("/usr/lib/postgresql").glob("*/bin"), "/usr/lib/rabbitmq/bin", "/usr/sbin", os.environ["PATH"]]
    found = shutil.which(name, path=os.pathsep.join(map(str, folders)))
    return found or pytest.skip(f"{name} is not installed (the system package is {package})")


class Server:
    """`with` starts it and clears it away. In between, `stop` and `start` keep its port and its data."""

    stop_signal = signal.SIGKILL
    own_group = False  # so that a signal which ends the tests ends the server too

    def __enter__(self):
        self.port, self.folder, self.processes = free_port(), Path(tempfile.mkdtemp(prefix="countersign-")), []
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def spawn(self, *command, **options):
        with (self.folder / "log").open("a") as log:
            options |= {"stdout": log, "stderr": log, "cwd": self.folder, "start_new_session": self.own_group}
            self.processes.append(subprocess.Popen(list(map(str, command)), **options))

    def start(self):
        self.launch()
        deadline = time.monotonic() + 120
        while True:
            try:
                return self.probe()
            except Exception as error:
                if time.monotonic() > deadline or self.processes[-1].poll() is not None:
                    raise RuntimeError((self.folder / "log").read_text()) from error
                time.sleep(0.1)

    def stop(self):
        while self.processes:
            process = self.processes.pop()
            with suppress(ProcessLookupError):
                (os.killpg if self.own_group else os.kill)(process.pid, self.stop_signal)
            process.wait()


class Postgres(Server):
    stop_signal = signal.SIGQUIT  # no checkpoint: the next start recovers as from a crash

    def launch(self):
        user = {"user": "nobody"} if os.geteuid() == 0 else {}  # it refuses to run as root
        data = self.folder / "data"
        if not data.exists():
            if user:
                shutil.chown(self.folder, **user)
            command = [program("initdb", "postgresql"), data, "-Utest", "-Atrust", "-EUTF8", "--no-locale", "--no-sync"]
            subprocess.run(command, check=True, capture_output=True, cwd=self.folder, **user)
        self.spawn(program("postgres", "postgresql"), "-D", data, "-h", HOST, "-p", self.port, "-k", "", **user)

    def probe(self, statement="SELECT 1"):
        import psycopg

        with psycopg.connect(f"postgres://test@{HOST}:{self.port}/postgres", autocommit=True) as connection:
            connection.execute(statement)

    def new_database(self):
        name = f"test_{uuid4().hex}"
        self.probe(f"CREATE DATABASE {name}")
        return f"postgres://test@{HOST}:{self.port}/{name}"


class PgBouncer(Server):
    """In transaction mode. Its few sessions take turns, so a client's next transaction gets another one."""

    def __init__(self, postgres):
        self.postgres = postgres

    def launch(self):
        settings = [
            "[databases]",
            f"* = host={HOST} port={self.postgres.port} user=test",
            "[pgbouncer]",
            f"listen_addr = {HOST}",
            f"listen_port = {self.port}",
            "unix_socket_dir =",
            "auth_type = any",
            "pool_mode = transaction",
            "default_pool_size = 3",
            "server_round_robin = 1",
        ]
        (self.folder / "pgbouncer.ini").write_text("\n".join(settings))
        user = {"user": "nobody"} if os.geteuid() == 0 else {}  # it refuses to run as root
        if user:
            shutil.chown(self.folder, **user)
        self.spawn(program("pgbouncer", "pgbouncer"), "pgbouncer.ini", **user)

    def probe(self):
        socket.create_connection((HOST, self.port)).close()

    def new_database(self):
        return self.postgres.new_database().replace(f":{self.postgres.port}/", f":{self.port}/")


class Redis(Server):
    @property
    def url(self):
        return f"redis://{HOST}:{self.port}"

    def launch(self):
        self.spawn(program("redis-server", "redis-server"), "--bind", HOST, "--port", self.port, "--save", "")

    def probe(self, command="PING"):
        import redis

        with redis.Redis(HOST, self.port) as client:
            return client.execute_command(command)

    def wipe(self):
        self.probe("FLUSHALL")


class RabbitMQ(Server):
    own_group = True  # a shell script starts it

    @property
    def url(self):
        return f"amqp://guest:guest@{HOST}:{self.port}"

    def launch(self):
        server, names = program("rabbitmq-server", "rabbitmq-server"), free_port()
        self.spawn(program("epmd", "erlang-base"), "-address", HOST, "-port", names)
        (self.folder / "plugins").write_text("[].")
        settings = {
            "NODENAME": "test@localhost",
            "NODE_IP_ADDRESS": HOST,
            "NODE_PORT": self.port,
            "DIST_PORT": free_port(),
            "MNESIA_BASE": self.folder / "data",
            "LOG_BASE": self.folder,
            "CONFIG_FILE": self.folder / "none",
            "CONF_ENV_FILE": self.folder / "none",
            "ENABLED_PLUGINS_FILE": self.folder / "plugins",
            "SERVER_ADDITIONAL_ERL_ARGS": "+S 1:1 +sbwt none +sbwtdcpu none +sbwtdio none",
        }
        env = {f"RABBITMQ_{name}": str(value) for name, value in settings.items()}
        env |= {"HOME": str(self.folder), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
        env |= {"ERL_EPMD_PORT": str(names), "ERL_EPMD_ADDRESS": HOST}
        env["ERL_FLAGS"] = "-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}"
        self.spawn(server, env=env)

    def probe(self):
        from kombu import Connection

        with Connection(self.url) as connection:
            connection.connect()

    def wipe(self):
        from kombu import Connection

        with Connection(self.url) as connection:
            for lane in ("urgent", "quick", "slow"):
                connection.default_channel.queue_delete(f"countersign.{lane}")


@cache
def shared_postgres():
    server = Postgres().__enter__()
    atexit.register(server.__exit__)
    return server


@cache
def database_env(home):
    """With TEST_POSTGRES=1, each test's app gets a PostgreSQL database of its own in place of SQLite."""
    return {"DATABASE_URL": shared_postgres().new_database()} if os.environ.get("TEST_POSTGRES") else {}
