"""Patterns for titles and labels. Only `*` is special, since brackets and question marks are common in both."""

from fnmatch import fnmatchcase

from core.text.expressions import occurs_in


def fits(pattern: str, text: str) -> bool:
    """Whether the whole text fits, in any case."""
    plain = pattern.casefold().replace("[", "[[]").replace("?", "[?]")
    return fnmatchcase(text.casefold(), plain)


def expression_in(pattern: str) -> str | None:
    """The regular expression, if the pattern is one between slashes."""
    is_enclosed = len(pattern) > 2 and pattern.startswith("/") and pattern.endswith("/")
    return pattern[1:-1] if is_enclosed else None


def fits_title(pattern: str, title: str) -> bool:
    """Plain text may stand anywhere in the title. A title on which an expression takes too long does not fit."""
    expression = expression_in(pattern)
    if expression is None:
        return fits(pattern if "*" in pattern else f"*{pattern}*", title)
    try:
        return occurs_in(expression, title, any_case=True)
    except TimeoutError:
        return False
