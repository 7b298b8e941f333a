"""What a report says, whether it goes to a terminal or into a page."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from chinchon_env.spec.registry import find_game

from ..results import Details, Result


class Table(NamedTuple):
    """Rows of text, the heads first. A page colours cells by their `shades`, and adds the `key`."""

    title: str
    rows: list[list[str]]
    shades: dict[tuple[int, int], float] | None = None
    key: Sequence[str] = ()


class Bars(NamedTuple):
    """A plot with a dot and a bar for each (name, value, interval), of numbers or of `shares`."""

    title: str
    rows: Sequence[tuple[str, float, Sequence[float]]]
    shares: bool = False


class Curves(NamedTuple):
    """A plot of one or two named `lines`. A point is x, the value, and the ends of its band."""

    title: str
    x_name: str
    lines: dict[str, list[Sequence[float]]]
    note: str = ""


class Outline(NamedTuple):
    """A terminal shows all but the plots.

    Attributes:
        agents: each by name, with its details.
        alerts: what a reader must know before the numbers.
        findings: the sentences that answer the question; none that a partial result cannot bear.
        notes: how to read it.
        sections: none, if nothing was scored.
        runs: the folders whose metrics a page also plots.
    """

    title: str
    agents: Sequence[tuple[str, Details]]
    alerts: Sequence[str]
    findings: Sequence[str]
    notes: Sequence[str]
    sections: Sequence[Table | Bars | Curves]
    runs: Sequence[str] = ()


def heading(result: Result) -> str:
    """The game, the rules that are not its defaults, the seed, and who plays away from home."""
    defaults = find_game(result["game"]).options().as_dict()
    changed = [f"{k}={v}" for k, v in result["rules"].items() if v != defaults[k]]
    away = f"; not trained on these rules: {', '.join(result['away'])}" if result["away"] else ""
    seed = "several seeds" if result["seed"] is None else f"seed {result['seed']}"
    return f"{result['game']}, {', '.join(changed) or 'default rules'}, {seed}{away}"


def alerts(result: Result, outline: Outline) -> list[str]:
    """Those of the `outline`, after any about its `result` being partial."""
    kept = "only what was finished is shown" if outline.sections else "nothing was scored"
    return [f"Stopped early, so this is partial: {kept}."] * result["partial"] + [*outline.alerts]


def notes(outline: Outline) -> list[str]:
    """Those of the `outline`, after which checkpoints played, and how."""
    drawing = dict.fromkeys(name for name, details in outline.agents if details.get("sample"))
    how = [f"Drew moves by their probabilities: {', '.join(drawing)}."] if drawing else []
    return [*how, *outline.notes] if outline.sections else []


def checkpoints(agents: Iterable[tuple[str, Details]]) -> Iterator[str]:
    """A sentence for each of these `agents` that is a checkpoint."""
    for name, details in dict(agents).items():
        if "steps" in details:
            early = ", before the end of its run" * (details.get("finished") is False)
            steps, sha256 = details["steps"], details["sha256"][:12]
            yield f"{name} is the checkpoint at step {steps:,}{early} (sha256 {sha256})."
