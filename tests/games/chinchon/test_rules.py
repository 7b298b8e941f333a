"""The rules of docs/chinchon.md, paragraph by paragraph."""

import pytest

from tests.games.chinchon.deals import deal, stock_of
from tests.playing import mixed_player, start
from tests.reference.chinchon import Deck

TWO_MELDS_AND_A_FOUR = "5c 6c 7c 2e 2b 2c 4b"
ALL_MELDED = "4c 5c 6c 7c 2e 2b 2c"
JUNK = "3o 6o 11o 1e 7e 12e 10b"  # 47 points, and nothing to lay off on the hands above


def closing_points(kept, **rules):
    """What closing on seven cards scores, or None if it is not allowed."""
    table = deal(kept, pile="12o", **rules).play("draw:discard")
    if "close:12o" in table.legal:
        return table.play("close:12o").lay_off_nothing().points[0]
    return None


def loose_points(hand, **rules):
    """What a hand counts as it stands."""
    table = deal(hand, pile="12o", max_turns=1, **rules)
    return table.play("draw:discard", "discard:12o").points[0]


def shown(kept, **rules):
    """The melds that a closer shows."""
    table = deal(kept, pile="12o", layoffs="never", **rules).close()
    return [meld for meld in table.melds if meld.split()[0] in kept.split()]


@pytest.mark.parametrize(
    ("kept", "rules", "points"),
    [
        ("6c 7c 10c 2e 2b 2c 4b", {}, 4),
        ("6c 7c 10c 2e 2b 2c 4b", {"deck": 48}, None),
        ("2e 3e 4e 5e 6e 4c 4b", {}, None),
        ("2b 3b 4b 5b 6b 7b 3c", {}, 3),
        ("2b 3b 4b 5b 6b 7b 5c", {}, None),
        ("11e 12e 1e 4o 4c 4b 4e", {}, None),
        ("2b 3b 1o 5b 6b 7b 10b", {}, -25),
        ("1o 2o 3o 4o 5o 6o 7o", {}, -100),
        ("1c 2c j1 4c j2 6c 7c", {"deck": 50}, -10),
    ],
)
def test_worked_case(kept, rules, points):
    assert closing_points(kept, **rules) == points


class TestCards:
    @pytest.mark.parametrize("size", [40, 48, 50])
    def test_each_deck_is_dealt_whole(self, size):
        table = start("chinchon", deck=size)
        cards = [*table.hands[0], *table.hands[1], *table.view()["pile"], *stock_of(table)]
        assert len(cards) == size
        assert set(cards) == set(Deck(size, True).cards)

    @pytest.mark.parametrize(("deck", "points"), [(40, 44), (48, 44), (50, 47)])
    def test_court_cards_count_ten_except_with_fifty_cards(self, deck, points):
        assert loose_points("10c 11e 12b 2c 3e 4b 5o", deck=deck) == points

    def test_a_loose_wild_counts_twenty_five(self):
        assert loose_points("1o 2c 3e 4b 5c 6e 7b") == 25 + 27
        assert loose_points("j1 2c 3e 4b 5c 6e 7b", deck=50) == 25 + 27

    @pytest.mark.parametrize("rules", [{"deck": 50}, {"wild_ace": False}])
    def test_the_ace_of_oros_can_be_a_plain_ace(self, rules):
        assert loose_points("1o 2c 3c 4b 5e 6o 7b", **rules) == 28


