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
# The first character of a slash command, or of a well-known one with another sign, such as `.deploy` or `!build`.
COMMAND_SIGN = (
    r"/(?=[a-z])|[.!](?=(?:deploy|noop|lock|unlock|rollback|build|rebuild|test|retest|bench|benchmark|merge|release"
    r"|publish|approve|rebase|backport|run|rerun|ci|take)(?![\w(/-]|\.\w))"
)
SLASH_COMMAND = re.compile(rf"^(?={COMMAND_SIGN})", re.I | re.M | re.A)
# The same up to its sign, at any indent. A path such as `/usr/bin` is none.
INDENTED_COMMAND_SIGN = re.compile(rf"^[ \t]*+(?:{COMMAND_SIGN})(?=[\w-]++(?!\S))", re.I | re.M | re.A)
# Orders in bare words at the start of a line: those of bors, Jenkins, Buildkite, Zuul and review assigners.
_BARE_ORDER = re.compile(
    r"""^[ \t]*+(?P<order>
        bors:?[ \t]++(?:r[+=-]|d[+=]|p=|(?:merge|try|retry|cancel|delegate|single|priority|ping)\b)
      | (?:(?:jenkins|buildkite)[,:]?[ \t]++)?
        (?:(?:ok|okay)[ ]to[ ]test|add[ ]to[ ](?:white|allow)list|(?:re)?(?:test|build)[ ]this(?=[ ]please|[ .!]*+$))\b
      | jenkins[,:]?[ \t]++(?:(?:re)?test|(?:re)?build|run|retry)\b
      | (?:recheck|reverify)(?=[ \t]*+$)
      | r\?(?=[ \t]*+[@\w])
    )""",
    re.I | re.M | re.X,
)


def is_named_like_a_bot(login: str) -> bool:
    return bool(_BOT_NAME.fullmatch(login))


def orders_to_bots(text: str) -> dict[int, str]:
    """For each order such as `@bors r+`: the position of its `@`, and the bot's name.

    Bots read a comment's raw text, so an order inside code counts too.
    """
    return {order.start(): (order["known"] or order["app"]).lower() for order in _ORDER.finditer(text)}


def bare_orders(text: str) -> dict[int, str]:
    """For each order such as `bors r+` or `ok to test`: its position, and its words in a form that no login has."""
    return {found.start("order"): f"({found['order'].lower()})" for found in _BARE_ORDER.finditer(text)}
