"""`keys`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from tidegauge.access import keys
from tidegauge.access.keyring import FRESH_SECONDS
from tidegauge.access.keys import KeyScope
from tidegauge.cli.options import AsJson, ConfigFile, DatabaseUrl, runtime_from
from tidegauge.cli.output import print_json, print_table, say
from tidegauge.errors import InputError
from tidegauge.wording import moment

commands = typer.Typer()
group = typer.Typer(help="Once a key exists, every request needs one.", no_args_is_help=True)
commands.add_typer(group, name="keys")


@group.command()
def create(
    scope: Annotated[KeyScope, typer.Option(case_sensitive=False)],
    name: Annotated[str, typer.Option(help="Whose it is.")] = "",
    file: Annotated[
        Path | None,
        typer.Option(help="Keep it here, unprinted; or take the one that is. Safe to repeat."),
    ] = None,
    database: DatabaseUrl = None,
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Print a new key. It cannot be shown again."""
    runtime, secret = runtime_from(config, database), _kept_in(file) if file else keys.new_secret()
    key = runtime.database.transact(
        lambda db: keys.register(db, secret, scope, name, runtime.clock())
    )
    time.sleep(FRESH_SECONDS)  # By when every running replica goes by it.
    if key.revoked_at:
        say(f"warning: the key in {file} was revoked; replace it to make a new one", stderr=True)
    if as_json:
        print_json(vars(key) | ({} if file else {"key": secret}))
    elif not file:
        print(secret)


@group.command("list")
def list_keys(
    database: DatabaseUrl = None, config: ConfigFile = None, as_json: AsJson = False
) -> None:
    """Each key's id, name and scope."""
    with runtime_from(config, database).database.read() as connection:
        found = list(keys.by_digest(connection).values())
    if as_json:
        print_json({"keys": found})
        return
    rows: list[list[object]] = [
        [key.id, key.name, key.scope, moment(key.created_at), moment(key.revoked_at)]
        for key in found
    ]
    print_table(["id", "name", "scope", "created", "revoked"], rows)


@group.command()
def revoke(
    key: Annotated[str, typer.Argument(help="Its id, or the key itself.")],
    database: DatabaseUrl = None,
    config: ConfigFile = None,
) -> None:
    """End a key, and the sessions of browsers that signed in with it."""
    runtime = runtime_from(config, database)
    runtime.database.transact(lambda db: keys.revoke(db, key, runtime.clock()))
    time.sleep(FRESH_SECONDS)
    say("Revoked.", stderr=True)


def _kept_in(file: Path) -> str:
    try:
        if not (file.exists() and file.stat().st_size):
            file.touch(mode=0o640)
            file.write_text(keys.new_secret())
        return file.read_text().strip()
    except (OSError, ValueError) as error:
        raise InputError(f"cannot use {file}: {error}") from error
