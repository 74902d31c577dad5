"""Dates that are written as numbers, such as 03.2021 or 31012024, whose order as numbers is not their order in time."""

import numpy as np
import pandas as pd

from gmulab.errors import GmulabError

YEARS = (1900, 2100)
# With a two-digit year nearly any number reads as a date, so such dates must also span at most this many years.
LONGEST_SPAN = 40
CLOCKS = {"": 0, "%H": 2, "%H%M": 4, "%H%M%S": 6}
# Each date format, with its number of digits and the --date-order that selects it.
LONG_YEARS = {"%d%m%Y": (8, "dmy"), "%m%d%Y": (8, "mdy"), "%Y%m%d": (8, None)}
SHORT_YEARS = {"%d%m%y": (6, "dmy"), "%m%d%y": (6, "mdy"), "%m%y": (4, None), "%d%m": (4, "dmy")}


def in_time_order(values: np.ndarray, name: str, date_order: str | None) -> np.ndarray:
    """Numbers whose order is that of the times which `values` stand for. Gaps stay NaN."""
    numbers = np.unique(values[~np.isnan(values)])
    readings = date_readings(numbers)
    in_doubt = not readings and _has_year_in_doubt(numbers)
    if not readings:
        readings = [(None, numbers), *_doubtful_readings(numbers)]
    told = [(order, keys) for order, keys in readings if date_order and order == date_order]
    orders = {tuple(np.argsort(keys, kind="stable")) for _, keys in told or readings}
    if in_doubt or len(orders) > 1:
        examples = " and ".join(f"{number:.15g}" for number in numbers[[0, -1]])
        choices = [f"--date-order {order}" for order in dict.fromkeys(order for order, _ in readings) if order]
        raise GmulabError(
            f'the column "{name}" has values such as {examples}, which can be put in more than one time order. '
            f"Write them as dates, such as 2024-01-31{''.join(f', or add {choice}' for choice in choices)}. "
            f'If the numbers themselves rise with time, add --numeric "{name}".'
        )
    _, keys = (told or readings)[0]
    return as_keys(values, keys)


def as_keys(values: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Replace the i-th smallest distinct number in `values` with `keys[i]`. Gaps stay NaN."""
    known = ~np.isnan(values)
    _, places = np.unique(values[known], return_inverse=True)
    replaced = values.copy()
    replaced[known] = keys[places]
    return replaced


def date_readings(numbers: np.ndarray) -> list[tuple[str | None, np.ndarray]]:
    """Each way to read the distinct `numbers` as dates with a full year: its --date-order, and keys to sort by."""
    if not len(numbers) or numbers.min() < 1:
        return []
    if (numbers % 1 == 0).all():
        return _read_digits(numbers, LONG_YEARS) or _read_year_and_part(numbers)
    # A month, a quarter or a week, then a point, then the year.
    part, year = _around_point(numbers, 4)
    if part.max() <= 53 and _are_years(year) and (year % 1 == 0).all():
        return [(None, 100 * year + part)]
    return []


def _read_year_and_part(numbers: np.ndarray) -> list[tuple[str | None, np.ndarray]]:
    """A year, with the number of a month, a quarter, a week or a day before or after it: 32021, 202103 or 20213."""
    if numbers.min() < 10_000 or numbers.max() >= 10**7:
        return []
    places = 10 ** (np.floor(np.log10(numbers)) - 3)
    readings: list[tuple[str | None, np.ndarray]] = []
    for year, part in ((numbers % 10_000, numbers // 10_000), (numbers // places, numbers % places)):
        if _are_years(year) and part.min() >= 1 and part.max() <= 366:
            readings.append((None, 1000 * year + part))
    return readings


def _has_year_in_doubt(numbers: np.ndarray) -> bool:
    """Whether each number has a year at one end, beside a day and a month whose digits run together, as in 1112024."""
    if len(numbers) < 2 or numbers.min() < 100_000 or numbers.max() >= 10**8 or (numbers % 1).any():
        return False
    places = 10 ** (np.floor(np.log10(numbers)) - 3)
    ends = [numbers % 10_000] * bool(np.ptp(numbers // 10_000)) + [numbers // places] * bool(np.ptp(places))
    return any(_are_years(year) for year in ends)


def _doubtful_readings(numbers: np.ndarray) -> list[tuple[str | None, np.ndarray]]:
    """Readings as dates that could as well be plain numbers."""
    if len(numbers) < 2 or numbers.min() < 1:
        return []
    if (numbers % 1 == 0).all():
        return _read_digits(numbers, SHORT_YEARS)
    before, after = _around_point(numbers, 2)
    if (after % 1).any() or after.min() < 1:
        return []
    readings: list[tuple[str | None, np.ndarray]] = []
    if before.max() <= 31 and np.ptp(after) <= LONGEST_SPAN:  # 03.21 or 31.01
        readings.append((None, 100 * after + before))
    if _are_years(before) and set(after) <= {11, 12, *range(10, 100, 10)}:
        # In 2021.2 and 2021.11, the months have no leading zero.
        readings.append((None, 100 * before + np.where(after % 10, after, after / 10)))
    return readings


def _around_point(numbers: np.ndarray, decimals: int) -> tuple[np.ndarray, np.ndarray]:
    """The whole part, and the first `decimals` as a number. Rounding undoes the error of a float32."""
    return np.floor(numbers), np.round(numbers % 1 * 10**decimals, 1)


def _read_digits(numbers: np.ndarray, forms: dict[str, tuple[int, str | None]]) -> list[tuple[str | None, np.ndarray]]:
    # A spreadsheet drops a leading zero, so a date may be one digit short.
    shortest, longest = (len(f"{number:.0f}") for number in (numbers.min(), numbers.max()))
    readings = []
    for form, (digits, order) in forms.items():
        for clock, more in CLOCKS.items() if digits == 8 else [("", 0)]:
            length = digits + more
            if length - 1 <= shortest and longest <= length:
                # A day with no year could be the 29th of February.
                year, leap_year = ("", "") if "%y" in form.lower() else ("%Y", "2000")
                text = [f"{number:0{length}.0f}{leap_year}" for number in numbers]
                dates = pd.to_datetime(text, format=form + clock + year, errors="coerce")
                if _plausible(dates, short_year="%y" in form):
                    readings.append((order, dates.as_unit("s").asi8.astype(float)))
    return readings


def _plausible(dates: pd.DatetimeIndex, *, short_year: bool) -> bool:
    if dates.hasnans:
        return False
    years = dates.year.to_numpy()
    return np.ptp(years) <= LONGEST_SPAN if short_year else _are_years(years)


def _are_years(numbers: np.ndarray) -> bool:
    return YEARS[0] <= numbers.min() and numbers.max() <= YEARS[1]
