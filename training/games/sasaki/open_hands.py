"""What `move_scorer` also reads under `open_hands`: the others' cards, teams and answers."""

import numpy as np
import torch
from torch import Tensor, nn

from chinchon_env.games.sasaki import GAME
from chinchon_env.games.sasaki.actions import BEATS, COUNTS, KICK, KIND, WEAKEST_SPECIAL
from chinchon_env.games.sasaki.cards import FACES, RED_TEN, SEATS

from ...networks.base import Constants, Features, blocks_of
from ...networks.layers import silent_layer

_OTHERS = SEATS - 1


class OpenHands(nn.Module):
    """Its two layers add to the first ones of the position, and of each move."""

    def __init__(self, width: int, move_width: int) -> None:
        super().__init__()
        self.position_in = silent_layer(_OTHERS * (3 * FACES + 1), width)
        self.move_in = silent_layer(2 * (_OTHERS + 2), move_width)
        is_special = KIND[:KICK] >= WEAKEST_SPECIAL
        self.known = Constants(
            needs=np.hstack([COUNTS[:KICK] > copies for copies in range(4)]).T.astype("f4"),
            beats=np.pad(BEATS, [(0, 0), (0, len(COUNTS) - KICK), (0, 0)]).astype("f4"),
            kinds=np.column_stack([~is_special, is_special]).astype("f4"),
        )

    def forward(
        self, observation: Tensor, hands: Tensor, rows: Tensor, actions: Tensor
    ) -> tuple[Features, Features]:
        """By position: what each other seat holds, and whether it is an opponent. By move: who
        could beat it with an ordinary play, and who with a special."""
        block = blocks_of(observation, GAME.observation)
        holds = torch.cat([(4 * hands > copies + 0.5).float() for copies in range(4)], 2)
        is_red = (hands[:, :, RED_TEN] + block("red_tens")[:, 1:] > 0).float()
        opposes = (is_red - block("red")).abs()[:, :, None]
        position = torch.cat([holds[:, :, : 3 * FACES], opposes], 2).flatten(1)

        can_play = ((1 - holds) @ self.known.needs < 0.5).float()
        beaten_by = self.known.beats[block("pair_sequences").argmax(1)[rows], actions]
        answers = ((can_play[rows] * beaten_by[:, None]) @ self.known.kinds).clamp(max=1)
        by_team = [(answers * side[rows]).amax(1) for side in (opposes, 1 - opposes)]
        return {"others": position}, {"answers": torch.cat([answers.flatten(1), *by_team], 1)}
