"""Every block of the observation, worked out again from what the seat was told in words."""

from itertools import chain, combinations

import pytest

from tests.games.chinchon.deals import deal, reference_for, stock_of
from tests.playing import differences, mixed_player, start
from tests.reference.chinchon import (
    ORDER,
    Deck,
    arrangements,
    as_meld,
    best_close,
    best_show,
    in_order,
    without,
)
from tests.varied import varied_games, varied_moments


def flags(cards):
    return [card in cards for card in ORDER]


def code(card):
    return (ORDER.index(card) + 1) / 50 if card else 0


def deck_of(view):
    return Deck.of(view["rules"])


class Onlooker:
    """What anyone can work out from how a deal began, and from its public moves."""

    def __init__(self, opening, first, history):
        seats = range(len(opening["scores"]))
        pile, self.stock = list(opening["pile"]), opening["stock_size"]
        self.first, self.closer, self.reshuffled = first, None, []
        self.taken, self.thrown = [set() for _ in seats], [[] for _ in seats]
        self.took, self.redrawn = [False for _ in seats], [0 for _ in seats]
        for seat, move in history:
            verb, card = move.split(":")
            if move == "draw:discard":
                self.taken[seat].add(pile.pop())
            elif move == "draw:stock":
                if not self.stock:
                    self.reshuffled, pile = pile[:-1], pile[-1:]
                    self.stock, self.redrawn = len(self.reshuffled), [0 for _ in seats]
                self.stock -= 1
                self.redrawn[seat] += bool(self.reshuffled)
            else:
                self.give_up(seat, card)
            if verb == "draw":
                self.took[seat] = card == "discard"
            elif verb != "lay":
                pile.append(card)
                self.thrown[seat].append(card)
                self.closer = seat if verb == "close" else None
        self.pile = pile

    def give_up(self, seat, card):
        self.redrawn[seat] -= card in self.reshuffled and card not in self.taken[seat]
        self.taken[seat].discard(card)


def meld_row(deck, cards):
    plain = [card for card in cards if card not in deck.wilds]
    if plain[0][:-1] == plain[1][:-1]:
        return [1, code(plain[0][:-1] + "o"), len(cards) / 12]
    lowest = deck.cards[deck.cards.index(plain[0]) - cards.index(plain[0])]
    return [0, code(lowest), len(cards) / 12]


def knowledge(view, onlooker, shows, absent_seats):
    """`shows` lists (seat, cards) for each show so far: who put them down is plain to see."""
    rules, deck, count = view["rules"], deck_of(view), len(view["scores"])
    for seat, cards in shows:
        for card in cards:
            onlooker.give_up(seat, card)

    def by_seat(value, absent=0):
        seats = [(view["seat"] + steps) % count for steps in range(count)]
        seats = seats[:1] + [seat for seat in seats[1:] if seat not in absent_seats]
        return [value(seat) for seat in seats] + [absent] * (4 - len(seats))

    bonus = best_close(deck, shows[0][1], rules)[0] if shows and len(shows[0][1]) == 7 else 0
    melds = [meld_row(deck, meld) for meld in view["table"]]
    return {
        "hand": flags(view["hand"]),
        "top": flags(onlooker.pile[-1:]),
        "pile": flags(onlooker.pile),
        "taken": by_seat(lambda seat: flags(onlooker.taken[seat]), flags([])),
        "thrown": by_seat(lambda seat: flags(onlooker.thrown[seat]), flags([])),
        "reshuffled": flags(onlooker.reshuffled),
        "table": flags([card for meld in view["table"] for card in meld]),
        "melds": melds + [[0, 0, 0]] * (8 - len(melds)),
        "seated": by_seat(lambda seat: 1),
        "first": by_seat(lambda seat: seat == onlooker.first),
        "counts": by_seat(lambda seat: view["counts"][seat] / 8),
        "redrawn": by_seat(lambda seat: onlooker.redrawn[seat] / 8),
        "last_took": by_seat(lambda seat: onlooker.took[seat]),
        "last_thrown": by_seat(lambda seat: code([None, *onlooker.thrown[seat]][-1])),
        "closer": by_seat(lambda seat: seat == onlooker.closer),
        "shown": by_seat(lambda seat: seat in dict(shows)),
        "scores": by_seat(lambda seat: view["scores"][seat] / 100),
        "bonus": [bonus / -100],
        "stock_size": [onlooker.stock / 50],
        "turns": [sum(map(len, onlooker.thrown)) / 100],
        "deals": [view["deals_played"] / 100],
        "deck": [rules["deck"] == size for size in (40, 48, 50)],
        "wild_ace": ["1o" in deck.wilds],
        "layoffs": [rules["layoffs"] == when for when in ("always", "not_after_perfect", "never")],
        "match": [rules["episode"] == "match"],
        "limit": [rules["limit"] / 100],
        "max_turns": [rules["max_turns"] / 1_000],
        "max_deals": [rules["max_deals"] / 1_000],
        "phase": [view["phase"] == phase for phase in ("draw", "discard", "layoff")],
    }


