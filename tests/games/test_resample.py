"""`resample`: the same game to one seat, with all that it has not seen dealt afresh."""

from collections import Counter
from itertools import chain

import pytest

from tests.games.chinchon import deals as chinchon
from tests.games.sasaki import deals as sasaki
from tests.playing import GAMES, Table, mixed_player, start
from tests.reference.chinchon import Deck, best_close, best_show
from tests.reference.sasaki import PACK, RED_TENS, SEATS, face, faces_in
from tests.varied import PHASES, varied_moments

JUNK, CLOSER = "3o 6o 11o 1e 7e 12e 10c", "5c 6c 7c 2e 2b 2c 4b"


def resampled(table, seed):
    return Table(table.env.resample(table.env.agent_selection, seed))


def samples(table, count=60):
    return [resampled(table, seed) for seed in range(count)]


def moments(game, count):
    """Every rare decision, and a share of the common ones."""
    for moment, table in enumerate(varied_moments(game, count)):
        phase = table.view()["phase"]
        if phase != "over" and (phase not in ("draw", "discard", "play") or moment % 9 == 0):
            yield moment, table


def assert_true_to_chinchon(table):
    view, hands = table.view(), table.hands
    cards = chain(*hands, *view["table"], view["pile"], chinchon.stock_of(table))
    assert sorted(cards) == sorted(Deck(view["rules"]["deck"], True).cards)
    assert [len(hand) for hand in hands] == view["counts"]
    assert all(set(known) <= set(hand) for known, hand in zip(view["known"], hands, strict=True))


def assert_true_to_sasaki(table):
    view = table.view()
    dealt = [[*map(face, hand)] for hand in table.hands]
    for seat, move in view["history"]:
        dealt[seat] += faces_in(move)
    assert Counter(chain(*dealt)) == Counter(map(face, PACK))
    assert [len(hand) for hand in dealt] == [12] * 4
    assert "3" in dealt[view["first"]]
    three = "3S" if view["rules"]["night"] else "3H"
    assert all(three not in table.hands[seat] for seat in SEATS if seat != view["first"])
    reds = [seat for seat in SEATS if "10r" in dealt[seat]]
    assert reds == view["red_tens"] if view["stake"] > 1 else set(reds) >= set(view["red_tens"])
    assert table.state()["reds"].tolist() == [(table.player + i) % 4 in reds for i in range(4)]


@pytest.mark.parametrize(
    ("game", "count", "assert_true"),
    [("chinchon", 24, assert_true_to_chinchon), ("sasaki", 8, assert_true_to_sasaki)],
)
def test_it_is_the_same_to_the_seat_and_a_possible_game_in_every_phase(game, count, assert_true):
    varied = set()
    for seed, table in moments(game, count):
        before, other = table.everything(), resampled(table, seed)
        assert table.everything() == before
        assert other.knowledge(table.player) == table.knowledge(table.player)
        assert_true(other)
        if other.hands != table.hands:
            varied.add(table.view()["phase"])
    assert varied == PHASES[game]


@pytest.mark.parametrize(("game", "count"), [("chinchon", 30), ("sasaki", 6)])
def test_it_does_not_depend_on_the_true_hidden_cards(game, count):
    for seed, table in moments(game, count):
        one, other = resampled(table, seed), resampled(resampled(table, seed + 1), seed)
        assert one.everything() == other.everything()
        if seed % 4 == 0:
            one.play_out(mixed_player(one, seed))
            assert one.everything() == other.play_out(mixed_player(other, seed)).everything()
            assert sum(one.rewards) == pytest.approx(0)


@pytest.mark.parametrize("game", GAMES)
def test_later_deals_come_from_the_new_seed(game):
    other = resampled(start(game, seed=1), 7)
    other.env.reset()
    expected = start(game, seed=7)
    expected.env.reset()
    assert other.everything() == expected.everything()


