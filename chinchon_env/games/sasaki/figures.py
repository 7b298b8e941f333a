"""What `eval` reports of an agent's play, and the columns of `tally` that it comes from."""

from functools import partial

from chinchon_env.spec.game import Figure

from .options import BLACK, LONE, MAX_POINTS, RED, TOP_STAKE, SasakiOptions

DEALS, PLACES = 0, 1  # and one column for each place
ROLES, ROLE_REWARDS = 5, 8  # each followed by: red, black, lone
RUN_OFFERS, STOP_OFFERS, KICK_OFFERS, RUNS, STOPS, KICKS_MADE = range(11, 17)
_ROLE_NAMES = {RED: "red", BLACK: "black", LONE: "lone"}
_MOST_PAID = 3 * TOP_STAKE * MAX_POINTS
FIGURES = (
    *(
        Figure(f"{place}_place", f"share of deals in which it is {place}", PLACES + i, DEALS)
        for i, place in enumerate(("first", "second", "third", "last"))
    ),
    *(
        Figure(
            f"reward_as_{name}",
            f"mean reward as a {name} player",
            ROLE_REWARDS + i,
            ROLES + i,
            (-_MOST_PAID, _MOST_PAID),
            partial(SasakiOptions.reward_bounds_as, role=i),
        )
        for i, name in _ROLE_NAMES.items()
    ),
    Figure("run_rate", "share of offers on which it runs, to double the stake", RUNS, RUN_OFFERS),
    Figure("stop_rate", "share of offers on which it stops a run, to redouble", STOPS, STOP_OFFERS),
    Figure(
        "kick_rate",
        "share of offers on which it kicks a single with a pair",
        KICKS_MADE,
        KICK_OFFERS,
    ),
)
