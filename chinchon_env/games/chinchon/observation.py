"""What a seat sees, and the full-information state, as flat vectors."""

import numpy as np

from chinchon_env.core.bits import count, lowest, unpacker
from chinchon_env.core.jit import compiled, inlined, stack_array
from chinchon_env.core.layout import Feature, Layout
from chinchon_env.core.state import MAX_SEATS, seat_after, seats_in, seats_seen_by, steps_between

from .cards import CARDS, HAND, JOKERS
from .deck import beside, same_rank
from .hidden import unseen_by
from .melds import CANNOT_CLOSE, SPOTS, completing, is_set, pairing, per_spot, weigh_discards
from .rules import top_of_pile
from .showdown import has_shown
from .state import DRAWING, MAX_MELDS, NOBODY, State

_BY_CARD, _BY_SEAT, _BY_SPOT, _ONE = (CARDS,), (MAX_SEATS,), (SPOTS,), (1,)
LOWEST_SCORE = -1_000

_PUBLIC = (
    Feature("top", _BY_CARD, "the top card of the pile"),
    Feature("pile", _BY_CARD, "the cards in the pile, its top included"),
    Feature("taken", (MAX_SEATS, CARDS), "cards that each seat took from the pile and still holds"),
    Feature("thrown", (MAX_SEATS, CARDS), "cards that each seat has put on the pile in this deal"),
    Feature("reshuffled", _BY_CARD, "the cards that the latest reshuffle put into the stock"),
    Feature("table", _BY_CARD, "the cards shown or laid off"),
    Feature(
        "melds",
        (MAX_MELDS, 3),
        "each meld on the table, earliest first: 1 for a set; the card code of a run's lowest "
        "place, or of a set's rank in oros; its length / 12",
    ),
    Feature("seated", _BY_SEAT, "1 for each seat that is counted"),
    Feature("first", _BY_SEAT, "the seat that played first in this deal"),
    Feature("counts", _BY_SEAT, "cards in hand / 8"),
    Feature("redrawn", _BY_SEAT, "cards in hand that were drawn from the latest reshuffle / 8"),
    Feature("last_took", _BY_SEAT, "1 if the seat's latest draw was from the pile"),
    Feature("last_thrown", _BY_SEAT, "the card code of the seat's latest discard"),
    Feature("closer", _BY_SEAT, "the seat that has closed"),
    Feature("shown", _BY_SEAT, "the seats that have shown their melds"),
    Feature("scores", _BY_SEAT, "totals / 100, cut off below at -10", LOWEST_SCORE / 100, 12),
    Feature("bonus", _ONE, "the closer's points if no card was loose, / -100"),
    Feature("stock_size", _ONE, "cards in the stock / 50"),
    Feature("turns", _ONE, "turns played in this deal / 100", 0, 100),
    Feature("deals", _ONE, "deals finished / 100", 0, 100),
    Feature("deck", (3,), "40, 48 or 50 cards"),
    Feature("wild_ace", _ONE, "1 if `1o` is wild"),
    Feature("layoffs", (3,), "`always`, `not_after_perfect` or `never`"),
    Feature("match", _ONE, "1 if the episode is a match"),
    Feature("limit", _ONE, "`limit` / 100", 0, 10),
    Feature("max_turns", _ONE, "`max_turns` / 1,000", 0, 10),
    Feature("max_deals", _ONE, "`max_deals` / 1,000", 0, 10),
    Feature("phase", (3,), "the decision that this seat faces: draw, discard or lay off"),
)
_SPOT_HINTS = (
    Feature("hint_card", _BY_SPOT, "the card code in each spot"),
    Feature("hint_loose_value", _BY_SPOT, "least loose value without that card / 50", 0, 2.5),
    Feature("hint_loose_cards", _BY_SPOT, "loose cards in that arrangement / 7"),
    Feature(
        "hint_melding_outs", _BY_SPOT, "unseen cards that meld with those loose ones / 10", 0, 5
    ),
    Feature(
        "hint_adding_outs", _BY_SPOT, "unseen cards next to or of a set with melded ones / 10", 0, 5
    ),
    Feature("hint_can_close", _BY_SPOT, "1 if the other seven cards allow a close"),
    Feature("hint_closing_points", _BY_SPOT, "what that close scores / 25", -4, 1),
)
_HINTS = (
    *_SPOT_HINTS,
    Feature("hint_best_discard", _BY_CARD, "1 / (1 + loose value left beyond the least), by card"),
    Feature("hint_top_gain", _ONE, "loose value shed by taking the top of the pile / 25", 0, 5),
)
OBSERVATION = Layout(Feature("hand", _BY_CARD, "this seat's cards"), *_PUBLIC, *_HINTS)
STATE = Layout(
    Feature("hand", _BY_CARD, "the cards of the seat to act"),
    *_PUBLIC,
    Feature("other_hands", (MAX_SEATS - 1, CARDS), "the other seats' cards"),
    Feature("stock", _BY_CARD, "1 / (1 + cards above it), for each card in the stock"),
)
AT, _STATE_AT, _IN = OBSERVATION.starts(), STATE.starts(), Layout(*_SPOT_HINTS).starts()
_spot_hints = stack_array(len(_SPOT_HINTS) * SPOTS, np.float32)
_write_cards = unpacker(CARDS, 1, 1.0)
_RECIPROCALS = 1 / np.arange(1, 200, dtype=np.float32)
_CODES = np.arange(CARDS + 1, dtype=np.float32) / CARDS


