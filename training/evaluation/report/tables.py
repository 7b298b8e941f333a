"""Results as rows of text, for the terminal, CSV and the report."""

import csv
import io
import re
from collections.abc import Sequence
from string import ascii_uppercase

from chinchon_env.spec.registry import find_game

from ..common import Result

Rows = list[list[str]]
_NARROW = 0.01  # a point, in a single deal of Chinchón


def with_interval(value: float | None, interval: Sequence[float] | None, form: str = "") -> str:
    """A `value` and its `interval`, each in the format `form`; a dash if there is none.

    By default they have a sign and three decimals, or four if the interval is narrow.
    """
    if value is None:
        return "-"
    form = form or ("+.4f" if interval and 0 < interval[1] - interval[0] < _NARROW else "+.3f")
    return f"{value:{form}}" + (
        f" [{interval[0]:{form}}, {interval[1]:{form}}]" if interval else ""
    )


def reward(entry: Result) -> str:
    """The `mean_reward` and `ci95` of an `entry`; a dash if it has none."""
    return with_interval(entry.get("mean_reward"), entry.get("ci95"))


def chance(share: float) -> str:
    """An estimated probability, which is never shown as a certainty."""
    return ">99%" if share > 0.99 else "<1%" if share < 0.01 else f"{share:.0%}"


def label(name: str, details: Result) -> str:
    """An agent's `name`, and after it the step of its checkpoint, if its `details` give one."""
    if "steps" not in details or f" @ {details['steps']:,}" in name:
        return name
    run = re.sub(r"[/\\]checkpoints[/\\]step_[0-9]{15}\.safetensors", "", name)
    return f"{run} @ {details['steps']:,}"


def letter(index: int) -> str:
    """A, B, ... Z, AA, AB: a column's heading that cannot be taken for a rank."""
    first, last = divmod(index, len(ascii_uppercase))
    return (letter(first - 1) if first else "") + ascii_uppercase[last]


def evaluation_rows(result: Result) -> Rows:
    """The `result` of `evaluate`, with one column an opponent."""
    duels = result["results"]
    rows = [
        ["against", *(duel["against"] for duel in duels)],
        ["games", *(f"{duel['games']:,}" for duel in duels)],
        ["mean reward", *map(reward, duels)],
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
    """The ratings in the `result` of `tournament`, best first."""
    details = {agent["name"]: agent for agent in result["agents"]}
    return [["agent", "rating", "behind the best", "chance of being best"]] + [
        [
            label(entry["agent"], details[entry["agent"]]),
            with_interval(entry["rating"], entry["ci95"]),
            with_interval(entry["behind_best"] if i else None, entry["behind_best_ci95"], ".3f"),
            chance(entry["best_share"]),
        ]
        for i, entry in enumerate(result["ratings"])
    ]


def matrix_rows(result: Result, key: str, word: str) -> Rows:
    """The square table `key` of a `result`. `word` says how a row meets a column."""
    letters = [letter(i) for i in range(len(result["agents"]))]

    def text(cell: Result | None) -> str:
        if cell and cell.get("games", result["games"]) < result["games"]:
            return f"{reward(cell)} in {cell['games']:,} games"
        return reward(cell) if cell else ""

    return [["", *(f"{word} {each}" for each in letters)]] + [
        [f"{each}: {label(agent['name'], agent)}", *map(text, cells)]
        for each, agent, cells in zip(letters, result["agents"], result[key], strict=True)
    ]


def side_rows(result: Result) -> Rows:
    """The two sides in the `result` of `compare`, each with its seeds below it."""
    rows = [["", "seeds", "mean reward"]]
    for i, side in enumerate(result["sides"]):
        rows.append([f"{letter(i)}: {side['name']}", str(side["seeds"]), reward(side)])
        for entry in result["results"]:
            if entry["side"] == side["name"] and (side["seeds"] > 1 or result["partial"]):
                rows.append([f"  {label(entry['agent'], entry['details'])}", "", reward(entry)])
    return rows


def tournament_csv(result: Result) -> str:
    """One row an agent, in the order of entry: its rating, then its reward against each.

    A partial `result` has no ratings, and a last column that says so.
    """
    names = [agent["name"] for agent in result["agents"]]
    ratings = {entry["agent"]: [entry["rating"], *entry["ci95"]] for entry in result["ratings"]}
    mark = ["partial"] * result["partial"]
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(
        ["agent", "rating", "ci95_low", "ci95_high", *(f"vs {n}" for n in names), *mark]
    )
    for name, cells in zip(names, result["cross_table"], strict=True):
        rewards = [cell["mean_reward"] if cell else "" for cell in cells]
        writer.writerow([_as_text(name), *ratings.get(name, [""] * 3), *rewards, *mark])
    return out.getvalue()


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from reading a name as a formula."""
    return "'" + cell if cell.lstrip()[:1] in "=+-@" or cell[:1] in "\t\r" else cell
