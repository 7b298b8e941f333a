"""A chosen deal of Sasaki."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from chinchon_env.core.bits import bits_of
from chinchon_env.spec.deals import DealReader

from .cards import HAND, NAMES, SEATS
from .rules import begin_with_dealt
from .words import WORDS


def set_deal(games: np.ndarray, deal: Mapping[str, Any]) -> None:
    reader = DealReader(deal, ["hands"], {name: card for card, name in enumerate(NAMES)}, WORDS)
    games["dealt"][0] = [bits_of(hand) for hand in reader.hands(SEATS, HAND)]
    begin_with_dealt(games)
