"""The art of the Spanish deck. Emblems fit a square of 100 about the origin."""

from functools import cache

from chinchon_env.display import art
from chinchon_env.display.art import BLANK, DARK_GOLD, GOLD, INK, PALE_GOLD
from chinchon_env.display.shapes import Drawing, Label, Placed, Shape, box, disc, rosette

_RED, _BLUE, _GREEN, _PURPLE = "#c42f35", "#2563ae", "#2c7d43", "#8a4bbf"

_COIN: Drawing = (
    Shape(disc(0, 0, 44), GOLD, DARK_GOLD, 4),
    Shape(disc(0, 0, 33), PALE_GOLD, DARK_GOLD, 2),
    *rosette((Shape("M0 -6 Q11 -17 0 -30 Q-11 -17 0 -6 Z", "#d98a16"),), 8),
    Shape(disc(0, 0, 8), _RED, DARK_GOLD, 2),
)
_CUP: Drawing = (
    Shape("M-6 2 L6 2 L6 26 Q10 38 27 41 L27 47 L-27 47 L-27 41 Q-10 38 -6 26 Z", GOLD, INK, 3),
    Shape("M-35 -40 L35 -40 C35 -8 20 9 0 9 C-20 9 -35 -8 -35 -40 Z", _RED, INK, 3),
    Shape("M-31 -23 L31 -23 L28 -14 L-28 -14 Z", PALE_GOLD),
    Shape(box(-39, -47, 39, -37, 5), GOLD, INK, 3),
    Shape(box(-13, 14, 13, 24, 5), _RED, INK, 3),
)
_SWORD: Drawing = (
    Shape("M0 -56 L11 -38 L9 20 L-9 20 L-11 -38 Z", "#bcd9f5"),
    Shape("M0 -56 L11 -38 L9 20 L0 20 Z", "#4f8fd6"),
    Shape("M0 -56 L11 -38 L9 20 L-9 20 L-11 -38 Z", None, "#173f73", 3),
    Shape(box(-5, 24, 5, 46, 2), _BLUE, INK, 2.5),
    Shape("M-26 13 Q0 23 26 13 L27 23 Q0 33 -27 23 Z", GOLD, INK, 2.5),
    Shape(disc(0, 48, 7), GOLD, INK, 2.5),
)
_CLUB: Drawing = (
    Shape(
        "M-6 50 L-8 14 L-19 5 L-15 -1 L-10 2 L-17 -34 C-20 -60 20 -60 18 -34 L16 -24 L25 -28 "
        "L27 -20 L13 -9 L6 50 Q0 57 -6 50 Z",
        "#4c9c4a",
        "#1c4a25",
        3,
    ),
    Shape("M-8 -40 Q-6 -18 -2 4", None, "#a8d884", 4),
    Shape(disc(6, -36, 4), "#1c4a25"),
    Shape(disc(3, -8, 3), "#1c4a25"),
    Shape(box(-8, 30, 8, 38, 2), _RED, "#1c4a25", 2),
)

# Each suit's emblem, its colour, and the gaps in its frame, by which players know it in a fan.
_SUITS = {
    "o": (_COIN, "#b8770b", 0),
    "c": (_CUP, _RED, 1),
    "e": (_SWORD, _BLUE, 2),
    "b": (_CLUB, _GREEN, 3),
}
_COURT = {10: art.page, 11: art.horse, 12: art.king}
_PIP_ROWS = {
    1: [1],
    2: [1, 1],
    3: [1, 2],
    4: [2, 2],
    5: [2, 1, 2],
    6: [2, 2, 2],
    7: [2, 3, 2],
    8: [3, 2, 3],
    9: [3, 3, 3],
}


@cache
def face(card: str) -> Drawing:
    if card.startswith("j"):
        figure = Placed(art.jester(_PURPLE), 50, 92, 0.98)
        return (*BLANK, *_frame(_PURPLE, 0), Label(card.upper(), 25, 24, 27, _PURPLE), figure)
    rank, (emblem, colour, gaps) = int(card[:-1]), _SUITS[card[-1]]
    index = Label(str(rank), 23 if rank > 9 else 20, 24, 28, colour)
    if rank not in _COURT:
        return (*BLANK, *_frame(colour, gaps), index, *_pips(emblem, rank))
    figure = Placed(_COURT[rank](colour), 57, 94, 0.88)
    held = Placed(emblem, 76, 26, 0.3), Placed(emblem, 21, 126, 0.27 if gaps < 2 else 0.32)
    return (*BLANK, *_frame(colour, gaps), index, figure, *held)


def _frame(colour: str, gaps: int) -> Drawing:
    length = 96 / (gaps + 1)
    dashes = [(6 + i * length, i * length + length - 2) for i in range(gaps + 1)]
    ends = " ".join(f"M{left:g} {y} L{right:g} {y}" for left, right in dashes for y in (6, 144))
    return (Shape(f"M6 6 L6 144 M94 6 L94 144 {ends}", None, colour, 1.2),)


def _pips(emblem: Drawing, rank: int) -> Drawing:
    rows = _PIP_ROWS[rank]
    scale = {1: 0.8, 2: 0.43, 3: 0.3}[len(rows)]
    lean = 20 if emblem in (_SWORD, _CLUB) else 0
    return tuple(
        Placed(
            emblem,
            50 + (column - (pips - 1) / 2) * (28 if pips == 3 else 42),
            89 + (row - (len(rows) - 1) / 2) * 100 / len(rows),
            scale * (1.15 if lean and len(rows) != 2 else 1),
            lean,
        )
        for row, pips in enumerate(rows)
        for column in range(pips)
    )
