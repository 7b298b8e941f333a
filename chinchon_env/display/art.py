"""The art that the packs share: a blank card, its back, and the court figures."""

from .shapes import CARD_HEIGHT, CARD_WIDTH, Drawing, Placed, Shape, box, disc, rosette

INK, PAPER, WHITE = "#2b2320", "#fdf9ee", "#ffffff"
GOLD, PALE_GOLD, DARK_GOLD = "#efb52e", "#fbe18a", "#8f5f0a"
_SKIN, _WINE, _ROSE = "#f7d7b5", "#7c1f2e", "#a63a48"

BLANK: Drawing = (
    Shape(box(0.6, 0.6, CARD_WIDTH - 0.6, CARD_HEIGHT - 0.6, 9), PAPER, "#9d9480", 1.2),
)

_LOZENGE: Drawing = (Shape("M0 -8 L5.5 0 L0 8 L-5.5 0 Z", _ROSE),)
_PETAL: Drawing = (Shape("M0 -3 Q7 -11 0 -20 Q-7 -11 0 -3 Z", PALE_GOLD),)
BACK_ART: Drawing = (
    *BLANK,
    Shape(box(6, 6, 94, 144, 5), _WINE),
    *(Placed(_LOZENGE, 20 + 15 * i, 22.5 + 21 * j) for i in range(5) for j in range(6)),
    Shape(box(10, 10, 90, 140, 3), None, GOLD, 1.2),
    Shape(disc(50, 75, 24), _WINE, GOLD, 1.6),
    Placed(rosette(_PETAL, 8), 50, 75),
)

_STAR = "M0 -9 L2.5 -3.2 L8.6 -2.8 L4 1.3 L5.3 7.3 L0 4.1 L-5.3 7.3 L-4 1.3 L-8.6 -2.8 L-2.5 -3.2 Z"
WILD_MARK: Drawing = (
    Shape(box(2.5, 2.5, 97.5, 147.5, 7.5), None, "#8a4bbf", 4),
    Shape(disc(19, 131, 12), "#8a4bbf"),
    Placed((Shape(_STAR, WHITE),), 19, 131),
)

# The figures are busts, about 76 wide and 100 high, centred on the origin.


def _inked(path: str, fill: str | None) -> Shape:
    return Shape(path, fill, INK, 1.5)


def _robe(colour: str) -> Drawing:
    return (
        _inked("M-36 50 C-36 26 -24 18 -9 14 L9 14 C24 18 36 26 36 50 Z", colour),
        _inked("M-5 22 L5 22 L6 50 L-6 50 Z", GOLD),
        _inked("M-21 18 L-9 11 L9 11 L21 18 Q12 33 0 28 Q-12 33 -21 18 Z", WHITE),
    )


_FACE: Drawing = (
    _inked("M-14 -18 L14 -18 L14 -2 C14 10 6 17 0 17 C-6 17 -14 10 -14 -2 Z", _SKIN),
    Shape(disc(-6, -6, 1.8), INK),
    Shape(disc(6, -6, 1.8), INK),
    Shape("M0 -4 L-1.8 2 L1 2", None, INK, 1.1),
    Shape("M-4.5 7 Q0 10.5 4.5 7", None, _ROSE, 1.6),
)
_BOB = "M-15 -22 C-23 -10 -24 4 -19 10 L19 10 C24 4 23 -10 15 -22 Z"


def page(colour: str) -> Drawing:
    return (
        _inked(_BOB, "#8a5426"),
        *_robe(colour),
        *_FACE,
        _inked("M4 -30 C8 -46 22 -51 34 -47 C29 -37 20 -29 4 -30 Z", GOLD),
        _inked("M-17 -18 C-33 -24 -20 -38 0 -37 C18 -37 28 -26 17 -18 Z", colour),
        _inked(box(-18, -21, 18, -15, 2.5), PALE_GOLD),
    )


def queen(colour: str) -> Drawing:
    return (
        _inked("M-14 -23 C-28 -12 -19 4 -29 24 L29 24 C19 4 28 -12 14 -23 Z", "#c9772b"),
        *_robe(colour),
        *_FACE,
        _inked("M-15 -21 L15 -21 L16 -6 Q5 -10 0 -17 Q-5 -10 -16 -6 Z", "#c9772b"),
        _inked("M-16 -20 L-19 -35 Q-8 -24 0 -41 Q8 -24 19 -35 L16 -20 Q0 -24 -16 -20 Z", GOLD),
        *(_inked(disc(x, y, 3), WHITE) for x, y in ((-19, -37), (0, -43), (19, -37))),
    )


def king(colour: str) -> Drawing:
    beard = "M-14 0 Q-8 8 0 3 Q8 8 14 0 C16 16 7 25 0 31 C-7 25 -16 16 -14 0 Z"
    return (
        _inked(_BOB, "#dcd8d0"),
        *_robe(colour),
        *_FACE,
        _inked(beard, "#dcd8d0"),
        Shape("M-4 10 Q0 12 4 10", None, INK, 1.4),
        _inked("M-17 -20 L-23 -42 L-10 -31 L0 -46 L10 -31 L23 -42 L17 -20 Z", GOLD),
        _inked(box(-18, -22, 18, -15, 2), PALE_GOLD),
        *(_inked(disc(x, y, 3), colour) for x, y in ((-23, -43), (0, -47), (23, -43))),
    )


def horse(colour: str) -> Drawing:
    head = (
        "M-22 50 C-22 28 -4 18 -3 2 C-10 4 -16 8 -21 13 C-28 17 -38 9 -35 1 "
        "C-28 -10 -22 -24 -12 -31 L-12 -46 L-1 -35 C24 -30 30 8 29 50 Z"
    )
    mane = (
        "M-4 -36 L8 -43 L11 -36 L23 -36 L22 -27 L33 -22 L29 -14 L38 -5 L32 1 L39 13 L33 17 "
        "L37 32 L20 36 Z"
    )
    return (
        _inked(mane, "#4d301a"),
        _inked(head, "#c4905a"),
        _inked("M-25 50 L-19 31 Q6 39 30 26 L33 50 Z", colour),
        Shape("M-20 39 Q6 47 30 34", None, GOLD, 3),
        Shape("M-28 -8 L-18 9 M-23 0 L2 -21 M-19 7 Q-2 26 24 20", None, colour, 2.6),
        Shape(disc(-12, -18, 2.3), INK),
        Shape(disc(-30, 3, 1.4), INK),
    )


def jester(colour: str) -> Drawing:
    return (
        *_robe(colour),
        *_FACE,
        _inked("M-9 -20 C-11 -34 -5 -42 3 -47 C3 -37 10 -30 9 -20 Z", GOLD),
        _inked("M-16 -16 Q-23 -28 -34 -17 C-33 -44 -7 -40 0 -18 Z", colour),
        _inked("M16 -16 Q23 -28 34 -17 C33 -44 7 -40 0 -18 Z", "#2f8049"),
        _inked(box(-17, -20, 17, -14, 2.5), PALE_GOLD),
        *(_inked(disc(x, y, 3.6), GOLD) for x, y in ((-34, -14), (4, -48), (34, -14))),
    )
