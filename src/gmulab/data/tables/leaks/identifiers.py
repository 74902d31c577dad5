"""Columns that name a patient, a customer or some other thing that has several rows.

An ordinary category also makes rows alike, and a model should use that. So an identifier must look like one too: by its
name, by values that are codes, or by having many values with a few rows each.
"""

import re
from dataclasses import dataclass

import numpy as np

from gmulab.data.splitting import FEWEST_GROUPS
from gmulab.data.tables.columns import Column
from gmulab.data.tables.leaks.sample import Sample, as_ranks, words_of
from gmulab.data.tables.leaks.times import is_time

# A column named after one of these words can identify individuals even if it has only a few values.
BEINGS = "patient|subject|subj|participant|person|student|employee|speaker|donor|driver|animal|mouse|player"
# A column named after one of these needs many values. A few may be mere kinds, as the devices "phone" and "tablet" are.
THINGS = "customer|client|user|account|member|household|device|machine|session|e ?mail"
NUMBERED = "( (no|nr|num|number|code|name|key))?$"
BEING = re.compile(rf"\b({BEINGS}){NUMBERED}")
THING = re.compile(rf"\b({THINGS}){NUMBERED}|^(full )?name$")
ENTITY_ID = re.compile(rf"\b({BEINGS}|{THINGS}|pat|usubj) ?id$|\b([pu]id|[ug]uid|mrn)$|^id$")
ANY_ID = re.compile(r"\bid$|^id\b")
ORDINARY = re.compile(
    r"\b(zip|post(al)?|(zip|post)code|city|town|county|state|country|region|district|area|neighbou?rhood|cat|category"
    r"|type|kind|class|level|grade|product|brand|make|model|store|shop|branch|department|industry|occupation|job"
    r"|sku|plz|diagnosis|channel|segment|colou?r|language)\b"
)
CODE = re.compile(r"\D{0,12}\d+|[0-9a-f-]{8,}")
# A column named "student" with only two values holds yes and no, not identifiers.
FEWEST_VALUES = 3
LARGEST_EXACT = 2**53
FEWEST_UNNAMED = 10
MANY_VALUES = 20
FEW_ROWS_EACH = 8
FEWEST_PAIRS = 10
MOST_PAIRS = 3000
# A likeness (see `_likeness`) counts only if it is this many standard errors above zero. The bar is high because many
# columns are tried.
STANDARD_ERRORS = 3.5
# Degrees of likeness, from 0 for rows that are as different as any two, to 1 for equal ones.
SLIGHT = 0.1
CLEAR = 0.25
STRONG = 0.5
FIXED = 0.9


@dataclass(frozen=True)
class Identifier:
    """A column that seems to identify groups of rows.

    `named` says that its name suggests an identifier, and `shares_target` that the rows of a group have similar
    targets. If it is not `certain`, it may only be a property that is constant in each group, such as a patient's
    weight.
    """

    column: Column
    named: bool
    certain: bool
    shares_target: bool


def find_identifiers(sample: Sample) -> list[Identifier]:
    """The likeliest identifiers. If the groups of several nest, so that one column can stand for all, only that one."""
    compared = [*sample.inputs, sample.target]
    ranks = np.column_stack([sample.ranks, as_ranks(sample.target)])
    examined = (_examine(column, compared, ranks) for column in sample.keys)
    found = [identifier for identifier in examined if identifier]
    if not found:
        return []
    best = max(map(_standing, found))
    found = [each for each in found if _standing(each) == best]
    # Normally the coarsest column wins: if visits nest within patients, the patients must be kept whole. Among numeric
    # columns not named as identifiers the finest wins, because the coarser are probably properties of its groups.
    unnamed_numbers = not found[0].named and found[0].column.kind == "number"
    for one in found:
        pairs = [(one.column, other.column) if unnamed_numbers else (other.column, one.column) for other in found]
        if all(_lies_within(*pair) for pair in pairs):
            return [one]
    return found


def _standing(identifier: Identifier) -> tuple[bool, ...]:
    return identifier.shares_target, identifier.named, identifier.column.kind == "category"


def _lies_within(inner: Column, outer: Column) -> bool:
    """Whether rows that share a value of `inner` also share one of `outer`."""
    return bool(outer.values.groupby(inner.values, observed=True).nunique().max() <= 1)


