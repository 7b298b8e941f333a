"""The entry point that saved Gymnasium specs name."""

from .envs.vector import SingleSeatVectorEnv

__all__ = ["SingleSeatVectorEnv"]
