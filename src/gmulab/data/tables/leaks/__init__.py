"""Choosing how to split a table, so that its test rows are as new to a model as future rows will be."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from gmulab.data.tables.leaks.identifiers import Identifier, find_identifiers
from gmulab.data.tables.leaks.near_copies import has_near_copies, with_near_copies
from gmulab.data.tables.leaks.sample import Sample
from gmulab.data.tables.leaks.times import leaking_date_parts, leaking_times
from gmulab.data.tables.options import ROW_ORDER, ReadOptions
from gmulab.data.tables.table import ParsedTable
from gmulab.errors import GmulabError

# With fewer rows, a leak cannot be told from chance.
FEWEST_ROWS = 20
MOST_NAMED = 4
OVERRULE = "--split random overrules this."


@dataclass(frozen=True)
class Choice:
    """How to split a table: the `options` to add to its ReadOptions and, if the split is not random, the `reason`."""

    options: dict[str, str]
    reason: str = ""


def read_for_splitting(read: Callable[[ReadOptions], ParsedTable], options: ReadOptions) -> tuple[ParsedTable, Choice]:
    """The table that `read` gives, with its split chosen unless `options` have settled it."""
    table = read(options)
    choice = Choice({})
    if not (options.group or options.time) and options.split == "auto":
        choice = choose_split(table)
    chosen = options.model_copy(update=choice.options)
    if chosen.split == "similar":
        table = replace(table, near_copies=with_near_copies(table, insist=options.split == "similar"))
    elif choice.reason:
        table = read(chosen)
    return table, choice


def choose_split(table: ParsedTable) -> Choice:
    """Choose to split by any identifier, time order or near copies that would inflate a random split's scores.

    If it is unclear what to split by, this raises an error that asks the user to choose.
    """
    sample = Sample.of(table)
    if len(sample) < FEWEST_ROWS:
        return Choice({"split": "random"})
    identifiers = find_identifiers(sample)
    group = identifiers[0] if len(identifiers) == 1 and identifiers[0].certain else None
    times = leaking_times(sample, group.column if group else None)
    if group and not times:
        reason = (
            f'"{group.column.name}" is a repeated identifier, and rows that share its value are alike. '
            "A random split would test on the groups that it trained on."
        )
        return Choice({"group": group.column.name}, f"{reason} {OVERRULE}")
    # Values that repeat from one row to the next look like groups, but a time order explains them too.
    if len(times) == 1 and not any(each.certain for each in identifiers):
        order = "the order of the rows" if times[0] == ROW_ORDER else f'"{times[0]}"'
        reason = f"In a trial, a model scored better when it could train on rows that come later in {order}."
        return Choice({"time": times[0]}, f"{reason} {OVERRULE}")
    if identifiers or times:
        raise GmulabError(_question(identifiers, times))
    parts = leaking_date_parts(sample)
    if parts:
        raise GmulabError(
            f"the columns {' and '.join(parts)} make a date, and a random split would inflate every score by training "
            "on the future. Join them into one column and name it with --time, or add --split random."
        )
    if has_near_copies(sample):
        reason = (
            "Many rows have near copies with the same target, as repeated measurements of one thing do. "
            "No column names them, so they are matched by their values, and count as copies."
        )
        return Choice({"split": "similar"}, f"{reason} {OVERRULE}")
    return Choice({"split": "random"})


def _question(identifiers: Sequence[Identifier], times: Sequence[str]) -> str:
    choices = [f'--group "{each.column.name}"' for each in identifiers[:MOST_NAMED]]
    choices += [f'--time "{name}"' for name in times[:MOST_NAMED]]
    return (
        "the rows depend on each other, so a random split would inflate every score, and it is not clear which "
        f"column to split by. Say what will be new when you predict, with {' or '.join(choices)}. "
        "If new rows will be just like these, add --split random."
    )
