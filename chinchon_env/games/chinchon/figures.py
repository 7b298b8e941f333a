"""What `eval` reports of an agent's play, and the columns of `tally` that it comes from.

A deal counts for a seat only if it was dealt in.
"""

from chinchon_env.spec.game import Figure

from .melds import CHINCHON
from .options import MAX_TURNS, WORST_HAND

DEALS, POINTS, CLOSES, TURNS_TO_CLOSE, MINUS_TENS, WILD_CHINCHONS, CHINCHONS = range(7)
FIGURES = (
    Figure(
        "points_per_deal", "points a deal; fewer is better", POINTS, DEALS, (CHINCHON, WORST_HAND)
    ),
    Figure("close_rate", "share of deals that it closes", CLOSES, DEALS),
    Figure(
        "turns_to_close",
        "its own turns in a deal that it closes",
        TURNS_TO_CLOSE,
        CLOSES,
        (1, MAX_TURNS // 2),
        lambda rules: (1 if rules.first_turn_close else 2, max((rules.max_turns + 1) // 2, 2)),
    ),
    Figure("minus_ten_rate", "share of deals closed with two melds, for -10", MINUS_TENS, DEALS),
    Figure(
        "wild_chinchon_rate", "share of deals closed with a wild chinchón", WILD_CHINCHONS, DEALS
    ),
    Figure("chinchon_rate", "share of deals closed with an outright chinchón", CHINCHONS, DEALS),
)
