"""Triage, and the search for similar issues."""

from core.commands.grammar.clause import Clause, command
from core.commands.grammar.phrasings.fragments import IT
from core.domain.call import Call


@command(f"/?triage{IT}")
def triage(clause: Clause) -> list[Call]:
    return [clause.call("triage")]


@command(
    "(?:/|(?:find|show|list|(?:search|look|check) for|are there) (?:any )?|any )?"
    "(?:similar(?: issues)?|related issues|duplicates|dupes)(?: (?:to |of |for )?<it>)?",
    "is <it> a duplicate",
    only_reads=True,
)
def similar(clause: Clause) -> list[Call]:
    return [clause.call("similar")]
