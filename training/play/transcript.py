"""A record as text: the table at each deal's start and end, and a line for each move."""

from chinchon_env.display.presenter import Presenter, presenter_of
from chinchon_env.display.scene import told
from chinchon_env.display.text import hand_text
from chinchon_env.records import Record
from chinchon_env.spec.registry import find_game

from .frames import Move, Viewer, frames
from .opinions import Adviser
from .terminal import Terminal, short_name

_MOVE_WIDTH = 34
_LISTED = 3  # the most probabilities on a line


def print_transcript(line: int, record: Record, viewer: Viewer, adviser: Adviser | None) -> None:
    presenter = presenter_of(find_game(record.game))
    terminal = Terminal(presenter)
    source = f": seed {record.seed}, episode {record.episode}" if viewer is None else ""
    print(terminal.styled(f"Line {line}{source}", "bold"))
    is_new_deal, agreements = True, []
    for scenes, move in frames(record, [viewer], adviser):
        scene = scenes[viewer]
        if is_new_deal or move is None:
            print()
            terminal.show(scene if move is None else scene._replace(news=""), record.agents)
            print("\n" if move else "", end="")
        is_new_deal = move is None
        if move is None:
            continue
        seat = move.view["seat"]
        number = move.number if viewer is None else ""  # gaps would betray unseen moves
        words = terminal.move(told(seat, presenter.wording(move.action, move.view)), _MOVE_WIDTH)
        hand = hand_text(scene.seats[seat], terminal.card) if viewer in (None, seat) else ""
        print(f"{number:>4}  {words} {hand}".rstrip())
        if move.opinion and len(move.view["legal"]) > 1:
            agreements.append(move.opinion.agrees_with(move.action))
            print(_opinion_line(move, presenter, terminal))
            for guess in move.opinion.guesses:
                print(f"        believes of {terminal.move(guess)}")
    if record.rewards is None:
        print("The episode was left unfinished.")
    if adviser:
        name, differing = short_name(adviser.name), agreements.count(False)
        print(f"{name} differs (marked !) at {differing} of {len(agreements)} choices.")
    print()


def _opinion_line(move: Move, presenter: Presenter, terminal: Terminal) -> str:
    assert move.opinion is not None
    _, ranking, value, _ = move.opinion
    parts = [
        terminal.move(presenter.wording(action, move.view)) + ("" if p is None else f" {p:.0%}")
        for place, (action, p) in enumerate(ranking)
        if place < _LISTED or action == move.action
    ]
    mark = " " if move.opinion.agrees_with(move.action) else terminal.styled("!", "bold")
    return f"      {mark} {', '.join(parts)}" + ("" if value is None else f"; value {value:+.2f}")
