"""Which encoding a user's text file is in."""

from collections.abc import Sequence

import chardet

UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
# If chardet may choose from more code pages, it misreads some Western files, as benchmarks/text_encodings.py shows.
CODE_PAGES = ["cp1252", "cp1254"]


def detect_encoding(content: bytes, code_pages: Sequence[str] = CODE_PAGES) -> str | None:
    """The form of Unicode, or the one of `code_pages`, that `content` is in. None if it fits none of them."""
    guess = chardet.detect(
        content,
        max_bytes=len(content) + 1,
        include_encodings=[*UNICODE, *code_pages],
        no_match_encoding=None,
        compat_names=False,
    )
    return guess["encoding"]
