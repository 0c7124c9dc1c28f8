"""The threads and people that a request names."""

import re

# `@login`, unless it is part of an email address, a URL or code, or names a team, as `@org/team` does.
_PERSON = re.compile(r"(?<![A-Za-z0-9@/.`=-])@([A-Za-z0-9](?:[A-Za-z0-9-]|_(?=[A-Za-z0-9]))*+)(?!/\w|\.\w|@)")


def named_numbers(text: str, repo: str) -> frozenset[int]:
    """The issues and pull requests of `repo` ("owner/name") that a request names."""
    number = r"([1-9]\d{0,9})(?![\w-]|\.\d)"
    repo = re.escape(repo)
    thread_url = rf"https?://(?:[\w-]+\.)*(?:github|ghe|git)\.[\w.:-]+/{repo}/(?:issues|pull|discussions)/{number}\S*"
    # A link's text and any other address are matched only to pass over them: a link names where it leads.
    passed_over = r"\[[^\[\]]*\](?=\(http)|https?://\S+"
    with_repo = rf"(?<![\w./-]){repo}#{number}"
    # `#12`, `GH-12` or "issue 12"
    short = rf"(?:(?<![\w/&#-])(?:#|gh-)|\b(?:issue|pr|pull request|pull)\s+(?:number\s+)?#?){number}"
    not_in_another_repo = rf"(?!\s+(?:in|of|on|from)\s+(?!{repo}(?![\w-]))[\w.-]+/[\w.-])"
    pattern = "|".join([thread_url, passed_over, with_repo, short + not_in_another_repo])
    matches = re.finditer(pattern, text, re.IGNORECASE | re.ASCII)
    return frozenset(int(match[match.lastindex]) for match in matches if match.lastindex)


def named_people(text: str) -> frozenset[str]:
    """The logins that a request mentions, in lower case. A team is no person."""
    return frozenset(login.lower() for login in _PERSON.findall(text))


def without_leading_mention(text: str, handle: str | None = None) -> str:
    """A request from the config or the terminal may start as a comment would. With no `handle`, any name counts."""
    name = re.escape(handle) if handle else r"[\w-]+"
    return re.sub(rf"\A@{name}(?:\[bot\])?(?![\w/-])[,:]?\s*", "", text.strip(), flags=re.IGNORECASE)
