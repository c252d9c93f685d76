"""What each overlay draws on the inspected picture, and what its colours mean."""

from dataclasses import dataclass, field

from milviewer.core.arrays import Floats, Ints
from milviewer.core.errors import UnreadableImage
from milviewer.core.phrases import count_of, percent, signed
from milviewer.core.progress import Progress
from milviewer.gui.background.renderers import (
    Colour,
    MapPaint,
    Paint,
    clusters_paint,
    evidence_paint,
    match_colour,
    matched_regions,
    regions_paint,
    selected_prototypes,
)
from milviewer.gui.inspector.inspection import Inspection
from milviewer.gui.state.selection import Overlay, Selection
from milviewer.vision.drawing.overlays import (
    IGNORED_COLOUR,
    MAP_COLOUR,
    draw_outlines,
)
from milviewer.vision.maps.class_map import total_area
from milviewer.workflow.inference.places import Story
from milviewer.workflow.pipeline.stages import Clustered, Trained


@dataclass(frozen=True)
class Question:
    """Why this class, and perhaps: why not that one? None asks about the best class."""

    label: str | None = None
    against: str | None = None


@dataclass(frozen=True)
class LegendEntry:
    """An entry of the legend."""

    text: str
    colour: Colour | None = None
    striped: bool = False
    tag: str = ""
    """That of a place, in place of a colour."""


@dataclass(frozen=True, eq=False)
class OverlayLayer:
    regions: Ints | None
    paint: Paint | None = None
    keys: tuple[LegendEntry, ...] = ()
    matched: dict[int, Colour] = field(default_factory=dict)
    is_preview: bool = False


def layer_of(found: Inspection, selection: Selection, question: Question) -> OverlayLayer:
    overlay = selection.overlay
    if overlay is Overlay.REGIONS and found.preview is not None:
        return OverlayLayer(found.preview, draw_outlines, _count(found.preview), is_preview=True)
    if overlay is Overlay.NONE or found.bag is None:
        return OverlayLayer(found.regions)
    if overlay is Overlay.CLUSTERS and found.clusters is not None:
        return _clusters(found, found.clusters, selection)
    if overlay is Overlay.MATCHES and found.explanation is not None:
        return matches_layer(found, selection)
    if overlay is Overlay.EVIDENCE and (why := found.explanation) is not None:
        story = why.story(question.label, question.against)
        keys = _place_keys(story, question.label or why.label, question.against)
        return OverlayLayer(found.regions, evidence_paint(story), keys)
    return OverlayLayer(found.regions, draw_outlines, _count(found.regions))


def map_layer(found: Inspection, question: Question, progress: Progress) -> OverlayLayer:
    """Slow: it reads the picture. A study's is mapped by the final model, which has every mark."""
    study, image, why = found.target.study, found.target.image, found.explanation
    try:
        if isinstance(study, Trained) and image is not None and not study.is_pending(image):
            asked = question.label if question.label in study.model.classes else None
            (label, where), normal = study.class_map(image, asked), study.model.normal
        elif why is not None:
            label, normal = question.label or why.label, why.model.normal
            where = why.class_map(label)
        else:
            return OverlayLayer(
                found.regions, keys=(LegendEntry("The map follows once there is a model"),)
            )
    except UnreadableImage:
        return OverlayLayer(found.regions)
    keys = [LegendEntry(f"{label} is the normal class" if label == normal else f"no {label} shows")]
    if spots := where.spots:
        size = f"about {percent(total_area(spots), 1)}, {count_of(len(spots), 'spot')}"
        keys = [LegendEntry(label, MAP_COLOUR), LegendEntry(size)]
    if where.ignored.any():
        keys.append(LegendEntry("ignored", IGNORED_COLOUR, striped=True))
    return OverlayLayer(found.regions, MapPaint(where), tuple(keys))


def matches_layer(found: Inspection, selection: Selection) -> OverlayLayer:
    """Always the final model's, whose clusters the pages show."""
    if (model := found.target.model) is None or found.bag is None:
        return OverlayLayer(found.regions)
    prototypes = selected_prototypes(model, selection) if found.target.study else ()
    if not prototypes and found.pattern is not None:
        prototypes = tuple(model.learner.patterns.prototypes_of(found.pattern).tolist())
    if not prototypes:
        return OverlayLayer(found.regions, keys=(LegendEntry("No pattern was found in full"),))
    keys = []
    for place, prototype in enumerate(prototypes):
        name, colour = model.prototype_name(prototype), match_colour(place)
        is_here = bool(matched_regions(model, found.bag, [prototype]))
        keys.append(LegendEntry(name, colour) if is_here else LegendEntry(f"no {name}"))
    matched = matched_regions(model, found.bag, prototypes)
    return OverlayLayer(found.regions, regions_paint(matched), tuple(keys), matched)


def evidence_of(found: Inspection, question: Question) -> Floats | None:
    why = found.explanation
    return None if why is None else why.evidence_for(question.label, question.against)


def region_caption(found: Inspection, question: Question, region: int) -> str:
    name, evidence = found.region_name(region), evidence_of(found, question)
    if evidence is None or region >= len(evidence):
        return name
    return f"{name} · evidence {signed(evidence[region])}"


def _place_keys(story: Story, label: str, against: str | None) -> tuple[LegendEntry, ...]:
    keys = [LegendEntry(f"for {label}", tag=place.tag) for place in story.places[:1]]
    if story.doubt is not None:
        keys.append(LegendEntry(f"for {against}" if against else "against", tag=story.doubt.tag))
    return tuple(keys) or (LegendEntry("No place stands out"),)


def _count(regions: Ints | None) -> tuple[LegendEntry, ...]:
    return () if regions is None else (LegendEntry(count_of(int(regions.max()) + 1, "region")),)


def _clusters(found: Inspection, labels: Ints, selection: Selection) -> OverlayLayer:
    """The selected cluster or its family, if the picture holds it, or else every cluster."""
    study, cluster = found.target.study, selection.cluster
    if isinstance(study, Clustered) and cluster is not None:
        clusters, family = study.clusters, int(study.clusters.families[cluster])
        name, only = clusters.name(cluster), [cluster]
        if selection.whole_family:
            name, only = clusters.family_name(family), clusters.of_families(family).tolist()
        if not set(only).isdisjoint(labels.tolist()):
            key = LegendEntry(name, match_colour(0))
            return OverlayLayer(found.regions, clusters_paint(labels, only), (key,))
    key = LegendEntry(f"{count_of(len(set(labels.tolist())), 'cluster')}, a colour each")
    return OverlayLayer(found.regions, clusters_paint(labels), (key,))
