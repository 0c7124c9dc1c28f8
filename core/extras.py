"""The optional parts of an install, and what to tell someone who lacks one."""

from functools import cache
from importlib.util import find_spec
from typing import Literal

from core.errors import Problem

Extra = Literal["learn", "cluster"]

# What each extra in pyproject.toml brings, by the names under which it is imported.
_MODULES: dict[Extra, list[str]] = {
    "learn": ["huggingface_hub", "numpy", "onnxruntime", "scipy", "sklearn", "tokenizers"],
    "cluster": ["psycopg", "redis"],
}


@cache
def installed(extra: Extra) -> bool:
    """Nothing is imported to find out."""
    return all(find_spec(module) for module in _MODULES[extra])


def require(extra: Extra, feature: str) -> None:
    if not installed(extra):
        raise missing(extra, feature)


def missing(extra: Extra, feature: str) -> Problem:
    """`feature` is the subject of a sentence, such as "PostgreSQL"."""
    cause = f"{feature} needs the extra `{extra}`, which is not installed."
    fix = f'Run `pip install ".[{extra}]"` in Countersign\'s source folder, and start Countersign again.'
    return Problem("MISSING_EXTRA", cause, fix)
