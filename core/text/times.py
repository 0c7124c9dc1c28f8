"""Times as people write them: "in 2 weeks", "tomorrow", "on 2027-03-01". All are in UTC."""

import calendar
import re
from datetime import UTC, datetime, timedelta

HOUR_OF_A_DATE = 9  # for a day that is named without a time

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
_WEEKDAYS = _WEEKDAY.split("|")
_MONTHS = _MONTH_NAME.split("|")

_UNIT = "|".join([*_SECONDS, *_CALENDAR_MONTHS])
_AMOUNT = "|".join(sorted(_AMOUNTS, key=len, reverse=True))
_MONTH = "|".join([*_MONTHS, *(name[:3] for name in _MONTHS), "sept"])
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_TIME_OF_DAY = r"(?:1[0-2]|0?[1-9])(?::\d\d)? ?[ap]m|\d\d?:\d\d|morning"
_CLOCK = rf"(?:(?: at | |t)(?:{_TIME_OF_DAY})(?: ?utc|z)?)?"
_DATE = rf"\d{{4}}-\d\d?-\d\d?|(?:(?:{_MONTH}) {_DAY}|(?:the )?{_DAY}(?: of)? (?:{_MONTH}))(?:,? \d{{4}})?"

# Patterns without groups, for the grammar.
DURATION = rf"(?:\d{{1,6}} ?|(?:{_AMOUNT}) )(?:{_UNIT})"
TIME = (
    rf"(?:(?:in|after) {DURATION}(?:'?s?'? time| from now)?|{DURATION} from now|next (?:week|month|year)"
    rf"|(?:tomorrow|(?:on )?(?:{_DATE})|(?:on |next )?(?:{_WEEKDAY})){_CLOCK})"
)


def moment_of(words: str, now: float) -> float | None:
    """For words that fit `TIME` or `DURATION`. None for a day that the calendar does not have."""
    words = words.lower()
    start = datetime.fromtimestamp(now, UTC)
    try:
        if found := re.search(rf"\b(?:(?P<digits>\d+) ?|(?P<word>{_AMOUNT}|next) )(?P<unit>{_UNIT})\b", words):
            amount = int(found["digits"] or _AMOUNTS.get(found["word"], 1))
            return _after(start, amount, found["unit"])
        return _on_a_day(words, start).timestamp()
    except ValueError:
        return None


def _after(start: datetime, amount: int, unit: str) -> float:
    for names, seconds in _SECONDS.items():
        if re.fullmatch(names, unit):
            return start.timestamp() + amount * seconds
    months = next(months for names, months in _CALENDAR_MONTHS.items() if re.fullmatch(names, unit))
    years, month = divmod(start.month - 1 + amount * months, 12)
    year = min(start.year + years, datetime.max.year)
    day = min(start.day, calendar.monthrange(year, month + 1)[1])
    return start.replace(year=year, month=month + 1, day=day).timestamp()


def _on_a_day(words: str, start: datetime) -> datetime:
    clock = re.search(rf"(?<!\d)(?:{_TIME_OF_DAY})", words)
    hour, minute = _hour_and_minute(clock[0] if clock else "morning")
    words = words[: clock.start()] if clock else words
    today = start.replace(hour=hour, minute=minute, second=0, microsecond=0)
    if "tomorrow" in words:  # late in the evening, the next morning in UTC may still be the sender's today
        return (today if clock else start) + timedelta(days=1)
    if weekday := re.search(_WEEKDAY, words):
        days_between = (_WEEKDAYS.index(weekday[0]) - start.weekday() - 1) % 7
        return today + timedelta(days=days_between + 1)
    numbers = [int(digits) for digits in re.findall(r"\d+", words)]
    name = re.search(_MONTH, words)
    if name is None:
        year, month, day = numbers
        return today.replace(year=year, month=month, day=day)
    month = next(index + 1 for index, each in enumerate(_MONTHS) if each.startswith(name[0]))
    day = numbers[0]
    if len(numbers) > 1:
        return today.replace(year=numbers[1], month=month, day=day)
    has_passed = (month, day, hour, minute) <= (start.month, start.day, start.hour, start.minute)
    return today.replace(year=start.year + 1 if has_passed else start.year, month=month, day=day)


def _hour_and_minute(clock: str) -> tuple[int, int]:
    if clock == "morning":
        return HOUR_OF_A_DATE, 0
    hours, _, minutes = clock.rstrip("apm ").partition(":")
    hour = int(hours)
    if clock.endswith("m"):
        hour = hour % 12 + (12 if clock.endswith("pm") else 0)
    return hour, int(minutes or 0)
