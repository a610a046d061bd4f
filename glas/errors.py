"""The errors that users are meant to see."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A file, setting or argument is unusable. The message is one line: culprit, cause, fix."""


@contextmanager
def blaming(culprit: object) -> Iterator[None]:
    """Put the file or field being read in front of any input error raised within."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{culprit}: {error}") from None


def suggest(word: str, choices: Iterable[str]) -> str:
    """Return the choice that `word` probably misspells, or else all of them, as advice."""
    choices = list(choices)
    close = difflib.get_close_matches(word, choices, n=1)
    return f"did you mean '{close[0]}'?" if close else f"choose from {', '.join(choices)}"
