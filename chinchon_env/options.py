"""A game's options: a frozen dataclass whose fields check and document themselves."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self

from . import checks
from .errors import unknown


def _option(default: Any, check: Callable[[str, Any], Any], values: str, doc: str) -> Any:
    return field(default=default, metadata={"check": check, "values": values, "doc": doc})


def choice(default: Any, *others: Any, doc: str) -> Any:
    allowed = (default, *others)
    values = ", ".join(f"`{value!r}`" for value in allowed)
    return _option(default, lambda name, value: checks.one_of(name, value, allowed), values, doc)


def number(default: int, low: int, high: int, *, doc: str) -> Any:
    values = f"{low:,} to {high:,}"
    return _option(default, lambda name, value: checks.whole(name, value, low, high), values, doc)


def numbers(default: tuple[int, ...], low: int, high: int, *, doc: str) -> Any:
    count = len(default)
    values = f"{count} whole numbers, {low} to {high}"
    return _option(
        default, lambda name, value: checks.wholes(name, value, count, low, high), values, doc
    )


@dataclass(frozen=True)
class Options:
    """The rules in force. A game adds fields made with `choice`, `number` and `numbers`."""

    def __post_init__(self) -> None:
        for option in fields(self):
            value = option.metadata["check"](option.name, getattr(self, option.name))
            object.__setattr__(self, option.name, value)

    @classmethod
    def of(cls, rules: Mapping[str, Any]) -> Self:
        names = [option.name for option in fields(cls)]
        for name in rules:
            if name not in names:
                raise ValueError(unknown("option", name, names))
        try:
            return cls(**rules)
        except TypeError as error:  # one kind of error for every mistake in the rules
            raise ValueError(str(error)) from None

    def as_dict(self) -> dict[str, Any]:
        """Every option's value, ready for JSON."""
        return {k: list(v) if isinstance(v, tuple) else v for k, v in vars(self).items()}

    @property
    def seats(self) -> int:
        raise NotImplementedError

    @property
    def forfeit(self) -> float:
        """The reward for an illegal action: no better than any legal play could give."""
        raise NotImplementedError

    @property
    def longest_deal(self) -> int:
        """A bound on the number of public moves in one deal."""
        raise NotImplementedError
