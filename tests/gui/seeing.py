"""What a person reads off the window."""

import os

from tests.gui.person import settle

MARKUP = "&lt;" if os.name == "nt" else "<b>"
"""HTML for a file's name, in which Windows allows no angle brackets."""


def tiles(gallery):
    return [gallery.tile(position) for position in range(len(gallery))]


def names_in(gallery):
    """Each tile's tooltip starts with the name of its image."""
    return [tile.hint.split("\n")[0] for tile in tiles(gallery)]


def faded_in(gallery):
    return [position for position, tile in enumerate(tiles(gallery)) if tile.faded]


def classes_in_sight(window):
    """The sidebar's classes, with their counts."""
    listed = window.sidebar.classes
    rows = map(listed.topLevelItem, range(listed.topLevelItemCount()))
    return {row.text(0): row.text(1) for row in rows}


def inspected(window):
    """The heading of the inspector."""
    return window.inspector.name.text()


def overlay_in_sight(window):
    settle(window)
    return window.inspector.picture.overlays.currentText()


def last_edit(window):
    """As the Edit menu names it."""
    return window.commands["undo"].text().removeprefix("Undo").strip()
