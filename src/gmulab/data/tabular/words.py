"""Words in cells: which of them mean "no value", and which are spellings of one category."""

import unicodedata

import numpy as np
import pandas as pd

from gmulab.data.tabular.options import ReadOptions, fold

MISSING = {"", "?", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "-nan", "nat", "null", "(null)", r"\n"}
MISSING |= {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#nv", "(blank)"}
# Among numbers these can only be gaps. Among words they may be real answers.
MAYBE_MISSING = {"-", "--", "---", "–", "—", ".", "..", "none", "nil", "missing", "unknown", "undefined", "n.d."}


def missing_words(options: ReadOptions) -> set[str]:
    """The folded words that are gaps in a column of categories."""
    return (MISSING | set(map(fold, options.missing))) - set(map(fold, options.not_missing))


def fold_all(words: pd.Series) -> pd.Series:
    """`fold` of each word. Plain ASCII, which a million numbers will be, takes a vectorised path."""
    if words.str.contains(r"[^!-~]").any():
        return words.map(fold)
    return words.str.lower()


def as_categories(values: pd.Series, missing: set[str], *, merge: bool = True) -> tuple[pd.Series, list[str]]:
    """Text or numbers as sorted categories, and a remark on each set of spellings that were merged into one."""
    counts = values.value_counts()
    names = {value: _name(value) for value in counts.index}
    spellings: dict[str, list[str]] = {}
    # The commonest spelling comes first, and names the category.
    for value in sorted(names, key=lambda value: (-counts[value], names[value])):
        if fold(name := names[value]) not in missing:
            spellings.setdefault(_key(name) if merge else name, []).append(name)
    chosen = {name: group[0] for group in spellings.values() for name in group}
    renamed = values.map({value: chosen.get(name) for value, name in names.items()})
    merged = [list(dict.fromkeys(group)) for group in spellings.values() if len(set(group)) > 1]
    remarks = [" = ".join(f'"{name}"' for name in group) for group in merged[:3]]
    if len(merged) > 3:
        remarks.append(f"{len(merged) - 3} more merged")
    return renamed.astype(pd.CategoricalDtype(sorted(set(chosen.values())))), remarks


def _name(value: object) -> str:
    if isinstance(value, float):
        return np.format_float_positional(value, trim="-")
    name = " ".join(unicodedata.normalize("NFC", str(value)).replace("\0", "").split())
    return name.lower() if name.lower() in ("true", "false") else name


def _key(name: str) -> str:
    # In codes as short as "A" and "a", or "AA" and "Aa", the case is usually the point.
    return fold(name).rstrip(".") if len(name) > 2 or fold(name) in ("no", "ok") else name
