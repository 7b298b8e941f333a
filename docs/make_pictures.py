"""Make the README's pictures: python docs/make_pictures.py [FOLDER]"""

import sys
from pathlib import Path

from PIL import Image

from chinchon_env import chinchon_v0, sasaki_v0
from chinchon_env.envs.aec import CardGameEnv

CHINCHON = {
    "hands": ["10e 11e 12e 3c 3b 1o 7o", "4b 5b 6b 2o 2c 10o 12c", "7c 7e 1e 4o 5o 11b 10c"],
    "pile": "12o 7b",
    "draws": "2b 6c",
    "first": 1,
    "scores": [34, 61, 47],
}
SASAKI = {
    "hands": [
        "4C 4D 7S 9H 10D JS JD QH KC KH AS AD",
        "3H 4S 5D 6C 7H 8S 8D 9C JC QC QS AC",
        "3C 3S 5C 5S 6H 6D 7C 8C 10S JH KS AH",
        "3D 4H 5H 6S 7D 8H 9S 9D 10H 10C QD KD",
    ]
}


def picture(env: CardGameEnv, deal: dict, moves: str) -> Image.Image:
    env.reset(seed=0, options={"deal": deal})
    for move in moves.split():
        env.step(env.action_id(move))
    return Image.fromarray(env.render())


def main(folder: Path) -> None:
    chinchon = chinchon_v0.env(num_players=3, render_mode="rgb_array")
    moves = "draw:discard discard:12c draw:stock discard:11b draw:stock"
    picture(chinchon, CHINCHON, moves).save(folder / "chinchon.png", optimize=True)

    sasaki = sasaki_v0.env(render_mode="rgb_array", render_seat=0)
    moves = "decline decline play:3-4-5-6-7 pass play:6-7-8-9-10r"
    picture(sasaki, SASAKI, moves).save(folder / "sasaki.png", optimize=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent / "images")
