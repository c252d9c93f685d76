import pytest

from milviewer.cli.main import main


@pytest.fixture
def run(capsys):
    def run(*arguments, status=0):
        code = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert code == status, err
        if status:
            assert (out, err.count("\n")) == ("", 1)
        return err if status else out

    return run


@pytest.fixture(scope="module")
def model_file(small_demo, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "demo.milmodel"
    assert main(["train", str(small_demo), "-o", str(path), "--features", "classic"]) == 0
    return path