class TestMelds:
    def test_the_ace_is_low_and_twelve_ends_a_run(self):
        assert closing_points("1c 2c 3c 7e 10e 11e 12e") == -10
        assert closing_points("11c 12c 1e 2b 3b 4b 5b") is None

    def test_a_set_has_four_cards_at_most_a_wild_included(self):
        assert loose_points("5o 5c 5e 5b 1o 2c 11e") == 5 + 2 + 10

    def test_a_meld_holds_one_wild_at_most(self):
        assert closing_points("5c j1 j2 9b 10b 11b 12b", deck=50) is None

    def test_a_wild_ace_is_itself_wherever_it_can_be(self):
        table = deal("1o 2o 3o 5c 5e 5b 2c", "4o 5o 11c 7e 12e 10b 3b", pile="12o").close()
        assert table.melds[0] == "1o 2o 3o"
        assert table.legal == ["lay:4o", "lay:5o", "done"]  # 5o for the set only
        table.play("lay:5o")
        assert table.melds[:2] == ["1o 2o 3o", "5o 5c 5e 5b"]

    def test_a_wild_fills_a_gap_or_else_stands_above_or_else_below(self):
        assert "7c 1o 11c" in shown("7c 11c 1o 2b 3b 4b 3e")
        assert "5c 6c 1o" in shown("5c 6c 1o 2b 3b 4b 3e")
        assert "1o 11c 12c" in shown("11c 12c 1o 2b 3b 4b 3e")

    def test_a_wild_may_stand_for_the_card_that_closes(self):
        table = deal("1o 4b 5b 6b 7b 11b 12b", JUNK.replace("10b", "10c"), pile="10b")
        assert table.play("draw:discard", "close:11b").points[0] == -25

    def test_a_wild_may_stand_for_a_card_that_is_in_another_meld(self):
        assert closing_points("3c j1 5c 6c 4c 4e j2", deck=50) == -10
        assert closing_points("10c j1 12c 11c 11e j2 2b", deck=50) == 2

    def test_no_card_belongs_to_two_melds(self):
        assert loose_points("3e 4e 5e 4c 4b 11c 12b") == 8 + 20


class TestDeal:
    def test_play_goes_to_the_right_with_two_decisions_a_turn(self):
        table = deal(TWO_MELDS_AND_A_FOUR, JUNK, "4o 7o 1c 3c 3e 6e 11b", first=2, draws="5b 6b")
        assert table.asked == (2, "draw")
        assert table.legal == ["draw:stock", "draw:discard"]
        assert table.play("draw:stock").asked == (2, "discard")
        assert "5b" in table.hands[2]
        assert table.play("discard:11b").asked == (0, "draw")

    def test_a_random_seat_plays_first(self):
        assert {start("chinchon", seed, num_players=3).player for seed in range(20)} == {0, 1, 2}

    def test_the_closer_plays_first_in_the_next_deal(self):
        table = deal(JUNK, TWO_MELDS_AND_A_FOUR, pile="12o", draws="12c")
        table.play("draw:stock", "discard:12c").close()
        assert table.view()["deals_played"] == 1
        assert table.asked == (1, "draw")

    def test_the_card_just_taken_may_be_put_down_again(self):
        table = deal(JUNK, pile="12o").play("draw:discard", "discard:12o")
        assert (table.view()["pile"], table.view()["known"]) == (["12o"], [[], []])

    def test_the_very_card_named_is_discarded(self):
        table = deal(TWO_MELDS_AND_A_FOUR, pile="2o").play("draw:discard", "discard:2e")
        assert table.view()["pile"] == ["2e"]
        assert {"2o", "2c", "2b"} < set(table.hands[0])

    def test_an_empty_stock_is_made_from_the_pile_less_its_top(self):
        pile = [card for card in Deck(40, True).cards if card not in f"{JUNK} {ALL_MELDED}".split()]
        table = deal(JUNK, ALL_MELDED, pile=pile)
        table.play("draw:discard", f"discard:{pile[-1]}")
        assert table.view()["stock_size"] == 0
        table.play("draw:stock")
        (drawn,) = set(table.hands[1]) - set(ALL_MELDED.split())
        assert table.view()["pile"] == pile[-1:]
        assert sorted([drawn, *stock_of(table)]) == sorted(pile[:-1])

    def test_closing_is_never_forced(self):
        table = deal(ALL_MELDED, JUNK, pile="12o").play("draw:discard", "discard:12o")
        assert table.asked == (1, "draw")

    def test_two_loose_cards_never_close_however_low(self):
        assert closing_points("3b 4b 5b 6b 7b 1c 1e") is None

    def test_the_closing_card_takes_no_further_part(self):
        table = deal(TWO_MELDS_AND_A_FOUR, JUNK, pile="2o").close()
        assert table.melds == ["5c 6c 7c", "2c 2e 2b"]

    def test_at_the_turn_limit_hands_count_as_they_stand(self):
        table = deal(ALL_MELDED, "3c 10c 3o 6o 5e 6e 7e", pile="12o", max_turns=3)
        table.play(*["draw:discard", "discard:12o"] * 3)
        assert table.view()["last_deal"] == {
            "closer": None,
            "points": [0, 22],
            "table": [],
            "loose": [[], ["3o", "6o", "3c", "10c"]],
        }
        assert table.asked == (1, "draw")

    def test_the_last_turn_may_still_close(self):
        assert deal(ALL_MELDED, JUNK, pile="12o", max_turns=1).close().points == [-10, 47]


