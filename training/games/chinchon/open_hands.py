"""What `card_scorer` also reads under `open_hands`: which cards the others hold, and want."""

import torch
from torch import Tensor, nn

from chinchon_env.games.chinchon import GAME
from chinchon_env.games.chinchon.cards import CARDS

from ...networks.base import OTHER_SEATS, Features, blocks_of, of_all_others
from ...networks.layers import silent_layer
from .features import SPOTS, TorchFeatures


class OpenHands(nn.Module):
    """Its two layers add to the first ones of each card, and of the table."""

    def __init__(self, width: int, move_width: int) -> None:
        super().__init__()
        self.card_in = silent_layer(2 * 7, move_width)
        self.table_in = silent_layer(OTHER_SEATS * 4, width)
        self.known = TorchFeatures().known

    def forward(
        self, observation: Tensor, hands: Tensor, rows: Tensor, actions: Tensor
    ) -> tuple[Features, Features]:
        """By card in play, for the next seat and for the rest: which of its neighbours they hold,
        and whether it would make them a run or a set. By seat: its melded and paired cards, its
        wilds, and what the rest costs. Melds with a wild are left for the network to find."""
        block, known = blocks_of(observation, GAME.observation), self.known
        deck, hands = block("deck").argmax(1), of_all_others(hands)
        wild = known.wilds[2 * deck + block("wild_ace")[:, 0].long()][:, None]
        naturals = hands * (1 - wild)
        around = known.neighbours.unflatten(0, (-1, CARDS + 1))[deck, :CARDS].transpose(1, 2)
        places = around.flatten(1)[:, None].expand(-1, OTHER_SEATS, -1)
        near = nn.functional.pad(naturals, (0, 1)).gather(2, places).unflatten(2, (7, CARDS))
        line, rank = near[:, :, :4], near[:, :, 4:].sum(2)
        runs, sets = (line[:, :, :3] * line[:, :, 1:]).amax(2), (rank > 1.5).float()
        by_card = torch.cat([line, torch.stack([rank / 2, runs, sets], 2)], 2)
        by_card = torch.cat([by_card[:, 0], by_card[:, 1:].amax(1)], 1)

        in_play = block("hand") + block("top") * block("phase")[:, :1]
        up_to = in_play.cumsum(1).round().long()
        spots = (up_to[:, None] <= known.cards[:SPOTS, None]).sum(2)
        by_spot = nn.functional.pad(by_card, (0, 1)).gather(2, spots[:, None].expand(-1, 14, -1))

        melded = naturals * torch.maximum(runs, sets)
        loose, has_pair = naturals - melded, (line.sum(2) + rank).clamp(max=1)
        parts = melded / 4, loose * has_pair / 4, hands * wild, loose * known.values[deck, None] / 2
        table = torch.cat([part.sum(2) for part in parts], 1)
        return {"wanted": by_spot.transpose(1, 2), "others": table}, {}
