"""Leases, order, fairness and pace, on both databases."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from core.domain.config import Pace
from core.errors import RateLimited
from core.store import jobs, pacing, posts, scheduler
from core.store.database import Tx
from core.store.jobs import NewJob


def add(database, count=1, name="job", **fields):
    database.write(lambda tx: [jobs.add(tx, NewJob(f"{name}:{n}", "mention", **fields)) for n in range(count)])


def take(database):
    return [job.id for job in database.write(scheduler.Turns(Pace()).take)]


def at_once(work, times=8):
    with ThreadPoolExecutor(times) as pool:
        return list(pool.map(lambda _: work(), range(times)))


def test_one_of_many_racers_adds_a_key_and_one_claims_the_job(database):
    assert sum(at_once(lambda: database.write(jobs.add, NewJob("same", "mention")))) == 1
    [job_id] = take(database)
    assert sum(map(bool, at_once(lambda: database.write(jobs.claim, job_id, "quick")))) == 1


def test_racing_relays_publish_each_job_once_and_keep_to_the_share(database):
    add(database, 50, installation=1)
    taken = [job_id for batch in at_once(lambda: take(database)) for job_id in batch]
    assert sorted(taken) == list(range(1, scheduler.SHARE + 1))


def test_a_thread_goes_in_order_but_urgent_jobs_skip_it(database):
    add(database, 2, thread="1#1")
    add(database, name="click", thread="1#1", lane="urgent")
    assert sorted(take(database)) == [1, 3]
    first = database.write(jobs.claim, 1, "quick")
    database.write(jobs.put_back, first, 60, error="Down")
    assert take(database) == []
    assert [job.id for job in database.read(jobs.unopened, "1#1", 3)] in ([1, 2], [2, 1])
    database.write(jobs.drop, 1)
    assert take(database) == [2]


def test_every_installation_gets_a_turn_however_many_are_waiting(database):
    for installation in range(1, 41):
        add(database, 10, f"of {installation}", installation=installation)
    turns, served = scheduler.Turns(Pace()), Counter()
    for _ in range(10):
        database.write(turns.take)
        done = "UPDATE jobs SET state = 'done' WHERE state = 'queued' RETURNING installation"
        served.update(installation for (installation,) in database.write(Tx.all, done))
    assert served == dict.fromkeys(range(1, 41), scheduler.SHARE)


def test_the_sweeper_takes_back_lost_ids_and_fences_the_old_holder(database):
    add(database, 2)
    assert take(database) == [1, 2]
    old = database.write(jobs.claim, 1, "quick")
    assert database.write(jobs.sweep) == 0
    database.write(lambda tx: tx.run("UPDATE jobs SET due_at = 0"))
    assert database.write(jobs.sweep) == 2
    assert take(database) == [1, 2]
    new = database.write(jobs.claim, 1, "quick")
    with pytest.raises(jobs.LeaseLost):
        database.write(jobs.hold, old)
    assert not database.write(jobs.finish, old)
    assert new.failures == 1 and database.write(jobs.finish, new)
    database.write(jobs.unqueue, 2)
    assert take(database) == [2]
    assert database.write(jobs.sweep, everything=True) == 1


def test_a_burst_is_shared_by_all_workers_and_clicks_have_their_own(database):
    pace = Pace(per_second=0.001, burst=3)
    assert at_once(lambda: database.write(pacing.charge, 7, pace, "person")).count(0) == 3
    assert at_once(lambda: database.write(pacing.charge, 7, pace, "decision")).count(0) == 3
    assert database.write(pacing.charge, 8, pace, "person") == 0


def test_a_rate_limit_holds_back_one_installation_and_a_shorter_one_does_not_lift_it(database):
    add(database, name="limited", installation=7)
    add(database, name="free", installation=8)
    database.write(pacing.pause, 7, RateLimited(1000, ""))
    database.write(pacing.pause, 7, RateLimited(0, ""))
    assert take(database) == [2]
    assert database.write(pacing.charge, 7, Pace(), "decision") > 0


def test_a_post_that_another_job_took_over_is_neither_sent_nor_forgotten_by_the_first(database):
    first = database.write(posts.begin, 1, "reply", None)
    assert database.write(posts.begin, 1, "reply", None) is None
    second = database.write(posts.begin, 1, "reply", first)
    assert database.write(posts.begin, 1, "reply", first) is None
    database.write(posts.forget, 1, "reply", first)
    assert database.read(posts.of_run, 1) == {"reply": second}


def test_a_process_that_keeps_restarting_does_not_use_up_a_job_s_tries(database):
    add(database)
    for _ in range(20):
        for job_id in take(database):
            database.write(jobs.claim, job_id, "quick")
        database.write(jobs.sweep, everything=True)
    assert 4 <= database.read(jobs.get, 1).failures < 8


def test_a_retry_in_the_middle_of_a_backlog_that_waits_is_taken_when_it_is_due(database):
    add(database, 300, "before", installation=1, delay=60)
    add(database, name="due", installation=1)
    add(database, 300, "after", installation=1, delay=60)
    assert take(database) == [301]


@pytest.mark.parametrize("how", ["hand_over", "wake", "retry", "sweep"])
def test_a_job_that_comes_back_is_found_behind_a_backlog_that_one_job_holds_up(database, how):
    add(database, name="first", installation=1, thread="held", delay=60)
    add(database, 300, "behind", installation=1, thread="held")
    add(database, name="other", installation=1)
    [job_id] = take(database)
    job = database.write(jobs.claim, job_id, "quick")
    if how == "hand_over":
        database.write(jobs.hand_over, job, jobs.NextStep("next", "quick"))
    elif how == "wake":
        database.write(jobs.park, job)
        database.write(jobs.wake, job_id)
    elif how == "retry":
        database.write(jobs.finish, job, "It broke")
        database.write(jobs.retry, job_id)
    else:
        database.write(jobs.sweep, True)
    assert take(database) == [job_id]


def test_every_lane_is_served(database):
    for lane in jobs.LANES:
        add(database, name=lane, lane=lane)
    assert sorted(job.lane for job in database.write(scheduler.Turns(None).take)) == sorted(jobs.LANES)


@pytest.mark.parametrize("empty_url", ["sqlite"], indirect=True)
def test_a_backlog_that_waits_for_retries_is_not_read_through(database):
    def steps_to_take(tx):
        steps = []
        driver = tx.connection.connection.driver_connection
        driver.set_progress_handler(lambda: steps.append(1), 100)
        assert scheduler.Turns(Pace()).take(tx) == []
        driver.set_progress_handler(None, 0)
        return len(steps)

    add(database, 600, installation=1, delay=60)
    few = database.write(steps_to_take)
    add(database, 6000, "more", installation=1, delay=60)
    assert database.write(steps_to_take) <= few + 2
    add(database, name="new", installation=1)
    assert take(database) == [6601]
