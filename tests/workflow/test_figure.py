import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from milviewer import MilviewerError, evaluate
from milviewer.cli.main import main
from milviewer.workflow.export.figure.panels import PatternPanel
from milviewer.workflow.export.figure.writing import Figure
from milviewer.workflow.export.pattern_crops import Part, Pattern

AWKWARD = ["<b>a & b", "$x^2$ 葉の錆び", "a very long name " * 20 + "ends here"]


def test_the_usual_figure_has_its_words_as_text(own_demo, tmp_path, coarse_figures):
    first, second, *others = sorted(own_demo.iterdir())
    first.rename(own_demo / "a & $b$")
    for folder in others:
        folder.rename(tmp_path / folder.name)
    quick = ["--features", "classic", "--folds", "2", "--set", "clusters=8"]
    assert main(["evaluate", str(own_demo), *quick, "--figure", str(tmp_path / "f.svg")]) == 0
    tree = ElementTree.parse(tmp_path / "f.svg")
    words = [one.text for one in tree.iterfind(".//{*}text")]
    for name in ("a & $b$", second.name):
        assert name in words
        assert sum(one.startswith(f"{name}, ") for one in words) == 2
    assert sum(bool(re.fullmatch("by the model of fold [12]", one)) for one in words) == 4
    assert not re.search(r"cluster \d", " ".join(words))
    assert len(tree.findall(".//{*}image")) >= 2 * 3 * 2 + 4

    picture = min(second.iterdir())
    for data, path, said in (
        (own_demo, tmp_path / "f.pdf", "PNG or SVG"),
        (own_demo, picture.rename(picture.with_suffix(".png")), "lies among the pictures"),
        ([np.eye(2)] * 4, tmp_path / "f.png", "A bag table has no pictures"),
    ):
        with pytest.raises(MilviewerError, match=said):
            evaluate(data, None if data is own_demo else list("abab"), figure=path)


def test_fifteen_classes_with_awkward_names_stay_on_the_page():
    names = [*AWKWARD, *(f"class {number}" for number in range(12))]
    pattern = Pattern([Part(0, [np.zeros((2, 2, 3), np.uint8)])], 0.9, 0.1, 1)
    panel = PatternPanel({name: [pattern] for name in names}, ("soil <i>",), "")
    figure = Figure(tuple(names), panel, None)
    root = ElementTree.fromstring(figure.drawn("svg")[0])
    words = [one.text for one in root.iterfind(".//{*}text")]
    assert {*AWKWARD[:2], "soil <i>", "class 11"} < set(words)
    assert any(re.fullmatch(r".{5,15}….{0,12}here", one) for one in words)
    assert float(root.get("height").removesuffix("pt")) < 240
    rare = replace(panel, classes={names[0]: [pattern]}, cluster_names=("\U00030edd",))
    assert "save the figure as SVG" in replace(figure, patterns=rare).drawn("png", 20)[1]
