"""What `eval` reports of an agent's play, and the columns of `tally` that it comes from."""

from chinchon_env.spec.game import ANY, Figure

DEALS, PLACES = 0, 1  # and one column for each place
ROLES, ROLE_REWARDS = 5, 8  # each followed by: red, black, lone
RUN_OFFERS, STOP_OFFERS, KICK_OFFERS, RUNS, STOPS, KICKS_MADE = range(11, 17)
RED, BLACK, LONE = range(3)
_ROLE_NAMES = {RED: "red", BLACK: "black", LONE: "lone"}
FIGURES = (
    *(
        Figure(f"{place}_place", f"share of deals in which it is {place}", PLACES + i, DEALS)
        for i, place in enumerate(("first", "second", "third", "last"))
    ),
    *(
        Figure(
            f"reward_as_{name}", f"mean reward as a {name} player", ROLE_REWARDS + i, ROLES + i, ANY
        )
        for i, name in _ROLE_NAMES.items()
    ),
    Figure("run_rate", "share of offers on which it runs", RUNS, RUN_OFFERS),
    Figure("stop_rate", "share of offers on which it stops", STOPS, STOP_OFFERS),
    Figure("kick_rate", "share of offers on which it kicks", KICKS_MADE, KICK_OFFERS),
)
