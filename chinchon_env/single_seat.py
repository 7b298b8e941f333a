"""The entry point that saved Gymnasium specs name."""

from .envs.single_seat import SingleSeatEnv

__all__ = ["SingleSeatEnv"]
