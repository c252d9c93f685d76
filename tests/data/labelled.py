from milviewer.core.progress import Progress
from milviewer.data.folders.reading import scan_folder
from milviewer.data.layout_settings import LayoutSettings
from milviewer.data.tables.labels.applying import apply_label_tables


def labelled(folder, *tables, **settings):
    chosen = LayoutSettings(**settings)
    return apply_label_tables(tables, [scan_folder(folder, None, chosen)], chosen, Progress())[0]
