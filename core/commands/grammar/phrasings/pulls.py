"""Merging a pull request, and its branch."""

import re

from core.commands.grammar.clause import QUOTE, Clause, NoCommand, command
from core.commands.grammar.names import NOT_A_NAME
from core.commands.grammar.phrasings.fragments import IT
from core.domain.call import Call


@command(
    f"/?merge{IT}(?: in)?|land <it>",
    f"/?merge{IT} (?:(?:with|using|via|by|as) (?:a )?|--)?(?:squash(?:ing)?|rebas(?:e|ing)|merge)(?: commit| merge)?",
    rf"/?merge{IT} \((?:squash|rebase)\)",
    f"/?(?:squash|rebase)(?:(?: <it>)? (?:and|&) |[ +-])merge{IT}",
)
def merge(clause: Clause) -> list[Call]:
    methods = {"squash": "squash", "rebase": "rebas", "merge": "merge.*merge"}
    method = next((method for method, words in methods.items() if clause.has(words)), None)
    return [clause.call("merge_pull_request", method=method)]


@command("/?(?:delete|remove)[ -](?:(?:the|this|its) )?(?:(?:head|source|pr|pr's) )?branch(?: (?:of|for) <it>)?")
def delete_head_branch(clause: Clause) -> list[Call]:
    return [clause.call("delete_branch", branch=None)]


@command("/?(?:delete|remove)[ -](?:the )?branch <word>", "delete (?:the )?<word> branch")
def delete_branch(clause: Clause) -> list[Call]:
    word = clause.slots["word"]
    is_vague = NOT_A_NAME.fullmatch(word) or re.fullmatch("old|other|merged|stale|my|your|after(?:wards)?", word, re.I)
    if is_vague or not re.fullmatch(rf"{QUOTE}|\w[\w./+#@-]*", word):
        raise NoCommand
    return [Call("delete_branch", {"number": clause.number, "branch": clause.spelt_out(word)})]
