"""From each earlier version of a stored file to the present one, in memory."""

import re
from contextlib import suppress
from typing import Any

from chinchon_env.errors import plain
from chinchon_env.spec.fields import table_as_written
from chinchon_env.spec.registry import find_game

from .seeds import EVALUATION, EVERY_SEED

_NETWORKS_OF_CONFIG_1 = (
    *("mlp", "recurrent", "attention"),
    *("card_scorer", "lookahead_scorer", "move_scorer", "gated_scorer"),
)
_PRETRAINED = re.compile(r"(builtin:)?pretrained(\+[^/\\]*)?", re.IGNORECASE)
_PRETRAINED_1 = {
    "chinchon": "13bd34ce02d7523a5d877757afc42611ddada46c813020844f7573dd722c0d27",
    "sasaki": "5a056f249e4d78099c1a61bae4beda3134081bb90a09f44ecf136dc6c34829c9",
}
_MOST_DEALS_SCORED = 2**34
PRETRAINED_OF_SWEEP_1 = {"chinchon": 2, "sasaki": 2}
"""Version 1 of a sweep's plan did not say which generation `pretrained` stood for."""


def config_1_to_2(settings: dict[str, Any]) -> None:
    """No network read the rules, the widths did not reach a user's, and a table's preset kept the
    other `rules`."""
    settings.setdefault("reads_rules", False)
    if plain(str(settings.get("network", "mlp"))) not in _NETWORKS_OF_CONFIG_1:
        settings |= {"width": 0, "move_width": 0}
    with suppress(AttributeError, LookupError, TypeError):  # a mistake, which `Config` will name
        presets = find_game(settings.get("game", "chinchon")).options.presets
        tables = [table_as_written(table) for table in settings["tables"]]
        if settings["rules"]:
            settings["tables"] = [
                {**presets[table.pop("preset")], **table} if "preset" in table else table
                for table in tables
            ]


def checkpoint_1_to_2(header: dict[str, Any], tensors: dict[str, Any]) -> None:
    """It had the value's unit among the weights, one optimiser, and past selves as flat rows. It
    noted no hashes, and its `pretrained` is now `pretrained-1`."""
    config = header["config"]
    agents = filter(_PRETRAINED.fullmatch, [*config["opponents"], config["monitor"]])
    header["inputs"] = dict.fromkeys(agents, _PRETRAINED_1.get(config["game"]))
    header["value_unit"] = float(tensors.pop("network.value_unit"))
    if (pool := tensors.pop("resume.pool", None)) is None:
        return
    moved = {f"past.{place}.flat": weights for place, weights in enumerate(pool)}
    moved["past.born"] = pool.long().new_full([len(pool)], header["updates"])
    moved["algorithm.model.memories"] = pool.new_zeros(0)
    for name in ("mean", "square", "count"):
        moved[f"algorithm._optimisers.0.{name}"] = tensors.pop(f"resume.optimiser.{name}")
    tensors |= {f"resume.{name}": tensor for name, tensor in moved.items()}


def checkpoint_2_to_3(header: dict[str, Any], tensors: dict[str, Any]) -> None:
    """It did not say how it plays, nor which deals it had learnt from. If it, or its `init`, could
    have learnt from records, then that may be any deal that its release ever scored."""
    algorithm, init = (header["config"].get(key, "") for key in ("algorithm", "init"))
    header["plays"] = "sample" if algorithm in ("mmd", "nfsp") else "best"
    is_shipped = re.fullmatch("(builtin:)?pretrained(-1)?", plain(init))
    may_have = algorithm == "bc" or (header["format"] == 2 and init and not is_shipped)
    header["learnt"] = {EVERY_SEED: EVALUATION + _MOST_DEALS_SCORED} if may_have else {}


CHECKPOINT_STEPS = (checkpoint_1_to_2, checkpoint_2_to_3)
