"""Checks on users' values. Each returns the value in its plain Python type, or says why not."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from chinchon_env.errors import InputError, WrongTypeError, brief

T = TypeVar("T")

MAX_SEED = 2**64 - 1
MAX_EPISODE = 2**63 - 1


def whole(name: str, value: Any, low: int, high: int) -> int:
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    is_whole = isinstance(value, int | np.integer) and not isinstance(value, bool)
    if is_whole and low <= int(value) <= high:
        return int(value)
    error = InputError if is_whole else WrongTypeError
    raise error(f"{name} must be a whole number from {low:,} to {high:,}, not {brief(value)}")


def wholes(name: str, values: Any, count: int, low: int, high: int) -> tuple[int, ...]:
    if isinstance(values, np.ndarray):
        values = values.tolist()
    is_list = isinstance(values, list | tuple)
    if is_list and len(values) == count:
        return tuple(whole(f"each of {name}", value, low, high) for value in values)
    error = InputError if is_list else WrongTypeError
    raise error(f"{name} must be {count} whole numbers, {low:,} to {high:,}, not {brief(values)}")


def real(name: str, value: Any, low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not low <= value <= high:
        raise InputError(f"{name} must be a number from {low:g} to {high:g}, not {brief(value)}")
    return float(value)


def one_of(name: str, value: Any, choices: Sequence[T]) -> T:
    if isinstance(value, np.generic):
        value = value.item()
    for choice in choices:
        if type(value) is type(choice) and value == choice:  # 1 is not True, nor 2.0 a count
            return choice
    raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {brief(value)}")


def seed_or_entropy(seed: Any) -> int:
    """The seed, or one from the system if it is None."""
    if seed is None:
        return int(np.random.SeedSequence().generate_state(1, np.uint64)[0])
    return whole("seed", seed, 0, MAX_SEED)
