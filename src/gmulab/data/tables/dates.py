"""Dates, times and durations as people write them, turned into days so that they can be scaled like any number."""

import re
from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa

from gmulab.data.tables.numbers import Readings

NO_YEAR = 1804  # Dates with no year are put in this leap year, which real tables are unlikely to hold.
MONTH_NAMES = """january janvier enero gennaio janeiro, february février febrero febbraio fevereiro, march märz mrz mars
    marzo março, april avril abril aprile, mayo maio maggio, june juni juin junio giugno junho, july julio juillet
    luglio julho, august août agosto, september septembre septiembre settembre setembro, october oktober octobre octubre
    ottobre outubro, november novembre noviembre novembro, december dezember décembre diciembre dicembre dezembro"""
MONTHS = {"q1": 1, "q2": 4, "q3": 7, "q4": 10} | {
    name[:letters]: month
    for month, names in enumerate(MONTH_NAMES.split(","), 1)
    for name, letters in product(names.split(), range(3, 11))
}
FILLER = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? |\b(of|de|at)\b|(?<=\d)(st|nd|rd|th|er|日|일)\b")
TIME = re.compile(r"(?:^|(?<=\d)[t:]|,? )(\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?( ?(z|utc|gmt|[-+]\d\d(:?\d\d)?))?)\b")
# With points and a short year, all parts must have two digits, or version numbers would pass for dates.
NUMERIC = re.compile(r"\d+[-/]\d+[-/]\d+|(?=.*\d{4}|.{8})\d+\. ?\d+\. ?\d+\.?|(19|20)\d\d[-/]\d\d?|\d+[-/](19|20)\d\d")
NO_MONTH = re.compile(r"(gen|set|out|q\d)\W*\d\d?")  # "Set 2" is not September in Italian.
# Each key is the shape of a date's parts: Y for four digits, n for one or two, and M for a month's name. Its value
# gives their meanings: y, m and d are the year, month and day, a and b are a day and a month in either order, and n is
# either a day or a year.
FORMS = {"Ynn": "ymd", "nnY": "aby", "nnn": "aby", "nMY": "dmy", "nMn": "dmy", "MnY": "mdy", "Mnn": "mdy"}
FORMS |= {"YMn": "ymd", "MY": "my", "YM": "ym", "Yn": "ym", "nY": "my", "Mn": "mn", "nM": "nm"}
SECONDS = {"weeks?": 604800, "days?|d": 86400, "hours?|hrs?|h": 3600, "minutes?|mins?|m": 60, "seconds?|secs?|s": 1}
LENGTHS = "".join(rf"(?:(\d+(?:\.\d+)?) ?(?:{unit})[, t]*)?" for unit in SECONDS)
DURATION = re.compile(rf"(-?)(?:pt?)?(?=\d){LENGTHS}(?:\+?(?:(\d+):)?(\d+):([0-5]\d(?:\.\d+)?))?")


def to_days(values: pa.ChunkedArray) -> np.ndarray:
    times = values.to_numpy(zero_copy_only=False)
    return (times if times.dtype.kind == "m" else times - np.datetime64(0, "s")) / np.timedelta64(1, "D")


