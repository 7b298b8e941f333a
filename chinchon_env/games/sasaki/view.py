"""What a Sasaki seat knows, in words."""

from chinchon_env.core.bits import members_of
from chinchon_env.spec.game import History, View

from .cards import CARDS_OF, FACES, HAND, NAMES, SEATS, held
from .scoring import stake
from .state import NOTHING, PHASES, State


def view(game: State, seat: int, history: History) -> View:
    places = game.outcome.tolist()
    plays = [move for move in history if move[1].startswith("play:")]
    return {
        "hand": _hand(game, seat),
        "phase": PHASES[game.phase],
        "counts": [HAND - sum(held(int(p), face) for face in range(FACES)) for p in game.played],
        "finished": [places.index(place) for place in range(1, SEATS) if place in places],
        "first": int(game.first),
        "to_beat": None if game.to_beat == NOTHING else plays[-1].copy(),
        "stake": stake(game),
        "red_tens": members_of(game.shown),
    }


def _hand(game: State, seat: int) -> list[str]:
    """The cards of a face leave a hand in the order clubs, spades, diamonds, hearts."""
    dealt, played = int(game.dealt[seat]), int(game.played[seat])
    return [
        NAMES[card]
        for face in range(FACES)
        for card in members_of(dealt & int(CARDS_OF[face]))[held(played, face) :]
    ]
