"""Orders that end in an edit, though they sound like a question about CI or like housekeeping."""

import re

from core.workers.routing.wording import clauses_of, plain

# How a clause opens that orders a repair, in several languages. Chinese and Japanese put the verb anywhere.
_REPAIR = re.compile(
    r"(?:(?:try (?:to|and)|go|help(?: me| us)?|have a go at|por favor|bitte) )?"
    r"(?:fix(?:ing)?|repair|mend|unbreak|deflake|correct|resolve|address|patch|sort (?:\w+ )?out|take care of"
    r"|(?:push|commit|write|send|propose|suggest|open) (?:an?|the) (?:fix|patch|pr)"
    r"|(?:make|get|turn) .{1,60} (?:pass|passing|green|work|working|compile|succeed)"
    r"|arregl\w+|corri[gj]\w+|répar\w+|repar\w+|conserta\w*|beheb\w*|sistema|исправ\w+|почини\w*)\b"
    r"|.{0,200}(?:修复|修好|直して|修正して|고쳐)"
)
_FAILURE = re.compile(
    r"\b(?:fail|broke|flak|crash|error|lint|vulnerab|fall[ao]|falh|fallit|échou|échec|fehl|пада|упал|тест|сборк)"
    r"|\b(?:ci|red|green|tests?|specs?|builds?|checks?|jobs?|pipelines?|suite)\b|失败|失敗|测试|テスト|실패|테스트"
)
# "Close the file handle" and "add a label to the email field" use the verbs of triage on these.
_PART_OF_THE_CODE = re.compile(
    r"\b(?:file|handle|socket|connection|stream|cursor|session|variable|constant|function|method|class|attribute"
    r"|parameter|argument|import|field|form|input|button|dialog|modal|axis|loop|block|line|mutex|buffer|array|result"
    r"|value|bracket|paren\w*|quote|todo|docstring)(?:e?s)?\b"
)


def speaks_of_code(text: str) -> bool:
    return bool(_PART_OF_THE_CODE.search(plain(text)))


def fixes_a_failure(text: str) -> bool:
    text = plain(text)
    return bool(_FAILURE.search(text)) and any(_REPAIR.match(clause) for clause in clauses_of(text))
