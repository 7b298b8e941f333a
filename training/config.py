"""Everything that decides a training run, and reading it from TOML."""

import math
import os
import sys
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any, Self

import numpy as np

from chinchon_env.errors import InputError, brief, plain, unknown
from chinchon_env.records.files import decode
from chinchon_env.spec import checks, registry
from chinchon_env.spec.fields import (
    Checked,
    as_text,
    as_written,
    checked,
    choice,
    number,
    real,
    text,
)
from chinchon_env.spec.options import Options
from chinchon_env.spec.registry import find_game

from .kits import GAMES
from .upgrade import config_1_to_2

FORMAT = 2
SELF, PAST = "self", "past"
OPTIMISERS = ("muon", "adam", "adamw")
DTYPES = ("auto", "float32", "bfloat16")
MAX_FILE_BYTES = 1_000_000
MAX_ROLLOUT = 2**20
MAX_TABLES = MAX_OPPONENTS = 64
BOOKKEEPING = ("monitor", "monitor_games", "checkpoint_seconds", "checkpoint_steps")
"""The keys that make no difference to what is learnt."""


def _as_count(value: Any) -> Any:
    """People write 1e6 for a million."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _rules(name: str, value: Any) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"{name} must be a table of the game's options, not {brief(value)}")
    return _plain_data(name, {key: as_written(each) for key, each in value.items()})


def _tables(name: str, value: Any) -> list[dict[str, Any]]:
    if not isinstance(value, list | tuple) or len(value) > MAX_TABLES:
        raise InputError(f"{name} must be a list of at most {MAX_TABLES} tables of options")
    return [_rules(f"each of {name}", table) for table in value]


def _name(name: str, value: Any) -> str:
    return plain(as_text(name, value))


def _among(names: tuple[str, ...]) -> Callable[[str, Any], str]:
    return lambda name, value: checks.one_of(name, _name(name, value), names)


def _arguments(name: str, value: Any) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"{name} must be a table of arguments, not {brief(value)}")
    return _plain_data(name, value)


def _plain_data(name: str, value: Any) -> Any:
    """As both TOML and a checkpoint will give it back."""
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        return {key: _plain_data(f"{name}.{key}", part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_plain_data(name, part) for part in value]
    if isinstance(value, bool | int | float | str | os.PathLike):
        return os.fspath(value) if isinstance(value, os.PathLike) else value
    raise InputError(f"a config cannot store {name} = {brief(value)}: give numbers, text or lists")


def _agent(name: str, value: Any) -> str:
    """A factory that can be imported is stored as `module:name`."""
    if isinstance(value, str | os.PathLike):
        return as_text(name, value)
    module, own = getattr(value, "__module__", ""), getattr(value, "__qualname__", "")
    if callable(value) and getattr(sys.modules.get(module), own, None) is value:
        return f"{module}:{own}"
    raise InputError(
        f"a config cannot store {brief(value)} in {name}. Give a name, a path, or a factory "
        'from the top of a module; or call it "mine", and use train(..., agents={"mine": it})'
    )


def _opponents(name: str, value: Any) -> dict[str, float]:
    if not isinstance(value, list | tuple | Mapping):
        value = [value]
    if isinstance(value, list | tuple):
        value = dict.fromkeys((_agent(name, agent) for agent in value), 1.0)
    if not isinstance(value, Mapping) or len(value) > MAX_OPPONENTS:
        raise InputError(f"{name} must be a table of at most {MAX_OPPONENTS} agents and weights")
    value = {_agent(name, agent): weight for agent, weight in value.items()}
    weights = {
        plain(k) if plain(k) in (SELF, PAST) else k: checks.real(f"{name}.{k}", v, 0, 1e6)
        for k, v in value.items()
    }
    if not math.fsum(weights.values()):
        raise InputError(f"{name} needs an agent with a weight above 0")
    return weights


@dataclass(frozen=True)
class Config(Checked):
    """A training run. Its [keys](training.md#the-config) are keyword arguments and attributes."""

    noun = "config key"

    # What is played
    game: str = checked(GAMES[0], lambda _, v: find_game(v).name, "text", doc="the game")
    rules: dict[str, Any] = checked({}, _rules, "table", doc="the game's options")
    tables: list[dict[str, Any]] = checked(
        [], _tables, "list of tables", doc="changes to `rules`; the games take them in rotation"
    )
    opponents: dict[str, float] = checked(
        {SELF: 1.0},
        _opponents,
        "names, or a table of weights",
        doc="who fills the other seats, drawn for each episode: `self`, `past` (earlier selves) "
        "or any agent",
    )
    # For how long
    seconds: float = real(120, 0, 1e8, doc="training time; unused if `steps` is set")
    steps: int = number(0, 0, 10**15, doc="decisions to learn from; a run by steps is repeatable")
    seed: int = number(0, 0, checks.MAX_SEED, doc="of the deals, the weights and the moves")
    # The network
    network: str = checked("mlp", _name, "text", doc="[one of ours](#the-networks), or your own")
    width: int = number(
        128, 0, 2048, doc="of the layers that see the whole position; 0 for its own"
    )
    move_width: int = number(48, 0, 512, doc="of the layers that see one card or move; likewise")
    network_args: dict[str, Any] = checked({}, _arguments, "table", doc="the network's arguments")
    hints: bool = choice(True, False, doc="whether the network sees the `hint_` blocks")
    reads_rules: bool = choice(
        True, False, doc="whether a scorer reads each table's rules, or assumes the default ones"
    )
    init: str = text("", doc="a checkpoint, run or `pretrained` to start from; it sets the network")
    # Learning
    algorithm: str = checked(
        "ppo", _name, "text", doc="[one of ours](#the-algorithms), or your own"
    )
    algorithm_args: dict[str, Any] = checked({}, _arguments, "table", doc="its arguments")
    games: int = number(2048, 1, 2**16, doc="games played side by side on each rank")
    horizon: int = number(
        16, 8, 4096, doc=f"moves in each game between updates; x `games` <= {MAX_ROLLOUT:,}"
    )
    epochs: int = number(1, 1, 100, doc="passes over each rollout, in `horizon` minibatches")
    optimiser: str = checked(
        "muon",
        _among(OPTIMISERS),
        ", ".join(f"`{o}`" for o in OPTIMISERS),
        doc="[see above](#the-optimiser)",
    )
    learning_rate: float = real(0.01, 0, 10, doc="its peak, 1% into the run; it then falls to 0")
    max_grad_norm: float = real(1, 0, 1e9, doc="a longer gradient is scaled to this; 0 for never")
    entropy: float = real(0.1, 0, 10, doc="the weight of PPO's entropy bonus at the start")
    final_entropy: float = real(0.01, 0, 10, doc="its weight at the end")
    gae_lambda: float = real(0.85, 0, 1, doc="how far along a seat's decisions an advantage looks")
    clip: float = real(0.2, 1e-3, 10, doc="PPO's bound on the change of a probability")
    value_weight: float = real(0.5, 0, 100, doc="the weight of the value loss")
    reward_scale: float = real(1, 1e-4, 1e4, doc="a typical deal's reward, and the unit of values")
    # The machine
    device: str = text("cpu", doc="where the network runs: `cpu`, `cuda`, `cuda:1`, `mps`")
    dtype: str = checked(
        "auto",
        _among(DTYPES),
        ", ".join(f"`{d}`" for d in DTYPES),
        doc="[what the network computes in](#precision) while it trains",
    )
    threads: int = number(1, 1, 256, doc="torch's threads, on each rank")
    # Keeping track
    monitor: str = checked(
        "greedy", _agent, "text", doc="the agent that the progress score is against; empty for none"
    )
    monitor_games: int = number(200, 1, 10**6, doc="games behind each such score")
    checkpoint_seconds: float = real(20, 0, 3600, doc="the time between checkpoints")
    checkpoint_steps: int = number(
        0, 0, 10**15, doc="also keep a checkpoint each time that so many decisions have passed"
    )

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            object.__setattr__(self, name, _as_count(value))
        super().__post_init__()
        if len({rules.shows_hands for rules in self.options()}) > 1:
            raise InputError("open_hands must be the same at all tables: set it in rules")
        if self.monitor == "greedy" and "greedy" not in find_game(self.game).baselines:
            object.__setattr__(self, "monitor", "random")
        if not (self.steps or self.seconds):
            raise InputError("seconds or steps must be above 0")
        if self.games * self.horizon > MAX_ROLLOUT:
            raise InputError(f"games x horizon must be at most {MAX_ROLLOUT:,}")
        if self.games < len(self.tables):
            raise InputError(f"games must be at least the number of tables, {len(self.tables)}")

    def options(self) -> list[Options]:
        """The rules of each kind of table that is trained on."""
        kind = find_game(self.game).options
        return [kind.read(table, kind.read(self.rules).as_dict()) for table in self.tables or [{}]]

    def other_agents(self) -> list[str]:
        """The opponents that are not the learner, now or in the past."""
        return [name for name in self.opponents if name not in (SELF, PAST)]

    def as_dict(self) -> dict[str, Any]:
        """Every key and the format's version, ready for JSON or TOML."""
        return {"format": FORMAT, **asdict(self)}

    def as_toml(self) -> bytes:
        """The file that `load_config` reads."""
        import tomli_w

        seed = self.seed if self.seed < 2**63 else str(self.seed)  # TOML's integers stop there
        return tomli_w.dumps(self.as_dict() | {"seed": seed}).encode()

    def is_finished_at(self, steps: int, seconds: float | None) -> bool:
        """Whether a run has its planned length after so many `steps` and `seconds`."""
        return steps >= self.steps if self.steps else (seconds or 0) >= self.seconds

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Self:
        """The config with these `settings`, as `as_dict` gives them. Keys may be left out."""
        settings = dict(settings)
        version = checks.whole("format", _as_count(settings.pop("format", FORMAT)), 1, 2**31)
        if version > FORMAT:
            raise InputError(f"config format {version} needs a newer version of chinchon-env")
        if version == 1:
            config_1_to_2(settings)
        if "optimizer" in settings:
            settings["optimiser"] = settings.pop("optimizer")
        if isinstance(settings.get("seed"), str) and settings["seed"].isdecimal():
            settings["seed"] = int(settings["seed"])
        return super().of(settings)

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """A copy with some `changes`. A key may reach into a table: `rules.deck`."""
        settings = self.as_dict()
        if "seconds" in changes:
            settings["steps"] = 0
        for key, value in changes.items():
            table, dot, inner = key.partition(".")
            if dot and isinstance(settings.get(table), dict):
                settings[table] = settings[table] | {inner: value}
            else:
                settings[key] = value
        return self.of(settings)


def load_config(source: str | os.PathLike[str], **changes: Any) -> Config:
    """Read a config.

    Args:
        source: a TOML file, or the name of a built-in config, such as `chinchon` or `sasaki`.
            The name of a game of your own gives the defaults.
        changes: keys to set.
    """
    path, built_in = Path(source).expanduser(), _built_in_files()
    file = path if path.is_file() else built_in.get(plain(os.fspath(source)))
    if file is None and plain(os.fspath(source)) in registry.GAMES:
        return Config(os.fspath(source)).changed(changes)
    if file is None:
        names = unknown("config", os.fspath(source), sorted({*built_in, *registry.GAMES}))
        raise InputError(f"{names}, or give a file that exists, or --import a game of your own")
    with file.open("rb") as opened:
        raw = opened.read(MAX_FILE_BYTES + 1)
    try:
        config = Config.of(_parse(raw))
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    return config.changed(changes)


def built_in_config(name: str) -> Config:
    """The built-in config of this `name`, whatever files the working folder holds. A user's game
    has the defaults."""
    file = _built_in_files().get(name)
    return Config.of(_parse(file.read_bytes())) if file else Config(name)


def _built_in_files() -> dict[str, Traversable]:
    folder = files(f"{__package__}.configs")
    return {file.name[:-5]: file for file in folder.iterdir() if file.name.endswith(".toml")}


def _parse(raw: bytes) -> dict[str, Any]:
    if len(raw) > MAX_FILE_BYTES:
        raise InputError(f"a config may have at most {MAX_FILE_BYTES:,} bytes")
    if not (lines := decode(raw)).strip():
        raise InputError("the file is empty")
    try:
        return tomllib.loads(lines.replace("\r\n", "\n").replace("\r", "\n"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid TOML: {error}") from None
