"""The docs' examples run, and their links and tables fit the product."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from milviewer.cli.main import main
from milviewer.workflow.settings import OPTIONS

ROOT = Path(__file__).parents[1]


def examples(page, language):
    blocks = re.findall(
        rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S
    )
    assert blocks
    return blocks


def test_the_command_line_examples_run(tmp_path, monkeypatch, shrink_demo):
    shrink_demo(40)
    monkeypatch.chdir(tmp_path)
    for line in "".join(examples("commands.md", "sh")).splitlines():
        assert main(shlex.split(line)[1:]) == 0, line
    assert len(list(Path("evidence").iterdir())) == len(list(Path("pictures/unlabelled").iterdir()))


def test_the_python_examples_run(small_demo, bag_table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(small_demo, "pictures")
    shutil.copy(bag_table, "bags.csv")
    names = {}
    for block in examples("python.md", "python"):
        exec(block, names)
    assert names["heat"].shape == names["why"].regions.shape


def test_the_table_of_settings_has_each_with_its_default():
    table = (ROOT / "docs" / "commands.md").read_text("utf-8").partition("## Settings")[2]
    listed = dict(re.findall(r"^\| `(\w+)` \| `(.+?)` \|", table, re.M))
    defaults = {key: str(option.default).lower() for key, option in OPTIONS.items()}
    assert listed == {key: was.replace("none", OPTIONS[key].unset) for key, was in defaults.items()}


@pytest.mark.parametrize(
    "page", [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
    ):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
