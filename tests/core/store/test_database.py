"""Transactions and migrations, on both databases."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from core.errors import Problem
from core.store import key_values, trace
from core.store.database import Database
from core.store.trace import Entry
from tests.processes import ROOT

MIGRATE = """
import sys, alembic.command
from core.store.database import Database
database = Database(sys.argv[1])
print(flush=True)
input()
database.migrate()
"""


def test_several_processes_migrate_at_once(empty_url):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    starting = [subprocess.Popen([sys.executable, "-c", MIGRATE, empty_url], cwd=ROOT, **pipes) for _ in range(3)]
    for process in starting:
        process.stdout.readline()
    for process in starting:
        process.stdin.write(b"\n")
    for process in starting:
        process.communicate()
    assert [process.returncode for process in starting] == [0, 0, 0]
    assert len(Database(empty_url).read(lambda tx: tx.all("SELECT * FROM alembic_version"))) == 1


def test_a_database_from_a_newer_version_is_refused(database):
    database.write(lambda tx: tx.run("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(Problem, match="DATABASE_TOO_NEW"):
        database.migrate()


def test_a_write_that_fails_is_undone_and_spares_those_beside_it(database):
    def work(tx, number):
        key_values.put(tx, str(number), number)
        if number % 3 == 0:
            raise ValueError(number)
        return number

    with ThreadPoolExecutor(10) as pool:
        futures = [pool.submit(database.write, work, number) for number in range(60)]
    kept = [number if number % 3 else None for number in range(60)]
    assert [None if future.exception() else future.result() for future in futures] == kept
    assert [database.read(key_values.get, str(number)) for number in range(60)] == kept


@pytest.mark.parametrize("empty_url", ["postgresql"], indirect=True)
def test_the_loser_of_a_deadlock_runs_again(database):
    both_hold_one, attempts = threading.Barrier(2), []

    def work(tx, first, second):
        attempts.append(first)
        key_values.put(tx, first, first)
        if attempts.count(first) == 1:
            both_hold_one.wait(10)
        key_values.put(tx, second, first)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda names: database.write(work, *names), ["ab", "ba"]))
    assert len(attempts) == 3
    assert database.read(key_values.get, "a") == database.read(key_values.get, "b") == attempts[-1]


def test_a_nul_is_dropped_from_any_text(database):
    database.write(trace.add, 1, Entry("note", "a\0b", "w\0"))
    assert [(entry.text, entry.worker) for entry in database.read(trace.of_run, 1)] == [("ab", "w")]
    assert database.read(key_values.get, "\0") is None
