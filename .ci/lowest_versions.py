"""Print pip constraints that hold each dependency at the lower bound in pyproject.toml.

Torch is left to .ci/lowest-torch.
"""

import re
import tomllib
from itertools import chain
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))[
    "project"
]
for requirement in chain(project["dependencies"], *project["optional-dependencies"].values()):
    bound = re.match(r"([\w-]+)(?:\[.*\])?>=([\w.]+)", requirement)
    if bound and bound[1] != "torch":
        print(f"{bound[1]}=={bound[2]}")
