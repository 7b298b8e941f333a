"""Move the cards that a seat has not seen, replay the same public moves, and it sees the same."""

import random
from collections import Counter, defaultdict
from itertools import chain
from typing import NamedTuple

import pytest

from tests.games.chinchon import deals as chinchon
from tests.games.sasaki import deals as sasaki
from tests.playing import GAMES, UNSEEN_MOVES, mixed_player, start
from tests.reference.chinchon import Deck
from tests.reference.sasaki import PACK, RED_TENS
from tests.varied import PHASES, varied_deals


class Move(NamedTuple):
    moment: tuple
    seat: int
    name: str


def moment_of(table):
    """How far the public events have come: the moves, and in Chinchón the shows."""
    view = table.view()
    return len(view["history"]), int(sum(table.seen().get("shown", ())))


def deal_is_over(table):
    return table.over or table.view().get("deals_played", 0) > 0


def in_the_open(table):
    """The cards that everybody sees, or knows the place of."""
    view = table.view()
    if table.env.game_name == "chinchon":
        return {*view["pile"], *chain(*view["table"])}
    gone = set(PACK) - set(chain(*table.hands))
    three = "3S" if view["rules"]["night"] else "3H"
    return {three, *gone, *(RED_TENS if view["stake"] > 1 else ())}


def record(table, player, observer):
    """The first deal's moves that the observer knows of, and its decisions among them."""
    script, decisions, seen = [], [], set()
    while not deal_is_over(table):
        seen |= in_the_open(table) | set(table.hands[observer])
        move = Move(moment_of(table), table.player, player(table))
        if move.seat == observer:
            decisions.append((table.view()["phase"], len(script), set(seen)))
        if move.seat == observer or move.name not in UNSEEN_MOVES:
            script.append(move)
        table.play(move.name)
    return script, decisions


def replay(table, script, observer):
    """All that reaches the observer up to the script's last move, which is its own.

    Other seats turn down any offer that is not in the script. Gives None if the cards do not
    allow the script.
    """
    history, script = [], list(script)
    while not deal_is_over(table):
        moment, legal = moment_of(table), table.legal
        history.append((moment, table.player, table.knowledge(observer)))
        if script[0][:2] == (moment, table.player) and script[0].name in legal:
            if len(script) == 1:
                return history
            table.play(script.pop(0).name)
        elif table.player != observer and legal[-1] in UNSEEN_MOVES:
            table.play(legal[-1])
        else:
            break
    return None


def with_cards_moved(deal, seen, rng):
    """Shuffles the unseen cards, or only some, since few shuffles leave a show as it was."""
    share = rng.choice([1, 0.5])
    cards = chain(*deal["hands"], deal.get("draws", ()))
    unseen = [card for card in cards if card not in seen and rng.random() < share]
    moved = dict(zip(unseen, rng.sample(unseen, len(unseen)), strict=True))
    other = deal | {"hands": [[moved.get(card, card) for card in hand] for hand in deal["hands"]]}
    if "draws" in deal:
        other["draws"] = [moved.get(card, card) for card in deal["draws"]]
    return other


def melds_after(history):
    return history[-1][2]["view"]["table"]


def assert_alike(one, other, observer):
    own = [[known for _, seat, known in history if seat == observer] for history in (one, other)]
    assert own[0] == own[1]
    waiting = defaultdict(list)
    for moment, seat, known in one + other:
        if seat != observer:
            waiting[moment].append(known)
    assert all(known == history[0] for history in waiting.values() for known in history)


