"""Dataclass fields that check and document themselves, for a game's options and for configs."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any, ClassVar, Self

from chinchon_env.errors import InputError, brief, plain, unknown

from . import checks

_WHOLE = "[+-]?[0-9]{1,18}"


@dataclass(frozen=True)
class Checked:
    """A frozen dataclass of the fields below. Any mistake in it is a `ValueError`."""

    noun: ClassVar[str] = "option"

    def __post_init__(self) -> None:
        for each in fields(self):
            value = each.metadata["check"](each.name, getattr(self, each.name))
            object.__setattr__(self, each.name, value)

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        names = [each.name for each in fields(cls)]
        for name in values:
            if name not in names:
                raise InputError(unknown(cls.noun, name, names))
        return cls(**values)


def checked(default: Any, check: Callable[[str, Any], Any], values: str, *, doc: str) -> Any:
    """`check(name, value)` gives the value to keep. `values` says in words what it allows."""
    metadata = {"check": check, "values": values, "doc": doc}
    if isinstance(default, dict | list):
        return field(default_factory=default.copy, metadata=metadata)
    return field(default=default, metadata=metadata)


def choice(default: Any, *others: Any, doc: str) -> Any:
    allowed = (default, *others)
    values = ", ".join(f"`{value!r}`" for value in allowed)
    return checked(default, partial(checks.one_of, choices=allowed), values, doc=doc)


def number(default: int, low: int, high: int, *, doc: str) -> Any:
    check = partial(checks.whole, low=low, high=high)
    return checked(default, check, f"{low:,} to {high:,}", doc=doc)


def numbers(default: tuple[int, ...], low: int, high: int, *, doc: str) -> Any:
    check = partial(checks.wholes, count=len(default), low=low, high=high)
    return checked(default, check, f"{len(default)} whole numbers, {low} to {high}", doc=doc)


def real(default: float, low: float, high: float, *, doc: str) -> Any:
    check = partial(checks.real, low=low, high=high)
    return checked(default, check, f"{low:g} to {high:g}", doc=doc)


def text(default: str, *, doc: str) -> Any:
    return checked(default, as_text, "text", doc=doc)


def as_text(name: str, value: Any) -> str:
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"{name} must be text, not {brief(value)}")
    return os.fspath(value).strip()


def table_as_written(table: Mapping[str, Any]) -> dict[str, Any]:
    """Keys in any letter case, each with its value `as_written`."""
    return {plain(k) if isinstance(k, str) else k: as_written(v) for k, v in table.items()}


def as_written(value: Any) -> Any:
    """What a person means by a value: text in any letter case; 1e2, 100; "40 85", a list."""
    if isinstance(value, str) and re.fullmatch(rf"\s*{_WHOLE}([\s,;]+{_WHOLE})+\s*", value):
        return [int(number) for number in re.findall(_WHOLE, value)]
    if isinstance(value, list | tuple):
        return [_as_count(item) for item in value]
    return plain(value) if isinstance(value, str) else _as_count(value)


def _as_count(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value
