"""Times as people write them: "in 2 weeks", "tomorrow", "on 2027-03-01". They are in UTC unless they name a zone."""

import calendar
import re
from datetime import UTC, datetime, timedelta, timezone

HOUR_OF_A_DATE = 9  # for a day that is named without a time
_LONGEST_GAP = 63  # days, within which every day of the month comes again

_NUMBERS = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
_AMOUNTS = {word: index + 1 for index, word in enumerate(_NUMBERS.split())}
_AMOUNTS |= {"a": 1, "an": 1, "a couple of": 2, "a couple": 2, "twenty": 20, "thirty": 30, "sixty": 60, "ninety": 90}
_SECONDS = {
    "seconds?|secs?": 1,
    "minutes?|mins?": 60,
    "hours?|hrs?|h": 3600,
    "days?|d": 86_400,
    "weeks?|wks?|w": 7 * 86_400,
    "fortnights?": 14 * 86_400,
}
_CALENDAR_MONTHS = {"months?|mos?": 1, "years?|yrs?|y": 12}
_WEEKDAY = "monday|tuesday|wednesday|thursday|friday|saturday|sunday"
_MONTH_NAME = "january|february|march|april|may|june|july|august|september|october|november|december"
# Hours ahead of UTC. Names that several zones share, such as CST, IST and BST, are left out.
_ZONES = {"utc": 0, "gmt": 0, "z": 0, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9, "aest": 10, "aedt": 11}
_ZONES |= {"est": -5, "edt": -4, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_WEEKDAYS = _WEEKDAY.split("|")
_MONTHS = _MONTH_NAME.split("|")

_UNIT = "|".join([*_SECONDS, *_CALENDAR_MONTHS])
_AMOUNT = "|".join(sorted(_AMOUNTS, key=len, reverse=True))
_MONTH = "|".join([*_MONTHS, *(name[:3] for name in _MONTHS), "sept"])
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_TIME_OF_DAY = r"(?:1[0-2]|0?[1-9])(?::\d\d)? ?[ap]m|\d\d?:\d\d|morning|noon"
_ZONE = rf"(?:utc|gmt)[+-]\d\d?(?::\d\d)?|{'|'.join(_ZONES)}"
_HOUR = rf"(?:{_TIME_OF_DAY})(?: ?(?:{_ZONE}))?"
_CLOCK = rf"(?:(?:,? at | |t){_HOUR})?"
_DATE = rf"\d{{4}}-\d\d?-\d\d?|(?:(?:{_MONTH}) {_DAY}|(?:the )?{_DAY}(?: of)? (?:{_MONTH}))(?:,? \d{{4}})?"

# Patterns without groups, for the grammar.
DURATION = rf"(?:(?:\d{{1,6}}(?:\.\d\d?)? ?|(?:{_AMOUNT}) )(?:{_UNIT})|half an hour)"
_ONE_DAY = (
    rf"tomorrow|(?:on )?(?:(?:{_WEEKDAY}),? )?(?:{_DATE})|on the \d\d?(?:st|nd|rd|th)|(?:on |next )?(?:{_WEEKDAY})"
)
TIME = (
    rf"(?:(?:in|after) {DURATION}(?:'?s?'? time| from now)?|{DURATION} from now|next (?:week|month|year)"
    rf"|(?:{_ONE_DAY}){_CLOCK}|(?:today )?at {_HOUR}|at {_HOUR} (?:today|{_ONE_DAY}))"
)


def moment_of(words: str, now: float) -> float | None:
    """For words that fit `TIME` or `DURATION`. None for a day that the calendar does not have."""
    words = words.lower().replace("half an hour", "30 minutes")
    start = datetime.fromtimestamp(now, UTC)
    try:
        if found := re.search(rf"\b(?:(?P<digits>[\d.]+) ?|(?P<word>{_AMOUNT}|next) )(?P<unit>{_UNIT})\b", words):
            amount = float(found["digits"] or _AMOUNTS.get(found["word"], 1))
            return _after(start, amount, found["unit"])
        return _on_a_day(words, start).timestamp()
    except (ValueError, OverflowError):
        return None


def _after(start: datetime, amount: float, unit: str) -> float:
    for names, seconds in _SECONDS.items():
        if re.fullmatch(names, unit):
            return start.timestamp() + amount * seconds
    months = next(months for names, months in _CALENDAR_MONTHS.items() if re.fullmatch(names, unit))
    if amount * months % 1:
        raise ValueError("Part of a month has no fixed length")
    years, month = divmod(start.month - 1 + int(amount * months), 12)
    year = min(start.year + years, datetime.max.year)
    day = min(start.day, calendar.monthrange(year, month + 1)[1])
    return start.replace(year=year, month=month + 1, day=day).timestamp()


def _on_a_day(words: str, start: datetime) -> datetime:
    clock = re.search(rf"(?<![\d-])(?P<time>{_TIME_OF_DAY})(?: ?(?P<zone>{_ZONE})\b)?", words)
    hour, minute = _hour_and_minute(clock["time"] if clock else "morning")
    if clock:
        words = words.replace(clock[0], " ")
        start = start.astimezone(_zone_of(clock["zone"] or "utc"))
    today = start.replace(hour=hour, minute=minute, second=0, microsecond=0)
    weekday = re.search(_WEEKDAY, words)
    if "tomorrow" in words:  # late in the evening, the next morning in UTC may still be the sender's today
        return (today if clock else start) + timedelta(days=1)
    if re.search(r"\d", words):
        date = _on_a_date(words, start, today)
        if weekday and _WEEKDAYS[date.weekday()] != weekday[0]:
            raise ValueError("The date is on another day of the week")
        return date
    if weekday:
        days_between = (_WEEKDAYS.index(weekday[0]) - start.weekday() - 1) % 7
        return today + timedelta(days=days_between + 1)
    return today if today > start or "today" in words else today + timedelta(days=1)


def _on_a_date(words: str, start: datetime, today: datetime) -> datetime:
    """With no year, or no month, the next such day."""
    numbers = [int(digits) for digits in re.findall(r"\d+", words)]
    name = re.search(_MONTH, words)
    if name is None and len(numbers) == 1:
        coming = (today + timedelta(days=days) for days in range(_LONGEST_GAP))
        date = next((each for each in coming if each.day == numbers[0] and each > start), None)
        if date is None:
            raise ValueError("No month has that day")
        return date
    if name is None:
        year, month, day = numbers
        return today.replace(year=year, month=month, day=day)
    month = next(index + 1 for index, each in enumerate(_MONTHS) if each.startswith(name[0]))
    day = numbers[0]
    if len(numbers) > 1:
        return today.replace(year=numbers[1], month=month, day=day)
    has_passed = (month, day, today.hour, today.minute) <= (start.month, start.day, start.hour, start.minute)
    return today.replace(year=start.year + 1 if has_passed else start.year, month=month, day=day)


def _zone_of(name: str) -> timezone:
    if name in _ZONES:
        return timezone(timedelta(hours=_ZONES[name]))
    hours, _, minutes = name[len("utc+") :].partition(":")
    offset = timedelta(hours=int(hours), minutes=int(minutes or 0))
    return timezone(-offset if "-" in name else offset)


def _hour_and_minute(clock: str) -> tuple[int, int]:
    if clock == "morning":
        return HOUR_OF_A_DATE, 0
    if clock == "noon":
        return 12, 0
    hours, _, minutes = clock.rstrip("apm ").partition(":")
    hour = int(hours)
    if clock.endswith("m"):
        hour = hour % 12 + (12 if clock.endswith("pm") else 0)
    return hour, int(minutes or 0)
