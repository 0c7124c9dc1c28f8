import threading
from queue import SimpleQueue

from core.github.watchdog import TICK, Watchdog


def test_only_a_block_that_overruns_is_cut_off():
    watchdog = Watchdog()
    ended_in_time, patient, overdue = threading.Event(), threading.Event(), threading.Event()
    with watchdog.deadline(TICK, ended_in_time.set):
        pass
    with watchdog.deadline(600, patient.set), watchdog.deadline(2 * TICK, overdue.set):
        assert overdue.wait(10)
    assert not ended_in_time.is_set() and not patient.is_set()


def test_its_thread_ends_when_idle_and_comes_back():
    watchdog = Watchdog()
    threads = SimpleQueue()
    for _ in range(2):
        with watchdog.deadline(0, lambda: threads.put(threading.current_thread())):
            thread = threads.get(timeout=10)
        thread.join(10)
        assert not thread.is_alive()
