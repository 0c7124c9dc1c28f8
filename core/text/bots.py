"""Other bots, which take commands from comments and may trust the app's rights."""

import re

# Several of these have the accounts of ordinary users, so GitHub cannot say that they are bots.
_WELL_KNOWN = (
    "dependabot|dependabot-preview|renovate|renovatebot|renovate-bot|depfu|mergify|mergifyio|kodiakhq|bors|bors-ng"
    "|bors-servo|homu|rustbot|rust-timer|craterbot|k8s-ci-robot|openshift-ci|swift-ci|elasticmachine|ofborg"
    "|pytorchbot|pytorchmergebot|conda-forge-admin|juliaregistrator|meeseeksdev|meeseeksbox|miss-islington"
    "|all-contributors|allcontributors|github-actions|microsoft-github-policy-service|copilot|claude|codex|cursor"
    "|coderabbitai|gemini-cli|gemini-code-assist|greptileai|sourcery-ai"
)
# One of those, a login that ends in "bot", or one with a part such as "ci" or "automation".
_BOT_NAME = re.compile(rf"{_WELL_KNOWN}|.*bot\]?\d*|(?:.*[-_])?(?:bot|robot|ci|automation)(?:[-_].*)?", re.I)
# A mention of a bot with words after it on the same line.
_ORDER = re.compile(rf"@(?:(?P<known>{_WELL_KNOWN})|(?P<app>[\w-]{{1,50}}+)\[bot\])(?=[ \t:,]++[\w/])", re.I)
SLASH_COMMAND = re.compile(r"^(?=/[a-z])", re.I | re.M | re.A)


def is_named_like_a_bot(login: str) -> bool:
    return bool(_BOT_NAME.fullmatch(login))


def orders_to_bots(text: str) -> dict[int, str]:
    """For each order such as `@bors r+`: the position of its `@`, and the bot's name.

    Bots read a comment's raw text, so an order inside code counts too.
    """
    return {order.start(): (order["known"] or order["app"]).lower() for order in _ORDER.finditer(text)}
