"""Writes each `source/NAME.yml` as Grafana's `NAME.json`: python dashboards/build.py

docs/deployment.md describes the source's fields.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any

import yaml

from tidegauge.vocabulary import Layer

Json = dict[str, Any]

FOLDER = Path(__file__).parent
DATASOURCE = {"type": "prometheus", "uid": "${datasource}"}
SCOPE = 'app="$app", environment="$environment"'
COLUMNS = 24
LAST = {"calcs": ["lastNotNull"], "fields": "", "values": False}
LEGEND = {"showLegend": True, "displayMode": "list", "placement": "bottom", "calcs": []}
LINK = {
    "title": "",
    "tooltip": "",
    "icon": "external link",
    "tags": [],
    "asDropdown": False,
    "targetBlank": False,
    "includeVars": False,
    "keepTime": False,
}
OPTIONS: dict[str, Json] = {
    "timeseries": {"tooltip": {"mode": "multi", "sort": "none"}, "legend": LEGEND},
    "stat": {"reduceOptions": LAST, "textMode": "value_and_name", "graphMode": "none"},
    "bargauge": {"reduceOptions": LAST, "orientation": "horizontal", "displayMode": "basic"},
    "state-timeline": {"showValue": "never", "mergeValues": True},
}
# The ends of an interval are drawn as a band, and the worst case as a dashed line.
BOUNDS: dict[str, Json] = {
    "low": {"custom.lineWidth": 0},
    "high": {"custom.lineWidth": 0, "custom.fillBelowTo": "low", "custom.fillOpacity": 20},
    "worst case": {"custom.lineStyle": {"fill": "dash", "dash": [8, 8]}},
}


@dataclass(frozen=True)
class Panel:
    title: str
    description: str
    unit: str
    queries: dict[str, str]
    type: str = "timeseries"
    width: int = 12
    height: int = 8
    stacked: bool = False
    for_each_layer: bool = False
    states: dict[str, str] = field(default_factory=dict)


def repeated(panel: Panel) -> list[Panel]:
    def of(layer: Layer) -> Panel:
        queries = {name: query.replace("$layer", layer) for name, query in panel.queries.items()}
        return replace(panel, title=panel.title.replace("$layer", layer), queries=queries)

    return [of(layer) for layer in Layer] if panel.for_each_layer else [panel]


def field_config(panel: Panel) -> Json:
    defaults: Json = {"unit": panel.unit, "min": 0, "noValue": "–"}
    defaults["color"] = {"mode": "palette-classic"}
    if panel.type == "bargauge" and panel.unit == "percentunit":
        defaults["max"] = 1
    if panel.stacked:
        defaults["custom"] = {"stacking": {"mode": "normal"}, "fillOpacity": 60}
    if panel.states:
        named = {n: {"text": s, "color": c} for n, (s, c) in enumerate(panel.states.items())}
        defaults["mappings"] = [{"type": "value", "options": named}]
        defaults["color"] = {"mode": "fixed", "fixedColor": "text"}
    overrides = [
        {
            "matcher": {"id": "byName", "options": legend},
            "properties": [{"id": name, "value": value} for name, value in style.items()],
        }
        for legend, style in BOUNDS.items()
        if legend in panel.queries and panel.type == "timeseries"
    ]
    return {"defaults": defaults, "overrides": overrides}


def drawn(panel: Panel) -> Json:
    # Over a range, a single figure would go on showing its last value after it became undefined.
    is_instant = panel.type in ("stat", "bargauge")
    targets = [
        {
            "refId": chr(ord("A") + n),
            "datasource": DATASOURCE,
            "expr": query.replace("$scope", SCOPE),
            "legendFormat": legend,
            "instant": is_instant,
            "range": not is_instant,
        }
        for n, (legend, query) in enumerate(panel.queries.items())
    ]
    return {
        "type": panel.type,
        "title": panel.title,
        "description": panel.description,
        "datasource": DATASOURCE,
        "fieldConfig": field_config(panel),
        "options": OPTIONS[panel.type],
        "targets": targets,
    }


def laid_out(rows: dict[str, list[Json]]) -> Iterator[Json]:
    """Panels run from left to right under their row's heading, and wrap."""
    ids, bottom = count(1), 0
    for title, panels in rows.items():
        place = {"x": 0, "y": bottom, "w": COLUMNS, "h": 1}
        heading = {"type": "row", "title": title, "collapsed": False, "panels": []}
        yield {"id": next(ids), **heading, "gridPos": place}
        x, y, bottom = 0, bottom + 1, bottom + 1
        for panel in (each for fields in panels for each in repeated(Panel(**fields))):
            if x + panel.width > COLUMNS:
                x, y = 0, bottom
            place = {"x": x, "y": y, "w": panel.width, "h": panel.height}
            yield {"id": next(ids), **drawn(panel), "gridPos": place}
            x, bottom = x + panel.width, max(bottom, y + panel.height)


def variable(name: str, kind: str, query: str, **more: object) -> Json:
    return {"name": name, "label": name.title(), "type": kind, "query": query, **more}


def app_variables(window: str) -> list[Json]:
    """One app and one environment at a time, because rates are never pooled."""
    listed = {"datasource": DATASOURCE, "refresh": 2, "sort": 1}
    environments = 'label_values(tidegauge_frame_info{app="$app"}, environment)'
    return [
        variable("app", "query", "label_values(tidegauge_frame_info, app)", **listed),
        variable("environment", "query", environments, **listed),
        variable("window", "custom", "5m,1h,24h", current={"text": window, "value": window}),
    ]


def dashboard(title: str, uid: str, description: str, rows: Json, window: str = "") -> Json:
    """With a `window` it is of one app, and without, of the service."""
    address = "http://127.0.0.1:4318"
    page = "${tidegauge}/apps/${app:percentencode}" if window else "${tidegauge}/"
    variables = [
        variable("datasource", "datasource", "prometheus"),
        *(app_variables(window) if window else []),
        variable("tidegauge", "textbox", address, current={"text": address, "value": address}),
    ]
    return {
        "uid": uid,
        "title": title,
        "description": description,
        "tags": ["tidegauge"],
        "schemaVersion": 39,
        "graphTooltip": 1,
        "refresh": "30s",
        "time": {"from": "now-6h", "to": "now"},
        "links": [
            LINK
            | {"type": "dashboards", "tags": ["tidegauge"], "includeVars": True, "keepTime": True},
            LINK | {"type": "link", "title": "Open in Tidegauge", "url": page, "targetBlank": True},
        ],
        "templating": {"list": variables},
        "panels": list(laid_out(rows)),
    }


def build() -> dict[str, str]:
    """The text of each dashboard, by its file's name."""
    texts = {}
    for source in sorted(FOLDER.glob("source/*.yml")):
        built = dashboard(**yaml.safe_load(source.read_bytes()))
        texts[f"{source.stem}.json"] = json.dumps(built, indent=2) + "\n"
    return texts


if __name__ == "__main__":
    for name, text in build().items():
        (FOLDER / name).write_text(text)
