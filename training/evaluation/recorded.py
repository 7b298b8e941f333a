"""Scoring a file of records, whoever played its games."""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import count
from typing import Any, NamedTuple, NoReturn

import numpy as np

from chinchon_env.agents.resolve import AgentSource
from chinchon_env.display.scene import counted
from chinchon_env.errors import InputError, brief, unknown
from chinchon_env.records import Record
from chinchon_env.spec.game import Game
from chinchon_env.spec.options import Options
from chinchon_env.spec.registry import find_game

from .duel import AGENT, OPPONENT, PARTNER, Figures, MatchUp, outcomes
from .entrants import distinct
from .evaluate import entry_of
from .ledger import Place, final_states, surviving_records
from .results import Recorded, setting
from .score import DEALS_AT_ONCE, Score

Array = np.ndarray


class _Game(NamedTuple):
    """A game of the name that is scored. Each of its `seats` has a row of `rewards` and `tallies`,
    unless it was an evaluation's agent: then they all share one."""

    cards: tuple[int, int, str]
    place: Place | None
    against: str
    seats: list[int]
    rewards: Array
    tallies: Array
    figures: list[Figures]


def score(
    file: str | os.PathLike[str],
    agent: str | None = None,
    *,
    game: str | None = None,
    rules: Mapping[str, Any] | None = None,
    samples: bool = False,
) -> Recorded:
    """How the seats of one name did in a file of records, against each of their opponents.

    Args:
        file: the records, from a scoring command, from `play`, or your own.
        agent: that name, as the records have it. By default, the agent that `eval` scored.
        game: score only the games of this name. A file of both games needs it.
        rules: score only the games with these options. A file of several tables needs them.
        samples: whether each entry of `results` also lists each deal's reward, as `samples`.

    Returns:
        What `chinchon score --json` prints: the result of `evaluate`, and `warnings`.
    """
    name = _scored_agent(file) if agent is None else agent
    found, options, games, unfinished = _read(file, name, game and find_game(game).name, rules)
    fair, repeated, early = _fair_sample(games)
    by_opponent = defaultdict[str, list[_Game]](list)
    for each in fair:
        by_opponent[each.place.match_up if each.place else each.against].append(each)
    groups = [own for own in by_opponent.values() if len({each.cards for each in own}) > 1]
    if not groups:
        cause = " before the first unfinished one" * bool(early)
        raise InputError(
            f"an interval needs two deals, and {file} has fewer of {brief(name)}{cause}"
        )
    # A lone player's games have no partner to name, so the longest name is the whole one.
    opponents = distinct(_recorded(max((each.against for each in own), key=len)) for own in groups)
    results = []
    for opponent, own in zip(opponents, groups, strict=True):
        is_team = bool(own[0].place and own[0].place.seating == "team")
        total = Score(found, options, MatchUp(_recorded(name), opponent, team=is_team), samples)
        is_rotated = _add(total, own, options.seats)
        entry = entry_of(total, None, samples) | {"games": len(own), "rotated": is_rotated}
        results.append(entry if is_rotated else entry | {"rotation_gain": None})

    left_out = {
        "left unfinished, which flatters whoever leaves a bad game": unfinished,
        "beyond the first unfinished deal, as the games that end first are the short ones": early,
        "recorded twice": repeated,
        "against an opponent who was met in only one deal": len(fair) - sum(map(len, groups)),
    }
    warnings = [f"Not counted: {counted(n, 'game')} {why}" for why, n in left_out.items() if n]
    warnings += [
        f"The deals against {entry['against']} were not rotated. The interval covers the luck of "
        "the cards, but the score includes any advantage of a seat"
        for entry in results
        if not entry["rotated"]
    ]
    seeds, episodes, _ = zip(*(each.cards for own in groups for each in own), strict=True)
    seatings = {own[0].place.seating if own[0].place else "rotation" for own in groups}
    is_alike = len(seatings) == 1 and all(entry["rotated"] for entry in results)
    seed, first = (seeds[0], min(episodes)) if len(set(seeds)) == 1 else (None, None)
    return {
        **setting("eval", found, options, seed, first),
        "partial": bool(early),
        "agent": name,
        "details": {"kind": "recorded", "file": os.fspath(file)},
        "seating": seatings.pop() if is_alike else "as recorded",
        "partner": None,
        "partner_details": None,
        "precision": None,
        "results": results,
        "warnings": warnings,
    }


def _scored_agent(file: str | os.PathLike[str]) -> str:
    names, scored = dict[str, None](), set[str | None]()
    for _, record in surviving_records(file):
        names |= dict.fromkeys(record.players)
        place = Place.of(record)
        scored.add(record.players[place.roles.index(AGENT)] if place else None)
    if not names:
        raise InputError(f"{file} has no games")
    if len(scored) > 1 or (name := scored.pop()) is None:
        raise InputError(f"say whom to score, with --agent: {file} has {', '.join([*names][:20])}")
    return name


