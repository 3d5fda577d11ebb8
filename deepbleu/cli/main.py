"""The entry points `deepbleu` and `deepbleu-score`."""

import argparse
import atexit
import gc
import io
import os
import pkgutil
import sys
import warnings
from collections.abc import Callable, Sequence
from importlib import import_module
from types import ModuleType
from typing import NoReturn

from deepbleu import __version__
from deepbleu.cli import commands
from deepbleu.cli.options import joined_metrics
from deepbleu.display import printable

# The extra that brings each optional package, by the name under which the package is imported.
_EXTRAS = {
    **dict.fromkeys(("google", "scipy"), "train"),
    **dict.fromkeys(("gensim", "nltk", "spacy"), "papers"),
    **dict.fromkeys(("pyarrow", "ray"), "ray"),
}

# What a shell reports for a process that SIGINT or SIGPIPE has ended.
_INTERRUPTED, _PIPE_CLOSED = 130, 141
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


class _Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str | None) -> None:
        super().__init__(prog, description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
        self.add_argument("--version", action="version", version=f"deepbleu {__version__}")

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {printable(message)} (see {self.prog} --help)\n")


def main(argv: Sequence[str] | None = None) -> int:
    """Run `deepbleu COMMAND ...` and return its exit status."""
    arguments = _arguments(argv)
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    if arguments and arguments[0] in names:
        name = arguments[0]
        return _reporting(f"deepbleu {name}", lambda prog: _run(prog, name, arguments[1:]))
    return _reporting("deepbleu", lambda prog: _overview(prog, names, arguments))


def score_main(argv: Sequence[str] | None = None) -> int:
    """Run `deepbleu-score ...` and return its exit status."""
    arguments = _arguments(argv)
    return _reporting("deepbleu-score", lambda prog: _run(prog, "score", arguments))


def _arguments(argv: Sequence[str] | None) -> list[str]:
    """With no `argv` the process is ours, and so is its garbage collector."""
    if argv is not None:
        return list(argv)
    # Importing torch makes over 100,000 objects that live to the end. Searching them for garbage,
    # again and again and once more on exit, takes longer than loading the model.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    return sys.argv[1:]


def _command(name: str) -> ModuleType:
    return import_module(f"{commands.__name__}.{name}")


def _run(prog: str, name: str, arguments: list[str]) -> None:
    command = _command(name)
    parser = _Parser(prog, command.__doc__)
    command.add_arguments(parser)
    command.run(parser.parse_intermixed_args(joined_metrics(arguments)))


def _overview(prog: str, names: list[str], arguments: list[str]) -> None:
    parser = _Parser(prog, "Score machine translation as human judges do, at BLEU's cost.")
    summaries = {name: (_command(name).__doc__ or "").partition("\n")[0] for name in names}
    parser.epilog = "commands:\n" + "\n".join(f"  {name:<11}{text}" for name, text in summaries.items())
    parser.add_argument(
        "command", choices=names, metavar="COMMAND", help="one of those below, each with --help"
    )
    parser.parse_args(arguments[:1] or ["--help"])


def _reporting(prog: str, job: Callable[[str], None]) -> int:
    """Run `job`. What a user can put right becomes one line on stderr, and an exit status."""
    said = set()

    def say(kind: str, message: object) -> None:
        line = f"{prog}: {kind}: {printable(' '.join(str(message).splitlines()))}"
        if line not in said:
            said.add(line)
            print(line, file=sys.stderr)

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say("warning", message)
            job(prog)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        # Python flushes stdout once more on exit, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except (ValueError, OSError, ImportError) as error:
        say("error", _explained(error))
        return 1
    return 0


def _explained(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, ModuleNotFoundError) and (extra := _EXTRAS.get((error.name or "").split(".")[0])):
        return f"this needs {error.name}: pip install 'deepbleu[{extra}]'"
    return str(error)
