"""Comments that mention the app and ask nothing of it: thanks, greetings, and talk about it."""

import re

from core.commands.grammar.courtesy import SMILE, THANKS
from core.text.remarks.doubts import asks_for_more, is_statement

_MOST_READ = 200  # characters on either side of a mention

_PRAISE = (
    "(?:good|great|nice|awesome|excellent) (?:bot|job|work|one|stuff)|well done|kudos(?: to)?|(?:much )?appreciated"
    "|you(?:'re| are) (?:the best|awesome|great|a star|a lifesaver)|you rock|love you|danke|merci|gracias|[❤🙏]\ufe0f?"
)
_BESIDE_THANKS = (
    f"{SMILE}|ok(?:ay)?|got it|great|nice|perfect|awesome|cool|again|bot|and|@[\\w-]+"
    "|(?:that was |very |super )+(?:quick|fast|helpful)|that (?:worked|helped|helps|did it)"
    r"|(?:for|on) (?:that|this|(?:the|your)(?: quick)? \w+)|(?<=thanks )to(?= for |\Z)"
    r"|for (?!nothing)\w+ing(?: (?:all )?(?:the|those|these|my|our)(?: stale| old)? \w+| this| that| it)?"
)
_SAYS_THANKS = re.compile(f"(?<![a-z])(?:{THANKS}|{_PRAISE})(?![a-z])", re.IGNORECASE)
_ONLY_THANKS = re.compile(rf"(?:(?:{THANKS}|{_PRAISE}|{_BESIDE_THANKS})(?![a-z])[\s,.!]*+)++", re.IGNORECASE)
_GREETING = re.compile(
    r"\W*(?:(?:hi|hey|hello|good (?:morning|afternoon|evening))(?: there)?|ping|(?:are )?you (?:there|alive|up|working)"
    r"|(?:who|what) are you)\W*",
    re.IGNORECASE,
)
_ASIDE = re.compile(
    r"(?:\W*+(?:ok(?:ay)?|got it|i see|never ?mind|nvm|sorry|oops|wrong (?:thread|issue|pr|tab|bot)|lol|haha+|no thanks"
    r"|nice|great|awesome|cool|perfect|welcome(?: aboard)?|cc|fyi)\b)*+\W*",
    re.IGNORECASE,
)
_COMPLAINT = re.compile(
    r"\W*(?:no\W+)?(?:bad bot|(?:that(?:'s| is| was) )?(?:wrong|not right|not what i (?:meant|wanted|asked for))"
    r"|thanks for nothing|why did you do that)\W*",
    re.IGNORECASE,
)
# What follows the mention in "@app is down" and "@app closed this too early", though not in "@app is this fixed?".
_PREDICATE = re.compile(
    r"""(?:(?:is|was|has|does|did)(?:n'?t)?|can'?t|cannot|keeps|\w+s[ ](?:is|are)(?=[ ](?:wrong|off|broken)))[ ]
        (?!(?:this|it|that|there|fixed|resolved|done|been[ ](?:fixed|resolved)|repro\w*|an?[ ]dup\w*)\b)(?!.*\?)
      | (?:closed|missed|ignored|locked|merged|backported|reopened|saved|(?:mis)?labell?ed)[ ](?:this|it|me|my|the)\b
      | (?:seems[ ](?:slow|down|stuck|broken)|should[ ]have|will[ ](?:close|merge|lock|handle|remind))(?!.*\?)
    """,
    re.IGNORECASE | re.VERBOSE,
)
# What comes before it in "we use @app for labels" and "I love that @app can lock threads".
_WITHIN_A_SENTENCE = re.compile(
    r"\b(?:to|with|by|from|of|for|about|via|use[sd]?|using|love|that|the|ran|run|tried|try|told|tell|asked|ask"
    r"|say|said|typed?|is|does|did|think|if|when|because|how|why|get|have|meet) \Z"
    r"|(?<!would )(?<!'d )\blike \Z|\b(?:from|by|with|about|use|using)\Z|\bbot \(\Z|\w [\"“]\Z",
    re.IGNORECASE,
)


def only_thanks(message: str) -> bool:
    """Whether it thanks and asks nothing. A bare 👍 or "great" may answer a question instead."""
    return _SAYS_THANKS.search(message) is not None and _ONLY_THANKS.fullmatch(message.strip()) is not None


def only_greets(message: str) -> bool:
    """Whether it says hello, or asks if the app is there."""
    return len(message) <= _MOST_READ and _GREETING.fullmatch(message) is not None


def complains(message: str) -> bool:
    return len(message) <= _MOST_READ and _COMPLAINT.fullmatch(message) is not None


def has_the_app_as_subject(after_the_mention: str) -> bool:
    return _PREDICATE.match(after_the_mention[:_MOST_READ]) is not None


def asks_nothing(text: str, mentions: list[int]) -> bool:
    """Whether words that are no command are also no attempt at one."""
    if len(text) <= _MOST_READ and _ASIDE.fullmatch(text):
        return True
    return bool(mentions) and all(_speaks_of_the_app(text, at) or _thanks_in_passing(text, at) for at in mentions)


def _speaks_of_the_app(text: str, mention: int) -> bool:
    """Whether the mention is a word within a sentence about the app, rather than a call to it."""
    before = text[max(mention - _MOST_READ, 0) : mention]
    return _WITHIN_A_SENTENCE.search(before) is not None or has_the_app_as_subject(text[mention:])


def _thanks_in_passing(text: str, mention: int) -> bool:
    """As in "Thanks @app for the reminder, I'll look today"."""
    after = text[mention : mention + _MOST_READ]
    is_thanked = re.search(rf"\b(?:{THANKS}),? \Z", text[max(mention - _MOST_READ, 0) : mention], re.IGNORECASE)
    return is_thanked is not None and is_statement(after) and not asks_for_more(after)
