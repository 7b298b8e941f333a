"""Reinforcement-learning environments for the card games Chinchón and Sasaki (44A)."""

from importlib.metadata import version

from . import chinchon_v0, sasaki_v0, text
from .agents.baseline import make_agent
from .agents.protocol import Agent
from .custom.checking import check_game
from .custom.registration import register_game
from .envs.determinization import determinize
from .envs.registration import register_games
from .errors import AgentError, IllegalActionError

__version__ = version("chinchon-env")
__all__ = [
    "Agent",
    "AgentError",
    "IllegalActionError",
    "check_game",
    "chinchon_v0",
    "determinize",
    "make_agent",
    "register_game",
    "sasaki_v0",
    "text",
]

register_games()
