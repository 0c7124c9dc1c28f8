"""Refuse an edit after which a file no longer parses, and a new file that does not."""

import json
import re
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

import structlog

from core.text.outbound import code
from core.tools.arguments import invalid
from core.tools.file_changes import Change

LANGUAGES = {".py": "Python", ".pyi": "Python", ".json": "JSON", ".yml": "YAML", ".yaml": "YAML", ".toml": "TOML"}
PATIENCE = 10.0  # seconds, for all the files of one call

_PARSERS = Path(__file__).with_name("parsers.py")
_TEMPLATE = re.compile(r"\{\{|\{%|<%")
_JSON_COMMENT = re.compile(r"(?:^|\s)/[/*]")
_MAY_BE_BROKEN = re.compile(r"fixture|test[_-]?data|invalid|malformed", re.IGNORECASE)  # by its path
_log = structlog.get_logger()


def require_valid_syntax(changes: Iterable[Change]) -> None:
    """An old file is held to it only if it parsed before, so that templates, dialects and newer syntax pass."""
    edited = [change for change in changes if _is_checked(change)]
    if not edited:
        return
    for change, fault in zip(edited, _faults(edited), strict=True):
        if fault:
            name = code(change.path or "")
            state = "no longer" if change.origin else "not"
            cause = f"After these edits, {name} is {state} valid {_language(change)}: {code(fault)}."
            raise invalid(cause, "Correct the edits and call again.")


def _is_checked(change: Change) -> bool:
    language = _language(change)
    if change.after is None or language is None:
        return False
    if change.origin:
        return bool(change.before)
    has_comments = language == "JSON" and _JSON_COMMENT.search(change.after)
    return not (has_comments or _TEMPLATE.search(change.after) or _MAY_BE_BROKEN.search(change.path or ""))


def _language(change: Change) -> str | None:
    """None also where a rename changes it."""
    before = LANGUAGES.get(PurePosixPath(change.origin or change.path or "").suffix.lower())
    after = LANGUAGES.get(PurePosixPath(change.path or "").suffix.lower())
    return after if before == after else None


def _faults(edited: list[Change]) -> list[str]:
    """In a process of its own, since a hostile file can make any of these parsers very slow, or use up memory."""
    files = json.dumps([[_language(change), change.before, change.after] for change in edited])
    command = [sys.executable, "-P", "-W", "ignore", str(_PARSERS)]
    try:
        answer = subprocess.run(command, input=files, capture_output=True, text=True, timeout=PATIENCE, check=True)
        faults: list[str] = json.loads(answer.stdout)
    except (subprocess.SubprocessError, OSError, ValueError) as error:
        _log.warning("syntax_not_checked", cause=type(error).__name__)
        return ["" for _ in edited]
    return faults
