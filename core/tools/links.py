"""Which links outside the repository a post may hold: those that the requester typed, and those in the config."""

from collections.abc import Iterator
from typing import Any

from core.domain.config import Config
from core.domain.request import Request
from core.domain.roles import Role
from core.text.inert import links_in


def trusted_links(request: Request, config: Config) -> set[str]:
    """A request's text holds no quotation, and a link that it shows as code was not meant as one."""
    links = links_in(request.text) if is_a_maintainers(request) else set()
    for text in _texts(config.model_dump(exclude_defaults=True)):
        links |= links_in(" ".join(text.replace("`", " ").split()))  # a config is not Markdown
    return links


def is_a_maintainers(request: Request) -> bool:
    """Whether its words carry authority of their own. Under a grant only the config's do."""
    return request.grant is None and (request.role >= Role.TRIAGE or request.source.kind == "terminal")


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)
