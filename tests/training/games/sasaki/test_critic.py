"""What the critic of actions is told, against the plain rules."""

import numpy as np
import torch

from chinchon_env import sasaki_v0
from chinchon_training import load_config
from chinchon_training.games.sasaki.critic import OpenHandsCritic, show_hands
from chinchon_training.networks.model import Model
from tests.reference import sasaki as plain
from tests.varied import varied_games

MODEL = Model.build(load_config("sasaki"))


def shown(table):
    batch = MODEL.prepare({key: rows[None] for key, rows in table.observe().items()})
    batch["slot"] = np.array([table.player])
    show_hands(batch, table.env._simulator.states)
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


def test_the_value_of_one_move_is_its_value_among_all():
    games = sasaki_v0.batch(16)
    step = games.reset(seed=0)
    for _ in range(5):
        step = games.step(step.action_mask.argmax(1))
    batch = MODEL.prepare(step._asdict() | {"slot": 4 * np.arange(16) + step.player})
    show_hands(batch, games._simulator.states)
    critic, choice = OpenHandsCritic(16, 8, 1.5), batch["legal"] - 1
    torch.testing.assert_close(critic(batch, choice), critic(batch)[batch.starts + choice])
