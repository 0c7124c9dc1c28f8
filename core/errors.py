"""The ways in which a step stops early."""


class Problem(Exception):
    """A failure that trying again will not mend, with a stable code and words that a person or a model can act on.

    `cause` and `fix` are Markdown sentences. Names from outside go in code spans, and no secret goes in at all.
    """

    def __init__(self, code: str, cause: str, fix: str) -> None:
        super().__init__(code, cause, fix)
        self.code = code
        self.cause = cause
        self.fix = fix

    def __str__(self) -> str:
        return f"{self.code}: {self.cause} {self.fix}"

    @property
    def markdown(self) -> str:
        """As a reply shows it."""
        if "\n" in self.fix:  # after a list, the code would seem to belong to its last item
            return f"{self.cause} (`{self.code}`) {self.fix}"
        return f"{self.cause} {self.fix} (`{self.code}`)"


class RetryLater(Exception):
    """Nothing is wrong with the job, but it cannot go on yet. It is rescheduled, and no worker sleeps."""

    def __init__(self, seconds: float, why: str) -> None:
        super().__init__(why)
        self.seconds = seconds


class Paced(RetryLater):
    """The installation has made as many writes as its pace allows for now."""


class RateLimited(RetryLater):
    """One of GitHub's limits is spent. The refused call had no effect."""

    def __init__(self, seconds: float, why: str, whole_installation: bool = True) -> None:
        super().__init__(seconds, why)
        self.whole_installation = whole_installation  # False for a limit that most calls do not count against


class Unavailable(Exception):
    """A time-out, a broken connection or a 5xx. A write that ends so may or may not have happened."""


class StoreUnavailable(Unavailable):
    """The disk is full, or the database cannot be reached."""


class Unreachable(Unavailable):
    """No connection could be made, so nothing was sent."""