class TestShowdown:
    def test_the_closer_shows_the_arrangement_that_scores_best(self):
        assert closing_points("1c 2c 3c 4c 4o 4e 4b") == -10

    def test_of_equal_arrangements_one_meld_comes_before_two(self):
        assert shown("2b 3b 4b 5b 6b 7b 3c") == ["2b 3b 4b 5b 6b 7b"]

    def test_and_then_the_melds_that_end_earliest_in_the_deck(self):
        assert shown("2c 3c 4c 5c 5o 5e 5b") == ["2c 3c 4c", "5o 5c 5e 5b"]

    def test_a_round_starts_on_the_right_of_the_show_and_ends_with_it(self):
        others = "2o 6o 11o 1e 7e 12e 10b", "10c 3o 7o 3e 6e 11b 1b"
        table, asked = deal(TWO_MELDS_AND_A_FOUR, *others, pile="12o").close(), []
        while table.view()["phase"] == "layoff":
            asked.append(table.player)
            table.play("done")
        assert asked == [1, 2, 2, 1, 1, 2]  # a round after each show, also an empty one

    def test_a_player_is_asked_for_as_long_as_a_card_fits(self):
        table = deal(TWO_MELDS_AND_A_FOUR, "10c 11c 3o 6o 1e 7e 10b", pile="12o").close()
        assert table.legal == ["lay:10c", "done"]
        assert table.play("lay:10c").legal == ["lay:11c", "done"]
        assert table.play("lay:11c").points == [4, 27]

    def test_the_closer_may_lay_off_the_loose_card_and_score_nothing(self):
        table = deal(TWO_MELDS_AND_A_FOUR, "5b 6b 7b 3o 6o 1e 12e", pile="12o").close()
        assert table.asked == (0, "layoff")
        assert table.play("lay:4b").points == [0, 20]

    def test_a_player_may_lay_off_on_their_own_meld(self):
        table = deal(TWO_MELDS_AND_A_FOUR, "10e 11e 12e 6e 11o 10b 3o", "7e 1c 4o 6o 3e 12b 12c")
        table.close().play("lay:7e")
        assert (table.player, table.legal) == (1, ["lay:6e", "done"])

    def test_a_wild_on_the_table_keeps_its_place(self):
        table = deal("5c 1o 7c 2e 2b 2c 4b", "6c 4c 3o 6o 11o 12e 10b", pile="12o").close()
        assert table.legal == ["lay:4c", "done"]

    def test_a_set_of_four_is_full_even_with_a_wild(self):
        table = deal("2o 2c 2e 1o 10c 10e 10b", "10o 6o 11c 1e 7e 12e 4b", pile="12o").close()
        assert table.melds == ["2o 2c 2e", "10c 10e 10b 1o"]
        assert table.points == [-10, 48]

    def test_a_joker_cannot_be_laid_off(self):
        table = deal(TWO_MELDS_AND_A_FOUR, "j1 3o 6o 11c 1e 7e 10b", pile="12o", deck=50)
        assert table.close().points == [4, 25 + 38]

    def test_a_wild_ace_is_laid_off_only_as_itself(self):
        other = "1o 6o 11o 3e 7e 12c 10b"
        assert deal(TWO_MELDS_AND_A_FOUR, other, pile="12b").close().points == [4, 25 + 46]
        assert deal("2o 3o 4o 5c 5e 5b 2c", other, pile="12b").close().legal == ["lay:1o", "done"]

    def test_a_card_goes_on_a_run_before_a_set(self):
        table = deal("4o 4c 4e 5b 6b 7b 2c", "4b 6o 11o 1e 7e 12e 10c", pile="12o").close()
        assert table.play("lay:4b").melds == ["4o 4c 4e", "4b 5b 6b 7b"]

    def test_and_then_on_the_meld_shown_earliest(self):
        table = deal("1b 2b 3b 5b 6b 7b 2c", "4b 6o 11o 1e 7e 12e 10c", pile="12o").close()
        assert table.play("lay:4b").melds == ["1b 2b 3b 4b", "5b 6b 7b"]

    def test_a_player_who_has_not_shown_may_break_up_a_meld(self):
        table = deal(TWO_MELDS_AND_A_FOUR, "10c 10e 10b 3o 6o 1e 7e", pile="12o").close()
        assert table.play("lay:10c").points == [4, 37]

    @pytest.mark.parametrize(
        ("layoffs", "kept", "is_asked"),
        [
            ("always", ALL_MELDED, True),
            ("not_after_perfect", ALL_MELDED, False),
            ("not_after_perfect", TWO_MELDS_AND_A_FOUR, True),
            ("never", TWO_MELDS_AND_A_FOUR, False),
        ],
    )
    def test_the_option_says_when_there_are_lay_offs(self, layoffs, kept, is_asked):
        table = deal(kept, "10c 6o 11o 1e 7e 12e 3b", pile="12o", layoffs=layoffs).close()
        assert (table.view()["phase"] == "layoff") == is_asked


