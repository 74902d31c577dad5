"""Numbers as people write them: 1,234.5 and 1.234,5 and 1 234,5; (12) and 12-; $12, 12% and 12 kg."""

import numpy as np
import pandas as pd
import pyarrow as pa

PLAIN = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|[-+]?inf(?:inity)?"
CURRENCY = "$€£¥₹₩₽"
UNIT = rf"([{CURRENCY}%]|°[cf]?$|(?<=\d) [^\W\d_]{{1,4}}(?:/[^\W\d_]{{1,3}})?$)"
# The mark before the fraction, and the one between thousands.
STYLES = {"point": (".", ","), "comma": (",", ".")}


def read_numbers(words: pd.Series) -> dict[str, pd.Series]:
    """The values of the folded `words` with a decimal point, and with a decimal comma. NaN marks a non-number."""
    scale = pd.Series(1.0, index=words.index)
    if not words.str.fullmatch(PLAIN).all():
        words, scale = _bare(words)
    return {style: _in_style(words, *marks) * scale for style, marks in STYLES.items()}


def _bare(words: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Strip a unit and move the sign to the front. Returns the words, and the factor that a percent sign stands for."""
    words = words.str.replace("[−–]", "-", regex=True).str.replace("∞", "inf")
    scale = pd.Series(np.where(words.str.contains("%"), 0.01, 1.0), index=words.index)
    marked = words[words.str.contains(r"\d") & words.str.contains(r"[^-+\d.,]")]
    # Values in different units cannot be compared, so they are left as words.
    if len(units := marked.str.extract(UNIT)[0].dropna().unique()) == 1:
        words = words.str.replace(units[0], "").str.strip()
    words = words.str.replace(r"^\((.+)\)$", r"-\1", regex=True).str.replace(r"^(.+)-$", r"-\1", regex=True)
    return words.str.replace(r"^- ", "-", regex=True), scale


def _in_style(words: pd.Series, decimal: str, thousands: str) -> pd.Series:
    gap = f"[{thousands} '’]"
    # The middle groups have two digits in India: 12,34,567.
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{gap}\d{{3}})+|[1-9]\d?(?:{gap}\d\d)+{gap}\d{{3}})"
    number = rf"[-+]?(?:(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[-+]?\d+)?|inf|infinity)"
    valid = words[words.str.fullmatch(number.replace(r"\d", "[0-9]"))]
    if valid.str.contains(gap).any():
        valid = valid.str.replace(gap, "", regex=True)
    # Arrow rounds correctly, so a number has the same value in a CSV file as in Parquet.
    values = pa.array(valid.str.replace(",", ".").str.lstrip("+"), pa.string()).cast(pa.float64())
    return pd.Series(np.asarray(values), index=valid.index).reindex(words.index)
