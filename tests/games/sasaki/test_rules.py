"""The rules of docs/sasaki.md, paragraph by paragraph."""

import pytest

from tests.games.sasaki.deals import at_the_lead, deal
from tests.playing import start
from tests.reference.sasaki import PACK, in_order

PASSES = ("pass",) * 3
LOW_PAIRS, HIGH_PAIRS = "4C 4S 5C 5S 6C 6S", "7C 7S 8C 8S 9C 9S"
PIG, BLACK_TENS = "10D 10H", "10C 10S"
RED_FROM_THREE = "play:3-4-5-6-7-8-9-10r-J-Q-K-A"
RED_FROM_FOUR, BLACK_FROM_FOUR = "play:4-5-6-7-8-9-10r-J-Q-K-A", "play:4-5-6-7-8-9-10b-J-Q-K-A"


def suits(tens="HCDS", swap=()):
    """A suit for each seat, so that it can go out in one play. Seat 0 has hearts, and leads."""
    moved = {f"10{old}": f"10{new}" for old, new in zip("HCDS", tens, strict=True)}
    moved |= dict(zip(swap, reversed(swap), strict=True))
    return [" ".join(moved.get(c, c) for c in PACK if c[-1] == suit) for suit in "HCDS"]


def with_the_pig(seat):
    hands = ["3H", "", "", ""]
    hands[seat] += f" {PIG}"
    return hands


def go_out_in_turn(table):
    """Each seat leads its longest plays until it is out, and the others let it."""
    while not table.over:
        view = table.view()
        is_lead = view["phase"] == "play" and not view["to_beat"]
        table.play(
            max(table.legal, key=lambda move: move.count("-")) if is_lead else table.legal[-1]
        )
    return table


def can_answer(lead, answer, **rules):
    """Whether seat 1 may play the cards `answer` after seat 0 has led the cards `lead`."""
    table = at_the_lead(f"3H {lead}", answer, **rules).play(as_play(lead))
    if table.view()["phase"] == "kick":
        table.play("decline")
    assert table.asked == (1, "play")
    return as_play(answer) in table.legal


def as_play(cards):
    tens = {"10C": "10b", "10S": "10b", "10D": "10r", "10H": "10r"}
    return "play:" + "-".join(tens.get(card, card[:-1]) for card in in_order(cards.split()))


class TestCards:
    def test_forty_eight_cards_are_dealt_twelve_each(self):
        hands = start("sasaki").hands
        assert [len(hand) for hand in hands] == [12] * 4
        assert in_order(card for hand in hands for card in hand) == PACK

    def test_the_three_of_hearts_leads_by_day_and_of_spades_by_night(self):
        assert at_the_lead("", "3H", "3S").asked == (1, "play")
        assert at_the_lead("", "3H", "3S", night=True).asked == (2, "play")

    def test_actions_name_ranks_and_tell_red_tens_from_black(self):
        table = at_the_lead("3H 9C 10S 10D JH")
        assert {"play:9-10b-J", "play:9-10r-J", "play:10b-10r"} < set(table.legal)

    def test_suits_leave_a_hand_in_the_order_clubs_spades_diamonds_hearts(self):
        table = at_the_lead("3H 7H 7D 7S 7C").play("play:7-7")
        assert [card for card in table.hands[0] if card[0] == "7"] == ["7D", "7H"]


