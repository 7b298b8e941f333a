"""What `eval` reports of an agent's play, and the columns of `tally` that it comes from."""

from chinchon_env.spec.game import ANY, Figure

DEALS, POINTS, CLOSES, TURNS_TO_CLOSE, MINUS_TENS, WILD_CHINCHONS, CHINCHONS = range(7)
FIGURES = (
    Figure("points_per_deal", "points a deal; fewer is better", POINTS, DEALS, ANY),
    Figure("close_rate", "share of deals that it closes", CLOSES, DEALS),
    Figure("turns_to_close", "its own turns in a deal that it closes", TURNS_TO_CLOSE, CLOSES, ANY),
    Figure("minus_ten_rate", "share of deals closed for -10", MINUS_TENS, DEALS),
    Figure("wild_chinchon_rate", "share of deals closed for -25", WILD_CHINCHONS, DEALS),
    Figure("chinchon_rate", "share of deals closed with an outright chinchón", CHINCHONS, DEALS),
)
