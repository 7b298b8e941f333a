"""Write docs/reference.md from the docstrings of the public names: `python docs/reference.py`."""

import inspect
import re
from collections.abc import Iterator
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

PAGE = Path(__file__).with_name("reference.md")
MODULES = (
    *("chinchon_env", "chinchon_env.chinchon_v0", "chinchon_env.sasaki_v0", "chinchon_env.records"),
    *("chinchon_env.text", "chinchon_env.custom", "chinchon_env.openspiel"),
    *("chinchon_training", "chinchon_training.export", "chinchon_training.adapters"),
)
RETURNED = (
    "chinchon_env.spec.info.GameInfo",
    "chinchon_env.envs.one_game.OneGame",
    "chinchon_env.envs.aec.CardGameEnv",
    "chinchon_env.envs.tables.AllSeats",
    "chinchon_env.envs.parallel.ParallelGameEnv",
    "chinchon_env.envs.batch.BaseBatch",
    "chinchon_env.envs.batch.Batch",
    "chinchon_env.envs.batch.Step",
    "chinchon_env.envs.parallel_batch.ParallelBatch",
    "chinchon_env.envs.parallel_batch.ParallelStep",
    "chinchon_env.envs.single_seat.Seat",
    "chinchon_env.envs.single_seat.SingleSeatEnv",
    "chinchon_env.envs.vector.SingleSeatVectorEnv",
    "chinchon_training.policy.BasePolicy",
    "chinchon_training.policy.Policy",
    "chinchon_training.belief.belief.Belief",
    "chinchon_training.learning.rollout.Rollout",
    "chinchon_training.networks.decisions.Decisions",
    "chinchon_training.networks.decisions.LegalPolicy",
)
"""Classes that users are handed, and need not import."""
_FOR_THE_TRAINER = {
    *("make_optimisers", "begin_update", "end_update", "as_noted", "parts", "close_extras"),
    *("moves_of", "of_masks", "real", "played", "stored_inputs", "spans", "gathered", "holding"),
}
_NEVER_CALLED = {
    "AllSeats",
    "BasePolicy",
    "GameInfo",
    "Seat",
    "CardGameEnv",
    "ParallelGameEnv",
}  # or only as their base is
_BASES = ("GameInfo", "OneGame", "Seat", "AllSeats", "BaseBatch")
_INTRODUCTION = """# Reference

Generated from the docstrings by `python docs/reference.py`. `n` is a number of games or decisions,
`size` the length of an observation, and `actions` the number of actions.
"""


def public_things() -> Iterator[tuple[str, str, Any]]:
    """(section, name, thing), where a class is followed by its own members."""
    things = [
        (module, name, getattr(import_module(module), name))
        for module in MODULES
        for name in import_module(module).__all__
    ]
    for module, _, name in (path.rpartition(".") for path in RETURNED):
        things.append(("What they return", name, getattr(import_module(module), name)))
    for section, name, thing in things:
        if not inspect.ismodule(thing):
            yield section, name, thing
        for member, value in vars(thing).items() if inspect.isclass(thing) else ():
            is_code = inspect.isfunction(value) or isinstance(
                value, property | cached_property | classmethod
            )
            if is_code and not member.startswith("_") and member not in _FOR_THE_TRAINER:
                yield section, f"{name}.{member}", getattr(thing, member)


def arguments_of(thing: Any) -> list[inspect.Parameter] | None:
    """None for what is not called."""
    if inspect.isclass(thing) and (
        issubclass(thing, Exception) or getattr(thing, "_is_protocol", False)
    ):
        return None
    if not callable(thing) or (inspect.isclass(thing) and thing.__name__ in _NEVER_CALLED):
        return None
    return [p for p in inspect.signature(thing).parameters.values() if p.name != "self"]


def own_doc(thing: Any) -> str:
    return inspect.cleandoc(thing.__doc__ or "")


def _signature(name: str, thing: Any) -> str:
    bases = [base.__name__ for base in getattr(thing, "__bases__", ())]
    if bases := [base for base in bases if base in _BASES]:
        return f"class {name}({', '.join(bases)})"
    if (arguments := arguments_of(thing)) is None:
        return name
    bare = [argument.replace(annotation=argument.empty) for argument in arguments]
    return name + re.sub(r"=<[^>]*>", "=...", str(inspect.Signature(bare)))


def _markdown(doc: str) -> str:
    """Google's sections, as lists."""

    def section(found: re.Match) -> str:
        entries = re.split(r"\n    (?=\S)", found[2])[1:]
        texts = [" ".join(entry.split()) for entry in entries]
        if found[1] == "Returns":
            return f"**Returns:** {' '.join(texts)}"
        return "\n".join(
            [f"**{found[1]}**\n", *(re.sub(r"^([\w*, ]+):", r"- `\1`:", t) for t in texts)]
        )

    return re.sub(r"(?m)^(Args|Attributes|Returns|Raises):((?:\n    .*)+)", section, doc)


def page() -> str:
    parts, latest = [_INTRODUCTION], None
    for section, name, thing in public_things():
        if section != latest:
            parts.append(f"## {(latest := section)}\n")
        heading = (
            f"**`{_signature(name, thing)}`**"
            if "." in name
            else f"### {name}\n\n`{_signature(name, thing)}`"
        )
        parts.append(f"{heading}\n\n{_markdown(own_doc(thing))}\n")
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
