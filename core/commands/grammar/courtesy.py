"""The polite words around commands, which change nothing."""

import re

THANKS = r"(?:many )?thanks(?: a lot| so much| in advance)?|thank you(?: very much| so much)?|thx|ty|tia|cheers"
SMILE = r"[🙏🙂😊😀😄👍👌👋🙌🎉🚀✨✅❤🐛🔒🏻-🏿\ufe0f]+|:(?:pray|\+1|tada|rocket|shipit|heart|smile|-?\)):?"
_OPENERS = (
    r"please?|pls|plz|kindly|hi|hey|hello|dear|ok(?:ay)?|alright|yes|yeah|sure|also|now|just|quickly|finally"
    r"|go ahead(?: and)?|(?:do (?:me a favou?r|the needful)|be (?:a dear|so kind))(?: and)?"
)
_ASKS = (
    r"(?:can|could|would|will) (?:you|u)(?: possibly)?|(?:can|could) we(?=.{0,200}\b(?:please|pls)\b)"
    r"|any chance you (?:can|could)"
)
_WHEN_CONVENIENT = (
    r"when you (?:can|(?:get|have) a (?:chance|moment|sec(?:ond)?|minute))|if you (?:don't mind|would|could|can)"
)
_PRAISE = r"lgtm|looks good(?: to me)?|great|nice|perfect|awesome|cool"

ASKING = re.compile(rf"\b(?:{_ASKS}|(?:do you )?mind \w+ing)\b", re.I)
# A stretch between two joints that is nothing else.
COURTESY = re.compile(
    rf"(?:(?:{_OPENERS}|{THANKS}|{SMILE}|{_ASKS}|{_WHEN_CONVENIENT}|{_PRAISE}|hi there)(?: |$))*", re.I
)

# These are safe only at one end. "Merge. Oops" is a second thought; "Thanks @ann, can you merge?" speaks to Ann.
_GREETING = re.compile(
    r"\A(?:(?:oops|whoops|sorry|my bad|ye[ps]|yup|right|agreed|confirmed|reproduced|makes sense|(?:sounds|all) good"
    rf"|all done(?: here)?|(?:good|nice|great) (?:catch|find|work|point))(?:[,.!]| [-–—]| (?:{SMILE}))\s)+",
    re.I,
)
_CLOSING = re.compile(
    rf"(?<=[,.!\n]) ?(?:{THANKS})(?:,? @[\w-]+)?(?: for (?:reporting|fixing|contributing|(?:the|your) (?:report|pr|fix"
    rf"|patch|contribution|help|review))(?: this| it)?)?(?:,? @[\w-]+)?[.!]*(?: (?:{SMILE}))?\Z",
    re.I,
)
_BEFORE = re.compile(
    rf"(?:(?:{_OPENERS}|(?:{_ASKS})(?: mind| be able to| be so kind as to)?|(?:do you )?mind(?= \w+ing)"
    r"|(?<=please )to|(?<=so kind )(?:as )?to|let'?s|let us|i(?:'d| would) like you to|i (?:need|want) you to"
    r"|help (?:me |us )?to|help (?:me|us)(?= \w)"
    r"|(?:i(?:'d| would) (?:appreciate it|be grateful)|it(?:'d| would) be (?:great|nice)) if you (?:could|would)"
    r"|lgtm|thanks) )*",
    re.I,
)
_AFTER = re.compile(
    r"(?: (?:please|pls|plz|(?:for |right )?now|(?<!mine )(?<!got this )(?:too|as well|also)"
    r"|for (?:me|us)|right away|asap|real quick"
    rf"|{_WHEN_CONVENIENT}|{THANKS}|{SMILE})){{1,4}}$",
    re.I,
)
_ADMISSION = re.compile(
    r"(?:(?:oops|whoops|sorry|my (?:bad|mistake)|misclick(?:ed)?|wrong (?:button|tab|window|issue|pr|thread|one|label)"
    r"|(?:i )?(?:closed|locked|did) (?:(?:this|it|that) )?by (?:mistake|accident)|that was (?:a mistake|an accident)"
    r"|(?:i )?misread (?:this|it|the \w+))"
    r"[\s,.!]++)++",
    re.I,
)


def without_greeting_and_closing(message: str) -> str:
    return _CLOSING.sub("", _GREETING.sub("", message))


def without_politeness(words: str) -> list[str]:
    """One command's words. Polite ones may belong to it after all, as in "ok to test", so they are tried too."""
    opened = words[before.end() :] if (before := _BEFORE.match(words)) else words
    return list(dict.fromkeys([_AFTER.sub("", opened), opened, _AFTER.sub("", words)]))


def is_polite_opening(words: str) -> bool:
    """Whether the words before a mention are the start of its own sentence, as in "Could you @app close this?"."""
    return ASKING.search(words) is not None and COURTESY.fullmatch(words) is not None


def only_admits_a_slip(words: str) -> bool:
    """Whether the words before a command say no more than "Oops, wrong button."."""
    return _ADMISSION.fullmatch(words.lstrip()) is not None
