"""Where a release stands among the others: which one it follows, its branch, and whether it is the latest."""

from dataclasses import dataclass
from itertools import islice
from typing import Any

from core.errors import Problem
from core.text.outbound import code
from core.tools.arguments import invalid
from core.tools.context import Context
from core.tools.releases.versions import Version, line_of_branch, version_of

LISTED = 3_000  # the most releases, tags and branches that are read


@dataclass(frozen=True)
class Published:
    tag: str
    version: Version | None
    is_prerelease: bool
    is_immutable: bool
    target: str  # the branch or commit that it was made from
    published_at: str


def published_releases(context: Context) -> list[Published]:
    """The last to be published comes first."""
    listed = list(islice(context.api.every("releases"), LISTED))
    if len(listed) == LISTED:
        context.note(f"Only the newest {LISTED:,} releases were read.")
    published = [release for release in listed if not release["draft"]]
    published.sort(key=lambda release: release["published_at"] or "", reverse=True)
    releases = []
    final_later = set()
    for release in published:
        version = version_of(release["tag_name"])
        if version and not version.suffix:
            final_later.add(version.base)
        elif version and version.is_ambiguous and not release["prerelease"] and version.base not in final_later:
            version = version_of(release["tag_name"], as_full=True)
        releases.append(_published(release, version))
    return releases


def _published(release: dict[str, Any], version: Version | None) -> Published:
    return Published(
        tag=release["tag_name"],
        version=version,
        is_prerelease=release["prerelease"] or _is_early(version),
        is_immutable=release.get("immutable", False),
        target=release["target_commitish"].removeprefix("refs/heads/"),
        published_at=release["published_at"] or "",
    )


def tags_without_release(context: Context, releases: list[Published]) -> list[Published]:
    """Versions that were only tagged. Notes can start from them too."""
    released = {release.tag for release in releases}
    names = [tag["name"] for tag in islice(context.api.every("tags"), LISTED)]
    tags = []
    for name in names:
        version = version_of(name)
        if version and name not in released:
            tags.append(Published(name, version, _is_early(version), is_immutable=False, target="", published_at=""))
    return tags


def _is_early(version: Version | None) -> bool:
    return version is not None and version.number.is_prerelease


def _version_among(tag: str, releases: list[Published]) -> Version | None:
    """An ambiguous suffix means a full release if the last one like it was, or if the plain version is out."""
    for release in releases:
        if release.tag == tag:
            return release.version
    version = version_of(tag)
    if version is None or not version.is_ambiguous:
        return version
    if _final_release(version, releases):
        return version_of(tag, as_full=True)
    for release in releases:
        if release.version and (release.version.package, release.version.flavour) == (version.package, version.flavour):
            return version_of(tag, as_full=not release.is_prerelease)
    return version


def _final_release(version: Version, releases: list[Published]) -> Published | None:
    """The full release of the same numbers with no suffix."""
    for release in releases:
        other = release.version
        if other and other.base == version.base and not other.suffix and not release.is_prerelease:
            return release
    return None


def names_prerelease(tag: str, releases: list[Published]) -> bool:
    return _is_early(_version_among(tag, releases))


def require_unreleased(tag: str, releases: list[Published]) -> None:
    """Refuse a version that is out under another spelling, and a pre-release of one that is final."""
    version = _version_among(tag, releases)
    if version is None:
        return
    fix = "Choose a higher version."
    for release in releases:
        if release.version == version:
            raise invalid(f"The version {code(tag)} is already out, as {code(release.tag)}.", fix)
    final = _final_release(version, releases)
    if final and _is_early(version):
        raise invalid(f"{code(tag)} is a pre-release of a version that is already final: {code(final.tag)}.", fix)


def _around(version: Version, releases: list[Published]) -> tuple[list[Published], list[Published]]:
    """The same package's lower releases and its higher ones, each in rising order."""
    numbers = {
        release: release.version.number
        for release in releases
        if release.version and release.version.package == version.package and not _is_edition(release.version, version)
    }
    rising = sorted(numbers, key=lambda release: numbers[release])
    lower = [release for release in rising if numbers[release] < version.number]
    higher = [release for release in rising if numbers[release] > version.number]
    return lower, higher


def _is_edition(other: Version, version: Version) -> bool:
    """`2.0-jre` is neither before nor after `2.0-android` or `2.0`."""
    if other.base != version.base or _is_early(other) or _is_early(version) or other.number.is_postrelease:
        return False
    return other.flavour not in ("", "a", version.flavour)


def _written_alike(version: Version, tags: list[Published]) -> list[Published]:
    """Those with as many numbers. That leaves out moving tags such as `v1`, and dates."""
    count = len(version.number.release)
    return [tag for tag in tags if tag.version and len(tag.version.number.release) == count]


