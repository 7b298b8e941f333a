"""Points, the end of an episode, and its rewards. The totals are `game.outcome`."""

from chinchon_env.core.bits import count
from chinchon_env.core.jit import compiled
from chinchon_env.core.state import finish, is_dealt_in, seats_in

from .cards import HAND
from .deck import value
from .figures import CHINCHONS, CLOSES, DEALS, MINUS_TENS, POINTS, TURNS_TO_CLOSE, WILD_CHINCHONS
from .melds import CHINCHON, arrange
from .state import NOBODY, State


@compiled
def score_deal(game: State) -> None:
    """Add up a deal. Then end the episode, or leave out of the next deal those who are out."""
    for seat in range(game.seats):
        game.last_loose[seat] = _counted_cards(game, seat)
        bonus = game.bonus if seat == game.closer else 0
        game.last_points[seat] = value(game, game.last_loose[seat]) + bonus
        game.outcome[seat] += game.last_points[seat]
    _remember_deal(game)
    game.deals += 1
    if not game.is_match:
        _pay_for_deal(game)
        return

    _reenter(game)
    out = at_the_limit(game)
    is_decided = game.seats - count(out) < 2 if game.eliminates else out != 0
    if is_decided or game.bonus == CHINCHON or game.deals == game.max_deals:
        _pay_for_match(game)
    else:
        game.absent = out


@compiled
def at_the_limit(game: State) -> int:
    """The seats whose totals have reached the limit."""
    seats = 0
    for seat in range(game.seats):
        seats |= int(game.outcome[seat] >= game.limit) << seat
    return seats


@compiled
def _reenter(game: State) -> None:
    reached = at_the_limit(game)
    if game.seats - count(reached) < 2:
        return
    highest = -(1 << 62)
    for seat in range(game.seats):
        if not reached >> seat & 1:
            highest = max(highest, game.outcome[seat])
    for seat in range(game.seats):
        if reached >> seat & 1 and is_dealt_in(game, seat) and game.reentries_left[seat]:
            game.reentries_left[seat] -= 1
            game.outcome[seat] = highest
            game.last_reentered |= 1 << seat


@compiled
def _counted_cards(game: State, seat: int) -> int:
    if game.bonus == CHINCHON:
        return 0
    if game.closer == NOBODY:
        _, one, other = arrange(game, game.hands[seat], False)
        return game.hands[seat] & ~(one | other)
    return game.hands[seat]


@compiled
def _remember_deal(game: State) -> None:
    game.last_closer, game.last_melds = game.closer, game.melds
    game.last_absent, game.last_reentered = game.absent, 0
    for meld in range(game.melds):
        game.last_meld_cards[meld] = game.meld_cards[meld]
        game.last_meld_places[meld] = game.meld_places[meld]
        game.last_meld_owners[meld] = game.meld_owners[meld]
    for seat in range(game.seats):
        game.last_laid[seat] = game.laid[seat]
        game.tally[seat, DEALS] += is_dealt_in(game, seat)
        game.tally[seat, POINTS] += game.last_points[seat]
    if game.closer != NOBODY:
        tally = game.tally[game.closer]
        tally[CLOSES] += 1
        tally[TURNS_TO_CLOSE] += (game.turns - 1) // seats_in(game) + 1
        if game.bonus == CHINCHON:
            tally[CHINCHONS] += 1
        elif game.bonus:
            tally[WILD_CHINCHONS if _is_one_run(game) else MINUS_TENS] += 1


@compiled
def _is_one_run(game: State) -> bool:
    """Whether the closer showed a chinchón. Its points do not tell, as they may be -10 too."""
    return count(game.meld_cards[0] & game.shown_from[game.closer]) == HAND


@compiled
def _pay_for_deal(game: State) -> None:
    total = 0
    for seat in range(game.seats):
        total += game.last_points[seat]
    for seat in range(game.seats):
        own = game.last_points[seat]
        game.rewards[seat] = ((total - own) / (game.seats - 1) - own) / 100
    finish(game)


@compiled
def _has_won(game: State, seat: int) -> bool:
    if game.bonus == CHINCHON:
        return seat == game.closer
    for other in range(game.seats):
        if is_dealt_in(game, other) and game.outcome[other] < game.outcome[seat]:
            return False
    return is_dealt_in(game, seat)


@compiled
def _pay_for_match(game: State) -> None:
    winners = 0
    for seat in range(game.seats):
        winners += _has_won(game, seat)
    loss = 1 / (game.seats - 1)
    prize = (game.seats - winners) / (game.seats - 1) / winners
    for seat in range(game.seats):
        game.rewards[seat] = prize if _has_won(game, seat) else -loss
    finish(game)