def _examine(column: Column, compared: list[Column], ranks: np.ndarray) -> Identifier | None:
    is_number = column.kind == "number"
    if not (is_number or column.kind == "category"):
        return None
    values, sizes = np.unique(column.known, return_counts=True)
    words = words_of(column)
    if is_number and len(values) and values[-1] > LARGEST_EXACT and ENTITY_ID.search(words):
        # Different identifiers of this size can be equal as floats, so the name must decide. --group reads them as
        # text.
        return Identifier(column, named=True, certain=True, shares_target=True)
    repeats = sizes.sum() - len(sizes)
    if len(sizes) < FEWEST_VALUES or repeats < max(FEWEST_PAIRS, sizes.sum() / 50) or is_time(column):
        return None
    ordinary = bool(ORDINARY.search(words))
    are_codes = not (values % 1).any() if is_number else all(map(CODE.fullmatch, column.categories[:100]))
    # Names such as "status_id" also belong to ordinary categories, but those have many rows for each value.
    has_id = bool(ENTITY_ID.search(words) or (ANY_ID.search(words) and not ordinary and _are_small(sizes)))
    many = len(sizes) >= MANY_VALUES
    named = has_id or (
        not ordinary and bool((BEING.search(words) and (are_codes or many)) or (THING.search(words) and many))
    )
    if not named and (not _could_be_groups(sizes) or (is_number and not are_codes)):
        return None

    likeness = _likeness(column, compared, ranks, beyond_neighbours=is_number and not has_id)
    target = float(likeness[-1])
    inputs = likeness[:-1][[other.name != column.name for other in compared[:-1]]]
    if named:
        # An identifier with too few groups to split by makes the command fail, so it needs stronger evidence.
        enough = len(sizes) >= FEWEST_GROUPS
        related = (target >= SLIGHT or (inputs >= SLIGHT).any()) if enough else target >= STRONG
        return Identifier(column, named=True, certain=True, shares_target=target >= SLIGHT) if related else None

    # If several inputs are alike within groups, a model can tell from them which group a row is in.
    recognisable = int(np.sum(inputs >= CLEAR)) >= max(2, len(inputs) / 4)
    if target < _least_likeness(sizes, coded=are_codes and not ordinary, ordinary=ordinary, recognisable=recognisable):
        return None
    # Identifiers tend to be consecutive, such as 1 to 80, or to have equally many rows each. Measurements would skip
    # values and pile up in the middle.
    numbering = np.ptp(values) < 1.05 * len(values) or np.ptp(sizes) == 0
    if is_number and not numbering and target < CLEAR:
        return None
    certain = not is_number or numbering or (recognisable and target >= STRONG)
    return Identifier(column, named=False, certain=bool(certain), shares_target=True)


def _could_be_groups(sizes: np.ndarray) -> bool:
    """Whether there are many values, most rows share their value with another row, and no value dominates.

    The last test rules out columns such as counts, in which 0 is very common.
    """
    rows = sizes.sum()
    return bool(len(sizes) >= FEWEST_UNNAMED and np.sum(sizes == 1) < rows / 3 and sizes.max() <= rows / 5)


def _are_small(sizes: np.ndarray) -> bool:
    """Whether there are many groups, and a typical row has only a few others in its own."""
    return bool(len(sizes) >= MANY_VALUES and np.median(sizes.repeat(sizes)) <= FEW_ROWS_EACH)


def _least_likeness(sizes: np.ndarray, *, coded: bool, ordinary: bool, recognisable: bool) -> float:
    """How alike the targets within groups of these `sizes` must be, if the column is not named as an identifier."""
    many = len(sizes) >= MANY_VALUES
    small = _are_small(sizes)
    if recognisable:
        return SLIGHT if coded or small else FIXED
    if small and not ordinary:
        return CLEAR if coded else FIXED
    return FIXED if coded and many else np.inf


def _likeness(column: Column, compared: list[Column], ranks: np.ndarray, *, beyond_neighbours: bool) -> np.ndarray:
    """For each of `compared`, how much more alike two rows are if they share a value of `column`.

    A likeness that chance could explain counts as 0. Rows that share a measurement, such as an age, are alike too, but
    no more so than rows whose ages are a year apart. So with `beyond_neighbours`, the baseline is rows with the next
    value of `column`, instead of random rows.
    """
    rng = np.random.default_rng(0)
    rows = rng.permutation(np.flatnonzero(column.values.notna()))
    rows = rows[np.argsort(column.data[rows], kind="stable")]
    _, starts, group = np.unique(column.data[rows], return_index=True, return_inverse=True)
    places = rng.permutation(np.flatnonzero(np.diff(group) == 0))[:MOST_PAIRS]
    is_category = np.array([other.kind == "category" for other in compared])

    def differences(others: np.ndarray) -> np.ndarray:
        gaps = ranks[rows[places]] - ranks[rows[others]]
        return np.where(is_category, gaps != 0, gaps**2)

    same = differences(places + 1)
    # Averaging a few draws steadies the baseline, which matters when pairs are few.
    strangers = np.mean([differences(rng.integers(len(rows), size=len(places))) for _ in range(4)], axis=0)
    baseline = strangers
    if beyond_neighbours:
        next_group = np.where(group[places] < group[-1], group[places] + 1, group[places] - 1)
        ends = np.append(starts[1:], len(rows))
        baseline = differences(rng.integers(starts[next_group], ends[next_group]))
    gains = baseline - same
    significant = gains.mean(axis=0) > STANDARD_ERRORS * gains.std(axis=0) / np.sqrt(len(places))
    return np.where(significant, gains.mean(axis=0) / np.maximum(strangers.mean(axis=0), 1e-12), 0)
