"""The report on an induced metric: one HTML file that needs nothing else."""

from pathlib import Path

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from tidegauge.judges.induction.judges import Grader
from tidegauge.judges.induction.pipeline import Induced
from tidegauge.judges.llm import Model
from tidegauge.wording import decimal, in_full

FILE = "report.html"
_POINTS = 500


def write_report(induced: Induced, model: Model | None, folder: Path) -> None:
    ranked = sorted(induced.rows, key=lambda row: row.label)
    examples = ranked[-1], ranked[len(ranked) // 2], ranked[0]
    graders = [
        Grader(t.card, t.instructions) for t in induced.metric.saved.metrics if t.instructions
    ]
    scores = induced.metric.score([row.example for row in examples])
    shown = [
        (row, score, [(g.card.name, g.grade(model, row.example)) for g in graders if model])
        for row, score in zip(examples, scores, strict=True)
    ]
    labels = np.array([row.label for row in induced.rows])
    x, y = ((v - v.min()) / (np.ptp(v) or 1) for v in (induced.held_out, labels))
    templates = Environment(
        loader=PackageLoader("tidegauge.judges.induction", "."),
        autoescape=True,
        undefined=StrictUndefined,
    )
    templates.filters |= {"in_full": in_full, "two": decimal}
    html = templates.get_template(FILE).render(
        saved=induced.metric.saved,
        summary=induced.summary,
        examples=shown,
        points=np.column_stack([x, y])[:: len(x) // _POINTS + 1].round(3).tolist(),
    )
    (folder / FILE).write_text(html, encoding="utf-8", errors="replace")
