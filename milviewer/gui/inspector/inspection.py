"""The image that is inspected, and what is computed about it in the background."""

from dataclasses import dataclass, replace
from pathlib import PurePath

from milviewer.core.arrays import Ints
from milviewer.core.bags import Bags
from milviewer.core.errors import MilviewerError
from milviewer.core.progress import Progress
from milviewer.data.images.image_files import ImageFiles
from milviewer.data.images.loading import Reading
from milviewer.gui.pages.classify.batches import bag_and_regions, case_of
from milviewer.gui.state.session import Session
from milviewer.learning.inspection.ranking import typicality
from milviewer.vision.backbones.weights import backbone_on_machine
from milviewer.vision.regions.settings import RegionSettings
from milviewer.workflow.extraction.describing import Describer
from milviewer.workflow.inference.classifying import Classification
from milviewer.workflow.inference.explanation import Explanation
from milviewer.workflow.inference.model import Model
from milviewer.workflow.inputs.study import Study
from milviewer.workflow.pipeline.kinds import cluster_name
from milviewer.workflow.pipeline.stages import Clustered, Prepared, Trained, reading_of


@dataclass(frozen=True)
class InspectionTarget:
    """One of a study's images, or a classification. Equal targets give equal inspections."""

    name: str
    files: ImageFiles | None
    """None for a bag."""
    reading: Reading
    study: Study | None
    """The shown study, where its cluster and pattern numbers hold for this target."""
    model: Model | None
    image: int | None = None
    explainer: Trained | None = None
    """The study whose folds explain ``image``."""
    fold: int | None = None
    classification: Classification | None = None
    preview: RegionSettings | None = None
    """Settings that have not been applied yet."""

    @property
    def title(self) -> str:
        if self.files is None and self.classification is None:
            return f"Bag {self.name}"
        if self.case is None or self.files is None:
            return PurePath(self.name).name
        return f"{self.case} › {self.files.path.name}"

    @property
    def case(self) -> str | None:
        """The name of its case, if that is more than the picture itself."""
        if self.classification is not None:
            return PurePath(self.name).name if self.classification.pictures else None
        if self.study is None or self.image is None:
            return None
        name = self.study.dataset.case_name(self.image)
        return None if name == self.name else name

    @classmethod
    def selected_in(cls, session: Session) -> "InspectionTarget | None":
        selection, training = session.selection.current, session.training
        study, trained = training.study, training.reached(Trained)
        if (new := selection.classification) is not None:
            model = session.model
            reading = model.reading if model else Reading()
            own = trained if trained and trained.model is model else None
            return cls(new.name, new.files, reading, own, model, explainer=own, classification=new)
        if study is None or (image := selection.image) is None:
            return None
        files = study.dataset.files(image) if study.kind.has_pictures else None
        fold = selection.fold if training.explainer is training.completed else None
        drafted = session.document.draft.regions
        preview = drafted if files is not None and drafted != study.settings.regions else None
        name, model = study.dataset.names[image], trained.model if trained else None
        reading, explainer = reading_of(study), training.explainer
        return cls(name, files, reading, study, model, image, explainer, fold, preview=preview)


@dataclass(frozen=True, eq=False)
class Inspection:
    """Each part is None until learning has come that far."""

    target: InspectionTarget
    bag: Bags | None = None
    regions: Ints | None = None
    clusters: Ints | None = None
    """(regions,), as the final model numbers them, which the explaining one may not."""
    cluster_names: tuple[str, ...] = ()
    explanation: Explanation | None = None
    pattern: int | None = None
    """The final model's most typical pattern of the answer that the picture holds in full."""
    preview: Ints | None = None
    """The map of regions that ``target.preview`` gives."""
    problem: str | None = None

    def region_name(self, region: int) -> str:
        if self.clusters is None or region >= len(self.clusters):
            return f"{'instance' if self.target.files is None else 'region'} {region + 1}"
        return cluster_name(self.cluster_names, int(self.clusters[region]))


def examine(target: InspectionTarget, progress: Progress) -> Inspection:
    try:
        if target.classification is not None:
            found = _of_classification(target, target.classification)
        else:
            found = _with_preview(_of_image(target), progress)
    except MilviewerError as error:
        return Inspection(target, problem=str(error))
    if found.explanation is not None:
        found.explanation.story()  # It is kept, which spares the window's thread.
    return found


def _of_classification(target: InspectionTarget, classification: Classification) -> Inspection:
    if classification.problem is not None:
        return Inspection(target, problem=f"Not classified: {classification.problem}")
    if (model := target.model) is None:
        return Inspection(target)
    if (study := target.explainer) is not None and not study.is_provisional:
        model = study.model_for(classification.digest)
    bag, regions = bag_and_regions(model, classification)
    why = model.explain_bag(bag, regions, classification.files, case=case_of(model, classification))
    clusters = model.learner.clustering.assign(bag[0])
    pattern = _best_pattern(model, bag, why.label)
    return Inspection(target, bag, regions, clusters, model.cluster_names, why, pattern)


def _of_image(target: InspectionTarget) -> Inspection:
    study, image = target.study, target.image
    if study is None or image is None or study.is_pending(image):
        return Inspection(target)
    if not isinstance(study, Prepared):
        table = study.dataset.table
        return Inspection(target, None if table is None else table.take([image]))
    bag = study.extraction.bags.take([image])
    found = Inspection(target, bag, study.extraction.region_map(image))
    if isinstance(study, Clustered):
        clusters = study.clusters
        found = replace(found, clusters=clusters.labels[bag.rows], cluster_names=clusters.names)
    if target.explainer is None:
        return found
    why = target.explainer.explain(image, target.fold)
    return replace(found, explanation=why, pattern=_best_pattern(target.model, bag, why.label))


def _best_pattern(model: Model | None, bag: Bags, label: str) -> int | None:
    if model is None or label not in model.classes or not len(patterns := model.learner.patterns):
        return None
    held = (model.learner.match(bag).found[0][patterns.members] | (patterns.members < 0)).all(
        axis=1
    )
    merit = typicality(model.learner) * held * (patterns.classes == model.classes.index(label))
    return int(merit.argmax()) if merit.any() else None


def _with_preview(found: Inspection, progress: Progress) -> Inspection:
    settings, files = found.target.preview, found.target.files
    # Only Train may start the download, since it says so first.
    if not (settings and files) or (
        settings.uses_backbone and not backbone_on_machine(settings.network)
    ):
        return found
    described = Describer(settings, found.target.reading).describe(files, progress)
    return replace(found, preview=described.regions.map)