def spots(view):
    return in_order(view["hand"] + (view["pile"][-1:] if view["phase"] == "draw" else []))


def exact_hints(view):
    deck, cards = deck_of(view), spots(view)
    left = {card: deck.value(best_show(deck, without(cards, card))[1]) for card in cards}
    closes = {
        card: len(cards) == 8 and best_close(deck, without(cards, card), view["rules"])
        for card in cards
    }
    least = min(left.values(), default=0)

    def by_spot(value):
        return [value(card) for card in cards] + [0] * (8 - len(cards))

    return {
        "hint_card": by_spot(code),
        "hint_loose_value": by_spot(lambda card: left[card] / 50),
        "hint_can_close": by_spot(lambda card: bool(closes[card])),
        "hint_closing_points": by_spot(lambda card: closes[card][0] / 25 if closes[card] else 0),
        "hint_best_discard": [1 / (1 + left[c] - least) if c in left else 0 for c in ORDER],
        "hint_top_gain": [(left[view["pile"][-1]] - least) / 25 if view["phase"] == "draw" else 0],
    }


def test_every_block_of_knowledge_follows_from_public_events():
    in_use, elimination = set(), {"preset": "spain", "limit": 60, "max_turns": 9, "num_players": 4}
    tables = [start("chinchon", seed, **elimination) for seed in range(4)]
    for table, player in [
        *varied_games("chinchon", 24),
        *((t, mixed_player(t, 0)) for t in tables),
    ]:
        reference = reference_for(table)
        while True:
            if not table.view()["history"]:
                opening, first = table.view(), table.player
            for seat in table.seats:
                view, seen = table.view(seat), table.seen(seat)
                onlooker = Onlooker(opening, first, view["history"])
                expected = knowledge(view, onlooker, reference.shows, opening["out"])
                assert differences(seen, expected) == []
                in_use |= {name for name in expected if seen[name].any()}
            if table.over:
                break
            move = player(table)
            table.play(move)
            reference.play(move)
        in_use |= {"a seat out"} if opening["out"] else set()
    assert in_use == {"a seat out", *(name for name in seen if not name.startswith("hint_"))}


def test_the_hints_with_one_right_value_have_it():
    for moment, table in enumerate(varied_moments("chinchon", 20)):
        for seat in {table.player, moment % len(table.seats)}:
            assert differences(table.seen(seat), exact_hints(table.view(seat))) == []


def test_the_hints_about_loose_cards_fit_a_best_arrangement():
    for table in varied_moments("chinchon", 6):
        view, seen = table.view(), table.seen()
        deck, cards = deck_of(view), spots(view)
        in_sight = {*view["hand"], *view["pile"], *chain(*view["known"], *view["table"])}
        unseen = set(deck.cards) - in_sight - set(deck.wilds)
        for spot, card in enumerate(cards):
            ways = [loose for _, loose in arrangements(deck, without(cards, card))]
            best = [loose for loose in ways if deck.value(loose) == min(map(deck.value, ways))]
            hinted = seen["hint_loose_cards"][spot] * 7, seen["hint_melding_outs"][spot] * 10
            right = [(len(loose), melding_outs(deck, loose, unseen)) for loose in best]
            assert tuple(map(round, hinted)) in right


def melding_outs(deck, loose, unseen):
    pairs = list(combinations(loose, 2))
    return sum(any(as_meld(deck, (*pair, card)) for pair in pairs) for card in unseen)


def test_adding_outs_are_the_unseen_cards_that_would_lengthen_a_meld():
    table = deal("5c 6c 7c 2e 2b 2c 4b", pile="10c 12o")
    spot = spots(table.view()).index("12o")
    assert table.seen()["hint_adding_outs"][spot] == pytest.approx(0.2)  # 4c and 2o, but not 10c


def test_the_state_adds_the_other_hands_and_the_stock():
    table = deal(
        "1c 2c 3c 4c 5c 6c 1e",
        "1b 2b 3b 4b 5b 6b 2e",
        "2o 3o 4o 5o 6o 7o 3e",
        first=1,
        draws="12o 12c 12e",
    )
    state, hands = table.state(), table.hands
    assert state["other_hands"].tolist() == [flags(hands[2]), flags(hands[0]), flags([])]
    assert stock_of(table)[:3] == ["12o", "12c", "12e"]
    assert state["stock"][ORDER.index("12c")] == 1 / 2


def test_extreme_totals_and_limits_stay_in_bounds():
    limits = {"limit": 1_000, "max_turns": 10_000, "max_deals": 10_000}
    hands = "4c 5c 6c 7c 2e 2b 2c", "j1 j2 12b 11o 10e 9c 7b"
    table = deal(*hands, pile="12o", scores=[-1_000, 999], deck=50, **limits).close()
    assert table.view()["scores"] == [-1_010, 1_098]
    assert table.observe() in table.env.observation_space("player_0")