def read_dates(words: list[str], middle_year: int | None = None) -> Readings:
    """`words`, which have been through `fold`, as days since 1970: once read day first, and once month first.

    Two-digit years are placed within 50 years of `middle_year`, if it is given.
    """
    if middle_year:  # The column is known to hold dates, so 20240131 is not a number, nor 1.2.24 a version.
        words = [re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", re.sub(r"\b(\d\.)", r"0\1", word)) for word in words]
    split = list(map(_split_date, words))
    if not any(split):
        return {"": np.full(len(words), np.nan)}
    parts = pd.DataFrame(split, columns=[*"ymdabn", "time"])
    # The 24 of "Sep-24" is a year, unless the column's numbers look like days: they lie within 1 to 31, and either
    # spread over much of a month or are sometimes written with one digit.
    low = parts.n.min()
    high = parts.n.max()
    like_days = (high >= 28 and high - low > 12) or any(re.search(r"\b\d\b", word) for word in words)
    are_days = middle_year == NO_YEAR if middle_year else low >= 1 and high <= 31 and like_days
    parts["d" if are_days else "y"] = parts["d" if are_days else "y"].fillna(parts.n)
    first_year = middle_year - 50 if middle_year else _first_year(parts.y[parts.y < 100])
    years = parts.y.mask(parts.y < 100, first_year + (parts.y - first_year) % 100).fillna(NO_YEAR)
    month_first = [not re.match(r"\d\d?\. ?\d", word) for word in words]  # With points, the day comes first.
    readings = {}
    for order, day, month in (("dmy", parts.a, parts.b), ("mdy", parts.b, parts.a.where(month_first))):
        fields = zip(years, parts.m.fillna(month), parts.d.fillna(day).fillna(1), parts.time, strict=True)
        # pandas would quietly swap an impossible month with the day.
        iso = [f"{y:04.0f}-{m:02.0f}-{d:02.0f} {time}" if 1 <= m <= 12 else "" for y, m, d, time in fields]
        readings[order] = to_days(pa.array(pd.to_datetime(iso, format="mixed", utc=True, errors="coerce")))
    return readings


def _split_date(word: str) -> dict[str, int | str]:
    """A date's parts, by their letters in FORMS, and its time of day."""
    time = TIME.search(word)
    word = re.sub(r"(?<=\d)[年月년월] ?|(?<=\d{4})m(?=\d)", "-", FILLER.sub("", TIME.sub("", word))).strip("- ")
    if time and not word:
        word = "1970-01-01"  # A time of day alone still needs a date.
    tokens = re.findall(r"q[1-4]|[0-9]+|[^-/.,' 0-9]+", word)
    look = "".join("M" if t in MONTHS else " nn Y "[min(len(t), 5)] if t.isdecimal() else "?" for t in tokens)
    if look not in FORMS or not ("M" in look or NUMERIC.fullmatch(word)) or NO_MONTH.fullmatch(word):
        return {}
    parts = {part: MONTHS.get(token) or int(token) for part, token in zip(FORMS[look], tokens, strict=True)}
    return {**parts, "time": time[1].upper() if time else "00:00"}


def _first_year(short_years: pd.Series) -> int:
    """The first year of the century in which two-digit years are placed.

    It is as near to 1950 as possible, but within a wide gap between the years, so that no run of years is cut in two.
    """
    years = sorted(set(map(int, short_years))) or [0]
    gaps = [range(low + 1, high + 1) for low, high in zip(years, [*years[1:], years[0] + 100], strict=True)]
    starts = [year % 100 for gap in gaps if 2 * len(gap) >= max(map(len, gaps)) for year in gap]
    return 1900 + min(starts, key=lambda start: abs(start - 50))


def read_durations(words: list[str], *, many: bool) -> Readings:
    """The folded `words`, such as "1 days 02:03:04", "1h 30m" or "45:30" (minutes and seconds), in days."""
    days = np.full(len(words), np.nan)
    lengths = [*SECONDS.values(), 3600, 60, 1]
    # Words such as "3m" and "1d" may be codes, unless there are `many`.
    for position, word in enumerate(words if many or re.search(r"\d.*[^\d.\n].*\d", "\n".join(words)) else ()):
        match = DURATION.fullmatch(word)
        if match:
            seconds = [float(number) * length for number, length in zip(match.groups("0")[1:], lengths, strict=True)]
            named = sum(seconds[:-3])
            clock = sum(seconds[-3:])
            # In "-1 days +23:00:00", the sign belongs to the days alone.
            days[position] = ((clock - named if named else -clock) if match[1] else clock + named) / 86400
    return {"": days}
