"""Budgets. A call's likely cost is charged before it is made, so parallel workers and crashes cannot overspend."""

import time
from dataclasses import dataclass

from core.errors import Problem
from core.models.costs import Cost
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


@dataclass(frozen=True)
class _DailyLimit:
    scope: str  # under which the day's spend is stored
    whose: str  # as the reply names it
    setting: str  # that raises it
    dollars: float


def reserve(run: Run, estimate: Cost, turns: int) -> Reservation:
    """Raises a Problem that names the limit, and then charges nothing."""
    limits = run.repo.config.budgets
    day = spend.today()

    def charge(tx: Tx, run_id: int) -> Reservation:
        runs.require_live(tx, run_id)
        totals = _charge(tx, run, day, turns, estimate)
        record = runs.get(tx, run_id)
        assert record is not None and record.deadline is not None
        _check_run_limits(run, record, record.deadline)
        dollars_left = limits.dollars - record.dollars
        for limit, total in zip(_daily_limits(run), totals, strict=True):
            if total > limit.dollars:
                cause = f"The run stopped at {limit.whose} limit of ${limit.dollars:.2f} a day."
                fix = f"Commands still work. Ask again after midnight UTC, or {_how_to_raise(run, limit.setting)}."
                raise Problem(EXCEEDED, cause, fix)
            dollars_left = min(dollars_left, limit.dollars - total)
        left = Cost(limits.tokens - record.tokens, dollars_left)
        return Reservation(run, day, estimate, record.deadline - time.time(), left)

    return run.journal.write(charge)


def _check_run_limits(run: Run, record: runs.Record, deadline: float) -> None:
    limits = run.repo.config.budgets

    def exceeded(name: str, limit: str) -> Problem:
        fix = f"Ask for a smaller part, or {_how_to_raise(run, f'budgets.{name}')}."
        return Problem(EXCEEDED, f"The run stopped at its limit of {limit}.", fix)

    if record.turns > limits.turns:
        raise exceeded("turns", f"{limits.turns} model turns")
    if record.tokens > limits.tokens:
        raise exceeded("tokens", f"{limits.tokens:,} tokens")
    if record.dollars > limits.dollars:
        raise exceeded("dollars", f"${limits.dollars:.2f}")
    if time.time() >= deadline:
        raise exceeded("seconds", f"{limits.seconds:g} seconds")


def require_room(run: Run, cost: Cost) -> None:
    """Raises a Problem that names the limit, if the run could not spend this much more."""
    reservation = reserve(run, cost, turns=0)
    run.journal.write(lambda tx, run_id: reservation.settle(tx, Cost()))


def check_rate(run: Run) -> None:
    """Hold a person to their model requests an hour. Automations are counted when their jobs are stored."""
    if run.request.is_automation:
        return
    most = run.repo.config.budgets.requests_per_hour
    in_last_hour = run.journal.read(spend.model_runs_before, run.request.sender, time.time() - 3600)
    if in_last_hour >= most:
        cause = f"You have reached your limit of requests that need a model: {most} an hour."
        fix = f"Commands still work. Ask again later, or {_how_to_raise(run, 'budgets.requests_per_hour')}."
        raise Problem(EXCEEDED, cause, fix)


def _how_to_raise(run: Run, setting: str) -> str:
    """A repository can raise a budget only up to the operator's ceiling, which is where it starts."""
    section, name = setting.split(".")
    if section == "ceilings":
        return f"have the operator raise `{setting}`"
    own = getattr(run.repo.config.budgets, name)
    ceiling = getattr(run.services.policy.ceilings.budgets, name)
    if own < ceiling:
        return f"raise `{setting}` in the config"
    return f"have the operator raise `ceilings.{setting}`"


def _daily_limits(run: Run) -> list[_DailyLimit]:
    """Strangers can set off automations, so those have limits of their own, and at most half of the deployment's."""
    budgets = run.repo.config.budgets
    repository_id = run.request.repository.id
    ceiling = run.services.policy.ceilings.dollars_per_day
    deployment = _DailyLimit("all", "this deployment's", "ceilings.dollars_per_day", ceiling)
    if not run.request.is_automation:
        people = _DailyLimit(
            f"people:{repository_id}", "this repository's", "budgets.dollars_per_day", budgets.dollars_per_day
        )
        return [people, deployment]
    own_automations = _DailyLimit(
        f"automations:{repository_id}",
        "this repository's automations'",
        "budgets.automation_dollars_per_day",
        budgets.automation_dollars_per_day,
    )
    all_automations = _DailyLimit("automations", "all automations'", "ceilings.dollars_per_day", ceiling / 2)
    return [own_automations, all_automations, deployment]


def _charge(tx: Tx, run: Run, day: str, turns: int, cost: Cost) -> list[float]:
    """Add to the run's spend and the day's. Returns the day's new total under each of the daily limits."""
    spend.add_to_run(tx, run.id, turns, cost.tokens, cost.dollars, run.repo.config.budgets.seconds)
    totals = []
    for limit in _daily_limits(run):
        totals.append(spend.add_to_day(tx, day, limit.scope, cost.dollars))
    return totals
