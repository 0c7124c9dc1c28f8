"""Labelling a pull request by what it changes."""

from core.commands.grammar.clause import Clause, command
from core.commands.grammar.phrasings.fragments import IT, ON_IT
from core.domain.call import Call

_LABEL = f"/?(?:(?:auto-?|re-?)?label{IT}|(?:add|apply|set) (?:the )?labels?)"
_BY = "[ -](?:by|from|based on|according to)[ -](?:its |the )?"
_PATHS = "(?:changed )?(?:(?:file )?paths?|files)(?: changed)?"
_SIZE = "(?:(?:diff|pr) )?size"


@command(
    f"{_LABEL}{_BY}{_PATHS}{ON_IT}",
    f"(?:re-?)?run (?:the )?(?:paths? )?label?ler{ON_IT}",
    f"(?:add|apply) (?:the )?path(?:-based)? labels{ON_IT}",
)
def label_by_paths(clause: Clause) -> list[Call]:
    return [clause.call("label_by_paths")]


@command(f"/?sync[ -](?:the )?labels{_BY}{_PATHS}{ON_IT}")
def sync_labels_by_paths(clause: Clause) -> list[Call]:
    return [clause.call("label_by_paths", sync=True)]


@command(
    f"{_LABEL}{_BY}{_SIZE}{ON_IT}",
    f"(?:(?:add|apply|set|update) (?:an? |the |its )?)?{_SIZE} label{ON_IT}",
    f"label (?:the|its) {_SIZE}",
)
def label_by_size(clause: Clause) -> list[Call]:
    return [clause.call("label_by_size")]


@command(f"{_LABEL}{_BY}(?:{_PATHS} (?:and|&) (?:by )?{_SIZE}|{_SIZE} (?:and|&) (?:by )?{_PATHS}){ON_IT}")
def label_by_both(clause: Clause) -> list[Call]:
    return [clause.call("label_by_paths"), clause.call("label_by_size")]
