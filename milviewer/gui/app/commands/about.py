"""What the Help menu has to read."""

from collections.abc import Iterable
from html import escape

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QWidget

from milviewer import __version__
from milviewer.gui.widgets.dialogs import show_reading

METHOD = """
<h3>How milviewer learns</h3>
<p>You only say which class a picture is. The pages follow the steps, from left to right.</p>
<p><b>Images.</b> Each picture is cut into <i>regions</i>, and numbers describe each region.
To the learner a picture is a <i>bag</i>, and its regions are the bag's <i>instances</i>.</p>
<p><b>Clusters.</b> Regions that are alike, from all classes, form a <i>cluster</i>,
and alike clusters a <i>family</i>.</p>
<p><b>Patterns.</b> Clusters that often occur together in one class's pictures are a
<i>pattern</i> of that class. Its <i>support</i> is the share of pictures that have it.</p>
<p><b>Prototypes.</b> For each cluster in a pattern, a <i>prototype</i> moves until it is as close
as it can be to one region in each picture of the class.</p>
<p><b>Results.</b> A picture's distances to all the patterns decide its class. Scores come only
from pictures that the model did not learn from.</p>
<p><b>Classify.</b> Each region's share of a class's score is its <i>evidence</i>: for the class,
or against it.</p>
"""
ABOUT = f"""
<h3>milviewer {__version__}</h3>
<p>Learns image classes from folders, and shows which regions made it decide.
No picture leaves your computer.</p>
<p>The method is after Cheng, Hua and Yu, “An automatic feature generation approach to multiple
instance learning and its applications to image databases”, 2010.</p>
<p>MIT licence. It uses Qt through PySide6 (LGPL), and Meta's DINOv2-small (Apache-2.0).</p>
"""


def show_shortcuts(parent: QWidget, actions: Iterable[QAction]) -> None:
    native = QKeySequence.SequenceFormat.NativeText
    rows = "".join(
        f"<tr><td><b>{escape(action.shortcut().toString(native))}</b></td>"
        f"<td>{escape(action.iconText())}</td><td>{escape(action.statusTip())}</td></tr>"
        for action in actions
        if not action.shortcut().isEmpty()
    )
    show_reading(parent, "Keyboard shortcuts", f"<table cellpadding=4>{rows}</table>")
