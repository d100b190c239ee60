"""Names of jobs, machines and places, which people do not always spell alike."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import NamedTuple

from hopsolve_api.formats.errors import quoted

_MOST_NOTES = 200  # nobody reads more, and a large table could give millions
# Between a letter and a digit, and around a hyphen. Elsewhere a space may matter: `Ann A` is not `Anna`.
_OPTIONAL_SPACE = re.compile(r" (?:(?<=[^\W\d] )(?=\d)|(?<=\d )(?=[^\W\d])|(?=-)|(?<=- ))")


class Numbering(NamedTuple):
    indices: list[int]  # for each name that was given, its place in `labels`
    labels: list[str]  # the distinct names, each as it was first spelled


def folded(name: str) -> str:
    """Names are the same if they differ only in letter case, spacing, Unicode form or a closing full stop."""
    if name.isascii() and name.isalnum():  # the quick answer for most
        return name.lower()
    return _OPTIONAL_SPACE.sub("", folded_words(name))


def folded_words(name: str) -> str:
    """Like `folded`, but with a space wherever the name has any."""
    if not (name.isascii() and name.isprintable()):
        normal = unicodedata.normalize("NFKC", name)
        name = "".join(character for character in normal if character.isprintable() or character.isspace())
    return " ".join(name.casefold().split()).removesuffix(".")


def numbered(names: Sequence[str], note: Callable[[str], None]) -> Numbering:
    """Number names in the order of their first use."""
    labels: list[str] = []
    index_of_folded: dict[str, int] = {}
    index_of = {}
    other_spellings = 0
    for name in dict.fromkeys(names):
        index = index_of_folded.setdefault(folded(name), len(labels))
        index_of[name] = index
        if index == len(labels):
            labels.append(str(name))
        elif other_spellings < _MOST_NOTES:
            other_spellings += 1
            note(f"{quoted(name)} is taken to be {quoted(labels[index])}.")
    return Numbering([index_of[name] for name in names], labels)