class TestCombinations:
    @pytest.mark.parametrize(
        ("lead", "answer", "beats"),
        [
            ("KC", "AS", True),
            ("10C", "10H", False),
            ("5C", "9C 9S", False),
            ("5C 5S", "6C 6S", True),
            ("5C 5S", "5D 5H", False),
            ("4C 5S 6D", "5C 6S 7D", True),
            ("4C 5S 6D", "5C 6S 7D 8D", False),
        ],
    )
    def test_an_ordinary_one_beats_only_a_lower_of_its_kind_and_length(self, lead, answer, beats):
        assert can_answer(lead, answer) == beats

    def test_a_sequence_does_not_wrap_round_the_ace(self):
        with pytest.raises(ValueError, match="unknown action"):
            at_the_lead("3H KC AC").play("play:K-A-3")

    @pytest.mark.parametrize("ordinary", ["AC", "AC AS", "9D 10C JC QC KC AC"])
    @pytest.mark.parametrize("special", ["4C 4S 4D", LOW_PAIRS, "4C 4S 4D 4H", PIG])
    def test_a_special_beats_any_ordinary_one(self, ordinary, special):
        assert can_answer(ordinary, special)
        assert not can_answer(special, ordinary)

    @pytest.mark.parametrize(
        ("weaker", "stronger"),
        [
            ("5C 5S 5D", "6C 6S 6D"),
            ("AC AS AD", "4C 4S AH"),
            ("4C 4S AH", HIGH_PAIRS),
            (LOW_PAIRS, HIGH_PAIRS),
            (HIGH_PAIRS, "4C 4S 4D 4H"),
            ("4C 4S 4D 4H", "5C 5S 5D 5H"),
            ("AC AS AD AH", PIG),
        ],
    )
    def test_the_specials_from_weakest_to_strongest(self, weaker, stronger):
        assert can_answer(weaker, stronger)
        assert not can_answer(stronger, weaker)

    def test_a_pair_sequence_beats_only_one_of_its_length(self):
        assert not can_answer(LOW_PAIRS, f"{HIGH_PAIRS} {BLACK_TENS}")

    @pytest.mark.parametrize(
        ("lead", "answer", "beats"),
        [
            ("AC", LOW_PAIRS, False),
            ("AC AS AD", LOW_PAIRS, False),
            (LOW_PAIRS, "AC AS AD", False),
            (LOW_PAIRS, HIGH_PAIRS, True),
            (HIGH_PAIRS, "4C 4S 4D 4H", True),
            (HIGH_PAIRS, PIG, True),
        ],
    )
    def test_pair_sequences_apart(self, lead, answer, beats):
        assert can_answer(lead, answer, pair_sequences="apart") == beats

    def test_pair_sequences_off(self):
        assert as_play(LOW_PAIRS) not in at_the_lead(f"3H {LOW_PAIRS}", pair_sequences="off").legal
        assert not can_answer("AC", LOW_PAIRS, pair_sequences="off")

    def test_the_black_tens_beat_the_pig_and_are_then_a_plain_pair(self):
        table = at_the_lead(f"3H {PIG}", BLACK_TENS, "JC JS 9C 9S 4C 4S 4D").play("play:10r-10r")
        assert table.legal == ["play:10b-10b", "pass"]
        table.play("play:10b-10b")
        assert {"play:J-J", "play:4-4-4"} < set(table.legal)
        assert "play:9-9" not in table.legal

    def test_otherwise_the_black_tens_are_a_plain_pair(self):
        assert can_answer("9C 9S", BLACK_TENS)
        assert not can_answer("4C 4S 4D", BLACK_TENS)

    def test_inside_a_larger_combination_a_red_ten_is_just_a_ten(self):
        assert can_answer(f"10C {PIG}", "JC JS JD")


class TestRunAndStop:
    def test_each_holder_is_asked_in_order_from_the_leader(self):
        table = deal("10D", "", "3H", "10H")
        assert (table.asked, table.legal) == ((3, "run"), ["run", "decline"])
        assert table.play("decline").asked == (0, "run")
        assert table.play("decline").asked == (2, "play")
        assert (table.view()["stake"], table.view()["red_tens"]) == (1, [])

    def test_a_lone_holder_is_asked_once(self):
        assert deal("3H", PIG).play("decline").asked == (0, "play")

    def test_a_run_shows_and_swaps_the_tens_and_doubles_the_stake(self):
        table = deal("3H 10D", "", "10H").play("run")
        assert (table.view(1)["stake"], table.view(1)["red_tens"]) == (2, [0, 2])
        assert "10H" in table.hands[0]
        assert "10D" in table.hands[2]

    def test_then_each_opponent_may_stop_until_one_does(self):
        table = deal("", PIG, "3H").play("run")
        assert (table.asked, table.legal) == ((2, "stop"), ["stop", "decline"])
        assert table.play("decline").asked == (3, "stop")
        assert table.play("stop").asked == (2, "play")
        assert table.view()["stake"] == 4

    def test_a_holder_becomes_known_by_playing_a_red_ten(self):
        table = at_the_lead("3H 9C 10D JC", "10H").play("play:9-10r-J")
        assert table.view(3)["red_tens"] == [0]


class TestPlay:
    def test_the_leader_cannot_pass_and_need_not_play_the_three(self):
        table = at_the_lead("3H AC")
        assert "pass" not in table.legal
        assert "play:A" in table.legal

    def test_a_player_is_asked_even_when_pass_is_the_only_choice(self):
        table = at_the_lead(f"3H 10C {PIG}").play("play:10r-10r")
        assert (table.player, table.legal) == (1, ["pass"])

    def test_a_player_who_has_passed_may_play_later_in_the_trick(self):
        table = at_the_lead("3H 4C 4S", "KC KS", "5C 5S")
        table.play("play:4-4", "pass", "play:5-5", "pass", "pass", "play:K-K")
        assert table.view()["to_beat"] == [1, "play:K-K"]

    def test_when_all_others_pass_whoever_played_last_leads(self):
        table = at_the_lead("3H 4C 4S", "5C 5S").play("play:4-4", "play:5-5", *PASSES)
        assert (table.player, table.view()["to_beat"]) == (1, None)

    def test_the_lead_of_a_player_who_is_out_goes_to_the_right(self):
        table = at_the_lead(*suits()).play(RED_FROM_THREE, *PASSES)
        assert (table.player, table.view()["to_beat"], table.view()["finished"]) == (1, None, [0])

    def test_the_deal_ends_the_moment_the_third_player_is_out(self):
        table = go_out_in_turn(at_the_lead(*suits()))
        assert (table.over, table.view()["finished"]) == (True, [0, 1, 2])


