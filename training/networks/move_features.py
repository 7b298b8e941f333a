"""What `move_scorer` reads: the position, and what each legal move does to the hand and risks.

Each feature is written twice, in `Features.forward` and in `write_features`.
"""

from math import comb

import numpy as np
import torch
from torch import Tensor, nn

from chinchon_env.core.bits import lowest
from chinchon_env.core.jit import inlined, kernel, stack_array
from chinchon_env.core.state import unscaled
from chinchon_env.games.sasaki import GAME
from chinchon_env.games.sasaki.actions import BEATS, CARDS, COUNTS, KICK, KIND, LENGTH
from chinchon_env.games.sasaki.cards import FACES, HAND, SEATS, held
from chinchon_env.games.sasaki.observation import AT
from chinchon_env.games.sasaki.options import PAIR_SEQUENCES

from .base import Array, Constants

POSITION_SIZE, MOVE_SIZE = 355, 43
_BLOCKS, _ACTIONS, _SPECIAL = (
    GAME.observation.blocks,
    GAME.action_features,
    PAIR_SEQUENCES.index("special"),
)
_RECENT_END = AT.recent + 4 * _BLOCKS["recent"].shape[1]  # it reads the four latest moves
_AFTER_RECENT = _BLOCKS["recent"].slice.stop
_COUNTED = 2 * FACES + SEATS


def _chances() -> Array:
    """[cards in a hand, cards unseen, copies unseen, copies wanted]: the chance that the hand holds
    at least so many."""
    chances = np.zeros((HAND + 1, 3 * HAND + 1, 5, 5))
    for hand, unseen, copies, has in np.ndindex(chances.shape):
        if has <= hand <= unseen and copies <= unseen:
            ways = comb(copies, has) * comb(unseen - copies, hand - has)
            chances[hand, unseen, copies, : has + 1] += ways / comb(unseen, hand)
    return chances.astype(np.float32)


def _answers() -> Array:
    """For each action, where two stretches of the list of plays begin and end: those that beat it
    and are of its kind, and of a stronger kind. The black pig and `apart` are left to be learnt."""
    bounds, kind = np.zeros((len(KIND), 4), int), KIND[:KICK]
    for play, beaten_by in enumerate(BEATS[_SPECIAL]):
        for at, answers in ((0, kind == kind[play]), (2, kind > kind[play])):
            if len(found := (beaten_by & answers).nonzero()[0]):
                bounds[play, at : at + 2] = found[0], found[-1] + 1
    return bounds


def _prefixes() -> tuple[Array, Array]:
    """The plays as a tree that adds one face at a time, so that each chance is one product.

    Gives each node's parent and its place among faces x copies, and each play's node.
    """
    nodes: dict[tuple[int, ...], int] = {(): 0}
    plays = [tuple(5 * face + n for face, n in enumerate(counts) if n) for counts in COUNTS[:KICK]]
    for prefix in sorted(
        {play[:end] for play in plays for end in range(1, len(play) + 1)}, key=lambda p: (len(p), p)
    ):
        nodes[prefix] = len(nodes)
    steps = [(nodes[prefix[:-1]], prefix[-1]) for prefix in nodes if prefix]
    return np.array(steps, np.uint64), np.array([nodes[play] for play in plays], np.uint64)


_CHANCES, _ANSWERS, (_STEPS, _NODES) = _chances(), _answers(), _prefixes()


