"""Every command of the window, as one table. It feeds the menus, shortcuts, tooltips and help."""

from collections.abc import Callable
from dataclasses import dataclass

from milviewer.gui.app.commands import about, file_prompts, prompts
from milviewer.gui.app.commands.figure_dialog import export_figure
from milviewer.gui.app.commands.prompts import export
from milviewer.gui.app.theme import MODES
from milviewer.gui.app.workspace import Workspace
from milviewer.gui.inspector.picture.large_viewer import LargeViewer
from milviewer.gui.state import corrections
from milviewer.gui.state.selection import Overlay
from milviewer.gui.widgets.dialogs import show_reading
from milviewer.gui.widgets.navigation import ZOOM_STEP
from milviewer.gui.widgets.plots.plot_files import SavePlot
from milviewer.workflow.pipeline.stages import Prepared, Trained

PAGES = ("Images", "Clusters", "Patterns", "Prototypes", "Results", "Classify")


@dataclass(frozen=True)
class Command:
    key: str
    text: str
    shortcut: str
    hint: str
    run: Callable[[Workspace], object]
    enabled: Callable[[Workspace], object] = lambda window: True
    checked: Callable[[Workspace], bool] | None = None
    yields: bool = False
    """Its key goes to the focused control first, and only then to the window."""


@dataclass(frozen=True)
class Menu:
    """None is a separator. A menu with a ``key`` is filled as it opens."""

    title: str
    items: tuple["Command | Menu | None", ...] = ()
    key: str = ""


def _data(window: Workspace) -> bool:
    return window.session.training.study is not None


def _images(window: Workspace) -> bool:
    return _data(window) and window.session.kind.has_pictures


def _anything(window: Workspace) -> bool:
    return _data(window) or window.session.model is not None


def _regions(window: Workspace) -> object:
    return window.session.training.reached(Prepared) and not window.session.training.provisional


def _model(window: Workspace) -> object:
    return window.session.training.reached(Trained)


def _final_model(window: Workspace) -> object:
    return _regions(window) and _model(window)


def _results(window: Workspace) -> object:
    return window.session.training.completed


def _has_figure(window: Workspace) -> object:
    new, session = window.session.selection.current.classification, window.session
    return (_results(window) and _images(window)) or (
        session.document.loaded_model and new and new.files and new.problem is None
    )


def _marked(window: Workspace) -> bool:
    return _data(window) and bool(window.session.selection.current.marked)


def _added(window: Workspace) -> list[str]:
    return corrections.added_among(window.session, window.images.chosen_images())


def _lost(window: Workspace) -> list[str]:
    return corrections.added_and_lost(window.session)


def _has_marks(window: Workspace) -> object:
    return window.session.document.edits.marks


def _cluster(window: Workspace) -> bool:
    return window.session.selection.current.cluster is not None


def _plots(window: Workspace) -> object:
    return _regions(window) and window.tabs.currentWidget().findChild(SavePlot)


def _uses(role: str) -> Callable[[Workspace], object]:
    return lambda window: (
        window.session.training.study and getattr(window.session.training.study.source, role)
    )


def _replay(window: Workspace) -> object:
    return _model(window) and window.prototypes.isVisible() and not _large(window)


def _large(window: Workspace) -> bool:
    return _anything(window) and window.panes.is_large


def _viewing(key: str, text: str, shortcut: str, run: Callable[[LargeViewer], object]) -> Command:
    return Command(key, text, shortcut, "In the large viewer", lambda w: run(w.panes.large), _large)


def _export(key: str, text: str, hint: str, enabled: Callable[[Workspace], object]) -> Command:
    shortcut = "Ctrl+E" if key == "report" else ""
    return Command(key, text, shortcut, hint, lambda w: export(w, w.session, key), enabled)


def _page(number: int, title: str) -> Command:
    hint = f"Go to the {title} page"
    return Command(title, title, f"Ctrl+{number}", hint, lambda w: w.show_page(title), _anything)


def _overlay(number: int, overlay: Overlay) -> Command:
    return Command(
        f"overlay_{overlay.name.lower()}",
        overlay.value,
        f"Alt+{number}",
        "Choose what is drawn on the selected image",
        lambda w: w.session.selection.select(overlay=overlay),
        _anything,
        lambda w: w.session.selection.current.overlay is overlay,
    )


def _theme(mode: str) -> Command:
    return Command(
        mode,
        mode.capitalize(),
        "",
        "Choose the window's colours",
        lambda w: w.choose_theme(mode),
        checked=lambda w: w.session.theme.mode == mode,
    )


