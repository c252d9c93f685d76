import base64
import io
import re
import shlex
import shutil
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import Image

from milviewer import Progress
from milviewer.cli.main import main
from milviewer.core.errors import Cancelled
from milviewer.core.phrases import percent, span
from milviewer.vision.maps.class_map import total_area
from milviewer.workflow.export.report.page import write_report
from milviewer.workflow.inputs.edits import Edits
from milviewer.workflow.runs import open_pipeline

MARKUP = '<script>alert("x")</script> & {{ 7*7 }}'


class Page(HTMLParser):
    """What a browser would make of a report."""

    def __init__(self, path):
        super().__init__()
        self.source = path.read_text("utf-8")
        self.tags, self.sections, self._section = [], {"": []}, ""
        self.feed(self.source)

    def handle_starttag(self, tag, attrs):
        self._section = dict(attrs)["id"] if tag == "h2" else self._section
        self.tags.append((self._section, tag, dict(attrs)))

    def handle_data(self, data):
        self.sections.setdefault(self._section, []).append(data)

    def text(self, section):
        return " ".join("".join(self.sections[section]).split())

    def found(self, section, name):
        return [attrs for where, tag, attrs in self.tags if (where, tag) == (section, name)]


def finished(data, labels=None, test=None, edits=None, **settings):
    pipeline = open_pipeline(data, labels, settings=settings, test=test)
    return pipeline.changed(edits=edits or Edits()).completed(Progress())


def report_of(study, folder):
    write_report(study, folder / "report.html", Progress())
    return Page(folder / "report.html")


@pytest.fixture(scope="module")
def study(small_demo, tmp_path_factory):
    """With a separate test folder, which holds a copy, a wrong label and a damaged file."""
    training = shutil.copytree(small_demo, tmp_path_factory.mktemp("secret place") / "pictures")
    test = tmp_path_factory.mktemp("other secret") / "later"
    folders = sorted(one for one in training.iterdir() if one.name != "unlabelled")
    for folder in folders:
        (test / folder.name).mkdir(parents=True)
        for path in sorted(folder.iterdir())[:3]:
            shutil.move(path, test / folder.name)
    shutil.copy(sorted(folders[0].iterdir())[0], test / folders[0].name / "twin.jpg")
    shutil.move(sorted(folders[0].iterdir())[1], test / folders[2].name / "misplaced.jpg")
    (test / folders[0].name / "damaged.png").write_bytes(b"not a picture")
    edits = Edits().rename_class(folders[0].name, MARKUP, [folders[0].name])
    return finished(training, test=test, edits=edits, features="classic", seed=3)


@pytest.fixture(scope="module")
def page(study, tmp_path_factory):
    return report_of(study, tmp_path_factory.mktemp("report"))


def test_it_runs_nothing_and_fetches_nothing(page):
    assert not {tag for _, tag, _ in page.tags} & {"script", "iframe", "object", "form"}
    addresses = [attrs[key] for *_, attrs in page.tags for key in ("src", "href") if key in attrs]
    assert all(address.startswith(("data:", "#")) for address in addresses)
    assert "url(" not in page.source
    assert "://" not in page.source


def test_a_class_name_stays_text_everywhere(page):
    for section in ("data", "scores", "confusion", "patterns", "repeat"):
        assert MARKUP in page.text(section), section


def test_it_names_files_without_their_place(page, study):
    assert "secret" not in page.source
    assert str(study.dataset.source.parent.parent) not in page.source
    assert "later/cat and coffee/damaged.png" in page.text("data")
    assert "later/coins and horse/misplaced.jpg" in page.text("mistakes")
    assert study.dataset.names[study.evaluation.plan.shared[0]] in page.text("split")


def test_it_gives_the_scores_and_the_whole_matrix(page, study):
    evaluation = study.evaluation
    assert evaluation.verdict in page.text("")
    for scores in evaluation.baselines.values():
        assert percent(scores["accuracy"].value, 1) in page.text("scores")
    assert all(one.words in page.text("scores") for one in evaluation.class_scores)
    titles = [cell["title"] for cell in page.found("confusion", "td")]
    counts = [int(title.rpartition(": ")[2].split()[0]) for title in titles]
    assert counts == evaluation.confusion.ravel().tolist()


