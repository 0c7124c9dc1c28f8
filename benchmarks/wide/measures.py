"""Usual and large inputs. A measure fails if something that it timed did not happen."""

from benchmarks.rows import Row
from benchmarks.wide import bots, code, content, crowds, settings, usual
from benchmarks.wide.rig import serving

# Each of these runs at the usual size and at ten times that.
SCALED = (
    settings.housekeeping,
    settings.shortcuts_and_rules,
    bots.merge_when_green,
    bots.backport_and_revert,
    bots.labelers,
    bots.stale,
    code.searches,
    code.review,
    crowds.waiting,
)


def everyday(quick: bool) -> list[Row]:
    with serving(quick) as rig:
        for part in (usual.commands, usual.presets, usual.pages, usual.command_line):
            part(rig)
        rows = rig.rows()
    return rows + _at_scale(quick, 1)


def large(quick: bool) -> list[Row]:
    """Each group has a server of its own."""
    rows = _at_scale(quick, 10)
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


def _at_scale(quick: bool, scale: int) -> list[Row]:
    with serving(quick) as rig:
        content.warm_up(rig)
        for part in SCALED:
            part(rig, scale)
        rows = rig.rows()
    with serving(quick, with_model=False) as rig:
        settings.refusal(rig, scale)
        return rows + rig.rows()
