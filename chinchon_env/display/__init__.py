"""Showing any game to people.

A game turns views into a `Scene`, and its cards into drawings. The text, the picture and the
replay page are all made from those two, and never see a game's state.
"""
