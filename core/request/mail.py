"""What an e-mail client adds to a reply: the line above a quote, the earlier message, a signature."""

import re
from collections.abc import Iterator

from core.text.spans import Edit

_EARLIER_MESSAGE = re.compile(
    r"""^[ \t]*(?:
        -{2,20}[ ]?(?:original|forwarded|ursprüngliche|weitergeleitete|message[ ](?:d'origine|transféré)|mensaje
            |原始邮件).{0,40}--
      | begin[ ]forwarded[ ]message:
      | (?:[_-]{10,200}\s{1,4})?\**(?:from|von|de|van|da|от|发件人|差出人)[ ]?[:：].{1,300}\n(?:.{1,300}\n)?
        [ \t]*\**(?:sent|date|to|subject|gesendet|datum|envoyé|enviad[oa](?:[ ]e[lm])?|verzonden|inviato|отправлено
            |发送时间|送信日時)[ ]?[:：]
      | (?:—\s{1,4})?(?:reply[ ]to[ ]this[ ]email[ ]directly|you[ ]are[ ]receiving[ ]this[ ]because)
    )""",
    re.I | re.M | re.X,
)
# Clients wrap this line, so it may be two. It always holds a date or an address.
_ATTRIBUTION = re.compile(
    r"""^(?=.{0,200}(?:\d[:/.-]\d|\d{4}|@))(?:
        (?:On|Am|Le|El|Op|Il|Em|Den|W[ ]dniu)[ ](?:[^\n]{1,200}\n(?!On[ ]))??[^\n]{0,200}?
        \b(?:wrote|schrieb|a[ ]écrit|escribió|schreef|ha[ ]scritto|escreveu|skrev|napisał)\b.{0,150}:
      | .{1,200}(?:写道|のメール|님이[ ]작성|пишет|\*\*\*@\*\*\*\.\*\*\*>(?:[ ]wrote)?)[:：]
    )[ \t]*$""",
    re.M | re.X,
)
_QUOTE_FOLLOWS = re.compile(r"\s*>")
_DEVICE = re.compile(
    r"^(?:Sent (?:from|via|with) (?:my )?(?:[\w-]+ ){0,3}?(?:iPhone|iPad|Android|Galaxy|BlackBerry|Outlook|Gmail|Mail"
    r"|Pixel(?: \d\w?)?|(?:smart)?phone|mobile|device)(?: for \w+(?: \d+)?| secure email)?|Get Outlook for \w+"
    r"|Von meinem \w+ gesendet|Envoyé de mon \w+|Enviado desde mi \w+)\.?(?: ?<http\S+>)?[ \t]*$",
    re.I | re.M,
)
_SIGNATURE = re.compile(r"^--[ \xa0]?$", re.M)
_SIGN_OFF = re.compile(
    r"\n[ \t]*(?i:(?:many )?thanks|thank you|thx|cheers|best(?: regards| wishes)?|(?:kind |warm )?regards)"
    r"(?:,|(?<=egards)|[.!]?(?=\s+\S+\s*\Z))[ \t]*\n\n?[ \t]*"
    r"(?P<name>[A-ZÀ-Þ][\w.'’-]{0,30}(?: [A-ZÀ-Þ][\w.'’-]{0,30}){0,2})\s*\Z"
)
_NO_NAME = re.compile(
    r"\b(?:close|reopen|merge|squash|(?:un)?label|(?:un)?assign|triage|undo|stop|approve|reject|also|please|maybe|nope"
    r"|oops|nvm|nevermind|kidding|keep|leave|anyone|next|tonight|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b",
    re.I,
)
_AFTERTHOUGHT = re.compile(
    r"^\W{0,9}(?:p\.?s|wait|actually|no|not|but|only|unless|until|once|when|after|don['’]t|do not|never"
    r"|edit|hold|just|jk|later|tomorrow|scratch|cancel|ignore|if(?! you (?:are not|have received|received)))\b",
    re.I | re.M,
)


def mail_furniture(text: str, handle: str) -> Iterator[Edit]:
    """The edits that take it out of a text whose code is blanked."""
    end = earlier.start() if (earlier := _EARLIER_MESSAGE.search(text)) else len(text)
    for line in _ATTRIBUTION.finditer(text, 0, end):
        if _QUOTE_FOLLOWS.match(text, line.end()):
            if f"@{handle.lower()}" not in line[0].lower():
                yield *line.span(), ""  # the sender may go on below the quote
        else:
            end = line.start()
            break
    yield from ((*line.span(), "") for line in _DEVICE.finditer(text, 0, end))
    if signature := _SIGNATURE.search(text, 0, end):
        own = "\n".join(line for line in text[signature.end() : end].split("\n") if not line.startswith(">"))
        if not _AFTERTHOUGHT.search(own):
            end = signature.start()
    yield end, len(text), ""


def without_sign_off(request: str) -> str:
    """Drop a closing such as "Thanks," with a name on the line below."""
    found = _SIGN_OFF.search(request)
    if not found or _AFTERTHOUGHT.search(found["name"]) or _NO_NAME.search(found["name"]):
        return request
    return request[: found.start()].rstrip()
