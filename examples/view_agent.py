"""An agent that reads `view` and answers with an action's name, as a language model would.

It has a `reset` method, so every runner gives it one seat of one game, with that seat's view.
`reply` stands in for the model, with a few rules of thumb: put a call to yours in its place.

python examples/view_agent.py --game sasaki
chinchon eval examples.view_agent:Agent --game sasaki --against random
"""

import argparse
import json
import random
from typing import Any

from chinchon_env import chinchon_v0, sasaki_v0

GAMES = {"chinchon": chinchon_v0, "sasaki": sasaki_v0}
INSTRUCTIONS = "You are playing {}. Each message is what you know. Reply with one move of `legal`."

Message = dict[str, str]


class Agent:
    def __init__(self, env: Any, seed: int) -> None:
        self.instructions = INSTRUCTIONS.format(env.game_name)
        self.random = random.Random(seed)
        self.reset()

    def reset(self) -> None:
        """Begin a new conversation. Runners call this before each episode."""
        self.messages: list[Message] = [{"role": "system", "content": self.instructions}]

    def act(self, obs: dict[str, Any]) -> str:
        legal = obs["view"]["legal"]
        if len(legal) == 1:
            return legal[0]
        self.messages.append({"role": "user", "content": json.dumps(obs["view"])})
        move = reply(self.messages).strip()
        if move not in legal:  # a model may answer anything, and an illegal move stops a run
            move = self.random.choice(legal)
        self.messages.append({"role": "assistant", "content": move})
        return move


def reply(messages: list[Message]) -> str:
    view = json.loads(messages[-1]["content"])
    return chinchon_move(view) if "pile" in view else sasaki_move(view)


def chinchon_move(view: dict[str, Any]) -> str:
    """Keep the cards that go with others, throw the highest of the rest, and close at once."""

    def worth(card: str) -> tuple[int, int]:
        if card in ("1o", "j1", "j2"):
            return 9, 0
        rank, suit = int(card[:-1]), card[-1]
        partners = {f"{rank}{other}" for other in "oceb"} | {f"{rank + i}{suit}" for i in (-1, 1)}
        return len(partners.intersection(view["hand"]) - {card}), -rank

    if view["phase"] == "draw":
        return "draw:discard" if worth(view["pile"][-1])[0] >= 2 else "draw:stock"
    endings = [move for move in view["legal"] if move.startswith(("close:", "lay:"))]
    return endings[0] if endings else f"discard:{min(view['hand'], key=worth)}"


def sasaki_move(view: dict[str, Any]) -> str:
    """Lead the longest combination, answer with the first that will do, and raise no stake."""
    if view["phase"] in ("run", "stop"):
        return "decline"
    return view["legal"][0] if view["to_beat"] else max(view["legal"], key=lambda m: m.count("-"))


def play(game: str, seed: int) -> None:
    """One episode with the agent in every seat; then the first seat's first exchange."""
    env = GAMES[game].env()
    env.reset(seed=seed)
    agents = {name: Agent(env, seed + seat) for seat, name in enumerate(env.agents)}
    while not any(env.terminations.values()):
        name = env.agent_selection
        env.step(env.action_id(agents[name].act({"view": env.view(name)})))
    for message in agents["player_0"].messages[:3]:
        print(f"{message['role']}: {message['content']}")
    print(f"rewards: {env.rewards}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--game", choices=GAMES, default="chinchon")
    parser.add_argument("--seed", type=int, default=0)
    play(**vars(parser.parse_args()))
