"""Alternatives that a setting chooses between by name."""

from collections.abc import Iterator, Mapping
from typing import Generic, TypeVar

from gmulab.errors import GmulabError, did_you_mean

Entry = TypeVar("Entry")


class Registry(Generic[Entry]):
    """A table in which an edit to one entry costs the users of the others nothing.

    A task's digest covers only the entries whose names are spelt out in its settings or its code. So write `entries`
    as a literal at the top level of a module, and never look up a name that was computed, listed or read from a file.
    """

    def __init__(self, what: str, entries: Mapping[str, Entry]) -> None:
        self._what, self._entries = what, entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __getitem__(self, name: str) -> Entry:
        if name not in self._entries:
            raise GmulabError(f'unknown {self._what} "{name}"{did_you_mean(name, self._entries)}')
        return self._entries[name]
