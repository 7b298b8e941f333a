"""How Sasaki is shown to people."""

from chinchon_env.display.presenter import Presenter

from ..cards import FACE_NAMES, NAMES
from ..words import WORDS
from . import account, picture, position, scene, table, text

PRESENTER = Presenter(
    scene=scene.scene,
    result=scene.scene,
    face=picture.face,
    colour=text.colour,
    wording=text.wording,
    question=text.question,
    read_cards=text.read_cards,
    words=WORDS,
    guide=text.guide,
    account=account.account,
    notation=account.NOTATION,
    pose=position.pose,
    cards=(*NAMES, *FACE_NAMES),
    arrangements=table.arrangements,
    notes=table.notes,
    offers=table.offers,
)
