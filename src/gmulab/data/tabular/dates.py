"""Dates and times as people write them, turned into days so that they can be scaled like any other number."""

import pandas as pd

CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?"
TIME = rf"(?:(?:t|,? ){CLOCK}(?: ?(?:z|utc|gmt|[-+]\d\d(?::?\d\d)?))?)?"
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DAY = r"\d{1,2}(?:st|nd|rd|th|\.)?"
YEAR_FIRST = r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}|(?:19|20)\d\d-(?:0[1-9]|1[0-2])"
NAMED = rf"(?:[a-z]{{3,9}},? )?(?:{DAY}[- /]{MONTH}|{MONTH}[- /]{DAY}),?[- /](?:\d\d|\d{{4}})|{MONTH}[- ]\d{{4}}"
# With points and a short year, all parts must have two digits, or version numbers would pass for dates.
YEAR_LAST = r"\d{1,2}[-/.]\d{1,2}[-/.]\d{4}|\d{1,2}[-/]\d{1,2}[-/]\d\d|\d\d\.\d\d\.\d\d"
ORDERS = {"dmy": r"\3-\2-\1", "mdy": r"\3-\1-\2"}


def read_dates(words: pd.Series) -> dict[str, pd.Series]:
    """The folded `words` as days since 1970, read day first and month first. NaN marks a non-date."""
    words = words.mask(words.str.fullmatch(CLOCK), "1970-01-01 " + words)
    settled = to_days(_parse(words[words.str.fullmatch(f"(?:{YEAR_FIRST}|{NAMED}){TIME}")]))
    year_last = words[words.str.fullmatch(f"(?:{YEAR_LAST}){TIME}")]
    # Short years follow POSIX: 69 to 99 are in the 1900s.
    for years, century in ((r"69|[7-9]\d", "19"), (r"\d\d", "20")):
        year_last = year_last.str.replace(rf"^(\d+\D\d+\D)({years})\b", rf"\g<1>{century}\2", regex=True)
    readings = {}
    for order, rearranged in ORDERS.items():
        iso = year_last.str.replace(r"^(\d+)\D(\d+)\D(\d+)", rearranged, regex=True)
        # The parser would quietly swap an impossible month with the day.
        possible = iso.str.match(r"\d+-(?:0?[1-9]|1[0-2])-")
        if order == "mdy":
            possible &= ~year_last.str.match(r"\d+\.")  # Those who write dates with points put the day first.
        readings[order] = settled.reindex(words.index).fillna(to_days(_parse(iso[possible])))
    return readings


def to_days(moments: pd.Series) -> pd.Series:
    return (moments.dt.as_unit("us") - pd.Timestamp(0, unit="s", tz="UTC")) / pd.Timedelta(days=1)


def _parse(words: pd.Series) -> pd.Series:
    return pd.to_datetime(words.str.upper(), format="mixed", utc=True, errors="coerce")
