"""Sasaki: a critic that sees all hands, and values each move for every seat (arXiv 2605.19235).

Its expected-SARSA traces take the luck of all later sampled moves out of an advantage.
"""

import numpy as np
import torch
from torch import Tensor, nn

from chinchon_env.core.jit import kernel, stack_array
from chinchon_env.core.state import WORDS
from chinchon_env.games.sasaki.actions import (
    ANSWERS,
    KICK,
    KIND,
    LEADS,
    LENGTH,
    RANK,
    WEAKEST_SPECIAL,
    _as_words,
    keep_held,
)
from chinchon_env.games.sasaki.cards import FACES, RANK_BITS, SEATS, held, size
from chinchon_env.games.sasaki.plans import key_of, plan
from chinchon_env.games.sasaki.scoring import stake
from chinchon_training import Algorithm, register_algorithm
from chinchon_training.learning.algorithm import Run
from chinchon_training.learning.algorithms.ppo import clipped_surrogate, explained_variance
from chinchon_training.learning.rollout import LAST, UNKNOWN, _link
from chinchon_training.networks.base import output_layer, two_layers
from chinchon_training.networks.decisions import Decisions
from chinchon_training.networks.move_features import MOVE_SIZE

Array = np.ndarray
_SEAT, _REPLIES = 2 * FACES + 14, 9
_TABLE = SEATS * _SEAT + 17
_ORDINARY = _as_words(KIND < WEAKEST_SPECIAL)
_sets = stack_array(SEATS * WORDS)


@kernel
def _open_hands(
    games: Array, rows: Array, counts: Array, actions: Array, tables: Array, replies: Array
) -> None:
    plays_of, move = _sets(), 0
    for i in range(len(rows)):
        game, table = games[rows[i]], tables[i]
        for steps in range(SEATS):
            seat, out = game.player + steps & 3, table[steps * _SEAT :]
            hand = game.hands[seat]
            for face in range(FACES):
                out[face], out[FACES + face] = min(held(hand, face), 1), held(hand, face) // 2
            burden, plays = plan(game, key_of(hand))
            out = out[2 * FACES :]
            out[0], out[1], out[2] = size(hand) / 8, plays / 4, burden / 20
            out[3], out[4], out[5], out[6] = plays < 1, plays < 2, plays < 3, plays < 4
            out[7] = game.reds >> seat & 1
            out[8] = (game.reds >> seat ^ game.reds >> game.player) & 1
            out[9], out[10] = game.shown >> seat & 1, game.owner == seat
            out[11], out[12] = game.outcome[seat] == 1, game.outcome[seat] == 2
            out[13] = (1 - 2 * out[8]) * burden / 20
            keep_held(LEADS[game.pair_sequences], hand, plays_of[steps * WORDS :])
        out = table[SEATS * _SEAT :]
        out[game.phase], out[5], out[6] = 1, game.passes / 2, stake(game) / 2
        out[7] = game.reds & game.reds - 1 == 0
        if game.to_beat >= 0:
            out[8], out[9] = RANK[game.to_beat] / 12, LENGTH[game.to_beat] / 6
            out[10 + KIND[game.to_beat]] = 1
        for _ in range(counts[i]):
            action = actions[move]
            play = action if action < KICK else game.to_beat
            for steps in range(1, SEATS if play >= 0 else 1):
                plain = special = 0
                for word in range(WORDS):
                    found = (
                        ANSWERS[game.pair_sequences, play, word] & plays_of[steps * WORDS + word]
                    )
                    plain, special = (
                        plain | found & _ORDINARY[word],
                        special | found & ~_ORDINARY[word],
                    )
                same = size(game.hands[game.player + steps & 3] & RANK_BITS[RANK[play]])
                replies[move, steps - 1], replies[move, steps + 2] = plain != 0, special != 0
                replies[move, steps + 5] = LENGTH[action] == 1 and same > 1
            move += 1


@kernel
def _traces(following: Array, values: Array, chosen: Array, trace: float, returns: Array) -> None:
    """G = V' + lambda (G' - Q'), where ' marks the deal's next decision, whoever makes it."""
    for row in range(len(following) - 1, -1, -1):
        after = following[row]
        for seat in range(SEATS if after >= 0 else 0):
            is_known = following[after] != UNKNOWN
            surprise = returns[after, seat] - chosen[after, seat] if is_known else 0
            returns[row, seat] = values[after, seat] + trace * surprise


