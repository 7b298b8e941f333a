"""What Chinchón's players call its cards and moves, in Spanish and English."""

from chinchon_env.spec.words import Words

ANY_JOKER = "joker"
_RANKS = {
    "1": "as ace uno",
    "2": "dos two",
    "3": "tres three",
    "4": "cuatro four",
    "5": "cinco five",
    "6": "seis six",
    "7": "siete seven",
    "8": "ocho eight",
    "9": "nueve nine",
    "10": "sota diez ten jack knave page",
    "11": "caballo once eleven knight horse",
    "12": "rey doce twelve king",
}
_SUITS = {
    "o": "oros|oro|or|o|coins?|golds?",
    "c": "copas|copa|cop|co|c|cups?",
    "e": "espadas|espada|espad|espa|esp|es|e|swords?",
    "b": "bastos|basto|bast|bas|ba|b|clubs?",
}
_MOVES = {
    "draw": "robar robo roba",
    "take": "tomar tomo toma levantar levanto levanta coger cojo agarrar agarro alzar pick",
    "stock": "mazo montón baraja deck",
    "pile": "pozo descartes pila mesa",
    "discard": "descartar descarto descarta tirar tiro tira throw",
    "close": "cortar corto corta corte cerrar cierro cierra cierre chinchón knock",
    "lay": "colocar coloco acomodar acomodo ligar ligo descargar descargo",
    "done": "listo basta fin terminar termino",
}

WORDS = Words(
    _RANKS | _MOVES | {ANY_JOKER: "comodín mono", "": "de del el la los las con al"},
    {
        **{rf"\b([0-9]+) ?(?:de)?(?:{names})\b": rf"\1{suit}" for suit, names in _SUITS.items()},
        r"\b(?:joker|comodin|j) ?([12])\b": r"j\1",
        r"\btake stock\b": "draw stock",
    },
)