@pytest.mark.parametrize(("game", "count"), [("chinchon", 100), ("sasaki", 14)])
def test_moving_unseen_cards_changes_nothing_in_any_phase(game, count):
    rng, tried = random.Random(0), Counter()
    for seed, rules, deal in varied_deals(game, count):
        observer = rng.randrange(len(deal["hands"]))
        settings = {"render_mode": "ansi", "render_seat": observer, **rules}
        table = start(game, seed, deal, **settings)
        script, decisions = record(table, mixed_player(table, seed), observer)

        rng.shuffle(decisions)
        for phase, (at, seen) in {phase: rest for phase, *rest in decisions}.items():
            real = replay(start(game, seed, deal, **settings), script[: at + 1], observer)
            moved = with_cards_moved(deal, seen, rng)
            twin = replay(start(game, seed, moved, **settings), script[: at + 1], observer)
            if game == "chinchon" and not (twin and melds_after(twin) == melds_after(real)):
                assert phase == "layoff"  # the moved cards made another show, in plain sight
                continue
            assert_alike(real, twin, observer)
            tried[phase] += moved["hands"] != deal["hands"]
            tried["other offers"] += [seat for _, seat, _ in real] != [seat for _, seat, _ in twin]
    assert set(+tried) >= PHASES[game]
    assert tried["other offers"] or game == "chinchon"  # rare there: it has a test of its own


class TestChinchon:
    HAND = "3o 6o 11o 1e 7e 12e 10b"

    def test_what_another_seat_draws_after_a_reshuffle_is_unseen(self):
        hands = self.HAND, "4c 5c 6c 7c 2e 2b 2c"
        pile = [card for card in Deck(40, True).cards if card not in " ".join(hands).split()]
        one, other = (chinchon.deal(*hands, pile=pile, first=1, seed=seed) for seed in (1, 2))
        for move in ("draw:stock", "discard:2b"):
            assert one.play(move).knowledge(0) == other.play(move).knowledge(0)
        assert one.hands[1] != other.hands[1]

    def test_a_seat_that_could_lay_off_and_did_not_leaves_no_trace(self):
        closer, own = "5c 6c 7c 2e 2b 2c 4b", "4c 6o 11o 1e 7e 12e 10b"
        settings = {"pile": "12o", "render_mode": "ansi", "render_seat": 2}
        asked = chinchon.deal(closer, "10c 3o 7o 3e 6e 11b 1b", own, **settings).close()
        skipped = chinchon.deal(closer, "12c 3o 7o 3e 6e 11b 1b", own, **settings).close()
        assert (asked.player, skipped.player) == (1, 2)
        assert asked.play("done").knowledge(2) == skipped.knowledge(2)
        assert asked.play("done").knowledge(0) == skipped.play("done").knowledge(0)
        assert asked.knowledge(2) == skipped.knowledge(2)

    def test_an_outright_chinchon_shows_no_other_hand(self):
        hands = self.HAND, "4o 7o 11c 3e 6e 11b 12b"
        one, other = (chinchon.deal("1c 2c 3c 4c 5c 6c 7c", hand, pile="12o") for hand in hands)
        assert one.close().knowledge(0) == other.close().knowledge(0)
        assert one.over


class TestSasaki:
    def test_a_waiting_seat_is_not_told_who_is_asked_to_run(self):
        own = "3H 3C 3S 3D 4C 4S 4D 4H 5C 5S 5D 5H"
        one, other = sasaki.deal(own, "10D 10H"), sasaki.deal(own, "", "10D", "10H")
        assert one.player != other.player
        assert one.knowledge(0) == other.knowledge(0) == other.play("decline").knowledge(0)

    def test_a_declined_kick_leaves_no_trace(self):
        own = "3C 3S 3D 4C 4S 4D 4H 5C 5S 5D 5H 6C"
        one = sasaki.at_the_lead("3H 7C 7H", own, "7S 7D").play("play:7", "decline")
        other = sasaki.at_the_lead("3H 7C 7H", own, "7S", "7D").play("play:7")
        assert one.knowledge(1) == other.knowledge(1)


@pytest.mark.parametrize("game", GAMES)
def test_info_is_always_empty(game):
    table = start(game)
    player = mixed_player(table, 0)
    while not table.over:
        assert not any(table.play(player(table)).env.infos.values())