@compiled
def global_state(game: State, out: np.ndarray) -> None:
    observe(game, game.player, out)
    for steps in range(1, seats_in(game)):
        hand = game.hands[seat_after(game, game.player, steps)]
        _write_cards(out, _STATE_AT.other_hands + (steps - 1) * CARDS, hand)
    for place in range(game.stock_size):
        out[_STATE_AT.stock + game.stock[place]] = 1 / (game.stock_size - place)


@compiled
def _code(card: int) -> float:
    """A card as one number: (card + 1) / 50, which leaves 0 for none."""
    return _CODES[card + 1]


@compiled
def observe(game: State, seat: int, out: np.ndarray) -> None:
    _write_cards(out, AT.hand, game.hands[seat])
    _write_cards(out, AT.top, top_of_pile(game))
    _write_cards(out, AT.pile, game.in_pile)
    _write_cards(out, AT.reshuffled, game.reshuffled)
    for steps in range(seats_seen_by(game, seat)):
        _write_seat(game, seat_after(game, seat, steps), steps, out)
    out[AT.first + steps_between(game, seat, game.first)] = 1
    if game.closer != NOBODY:
        _write_showdown(game, seat, out)
    out[AT.stock_size] = game.stock_size * (1 / CARDS)
    out[AT.turns], out[AT.deals] = game.turns * 0.01, game.deals * 0.01
    out[AT.phase + game.phase] = seat == game.player and not game.over

    out[AT.deck + (0 if game.leaps else 2 if game.deck & JOKERS else 1)] = 1
    out[AT.wild_ace] = game.wilds & 1
    out[AT.layoffs + game.layoffs] = 1
    out[AT.match], out[AT.limit] = game.is_match, game.limit * 0.01
    out[AT.max_turns], out[AT.max_deals] = game.max_turns * 0.001, game.max_deals * 0.001


@inlined
def _write_seat(game: State, seat: int, row: int, out: np.ndarray) -> None:
    hand = game.hands[seat]
    _write_cards(out, AT.taken + row * CARDS, game.taken[seat])
    _write_cards(out, AT.thrown + row * CARDS, game.thrown[seat])
    out[AT.seated + row] = 1
    out[AT.counts + row] = count(hand) / SPOTS
    # Public, though read from a hand: it is draws since the reshuffle less such cards put down.
    out[AT.redrawn + row] = count(hand & game.reshuffled & ~game.taken[seat]) / SPOTS
    out[AT.last_took + row] = game.last_took[seat]
    out[AT.last_thrown + row] = _code(game.last_thrown[seat])
    out[AT.scores + row] = max(game.outcome[seat], LOWEST_SCORE) * 0.01


