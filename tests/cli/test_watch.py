import json
import shutil
import signal
import subprocess
import sys
import threading

import pytest


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl+C cannot be sent to one process")
def test_rows_come_at_once_and_ctrl_c_loses_nothing(model_file, small_demo, tmp_path, run):
    first, second = sorted((small_demo / "unlabelled").iterdir())[:2]
    shutil.copy(first, tmp_path / f"a{first.suffix}")
    outputs = ["-o", "answers.csv", "--spots", "spots.csv", "--masks", ".", "--overlays", "why"]
    command = [sys.executable, "-m", "milviewer", "classify", model_file, ".", "--watch", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, *outputs], cwd=tmp_path, **pipes) as process:
        (guard := threading.Timer(60, process.kill)).start()
        try:
            rows = [json.loads(process.stdout.readline())]
            assert (tmp_path / "why/a-evidence.png").exists()
            shutil.copy(second, tmp_path / f"b{first.suffix}")
            rows.append(json.loads(process.stdout.readline()))
        finally:
            process.send_signal(signal.SIGINT)
            rest, said = process.communicate()
            guard.cancel()
    assert (process.returncode, rest, said.splitlines()[-1]) == (0, "", "Stopped after 2 rows.")
    once = map(json.loads, run("classify", model_file, first, second, "--json").splitlines())
    for row, expected in zip(rows, once, strict=True):
        assert row | {"path": ""} == pytest.approx(expected | {"path": ""}, abs=1e-4)
    table = (tmp_path / "answers.csv").read_text("utf-8-sig").splitlines()
    assert [line.split(",")[0] for line in table] == ["path", *(row["path"] for row in rows)]
    spots = (tmp_path / "spots.csv").read_text("utf-8-sig").splitlines()
    assert len(spots) == 1 + sum(row["spots"] for row in rows)
    other = ["--watch", "-o", tmp_path / "spots.csv"]
    assert "has other columns" in run("classify", model_file, tmp_path, *other, status=1)