class TestPoints:
    def test_only_the_closer_gets_minus_ten(self):
        table = deal(TWO_MELDS_AND_A_FOUR, "3o 4o 5o 6o 10e 11e 12e", pile="12b")
        assert table.close().points == [4, 0]

    def test_a_chinchon_with_a_wild_has_a_showdown_and_the_match_goes_on(self):
        table = deal("2b 3b 1o 5b 6b 7b 10b", "3o 6o 11o 1e 7e 12e 10c", pile="12o").close()
        assert (table.points, table.over) == ([-25, 47], False)

    def test_a_chinchon_with_no_wild_wins_at_once_whatever_the_totals(self):
        table = deal("1c 2c 3c 4c 5c 6c 7c", JUNK, pile="12o", scores=[99, -50]).close()
        assert (table.points, table.view()["scores"]) == ([-100, 0], [-1, -50])
        assert table.melds == ["1c 2c 3c 4c 5c 6c 7c"]
        assert table.rewards == [1, -1]


class TestRewards:
    def test_a_match_ends_when_a_total_reaches_the_limit(self):
        assert not deal(ALL_MELDED, JUNK, pile="12o", scores=[0, 52]).close().over
        assert deal(ALL_MELDED, JUNK, pile="12o", scores=[0, 53]).close().rewards == [1, -1]

    def test_the_lowest_total_wins_not_the_closer(self):
        table = deal(TWO_MELDS_AND_A_FOUR, JUNK, pile="12o", scores=[96, 0])
        assert table.close().rewards == [-1, 1]

    def test_tied_winners_share_what_the_losers_lose(self):
        hands = ALL_MELDED, JUNK, "4o 7o 1c 11c 3e 6e 11b"  # -10, 47 and 41
        table = deal(*hands, pile="12o", scores=[57, 0, 60]).close()
        assert table.rewards == [0.25, 0.25, -0.5]

    def test_a_deal_pays_the_others_mean_less_ones_own(self):
        hands = ALL_MELDED, JUNK, "4o 7o 1c 11c 3e 6e 11b"
        table = deal(*hands, pile="12o", episode="deal").close()
        assert table.rewards == pytest.approx([0.54, -0.315, -0.225])

    def test_the_limits_terminate_and_never_truncate(self):
        table = start("chinchon", max_turns=1, max_deals=3, limit=1_000)
        table.play_out(mixed_player(table, 0))
        assert table.view()["deals_played"] == 3
        assert not any(table.env.truncations.values())

    def test_two_players_cannot_pass_one_card_back_and_forth_for_ever(self):
        table, turns = start("chinchon"), 0
        while not table.over:
            top = table.view()["pile"][-1]
            table.play("draw:discard", f"discard:{top}")
            turns += 1
        assert turns == 200 * table.view()["deals_played"]
