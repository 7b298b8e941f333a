"""A result as text: for a terminal, or as CSV."""

import csv
import io

from chinchon_env.errors import printable

from ..entrants import as_played
from ..results import Result, Tournament
from .kinds import outline_of
from .outline import Table, alerts, heading, notes


def as_text(result: Result) -> str:
    """The whole of any `result`."""
    outline = outline_of(result)
    blocks = [
        [f"{outline.title}: {heading(result)}", *alerts(result, outline)],
        *(aligned(each.rows) for each in outline.sections if isinstance(each, Table)),
        outline.findings,
        notes(outline),
    ]
    return "\n\n".join("\n".join(map(printable, lines)) for lines in blocks if lines)


def aligned(rows: list[list[str]]) -> list[str]:
    """The lines of a table."""
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def as_csv(result: Tournament) -> str:
    """One row an agent, in the order of entry: its rating, then its reward against each.

    A partial `result` has no ratings, and a last column that says so.
    """
    names = {agent["name"]: as_played(agent["name"], agent) for agent in result["agents"]}
    ratings = {entry["agent"]: [entry["rating"], *entry["ci95"]] for entry in result["ratings"]}
    mark, out = ["partial"] * result["partial"], io.StringIO()
    writer, columns = csv.writer(out), [f"vs {name}" for name in names.values()]
    writer.writerow(["agent", "rating", "ci95_low", "ci95_high", *columns, *mark])
    for (name, shown), cells in zip(names.items(), result["cross_table"], strict=True):
        rewards = [cell["mean_reward"] if cell else "" for cell in cells]
        writer.writerow([_inert(shown), *ratings.get(name, [""] * 3), *rewards, *mark])
    return out.getvalue()


def _inert(cell: str) -> str:
    """Keep a spreadsheet from reading a name as a formula."""
    return "'" + cell if cell.lstrip()[:1] in "=+-@" or cell[:1] in "\t\r" else cell
