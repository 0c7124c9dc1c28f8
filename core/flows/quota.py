"""Work that nobody is waiting for leaves the end of an installation's hourly quota to people."""

from core.errors import RetryLater
from core.run import Run

CALLS_LEFT_TO_PEOPLE = 500
_WAIT_FOR_QUOTA = 300  # seconds


def leave_calls_to_people(run: Run) -> None:
    """Writes are paced where they are made. This holds back a flood of runs that only read."""

    def is_low() -> bool:
        left = run.services.app.quota.get(run.request.repository.installation)
        return left is not None and left < CALLS_LEFT_TO_PEOPLE

    if is_low():
        run.repo.api.get("")  # any answer tells whether the quota has been refilled
        if is_low():
            raise RetryLater(_WAIT_FOR_QUOTA, "The rest of the hourly quota is left to people")
