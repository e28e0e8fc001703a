"""The `mlmts` command. `parser` declares it; each command's module loads only when that command runs."""

from __future__ import annotations

import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from contextlib import ExitStack, redirect_stdout
from functools import cache
from importlib import import_module
from typing import Any

from mlmts_c._utils.threads import using_threads
from mlmts_c.cli.errors import CommandWording, UsageError, drop_label_advice, one_line
from mlmts_c.cli.parser import parse

__all__ = ["main", "program"]


def program() -> int:
    """`main` as a whole process. Searching the imported libraries for garbage would take a fifth of a small job."""
    gc.set_threshold(50_000)
    status = main()
    gc.freeze()
    return status


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its status: 0, 1 for a failure, 2 for wrong usage, or 130 after Ctrl-C."""
    args = None
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        argv = sys.argv[1:] if argv is None else list(argv)
        if argv[:1] == ["validate"]:
            return _installed_command(argv[0])(argv[1:])
        args = parse(argv)
        _run(args)
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("mlmts: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:  # as after `| head`; Python would report the pipe again on its way out
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:
        if getattr(args, "traceback", False):
            raise
        if getattr(args, "ignores_labels", False):
            drop_label_advice(error)
        print(f"mlmts: error: {one_line(error, CommandWording(getattr(args, 'flags', ())))}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    return 0


def _installed_command(name: str) -> Any:
    """A command of a package that lies above this one, and so is found by its entry point."""
    from importlib.metadata import entry_points

    for point in entry_points(group="mlmts.commands", name=name):
        return point.load()
    raise UsageError(f'mlmts {name} is not installed; run pip install "mlmts[validation]"')


def _run(args: Any) -> None:
    from mlmts_c.cli.output import check_targets

    check_targets(args)
    module, _, function = args.run.partition(".")
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())
        once = cache(lambda line: print(f"mlmts: warning: {line}", file=sys.stderr))
        warnings.showwarning = lambda message, *_, **__: once(one_line(message, CommandWording(args.flags)))
        stack.enter_context(using_threads(args.jobs))
        if args.output == "-":
            args.output = sys.stdout.buffer
            stack.enter_context(redirect_stdout(sys.stderr))
        getattr(import_module(f"mlmts_c.cli.{module}"), function)(args)
