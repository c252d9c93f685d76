import pytest


@pytest.fixture
def folder_of(tmp_path):
    """Makes a folder of empty files: scanning opens none."""

    def make(*names):
        root = tmp_path / "images"
        root.mkdir(exist_ok=True)
        for name in names:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).touch()
        return root

    return make


@pytest.fixture
def saved(tmp_path):
    def save(text, name="table.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save
