"""Recognises credentials by their shape, so that none is posted, logged, stored or shown to a model."""

import re
import string

REDACTED = "[redacted]"

# Each shape starts at a word's start with a fixed prefix and never backtracks, which keeps the search linear.
_TOKENS = (
    r"ghs_[0-9]++_[\w.-]{30,}+",  # an installation token in the long form: the app's id, then a JWT
    r"gh[pousr]_[A-Za-z0-9]{30,}+(?:[._-]++[A-Za-z0-9]{8,}+)*+",
    r"github_pat_\w{40,}+",
    r"glpat-[\w-]{20,}+",
    r"sk-(?:ant|proj|or|svcacct|admin)-[\w-]{24,}+",
    r"sk-[A-Za-z0-9]{32,}+",
    r"[sr]k_live_[A-Za-z0-9]{20,}+",
    r"(?:gsk_|xai-|vck_|hf_|npm_|whsec_|dop_v1_)[A-Za-z0-9]{32,}+",
    r"pypi-AgE[\w-]{50,}+",
    r"A[KS]IA[A-Z0-9]{16}\b",
    r"AIza[\w-]{35}",
    r"ya29\.[\w-]{30,}+",
    r"xox[abeprs]-[0-9][\w-]{18,}+",
    r"xapp-[0-9][\w-]{18,}+",
    r"SG\.[\w-]{22}\.[\w-]{43}",
    r"hooks\.slack\.com/services/T\w++/B\w++/\w{20,}+",
)
_LINE_END = r"(?:\s|\\[nr])"
_SECRET = re.compile(
    # A key may be cut short, quoted, in a diff or on one line with escaped line ends; its header alone is no secret.
    rf"(?P<key>-----BEGIN [A-Z0-9 ]{{0,20}}PRIVATE KEY(?: BLOCK)?-----"
    rf"(?:{_LINE_END}++(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]{{0,100}}+){{0,4}}+"
    rf"(?:(?:{_LINE_END}|[>\"',#-]|\+(?=[\s\"'])){{0,100}}+[A-Za-z0-9+/=]{{16,}}+)++"
    rf"(?:[\w+/=\s\\>\"',#]{{0,100}}+-{{5,6}}END [A-Z0-9 ]{{0,40}}-----)?)"
    # A token starts a word, or follows an escape such as `\n` or `%20`.
    rf"|(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{{2}}))(?P<token>{'|'.join(_TOKENS)})"
    r"|(?<![\w-])(?P<jwt>eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{16,}+)"
    r"|(?i:aws_secret_access_key)[\"' ]{0,3}[=:][\"' ]{0,3}(?P<aws>[A-Za-z0-9/+]{40})"
    # The password in `scheme://user:password@host`.
    r"|://[^\s/:?#\"'<>\[]{0,100}+:(?P<password>[^\s/?#\"<>`]{1,2000})@(?=[\w\[])",
    re.A,
)
# Signs that a token is an example from some manual.
_PLACEHOLDER = re.compile(r"EXAMPLE|(?i:x{8}|your[_-]|[_-]here$|placeholder)|0{12}")
# A variable, a template's slot, a mask, or one of the usual example passwords.
_STAND_IN_PASSWORD = re.compile(
    r"\$[A-Z_]+|\$[a-z_]+|\$?[{(].*[})]|%s|%\(\w+\)s|%\w+%|\[.*\]|[*x.…]+|postgres|guest|root|admin|test|bar|changeme"
    r"|(?:my|your|the|db|some)?[_-]?(?:pass(?:word|wd)?|pwd?|secret|token|(?:api[_-]?)?key)",
    re.I,
)
# A table for `bytes.translate`, which turns spaces and all that is not ASCII into " ", and the rest into "x".
_WORDS = bytes(ord(" " if chr(byte) in string.whitespace or byte > 127 else "x") for byte in range(256))
_LONG_WORD = b"x" * 16


def holds_credential(text: str) -> bool:
    return _may_hold_one(text) and any(_is_real(found) for found in _SECRET.finditer(text))


def redact(text: str) -> str:
    """The text with each credential replaced. Of an address, only the password goes."""
    return _SECRET.sub(_redacted, text) if _may_hold_one(text) else text


def _may_hold_one(text: str) -> bool:
    """A quick test that spares most prose the search.

    Every shape has a word of 16 ASCII characters or more, or is an address with an @.
    """
    if "@" in text and "://" in text:
        return True
    return _LONG_WORD in text.encode(errors="replace").translate(_WORDS)


def _is_real(found: re.Match[str]) -> bool:
    secret = found[found.lastgroup or 0]
    if found.lastgroup == "password":
        return holds_credential(secret) or not _STAND_IN_PASSWORD.fullmatch(secret)
    # A long key can hold any short run of letters by chance.
    return len(secret) > 200 or not _PLACEHOLDER.search(secret)


def _redacted(found: re.Match[str]) -> str:
    if not _is_real(found):
        return found[0]
    start, end = found.span(found.lastgroup or 0)
    return found.string[found.start() : start] + REDACTED + found.string[end : found.end()]
