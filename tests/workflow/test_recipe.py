import json
import shlex

import pytest

from milviewer import Progress
from milviewer.cli.main import main
from milviewer.workflow.export.report.recipe import recipe_of
from milviewer.workflow.runs import open_pipeline


@pytest.mark.parametrize("fixed", [False, True])
def test_the_command_repeats_a_run_whose_settings_hold_two_ways_to_split(
    fixed, bag_table, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    (table := tmp_path / "bags.csv").write_text(bag_table.read_text())
    rows = [f"b{bag},{'test' if bag < 9 else 'train'}" for bag in range(60)]
    (splits := tmp_path / "splits.csv").write_text("\n".join(["path,split0", *rows]))
    settings = {"folds": 3, "holdout": 0.5}
    pipeline = open_pipeline(table, settings=settings, splits=splits if fixed else None)
    study = pipeline.evaluated(Progress())
    assert main([*shlex.split(recipe_of(study).command)[1:], "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["folds"] == study.evaluation.fold_scores()
