"""The errors that this package raises on purpose, and the words they share."""

from collections.abc import Iterable
from difflib import get_close_matches
from unicodedata import combining, normalize


class InputError(ValueError):
    """A mistake in what a user gave. A command tells it in one line, without a traceback."""


class IllegalActionError(InputError):
    """An action that the rules do not allow now. The game is as it was."""


class ActionTypeError(IllegalActionError, TypeError):
    """What was given as an action is not an integer. It never forfeits: the game is as it was."""


class WrongTypeError(InputError, TypeError):
    """A value of the wrong type."""


class AgentError(RuntimeError):
    """An agent raised, or chose something that is not a legal action."""


class NotAnAgentError(AgentError, TypeError):
    """What was given as an agent cannot be seated."""


def no_episode(method: str) -> RuntimeError:
    """The error for a call of `method` before the first `reset`, or after an episode's end."""
    return RuntimeError(f"no episode is under way: call reset() before {method}()")


def plain(name: str) -> str:
    """A name as we compare it: no accents, capitals or outer spaces."""
    return "".join(c for c in normalize("NFKD", name.strip().casefold()) if not combining(c))


def printable(text: str) -> str:
    """Text that is safe in a terminal: control characters, newlines too, are spelt out."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def brief(value: object) -> str:
    """A user's value, quoted and cut short enough for a message."""
    if isinstance(value, int) and value.bit_length() > 200:
        return "a huge number"
    try:
        text = repr(value)
    except ValueError:  # Python refuses to print a number of thousands of digits
        return f"a {type(value).__name__} that holds a huge number"
    return text if len(text) <= 80 else text[:77] + "..."


def unknown(kind: str, name: object, choices: Iterable[str]) -> str:
    """The message for a name that is not among `choices`, with the likeliest one."""
    names = list(choices)
    likely = get_close_matches(plain(name[:80]), names, n=1) if isinstance(name, str) else []
    guess = f" (did you mean {likely[0]!r}?)" if likely else ""
    choice = f"choose from {', '.join(names)}" if names else "there are none"
    return f"unknown {kind} {brief(name)}{guess}; {choice}"
