import errno
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tifffile
from distributed import Client, LocalCluster
from PIL import Image

from milviewer import Progress, train
from milviewer.core.errors import Cancelled, MilviewerError
from milviewer.workflow.pipeline.workers import Workers
from milviewer.workflow.runs import open_pipeline


class Counting(ThreadPoolExecutor):
    submitted = 0

    def submit(self, *arguments):
        self.submitted += 1
        return super().submit(*arguments)


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MILVIEWER_CACHE", str(tmp_path / "cache"))


def extracted(folder, executor=None, progress=None):
    pipeline = open_pipeline(folder, settings={"features": "classic"})
    return pipeline.prepared(progress or Progress(), Workers(executor=executor))


def count_extracted(folder):
    with Counting(2) as executor:
        extracted(folder, executor)
    return executor.submitted


def test_only_new_and_edited_images_are_extracted_again(own_demo, demo):
    assert count_extracted(own_demo) == 52
    assert count_extracted(own_demo) == 0
    folder = min(own_demo.glob("* and *"))
    for path in sorted((demo / folder.name).iterdir())[-10:]:
        shutil.copy(path, folder)
    assert count_extracted(own_demo) == 10
    edited = min(folder.iterdir())
    Image.open(edited).rotate(90).save(edited)
    assert count_extracted(own_demo) == 1


def test_vectors_that_wait_in_a_file_come_back_the_same(own_demo, monkeypatch):
    held = extracted(own_demo).extraction.bags
    monkeypatch.setattr("milviewer.workflow.extraction.gathering._BLOCK_BYTES", 999)
    spilled = extracted(own_demo).extraction.bags
    assert np.array_equal(spilled.instances, held.instances)
    assert np.array_equal(spilled.areas, held.areas)


def test_an_interrupted_extraction_resumes(own_demo):
    class Impatient(Progress):
        steps = None

        def start(self, stage, total=0):
            self.steps = 0 if stage == "Finding regions" else None

        def advance(self, steps=1):
            if self.steps is not None:
                self.steps += steps
                if self.steps == 20:
                    raise Cancelled

    with pytest.raises(Cancelled):
        extracted(own_demo, progress=Impatient())
    # Those that the workers had begun are kept too.
    assert count_extracted(own_demo) <= 52 - 20


def test_a_bad_file_is_listed_and_shifts_no_label(own_demo):
    whole = extracted(own_demo)
    broken = min(own_demo.glob("* and *")) / "0 broken.jpg"
    broken.write_bytes(b"not a picture")
    study = extracted(own_demo)
    assert [one.path for one in study.dataset.skipped] == [broken.relative_to(own_demo).as_posix()]
    assert study.dataset.names == whole.dataset.names
    assert np.array_equal(study.labelling.labels, whole.labelling.labels)
    assert np.array_equal(study.extraction.bags.instances, whole.extraction.bags.instances)


def test_nothing_is_written_into_the_image_folder(own_demo):
    before = sorted(own_demo.rglob("*"))
    train(own_demo, features="classic")
    assert sorted(own_demo.rglob("*")) == before


def test_a_dim_deep_image_stays_dim_in_training_and_in_the_saved_model(tmp_path):
    random = np.random.default_rng(0)
    for name, top in (("dim", 1000), ("bright", 4000)):
        (tmp_path / "deep" / name).mkdir(parents=True)
        for number in range(6):
            pixels = random.integers(top // 2, top, (48, 48), dtype=np.uint16)
            tifffile.imwrite(tmp_path / "deep" / name / f"{number}.tif", pixels)
    tifffile.imwrite(tmp_path / "new.tif", random.integers(500, 1000, (48, 48), dtype=np.uint16))
    model = train(tmp_path / "deep", features="classic")
    assert model.explain(tmp_path / "new.tif").label == "dim"


def test_a_dask_cluster_gives_the_vectors_of_a_local_run(own_demo, tmp_path, monkeypatch):
    (min(own_demo.glob("* and *")) / "broken.jpg").write_bytes(b"not a picture")
    cluster = LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )
    with cluster, Client(cluster) as client:
        remote = extracted(own_demo, client.get_executor())
    monkeypatch.setenv("MILVIEWER_CACHE", str(tmp_path / "other cache"))
    local = extracted(own_demo)
    assert np.array_equal(remote.extraction.bags.instances, local.extraction.bags.instances)
    assert remote.dataset.skipped == local.dataset.skipped


def test_a_full_temporary_folder_is_named(small_demo, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("milviewer.workflow.extraction.gathering._BLOCK_BYTES", 999)
    monkeypatch.setattr("tempfile.TemporaryFile", full)
    with pytest.raises(MilviewerError, match=r"temporary folder .*No space left.*Free some"):
        train(small_demo, features="classic")


def test_signatures_wait_until_copies_are_sought(own_demo, long_wait, monkeypatch):
    first = min(own_demo.glob("*/*"))
    Image.open(first).transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(first.with_stem("mirror"))
    with monkeypatch.context() as patch:
        patch.delattr("milviewer.workflow.extraction.describing.signature")
        train(own_demo, features="classic", group_copies=False).explain(first)
    long_wait.clear()
    assert len(extracted(own_demo).grouping.copies) == 1
    assert not long_wait, "the cached regions are kept"
