"""A scene as text."""

from collections.abc import Callable

from .scene import BACK, Group, Scene, SeatPanel

Ink = Callable[[str], str]
"""Gives a card's name as it is to be printed."""

_STACKED = 8  # the most cards of a stack that are listed


def describe(scene: Scene, ink: Ink = str) -> str:
    headings = [_heading(seat) for seat in scene.seats]
    names = max(len(seat.name) for seat in scene.seats)
    width = max(map(len, headings))
    lines = [f"{scene.title}: {', '.join(scene.facts)}"]
    for seat, heading in zip(scene.seats, headings, strict=True):
        turn = f"  <- {seat.turn}" if seat.turn else ""
        line = f"  {seat.name:{names}}  {heading:{width}}  {hand_text(seat, ink)}{turn}"
        lines.append(line.rstrip())
    for group in scene.middle:
        if group.kind != "meld":
            lines.append(f"  {group.label}: {_cards(group, ink)}".rstrip(": "))
    if melds := [_cards(group, ink) for group in scene.middle if group.kind == "meld"]:
        lines.append(f"  melds: {' '.join(melds)}")
    return "\n".join([*lines, f"  {scene.news}"] if scene.news else lines)


def hand_text(seat: SeatPanel, ink: Ink = str) -> str:
    """Melds are in brackets, and a label follows its cards."""
    return " ".join(
        _cards(group, ink) + (f" ({group.label})" if group.label else "") for group in seat.groups
    )


def _heading(seat: SeatPanel) -> str:
    return f"{seat.status}, {seat.team}" if seat.team else seat.status


def _cards(group: Group, ink: Ink) -> str:
    cards = [ink(card) for card in group.cards]
    if group.kind == "stack":
        cards = [] if BACK in group.cards else cards
        cards = ["...", *cards[-_STACKED:]] if len(cards) > _STACKED else cards
    return f"[{' '.join(cards)}]" if group.kind == "meld" else " ".join(cards)
