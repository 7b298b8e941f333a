"""What the critic of actions is told, against the plain rules."""

from functools import cache

import numpy as np
import torch

from chinchon_env import sasaki_v0
from chinchon_training import load_config
from chinchon_training.games.sasaki.critic import OpenHandsCritic, show_hands
from chinchon_training.games.sasaki.splits import SPLIT, SPLITS_BY_MOVE, SPLITS_BY_TABLE
from chinchon_training.networks.model import Model
from tests.games.sasaki.test_observation import BURDEN, best_split, less
from tests.reference import sasaki as plain
from tests.varied import varied_games, varied_moments

MODEL = Model.build(load_config("sasaki"))


def shown(table, splits=False):
    batch = MODEL.prepare({key: rows[None] for key, rows in table.observe().items()})
    batch["slot"] = np.array([table.player])
    show_hands(batch, table.env._simulator.states, splits)
    return batch


def test_every_reward_is_the_seat_s_share_of_one_amount():
    met = set()
    for table, player in varied_games("sasaki", 24):
        shares = {}
        while not table.over:
            shares[table.player] = shown(table)["share"].item()
            table.play(player(table))
        assert len({table.rewards[seat] / share for seat, share in shares.items()}) == 1
        met |= set(shares.values())
    assert met == {-1, 1, 3}


def test_it_is_told_who_could_beat_or_kick_a_play():
    seen = np.zeros((4, 3))
    for table, player in varied_games("sasaki", 12):
        option = table.view()["rules"]["pair_sequences"]
        reds = [bool(set(hand) & set(plain.RED_TENS)) for hand in table.hands]
        while not table.over:
            seats, hands = plain.round_from(table.player), table.hands
            for move, replies in zip(table.legal, shown(table).moves["replies"], strict=True):
                if move.startswith("play:"):
                    play = plain.classify(plain.faces_in(move))
                    each = np.array([plain_replies(play, hands[s], option) for s in seats[1:]])
                    is_opponent = [reds[seat] != reds[seats[0]] for seat in seats[1:]]
                    expected = np.vstack([each[is_opponent].any(0), each])
                    assert np.array_equal(replies.view(4, 3), expected), move
                    seen += expected
            table.play(player(table))
    assert seen.all()


def plain_replies(play, hand, option):
    faces = tuple(map(plain.face, hand))
    kinds = [c.kind for c in plain.combinations_in(faces, option) if plain.beats(c, play, option)]
    alike = [plain.height(face) for face in faces].count(play.height)
    return [
        any(kind not in plain.SPECIALS for kind in kinds),
        any(kind in plain.SPECIALS for kind in kinds),
        play.kind == "single" and alike > 1,
    ]


@cache
def best_splits(faces, option):
    """Several may be equally good."""
    found = set() if faces else {()}
    for play in plain.combinations_in(faces, option):
        rest = less(faces, play.faces)
        burden, plays = best_split(rest, option)
        if (burden + BURDEN[play.faces], plays + 1) == best_split(faces, option):
            found |= {tuple(sorted([play, *split])) for split in best_splits(rest, option)}
    return found


def kinds_that_beat(play, plays, option):
    """Whether an ordinary one does, and whether a special."""
    are_special = {c.kind in plain.SPECIALS for c in plays if plain.beats(c, play, option)}
    return [False in are_special, True in are_special]


def plain_split(split, against, option):
    def is_beatable(play):
        ordinary, special = kinds_that_beat(play, against, option)
        return ordinary or (special and play.kind in plain.SPECIALS)

    groups = [["single"], ["pair"], ["sequence"], plain.SPECIALS]
    by_kind = [[play for play in split if play.kind in group] for group in groups]
    return [
        *(len(plays) / 2 for plays in by_kind),
        *(sum(map(is_beatable, plays)) / 2 for plays in by_kind),
        *(sum(map(is_beatable, split)) <= n for n in range(3)),
        *(1 - min((play.height for play in plays), default=12) / 12 for plays in by_kind[:2]),
        *(max((play.height + 1 for play in plays), default=0) / 12 for plays in by_kind[:2]),
    ]


def describes_a_best_split(row, faces, against, option):
    splits = best_splits(faces, option)
    return any(np.allclose(row, plain_split(split, against, option)) for split in splits)


def test_with_splits_it_is_told_of_each_hand_s_best_split():
    in_use = np.zeros(SPLITS_BY_MOVE)
    for table in varied_moments("sasaki", 4):
        if table.over:
            continue
        option, seats = table.view()["rules"]["pair_sequences"], plain.round_from(table.player)
        hands = [tuple(map(plain.face, plain.in_order(table.hands[seat]))) for seat in seats]
        reds = [table.state()["reds"][steps] for steps in range(4)]
        against = {
            red: [
                play
                for hand, other in zip(hands, reds, strict=True)
                if other != red
                for play in plain.combinations_in(hand, option)
            ]
            for red in reds
        }
        batch = shown(table, splits=True)
        by_seat = batch["table"][0, -SPLITS_BY_TABLE:].view(4, -1).numpy()
        for row, hand, red in zip(by_seat, hands, reds, strict=True):
            assert describes_a_best_split(row, hand, against[red], option)
        by_move = batch.moves["replies"][:, -SPLITS_BY_MOVE:].numpy()
        for move, row in zip(table.legal, by_move, strict=True):
            left = less(hands[0], plain.faces_in(move))
            assert describes_a_best_split(row[: SPLIT.size], left, against[reds[0]], option), move
            by_any, *by_each = row[SPLIT.size :].reshape(4, 2)
            opponents = np.array(by_each)[np.not_equal(reds[1:], reds[0])]
            assert np.array_equal(by_any, opponents.any(0))
            if move.startswith("play:"):
                play = plain.classify(plain.faces_in(move))
                for replies, hand in zip(by_each, hands[1:], strict=True):
                    splits = best_splits(hand, option)
                    assert list(replies) in [kinds_that_beat(play, s, option) for s in splits]
        in_use += by_move.sum(0)
    assert in_use.all()


def test_the_value_of_one_move_is_its_value_among_all():
    games = sasaki_v0.batch(16)
    step = games.reset(seed=0)
    for _ in range(5):
        step = games.step(step.action_mask.argmax(1))
    batch = MODEL.prepare(step._asdict() | {"slot": 4 * np.arange(16) + step.player})
    show_hands(batch, games._simulator.states)
    critic, choice = OpenHandsCritic(16, 8, 1.5), batch["legal"] - 1
    torch.testing.assert_close(critic(batch, choice), critic(batch)[batch.starts + choice])
