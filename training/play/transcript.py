"""A record as text: the table at each deal's start and end, and a line for each move."""

from chinchon_env.display.presenter import presenter_of
from chinchon_env.display.scene import told
from chinchon_env.display.text import hand_text
from chinchon_env.records import Record
from chinchon_env.spec.registry import find_game

from .frames import Move, Viewer, frames
from .opinions import Adviser, Opinion
from .review import totals
from .terminal import Terminal, short_name, verdict

_MOVE_WIDTH = 34
_LISTED = 3  # the most probabilities on a line


def print_transcript(line: int, record: Record, viewer: Viewer, adviser: Adviser | None) -> None:
    terminal = Terminal(presenter_of(find_game(record.game)))
    source = f": seed {record.seed}, episode {record.episode}" if viewer is None else ""
    print(terminal.styled(f"Line {line}{source}", "bold"))
    is_new_deal, agreements, costed = True, [], []
    for scenes, move in frames(record, [viewer], adviser):
        scene = scenes[viewer]
        if is_new_deal or move is None:
            print()
            terminal.show(scene if move is None else scene._replace(news=""), record.agents)
            print("\n" if move else "", end="")
        is_new_deal = move is None
        if move is None:
            continue
        number = move.number if viewer is None else ""  # gaps would betray unseen moves
        words = terminal.move(told(move.seat, move.wordings[move.action]), _MOVE_WIDTH)
        is_open = viewer in (None, move.seat)
        hand = hand_text(scene.seats[move.seat], terminal.card) if is_open else ""
        print(f"{number:>4}  {words} {hand}".rstrip())
        if move.opinion:
            _print_opinion(move, move.opinion, terminal)
            costed += [(move, move.cost)] if move.cost else []
            if len(move.wordings) > 1:  # a forced move is no choice
                agreements.append(move.opinion.agrees_with(move.action))
    print(f"{verdict(record)}.")
    if adviser:
        name, differing = short_name(adviser.name), agreements.count(False)
        print(f"{name} differs (marked !) at {differing} of {len(agreements)} choices.")
    for sentence in totals((move.seat, cost) for move, cost in costed).values():
        print(sentence)
    for move, cost in sorted(costed, key=lambda each: -each[1].reward):
        if cost.is_mistake:
            number = move.number if viewer is None else ""
            print(f"{number:>4}  {told(move.seat, move.wordings[move.action])}. {move.judgement}")
    print()


def _print_opinion(move: Move, opinion: Opinion, terminal: Terminal) -> None:
    choices = ", ".join(
        terminal.move(move.wordings[action]) + ("" if p is None else f" ({p:.1%})")
        for place, (action, p) in enumerate(opinion.ranking.items())
        if place < _LISTED or action == move.action
    )
    mark = " " if opinion.agrees_with(move.action) else terminal.styled("!", "bold")
    print(f"      {mark} {choices}" + (f"; value {opinion.value}" if opinion.value else ""))
    if move.judgement:
        print(f"        {move.judgement}")
    terminal.belief(opinion, "        believes of ")
