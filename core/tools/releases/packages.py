"""The pull requests of one package, in a repository that releases several."""

import posixpath
from functools import partial

from core.parallel import parallel
from core.text.outbound import code
from core.tools.changed import Changed
from core.tools.context import Context

MOST_NARROWED = 300  # pull requests, each of which takes a call
_AT_ONCE = 8
_MANIFESTS = {
    *("package.json", "Cargo.toml", "pyproject.toml", "setup.py", "go.mod", "pom.xml", "build.gradle"),
    *("build.gradle.kts", "composer.json", "pubspec.yaml", "mix.exs", "Chart.yaml", "Package.swift"),
}
_NOT_PACKAGES = {"node_modules", "vendor", "test", "tests", "testdata", "fixtures", "examples", "templates"}


def narrow(context: Context, package: str, commit: str, numbers: list[int]) -> tuple[str, set[int]] | None:
    """The package's folder, and those of the pull requests that change it. None if the notes cannot be narrowed."""
    tree = context.api.get("git/trees/{}", commit, recursive=1)
    manifests = [entry["path"] for entry in tree["tree"] if posixpath.basename(entry["path"]) in _MANIFESTS]
    folders = {posixpath.dirname(path) for path in manifests if _NOT_PACKAGES.isdisjoint(path.split("/"))}
    if folders <= {""} and not tree["truncated"]:  # the tag only bears the project's name
        return None
    named = _named_after(package, folders)
    whole = "So the notes list the pull requests of the whole repository."
    if len(named) != 1 or tree["truncated"]:
        context.note(f"It is not clear which folder holds {code(package)}. {whole}")
        return None
    if len(numbers) > MOST_NARROWED:
        context.note(f"At most {MOST_NARROWED} pull requests are sorted by package. {whole}")
        return None
    [folder] = named
    kept: set[int] = set()
    for start in range(0, len(numbers), _AT_ONCE):
        some = numbers[start : start + _AT_ONCE]
        answers = parallel(*(partial(_changes, context, number, folder) for number in some))
        kept.update(number for number, changes_it in zip(some, answers, strict=True) if changes_it)
    return folder, kept


def _named_after(package: str, folders: set[str]) -> list[str]:
    """By its whole path, as Go's tags have it, or else by its last part, as `cli` is that of `@acme/cli`."""
    if exact := [folder for folder in folders if "/" in package and folder.lower() == package]:
        return exact
    return [folder for folder in folders if posixpath.basename(folder).lower() == posixpath.basename(package)]


def _changes(context: Context, number: int, folder: str) -> bool:
    def has_one_inside(files: list[dict[str, str]]) -> bool:
        paths = (file.get(key, "") for file in files for key in ("filename", "previous_filename"))
        return any(path.startswith(f"{folder}/") for path in paths)

    return has_one_inside(Changed(context.api, number).until(has_one_inside))
