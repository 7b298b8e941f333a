"""Write the tables of the game and training pages from the code: `python docs/generate.py`.

A table lies between `<!-- generated: NAME -->` and `<!-- end -->`.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields
from itertools import groupby
from pathlib import Path

from chinchon_env.core.layout import Layout
from chinchon_env.spec.game import Game
from chinchon_env.spec.registry import find_game
from chinchon_training import Config

PAGES = {
    name: Path(__file__).with_name(f"{name}.md") for name in ("chinchon", "sasaki", "training")
}
_MARKED = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = (header, ["---"] * len(header), *rows)
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def _options(game: Game) -> str:
    rows = (
        (f"`{each.name}`", f"`{each.default!r}`", each.metadata["values"], each.metadata["doc"])
        for each in fields(game.options)
    )
    return _table(("option", "default", "values", "meaning"), rows)


def _presets(game: Game) -> str:
    rows = (
        (f"`{name!r}`", ", ".join(f"`{option}={value!r}`" for option, value in sets.items()))
        for name, sets in game.options.presets.items()
    )
    return _table(("preset", "sets"), rows)


def _config() -> str:
    defaults = Config().as_dict()
    rows = (
        (f"`{key.name}`", f"`{defaults[key.name]!r}`", key.metadata["values"], key.metadata["doc"])
        for key in fields(Config)
    )
    return _table(("key", "default", "values", "meaning"), rows)


def _actions(game: Game) -> str:
    rows = []
    for _, group in groupby(enumerate(game.actions), lambda action: action[1].partition(":")[0]):
        (low, first), *rest = group
        high, last = rest[-1] if rest else (low, first)
        rows.append((f"{low} to {high}", f"`{first}` to `{last}`") if rest else (low, f"`{first}`"))
    return f"There are {len(game.actions)} actions.\n\n" + _table(("numbers", "names"), rows)


def _blocks(layout: Layout, names: Iterable[str]) -> str:
    rows = (
        (
            f"`{name}`",
            f"{block.slice.start}:{block.slice.stop}",
            " x ".join(map(str, block.shape)),
            f"{block.low:g} to {block.high:g}",
            block.doc,
        )
        for name in names
        for block in [layout.blocks[name]]
    )
    return _table(("block", "slice", "shape", "range", "meaning"), rows)


def _observation(game: Game) -> str:
    layout = game.observation
    return f"The observation has {layout.size} numbers.\n\n" + _blocks(layout, layout.blocks)


def _house(game: Game) -> str:
    assert game.house is not None
    return _blocks(game.house, game.house.blocks)


def _state(game: Game) -> str:
    state, observed = game.state, game.observation.blocks
    own = [name for name in state.blocks if name not in observed]
    return (
        f"The state has {state.size} numbers. The first {state.blocks[own[0]].slice.start} are the "
        "observation of the seat to act, without its hints.\n\n" + _blocks(state, own)
    )


_TABLES: dict[str, Callable[[Game], str]] = {
    "options": _options,
    "actions": _actions,
    "observation": _observation,
    "state": _state,
    "presets": _presets,
    "house": _house,
}


def with_fresh_tables(page: str, name: str) -> str:
    def table(kind: str) -> str:
        return _config() if kind == "config" else _TABLES[kind](find_game(name))

    return _MARKED.sub(lambda found: found[1] + table(found[2]) + found[3], page)


if __name__ == "__main__":
    for name, path in PAGES.items():
        path.write_text(with_fresh_tables(path.read_text("utf-8"), name), "utf-8")
