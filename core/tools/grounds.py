"""What a waiting write rests on. One function reads it for the approver and at the click, and one compares the two."""

from collections.abc import Iterable, Sequence
from hashlib import sha256
from typing import Any

from core.domain.orders import REMINDER, subject_of
from core.parallel import parallel
from core.text.outbound import code
from core.text.secrets import redact
from core.tools.context import Context
from core.tools.declare import Ground, Plan, Write
from core.tools.moved_head import has_head_moved
from core.tools.order_grounds import for_order
from core.tools.show import names


def read_grounds(tool: Write, plan: Plan, context: Context, at_click: bool = False) -> list[Ground]:
    """Those that every write has, and the tool's own."""
    if plan.when and subject_of(plan) == REMINDER:  # it is wanted whatever becomes of the thread
        return []
    common, own = parallel(
        lambda: _pull_request(context, plan.target, at_click), lambda: list(tool.grounds(context, plan.pins))
    )
    grounds = for_order(context, plan, [*common, *own]) if plan.when else [*common, *own]
    return [_as_stored(ground) for ground in grounds]


def differences(shown: Sequence[Ground], now: Sequence[Ground]) -> list[str]:
    """A sentence for each new objection, and for each fact that has changed. The approval holds if there is none."""
    accepted = {ground.name for ground in shown if ground.against}
    found = [ground.text for ground in now if ground.against and ground.name not in accepted]
    current = {ground.name: ground for ground in now}
    for fact in shown:
        if fact.against or fact.value is None:
            continue
        later = current.get(fact.name)
        if later and later.value != fact.value and later.if_changed:
            found.append(later.if_changed)
        elif later is None or later.value != fact.value:
            found.append(f"This no longer holds: {fact.text}")
            if later and later.text != fact.text:
                found.append(f"Now: {later.text}")
    return list(dict.fromkeys(found))


def fingerprint(text: str | None) -> str:
    """A value for text that is too long, or too private, to keep."""
    return sha256((text or "").encode()).hexdigest()


def unedited(name: str, text: str | None, subject: str) -> Ground:
    return Ground(
        name=name,
        value=fingerprint(text),
        text=f"Nobody has edited {subject} since this was proposed.",
        if_changed=f"Someone has edited {subject} since this was proposed.",
    )


def text_grounds(item: dict[str, Any], title: str | None, body: str | None) -> Iterable[Ground]:
    """What a new title or body would overwrite."""
    if title is not None:
        text = f"The title of #{item['number']} is {names([item['title']])}."
        yield Ground(name="title", value=fingerprint(item["title"]), text=text)
    if body is not None:
        yield unedited("body", item.get("body"), f"the body of #{item['number']}")


def find_pull(context: Context, number: int) -> Any:
    return context.api.find("pulls/{}", number)


def _pull_request(context: Context, target: int | None, at_click: bool) -> list[Ground]:
    """Whatever is approved on a pull request is approved for the code that it had then."""
    thread = context.request.thread
    if target is None or (thread and thread.number == target and thread.kind != "pull"):
        return []
    pull = context.once(find_pull, target)
    if pull is None:
        return []
    head = pull["head"]["sha"]
    base = pull["base"]["ref"]
    pushed = f"Someone has pushed to #{target} since, and its head is now {head[:7]}."
    grounds = [
        Ground(name="head", value=head, text=f"The head of #{target} is {head}.", if_changed=pushed),
        Ground(name="base", value=base, text=f"The base of #{target} is {code(base)}."),
    ]
    if not at_click and has_head_moved(context, pull):  # at the click, the head itself is compared
        grounds.append(Ground(name="moved", text="The head moved after the request was written.", against=True))
    return grounds


def _as_stored(ground: Ground) -> Ground:
    """Values are compared as the journal gives them back, where a tuple is a list."""
    stored = Ground.read(ground.json())
    stored.text = redact(stored.text)
    return stored
