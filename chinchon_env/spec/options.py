"""A game's options."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

from chinchon_env.errors import InputError, WrongTypeError, brief, plain, unknown

from .fields import Checked, choice, table_as_written


class UnknownOptionError(WrongTypeError):
    """A name that is not among a game's options. In a stored file, a newer version wrote it."""


def open_hands_option() -> Any:
    """The field `open_hands`, for a game whose observation has the block `hand`."""
    return choice(False, True, doc="whether every seat may see the others' hands")


@dataclass(frozen=True)
class Options(Checked):
    """The rules in force. A game adds fields made with `choice`, `number` and `numbers`."""

    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    """The options that each value of `preset` sets."""
    outlast_presets: ClassVar[tuple[str, ...]] = ()
    """The options that stay inherited under a `preset`, as no house has a custom for them."""

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """The rules that a program's keyword arguments give.

        Args:
            values: options by name, and perhaps a `preset`, which they override.
        """
        return cls(**cls._spelt_out(values))

    @classmethod
    def read(
        cls, given: Mapping[str, Any] | None, inherited: Mapping[str, Any] | None = None
    ) -> Self:
        """The rules that a command line, a config or a stored file gives.

        Text may be in any letter case, and 1e2 is 100.

        Args:
            given: options by name, and perhaps a `preset`, which they override.
            inherited: options, such as a checkpoint's, for what `given` leaves open. A preset is
                a whole game, and leaves open only `outlast_presets`.
        """
        values: dict[str, Any] = {}
        for layer in (inherited, given):
            if not isinstance(layer, Mapping | None):
                raise WrongTypeError(f"rules must be a dict of options, not {brief(layer)}")
            written = table_as_written(layer or {})
            if written.get("preset") is not None:
                values = {name: values[name] for name in cls.outlast_presets if name in values}
            values |= cls._spelt_out(written)
        return cls(**values)

    @classmethod
    def _spelt_out(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """The values, with a preset replaced by the options that it sets."""
        names = [each.name for each in fields(cls)] + (["preset"] if cls.presets else [])
        for name in values:
            if name not in names:  # libraries that try an argument look for Python's own words
                message = unknown(cls.noun, name, names)
                raise UnknownOptionError(f"{message} (unexpected keyword argument {brief(name)})")
        named = dict(values)
        if (preset := named.pop("preset", None)) is None:
            return named
        if not isinstance(preset, str) or plain(preset) not in cls.presets:
            raise InputError(unknown("preset", preset, cls.presets))
        return {**cls.presets[plain(preset)], **named}

    def as_dict(self) -> dict[str, Any]:
        """Every option's value, ready for JSON."""
        return {k: list(v) if isinstance(v, tuple) else v for k, v in vars(self).items()}

    @property
    def shows_hands(self) -> bool:
        """Whether the game has the option `open_hands`, and it is on."""
        return vars(self).get("open_hands", False)

    @property
    def seats(self) -> int:
        """The number of players."""
        raise NotImplementedError

    @property
    def forfeit(self) -> float:
        """The reward for an illegal action: no better than any legal play could give."""
        raise NotImplementedError

    @property
    def reward_bounds(self) -> tuple[float, float]:
        """Bounds on what one seat can get in an episode of legal play."""
        return self.forfeit, -self.forfeit * (self.seats - 1)

    @property
    def longest_deal(self) -> int:
        """A bound on the number of public moves in one deal."""
        raise NotImplementedError
