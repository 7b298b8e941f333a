"""Sasaki in training."""

from ...kits import Kit

KIT = Kit(
    networks=("move_scorer", "gated_scorer"),
    algorithms=("action_critic",),
    evidence=f"{__name__}.evidence",
    partners="The partner plays the seats that the red tens put on the agent's team: none when "
    "the agent is alone, two when it faces a lone player.",
)
