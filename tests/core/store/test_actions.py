"""The journal of writes, on both databases."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

from core.domain.writes import Decision
from core.store import actions, runs
from core.store.actions import Action
from tests.core.store.test_own_writes import PLANS, REQUEST


def test_a_write_does_not_begin_while_a_cancel_is_looking_at_it(database):
    action = Action(batch="", plan=PLANS[0], decision=Decision(verdict="run", reason=""), state="ready")
    database.write(runs.save, 1, "command", REQUEST, 0)
    database.write(actions.add, 1, [action])
    has_the_lock = threading.Event()

    def cancel(tx):
        runs.lock(tx, 1)
        has_the_lock.set()
        time.sleep(0.2)
        actions.cancel(tx, 1, action, by_run=2)

    with ThreadPoolExecutor() as pool:
        cancelling = pool.submit(database.write, cancel)
        assert has_the_lock.wait(10)
        has_begun = database.write(actions.begin, 1, action, 100)
        cancelling.result()
    assert not has_begun and database.read(actions.of_run, 1)[0].state == "cancelled"
