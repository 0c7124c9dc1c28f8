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
_PARTS = re.compile(r"v?(?P<numbers>\d+(?:\.\d+)*)(?P<suffix>[^+]*)(?P<build>.*)")
_WORDS = re.compile(r"[a-z]+|\d+")
# A suffix that always marks a pre-release. Others, such as `-jre`, `-1` or the `a` of `3.3a`, do so in some projects.
_EARLY_SUFFIX = re.compile(
    r"(?<![a-z])(?:[abcm][-._]?\d|(?:alpha|beta|rc|cr|pre|prerelease|preview|dev|snapshot|canary|next|nightly|milestone"
    r"|ea|edge|insiders?|experimental|unstable|test)(?![a-z]))"
)
# A suffix that makes no pre-release, such as `.Final`, `-lts` or `-hotfix2`.
_FULL_SUFFIX = re.compile(r"[-._]?(?:final|ga|release|stable|lts|(?:hotfix|patch|p|sp)[-._]?(?P<count>\d*))")
_NO_PACKAGE = ("release", "releases", "rel", "version")
# The only words that the name of a maintenance branch may hold, besides its package's name.
_LINE_WORDS = {
    *("release", "releases", "rel", "stable", "support", "maint", "maintenance", "hotfix", "lts"),
    *("branch", "series", "line", "version", "v", "x"),
}


@dataclass(frozen=True)
class Version:
    package: str  # what precedes the number, such as `cli` in `cli@1.2.3`. Each package has versions of its own.
    number: Number
    suffix: str  # what follows the numbers, up to any `+`

    @property
    def is_ambiguous(self) -> bool:
        """Whether it reads as a pre-release, although some projects name full releases so."""
        return self.number.is_prerelease and not _EARLY_SUFFIX.search(self.suffix)

    @property
    def flavour(self) -> str:
        """What suffixes of one kind share, such as `-1` and `-2`, or `a` and `b`."""
        return "a" if _is_letter(self.suffix) else re.sub(r"\d+", "", self.suffix)

    @property
    def base(self) -> tuple[str, Number]:
        """The same for `v1.0`, `1.0.0-rc.1` and `1.0.0+2`."""
        return self.package, Number(self.number.base_version)

    @property
    def line(self) -> tuple[int, int]:
        return self.number.major, self.number.minor


def version_of(tag: str, as_full: bool = False) -> Version | None:
    """None for a tag such as `nightly`. With `as_full`, a suffix puts it after the plain version, not before."""
    tag = tag.lower()
    name_start = max(tag.rfind("/"), tag.rfind("@")) + 1
    name = _DATE.sub(r"\1.\2.\3", tag[name_start:])
    name = re.sub(r"(?<=\d)_(?=\d)", ".", name)  # 1_2_3 is 1.2.3
    for pattern in _STARTS:
        if start := pattern.search(name):
            package = (tag[:name_start] + name[: start.start()]).rstrip("-_/@.")
            return _version("" if package in _NO_PACKAGE else package, name[start.start() :], as_full)
    return None


def _version(package: str, text: str, as_full: bool) -> Version | None:
    parts = _PARTS.match(text)
    if not parts or not text.isascii():
        return None
    suffix = parts["suffix"]
    if as_full:
        number = Number(_with_local(parts["numbers"], _WORDS.findall(suffix)))
    else:
        number = _number(parts["numbers"], suffix)
    # SemVer leaves what follows `+` unordered, but projects that release such tags count upwards there.
    local = _WORDS.findall(f"{number.local or ''} {parts['build']}")
    return Version(package, Number(_with_local(number.public, local)), suffix)


def _is_letter(suffix: str) -> bool:
    return len(suffix) == 1 and suffix.isalpha()


def _number(numbers: str, suffix: str) -> Number:
    if _is_letter(suffix) and suffix not in "ab":  # 1.1.1w
        return Number(_with_local(numbers, [suffix]))
    if re.fullmatch(r"-\d+", suffix):  # a pre-release in SemVer, but after a date it counts that day's releases
        is_date = Number(numbers).major >= 2000
        return Number(f"{numbers}.{'post' if is_date else 'dev'}{suffix[1:]}")
    if full := _FULL_SUFFIX.fullmatch(suffix):
        return Number(f"{numbers}.post{full['count']}" if full["count"] else numbers)
    # PEP 440 reads as many words as it can. The rest become a local version, which is ordered word by word.
    words = _WORDS.findall(suffix)
    for known in range(len(words), 0, -1):
        if words[0].isalpha():
            with suppress(InvalidVersion):
                return Number(_with_local(".".join([numbers, *words[:known]]), words[known:]))
    return Number(_with_local(f"{numbers}.dev0" if words else numbers, words))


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
