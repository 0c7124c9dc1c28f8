"""Rank each row's files as a run would, and score how early a file of the real fix comes."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import BaseModel

from core.errors import Problem
from core.evals.rows import Result, Rows, means, shaped
from core.text.outbound import code
from core.tools.locate import index
from core.tools.locate.clues import clues_in
from core.tools.locate.ranking import rank
from core.tools.snapshots import archive, snapshot

PREDICTED = 10  # files for each row
_SCORED_AT = (1, 5, 10)


class _Row(BaseModel):
    title: str
    body: str | None = None
    archive: Path
    files: list[str] | None = None


def score_locate(rows: Rows, folder: Path) -> Result:
    """An archive's path is absolute, or starts at `folder`. Rows that share an archive share its index."""
    issues = shaped(rows, _Row)
    by_archive: dict[Path, list[int]] = defaultdict(list)
    for at, issue in enumerate(issues):
        by_archive[folder / issue.archive].append(at)
    ranked: dict[int, list[str]] = {}
    unfindable = 0
    for path, positions in by_archive.items():
        with _index_of(path, row=positions[0] + 1) as (indexed, present):
            for at in positions:
                answer = issues[at].files
                if answer and present.isdisjoint(answer):
                    unfindable += 1
                ranked[at] = rank(indexed, clues_in(issues[at].title, issues[at].body or ""), PREDICTED)
    scored = [(set(issue.files), ranked[at]) for at, issue in enumerate(issues) if issue.files]
    hits = {f"recall@{k}": [bool(fixed.intersection(paths[:k])) for fixed, paths in scored] for k in _SCORED_AT}
    scores = {"rows": len(issues), "scored": len(scored), **means(**hits)}
    if unfindable:  # as when the archive has no top folder, or two
        scores["files_not_in_archive"] = unfindable
    return [{"files": ranked[at]} for at in range(len(issues))], scores


@contextmanager
def _index_of(path: Path, row: int) -> Iterator[tuple[index.Index, set[str]]]:
    """With the paths that the archive holds."""
    with TemporaryDirectory(prefix="countersign-") as folder:
        snapshot_file = Path(folder) / "snapshot"
        index_file = Path(folder) / "index"
        try:
            with path.open("rb") as packed:
                snapshot.write(snapshot_file, archive.regular_files(packed))
        except (OSError, ValueError, archive.NoSnapshot) as error:
            cause = f"Row {row}, `archive`: {code(path.name)} cannot be used: {error}."
            fix = "Name a `.tar.gz` with one top folder, by an absolute path or one from the rows' file."
            raise Problem("BAD_ROW", cause, fix) from None
        with closing(snapshot.Snapshot(snapshot_file)) as files:
            index.write(index_file, files)
            present = set(files.paths())
        with closing(index.Index(index_file)) as indexed:
            yield indexed, present
