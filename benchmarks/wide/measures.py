"""Usual and large inputs. A measure fails if something that it timed did not happen."""

from benchmarks.rows import Row
from benchmarks.wide import content, crowds, usual
from benchmarks.wide.rig import serving


def everyday(quick: bool) -> list[Row]:
    with serving(quick) as rig:
        for part in (usual.commands, usual.presets, usual.pages, usual.command_line):
            part(rig)
        return rig.rows()


def large(quick: bool) -> list[Row]:
    """Each group has a server of its own."""
    rows = []
    for group in (
        [content.labels, content.thread, content.pull_request, content.log, content.payload, content.markdown],
        [content.similar, crowds.stored_runs],
        [crowds.backlog, crowds.flood],
        [crowds.installations],
    ):
        with serving(quick, crowds.ACCOUNTS) as rig:
            for part in (content.warm_up, *group):
                part(rig)
            rows += rig.rows()
    return rows
