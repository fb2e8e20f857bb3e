"""The kinds of receiver, and an alert in the form that each takes.

A new kind is a class in `KINDS`, whose name `config/notify.py` lists.
"""

import html
from collections.abc import Iterator

from tidegauge.alerts.alert import ALERT, Alert, Kind
from tidegauge.clock import rfc3339
from tidegauge.config.notify import Receiver
from tidegauge.outbox.sending import Destination
from tidegauge.wording import in_full

_SLACK_TEXT_LIMIT = 3000


def headline(alert: Alert) -> str:
    what = f"{alert.kind} in {alert.layer}" if alert.kind is Kind.DRIFT else alert.kind
    return f"[{alert.state}] {alert.app} ({alert.environment}): {what}"


def details(alert: Alert) -> Iterator[str]:
    if alert.reasons:
        yield "Reasons: " + ", ".join(
            f"{r.layer} {r.reason} ({r.requests:,})" for r in alert.reasons
        )
    if alert.consequences:
        yield f"Consequences: {', '.join(alert.consequences)}"
    for what, focus in (("segment", alert.segment), ("version", alert.version)):
        if focus:
            yield f"Mostly in {what} {focus.name}: {in_full(focus.current)}"
    for change in alert.changes:
        yield f"Near the onset, {change.what} changed from {change.before} to {change.after}"
    if alert.kind is Kind.DRIFT and not alert.changes:
        yield "No change of version, model, offered tools or prompt version shows near the onset"
    if alert.owner:
        yield f"Owner: {alert.owner}"
    if alert.examples:
        yield f"Traces: {', '.join(alert.examples)}"


class Webhook:
    """The plainest kind. The others say how they differ."""

    forgets = False  # Whether it must be sent a firing alert again and again.

    def address(self, url: str) -> str:
        return url

    def form(self, alert: Alert) -> object:
        return {"alerts": [ALERT.dump_python(alert, mode="json")]}


class Alertmanager(Webhook):
    forgets = True

    def address(self, url: str) -> str:
        return url.rstrip("/").removesuffix("/api/v2/alerts") + "/api/v2/alerts"

    def form(self, alert: Alert) -> object:
        """With no end, Alertmanager keeps it firing for as long as it is sent again."""
        annotations = {
            "summary": alert.summary,
            "description": "\n".join(details(alert)),
            "state": alert.state,
            "runbook_url": f"docs/runbook.md#{alert.labels['alertname'].lower()}",
        }
        ended = {"endsAt": rfc3339(alert.resolved_at)} if alert.resolved_at else {}
        began = {"startsAt": rfc3339(alert.fired_at), "generatorURL": alert.link}
        return [{"labels": alert.labels, "annotations": annotations, **began, **ended}]


class Slack(Webhook):
    def form(self, alert: Alert) -> object:
        """Users' text goes only where Slack reads no markup, or is escaped."""
        told = "\n".join([headline(alert), alert.summary, *details(alert)])
        return {
            "text": _escaped(f"{headline(alert)}. {alert.summary}"),
            "mrkdwn": False,
            "blocks": [
                {"type": "section", "text": {"type": "plain_text", "text": _escaped(told)}},
                {
                    "type": "section",
                    "text": {"type": "mrkdwn", "text": f"<{alert.link}|Open the alert>"},
                },
            ],
        }


def _escaped(text: str) -> str:
    return html.escape(text, quote=False)[:_SLACK_TEXT_LIMIT]


KINDS = {"webhook": Webhook(), "alertmanager": Alertmanager(), "slack": Slack()}


def destination(receiver: Receiver) -> Destination:
    url = KINDS[receiver.kind].address(str(receiver.url))
    return Destination(receiver.key, url, receiver.secret_env)
