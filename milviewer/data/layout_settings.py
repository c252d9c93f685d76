"""The settings that overrule guesses about a folder's or a table's layout."""

from dataclasses import dataclass

from milviewer.core.options import Checked, option, options_of


@dataclass(frozen=True)
class LayoutSettings(Checked):
    bag: str = option(
        "picture",
        str,
        "One answer for",
        "With groups, such as a folder for each plant, a group's pictures can be one case: it has "
        "one class, which only some of them need show.",
        choices=(("picture", "Each picture"), ("group", "Each group of pictures")),
    )
    find_masks: bool = option(
        True,
        bool,
        "Set masks aside",
        "Recognises the masks that come with pictures, and does not learn from them.",
    )
    find_labels: bool = option(
        True,
        bool,
        "Find label tables",
        "Uses a table such as _classes.csv or metadata.csv that lies among the pictures.",
    )
    folder_conventions: bool = option(
        True,
        bool,
        "Folder conventions",
        "Makes no class of folders such as no_label, or of a copy of the set inside itself.",
    )
    channel_files: bool = option(
        True,
        bool,
        "Join channel files",
        "Reads grey files such as a_w1.tif and a_w2.tif as the channels of one picture.",
    )
    table_conventions: bool = option(
        True,
        bool,
        "Table conventions",
        "Knows what tools put in tables: upload prefixes, folder columns, object numbers.",
    )
    combine_labels: bool = option(
        False,
        bool,
        "Combine labels",
        "Where a table gives a picture several labels, makes a class of each combination.",
    )

    @property
    def by_case(self) -> bool:
        return self.bag == "group"


DEFAULT_LAYOUT = LayoutSettings()


def overrule(key: str) -> str:
    """How to change a setting from its default, in the window and on the command line."""
    described = options_of(LayoutSettings)[key]
    switch, value = ("off", "false") if described.default else ("on", "true")
    return f"turn {switch} “{described.label}” (--set {key}={value})"
