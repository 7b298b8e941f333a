"""One episode as one line of JSON. The format is described in docs/records.md."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from chinchon_env.errors import InputError, WrongTypeError, brief
from chinchon_env.spec import checks
from chinchon_env.spec.options import UnknownOptionError
from chinchon_env.spec.registry import find_game

VERSION = 2
MAX_LINE = 2**21
"""The most characters in a line."""


@dataclass(frozen=True)
class Record:
    """All that it takes to play an episode again.

    Attributes:
        game: its name.
        rules: its options; one that is left out has its default.
        seed: with `episode`, it decides the cards.
        episode: the number of the episode among that seed's, from 0.
        agents: names, by seat.
        actions: every decision by name, each `decline` and `done` included.
        rewards: by seat; None if the episode was left unfinished.
        deal: the chosen first deal, if there was one.
        scoring: the game's place in an evaluation, if a scoring command played it.
        hinted: the seats of people who asked for a hint.
    """

    game: str
    rules: Mapping[str, Any]
    seed: int
    episode: int
    agents: Sequence[str]
    actions: Sequence[str]
    rewards: Sequence[float] | None
    deal: Mapping[str, Any] | None = None
    scoring: Mapping[str, Any] | None = None
    hinted: Sequence[int] = ()

    @property
    def players(self) -> list[str]:
        """The `agents`, with `+hints` after the name of anyone who asked for one."""
        return [name + "+hints" * (seat in self.hinted) for seat, name in enumerate(self.agents)]


def to_line(record: Record) -> str:
    fields = {
        "version": VERSION,
        "game": record.game,
        "rules": record.rules,
        # JavaScript rounds numbers above 2**53, and pandas turns decimal text into floats.
        "seed": hex(checks.whole("seed", record.seed, 0, checks.MAX_SEED)),
        "episode": hex(checks.whole("episode", record.episode, 0, checks.MAX_EPISODE)),
        **({} if record.deal is None else {"deal": record.deal}),
        **({} if record.scoring is None else {"scoring": record.scoring}),
        **({"hinted": record.hinted} if record.hinted else {}),
        "agents": record.agents,
        "rewards": record.rewards,
        "actions": record.actions,
    }
    line = json.dumps(fields, separators=(",", ":"), allow_nan=False, default=_plain)
    if len(line) > MAX_LINE:
        raise InputError(
            f"an episode of {len(record.actions):,} moves is too long to record: "
            f"a line holds at most {MAX_LINE:,} characters"
        )
    return line


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    raise WrongTypeError(f"a record cannot hold {brief(value)}")


def from_line(line: str) -> Record:
    """The record on a line, in its standard spelling. Its moves are not yet held to the rules."""
    fields = _parse(line)
    if not 1 <= (version := _whole(fields, "version", 1_000_000)) <= VERSION:
        raise InputError(f"this release reads versions 1 and 2 of records, not {version}")
    game = find_game(_field(fields, "game"))
    rules = _field(fields, "rules")
    if not isinstance(rules, dict):
        raise InputError(f"'rules' must be an object, not {brief(rules)}")
    try:
        options = game.options.read(rules)
    except UnknownOptionError as error:
        raise InputError(f"it needs a newer version of chinchon-env: {error}") from None
    if fields.get("deal") is not None:  # pandas writes null for a key that was left out
        fields |= {key: 0 for key in ("seed", "episode") if fields.get(key) is None}

    actions = []
    for move, name in enumerate(_list(fields, "actions", str, "names"), 1):
        try:
            actions.append(game.actions[game.action_id(name)])
        except ValueError as error:
            raise InputError(f"move {move}: {error}") from None
    if not isinstance(hinted := fields.get("hinted") or [], list):
        raise InputError(f"'hinted' must be a list of seats, not {brief(hinted)}")
    is_finished = _field(fields, "rewards") is not None
    return Record(
        game=game.name,
        rules=options.as_dict(),
        seed=_whole(fields, "seed", checks.MAX_SEED),
        episode=_whole(fields, "episode", checks.MAX_EPISODE),
        agents=_list(fields, "agents", str, "names", options.seats),
        actions=actions,
        rewards=_list(fields, "rewards", float, "numbers", options.seats) if is_finished else None,
        deal=fields.get("deal"),
        scoring=fields["scoring"] if isinstance(fields.get("scoring"), dict) else None,
        hinted=tuple(checks.whole("a hinted seat", seat, 0, options.seats - 1) for seat in hinted),
    )


def _parse(line: str) -> dict[str, Any]:
    if not line.startswith("{"):
        raise InputError(f"a record is a JSON object on one line, not {brief(line[:100])}")
    try:
        return json.loads(line, object_pairs_hook=_object)
    except json.JSONDecodeError as error:
        raise InputError(_why_not_json(line, error)) from None
    except RecursionError:
        raise InputError("it is nested too deeply to be a record") from None


def _why_not_json(line: str, error: json.JSONDecodeError) -> str:
    if line.endswith("}") and error.pos < len(line):
        return f"it is not JSON at column {error.colno}: {error.msg}"
    if line == "{":
        return "a record must be on one line, and this one is cut off or spread over several"
    moves = re.search(r'"actions"\s*:\s*\[([^\]]*)$', line[line.rfind("]") + 1 :], re.IGNORECASE)
    place = f"move {moves[1].count(',') + 1}" if moves else f"column {len(line)}"
    return f"it is cut off at {place}"


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for spelling, value in pairs:
        if (key := spelling.strip().lower()) in found:
            raise InputError(f"the key {brief(key)} is given twice")
        found[key] = value
    return found


def _field(fields: dict[str, Any], key: str) -> Any:
    if key not in fields:
        raise InputError(f"the key {key!r} is missing")
    return fields[key]


def _whole(fields: dict[str, Any], key: str, high: int) -> int:
    value = _field(fields, key)
    if isinstance(value, str) and re.fullmatch(
        r"\s*(0x[0-9a-f]{1,30}|[0-9]{1,30})\s*", value.lower()
    ):
        value = int(value, 16 if "x" in value.lower() else 10)
    if isinstance(value, float) and value.is_integer() and value < 2**53:  # so it was not rounded
        value = int(value)
    return checks.whole(key, value, 0, high)


def _list(
    fields: dict[str, Any], key: str, kind: type, noun: str, seats: int | None = None
) -> list[Any]:
    values = _field(fields, key)
    if isinstance(values, list) and seats in (None, len(values)):
        values = [float(v) if type(v) is int and abs(v) < 2**53 else v for v in values]
        if all(type(value) is kind for value in values):
            return values
    wanted = noun if seats is None else f"{seats} {noun}, one a seat"
    raise InputError(f"{key!r} must be a list of {wanted}, not {brief(fields[key])}")
