"""Reinforcement-learning environments for the card games Chinchón and Sasaki (44A)."""

from importlib.metadata import version

from . import chinchon_v0, sasaki_v0
from .agents import Agent, make_agent
from .errors import AgentError, IllegalActionError
from .registration import register_games

__version__ = version("chinchon-env")
__all__ = ["Agent", "AgentError", "IllegalActionError", "chinchon_v0", "make_agent", "sasaki_v0"]

register_games()
