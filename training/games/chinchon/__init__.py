"""Chinchón in training."""

from ...kits import Kit, SearchSettings

KIT = Kit(
    networks=("card_scorer", "lookahead_scorer"),
    evidence=f"{__name__}.evidence",
    # A deal moves a match's reward only a little, so it takes many worlds to tell moves apart.
    search=SearchSettings(worlds=256, candidates=2, doubt=0.02, temperature=0.003),
    deals_a_game=lambda rules: 10 if rules["episode"] == "match" else 1,
)
