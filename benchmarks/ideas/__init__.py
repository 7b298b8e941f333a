"""Ideas for the recipe, each as a user would write it. `--import benchmarks.ideas` has them all."""

from . import action_critic, averaged, distilled, history  # noqa: F401
