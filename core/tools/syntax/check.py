"""Which faults of syntax refuse an edit, and which are only pointed out to its approver."""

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
from core.tools.file_kinds import FileKind, kind_of
from core.tools.show import names

log = structlog.get_logger()

LANGUAGES = {".py": "Python", ".pyi": "Python", ".json": "JSON", ".yml": "YAML", ".yaml": "YAML", ".toml": "TOML"}
PATIENCE = 10.0  # seconds, for all the files of one call

_PARSERS = Path(__file__).with_name("parsers.py")
_TEMPLATE_PATH = re.compile(r"\{\{|(?:^|/)templates?/", re.IGNORECASE)
_TEMPLATE_TAG = re.compile(r"(?<!\$)\{\{|\{%|<%")  # `${{ }}` is plain YAML
_JSON_COMMENT = re.compile(r"(?:^|\s)/[/*]")
_FIXTURE_FOLDER = re.compile(r"(?:^|/)_*(?:fixtures?|(?:test[_-]?)?data|cases|inputs?|samples|resources)_*/", re.I)
_SAYS_BROKEN = re.compile(r"(?<![a-z])(?:invalid|malformed|broken|bad|corrupt(?:ed)?|syntax[_-]?error)(?![a-z])", re.I)
_PYTHON_TEST = re.compile(r"(?:^|/)test_[^/]*\.py$|_test\.py$")


def check_syntax(changes: Iterable[Change]) -> list[str]:
    """Warnings for the approver. Raises a Problem for a file that should parse and does not."""
    written = [change for change in changes if change.after is not None and _language(change.path)]
    written.sort(key=lambda change: len(change.after or ""))  # if time runs out, it does so on the largest
    warnings = []
    for change, fault in zip(written, _faults(written), strict=True):
        name = names([change.path or ""])
        language = _language(change.path)
        if fault is None:
            warnings.append(f"⚠️ The syntax of {name} could not be checked in the time and memory allowed.")
        elif fault and _text_before(change):
            cause = f"After these edits, {name} is no longer valid {language}: {code(fault)}."
            raise invalid(cause, "Correct the edits and call again.")
        elif fault and _may_be_meant(change):
            warnings.append(f"⚠️ {name} is not valid {language}: {code(fault)}. Check that this is meant.")
        elif fault:
            cause = f"After these edits, {name} is not valid {language}: {code(fault)}."
            raise invalid(cause, "Correct it. A test's input that is meant to be broken goes in a folder `fixtures`.")
    return warnings


def _language(path: str | None) -> str | None:
    return LANGUAGES.get(PurePosixPath(path or "").suffix.lower())


def _text_before(change: Change) -> str | None:
    """None if the file is as good as new: it was empty, or in another language."""
    if change.before and _language(change.origin) == _language(change.path):
        return change.before
    return None


def _may_be_meant(change: Change) -> bool:
    """Whether a new file looks like a template, JSON with comments, or a test's broken input."""
    path = change.path or ""
    text = change.after or ""
    language = _language(path)
    # Python's own strings often hold what looks like a tag.
    if _TEMPLATE_TAG.search(text) and (language != "Python" or _TEMPLATE_PATH.search(path)):
        return True
    if language == "JSON" and _JSON_COMMENT.search(text):
        return True
    if "fixtures" in PurePosixPath(path).parts:
        return True
    is_for_tests = kind_of(path) is FileKind.TEST and not _PYTHON_TEST.search(path)
    return is_for_tests and bool(_FIXTURE_FOLDER.search(path) or _SAYS_BROKEN.search(path))


def _faults(changes: list[Change]) -> list[str | None]:
    """For each file, the fault that it has gained, if any. None if that could not be told.

    They are parsed in another process, since a hostile file can make a parser very slow, or use up memory.
    """
    if not changes:
        return []
    files = json.dumps([[_language(change.path), _text_before(change), change.after] for change in changes])
    command = [sys.executable, "-P", "-W", "ignore", str(_PARSERS)]
    try:
        output = subprocess.run(command, input=files.encode(), capture_output=True, timeout=PATIENCE).stdout
    except subprocess.TimeoutExpired as timeout:
        output = timeout.stdout or b""
    except OSError:
        output = b""
    *whole_lines, _ = output.split(b"\n")
    faults = [json.loads(line) for line in whole_lines]
    unanswered = changes[len(faults) :]
    if unanswered:
        log.warning("syntax_not_checked", files=len(unanswered))
    return faults + [None for _ in unanswered]
