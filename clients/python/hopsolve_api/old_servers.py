"""Keeps a shop's rules from a server of version 0.1, which drops the fields that it does not know without a word.

Later servers refuse such fields themselves.
"""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from hopsolve_api.errors import ServerError
from hopsolve_api.problems.base import Problem

_OLD_VERSIONS = "0.1."
_OLD_SHOP_FIELDS = ("name", "jobs", "release_times", "labels", "machine_labels")


def newer_fields(problem: Problem[Any]) -> list[str]:
    """Return the names of the fields that the problem uses and version 0.1 does not have."""
    if problem.kind != "job_shop":
        return []
    names = [field.name for field in fields(problem) if field.name not in _OLD_SHOP_FIELDS]
    return [name for name in names if getattr(problem, name) is not None]


def require_support(version: str, field_names: Sequence[str]) -> None:
    if field_names and version.startswith(_OLD_VERSIONS):
        cause = f"the server has version {version}, which ignores this shop's {', '.join(field_names)}"
        raise ServerError(f"{cause}; upgrade the server", "UNIMPLEMENTED")
