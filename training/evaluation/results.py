"""What the scoring commands return, and print as JSON. The docs explain each key."""

from typing import Any, NotRequired, TypedDict, TypeVar

from chinchon_env.spec.game import Game
from chinchon_env.spec.options import Options

from ..machine import versions

FORMAT = 1
Details = dict[str, Any]
"""What it takes to find an agent again: its `kind`, and such as its `file` and `sha256`."""


class Estimate(TypedDict):
    mean_reward: float
    ci95: list[float]


class Result(TypedDict):
    """The start of every result: what it takes, beside the agents, to repeat it."""

    format: int
    kind: str
    partial: bool
    game: str
    environment: str
    rules: dict[str, Any]
    seed: int | None
    seed_text: str | None
    first_episode: int | None
    first_episode_text: str | None
    versions: dict[str, str]
    sample: bool
    away: list[str]


class Against(Estimate):
    """An agent's scores against one opponent."""

    against: str
    opponent: Details
    games: int
    deals: int
    win_rate: float
    win_rate_ci95: list[float]
    draw_rate: float
    rotation_gain: float | None
    figures: dict[str, dict[str, Any]]
    agent_figures: dict[str, float]
    opponent_figures: dict[str, float]
    precision_reached: bool | None
    rotated: NotRequired[bool]
    samples: NotRequired[list[float]]


class Evaluation(Result):
    agent: str
    details: Details
    seating: str
    partner: str | None
    partner_details: Details | None
    precision: float | None
    results: list[Against]


class Recorded(Evaluation):
    warnings: list[str]


class Exploitation(Evaluation):
    target: str
    methods: dict[str, dict[str, Any]]
    lower_bound: float | None
    training: dict[str, Any]
    run: str | None


class Cell(Estimate):
    games: int


class Rating(TypedDict):
    agent: str
    rating: float
    ci95: list[float]
    behind_best: float
    behind_best_ci95: list[float]
    best_share: float
    agent_figures: dict[str, float]


class Tournament(Result):
    games: int
    agents: list[Details]
    cross_table: list[list[Cell | None]]
    ratings: list[Rating]


class Pairing(Estimate):
    agent: str
    partner: str
    agent_figures: dict[str, float]


class Partner(Estimate):
    """A column of the matrix: the mean of all agents' rewards with this partner."""

    partner: str
    behind_best_ci95: list[float]


class CrossPlay(Result):
    against: str
    opponent: Details
    agents: list[Details]
    games: int | None
    matrix: list[list[Estimate | None]]
    results: list[Pairing]
    partners: list[Partner]
    self_play: Estimate | None
    cross_play: Estimate | None
    gap: Estimate | None
    warnings: list[str]


class SideSummary(TypedDict):
    name: str
    seeds: int
    mean_reward: NotRequired[float]
    ci95: NotRequired[list[float]]


class SeedScore(Cell):
    side: str
    agent: str
    details: Details
    win_rate: float
    agent_figures: dict[str, float]
    samples: NotRequired[list[float]]


class CurvePoint(Cell):
    """A checkpoint of the seed `agent`; or in a band, with no agent, one of each seed of a side."""

    side: str
    agent: NotRequired[str]
    steps: float
    seconds: float | None


class Verdict(TypedDict):
    """Each is None unless all the seeds were scored, and none has diverged."""

    games: int | None
    difference: float | None
    ci95: list[float] | None
    covers: str | None
    better: str | None
    chance_a_beats_b: float | None
    more_seeds: int | None
    more_games: int | None
    more_of_both: dict[str, int] | None
    pairing_gain: float | None


class Comparison(Result, Verdict):
    against: str
    opponent: Details
    warnings: list[str]
    sides: list[SideSummary]
    results: list[SeedScore]
    curves: list[CurvePoint]
    bands: list[CurvePoint]


class Stage(Cell):
    """A checkpoint's score."""

    agent: str
    steps: int
    details: Details
    win_rate: float
    agent_figures: dict[str, float]


class StrengthCurve(Result):
    against: str
    opponent: Details
    curve: list[Stage]
    best: Stage | None
    fresh_episode_text: str


def setting(
    kind: str, game: Game, options: Options, seed: int | None, first_episode: int | None
) -> Result:
    """The start of a whole result of this `kind`. A file of records may have no one `seed`."""
    return {
        "format": FORMAT,
        "kind": kind,
        "partial": False,
        "game": game.name,
        "environment": game.version,
        "rules": options.as_dict(),
        "seed": seed,
        "seed_text": None if seed is None else str(seed),  # JavaScript rounds numbers above 2**53
        "first_episode": first_episode,
        "first_episode_text": None if first_episode is None else str(first_episode),
        "versions": versions(),
        "sample": False,
        "away": [],
    }


class Interrupted(KeyboardInterrupt):
    """Ctrl-C. `result` holds what was finished, and its key `partial` is true."""

    def __init__(self, result: Any) -> None:
        super().__init__()
        self.result = result | {"partial": True}


R = TypeVar("R", bound=Result)


def whole(result: R) -> R:
    """The `result`, unless Ctrl-C has cut it short: that is raised again, and carries it."""
    if result["partial"]:
        raise Interrupted(result)
    return result
