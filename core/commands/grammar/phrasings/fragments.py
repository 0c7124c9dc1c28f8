"""Pieces of phrasings that several subjects share. `<it>` and the other slots are defined in `clause.py`."""

IT = "(?: <it>)?"
ON_IT = "(?: (?:on|to|for|in) <it>| here)?"
FROM_IT = "(?: (?:from|on|off(?: of)?) <it>| here)?"
OF_IT = "(?: (?:of|on|for|from) <it>| here)?"
THE = "(?:(?:the|an?) )?"
ITS = "(?:(?:the|its|this|(?:the |this )?(?:issue|pr|pull request)(?:'s)?) )?"

# Small words that vary freely between a verb and its noun: "put this back into the …". None reverses a meaning.
_SMALL = "(?: (?:the|an?|its|to|into|in|on|onto|at|as|for|with|under|over|back|be|out(?= to ))){0,4}"
GLUE = f"{_SMALL}(?: <it>(?:'s)?)?{_SMALL}"

SET = "(?:set|change|update|switch|edit|make)"
# Between what is set and its new value.
TO = r"(?: (?:(?:over|back) to|to be|to read|to say|to|into|as|should be):?|:| ?\+?=>?| -+>| →)?"
REMOVE = "(?:remove|rm|drop|clear(?: out)?|delete|unset|strip|take (?:off|away)|get rid of)"

_SUBJECT = "(?:this(?: one| issue| pr| thread)?|it|that)"
_IS = f"{_SUBJECT}(?:'s| is| was| has been|'s been| has| got)"
_SEEMS = "(?:(?:this|it) )?(?:looks like|seems like|seems to be|turned out to be)(?: it's| this is| this was)?"
_INDEED = "(?:(?:already|now|just|clearly|definitely) )?"
# "This is …" or "looks like …", said of the thread as the reason for a command.
IT_IS = f"(?:(?:{_IS}|{_SEEMS}) )?{_INDEED}"
# Where no command follows, a guess or the past is not enough: "looks like a duplicate of #3", "this was ready".
IT_SURELY_IS = f"(?:{_SUBJECT}(?:'s| is) )?{_INDEED}"
# Between such a reason and its command: "fixed in #2, so please close".
SO = "(?:[,;]| [-–—]|(?= so )) (?:(?:so|please|pls|let's|go ahead and|can you|could you|you can|we can) )*"
# Between a command and its reason: "close as …", "lock, …", "close because …". It may open a bracket.
BECAUSE = (
    r"(?:,? (?:as(?: being)?|because(?: of)?|since|due to|now that|for(?: being)?) "
    r"|,? (?:with (?:the )?|--)?(?:reason|status)(?::? |=)|[,:]? | [-–—] | \((?:as )?)"
)
