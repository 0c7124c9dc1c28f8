"""Budgets. A call's likely cost is charged before it is made, so parallel workers and crashes cannot overspend."""

import time
from dataclasses import dataclass

from core.errors import Problem
from core.models.chat import Cost
from core.run import Run
from core.store import runs, spend
from core.store.database import Tx

EXCEEDED = "BUDGET_EXCEEDED"


@dataclass(frozen=True)
class Reservation:
    run: Run
    day: str
    cost: Cost
    seconds_left: float
    left: Cost  # under the tightest limits, once this is charged

    def settle(self, tx: Tx, actual: Cost, turns: int = 0) -> None:
        _charge(tx, self.run, self.day, turns, actual - self.cost)


def reserve(run: Run, estimate: Cost, turns: int) -> Reservation:
    """Raises a Problem that names the limit, and then charges nothing."""
    limits = run.repo.config.budgets
    day = spend.today()

    def charge(tx: Tx, run_id: int) -> Reservation:
        runs.require_live(tx, run_id)
        totals = _charge(tx, run, day, turns, estimate)
        record = runs.get(tx, run_id)
        assert record is not None and record.deadline is not None
        for key, over, limit in (
            ("turns", record.turns > limits.turns, f"{limits.turns} model turns"),
            ("tokens", record.tokens > limits.tokens, f"{limits.tokens:,} tokens"),
            ("dollars", record.dollars > limits.dollars, f"${limits.dollars:.2f}"),
            ("seconds", time.time() >= record.deadline, f"{limits.seconds:g} seconds"),
        ):
            if over:
                fix = f"Ask for a smaller part, or {_raising(run, f'budgets.{key}')}."
                raise Problem(EXCEEDED, f"The run stopped at its limit of {limit}.", fix)
        dollars_left = limits.dollars - record.dollars
        for (_, whose, key, most), total in zip(_scopes(run), totals, strict=True):
            if total > most:
                cause = f"The run stopped at {whose} limit of ${most:.2f} a day."
                fix = f"Commands still work. Ask again after midnight UTC, or {_raising(run, key)}."
                raise Problem(EXCEEDED, cause, fix)
            dollars_left = min(dollars_left, most - total)
        left = Cost(limits.tokens - record.tokens, dollars_left)
        return Reservation(run, day, estimate, record.deadline - time.time(), left)

    return run.journal.write(charge)


def require_room(run: Run, cost: Cost) -> None:
    """Raises a Problem that names the limit, if the run could not spend this much more."""
    reservation = reserve(run, cost, turns=0)
    run.journal.write(lambda tx, run_id: reservation.settle(tx, Cost()))


def check_rate(run: Run) -> None:
    most = run.repo.config.budgets.requests_per_hour
    if (
        not run.request.grant
        and run.journal.read(spend.model_runs_before, run.request.sender, time.time() - 3600) >= most
    ):
        cause = f"You have reached your limit of requests that need a model: {most} an hour."
        fix = f"Commands still work. Ask again later, or {_raising(run, 'budgets.requests_per_hour')}."
        raise Problem(EXCEEDED, cause, fix)


def _raising(run: Run, key: str) -> str:
    """A repository can raise a budget only up to the operator's ceiling, which is where it starts."""
    section, name = key.split(".")
    if section == "budgets" and getattr(run.repo.config.budgets, name) < getattr(
        run.services.policy.ceilings.budgets, name
    ):
        return f"raise `{key}` in the config"
    return f"have the operator raise `ceilings.{key.removeprefix('ceilings.')}`"


def _scopes(run: Run) -> list[tuple[str, str, str, float]]:
    """The daily limits that bind this run: each one's key in the store, owner, config key and dollars.

    Strangers can set off automations, so those have limits of their own, and at most half of the deployment's.
    """
    limits = run.repo.config.budgets
    repository = run.request.repository.id
    overall = run.services.policy.ceilings.dollars_per_day
    everyone = ("all", "this deployment's", "ceilings.dollars_per_day", overall)
    if not run.request.grant:
        return [
            (f"people:{repository}", "this repository's", "budgets.dollars_per_day", limits.dollars_per_day),
            everyone,
        ]
    key = "budgets.automation_dollars_per_day"
    return [
        (f"automations:{repository}", "this repository's automations'", key, limits.automation_dollars_per_day),
        ("automations", "all automations'", "ceilings.dollars_per_day", overall / 2),
        everyone,
    ]


def _charge(tx: Tx, run: Run, day: str, turns: int, cost: Cost) -> list[float]:
    spend.add_to_run(tx, run.id, turns, cost.tokens, cost.dollars, run.repo.config.budgets.seconds)
    return [spend.add_to_day(tx, day, scope, cost.dollars) for scope, *_ in _scopes(run)]
