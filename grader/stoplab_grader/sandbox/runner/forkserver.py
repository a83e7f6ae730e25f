"""Starts a program inside a sandbox.

Most of a short Python run is spent starting up. So the runner makes the program's opening imports
once, and each run is a fork that goes on from there as `python FILE` would.
"""

import ast
import atexit
import builtins
import contextlib
import fcntl
import gc
import os
import re
import signal
import sys
import tempfile
import threading
import traceback
import types
import warnings
from collections.abc import Callable, Iterator, Mapping
from importlib.machinery import SourceFileLoader
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    from stoplab_grader.sandbox.runner.imports import MODULES
    from stoplab_grader.sandbox.runner.warmup import warm_up

# Importing these has no effect that a program could see, and none reads a program's variables.
QUIET_MODULES = """
    asyncio base64 collections concurrent dataclasses datetime email enum functools hashlib http
    httpx inspect itertools json logging math openai os pathlib random re requests secrets sqlite3
    ssl sys time typing urllib uuid
"""
# These are worth loading wherever a program imports them. Each stays hidden until it does.
SLOW_IMPORT = re.compile(
    r"^[ \t]*(?:from|import)\b.*?\b(asyncio|dotenv|httpx|openai|requests|urllib\.request)\b",
    re.MULTILINE,
)
# A pipe holds more than a run may print. Once a pipe has been full, Node keeps an endless loop's
# output in memory, and the report would name the wrong limit.
PIPE_BYTES = 512 * 1024
COMPILED: dict[str, types.CodeType] = {}
RUNNERS_VARIABLES: dict[str, str] = {}
OPENING_MODULES: set[str] = set()


def load_usual_modules() -> None:
    """Load what nearly every program imports, before it is known which program will come."""
    MODULES.start_recording()
    for name in ("urllib.request", "encodings.idna"):
        __import__(name)
    MODULES.stop_recording()


def preload(entry: str, files: Mapping[str, str], path: str) -> bool:
    """Do what every run begins with. Return whether a fork would behave as a fresh start."""
    if sys.platform != "linux":
        return False
    text, own = "".join(files.values()), own_modules(files)
    if "sys.path" in text:  # A file in any folder may then take a library's place.
        own |= {part.removesuffix(".py") for name in files for part in name.split("/")}
    MODULES.hide_all_but(MODULES.at_start)
    with contextlib.suppress(Exception):  # The program will meet the same error by itself.
        for statement in opening_imports(entry, files, set()):
            exec(compile(ast.Module([statement], []), "<imports>", "exec"), {})
    OPENING_MODULES.update(sys.modules)
    MODULES.start_recording()
    for name in sorted(set(SLOW_IMPORT.findall(text))):
        with contextlib.suppress(Exception):
            __import__(name)
    warm_up(text)
    MODULES.stop_recording()
    # A file that causes a warning is not cached, so that each run prints the warning.
    with contextlib.suppress(Exception), warnings.catch_warnings(action="error"):
        COMPILED[path] = compiled(files[entry].encode("latin-1"), path)
    MODULES.hide_warm_up(OPENING_MODULES)
    gc.freeze()
    return own.isdisjoint([*sys.modules, *MODULES.hidden, "sitecustomize"])


def own_modules(files: Mapping[str, str]) -> set[str]:
    return {name.partition("/")[0].removesuffix(".py") for name in files}


def compiled(text: bytes, path: str) -> types.CodeType:
    text.decode()  # `compile` overlooks bad bytes in a comment, and `python FILE` does not.
    return compile(text, path, "exec", dont_inherit=True)


def opening_imports(name: str, files: Mapping[str, str], seen: set[str]) -> Iterator[ast.stmt]:
    """Yield a file's opening imports. If one is of the program's own files, go on in there."""
    for statement in ast.parse(files[name].encode("latin-1")).body:
        if isinstance(statement, ast.Import):
            modules = [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom):
            modules = ["." * statement.level + (statement.module or "")]
        elif isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
            continue
        else:
            return
        if all(m.partition(".")[0] in QUIET_MODULES.split() and "__" not in m for m in modules):
            yield statement
        elif (file := f"{modules[0].replace('.', '/')}.py") in files.keys() - seen:
            yield from opening_imports(file, files, seen | {file})
            return
        elif not own_modules(files).isdisjoint(m.partition(".")[0] for m in modules):
            return  # The program's own code runs here, and must not find the later imports made.


def start(
    command: list[str],
    environment: Mapping[str, str],
    descriptors: Mapping[int, int],
    prepare: Callable[[], None],
    warm: bool,
) -> tuple[int, int, int]:
    """Start a program. Return its process id and the pipes of its output and its errors."""
    if environment != RUNNERS_VARIABLES:  # After the fork, each change would copy a page.
        for variables in (os.environ, RUNNERS_VARIABLES):
            variables.clear()
            variables.update(environment)
    if warm and len(sys.modules) != len(OPENING_MODULES):  # The runner has imported more.
        MODULES.hide_all_but(OPENING_MODULES)
    (output, its_output), (errors, its_errors) = os.pipe(), os.pipe()
    if not warm and sys.platform == "linux":
        for pipe in (output, errors):
            with contextlib.suppress(OSError):
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
    if pid := os.fork():
        os.close(its_output)
        os.close(its_errors)
        return pid, output, errors
    try:
        os.setsid()
        signal.set_wakeup_fd(-1)
        for number in (signal.SIGCHLD, signal.SIGTERM):
            signal.signal(number, signal.SIG_DFL)
        given = {0: os.open(os.devnull, os.O_RDONLY), 1: its_output, 2: its_errors, **descriptors}
        for target, source in given.items():
            os.dup2(source, target)
        os.closerange(len(given), 4096)
        prepare()
        if warm:
            run_as_main(command[-1])
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        os.execvp(command[0], command)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(127)


def run_as_main(file: str) -> None:
    """Run a file and exit. Return only if it does not compile, so that Python can say why."""
    path = os.path.join(os.getcwd(), file)
    try:
        if not (code := COMPILED.get(path)):
            with open(path, "rb") as source:
                code = compiled(source.read(), path)
    except Exception:
        return
    main = types.ModuleType("__main__")
    loader = SourceFileLoader("__main__", path)
    vars(main).update(__file__=path, __cached__=None, __builtins__=builtins, __loader__=loader)
    sys.modules["__main__"], sys.argv, tempfile.tempdir = main, [file], None
    sys.path.insert(0, os.path.dirname(os.path.realpath(path)))
    status = 0
    try:
        exec(code, vars(main))
    except SystemExit as ending:
        status = ending.code if isinstance(ending.code, int) else int(ending.code is not None)
        if not isinstance(ending.code, int | None):
            print(ending.code, file=sys.stderr)
    except BaseException as error:
        status = -signal.SIGINT if type(error) is KeyboardInterrupt else 1
        error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
        sys.excepthook(type(error), error, error.__traceback__)
        if status < 0:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            signal.raise_signal(signal.SIGINT)
    finish(main, status)


def finish(main: types.ModuleType, status: int) -> NoReturn:
    """Do what Python does at exit, except for the slow unloading of every library."""
    threading._shutdown()  # type: ignore[attr-defined]
    atexit._run_exitfuncs()
    for name, value in list(vars(main).items()):
        if not isinstance(value, types.ModuleType) and not name.startswith("__"):
            del vars(main)[name], value
    gc.collect()
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()
    os._exit(status & 0xFF)
