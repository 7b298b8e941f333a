"""Chinchón's actions. One that names a card is its verb's first number plus the card."""

import numpy as np

from chinchon_env.core.jit import compiled

from .cards import CARDS, NAMES

DRAW_STOCK, DRAW_DISCARD, DISCARD = range(3)
CLOSE = DISCARD + CARDS
LAY = CLOSE + CARDS
DONE = LAY + CARDS

_CARD_VERBS = ("discard", "close", "lay")
ACTIONS = (
    "draw:stock",
    "draw:discard",
    *(f"{verb}:{card}" for verb in _CARD_VERBS for card in NAMES),
    "done",
)


@compiled
def is_public(action: int) -> bool:
    return action != DONE


@compiled
def draws_openly(action: int) -> bool:
    return action == DRAW_DISCARD


def action_features() -> np.ndarray:
    """The verb (draw:stock, draw:discard, discard, close, lay, done), then the card, one-hot."""
    verbs = np.repeat(np.eye(6), [1, 1, CARDS, CARDS, CARDS, 1], axis=0)
    cards = np.pad(np.tile(np.eye(CARDS), (len(_CARD_VERBS), 1)), [(DISCARD, 1), (0, 0)])
    return np.hstack([verbs, cards]).astype(np.float32)
