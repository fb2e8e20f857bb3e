"""`gate`."""

from pathlib import Path
from typing import Annotated

import typer

from tidegauge.cli.options import AsJson, ConfigFile, DatabaseUrl, runtime_from
from tidegauge.cli.output import print_json, say
from tidegauge.cli.remote import Url
from tidegauge.cli.source import chosen_service
from tidegauge.config import read_toml
from tidegauge.errors import InputError
from tidegauge.gate.decision import Decision, Gated, decide
from tidegauge.gate.policy import read_policy
from tidegauge.wording import in_full, moment

EXIT = {Decision.PASS: 0, Decision.FAIL: 1, Decision.INCONCLUSIVE: 3}

commands = typer.Typer()


@commands.command()
def gate(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="POLICY.toml", exists=True, dir_okay=False)],
    version: Annotated[str | None, typer.Option(help="In place of the policy's.")] = None,
    url: Url = None,
    database: DatabaseUrl = None,
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Decide a release. Exits 0 for pass, 1 for fail, 3 for inconclusive, 2 if refused."""
    try:
        written = read_toml(file) | ({"version": version} if version else {})
        policy = read_policy(written)
    except InputError as error:
        if as_json:
            print_json({"code": error.code, "detail": str(error)})
        raise InputError(f"{error.code}: {error}") from error
    if service := chosen_service(context, url, database, config):
        with service:
            gated = service.post("gate", Gated, written)
    else:
        runtime = runtime_from(config, database)
        with runtime.database.read() as connection:
            gated = decide(connection, policy, runtime.clock())
    if as_json:
        print_json(gated)
    else:
        for each in gated.criteria:
            start, end = each.evidence.start, each.evidence.end
            say(f"{each.decision:13}{each.frame} {each.rate}: {each.reason}")
            if start:
                say(f"{'':13}{in_full(each.observed)}, {moment(start)} to {moment(end)}", "dim")
            for other in each.other_draws:
                say(f"{'':13}also drawn here: {other.revisit}, {in_full(other.observed)}")
        say(f"\n{gated.decision.upper()}", "bold")
    raise typer.Exit(EXIT[gated.decision])
