"""Commands that need no model. A comment becomes calls in these steps, each a module:

`stretches` finds the parts of the comment that are all commands, by trying `message` on ever shorter ones.
`message` splits such a part into clauses, and matches each against the table in `phrasings/`.
`comment` then weighs the words that are left over, which may make the commands unsure.
"""

from core.commands.grammar.clause import Scene
from core.commands.grammar.comment import Reading, read_comment
from core.commands.grammar.message import parse, unread_part
from core.commands.grammar.nearest import nearest_commands
from core.commands.grammar.statements import speaks_of_the_app

__all__ = ["Reading", "Scene", "nearest_commands", "parse", "read_comment", "speaks_of_the_app", "unread_part"]