class TestKickAndStab:
    def test_a_pair_kicks_a_single_out_of_turn_and_leads(self):
        table = at_the_lead("3H 7C", "7H", "", "7S 7D").play("play:7")
        assert (table.asked, table.legal) == ((3, "kick"), ["kick:7-7", "decline"])
        assert table.play("kick:7-7").asked == (1, "stab")
        assert table.play("decline").asked == (3, "play")
        assert table.view()["to_beat"] is None

    def test_a_single_that_was_not_led_may_be_kicked_too(self):
        table = at_the_lead("3H 3C 3S 3D 7S 7D", "7C").play("play:3", "play:7")
        assert table.asked == (0, "kick")

    def test_nobody_kicks_their_own_card(self):
        assert at_the_lead("3H 7C 7S 7D").play("play:7").asked == (1, "play")

    def test_after_a_decline_play_goes_on_as_if_nobody_had_been_asked(self):
        table = at_the_lead("3H 7C", "", "", "7S 7D").play("play:7", "decline")
        assert table.asked == (1, "play")
        assert table.view()["history"] == [[0, "play:7"]]

    @pytest.mark.parametrize("stabber", [0, 1, 2], ids=["the kicked", "another", "the kicker"])
    def test_whoever_holds_the_last_card_may_stab_and_leads(self, stabber):
        hands = ["3H 7C", "", "7S 7D"]
        hands[stabber] += " 7H"
        table = at_the_lead(*hands).play("play:7", "kick:7-7")
        assert (table.player, table.legal) == (stabber, ["stab:7", "decline"])
        assert table.play("stab:7").asked == (stabber, "play")
        assert table.view()["to_beat"] is None

    def test_any_two_tens_kick_a_ten_and_are_no_pig(self):
        table = at_the_lead("3H 10C", "", f"10S {PIG}").play("play:10b")
        assert table.legal == ["kick:10b-10r", "kick:10r-10r", "decline"]
        assert table.play("kick:10r-10r").legal == ["stab:10b", "decline"]

    def test_a_last_card_may_be_kicked(self):
        table = at_the_lead(*suits(swap=("3D", "4S")))  # seat 3 holds two threes
        table.play(RED_FROM_FOUR, *PASSES, "play:3")
        assert (table.asked, table.view()["finished"]) == ((3, "kick"), [0])

    def test_a_stabber_who_is_out_hands_the_lead_to_the_right(self):
        table = at_the_lead(*suits(swap=("AD", "KS")))  # seat 3 holds two aces
        table.play("play:3-4-5-6-7-8-9-10r-J-Q", "play:4-5-6-7-8-9-10b-J-Q-K", *PASSES)
        table.play("play:3", "play:K", "pass", "play:A", "kick:A-A", "stab:A")
        assert table.view()["finished"] == [1]
        assert table.asked == (2, "play")

    def test_nothing_is_offered_after_the_third_player_is_out(self):
        table = at_the_lead(*suits(swap=("3C", "4S")))  # seat 1 holds two fours, seat 3 two threes
        table.play(RED_FROM_THREE, *PASSES, BLACK_FROM_FOUR, "pass", "pass", "play:4", "pass")
        table.play("pass", RED_FROM_FOUR, "pass", "play:3")
        assert table.over


class TestPoints:
    """Seats go out in the order 0, 1, 2, 3."""

    @pytest.mark.parametrize(
        ("tens", "rewards"),
        [
            ("HDCS", [2, 2, -2, -2]),
            ("CSHD", [2, 2, -2, -2]),
            ("HCDS", [1, -1, 1, -1]),
            ("HCSD", [0, 0, 0, 0]),
        ],
        ids=["first and second", "the blacks likewise", "first and third", "first and last"],
    )
    def test_partners(self, tens, rewards):
        assert go_out_in_turn(at_the_lead(*suits(tens))).rewards == rewards

    @pytest.mark.parametrize(
        ("lone", "rewards"),
        [(0, [3, -1, -1, -1]), (1, [0, 0, 0, 0]), (2, [0, 0, 0, 0]), (3, [1, 1, 1, -3])],
    )
    def test_a_lone_player(self, lone, rewards):
        assert go_out_in_turn(at_the_lead(*with_the_pig(lone))).rewards == rewards

    def test_the_stake_multiplies_the_points(self):
        run = deal(*suits()).play("run", "decline", "decline")
        assert go_out_in_turn(run).rewards == [2, -2, 2, -2]
        assert go_out_in_turn(deal(*suits()).play("run", "stop")).rewards == [4, -4, 4, -4]

    def test_the_options_set_the_points(self):
        table = at_the_lead(*suits("HCSD"), pair_points=(9, 8, -7))
        assert go_out_in_turn(table).rewards == [-7, 7, 7, -7]
        table = at_the_lead(*with_the_pig(1), lone_points=(9, 5, 0, 0))
        assert go_out_in_turn(table).rewards == [-5, 15, -5, -5]
