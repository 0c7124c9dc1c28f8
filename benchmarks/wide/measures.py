"""Each measure gives rows of (what, who, value, unit), and fails if something that it timed did not happen."""

from benchmarks.speed.measures import Row
from benchmarks.wide import content, crowds, usual
from benchmarks.wide.rig import serving
from benchmarks.wide.soak import soak

__all__ = ["everyday", "large", "soak"]


def everyday() -> list[Row]:
    with serving() as rig:
        for part in (usual.commands, usual.presets, usual.pages, usual.command_line):
            part(rig)
        return rig.rows()


def large() -> list[Row]:
    """Each group has a server of its own."""
    rows = []
    for group in (
        [content.labels, content.thread, content.pull_request, content.log, content.payload, content.markdown],
        [content.similar, crowds.stored_runs],
        [crowds.backlog, crowds.flood, crowds.installations],
    ):
        with serving(crowds.ACCOUNTS) as rig:
            for part in (content.warm_up, *group):
                part(rig)
            rows += rig.rows()
    return rows
