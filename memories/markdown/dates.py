"""Dates as people write them in English, Spanish or Portuguese. None is ever guessed."""

import datetime as dt
import re
from typing import Literal

from memories.errors import InvalidInput
from memories.markdown.vocabulary import fold

DateOrder = Literal["day-first", "month-first"]

_MONTH_WORDS = (
    "january jan enero ene janeiro",
    "february feb febrero fevereiro fev",
    "march mar marzo marco",
    "april apr abril abr",
    "may mayo maio",
    "june jun junio junho",
    "july jul julio julho",
    "august aug agosto ago",
    "september sep sept septiembre setiembre set setembro",
    "october oct octubre outubro",
    "november nov noviembre novembro",
    "december dec diciembre dic dezembro dez",
)
_MONTHS = {word: n for n, words in enumerate(_MONTH_WORDS, 1) for word in words.split()}
_MONTH = f"(?P<month>{'|'.join(_MONTHS)})"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th|o|ro)?"
_YEAR = r"(?P<year>\d{4})"
_OF = r" ?(?:(?:of|de|del) )?"

# These patterns match folded text, in which every separator has become one space.
_FULL = tuple(
    re.compile(rf"(?<!\d){pattern}(?!\d)")
    for pattern in (
        rf"{_YEAR} (?P<month>\d{{1,2}}) {_DAY}",
        r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)",
        rf"{_YEAR} {_MONTH} {_DAY}",
        rf"{_DAY}{_OF}{_MONTH}{_OF}{_YEAR}",
        rf"\b{_MONTH} {_DAY}(?: \d\d \d\d \d\d(?: [a-z]+)?)?{_OF}{_YEAR}",
        rf"(?P<first>\d{{1,2}}) (?P<second>\d{{1,2}}) {_YEAR}",
    )
)
_SHORT_YEAR = re.compile(rf"(?:\d\d? (?:\d\d?|{_MONTH})|[a-z]+ \d\d?) \d\d(?!\d)")
_MONTH_ONLY = (
    re.compile(rf"{_MONTH}{_OF}{_YEAR}"),
    re.compile(rf"{_YEAR} (?P<month>0[1-9]|1[0-2])"),
)


def read_date(text: str, order: DateOrder | None) -> tuple[dt.date | None, tuple[str, ...]]:
    """The first date in `text`, and a notice if there is none, or it lacks its day."""
    words = _words(text)
    if not words:
        return None, ()
    if found := [match for pattern in _FULL if (match := pattern.search(words))]:
        return _full_date(text, min(found, key=lambda match: match.start()), order), ()
    if _SHORT_YEAR.match(words):
        raise InvalidInput(
            f"The date {text!r} is ambiguous: its year has two digits. Write it as YYYY-MM-DD."
        )
    for pattern in _MONTH_ONLY:
        if match := pattern.fullmatch(words):
            date = _date(text, int(match["year"]), _month(match["month"]), 1)
            return date, (f"The date {text!r} has no day, and was read as {date}.",)
    return None, (f"{text!r} is not a date that can be read, and was not used. Write YYYY-MM-DD.",)


def holds_date(text: str) -> bool:
    words = _words(text)
    return any(pattern.search(words) for pattern in _FULL)


def _words(text: str) -> str:
    """The digits of a version, as in "v1.2, 2024-03-18", are no day and month."""
    version = r"(?i)\b(v|version |rev )\d{1,2}(?:\.\d{1,2}){1,2}\b(?!\.\d)"
    return fold(re.sub(version, r"\1", text[:200]))


def read_time(text: str) -> dt.datetime | None:
    """A time that a program wrote: ISO 8601, and UTC unless it names a zone."""
    if not text:
        return None
    try:
        time = dt.datetime.fromisoformat(text)
        return time.astimezone(dt.UTC) if time.tzinfo else time.replace(tzinfo=dt.UTC)
    except (ValueError, OverflowError):
        raise InvalidInput(
            f"The time {text!r} cannot be read. Write it as YYYY-MM-DD HH:MM:SS."
        ) from None


def _full_date(text: str, match: re.Match[str], order: DateOrder | None) -> dt.date:
    year = int(match["year"])
    if "month" in match.groupdict():
        return _date(text, year, _month(match["month"]), int(match["day"]))
    first, second = int(match["first"]), int(match["second"])
    if max(first, second) > 12 or first == second:
        return _date(text, year, min(first, second), max(first, second))
    day_first, month_first = _date(text, year, second, first), _date(text, year, first, second)
    if order is None:
        raise InvalidInput(
            f"The date {text!r} is ambiguous: {day_first} or {month_first}. Write it as "
            "YYYY-MM-DD, or pass --date-order day-first or --date-order month-first."
        )
    return day_first if order == "day-first" else month_first


def _month(word: str) -> int:
    return _MONTHS.get(word) or int(word)


def _date(text: str, year: int, month: int, day: int) -> dt.date:
    try:
        return dt.date(year, month, day)
    except ValueError:
        raise InvalidInput(f"The date {text!r} does not exist. Write it as YYYY-MM-DD.") from None
