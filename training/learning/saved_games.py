"""The games in progress, saved as episodes and moves, which any later engine can play again."""

import numpy as np
import torch
from torch import Tensor

from chinchon_env.errors import InputError

from ..networks.decisions import INPUT, Decisions
from ..storage.tensors import prefixed, under
from .collector import Collector
from .episodes import Episodes, play_again


def save_games(collector: Collector, waiting: Decisions | None) -> dict[str, Tensor]:
    """Playing again also makes the inputs of the `waiting` decisions, so those are left out."""
    games, lineup = collector.episodes(collector.simulator.all), collector.runner.lineup
    arrays = {"episodes": games.numbers, "played": games.lengths, "moves": games.moves}
    arrays |= {"asked": games.asked, "past": (lineup - collector.pool.first_past).max(1)}
    if collector.runner.is_watched:  # these decide which games move next
        arrays["clocks"] = collector.simulator.states["public_moves"].copy()
    tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
    if waiting:
        for prefix, part in (("waiting.", waiting.columns), ("legal.", waiting.moves)):
            kept = {k: v for k, v in part.items() if k != "state" and not k.startswith(INPUT)}
            tensors |= prefixed(prefix, kept)
    return tensors


def restore_games(
    collector: Collector, saved: dict[str, Tensor], needs: tuple[str, ...]
) -> Decisions | None:
    """Bring the games back to where they were `saved`, and give the decisions that were waiting."""
    rows, lineup, pool = collector.simulator.all, collector.runner.lineup, collector.pool
    numbers, played = (saved[name].numpy().astype(np.int64) for name in ("episodes", "played"))
    moves = saved["moves"].numpy()
    if (numbers.shape, played.shape, moves.shape) != (rows.shape, rows.shape, (played.sum(),)):
        raise InputError("its games in progress do not fit its config")
    collector.seat_players()
    collector.start(rows, numbers)
    if "past" in saved:
        past = pool.first_past + saved["past"].numpy().clip(0, max(len(pool.past) - 1, 0))
        lineup[:] = np.where(lineup >= pool.first_past, past[:, None], lineup)

    # A game starts again if other players are now asked at its forced moves.
    games = collector.episodes(rows)
    asked = saved["asked"].numpy() if "asked" in saved else np.zeros_like(games.asked)
    fits = (asked == games.asked).all(1)
    games = games._replace(lengths=played * fits, moves=moves[np.repeat(fits, played)])
    notes = Decisions(under("waiting.", saved), under("legal.", saved))
    waiting = _play_up_to_now(collector, games, notes, needs)
    collector.ledger.begin(rows)
    if "clocks" in saved:
        collector.simulator.states["public_moves"] = saved["clocks"].numpy()
    return waiting


def _play_up_to_now(
    collector: Collector, games: Episodes, notes: Decisions, needs: tuple[str, ...]
) -> Decisions | None:
    simulator, nothing = collector.simulator, torch.zeros(0, dtype=torch.int64)
    collector.moves = np.zeros((len(simulator.all), games.lengths.max() + 64), np.uint8)
    slots, turns = (notes.columns.get(name, nothing).numpy() for name in ("slot", "turn"))
    parts, found = [], []
    for turn, rows, actions in play_again(simulator, games):
        collector.moves[rows, turn], collector.played[rows] = actions, turn + 1
        places = np.flatnonzero((turns == turn) & (games.lengths[slots // simulator.seats] > 0))
        if len(places):
            parts.append(collector.decisions(slots[places] // simulator.seats, needs))
            found.append(places)
        for inputs in (collector.inputs, *(past.inputs for past in collector.pool.past)):
            inputs.mark_asked(simulator, rows, simulator.states["player"][rows])
    if not parts:
        return None
    places = np.concatenate(found)
    waiting = Decisions.join(parts).select(places.argsort())
    notes = notes.select(np.sort(places)).to(waiting.device)
    return Decisions(waiting.columns | notes.columns, waiting.moves | notes.moves)
