"""Ideas for the recipe, each as a user would write it. `--import benchmarks.ideas` has them all."""

from . import averaged, distilled, history  # noqa: F401