class Critic(nn.Module):
    def __init__(self, width: int, move_width: int = 32) -> None:
        super().__init__()
        self.context, self.advice = two_layers(_TABLE, width), nn.Linear(width, move_width)
        self.move_in = nn.Linear(MOVE_SIZE + _REPLIES, move_width, bias=False)
        self.by_table, self.by_move = output_layer(width, SEATS), output_layer(move_width, SEATS)

    def forward(self, batch: Decisions, moves: Tensor | None = None) -> Tensor:
        """[m, seats], counted from the mover; or [n, seats], of one of the `moves` a decision."""
        context = self.context(batch["table"])
        advice, values, stakes = self.advice(context), self.by_table(context), batch["obs.stake"]
        parts = [batch.moves["obs.moves"], batch.moves["replies"]]
        if moves is None:
            advice, values, stakes = (
                t.index_select(0, batch.rows) for t in (advice, values, stakes)
            )
        else:
            parts = [part.index_select(0, moves) for part in parts]
        hidden = (advice + self.move_in(torch.cat(parts, 1))).relu_()
        return 1.5 * (values + self.by_move(hidden)) * stakes[:, None]


@register_algorithm("action_critic")
class ActionCritic(Algorithm):
    def __init__(self, run: Run, trace: float = 0.95, width: int = 128) -> None:
        super().__init__(run)
        self.critic, self.trace = Critic(width), trace

    def act(self, batch: Decisions) -> Tensor:
        policy, _ = self.model.step(batch)
        choice = policy.sample(self.rng)
        batch["log_prob"] = policy.log_prob(choice)
        table = np.zeros((len(batch), _TABLE), np.float32)
        replies = np.zeros((len(batch.rows), _REPLIES), np.float32)
        legal = batch["legal"].numpy(), batch.moves["action"].numpy()
        games = batch["slot"].numpy() // SEATS
        _open_hands(self.collector.simulator.states, games, *legal, table, replies)
        batch["table"], batch.moves["replies"] = table, torch.from_numpy(replies)
        values = self.critic(batch)
        weighed = values * policy.log_probs.exp()[:, None]
        batch["expected"] = torch.zeros(len(batch), SEATS).index_add_(0, batch.rows, weighed)
        batch["chosen"] = policy.at(values, choice)
        return choice

    def update(self) -> None:
        config, rollout = self.config, self.collect()
        paid, deals = self.collector._ledger.paid(), rollout["deal"].numpy()
        following = np.where(np.isnan(rollout.payoffs), UNKNOWN, LAST)
        _link(deals, np.full(len(paid), LAST), following)
        seats, steps = rollout["slot"][:, None] % SEATS, torch.arange(SEATS)
        by_seat = [rollout[k].gather(1, (steps - seats) % SEATS) for k in ("expected", "chosen")]
        found = paid[deals]
        _traces(following, *(each.numpy() for each in by_seat), self.trace, found)
        targets = rollout.decisions["targets"] = torch.tensor(found).gather(
            1, (steps + seats) % SEATS
        )
        advantages = targets[:, 0] - rollout["expected"][:, 0]
        spread, known = advantages.square().nanmean().sqrt(), ~advantages.isnan()
        self.log(
            spread=spread,
            explained=explained_variance(rollout["expected"][known, 0], targets[known, 0]),
        )

        for batch in self.minibatches(rollout, advantages=advantages / (spread + 1e-8)):
            policy, values = self.model(batch)
            log_ratio = policy.log_prob(batch["choice"]) - batch["log_prob"]
            loss = clipped_surrogate(log_ratio, batch["advantages"], config.clip)
            error = (values - batch["targets"][:, 0]) / config.reward_scale
            missed = self.critic(batch, batch.starts + batch["choice"]) - batch["targets"]
            loss = loss + config.value_weight * error.square() + missed.square().mean(1)
            self.log(entropy=(entropy := policy.entropy()))
            self.descend(
                (loss - self.annealed(config.entropy, config.final_entropy) * entropy).mean()
            )