# fmt: off
MENUS = (
    Menu("&File", (
        Command("open_folder", "Open folder…", "Ctrl+O",
                "Open a folder that holds a folder of pictures for each class",
                file_prompts.choose_folder),
        Command("open_file", "Open project, model or table…", "Ctrl+Shift+O",
                "Open saved work, a saved model, or a table of bags",
                file_prompts.choose_file),
        Menu("Open recent", key="recent"),
        None,
        Command("label_table", "Use a table of labels…", "",
                "Take the classes from a table of file name, label and optional group",
                file_prompts.choose_labels, _images),
        Command("no_label_table", "Stop using the table", "",
                "Take the classes from the folders again. Your edits stay",
                lambda w: w.files.reload(labels=None), _uses("labels")),
        Command("marks_table", "Add marks from a table…", "",
                "Read clicks to learn from: path, x, y and kind",
                lambda w: prompts.add_marks(w, w.session), _images),
        Command("reload", "Look for new images", "F5",
                "Read the data again. Your edits stay",
                lambda w: w.files.reload(), _data),
        None,
        Command("save", "Save project", "Ctrl+S",
                "Keep your edits, settings, model and results in one file",
                lambda w: w.files.save(), _data),
        Command("save_as", "Save project as…", "Ctrl+Shift+S",
                "Save the project under another name",
                lambda w: w.files.save(ask_where=True), _data),
        Command("save_model", "Save model…", "Ctrl+Shift+M",
                "Save the model alone, to classify with or to pass on",
                file_prompts.save_model, _final_model),
        Menu("Export", (
            _export("report", "Report…", "One HTML page to send to a colleague", _results),
            Command("figure", "Figure…", "Ctrl+Shift+E",
                    "Top patterns and explained pictures, as PNG or SVG for a paper",
                    export_figure, _has_figure),
            _export("predictions", "Predictions…", "Each image's prediction, as CSV", _results),
            _export("areas", "Areas…", "Each image's estimated area and spots, as CSV",
                    lambda w: _final_model(w) and _images(w)),
            _export("marks", "Marks…", "Your marks, as CSV", _has_marks),
            _export("labels", "Corrected labels…", "The labels with your edits, as CSV", _data),
            _export("patterns", "Patterns…", "Each pattern's support and weight, as CSV",
                    _final_model),
            _export("features", "Image × pattern features…", "Every distance, as CSV",
                    _final_model),
            _export("bags", "Bags…", "The regions' vectors, for other tools", _regions),
            None,
            Command("plot", "Plot as PNG or SVG…", "",
                    "Save a plot of this page; a right click on any plot does the same",
                    lambda w: prompts.save_plot(w, w.session), _plots),
            Command("gif", "Replay as GIF…", "", "Save the replay on the Prototypes page",
                    lambda w: w.prototypes.player.export_gif(), _replay),
            Command("answers", "Classified images…", "", "All answers of Classify, as CSV",
                    lambda w: w.classify.export_answers(), lambda w: w.classify.isVisible()),
        )),
        None,
        Command("cache", "Cache…", "", "See how large the cache of regions is, or clear it",
                lambda w: prompts.show_cache(w, w.session)),
        Command("close", "Close", "Ctrl+W", "Go back to the start",
                lambda w: w.files.close_dataset(), _anything),
        Command("quit", "Quit", "Ctrl+Q", "Close the window", lambda w: w.close()),
    )),
    Menu("&Edit", (
        Command("undo", "Undo", "Ctrl+Z", "Take back the last correction",
                lambda w: w.session.document.undo(), lambda w: w.session.document.undo_steps),
        Command("redo", "Redo", "Ctrl+Shift+Z", "Make the undone correction again",
                lambda w: w.session.document.redo(), lambda w: w.session.document.redo_steps),
        None,
        Menu("Change class to", key="classes"),
        Command("exclude", "Exclude or include", "Del",
                "Leave the selected images out of learning and testing, or take them back",
                lambda w: corrections.toggle_excluded(w.session, w.images.chosen_images()),
                _marked),
        Command("remove_added", "Remove added images", "",
                "Take the selected images that you added on Classify out again. Their files stay",
                lambda w: corrections.remove_added(w.session, _added(w)), _added),
        Command("remove_lost", "Remove missing added images", "",
                "Stop looking for the added images whose files have gone or changed",
                lambda w: corrections.remove_added(w.session, _lost(w)), _lost),
        Command("accept", "Accept predictions", "Ctrl+Shift+A",
                "Give the selected images the classes that were predicted for them",
                lambda w: corrections.accept_predictions(w.session, w.images.chosen_images()),
                lambda w: _marked(w) and _final_model(w)),
        None,
        Command("new_class", "New class…", "Ctrl+N", "Add a class, to move images into",
                lambda w: prompts.add_class(w, w.session), _data),
        Menu("Rename or merge class", key="rename"),
        None,
        Command("name_cluster", "Name the cluster…", "Ctrl+L",
                "Give the selected cluster a name of your own",
                lambda w: prompts.name_cluster(w, w.session), _cluster),
        Command("ignore", "Ignore the selected clusters", "",
                "Learn as if the selected family or clusters were not in the pictures",
                lambda w: corrections.ignore_clusters(w.session, w.clusters.chosen_clusters()),
                lambda w: w.clusters.chosen_clusters()),
        Command("look_only", "Look only at the selected clusters", "",
                "Ignore all but the selected family or clusters",
                lambda w: corrections.look_only_at(w.session, w.clusters.chosen_clusters()),
                lambda w: w.clusters.chosen_clusters()),
        Command("show_marks", "Show the images with marks", "", "List them on the Images page",
                lambda w: corrections.show_marked_pictures(w.session), _has_marks),
        Command("clear_marks", "Remove all marks", "", "Learn from the classes alone",
                lambda w: corrections.unmark(w.session, w.session.document.edits.marks),
                _has_marks),
        Command("switch_off", "Switch off the pattern", "", "Learn without the selected pattern",
                lambda w: corrections.switch_off_pattern(
                    w.session, w.session.selection.current.pattern or 0),
                lambda w: _model(w) and w.session.selection.current.pattern is not None),
    )),
    Menu("&View", (
        *(_page(number, title) for number, title in enumerate(PAGES, 1)),
        None,
        Command("large", "Large viewer", "Space", "Fill the page with the picture, or go back",
                lambda w: w.panes.go_back() if _large(w) else w.panes.enlarge(),
                lambda w: _large(w) or w.session.selection.current.has_picture,
                _large, yields=True),
        Menu("In the large viewer", (
            _viewing("previous", "Previous picture", "Left", lambda large: large.step(-1)),
            _viewing("next", "Next picture", "Right", lambda large: large.step(1)),
            _viewing("flick", "Overlay off or on", "O", lambda large: large.flick()),
            _viewing("zoom_in", "Zoom in", "+", lambda large: large.viewer.zoom(ZOOM_STEP)),
            _viewing("zoom_out", "Zoom out", "-", lambda large: large.viewer.zoom(1 / ZOOM_STEP)),
            _viewing("fit", "Fit the picture", "0", lambda large: large.viewer.zoom(0)),
            _viewing("pixels", "Actual pixels", "1", lambda large: large.viewer.zoom_to_pixels()),
        )),
        Command("escape", "Go back, or cancel", "Esc",
                "Leave the large viewer; outside it, stop the running job",
                lambda w: w.panes.go_back() if _large(w) else w.session.jobs.cancel_shown(),
                lambda w: _large(w) or w.session.jobs.status),
        None,
        Menu("Overlay", tuple(_overlay(n, overlay) for n, overlay in enumerate(Overlay, 1))),
        Menu("Theme", tuple(map(_theme, MODES))),
        Command("settings", "Settings", "Ctrl+,", "Show or hide the settings",
                lambda w: w.panes.toggle_settings(), _data),
        Command("inspector", "Inspector", "Ctrl+B", "Show or hide the picture and its explanation",
                lambda w: w.panes.toggle_inspector(), lambda w: _anything(w) and not _large(w),
                lambda w: _anything(w) and w.panes.has_inspector),
        None,
        Command("play", "Play or pause the replay", "K", "On the Prototypes page",
                lambda w: w.prototypes.player.transport.toggle_playing(), _replay),
        Command("step_back", "Step back", "J", "Go half a step back in the replay",
                lambda w: w.prototypes.player.transport.step(-1), _replay),
        Command("step", "Step forward", "L", "Go half a step on in the replay",
                lambda w: w.prototypes.player.transport.step(1), _replay),
    )),
    Menu("&Learn", (
        Command("train", "Train and evaluate", "Ctrl+T",
                "Learn with the present settings, and test on images that were kept aside",
                lambda w: w.session.document.apply_draft(), _data),
        Command("cancel", "Cancel", "", "Stop the running job. Earlier results stay",
                lambda w: w.session.jobs.cancel_shown(), lambda w: w.session.jobs.status),
        Command("test_data", "Test on separate data…", "",
                "Score the model on a second folder or table, instead of cross-validating",
                file_prompts.choose_test, _data),
        Command("no_test_data", "Stop testing on separate data", "", "Cross-validate again",
                lambda w: w.files.reload(test=None), _uses("test")),
        None,
        Command("classify", "Classify images…", "Ctrl+I", "Choose new images to classify",
                lambda w: w.choose_images(), _anything),
        Command("watch", "Watch a folder…", "", "Classify pictures as they arrive in a folder",
                lambda w: w.classify.choose_watched(), lambda w: w.classify.can_watch),
        Command("paste", "Classify the clipboard", "Ctrl+V", "Classify a copied image or file",
                lambda w: w.paste(), _anything),
    )),
    Menu("&Help", (
        Command("demo", "Try the demo", "", "Open a small set of pictures to explore",
                lambda w: w.files.open_demo()),
        Command("teaching", "A 2-D example for teaching", "",
                "Open a few bags of points, in which what looks nearest is nearest",
                lambda w: w.files.open_teaching_set()),
        None,
        Command("method", "How it works", "F1", "The method and its words, in brief",
                lambda w: show_reading(w, "How it works", about.METHOD)),
        Command("shortcuts", "Keyboard shortcuts", "Ctrl+/", "List every shortcut",
                lambda w: about.show_shortcuts(w, w.commands.values())),
        Command("about", "About milviewer", "", "The version and the credits",
                lambda w: show_reading(w, "About milviewer", about.ABOUT)),
    )),
)
# fmt: on
