"""What a game provides so that people can watch it, play it and ask about it."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from .scene import Scene
from .shapes import Drawing

if TYPE_CHECKING:
    from ..game import View
    from ..tables import Tables


class Presenter(NamedTuple):
    """Functions of `views` get one for each seat whose cards may be shown, and nothing else."""

    scene: Callable[[Sequence["View"]], Scene]
    """The table as it is."""
    result: Callable[[Sequence["View"]], Scene]
    """The deal that has just ended."""
    face: Callable[[str], Drawing]
    """A card's art."""
    colour: Callable[[str], str]
    """A card's colour in a terminal: red, green, yellow, blue, magenta, or empty."""
    wording: Callable[[str, "View"], str]
    """An action in words, verb first, given any seat's view of the table before it."""
    question: Callable[["View"], str]
    """What the seat to act is asked."""
    read_cards: Callable[[str], list[set[str]]]
    """For each card in a typed word, the names that moves may give it. Empty for other words."""
    guide: Callable[[Mapping[str, Any]], str]
    """The rules in brief, under these options."""
    pose: Callable[["Tables", str, str, Mapping[str, Any]], list[str]]
    """Set a table up from seat 0's hand, the cards on view and other facts; list assumptions."""
