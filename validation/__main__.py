"""Compare mlmts_r_compat with R's mlmts. Without a command, `live` runs."""

from __future__ import annotations

import argparse
import os
import sys

from validation import parity
from validation.r_session import RUnavailableError


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m validation", description=__doc__)
    commands = parser.add_subparsers(required=True)

    def command(name: str, summary: str, page: str | None = None) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary)
        sub.add_argument("functions", nargs="*", metavar="FUNCTION", help="only these functions")
        if page:
            sub.add_argument("--write-docs", action="store_true", help=f"put the tables into docs/{page}")
        return sub

    command("live", "run every case on both sides", "parity.md").set_defaults(run=parity.live)
    command("record", "the same, and record R's answers").set_defaults(run=parity.live, record=True)
    command("replay", "run every case against the recordings, without R").set_defaults(run=parity.replay)
    return parser


def main(arguments: list[str]) -> int:
    parser = _parser()
    options = vars(parser.parse_args(arguments or ["live"]))
    if options.get("write_docs") and options.get("functions"):
        parser.error("--write-docs rewrites the whole table, so it takes no FUNCTION")
    os.environ.setdefault("MPLBACKEND", "Agg")
    try:
        return 0 if options.pop("run")(**options) else 1
    except (RUnavailableError, OSError, ValueError) as error:
        print(f"validation: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
