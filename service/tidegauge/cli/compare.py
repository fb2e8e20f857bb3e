"""`compare`: is this release worse than that one?"""

from typing import Annotated

import typer

from tidegauge.cli.options import AsJson, ConfigFile, DatabaseUrl, Environment, settings_from
from tidegauge.cli.output import print_json, print_table, say
from tidegauge.cli.remote import Url
from tidegauge.cli.source import chosen_service
from tidegauge.clock import system_clock
from tidegauge.store.migrations import open_database
from tidegauge.views.comparison.changes import RatePair
from tidegauge.views.comparison.versions import CompareQuery, Comparison, compare
from tidegauge.wording import DASH, amount, dollars, in_full, milliseconds, moment, points

commands = typer.Typer()


@commands.command("compare")
def compare_versions(
    context: typer.Context,
    app: Annotated[str, typer.Option(help="The app.")],
    version: Annotated[str | None, typer.Option(help="Default: the newest.")] = None,
    against: Annotated[str | None, typer.Option(help="Default: the one before it.")] = None,
    environment: Environment = None,
    segment: Annotated[str | None, typer.Option(help="Only this segment.")] = None,
    window: Annotated[str | None, typer.Option(help="Like 7d. Default: all of both.")] = None,
    url: Url = None,
    database: DatabaseUrl = None,
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Show two versions side by side, led by what changed beyond chance."""
    scope = {"app": app, "environment": environment, "segment": segment, "window": window}
    versions = {"version": version, "against": against}
    query = CompareQuery.model_validate(scope | versions)
    if service := chosen_service(context, url, database, config):
        with service:
            found = service.get("compare", Comparison, **scope, **versions)
    else:
        with open_database(settings_from(config, database).database).read() as connection:
            found = compare(connection, query, system_clock())
    (print_json if as_json else _print_comparison)(found)


def _print_comparison(found: Comparison) -> None:
    sides, names = list(found.usage.values()), [found.version, found.against]
    say(
        f"{found.app} ({found.environment}): {found.version} against {found.against}",
        "bold underline",
    )
    say(f"Live traffic from {moment(sides[0].frame.start)} to {moment(sides[0].frame.end)}.", "dim")
    for change in found.changes:
        say(
            f"{'WORSE' if change.worse else 'Better'}: {change.summary}",
            "bold red" if change.worse else "bold",
        )
        if change.examples:
            say(f"       Traces: {', '.join(change.examples)}", "dim")
    if not found.changes:
        say("Nothing changed beyond chance.", "bold")
    for warning in found.warnings:
        say(f"Warning: {warning}.")
    _print_pairs("Rates", found.rates, names)
    say("\nTime and cost", "bold")
    rows: list[list[object]] = [
        ["requests", *(amount(each.frame.requests) for each in sides)],
        ["latency p50", *(milliseconds(each.latency_ms["p50"]) for each in sides)],
        ["latency p95", *(milliseconds(each.latency_ms["p95"]) for each in sides)],
        ["cost a request", *(dollars(each.cost_per_request) for each in sides)],
        ["unpriced calls", *(amount(each.spend.unpriced_calls) for each in sides)],
    ]
    print_table(["", *names], rows, numbers_from=1)
    for each in found.suites:
        _print_pairs(f"Suite {each.suite}", {"success": each.success}, names)
        say(
            f"Broken: {', '.join(each.broken) or 'none'}. Fixed: {', '.join(each.fixed) or 'none'}."
        )
    opinions = found.not_gate_evidence
    judges = {f"judge {name}": each for name, each in opinions.judges.items()}
    _print_pairs("Feedback and judges: no evidence for a gate", opinions.feedback | judges, names)


def _print_pairs(title: str, pairs: dict[str, RatePair], names: list[str]) -> None:
    rows: list[list[object]] = [
        [
            name,
            in_full(each.version),
            in_full(each.against),
            points(each.difference),
            DASH if each.low is None else f"{points(each.low)} to {points(each.high)}",
        ]
        for name, each in pairs.items()
        if each.version.numerator or each.against.numerator
    ]
    if rows:
        say(f"\n{title}", "bold")
        print_table(["", *names, "points", "95% interval"], rows, numbers_from=1)
