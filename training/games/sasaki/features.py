"""What `move_scorer` reads: the position, and what each legal move does to the hand and risks.

Each feature is written twice, in `TorchFeatures` and in `write_features`.
"""

from math import comb

import numpy as np
import torch
from torch import Tensor, nn

from chinchon_env.core.bits import lowest
from chinchon_env.core.jit import inlined, kernel, stack_array
from chinchon_env.core.state import marked, unscaled
from chinchon_env.games.sasaki import GAME
from chinchon_env.games.sasaki.actions import BEATS, CARDS, COUNTS, KICK, KIND, LENGTH
from chinchon_env.games.sasaki.cards import FACES, HAND, SEATS, held
from chinchon_env.games.sasaki.observation import AT

from ...networks.base import Array, Constants, blocks_of, laid_out, layout_of

_BLOCKS, _ACTIONS = GAME.observation.blocks, GAME.action_features
_RECENT_END = AT.recent + 4 * _BLOCKS["recent"].shape[1]  # it reads the four latest moves
_AFTER_RECENT = _BLOCKS["recent"].slice.stop
_COUNTED = 2 * FACES + SEATS  # the hand's faces, the unseen faces, and each seat's cards

POSITION = layout_of(
    up_to_recent=_RECENT_END,
    after_recent=AT.hint_plays_after - _AFTER_RECENT,
    at_least=3 * _COUNTED,
    **dict.fromkeys(("opponents_near_out", "partners_near_out"), SEATS),
    partner_leads=1,
    plays=3,
    partners_places=SEATS,
)
MOVE = layout_of(
    action=_ACTIONS.shape[1],
    plays_after=1,
    plays_at_least=3,
    burden_shed=1,
    **dict.fromkeys(("stands", "stands_surely"), 2),  # against its own kind, and a stronger
    **dict.fromkeys(("kept", "kickable", "unseen", "frees_partner", "frees_opponent"), 1),
)
_POSITION, _MOVE = POSITION.starts(), MOVE.starts()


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
    """For each value of `pair_sequences` and each action, where three stretches of the list of
    plays begin and end: those that beat it and are of its kind; of a stronger kind; and the pair
    sequences amid the second that do not beat it. The black pig is left to be learnt."""
    bounds, kind = np.zeros((len(BEATS), len(KIND), 6), int), KIND[:KICK]
    stronger = BEATS & (kind > kind[:, None])
    amid = stronger.cumsum(2).astype(bool) & stronger[..., ::-1].cumsum(2)[..., ::-1].astype(bool)
    for at, plays in enumerate([BEATS & (kind == kind[:, None]), stronger, amid & ~stronger]):
        bounds[:, :KICK, 2 * at] = plays.argmax(2)
        bounds[:, :KICK, 2 * at + 1] = (KICK - plays[..., ::-1].argmax(2)) * plays.any(2)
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