class Features(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.known = Constants(
            actions=_ACTIONS,
            counts=np.column_stack([COUNTS, LENGTH]).astype(np.float32),
            needs=(COUNTS[:KICK, :, None] == range(1, 5)).reshape(KICK, -1).T.astype(np.float32),
            answers=_ANSWERS,
            log_chances=np.log(_CHANCES.clip(min=1e-9))[..., 1:].reshape(-1, 4),
            steps=np.arange(3, dtype=np.float32),
        )

    def forward(self, observation: Tensor, rows: Tensor, actions: Tensor) -> dict[str, Tensor]:
        def block(name: str) -> Tensor:
            return observation[:, _BLOCKS[name].slice]

        known, hand, unseen = self.known, block("hand") * 4, block("unseen") * 4
        left, partners = (block("counts") * HAND).round(), block("hint_partners")
        cards = torch.cat([hand, unseen, left, partners], 1)
        closeness = left.clamp(max=1) / left.clamp(min=1)
        position = [
            observation[:, :_RECENT_END],
            observation[:, _AFTER_RECENT : AT.hint_plays_after],
            *((cards[:, :_COUNTED] - n).clamp(0, 1) for n in range(3)),  # at least 1, 2, 3
            (1 - partners) * closeness,
            partners * closeness,
            (partners * block("to_beat_move")[:, :SEATS]).sum(1, keepdim=True),
            (block("hint_plays") * 6 - 1 - known.steps).clamp(0, 1),
            (partners[:, :, None] * block("places").unflatten(1, (SEATS, SEATS))).sum(1),
        ]
        # The chance that the longest other hand holds each play, were its faces independent.
        longest, total = left[:, 1:].amax(1, keepdim=True), unseen.sum(1, keepdim=True)
        cases = ((longest * (3 * HAND + 1) + total) * 5 + unseen).long()
        chances = nn.functional.embedding(cases, known.log_chances).flatten(1) @ known.needs
        threats = nn.functional.pad(chances.clamp(min=-20).exp().cumsum(1), (1, 0))
        return {
            "position": torch.cat(position, 1),
            "stake": block("stake")[:, 0] * 4,
            "moves": self._describe(observation, cards, threats, rows, actions),
        }

    def _describe(
        self, observation: Tensor, cards: Tensor, threats: Tensor, rows: Tensor, actions: Tensor
    ) -> Tensor:
        known = self.known
        hand, unseen, left, partners = cards[rows].split([FACES, FACES, SEATS, SEATS], 1)
        counts, length = known.counts[actions].split([FACES, 1], 1)
        plays_after = _pick(observation, rows, AT.hint_plays_after + actions[:, None])
        up_to = _pick(threats, rows, known.answers[actions])
        answers = up_to[:, 1::2] - up_to[:, ::2]
        uses, is_whole_hand = counts.clamp(max=1), (left == length).float()
        described = [
            known.actions[actions],
            plays_after,
            (plays_after * 6 - known.steps).clamp(0, 1),
            2 * _pick(observation, rows, AT.hint_burden_shed + actions[:, None]),
            (-answers).exp(),
            (-4 * answers).exp(),
            (uses * (hand - counts)).sum(1, keepdim=True) / 2,
            (uses * (unseen - 1).clamp(0, 1)).sum(1, keepdim=True) * (length == 1),
            (uses * unseen).sum(1, keepdim=True) / length.clamp(min=1) / 2,
            (is_whole_hand * partners)[:, 1:].sum(1, keepdim=True),
            (is_whole_hand * (1 - partners)).sum(1, keepdim=True),
        ]
        return torch.cat(described, 1)


def _pick(table: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """`table[rows[:, None], columns]`, but quicker."""
    places = rows[:, None] * table.shape[1] + columns
    return table.flatten().gather(0, places.flatten()).view_as(columns)


_counted, _per_node = stack_array(_COUNTED), stack_array(len(_STEPS) + 1, np.float32)
_per_holding = stack_array(5 * FACES, np.float32)
_per_play = stack_array(KICK + 1, np.float32)


@kernel
def write_features(
    observations: Array, counts: Array, actions: Array, positions: Array, moves: Array
) -> None:
    """Whatever the numbers in `observations`, it stays within its arrays."""
    cards, threats, move = _counted(), _per_play(), 0
    for row in range(len(observations)):
        seen = observations[row]
        for face in range(FACES):
            cards[face] = unscaled(seen[AT.hand + face], 4, 0, 4)
            cards[FACES + face] = unscaled(seen[AT.unseen + face], 4, 0, 4)
        for seat in range(SEATS):
            cards[2 * FACES + seat] = unscaled(seen[AT.counts + seat], HAND, 0, HAND)
        _write_position(seen, cards, positions[row])
        _add_up_threats(cards, threats)
        for _ in range(counts[row]):
            _write_move(seen, cards, threats, actions[move], moves[move])
            move += 1


@inlined
def _write_position(seen: Array, cards: Array, out: Array) -> None:
    for place in range(_RECENT_END):
        out[place] = seen[place]
    for place in range(AT.hint_plays_after - _AFTER_RECENT):
        out[_RECENT_END + place] = seen[_AFTER_RECENT + place]
    at_least = out[_RECENT_END + AT.hint_plays_after - _AFTER_RECENT :]
    for n in range(3):
        for place in range(_COUNTED):
            at_least[n * _COUNTED + place] = cards[place] > n
    rest = at_least[3 * _COUNTED :]
    rest.fill(0)
    for seat in range(SEATS):
        partner, left = seen[AT.hint_partners + seat], cards[2 * FACES + seat]
        closeness = 1 / left if left else 0.0
        rest[seat], rest[4 + seat] = (1 - partner) * closeness, partner * closeness
        rest[8] += partner * seen[AT.to_beat_move + seat]
        for place in range(SEATS):
            rest[12 + place] += partner * seen[AT.places + SEATS * seat + place]
    for n in range(3):
        rest[9 + n] = max(min(seen[AT.hint_plays] * 6 - 1 - n, 1), 0)


@inlined
def _add_up_threats(cards: Array, threats: Array) -> None:
    longest = max(cards[2 * FACES + 1], cards[2 * FACES + 2], cards[2 * FACES + 3])
    table = _CHANCES[longest, min(cards[FACES : 2 * FACES].sum(), 3 * HAND)]
    holds, chances = _per_holding(), _per_node()
    for face in range(FACES):
        for copies in range(5):
            holds[5 * face + copies] = table[np.uint64(cards[FACES + face]), copies]
    chances[0], running = 1, np.float32(0)
    for node in range(len(_STEPS)):
        chances[node + 1] = chances[_STEPS[node, 0]] * holds[_STEPS[node, 1]]
    threats[0] = 0
    for play in range(KICK):
        running += chances[_NODES[play]]
        threats[play + 1] = running


@inlined
def _write_move(seen: Array, cards: Array, threats: Array, action: int, out: Array) -> None:
    for place in range(_ACTIONS.shape[1]):
        out[place] = _ACTIONS[action, place]
    rest, length = out[_ACTIONS.shape[1] :], LENGTH[action]
    rest[0], rest[4] = seen[AT.hint_plays_after + action], 2 * seen[AT.hint_burden_shed + action]
    for n in range(3):
        rest[1 + n] = max(min(rest[0] * 6 - n, 1), 0)
    for kind in range(2):
        stands = np.exp(
            threats[_ANSWERS[action, 2 * kind]] - threats[_ANSWERS[action, 2 * kind + 1]]
        )
        rest[5 + kind], rest[7 + kind] = stands, (stands * stands) * (stands * stands)
    kept, kickable, unseen, wanted = 0, 0, 0, CARDS[action]
    while wanted:
        face = lowest(wanted) >> 2
        kept += cards[face] - held(wanted, face)
        kickable += cards[FACES + face] > 1
        unseen += cards[FACES + face]
        wanted &= ~(15 << 4 * face)
    rest[9], rest[10], rest[11] = kept / 2, kickable * (length == 1), unseen / max(length, 1) / 2
    rest[12] = rest[13] = 0
    for seat in range(SEATS):
        if cards[2 * FACES + seat] == length:
            rest[12] += seen[AT.hint_partners + seat] * (seat > 0)
            rest[13] += 1 - seen[AT.hint_partners + seat]
