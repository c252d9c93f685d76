"""One self-contained web page that tells how a run went."""

from datetime import date
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from milviewer.core import phrases
from milviewer.core.files import replacing
from milviewer.core.phrases import encodable
from milviewer.core.progress import Progress
from milviewer.vision.drawing.palette import class_colour
from milviewer.workflow.evaluation.confusion import Cells
from milviewer.workflow.evaluation.metrics import CLASS_SCORE_HINTS
from milviewer.workflow.evaluation.predictions import answered_classes
from milviewer.workflow.evaluation.trade_off import rates_in_words
from milviewer.workflow.export.report.curves import class_curves
from milviewer.workflow.export.report.families import family_rows
from milviewer.workflow.export.report.illustrations import address, report_patterns, worst_mistakes
from milviewer.workflow.export.report.measures import class_areas, tested_cases
from milviewer.workflow.export.report.naming import Naming
from milviewer.workflow.export.report.recipe import recipe_of
from milviewer.workflow.export.report.trade_offs import trade_off_figures
from milviewer.workflow.export.summaries import comparison, methods_of, result_notes, split_account
from milviewer.workflow.inputs.checking import account_of
from milviewer.workflow.pipeline.stages import Completed
from milviewer.workflow.pipeline.workers import ALL_CORES, Workers

_MOST_CLASSES = 100
"""Beyond this many, the matrix, the patterns and the curves are cut short."""
_MOST_LINES = 30
"""Of any list of files or folds."""


def write_report(
    study: Completed, path: Path, progress: Progress, workers: Workers = ALL_CORES
) -> None:
    """Write it whole or not at all."""
    evaluation, model = study.evaluation, study.model
    progress.start("Writing the report")
    naming, account = Naming(study), account_of(study)
    shown = range(min(len(model.classes), _MOST_CLASSES))
    page = _templates().get_template("report.html.j2")
    text = page.render(
        study=study,
        noun=study.noun,
        evaluation=evaluation,
        account=account,
        naming=naming,
        today=date.today().isoformat(),
        colours={name: class_colour(index) for index, name in enumerate(answered_classes(study))},
        split=split_account(study),
        notes=result_notes(study),
        methods=methods_of(study),
        comparison=comparison(evaluation),
        hints=CLASS_SCORE_HINTS,
        cells=Cells.of(evaluation),
        folds=evaluation.fold_scores(),
        rates=rates_in_words(evaluation),
        trade_offs=trade_off_figures(study),
        curves=class_curves(study, shown, progress),
        patterns=report_patterns(study, shown, workers, progress),
        mistakes=worst_mistakes(study, progress),
        areas=class_areas(study, workers, progress),
        cases=tested_cases(study, progress),
        families=family_rows(study, progress),
        recipe=recipe_of(study),
        most_classes=_MOST_CLASSES,
        most_lines=_MOST_LINES,
    )
    progress.check()
    with replacing(path) as file:
        file.write(encodable(text).encode())


def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("milviewer.workflow.export.report", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for phrase in (phrases.count_of, phrases.percent, phrases.span, phrases.figure, address):
        templates.globals[phrase.__name__] = phrase
    return templates