def previous_tag(tag: str, releases: list[Published], tags: list[Published], is_prerelease: bool = False) -> str | None:
    """Where a release's notes start. Those of a full release repeat what was in its pre-releases.

    `tags` are those without a release. A plain version counts even if it is marked as a pre-release.
    """
    own_date = next((release.published_at for release in releases if release.tag == tag), None)
    version = _version_among(tag, releases)
    is_full = not (is_prerelease or _is_early(version))
    if version:
        starts = [*_written_alike(version, tags), *releases]
        lower = _around(version, [each for each in starts if not (is_full and _is_early(each.version))])[0]
        if lower:
            return lower[-1].tag
        releases = [release for release in releases if release.version is None]
    if is_full:
        releases = [release for release in releases if not release.is_prerelease]
    earlier = (each for each in releases if each.tag != tag and (own_date is None or each.published_at <= own_date))
    return next((release.tag for release in earlier), None)


def highest_tag(releases: list[Published], tags: list[Published]) -> str | None:
    """The highest plain version of the package that was released last. `tags` are those without a release."""
    full = [each for each in releases if not (_is_early(each.version) if each.version else each.is_prerelease)]
    tags = [tag for tag in tags if not tag.is_prerelease]
    if not full:
        full = [tag for tag in tags if tag.version and not tag.version.package and len(tag.version.number.release) > 2]
    if not full:
        return None
    last = full[0]
    higher = _around(last.version, [*_written_alike(last.version, tags), *full])[1] if last.version else []
    return higher[-1].tag if higher else last.tag


def outranked_by(tag: str, releases: list[Published]) -> str | None:
    """The release that should be marked as the latest rather than this one, if any."""
    version = _version_among(tag, releases)
    if version is None:
        return None
    full = [release for release in releases if not release.is_prerelease]
    if higher := _around(version, full)[1]:
        return higher[-1].tag
    if version.package and full and full[0].version and not full[0].version.package:
        return highest_tag(full, tags=[])  # a part of the project does not displace the whole
    return None


def branch_for(context: Context, tag: str, releases: list[Published]) -> str:
    """The branch on which a new tag belongs. Where that is in doubt, a Problem asks for it."""
    default = context.repository.default_branch
    require_unreleased(tag, releases)
    version = _version_among(tag, releases)
    if version is None:
        return default
    lower, higher = _around(version, releases)
    # The release that this one continues, such as v1.0.1 for v1.0.2.
    continued = next((each for each in reversed(lower) if each.version and each.version.line == version.line), None)

    def fits(branch: str) -> bool:
        if continued and not _holds(context, branch, continued.tag):
            return False
        return not any(_holds(context, branch, release.tag) for release in {*higher[:1], *higher[-1:]})

    ranks = _candidates(context, version, continued, is_newest=not higher)
    for rank in ranks:
        fitting = [branch for branch in rank if fits(branch)]
        if len(fitting) == 1:
            return fitting[0]
        if fitting:
            raise _which_branch(tag, f"It could be {' or '.join(code(branch) for branch in fitting[:5])}.")
    if higher:
        if all(_previews_a_later_major(release, version) for release in higher) and fits(default):
            return default
        raise _which_branch(tag, f"{code(higher[-1].tag)} is out, and no branch was found for this older line.")
    if ranks and continued:
        raise _which_branch(tag, f"{code(ranks[0][0])} is named after its line, but lacks {code(continued.tag)}.")
    return default


def _candidates(context: Context, version: Version, continued: Published | None, is_newest: bool) -> list[list[str]]:
    """The branches that may carry this version's line, the likeliest first. Those in one list are equally likely."""
    default = context.repository.default_branch
    branches = [branch["name"] for branch in islice(context.api.every("branches"), LISTED)]
    named: dict[int, list[str]] = {}  # by how many of the version's numbers their names hold
    for branch in branches:
        named.setdefault(len(line_of_branch(branch, version)), []).append(branch)
    exact = named.get(3, [])
    minor = named.get(2, [])
    major = named.get(1, [])
    if is_newest:
        # `release/1.2.3` is often left over from preparing a release, and `v1` often just trails the default branch.
        exact = []
        major = [branch for branch in major if not _holds(context, default, f"heads/{branch}")]
        if continued:
            major = [branch for branch in major if _holds(context, branch, continued.tag)]
    source = []  # the branch that the line was last released from, whatever its name
    if continued and continued.target in branches and continued.target != default:
        has_moved_on = is_newest and _holds(context, default, continued.tag)
        source = [] if has_moved_on else [continued.target]
    return [rank for rank in (minor, exact, major, source) if rank]


def _previews_a_later_major(release: Published, version: Version) -> bool:
    return release.is_prerelease and release.version is not None and release.version.line[0] > version.line[0]


def _holds(context: Context, branch: str, ref: str) -> bool:
    """Whether the ref's commit is in the branch's history."""
    compared = context.api.find("compare/{path}...heads/{path}", ref, branch, per_page=1)
    return compared is not None and compared["behind_by"] == 0


def _which_branch(tag: str, reason: str) -> Problem:
    return invalid(
        f"It is not clear which branch {code(tag)} should be made from. {reason}",
        f"Name the target, as in {code(f'release {tag} from BRANCH')}, or push the tag first.",
    )
