"""Webhooks that bring a standing order's next look forward. None is needed, so none is stored or fetched again."""

from contextlib import suppress

from core.domain.orders import REMINDER
from core.errors import StoreUnavailable
from core.github.payloads import Id, Numbered, Part, Text, User
from core.services import Services
from core.store import orders
from core.store.database import Tx

# By event, the actions that can meet a condition or disarm an order.
HURRYING = {
    "check_run": {"completed"},
    "check_suite": {"completed"},
    "status": {""},
    "workflow_run": {"completed", "in_progress"},  # a re-run that no look saw would fail again in silence
    "issues": {"closed", "edited", "labeled", "milestoned", "unlabeled"},
    "issue_comment": {"created", "deleted"},
    "pull_request": {"closed", "converted_to_draft", "dequeued", "edited", "labeled", "synchronize", "unlabeled"},
    "pull_request_review": {"dismissed", "submitted"},
    "pull_request_review_comment": {"created"},
}
_AFTER_A_REQUEST = 10  # seconds. A comment that asks the app for something, such as `cancel`, is answered first.


class _Commit(Part):
    head_sha: Text = ""
    app: Numbered | None = None


class _Comment(Part):
    body: Text = ""


class _Repository(Part):
    id: Id = 0


class _News(Part):
    """Enough of a delivery to tell which thread or commit it is about."""

    action: Text = ""
    sender: User | None = None
    repository: _Repository | None = None
    issue: Numbered | None = None
    pull_request: Numbered | None = None
    comment: _Comment | None = None
    check_run: _Commit | None = None
    check_suite: _Commit | None = None
    workflow_run: _Commit | None = None
    sha: Text = ""


def hurry_orders(services: Services, body: bytes) -> None:
    """Raises Malformed."""
    news = _News.read(body)
    if news.repository is None or _is_own_post(services, news):
        return
    is_request = news.action == "created" and news.comment and services.mention in news.comment.body.lower()
    with suppress(StoreUnavailable):
        for order in services.database.read(_concerned, news.repository.id, news):
            services.database.write(orders.hurry, order, _AFTER_A_REQUEST if is_request else 0)
            services.wake_relay()


def _is_own_post(services: Services, news: _News) -> bool:
    if news.comment:
        return news.sender is not None and news.sender.login == services.login
    check = news.check_run or news.check_suite
    return check is not None and check.app is not None and check.app.id == services.identity.id


def _concerned(tx: Tx, repository_id: int, news: _News) -> list[orders.Order]:
    if thread := news.issue or news.pull_request:
        on_the_thread = orders.live_on(tx, repository_id, thread.number)
        has_closed = news.action == "closed"
        return [
            order for order in on_the_thread if order.subject != REMINDER and (order.kind != "merged" or has_closed)
        ]
    commit = news.check_run or news.check_suite or news.workflow_run
    head = commit.head_sha if commit else news.sha
    return orders.live_at(tx, repository_id, head) if head else []
