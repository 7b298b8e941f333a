"""Everything that decides a training run, and reading it from TOML."""

import json
import math
import os
import tomllib
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any, Self

from chinchon_env.errors import brief, plain, unknown
from chinchon_env.spec import checks
from chinchon_env.spec.fields import Checked, as_text, checked, number, real, text
from chinchon_env.spec.options import Options
from chinchon_env.spec.registry import find_game

FORMAT = 1
NETWORKS = ("mlp", "card_scorer", "move_scorer")
SELF, PAST = "self", "past"
MAX_FILE_BYTES = 1_000_000
MAX_ROLLOUT = 2**20
MAX_TABLES = MAX_OPPONENTS = 64


def _as_count(value: Any) -> Any:
    """People write 1e6 for a million."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _rules(name: str, value: Any) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise ValueError(f"{name} must be a table of the game's options, not {brief(value)}")
    return {k: plain(v) if isinstance(v, str) else _as_count(v) for k, v in value.items()}


def _tables(name: str, value: Any) -> list[dict[str, Any]]:
    if not isinstance(value, list | tuple) or len(value) > MAX_TABLES:
        raise ValueError(f"{name} must be a list of at most {MAX_TABLES} tables of options")
    return [_rules(f"each of {name}", table) for table in value]


def _opponents(name: str, value: Any) -> dict[str, float]:
    if isinstance(value, str):
        value = [value]
    if isinstance(value, list | tuple):
        value = dict.fromkeys((as_text(f"each of {name}", agent) for agent in value), 1.0)
    if not isinstance(value, Mapping) or len(value) > MAX_OPPONENTS:
        raise ValueError(f"{name} must be a table of at most {MAX_OPPONENTS} agents and weights")
    weights = {
        plain(k) if plain(k) in (SELF, PAST) else k: checks.real(f"{name}.{k}", v, 0, 1e6)
        for k, v in value.items()
    }
    if not math.fsum(weights.values()):
        raise ValueError(f"{name} needs an agent with a weight above 0")
    return weights


@dataclass(frozen=True)
class Config(Checked):
    """A training run. Each field says what it means and what it may be."""

    noun = "config key"

    # What is played
    game: str = checked("chinchon", lambda _, v: find_game(v).name, "text", doc="the game")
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
    seed: int = number(
        0, 0, checks.MAX_SEED, doc="the seed of the deals, the weights and the moves"
    )
    # The network
    network: str = checked(
        "mlp",
        lambda name, value: checks.one_of(name, plain(as_text(name, value)), NETWORKS),
        ", ".join(f"`{name}`" for name in NETWORKS),
        doc="`card_scorer` is for Chinchón, `move_scorer` for Sasaki, `mlp` for any game",
    )
    width: int = number(128, 4, 2048, doc="the size of the layers that see the whole position")
    move_width: int = number(48, 4, 512, doc="the size of the layers that see one card or move")
    init: str = text("", doc="a checkpoint, run or `pretrained` to start from; it sets the network")
    # PPO
    games: int = number(
        2048, 1, 2**16, doc="games side by side on a rank; one move of each is a minibatch"
    )
    horizon: int = number(
        16, 8, 4096, doc=f"moves a game between updates; x `games` <= {MAX_ROLLOUT:,}"
    )
    epochs: int = number(1, 1, 100, doc="passes over each rollout")
    learning_rate: float = real(0.01, 0, 10, doc="its peak, 1% into the run; it then falls to 0")
    entropy: float = real(0.1, 0, 10, doc="the weight of the entropy bonus at the start")
    final_entropy: float = real(0.01, 0, 10, doc="and at the end")
    gae_lambda: float = real(0.85, 0, 1, doc="how far along a seat's decisions an advantage looks")
    clip: float = real(0.2, 1e-3, 10, doc="PPO's bound on the change of a probability")
    value_weight: float = real(0.5, 0, 100, doc="the weight of the value loss")
    reward_scale: float = real(
        1, 1e-4, 1e4, doc="a typical reward for a deal; values are in this unit"
    )
    # The machine
    device: str = text("cpu", doc="where the network runs: `cpu`, `cuda`, `cuda:1`, `mps`")
    threads: int = number(1, 1, 256, doc="torch's threads, on each rank")
    # Keeping track
    monitor: str = text(
        "greedy", doc="the agent that the progress score is against; empty for none"
    )
    monitor_games: int = number(200, 1, 10**6, doc="games behind each such score")
    checkpoint_seconds: float = real(20, 0, 3600, doc="the time between checkpoints")

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            object.__setattr__(self, name, _as_count(value))
        super().__post_init__()
        self.options()
        plain_data = json.loads(json.dumps([self.rules, self.tables], default=lambda v: v.tolist()))
        for name, value in zip(("rules", "tables"), plain_data, strict=True):
            object.__setattr__(self, name, value)  # as a checkpoint will give them back
        if not (self.steps or self.seconds):
            raise ValueError("seconds or steps must be above 0")
        if self.games * self.horizon > MAX_ROLLOUT:
            raise ValueError(f"games x horizon must be at most {MAX_ROLLOUT:,}")
        if self.games < len(self.tables):
            raise ValueError(f"games must be at least the number of tables, {len(self.tables)}")

    def options(self) -> list[Options]:
        """The rules of each kind of table that is trained on."""
        kind = find_game(self.game).options
        kind.of(self.rules)
        return [kind.of(self.rules | table) for table in self.tables or [{}]]

    def other_agents(self) -> list[str]:
        """The opponents that are not the learner, now or in the past."""
        return [name for name in self.opponents if name not in (SELF, PAST)]

    def as_dict(self) -> dict[str, Any]:
        return {"format": FORMAT, **asdict(self)}

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Self:
        settings = dict(settings)
        version = settings.pop("format", FORMAT)
        if version != FORMAT:
            raise ValueError(f"config format {brief(version)} needs a newer chinchon-env")
        if isinstance(settings.get("seed"), str) and settings["seed"].isdecimal():
            settings["seed"] = int(settings["seed"])  # TOML's integers stop at 2**63
        return super().of(settings)

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """A copy with some settings changed. A key may reach into a table: `rules.deck`."""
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
    """The config in a TOML file, or the built-in one of that name, with any changes."""
    folder = files(f"{__package__}.configs")
    built_in = {
        f.name.removesuffix(".toml"): f for f in folder.iterdir() if f.name.endswith(".toml")
    }
    name = plain(os.fspath(source)).removesuffix(".toml")
    path = Path(source).expanduser()
    if not (path.is_file() or name in built_in):
        raise ValueError(
            unknown("config", os.fspath(source), sorted(built_in)) + ", or give a file"
        )
    with (path if path.is_file() else built_in[name]).open("rb") as file:
        raw = file.read(MAX_FILE_BYTES + 1)
    try:
        config = Config.of(_parse(raw))
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from None
    return config.changed(changes)


def _parse(raw: bytes) -> dict[str, Any]:
    if len(raw) > MAX_FILE_BYTES:
        raise ValueError(f"a config may have at most {MAX_FILE_BYTES:,} bytes")
    if not raw.strip():
        raise ValueError("the file is empty")
    try:
        text = raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError:
        text = raw.decode("cp1252", errors="replace")  # what older Windows editors save
    try:
        return tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ValueError(f"not valid TOML: {error}") from None