def test_a_narrow_interval_keeps_its_ends_apart():
    intervals = [(0.912, 0.954), (0.981, 0.996), (0.9980, 0.9991)]
    assert [span(*one) for one in intervals] == ["91 to 95 %", "98.1 to 99.6 %", "99.80 to 99.91 %"]


def test_patterns_and_mistakes_have_real_pictures(page, study):
    assert len(page.found("mistakes", "img")) == 2 * min(12, len(study.evaluation.mistakes())) > 0
    assert len(page.found("patterns", "article")) == 4 * len(study.model.classes)
    for picture in page.found("patterns", "img") + page.found("mistakes", "img"):
        data = base64.b64decode(picture["src"].partition(",")[2])
        assert np.asarray(Image.open(io.BytesIO(data))).std() > 5


def test_it_gives_each_class_its_median_area_and_a_map(page, study):
    name, text = study.model.classes[1], page.text("areas")
    own = np.flatnonzero(study.labelling.labels == 1)
    maps = [study.class_map(image)[1] for image in own]
    assert (
        f"{name}{len(own)} {percent(np.median([total_area(one.spots) for one in maps]), 1)}" in text
    )
    assert len(page.found("areas", "img")) == len(study.model.classes)
    assert "cases" not in page.sections


def test_each_class_shares_out_its_evidence_among_the_families(page, study):
    shares = np.array(re.findall(r"(−?\d+) %", page.text("families")))
    shares = np.where(np.char.startswith(shares, "−"), "0", shares).astype(int)
    table = shares.reshape(len(study.clusters.family_names) + 1, len(study.model.classes))
    assert table.sum(axis=0) == pytest.approx(100, abs=4)
    assert len(page.found("families", "img")) >= len(study.clusters.family_names)


def test_no_objective_curve_rises(page):
    lines = page.found("curves", "polyline")
    assert lines
    for line in lines:
        down = [float(point.split(",")[1]) for point in line["points"].split()]
        assert down == sorted(down)
        assert 0 == down[0] <= down[-1] <= 100


def test_its_command_repeats_the_run(bag_table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(bag_table, "my bags.csv")
    rows = [f"b{n},{('test', 'train')[n % 2]}" for n in range(60)]
    (tmp_path / "halves.csv").write_text("\n".join(["path,split0", *rows]))
    asked = ["--splits", "halves.csv", "--seed", "5", "--set", "clusters=7", "--set", "context=off"]
    assert main(["evaluate", "my bags.csv", *asked, "--report", "one.html"]) == 0
    first = Page(tmp_path / "one.html")
    command = next(text for text in first.sections["repeat"] if text.startswith("milviewer eval"))
    assert main([*shlex.split(command)[1:], "--report", "two.html"]) == 0
    assert Page(tmp_path / "two.html").source == first.source


def test_a_table_that_teaches_nothing_is_called_no_better_than_guessing(tmp_path):
    random = np.random.default_rng(1)
    study = finished(list(random.normal(size=(40, 4, 3))), ["a", "b"] * 20, folds=12)
    page = report_of(study, tmp_path)
    assert "no better than guessing" in page.text("")
    assert len(page.found("mistakes", "svg")) == 12
    assert page.found("patterns", "img")


def test_a_test_table_is_named_without_its_place(bag_table, tmp_path):
    lines = bag_table.read_text().replace(",ash,", ",birch,").splitlines()
    (tmp_path / "later.csv").write_text("\n".join([lines[0], *(f"{x}1" for x in lines[1:40])]))
    page = report_of(finished(bag_table, test=tmp_path / "later.csv"), tmp_path)
    assert "later.csv:b0" in page.text("mistakes")
    assert tmp_path.name not in page.source


def test_pictures_that_have_gone_do_not_cost_the_report(own_demo, tmp_path):
    study = finished(own_demo, features="classic", folds=2)
    shutil.rmtree(own_demo)
    page = report_of(study, tmp_path)
    assert page.found("patterns", "article")
    assert not page.found("patterns", "img")


def test_cancelling_leaves_the_old_report(study, tmp_path):
    (path := tmp_path / "report.html").write_text("old")
    progress = Progress(lambda status: status.stage == "Explaining" and progress.cancel())
    with pytest.raises(Cancelled):
        write_report(study, path, progress)
    assert [one.read_text() for one in tmp_path.iterdir()] == ["old"]
