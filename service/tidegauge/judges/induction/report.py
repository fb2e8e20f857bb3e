"""The report on an induced metric: one HTML file that needs nothing else."""

from collections import Counter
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
    ranked = sorted(zip(induced.rows, induced.explained, strict=True), key=lambda r: r[0].label)
    examples = {
        "The best": ranked[-1],
        "A middling one": ranked[len(ranked) // 2],
        "The worst": ranked[0],
    }
    if induced.summary.penalised:
        examples["The most penalised"] = max(ranked, key=lambda each: each[1].penalty)
    graders = [
        Grader(t.card, t.instructions) for t in induced.metric.saved.metrics if t.instructions
    ]
    shown = [
        (
            title,
            row,
            explained,
            [(g.card.name, g.grade(model, row.example)) for g in graders if model],
        )
        for title, (row, explained) in examples.items()
    ]
    labels = np.array([row.label for row in induced.rows])
    # On the score's own curve, or one heavy penalty would push all other rows into a corner.
    predicted = np.tanh(0.85 * induced.held_out)
    x, y = ((v - v.min()) / (np.ptp(v) or 1) for v in (predicted, labels))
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
        penalised=Counter(guard.name for each in induced.explained for guard in each.guards),
        points=np.column_stack([x, y])[:: len(x) // _POINTS + 1].round(3).tolist(),
    )
    (folder / FILE).write_text(html, encoding="utf-8", errors="replace")