def _read(
    file: str | os.PathLike[str], name: str, only: str | None, rules: Mapping[str, Any] | None
) -> tuple[Game, Options, list[_Game], int]:
    """The one table at which `name` played, its finished games, and the number of its others."""
    names, games, unfinished = dict[str, None](), [], 0
    first: tuple[int, Record] | None = None
    for line, record in surviving_records(file):
        names |= dict.fromkeys(record.players)
        if name not in record.players or only not in (None, record.game):
            continue
        game = find_game(record.game)
        if rules and game.options.read(rules, record.rules).as_dict() != record.rules:
            continue
        _require_one_table(file, *(first := first or (line, record)), line, record)
        if record.rewards is None:
            unfinished += 1
        else:
            games.append(_game_of(record, name))
    if not names:
        raise InputError(f"{file} has no games")
    if name not in names:
        raise InputError(f"{file}: {unknown('agent', name, [*names][:20])}")
    if first is None:
        raise InputError(f"{file} has no game of {brief(name)} with that --game and --rule")
    game = find_game(first[1].game)
    return game, game.options.of(first[1].rules), games, unfinished


def _require_one_table(file: object, line: int, record: Record, later: int, other: Record) -> None:
    ours, theirs = ({"game": each.game, **each.rules} for each in (record, other))
    for key in (key for key in ours if ours[key] != theirs[key]):
        raise InputError(
            f"{file} has {key}={ours[key]} on line {line}, and {key}={theirs[key]} on line "
            f"{later}: choose one, with {'--game' if key == 'game' else f'--rule {key}=...'}"
        )


def _game_of(record: Record, name: str) -> _Game:
    place, names = Place.of(record), record.players
    by_role = dict(zip(place.roles, names, strict=True)) if place else {}
    if place and by_role[AGENT] == name:
        is_own, against = np.array([place.roles]) == AGENT, by_role.get(OPPONENT, name)
        against += f", with {by_role[PARTNER]} as partner" if PARTNER in by_role else ""
        rows, figures, is_team = is_own, place.figures, place.seating == "team"
    else:
        is_own, against = np.array([names]) == name, ", ".join(sorted({*names} - {name})) or name
        rows, is_team = np.eye(len(names), dtype=bool)[is_own[0]], False
        roles = [role for role in by_role if by_role[role] == name]
        figures = place.figures[roles[0] :][:1] if place else []
    rewards, tallies = outcomes(final_states(record).repeat(len(rows)), rows, is_team)
    cards = record.seed, record.episode, json.dumps(record.deal, sort_keys=True)
    return _Game(cards, place, against, is_own[0].nonzero()[0].tolist(), rewards, tallies, figures)


def _fair_sample(games: list[_Game]) -> tuple[list[_Game], int, int]:
    """The `games` without repeats, and without those beyond an evaluation's first unfinished deal;
    and the numbers of those two kinds."""
    fair, repeated, early = [each for each in games if not each.place], 0, 0
    runs = defaultdict[tuple, dict[tuple[int, int], _Game]](dict)
    for each in games:
        if place := each.place:
            run = runs[place.match_up, place.replays, each.cards[0], each.cards[1] - place.deal]
            repeated += run.setdefault((place.deal, place.replay), each) is not each
    for (_, replays, *_), run in runs.items():
        if len({replay for _, replay in run}) < replays:  # somebody has kept only some seats
            fair += [each._replace(place=None) for each in run.values()]
            continue
        sizes = Counter(deal for deal, _ in run)
        deals = next(deal for deal in count() if sizes[deal] < replays)
        fair += [run[deal, replay] for deal in range(deals) for replay in range(replays)]
        early += len(run) - deals * replays
    return fair, repeated, early


def _add(total: Score, games: list[_Game], seats: int) -> bool:
    """Add the `games` deal by deal, and say whether each deal was played equally from each seat."""
    by_deal, by_size = defaultdict[tuple, list[_Game]](list), defaultdict[int, list](list)
    for each in games:
        by_deal[each.cards].append(each)
        total.add_figures(each.figures)
    is_rotated, mean_size = True, sum(len(each.rewards) for each in games) / len(by_deal)
    for own in by_deal.values():
        sittings = np.bincount([seat for each in own for seat in each.seats], minlength=seats)
        is_rotated &= bool(own[0].place) or len(set(sittings)) == 1
        rewards = np.concatenate([each.rewards for each in own])
        by_size[len(rewards)].append((rewards, sum(each.tallies.sum(0) for each in own)))
    for size, deals in by_size.items():
        for start in range(0, len(deals), DEALS_AT_ONCE):
            rewards, tallies = map(
                np.array, zip(*deals[start : start + DEALS_AT_ONCE], strict=True)
            )
            total.add(rewards, tallies, size / mean_size)
    return is_rotated


def _recorded(name: str) -> AgentSource:
    return AgentSource(name, "recorded", _cannot_play)


def _cannot_play(env: Any, seed: int) -> NoReturn:
    raise InputError("a name in a record cannot play")
