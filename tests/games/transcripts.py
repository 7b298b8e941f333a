"""A whole game in words. `python -m tests.games.transcripts` writes the golden ones afresh.

A transcript is replayed from its own moves, so it does not depend on how any baseline plays.
"""

import re
from pathlib import Path

from tests.playing import start

OPENINGS = {"chinchon": {"seed": 2, "num_players": 3, "limit": 30}, "sasaki": {"seed": 2}}


def path_of(game):
    return Path(__file__).parent / game / "transcript.txt"


def moves_in(text):
    return re.findall(r"^player_\d  (\S+)", text, re.MULTILINE)


def transcript(game, moves):
    table = start(game, **OPENINGS[game])
    lines = [
        f"{game}, seed {OPENINGS[game]['seed']}",
        *(f"  {k} = {v}" for k, v in table.env.rules.items()),
    ]
    lines += _new_deal(table)
    for move in moves:
        before = table.view()
        lines.append(f"player_{table.player}  {move:<22}{_situation(before)}".rstrip())
        after = table.play(move).view()
        if after.get("last_deal") != before.get("last_deal"):
            lines += _reckoning(after) + ([] if table.over else _new_deal(table))
    assert table.over
    return "\n".join([*lines, "", f"outcome {table.outcome}", f"rewards {table.rewards}", ""])


def _new_deal(table):
    return ["", *(f"seat {s} is dealt {' '.join(hand)}" for s, hand in enumerate(table.hands)), ""]


def _melds(table):
    return " | ".join(" ".join(meld) for meld in table)


def _situation(view):
    if view["phase"] == "draw":
        return f"the pile shows {view['pile'][-1]}"
    holding = f"holding {' '.join(view['hand'])}"
    if view["phase"] == "layoff":
        return f"{holding}, with {_melds(view['table'])} on the table"
    return f"{holding}; no choice" if len(view["legal"]) == 1 else holding


def _reckoning(view):
    last = view["last_deal"]
    counted = zip(last["loose"], last["points"], view["scores"], strict=True)
    return [
        "",
        f"the table ends as {_melds(last['table'])}",
        *(
            f"seat {seat} scores {points} with {' '.join(loose) or 'no card'} loose, for {total}"
            for seat, (loose, points, total) in enumerate(counted)
        ),
    ]


if __name__ == "__main__":
    for game in OPENINGS:
        path = path_of(game)
        path.write_text(transcript(game, moves_in(path.read_text())))
