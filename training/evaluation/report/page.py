"""An evaluation or a tournament as one HTML page, with no scripts and nothing to fetch."""

import json
from collections.abc import Iterable, Iterator
from html import escape
from importlib.resources import files
from math import isfinite
from pathlib import Path
from typing import Any

from ..common import Result
from . import plots, text

_MOST_POINTS = 400


def report(result: Result) -> str:
    if "ratings" in result:
        title, parts = "Tournament", _tournament(result)
        names = [agent["name"] for agent in result["agents"]]
    else:
        title, parts, names = result["agent"], _evaluation(result), [result["agent"]]
    lines = "".join(
        f"<p>{escape(line)}</p>" for line in (text.heading(result), *text.notes(result))
    )
    sections = "".join(f"<h2>{escape(name)}</h2>{html}" for name, html in (*parts, *_curves(names)))
    style = (files(__package__) / "page.css").read_text("utf-8")
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>{style}</style>"
        f"<h1>{escape(title)}</h1>{lines}{sections}"
        "<details><summary>All that it takes to repeat this</summary>"
        f"<pre>{escape(json.dumps(result, indent=1))}</pre></details></html>"
    )


def _evaluation(result: Result) -> Iterator[tuple[str, str]]:
    for name, value, interval in (
        ("Mean reward, against each opponent", "mean_reward", "ci95"),
        ("Win rate", "win_rate", "win_rate_ci95"),
    ):
        rows = [(duel["against"], duel[value], duel[interval]) for duel in result["results"]]
        yield name, plots.intervals(name, rows)
    yield "How it plays", _table(text.evaluation_rows(result))


def _tournament(result: Result) -> Iterator[tuple[str, str]]:
    rows = [
        (text.label(entry["agent"]), entry["rating"], entry["ci95"]) for entry in result["ratings"]
    ]
    name = "Ratings: reward against the average entrant"
    yield name, plots.intervals(name, rows) + _table(text.rating_rows(result))

    rewards = [
        [cell["mean_reward"] if cell else 0 for cell in row] for row in result["cross_table"]
    ]
    largest = max(abs(reward) for row in rewards for reward in row) or 1
    heat = {
        (
            i + 1,
            j + 1,
        ): f"hsl({214 if reward > 0 else 18} 75% {100 - 36 * abs(reward) / largest:.0f}%)"
        for i, row in enumerate(rewards)
        for j, reward in enumerate(row)
    }
    yield "Each row's mean reward against each column", _table(text.cross_rows(result), heat)


def _table(rows: text.Rows, colours: dict[tuple[int, int], str] | None = None) -> str:
    def cell(i: int, j: int, text: str) -> str:
        tag = "td" if i else "th"
        style = f' style="background:{colours[i, j]}"' if colours and (i, j) in colours else ""
        return f"<{tag}{style}>{escape(text)}</{tag}>"

    lines = ("".join(cell(i, j, text) for j, text in enumerate(row)) for i, row in enumerate(rows))
    return (
        f'<div class="scroll"><table>{"".join(f"<tr>{line}</tr>" for line in lines)}</table></div>'
    )


def _curves(names: Iterable[str]) -> Iterator[tuple[str, str]]:
    """The learning curves of the runs that these agents come from."""
    paths = [Path(name) for name in names]
    folders = dict.fromkeys(p.parents[1] if p.parent.name == "checkpoints" else p for p in paths)
    for folder in folders:
        if not (folder / "metrics.jsonl").is_file():
            continue
        from ...storage.metrics import read_metrics

        lines = list(read_metrics(folder))
        for name, keys in (
            ("score against its monitor", ("score", "score_low", "score_high")),
            ("entropy", ("entropy",) * 3),
            ("value loss", ("value_loss",) * 3),
        ):
            points: list[list[Any]] = [
                [line.get(key) for key in ("steps", *keys)] for line in lines
            ]
            drawn = [
                p for p in points if all(isinstance(v, int | float) and isfinite(v) for v in p)
            ]
            if drawn:
                title = f"{folder}: {name}, by decisions trained on"
                yield title, plots.curve(title, drawn[:: len(drawn) // _MOST_POINTS + 1])
