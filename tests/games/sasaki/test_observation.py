"""Every block of the observation, worked out again from what the seat was told in words."""

from collections import Counter
from functools import cache
from math import comb

import numpy as np
import pytest

from chinchon_env.games.sasaki.actions import ACTIONS
from chinchon_env.games.sasaki.combinations import COMBINATIONS
from chinchon_env.games.sasaki.plans import _burden
from tests.games.sasaki.deals import at_the_lead
from tests.playing import differences
from tests.reference.sasaki import (
    FACES,
    PACK,
    SEATS,
    SPECIALS,
    classify,
    combinations_in,
    face,
    faces_in,
    height,
    round_from,
)
from tests.varied import varied_moments

KINDS = ["single", "pair", "sequence", *SPECIALS]
BURDEN = {tuple(play.name.split("-")): _burden(play) for play in COMBINATIONS}


def counts(faces):
    tally = Counter(faces)
    return [tally[name] / 4 for name in FACES]


def played_by(view, seat):
    return [name for mover, move in view["history"] if mover == seat for name in faces_in(move)]


def unseen_by(view):
    seen = [*map(face, view["hand"]), *(name for s in SEATS for name in played_by(view, s))]
    return list((Counter(map(face, PACK)) - Counter(seen)).elements())


def is_red(view):
    return "10r" in [*map(face, view["hand"]), *played_by(view, view["seat"])]


def move_row(view, entry):
    if entry is None:
        return [0] * 10
    seat, move = entry
    faces, is_play = faces_in(move), move.startswith("play")
    rank = classify(faces).height if is_play else height(faces[0]) if faces else 0
    return [
        *(other == seat for other in round_from(view["seat"])),
        move == "pass",
        move.startswith(("kick", "stab")),
        is_play and classify(faces).kind in SPECIALS,
        len(faces) / 12,
        rank / 12,
        (ACTIONS.index(move) + 1) / 256,
    ]


def answers(view):
    """(seat, move, owner, combination) for each move that was made on somebody's play."""
    left, last, passed = [12] * 4, None, set()
    for seat, move in view["history"]:
        if last:
            yield seat, move, *last
        left[seat] -= len(faces_in(move))
        if move == "pass":
            passed.add(seat)
            if passed >= {other for other in SEATS if left[other] and other != last[0]}:
                last = None
        else:
            last = (seat, classify(faces_in(move))) if move.startswith("play") else None
            passed = set()


def knowledge(view):
    rules, history, seats = view["rules"], view["history"], round_from(view["seat"])
    to_beat = faces_in(view["to_beat"][1]) if view["to_beat"] else ()
    since = history[::-1].index(view["to_beat"]) if to_beat else 0
    places = view["finished"] + [seat for seat in SEATS if view["counts"][seat]] * (
        view["phase"] == "over"
    )
    times, lowest = Counter(), Counter()
    for seat, move, owner, play in answers(view):
        times[move == "pass", seat, owner] += 1
        if move == "pass":
            lowest[seat, play.kind] = max(lowest[seat, play.kind], 1 - play.height / 12)
    return {
        "hand": counts(map(face, view["hand"])),
        "played": [counts(played_by(view, seat)) for seat in seats],
        "unseen": counts(unseen_by(view)),
        "to_beat": counts(to_beat),
        "to_beat_kind": [bool(to_beat) and classify(to_beat).kind == kind for kind in KINDS],
        "to_beat_move": move_row(view, view["to_beat"]),
        "passes": [since / 3],
        "recent": [move_row(view, entry) for entry in (history[::-1] + [None] * 12)[:12]],
        "passed_on": [[times[True, seat, owner] / 4 for owner in seats] for seat in seats],
        "overplayed": [[times[False, seat, owner] / 4 for owner in seats] for seat in seats],
        "lowest_passed": [[lowest[seat, kind] for kind in KINDS[:2]] for seat in seats],
        "counts": [view["counts"][seat] / 12 for seat in seats],
        "places": [[places[at : at + 1] == [seat] for at in range(4)] for seat in seats],
        "first": [seat == view["first"] for seat in seats],
        "runner": [[seat, "run"] in history for seat in seats],
        "stopper": [[seat, "stop"] in history for seat in seats],
        "stake": [view["stake"] / 4],
        "red_tens": [seat in view["red_tens"] for seat in seats],
        "red": [is_red(view)],
        "night": [rules["night"]],
        "pair_sequences": [rules["pair_sequences"] == way for way in ("special", "apart", "off")],
        "pair_points": [points / 4 for points in rules["pair_points"]],
        "lone_points": [points / 4 for points in rules["lone_points"]],
        "phase": [view["phase"] == phase for phase in ("run", "stop", "play", "kick", "stab")],
    }


def partner_chance(view, other):
    if other == view["seat"]:
        return 1
    unseen = unseen_by(view)
    tens = unseen.count("10r") if view["stake"] == 1 else 0
    has_none = comb(len(unseen) - view["counts"][other], tens) / comb(len(unseen), tens)
    is_black = 0 if other in view["red_tens"] else has_none
    return 1 - is_black if is_red(view) else is_black


def less(faces, gone):
    return tuple((Counter(faces) - Counter(gone)).elements())


@cache
def best_split(faces, option):
    """The least (burden, plays) of any way to split a hand."""
    splits = []
    for play in combinations_in(faces, option):
        burden, plays = best_split(less(faces, play.faces), option)
        splits.append((burden + BURDEN[play.faces], plays + 1))
    return min(splits, default=(0, 0))


def plan_hints(view):
    hand, option = tuple(map(face, view["hand"])), view["rules"]["pair_sequences"]
    burden, plays = best_split(hand, option)
    plays_after, shed = np.zeros((2, len(ACTIONS)))
    for move in view["legal"]:
        after = best_split(less(hand, faces_in(move)), option)
        plays_after[ACTIONS.index(move)], shed[ACTIONS.index(move)] = after[1], burden - after[0]
    return {
        "hint_plays": [plays / 6],
        "hint_burden": [burden / 40],
        "hint_plays_after": plays_after / 6,
        "hint_burden_shed": shed / 20,
    }


def test_every_block_of_knowledge_follows_from_the_view():
    in_use = set()
    for table in varied_moments("sasaki", 6):
        for seat in table.seats:
            seen, expected = table.seen(seat), knowledge(table.view(seat))
            assert differences(seen, expected) == []
            in_use |= {name for name in expected if seen[name].any()}
    assert in_use == {name for name in seen if not name.startswith("hint_")}


def test_the_chance_of_each_partner_is_that_of_the_cards():
    for table in varied_moments("sasaki", 6):
        view = table.view()
        expected = [partner_chance(view, other) for other in round_from(view["seat"])]
        assert table.seen()["hint_partners"] == pytest.approx(expected, abs=1e-6)


def test_the_hinted_split_is_the_best_of_all_splits():
    options = set()
    for table in varied_moments("sasaki", 4):
        assert differences(table.seen(), plan_hints(table.view())) == []
        options.add(table.env.rules["pair_sequences"])
    assert options > {"off"}


def test_the_state_adds_the_other_hands_and_the_teams():
    table = at_the_lead("10D", "3H", "10H")
    state, hands = table.state(), table.hands
    assert state["other_hands"].tolist() == [counts(map(face, hands[seat])) for seat in (2, 3, 0)]
    assert state["reds"].tolist() == [0, 1, 0, 1]
