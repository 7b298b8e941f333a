"""Classes by name, for networks and algorithms. A name never causes a user's module to load."""

import inspect
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any, TypeVar

from chinchon_env.errors import InputError, WrongTypeError, brief, plain, unknown

from ..kits import modules_of_games

C = TypeVar("C", bound=type)


class Registry:
    """Each name in `general` is a module of `package`, which registers it when it is imported.

    Attributes:
        built_in: the module of each of those names, and of each that a game's kit lists.
    """

    def __init__(self, noun: str, base: type, package: str, general: tuple[str, ...]) -> None:
        self._noun, self._base = noun, base
        self.built_in = {name: f"{package}.{name}" for name in general}
        self.built_in |= modules_of_games(f"{noun}s")
        self._classes: dict[str, type] = {}
        self._names: dict[type, str] = {}

    def register(self, name: str) -> Callable[[C], C]:
        """A name may be given again, as when a notebook's cell is run twice; ours may not."""
        if not isinstance(name, str) or not plain(name):
            raise WrongTypeError(f'give the {self._noun} a name: @register_{self._noun}("mine")')

        def add(kind: C) -> C:
            if not (isinstance(kind, type) and issubclass(kind, self._base)):
                base = self._base.__name__
                raise WrongTypeError(f"{self._noun} {name!r} must be a subclass of {base}")
            if self.built_in.get(plain(name), kind.__module__) != kind.__module__:
                raise InputError(f"{name!r} is a built-in {self._noun}: choose another name")
            self._classes[plain(name)], self._names[kind] = kind, plain(name)
            return kind

        return add

    def find(self, name: str) -> Any:
        if name in self.built_in:
            import_module(self.built_in[name])  # it may load its game's engine
        if name not in self._classes:
            raise InputError(
                f"{unknown(self._noun, name, dict.fromkeys([*self.built_in, *self._classes]))}. "
                f"If it is your own, first import the module that calls register_{self._noun}; on "
                "the command line, add --import MODULE"
            )
        return self._classes[name]

    def name_of(self, kind: type) -> str:
        if kind not in self._names:
            raise InputError(
                f'{kind.__name__} has no name: put @register_{self._noun}("NAME") above the class'
            )
        return self._names[kind]

    def make(self, name: str, first: Any, arguments: Mapping[str, Any]) -> Any:
        """`first` is the class's first argument. Whatever goes wrong names the class."""
        kind = self.find(name)
        parameters = list(inspect.signature(kind).parameters.values())[1:]
        if not any(p.kind is p.VAR_KEYWORD for p in parameters):
            for key in arguments.keys() - {p.name for p in parameters}:
                noun = f"argument of the {self._noun} {name!r}:"
                raise InputError(unknown(noun, key, [p.name for p in parameters] or ["none"]))
        try:
            return kind(first, **arguments)
        except Exception as error:
            cause = error if isinstance(error, ValueError | OSError) else repr(error)
            given = f" with {brief(dict(arguments))}" if arguments else ""
            raise InputError(f"the {self._noun} {name!r} cannot be made{given}: {cause}") from error


def is_ours(instance: object) -> bool:
    """Whether its very class is built in, and not a user's subclass of one."""
    return type(instance).__module__.partition(".")[0] == __name__.partition(".")[0]
