import os

from milviewer.core.files import replacing


def test_the_next_save_removes_what_a_kill_left(saved, killed_midway):
    script = """
from milviewer.core.files import replacing
with replacing(target) as file:
    file.write(b"half"), file.flush(), midway()
"""
    killed_midway(script, path := saved("old"))
    if os.name == "nt":
        os.utime(next(path.parent.glob(".*.part")), (0, 0))
    saved("the user's own", ".milviewer-notes.part")
    with replacing(path.with_name("other.csv")) as file:
        file.write(b"new")
    left = {entry.name for entry in path.parent.iterdir()}
    assert left == {"table.csv", "other.csv", ".milviewer-notes.part"}


def test_a_save_spares_another_that_is_under_way(tmp_path):
    with replacing(tmp_path / "slow") as slow:
        slow.write(b"slow")
        with replacing(tmp_path / "quick") as quick:
            quick.write(b"quick")
    assert [entry.read_text() for entry in sorted(tmp_path.iterdir())] == ["quick", "slow"]
