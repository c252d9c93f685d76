from milviewer.core.progress import Progress
from milviewer.data.folders.reading import scan_folder
from milviewer.data.tables.label_tables import apply_label_table


def labelled(folder, table):
    return apply_label_table(table, [scan_folder(folder)], Progress())[0]
