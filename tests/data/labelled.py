from milviewer.core.progress import Progress
from milviewer.data.folders import scan_folder
from milviewer.data.label_tables import apply_label_table


def labelled(folder, table):
    return apply_label_table(table, [scan_folder(folder)], Progress())[0]
