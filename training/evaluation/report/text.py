"""Results as tables of text, for the terminal, CSV and the report."""

import csv
import io
import re
from collections.abc import Sequence

from chinchon_env.errors import printable
from chinchon_env.spec.registry import find_game

from ..common import Result

Rows = list[list[str]]


def with_interval(value: float | None, interval: Sequence[float] | None, form: str = "+.3f") -> str:
    if value is None:
        return "-"
    return f"{value:{form}}" + (
        f" [{interval[0]:{form}}, {interval[1]:{form}}]" if interval else ""
    )


def label(name: str) -> str:
    """A run's checkpoint as the run and its steps; any other name as it is."""
    found = re.fullmatch(r"(.*)[/\\]checkpoints[/\\]step_([0-9]{15})\.safetensors", name)
    return f"{found[1]} @ {int(found[2]):,}" if found else name


def heading(result: Result) -> str:
    defaults = find_game(result["game"]).options().as_dict()
    changed = [f"{k}={v}" for k, v in result["rules"].items() if v != defaults[k]]
    return f"{result['game']}, {', '.join(changed) or 'default rules'}, seed {result['seed']}"


def notes(result: Result) -> list[str]:
    lines = ["Intervals are 95%, over deals; they do not cover the luck of a training seed."]
    if result.get("seating") == "team":
        lines.append("The agent plays one whole team, then the other; rewards are its total / 2.")
    elif find_game(result["game"]).teams:
        lines.append("The other seats are the agent's partners as well as its opponents.")
    return lines


def evaluation_rows(result: Result) -> Rows:
    """One column an opponent."""
    duels = result["results"]
    rows = [
        ["against", *(duel["against"] for duel in duels)],
        ["games", *(f"{duel['games']:,}" for duel in duels)],
        ["mean reward", *(with_interval(duel["mean_reward"], duel["ci95"]) for duel in duels)],
        ["win rate", *(with_interval(d["win_rate"], d["win_rate_ci95"], ".1%") for d in duels)],
        ["draw rate", *(f"{duel['draw_rate']:.1%}" for duel in duels)],
    ]
    for figure in find_game(result["game"]).figures:
        form = ".1%" if figure.bounds == (0, 1) else ".2f"
        estimates = [duel["figures"][figure.name] for duel in duels]
        cells = [with_interval(each["value"], each["ci95"], form) for each in estimates]
        rows.append([figure.name.replace("_", " "), *cells])
    return rows


def rating_rows(result: Result) -> Rows:
    return [["agent", "rating", "behind the best", "best in resamples"]] + [
        [
            label(entry["agent"]),
            with_interval(entry["rating"], entry["ci95"]),
            with_interval(entry["behind_best"], entry["behind_best_ci95"], ".3f"),
            f"{entry['best_share']:.0%}",
        ]
        for entry in result["ratings"]
    ]


def cross_rows(result: Result) -> Rows:
    """Each row's mean reward against each column."""
    numbers = [str(i + 1) for i in range(len(result["agents"]))]
    return [["", *numbers]] + [
        [
            f"{number} {label(agent['name'])}",
            *(f"{c['mean_reward']:+.3f}" if c else "" for c in cells),
        ]
        for number, agent, cells in zip(
            numbers, result["agents"], result["cross_table"], strict=True
        )
    ]


def aligned(rows: Rows) -> str:
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def tournament_csv(result: Result) -> str:
    """One row an agent, in the order of entry: its rating, then its reward against each."""
    names = [agent["name"] for agent in result["agents"]]
    ratings = {entry["agent"]: entry for entry in result["ratings"]}
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(["agent", "rating", "ci95_low", "ci95_high", *(f"vs {n}" for n in names)])
    for name, cells in zip(names, result["cross_table"], strict=True):
        rewards = [cell["mean_reward"] if cell else "" for cell in cells]
        writer.writerow([_as_text(name), ratings[name]["rating"], *ratings[name]["ci95"], *rewards])
    return out.getvalue()


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from reading a name as a formula."""
    return "'" + cell if cell.lstrip()[:1] in "=+-@" or cell[:1] in "\t\r" else cell
