"""Numbers and names, as a report writes them."""

import re
from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import Any

from ..entrants import as_played
from ..results import Details

_NARROW = 0.01  # a point, in a single deal of Chinchón


def with_interval(value: float | None, interval: Sequence[float] | None, form: str = "") -> str:
    """A `value` and its `interval`, each in the format `form`; a dash if there is none.

    By default they have a sign and three decimals, or four if the interval is narrow.
    """
    if value is None:
        return "-"
    form = form or ("+.4f" if interval and 0 < interval[1] - interval[0] < _NARROW else "+.3f")
    ends = f" [{interval[0]:{form}}, {interval[1]:{form}}]" if interval else ""
    return f"{value:{form}}{ends}"


def reward(entry: Mapping[str, Any]) -> str:
    """The `mean_reward` and `ci95` of an `entry`; a dash if it has none."""
    return with_interval(entry.get("mean_reward"), entry.get("ci95"))


def chance(share: float) -> str:
    """An estimated probability, which is never shown as a certainty."""
    return ">99%" if share > 0.99 else "<1%" if share < 0.01 else f"{share:.0%}"


def label(name: str, details: Details) -> str:
    """An agent's `name` as it played, and the step of its checkpoint if its `details` give one."""
    name = as_played(name, details)
    if "steps" not in details or f" @ {details['steps']:,}" in name:
        return name
    run = re.sub(r"[/\\]checkpoints[/\\]step_[0-9]{15}\.safetensors", "", name)
    return f"{run} @ {details['steps']:,}"


def letter(index: int) -> str:
    """A, B, ... Z, AA, AB: a column's heading that cannot be taken for a rank."""
    first, last = divmod(index, len(ascii_uppercase))
    return (letter(first - 1) if first else "") + ascii_uppercase[last]
