"""The threads and people that a request names."""

import re

_PERSON = re.compile(r"(?<![A-Za-z0-9@/.`=-])@([A-Za-z0-9](?:[A-Za-z0-9-]|_(?=[A-Za-z0-9]))*+)(?!/\w|\.\w|@)")


def named_numbers(text: str, repo: str) -> frozenset[int]:
    """The issues and pull requests of `repo` ("owner/name") that a request names."""
    number = r"([1-9]\d{0,9})(?![\w-]|\.\d)"
    pattern = (
        rf"https?://(?:[\w-]+\.)*(?:github|ghe|git)\.[\w.:-]+/{re.escape(repo)}/(?:issues|pull|discussions)/{number}\S*"
        rf"|\[[^\[\]]*\](?=\(http)|https?://\S+"  # a link names where it leads, whatever its text says
        rf"|(?<![\w./-]){re.escape(repo)}#{number}"
        rf"|(?:(?<![\w/&#-])(?:#|gh-)|\b(?:issue|pr|pull request|pull)\s+(?:number\s+)?#?){number}"
        rf"(?!\s+(?:in|of|on|from)\s+(?!{re.escape(repo)}(?![\w-]))[\w.-]+/[\w.-])"
    )
    return frozenset(int(n) for found in re.findall(pattern, text, re.I | re.A) for n in found if n)


def named_people(text: str) -> frozenset[str]:
    """The logins that a request mentions, in lower case. A team is no person."""
    return frozenset(login.lower() for login in _PERSON.findall(text))