class TorchFeatures(nn.Module):
    def __init__(self, reads_rules: bool) -> None:
        super().__init__()
        self.reads_rules = reads_rules
        self.known = Constants(
            actions=_ACTIONS,
            counts=np.column_stack([COUNTS, LENGTH]).astype(np.float32),
            needs=(COUNTS[:KICK, :, None] == range(1, 5)).reshape(KICK, -1).T.astype(np.float32),
            answers=_ANSWERS.reshape(-1, 6),
            log_chances=np.log(_CHANCES.clip(min=1e-9))[..., 1:].reshape(-1, 4),
            steps=np.arange(3, dtype=np.float32),
        )

    def forward(self, observation: Tensor, rows: Tensor, actions: Tensor) -> dict[str, Tensor]:
        block = blocks_of(observation, GAME.observation)
        known, hand, unseen = self.known, block("hand") * 4, block("unseen") * 4
        left, partners = (block("counts") * HAND).round(), block("hint_partners")
        cards = torch.cat([hand, unseen, left, partners], 1)
        closeness = left.clamp(max=1) / left.clamp(min=1)
        places = block("places").unflatten(1, (SEATS, SEATS))
        position = laid_out(
            POSITION,
            up_to_recent=observation[:, :_RECENT_END],
            after_recent=observation[:, _AFTER_RECENT : AT.hint_plays_after],
            at_least=torch.cat([(cards[:, :_COUNTED] - n).clamp(0, 1) for n in range(3)], 1),
            opponents_near_out=(1 - partners) * closeness,
            partners_near_out=partners * closeness,
            partner_leads=(partners * block("to_beat_move")[:, :SEATS]).sum(1, keepdim=True),
            plays=(block("hint_plays") * 6 - 1 - known.steps).clamp(0, 1),
            partners_places=(partners[:, :, None] * places).sum(1),
        )
        # The chance that the longest other hand holds each play, were its faces independent.
        longest, total = left[:, 1:].amax(1, keepdim=True), unseen.sum(1, keepdim=True)
        cases = ((longest * (3 * HAND + 1) + total) * 5 + unseen).long()
        chances = nn.functional.embedding(cases, known.log_chances).flatten(1) @ known.needs
        threats = nn.functional.pad(chances.clamp(min=-20).exp().cumsum(1), (1, 0))
        return {
            "position": position,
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
        option = observation[:, _BLOCKS["pair_sequences"].slice].argmax(1) * int(self.reads_rules)
        up_to = _pick(threats, rows, known.answers[option[rows] * len(KIND) + actions])
        own, stronger, apart = (up_to[:, 1::2] - up_to[:, ::2]).unbind(1)
        answers = torch.stack([own, stronger - apart], 1)
        uses, is_whole_hand = counts.clamp(max=1), (left == length).float()
        return laid_out(
            MOVE,
            action=known.actions[actions],
            plays_after=plays_after,
            plays_at_least=(plays_after * 6 - known.steps).clamp(0, 1),
            burden_shed=2 * _pick(observation, rows, AT.hint_burden_shed + actions[:, None]),
            stands=(-answers).exp(),
            stands_surely=(-4 * answers).exp(),
            kept=(uses * (hand - counts)).sum(1, keepdim=True) / 2,
            kickable=(uses * (unseen - 1).clamp(0, 1)).sum(1, keepdim=True) * (length == 1),
            unseen=(uses * unseen).sum(1, keepdim=True) / length.clamp(min=1) / 2,
            frees_partner=(is_whole_hand * partners)[:, 1:].sum(1, keepdim=True),
            frees_opponent=(is_whole_hand * (1 - partners)).sum(1, keepdim=True),
        )


def _pick(table: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """`table[rows[:, None], columns]`, but quicker."""
    places = rows[:, None] * table.shape[1] + columns
    return table.flatten().gather(0, places.flatten()).view_as(columns)


_counted, _per_node = stack_array(_COUNTED), stack_array(len(_STEPS) + 1, np.float32)
_per_holding = stack_array(5 * FACES, np.float32)
_per_play = stack_array(KICK + 1, np.float32)


@kernel
def write_features(
    observations: Array,
    counts: Array,
    actions: Array,
    reads_rules: bool,
    positions: Array,
    moves: Array,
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
        option = min(lowest(marked(seen, AT.pair_sequences, 3)), 2) if reads_rules else 0
        for _ in range(counts[row]):
            _write_move(seen, cards, threats, option, actions[move], moves[move])
            move += 1


@inlined
def _write_position(seen: Array, cards: Array, out: Array) -> None:
    for place in range(_RECENT_END):
        out[_POSITION.up_to_recent + place] = seen[place]
    for place in range(AT.hint_plays_after - _AFTER_RECENT):
        out[_POSITION.after_recent + place] = seen[_AFTER_RECENT + place]
    for n in range(3):
        for place in range(_COUNTED):
            out[_POSITION.at_least + n * _COUNTED + place] = cards[place] > n
    out[_POSITION.partner_leads :].fill(0)
    for seat in range(SEATS):
        partner, left = seen[AT.hint_partners + seat], cards[2 * FACES + seat]
        closeness = 1 / left if left else 0.0
        out[_POSITION.opponents_near_out + seat] = (1 - partner) * closeness
        out[_POSITION.partners_near_out + seat] = partner * closeness
        out[_POSITION.partner_leads] += partner * seen[AT.to_beat_move + seat]
        places = seen[AT.places + SEATS * seat :]
        for place in range(SEATS):
            out[_POSITION.partners_places + place] += partner * places[place]
    for n in range(3):
        out[_POSITION.plays + n] = max(min(seen[AT.hint_plays] * 6 - 1 - n, 1), 0)


@inlined
def _add_up_threats(cards: Array, threats: Array) -> None:
    longest = max(cards[2 * FACES + 1], cards[2 * FACES + 2], cards[2 * FACES + 3])
    table = _CHANCES[longest, min(sum(cards[FACES : 2 * FACES]), 3 * HAND)]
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
def _write_move(
    seen: Array, cards: Array, threats: Array, option: int, action: int, out: Array
) -> None:
    for place in range(_ACTIONS.shape[1]):
        out[_MOVE.action + place] = _ACTIONS[action, place]
    length, plays_after = LENGTH[action], seen[AT.hint_plays_after + action]
    out[_MOVE.plays_after] = plays_after
    out[_MOVE.burden_shed] = 2 * seen[AT.hint_burden_shed + action]
    for n in range(3):
        out[_MOVE.plays_at_least + n] = max(min(plays_after * 6 - n, 1), 0)
    apart = threats[_ANSWERS[option, action, 5]] - threats[_ANSWERS[option, action, 4]]
    for kind in range(2):
        first, end = _ANSWERS[option, action, 2 * kind], _ANSWERS[option, action, 2 * kind + 1]
        answers = threats[end] - threats[first] - (apart if kind else np.float32(0))
        out[_MOVE.stands + kind] = stands = np.exp(-answers)
        out[_MOVE.stands_surely + kind] = (stands * stands) * (stands * stands)
    kept, kickable, unseen, wanted = 0, 0, 0, CARDS[action]
    while wanted:
        face = lowest(wanted) >> 2
        kept += cards[face] - held(wanted, face)
        kickable += cards[FACES + face] > 1
        unseen += cards[FACES + face]
        wanted &= ~(15 << 4 * face)
    out[_MOVE.kept], out[_MOVE.kickable] = kept / 2, kickable * (length == 1)
    out[_MOVE.unseen] = unseen / max(length, 1) / 2
    out[_MOVE.frees_partner] = out[_MOVE.frees_opponent] = 0
    for seat in range(SEATS):
        if cards[2 * FACES + seat] == length:
            out[_MOVE.frees_partner] += seen[AT.hint_partners + seat] * (seat > 0)
            out[_MOVE.frees_opponent] += 1 - seen[AT.hint_partners + seat]