@compiled
def _write_showdown(game: State, seat: int, out: np.ndarray) -> None:
    _write_cards(out, AT.table, game.on_table)
    out[AT.closer + steps_between(game, seat, game.closer)] = 1
    out[AT.bonus] = -game.bonus / 100
    for steps in range(seats_seen_by(game, seat)):
        out[AT.shown + steps] = has_shown(game, seat_after(game, seat, steps))
    for meld in range(game.melds):
        places, at = game.meld_places[meld], AT.melds + 3 * meld
        out[at], out[at + 1] = is_set(places), _code(lowest(places))
        out[at + 2] = count(game.meld_cards[meld]) / 12


@inlined
def melding_outs(game: State, loose: int, unseen: int) -> int:
    """How many unseen plain cards would make a meld with loose ones."""
    if loose & game.wilds:
        return count(pairing(game, loose & ~game.wilds) & unseen & ~game.wilds)
    return count(completing(game, loose) & unseen & ~game.wilds)


@inlined
def adding_outs(game: State, melded: int, unseen: int) -> int:
    """How many unseen plain cards are next to a run's cards, or of a set's rank."""
    plain = melded & ~game.wilds
    in_sets = same_rank(plain, 2)
    return count((beside(game, plain & ~in_sets) | in_sets) & unseen & ~game.wilds)


@compiled
def add_hints(game: State, seat: int, out: np.ndarray) -> None:
    """The spots hold the hand in card order, with the top of the pile if it may be taken."""
    is_drawing = seat == game.player and game.phase == DRAWING and not game.over
    top = top_of_pile(game) if is_drawing else 0
    cards, unseen = game.hands[seat] | top, unseen_by(game, seat)
    spots, loose, left, closing = per_spot(), per_spot(), per_spot(), per_spot()
    weigh_discards(game, cards, spots, loose, left, closing)

    # LLVM does all the spots at once, as long as this loop has no branch and leaves `out` alone.
    least, by_spot = CANNOT_CLOSE, _spot_hints()
    for spot in range(SPOTS):
        card, can_close = spots[spot], closing[spot] != CANNOT_CLOSE
        least = min(least, left[spot] if card else CANNOT_CLOSE)
        melding = melding_outs(game, loose[spot], unseen)
        adding = adding_outs(game, cards ^ card ^ loose[spot], unseen)
        by_spot[_IN.hint_card + spot] = _scaled(lowest(card) + 1, CARDS, card)
        by_spot[_IN.hint_loose_value + spot] = _scaled(left[spot], 50, card)
        by_spot[_IN.hint_loose_cards + spot] = _scaled(count(loose[spot]), HAND, card)
        by_spot[_IN.hint_melding_outs + spot] = _scaled(melding, 10, card)
        by_spot[_IN.hint_adding_outs + spot] = _scaled(adding, 10, card)
        by_spot[_IN.hint_can_close + spot] = can_close
        by_spot[_IN.hint_closing_points + spot] = _scaled(closing[spot], 25, can_close)
    for place in range(len(by_spot)):
        out[AT.hint_card + place] = by_spot[place]

    for spot in range(count(cards)):
        beyond_least = np.uint64(left[spot] - least)
        out[AT.hint_best_discard + lowest(spots[spot])] = _RECIPROCALS[beyond_least]
    if top:
        out[AT.hint_top_gain] = _scaled(left[count(cards & (top - 1))] - least, 25, top)


@inlined
def _scaled(number: int, scale: int, applies: int) -> np.float32:
    return np.float32(np.int32(number if applies else 0)) / np.float32(scale)
