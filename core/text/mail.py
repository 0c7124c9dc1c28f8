"""What an e-mail client adds to a reply: the line above a quote, the earlier message, a signature.

Clients write these in their user's language, so they are recognised by their shape wherever they have one.
"""

import re
from collections.abc import Iterator

from core.text.markdown import Edit

_ADDRESS = re.compile(r"\*\*\*@\*\*\*\.\*\*\*|(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+")  # GitHub masks most
_YEAR = re.compile(r"(?<!\d)20\d\d(?!\d)|\b\d\d?[./]\d\d?[./]\d\d\b")
_CLOCK = re.compile(r"(?<!\d)\d\d?[:.h]\d\d(?!\d)")

# The start of an earlier message that is copied without quote marks, where no block of headers shows it.
_SEPARATOR = re.compile(
    r"""^[ \t]*(?:
        -{2,20}[ ]?(?:original|forwarded|ursprüngliche|weitergeleitete|message[ ](?:d'origine|transféré)|mensaje
            |原始邮件).{0,40}--
      | -{2,20}[ ]?on[ ].{1,200}[ ]wrote[ ]?-{2,20}
      | begin[ ]forwarded[ ]message:
      | from:.{1,300}\n(?:sent|date):
      | (?:—\s{1,4})?(?:reply[ ]to[ ]this[ ]email[ ]directly|you[ ]are[ ]receiving[ ]this[ ]because)
    )""",
    re.I | re.M | re.X,
)
# Two or more lines such as "Från: …" and "Skickat: …", perhaps under a rule or a title.
_HEADER = r"[ \t]*\**[^\s:：@*>][^\n:：@*]{0,24}\**[:：](?!//)[^\n]{0,300}"
_HEADERS = re.compile(
    rf"^(?P<rule>[ \t]*(?:[_-]{{2,200}}[^\n]{{0,60}}[_-]{{2}}|[^\n:]{{1,60}}:(?=\n\n))[ \t]*\n{{1,3}})?"
    rf"(?P<headers>{_HEADER}(?:\n{{1,2}}{_HEADER}){{1,8}})$",
    re.M,
)
_SUBJECT = re.compile(r"\[[\w.-]+/[\w.-]+\]")
_WROTE = re.compile(
    r"\b(?:wrote|writes|schrieb|a écrit|escribió|schreef|ha scritto|escreveu|skrev|napisał|pisze|kirjoitti|napsal|yazdı"
    r"|írta|a scris|menulis|написал|пишет|έγραψε)|写道|寫道|のメール|書きました|작성"
)
_QUOTE_FOLLOWS = re.compile(r"\s*>")

_SENT = (
    "sent|get|gesendet|herunterladen|beziehen|envoyé|obtenir|télécharger|enviado|obtener|obter|baixe|inviato|scarica"
    "|ottieni|verzonden|verstuurd|downloaden|skickat|hämta|sendt|hent|lähetetty|wysłane|wysłano|pobierz|odesláno"
    "|gönderildi|trimis|dikirim|отправлено|надіслано|получить"
)
_DEVICES = "iphone|ipad|android|galaxy|blackberry|outlook|gmail|mail|pixel|ios|\\w*phone|mobile|device|telefon\\w*"
_DEVICE_LINE = re.compile(
    rf"^(?:(?:{_SENT}) (?:[\w'-]+ ){{0,5}}?(?:{_DEVICES})"
    r"(?: \d\w?| for \w+(?: \d+)?| secure email| [\w-]+ (?:ios|android))?"
    rf"|(?:[\w'-]+ ){{0,3}}(?:{_DEVICES})\S*(?: [\w-]+){{0,2}} (?!sent|get)(?:{_SENT})"
    r"|sent with \w+(?: mail)?,? (?:enjoy )?secure e-?mails?"
    r"|sent from my android device with [\w -]{1,20}(?:\. please excuse my brevity)?"
    rf"|(?:发自|从|從)我的.{{1,20}}|.{{0,9}}(?:{_DEVICES}).{{0,3}}(?:から送信|에서 보냄))\.?(?: ?<http\S+>)?[ \t]*$",
    re.I | re.M,
)
_SIGNATURE_MARK = re.compile(r"^--[ \xa0]?$", re.M)
_DISCLAIMER = re.compile(
    r"^(?:(?:confidentiality notice|disclaimer): )?this (?:e-?mail|message)\b[^.]{0,120}\b(?:confidential|privileged)"
    r"(?:[^\n]|\n(?!\n))*",
    re.I | re.M,
)
_CLOSING = re.compile(
    r"""\n[ \t]*(?:(?:many[ ])?thanks(?:[ ]again)?|thank[ ]you|thx|cheers|sincerely|warmly|take[ ]care
      | br|all[ ]the[ ]best
      | best(?:[ ]regards|[ ]wishes)?|(?:(?:kind|warm)[ ])?regards
      | (?:(?:viele|beste|liebe|mit[ ]freundlichen)[ ])?grü(?:ß|ss)en?|gruß|danke|(?:bien[ ])?cordialement|merci
      | (?:un[ ])?saludos?|gracias|(?:cordiali[ ])?saluti|grazie|abraços?|atenciosamente|obrigad[oa]|pozdrawiam
      | (?:met[ ]vriendelijke[ ])?groet(?:en)?|(?:med[ ])?(?:vänliga[ ])?hälsningar|(?:med[ ])?ve[nl]+ig[ ]hilsen|mvh
      | terveisin|с[ ]уважением
    )[,.!]?[ \t]*\n(?P<signature>[^\0]{1,400})\Z""",
    re.I | re.X,
)
_DASHED_NAME = re.compile(r"\n[-–—~] ?(?P<signature>[A-Z][a-z]+)\Z")
_CONTACT = re.compile(
    rf"<?(?:https?://|www\.)\S+|<?(?:{_ADDRESS.pattern})>?|(?<!\w)@[\w-]+|\+?\d[\d ()./-]{{5,}}|\w+\.[a-z.]{{2,}}"
)
_IN_A_NAME = {
    "of",
    "at",
    "and",
    "for",
    "the",
    "de",
    "van",
    "von",
    "der",
    "la",
    "she",
    "her",
    "he",
    "him",
    "they",
    "them",
}
_IN_A_TITLE = {"maintainer", "engineer", "developer", "team", "lead", "core", "software", "project"}
_NO_NAME = re.compile(
    r"\b(?:close|reopen|merge|squash|(?:un)?label|(?:un)?assign|triage|undo|stop|approve|reject|also|please|maybe|nope"
    r"|oops|nvm|nevermind|kidding|jok\w+|keep|leave|anyone|next|tonight|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|p\.?s|wait\w*|actually|no|not|but|only|unless|until|once|when|after|don['’]t|never|edit|hold|just|jk|later"
    r"|tomorrow|scratch|cancel|ignore|if|assuming|pending|draft|wrong|disregard|nicht|nein|morgen|demain|mañana)\b",
    re.I,
)


