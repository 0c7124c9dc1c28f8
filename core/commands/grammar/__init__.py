"""Commands that need no model. A comment becomes calls in these steps, each a module:

`stretches` finds the parts of the comment that are all commands, by trying `message` on ever shorter ones.
`message` splits such a part into clauses, and matches each against the table in `phrasings/`.
`spellings` and `verbs` first bring a clause into the form that the table knows.
`comment` then weighs the words that are left over, which may make the commands unsure.
"""

from core.commands.grammar.chat import asks_nothing, complains
from core.commands.grammar.clause import Scene
from core.commands.grammar.comment import Reading, read_comment
from core.commands.grammar.message import parse, unread_part
from core.commands.grammar.nearest import nearest_commands

__all__ = [
    "Reading",
    "Scene",
    "asks_nothing",
    "complains",
    "nearest_commands",
    "parse",
    "read_comment",
    "unread_part",
]
