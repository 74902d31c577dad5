"""Numbers as people write them: 1,234.5 and 1.234,5 and 1 234,5; (12) and 12-; CHF 12, 12% and 12 kg."""

import re

import numpy as np

# A column's values in each style that it might have. NaN marks a gap, or a word that is not in that style.
Readings = dict[str, np.ndarray]

SYMBOL = "[$¢-¥₠-₿฿%‰°]"
UNIT = rf"(?:/?[^\W\d_]|{SYMBOL})(?:[^-+()\d]{{0,14}}[^-+()\d ])?"
DIGITS = r"[.,]?\d[\d.,'’ ]*(?:e[-+]?\d+)?|-"  # A dash beside a currency is an accountant's zero.
AMOUNT = re.compile(rf"([-+(]?) ?({UNIT})? ?([-+(]?) ?({DIGITS})(-(?!\w)|\)|) ?({UNIT}[23]?)?([-)]?)")
KNOWN_UNIT = re.compile(
    rf"[a-z]{{0,3}}{SYMBOL}[cf]?|[kmc][gml]|(kr|rs|fr|rp|rm|zł|kč)\.?|aed|ars|aud|brl|cad|bdt|bgn|chf|clp|cny|cop"
    "|czk|dkk|dzd|egp|etb|eur|gbp|ghs|hkd|huf|idr|ils|inr|iqd|irr|isk|jpy|kes|krw|kwd|kzt|lkr|mad|mxn|myr|ngn|nok|npr"
    "|nzd|pen|php|pkr|pln|pyg|qar|rmb|ron|rsd|rub|rwf|sar|sek|sgd|thb|try|twd|tzs|uah|ugx|usd|uzs|vnd|xaf|xof|zar"
)
# `read_numbers` replaces D with the decimal mark, and G with the thousands separators. In India the middle groups have
# two digits: 12,34,567.
NUMBER = r"(?a)[-+]?(((\d+|[1-9]\d{0,2}(G\d{3})+|[1-9]\d?(G\d\d)+G\d{3})(D\d*)?|D\d+)(e[-+]?\d+)?|inf|infinity)%?"


def strip_unit(words: list[str], *, many: bool, insist: bool) -> tuple[list[str], str]:
    """Remove the unit that `words` share, and move their signs to the front. Returns the new words and the unit.

    `words` have been through `fold`. `many` says that the column has many distinct values, and `insist` accepts a
    shared unit even if it does not look like one.
    """
    words = [word.replace("−", "-").replace("–", "-").replace("∞", "inf") for word in words]
    amounts = [AMOUNT.fullmatch(word) for word in words]
    marked = {match[0]: (match[2] or "") + (match[6] or "") for match in amounts if match and (match[2] or match[6])}
    units = {re.sub(r"(?<=\w{3})s$", "", unit) for unit in set(marked.values())}  # 1 year, 2 years
    unit = units.pop() if len(units) == 1 else ""
    # "12 kWh" is plainly an amount. "12a" and "pH 7.1" are amounts only if there are `many` such words, and "room 12"
    # never is.
    shape = r"\d\D+[23]?$|^\D{1,4} -?\d+[.,]\d" if many and len(marked) > len(words) / 2 else r"\d \w{1,4}(/\w{1,3})?$"
    if not (insist or KNOWN_UNIT.fullmatch(unit) or any(re.search(shape, word) for word in marked)):
        unit = ""
    for position, match in enumerate(amounts):
        if match and (unit or match[0] not in marked):
            sign = match[1] + match[3] + match[5] + match[7]
            digits = match[4].strip()
            sign = sign.removesuffix("-") if digits[-1] in ".," else sign  # The dash in 12.- means no cents.
            words[position] = sign.replace("()", "-") + ("0" if digits == "-" else digits) + "%" * ("%" in match[0])
    return words, unit


def read_numbers(words: list[str]) -> Readings:
    """The values of `words`, which have no unit but a percent sign, with a decimal point and with a decimal comma."""
    scale = np.array([0.01 if word.endswith("%") else 1 for word in words])
    readings = {}
    for style, decimal, gaps in (("point", ".", ", '’"), ("comma", ",", ". '’")):
        number = re.compile(NUMBER.replace("D", f"[{decimal}]").replace("G", f"[{gaps}]"))
        plain = str.maketrans(decimal, ".", gaps + "%")
        readings[style] = scale * [float(word.translate(plain)) if number.fullmatch(word) else np.nan for word in words]
    return readings