def mail_furniture(text: str, handle: str) -> Iterator[Edit]:
    """The edits that take it out of a text whose code is blanked."""
    end = _start_of_earlier_message(text)
    for start, stop in _attributions(text, end):
        if not _QUOTE_FOLLOWS.match(text, stop):
            end = start
            break
        if f"@{handle.lower()}" not in text[start:stop].lower():
            yield start, stop, ""  # the sender may go on below the quote
    for pattern in (_DEVICE_LINE, _DISCLAIMER):
        for found in pattern.finditer(text, 0, end):
            yield *found.span(), ""
    yield end, len(text), ""


def start_of_mail_tail(text: str) -> int:
    """Where a mail client's quote or copy of the earlier message begins, or else the end of the text."""
    end = _start_of_earlier_message(text)
    unquoted = re.sub(r"(?m)^> ?", lambda mark: " " * len(mark[0]), text)  # some quote their own "wrote:" line too
    return next((start for start, _ in _attributions(unquoted, end)), end)


def without_sign_off(request: str) -> str:
    """Drop a signature: under "--", or under a closing such as "Thanks,". Any other words there are the sender's."""
    mark = _SIGNATURE_MARK.search(request)
    if mark and _is_signature(request[mark.end() :]):
        request = request[: mark.start()]
    request = request.rstrip()
    closing = _CLOSING.search(request) or _DASHED_NAME.search(request)
    if closing and _is_signature(closing["signature"]):
        request = request[: closing.start()]
    return request


def may_hold_copied_mail(text: str) -> bool:
    """Whether what is left after the recognised parts still shows a message's sender, and so perhaps their words."""
    return "***@***" in text or "@github.com" in text or "noreply.github.com" in text


def _start_of_earlier_message(text: str) -> int:
    separator = _SEPARATOR.search(text)
    end = separator.start() if separator else len(text)
    for block in _HEADERS.finditer(text):
        if block.start() >= end:
            break
        if _are_headers(block["headers"]):
            return _first_header(block)
    return end


def _are_headers(lines: str) -> bool:
    """A person's own "Note: …" lines have at most one of these."""
    has_date = bool(_YEAR.search(lines) and _CLOCK.search(lines))
    return has_date + bool(_SUBJECT.search(lines)) + min(len(_ADDRESS.findall(lines)), 2) >= 2


def _first_header(block: re.Match[str]) -> int:
    """A line of the sender's own, such as "Note: not yet", may stand right above the headers."""
    if block["rule"] and not block["rule"].rstrip().endswith(":"):
        return block.start()
    lines = block["headers"].splitlines(keepends=True)
    shows_mail = [bool(_ADDRESS.search(line) or _YEAR.search(line) or _SUBJECT.search(line)) for line in lines]
    first = shows_mail.index(True)
    if first and not _ADDRESS.search(lines[first]) and lines[first - 1].strip():
        first -= 1  # the sender's name, with no address
    return block.start("headers") + len("".join(lines[:first]))


def _attributions(text: str, end: int) -> Iterator[tuple[int, int]]:
    """Lines such as "On 4 January 2027, Ann wrote:". Clients wrap them, so one may be two."""
    start = 0
    previous = ""
    for line in text[:end].split("\n"):
        if line.rstrip().endswith((":", "：")) and not line.startswith(("> ", "@")) and len(line) <= 300:
            is_wrapped = _YEAR.search(previous) and not _YEAR.search(line) and not previous.startswith(">")
            if is_wrapped and _is_attribution(f"{previous} {line}"):
                yield start - len(previous) - 1, start + len(line)
            elif _is_attribution(line):
                yield start, start + len(line)
        start += len(line) + 1
        previous = line[:300]


def _is_attribution(line: str) -> bool:
    """It has two of a date, an address and a word for "wrote"."""
    has_date = bool(_YEAR.search(line) or _CLOCK.search(line))
    return has_date + bool(_ADDRESS.search(line)) + bool(_WROTE.search(line)) >= 2


def _is_signature(lines: str) -> bool:
    """Names, titles and ways to reach a person, with no sentence among them."""
    if "\0" in lines or _NO_NAME.search(_CONTACT.sub("", lines)) or "?" in lines or len(lines) > 400:
        return False
    words = re.findall(r"[^\W\d_][\w'’-]*", _CONTACT.sub("", lines))
    return all(word[0].isupper() or word in _IN_A_NAME or word in _IN_A_TITLE for word in words)
