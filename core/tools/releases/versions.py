"""What a release's tag says, and whether a branch is named after its line.

`packaging` orders versions and knows PEP 440. SemVer and calendar versions are respelt for it.
"""

import re
from contextlib import suppress
from dataclasses import dataclass

from packaging.version import InvalidVersion
from packaging.version import Version as Number

_DATE = re.compile(r"(?<!\d)(20\d\d)-(\d\d?)-(\d\d?)(?!\d)")
# Where the version starts in a tag. The first of these that is found counts, since a package's name can hold digits.
_STARTS = (
    re.compile(r"(?<![^-_])v?\d+\.\d"),  # base64-v1.2
    re.compile(r"\d+\.\d"),  # go1.21
    re.compile(r"(?<![^-_])v?\d"),  # v2
)
_PARTS = re.compile(r"v?(?P<numbers>\d+(?:\.\d+)*)(?P<suffix>[^+]*)")
_FULL_SUFFIX = re.compile(r"[-._]?(?:final|ga|release|stable|lts|(?:hotfix|patch|p|sp)[-._]?(?P<count>\d*))")
_NO_PACKAGE = ("release", "releases", "rel", "version")
_LINE_WORDS = {
    *("release", "releases", "rel", "stable", "support", "maint", "maintenance", "hotfix", "lts"),
    *("branch", "series", "line", "version", "v", "x"),
}


@dataclass(frozen=True)
class Version:
    package: str  # what precedes the number, such as `cli` in `cli@1.2.3`. Each package has versions of its own.
    number: Number

    @property
    def line(self) -> tuple[int, int]:
        return self.number.major, self.number.minor


def version_of(tag: str) -> Version | None:
    """None for a tag such as `nightly`."""
    tag = tag.lower()
    name_start = max(tag.rfind("/"), tag.rfind("@")) + 1
    name = re.sub(r"(?<=\d)_(?=\d)", ".", _DATE.sub(r"\1.\2.\3", tag[name_start:]))
    for pattern in _STARTS:
        if start := pattern.search(name):
            package = (tag[:name_start] + name[: start.start()]).rstrip("-_/@.")
            number = _number(name[start.start() :])
            return Version("" if package in _NO_PACKAGE else package, number) if number else None
    return None


def _number(text: str) -> Number | None:
    parts = _PARTS.match(text)
    if not parts or not text.isascii():
        return None
    numbers, suffix = parts["numbers"], parts["suffix"]
    if re.fullmatch(r"-\d+", suffix):  # a pre-release in SemVer, but after a date it counts that day's releases
        is_date = Number(numbers).major >= 2000
        return Number(f"{numbers}.{'post' if is_date else 'dev'}{suffix[1:]}")
    if full := _FULL_SUFFIX.fullmatch(suffix):
        return Number(f"{numbers}.post{full['count']}" if full["count"] else numbers)
    # PEP 440 reads as many words as it can. The rest become a local version, which is ordered word by word.
    words = re.findall(r"[a-z]+|\d+", suffix)
    for known in range(len(words), 0, -1):
        if words[0].isalpha():
            with suppress(InvalidVersion):
                return Number(_with_local(".".join([numbers, *words[:known]]), words[known:]))
    is_lettered = len(suffix) == 1  # 1.1.1w
    return Number(_with_local(f"{numbers}.dev0" if words and not is_lettered else numbers, words))


def _with_local(public: str, words: list[str]) -> str:
    return f"{public}+{'.'.join(words)}" if words else public


def line_of_branch(branch: str, version: Version) -> tuple[int, ...]:
    """The version's first numbers, if the branch is named after them: `1.x`, `release/1.0` or `1-0-stable`."""
    name = branch.lower()
    if version.package:
        name = name.replace(version.package, " ", 1)
    if not set(re.findall(r"[^\W\d_]+", name)) <= _LINE_WORDS:
        return ()
    numbers = tuple(int(digits) for digits in re.findall(r"\d+", name))
    return numbers if version.number.release[: len(numbers)] == numbers else ()
