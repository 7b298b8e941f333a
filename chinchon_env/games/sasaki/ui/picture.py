"""The art of the French pack. Emblems fit a square of 100 about the origin."""

from functools import cache

from chinchon_env.display.art import BLANK, king, page, queen
from chinchon_env.display.shapes import Drawing, Label, Placed, Shape, disc, rosette

_RED, _BLACK, _SLATE = "#c8272f", "#1f2129", "#46617f"

_STEM = Shape("M-3 8 L3 8 Q5 38 19 48 L-19 48 Q-5 38 -3 8 Z", _BLACK)
_HEART = "M0 46 C-14 24 -46 6 -46 -20 C-46 -48 -9 -53 0 -24 C9 -53 46 -48 46 -20 C46 6 14 24 0 46 Z"
_SPADE = (
    "M0 -50 C14 -28 44 -12 44 12 C44 36 10 41 0 16 C-10 41 -44 36 -44 12 C-44 -12 -14 -28 0 -50 Z"
)
_LEAVES = ((0, -26, 22), (-25, 10, 22), (25, 10, 22), (0, 0, 12))
_SUITS: dict[str, tuple[Drawing, str]] = {
    "C": ((*(Shape(disc(*leaf), _BLACK) for leaf in _LEAVES), _STEM), _BLACK),
    "S": ((Shape(_SPADE, _BLACK), _STEM), _BLACK),
    "D": ((Shape("M0 -50 Q16 -22 38 0 Q16 22 0 50 Q-16 22 -38 0 Q-16 -22 0 -50 Z", _RED),), _RED),
    "H": ((Shape(_HEART, _RED),), _RED),
}
_COURT = {"J": page, "Q": queen, "K": king}


@cache
def face(card: str) -> Drawing:
    """A card, or a played face such as `9` or `10r`: moves name no suits, so it has a flower."""
    if card[-1] in _SUITS:
        rank, (emblem, colour) = card[:-1], _SUITS[card[-1]]
    else:
        rank, colour = card.rstrip("br"), {"r": _RED, "b": _BLACK}.get(card[-1], _SLATE)
        petal = Shape("M0 -13 C22 -26 12 -42 0 -48 C-12 -42 -22 -26 0 -13 Z", colour)
        emblem = (*rosette((petal,), 6), Shape(disc(0, 0, 8), colour))
    index = Label(rank, 19, 22, 26 if rank == "10" else 31, colour), Placed(emblem, 19, 52, 0.24)
    if rank in _COURT:
        robe = _SLATE if colour == _BLACK else colour
        return (*BLANK, *index, Placed(_COURT[rank](robe), 60, 97, 0.88))
    return (*BLANK, *index, Placed(emblem, 63, 107, 0.56))