@pytest.mark.parametrize("game", GAMES)
def test_it_is_only_for_the_seat_to_act(game):
    table = start(game)
    with pytest.raises(ValueError, match="to act"):
        table.env.resample(table.env.possible_agents[table.player - 1], 0)
    table.play_out(mixed_player(table, 0))
    with pytest.raises(ValueError, match="to act"):
        resampled(table, 0)


class TestChinchon:
    def test_every_unseen_card_is_about_as_likely_in_the_other_hand(self):
        table = chinchon.deal(JUNK, CLOSER, pile="12o")
        held = Counter(card for other in samples(table, 320) for card in other.hands[1])
        assert len(held) == 32
        assert 40 < min(held.values()) <= max(held.values()) < 100  # 70 are expected

    def test_two_true_deals_that_look_alike_give_the_same_samples(self):
        hands = CLOSER, "4o 7o 1c 11c 3e 6e 11b"
        one, other = (chinchon.deal(JUNK, h, pile="12o", seed=s) for s, h in enumerate(hands))
        assert resampled(one, 5).everything() == resampled(other, 5).everything()

    def test_a_card_taken_from_the_pile_stays_with_its_taker(self):
        table = chinchon.deal(JUNK, CLOSER, pile="12o", first=1).play("draw:discard", "discard:4b")
        assert set.intersection(*(set(other.hands[1]) for other in samples(table))) == {"12o"}

    def test_after_a_reshuffle_a_hand_holds_only_as_many_of_its_cards_as_were_drawn(self):
        pile = [card for card in Deck(40, True).cards if card not in f"{JUNK} {CLOSER}".split()]
        table = chinchon.deal(JUNK, CLOSER, pile=pile, first=1).play("draw:stock", "discard:4b")
        hands = [set(other.hands[1]) for other in samples(table)]
        assert set.intersection(*hands) == set(CLOSER.split()) - {"4b"}
        assert all(len(hand & set(pile[:-1])) == 1 for hand in hands)
        assert len(set.union(*hands)) > 20

    def test_a_closers_hidden_card_is_one_that_allowed_that_close(self):
        table = chinchon.deal(CLOSER, JUNK, pile="12o").close()
        loose = {card for other in samples(table, 150) for card in other.hands[0]}
        melded, deck = CLOSER.split()[:6], Deck(40, True)
        assert loose == {"4o", "1c", "3c", "3e", "4e", "1b", "3b", "4b"}
        assert all(0 < best_close(deck, [*melded, card])[0] <= 4 for card in loose)

    def test_a_hand_that_has_been_shown_holds_no_meld(self):
        table = chinchon.deal(CLOSER, "4o 7o 1c 11c 3e 6e 11b", JUNK, pile="12o").close()
        assert table.play("done").asked == (2, "layoff")  # seat 1 has now shown nothing
        hands = [other.hands[1] for other in samples(table)]
        assert all(best_show(Deck(40, True), hand)[0] == [] for hand in hands)
        assert len({*map(tuple, hands)}) == len(hands)


class TestSasaki:
    def test_two_true_deals_that_look_alike_give_the_same_samples(self):
        own = "3H 3C 3S 3D 4C 4S 4D 4H 5C 5S 5D 5H"
        one, other = sasaki.at_the_lead(own, "10D 10H"), sasaki.at_the_lead(own, "", "10D", "10H")
        assert resampled(one, 5).everything() == resampled(other, 5).everything()

    def test_a_decline_implies_nothing_so_anyone_may_be_the_partner(self):
        table = sasaki.at_the_lead("3H 10D", "10H")
        partners = Counter(s for t in samples(table, 150) for s in SEATS if "10H" in t.hands[s])
        assert set(partners) == {1, 2, 3}
        assert min(partners.values()) > 30

    def test_the_first_leader_keeps_the_three(self):
        table = sasaki.deal("10D 10H", "3H")
        assert set.intersection(*(set(other.hands[1]) for other in samples(table))) == {"3H"}

    def test_a_run_fixes_the_teams(self):
        table = sasaki.deal("3H", "10D", "", "10H").play("run")
        for other in samples(table):
            assert [bool(set(hand) & set(RED_TENS)) for hand in other.hands] == [0, 1, 0, 1]
