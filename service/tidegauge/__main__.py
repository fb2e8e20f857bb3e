"""The program's entry."""

import gc


def main() -> None:
    # Imports and ingest both make many objects, and no cycles to speak of. Looking for those after
    # every 700 objects, as is the default, would take a quarter of the start and a tenth of ingest.
    gc.set_threshold(20_000)
    from tidegauge import cli

    app = cli.application()
    gc.freeze()  # Nor need it ever look at what was imported, not even on the way out.
    cli.main(app)


if __name__ == "__main__":
    main()
