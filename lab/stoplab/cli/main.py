"""The entry point: chooses the language, finds the command, and turns errors into exit codes."""

import atexit
import gc
import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence
from dataclasses import replace
from gettext import bindtextdomain, gettext
from itertools import pairwise
from pathlib import Path

import click

from stoplab.cli.status import ExitStatus
from stoplab.messages import LOCALE, _
from stoplab.settings import Settings, language_of, read_settings
from stoplab_ai.text import Language, Text
from stoplab_grader import __version__
from stoplab_grader.errors import InputError, LabError

# To add a command, give it a line here, and write `NAME_command` in `learner/NAME.py` (first table)
# or `host/NAME.py` (second table). A file is imported only when its command is used, because a
# workspace lacks the libraries that the host's commands need, and so that help stays quick.
_IN_A_WORKSPACE = {
    "list": _("Show the modules and your marks."),
    "start": _("Begin a module: write its starter file."),
    "read": _("Read your current step of the lesson, or another part."),
    "run": _("Run your program, or replay one case."),
    "code": _("Open a coding agent in the module's folder."),
    "check": _("Have your program marked."),
    "watch": _("Have your program marked each time you save it."),
    "hint": _("Get the next hint for your current step."),
    "trace": _("Show your last run, step by step."),
    "history": _("List your attempts, compare two, or get one back."),
    "reset": _("Go back to the starter. Your file is kept as a backup."),
    "solution": _("Show the solution."),
}
_ON_THE_HOST = {
    "up": _("Start the lab."),
    "link": _("Print a link that signs you in as the owner."),
    "shell": _("Enter the lab."),
    "down": _("Stop the lab. Files and marks are kept."),
    "status": _("Show how the lab is: its queue, its disk and its last backup."),
    "logs": _("Show what the lab's services have logged."),
    "doctor": _("Find out what is wrong, and how to mend it."),
    "backup": _("Save the database and everyone's files in one zip."),
    "restore": _("Put a backup into an empty lab, or bring back a learner or a class."),
    "uninstall": _("Remove the lab, with everyone's files and marks."),
    "class": _("Run a class: roster, assignments and marks."),
    "ai": _("Serve the mock AI alone."),
    "grade": _("Mark a submission, with no running lab."),
    "new": _("Make a small working module of your own."),
    "verify": _("Prove that a course's modules are sound."),
}


class _Lab(click.Group):
    def __init__(self, settings: Settings) -> None:
        super().__init__(
            "lab",
            help=gettext("Learn to build AI agents that know when to stop."),
            params=[_language_option()],
            context_settings={"help_option_names": ["-h", "--help"], "obj": settings},
        )
        click.version_option(
            __version__, message="Stoplab %(version)s", help=gettext("Show the release and exit.")
        )(self)
        self._settings = settings
        self._commands = _IN_A_WORKSPACE | ({} if settings.url else _ON_THE_HOST)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._commands)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in self._commands:
            raise InputError(self._no_such(name))
        package = "learner" if name in _IN_A_WORKSPACE else "host"
        module = importlib.import_module(f"stoplab.cli.{package}.{name}")
        command: click.Command = getattr(module, f"{name}_command")
        command.help = self._commands[name].say(self._settings.language)
        for each in (command, *getattr(command, "commands", {}).values()):
            if not any(param.name == "lang" for param in each.params):
                each.params.append(_language_option())
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, table in (
            (gettext("In the lab"), _IN_A_WORKSPACE),
            (gettext("On the machine that runs it"), _ON_THE_HOST),
        ):
            rows = [(name, text.say(self._settings.language)) for name, text in table.items()]
            if table.keys() <= self._commands.keys():
                with formatter.section(title):
                    formatter.write_dl(rows)

    def _no_such(self, name: str) -> Text:
        from difflib import get_close_matches

        if name in _ON_THE_HOST:
            return _("`lab {name}` works outside the lab. Type `exit` to leave it.", name=name)
        names = ", ".join(get_close_matches(name, self._commands) or self._commands)
        return _("There is no command called {name}. Did you mean {names}?", name=name, names=names)


def _language_option() -> click.Option:
    return click.Option(
        ["--lang"],
        type=click.Choice([language.value for language in Language], case_sensitive=False),
        expose_value=False,
        help=gettext("English or Spanish. To keep your choice: export LAB_LANG=es"),
    )


def _language_in(arguments: Sequence[str]) -> Language | None:
    """Read `--lang` before click parses anything, because click's own texts depend on it."""
    words = [word.lower() for argument in arguments for word in argument.split("=", 1)]
    chosen = [value for flag, value in pairwise(words) if flag == "--lang"]
    return Language(chosen[-1]) if chosen and chosen[-1] in set(Language) else None


def _prepare_process(language: Language) -> None:
    os.environ["LANGUAGE"] = language  # This is the only way to give click a language.
    bindtextdomain("messages", LOCALE)
    try:
        os.getcwd()
    except FileNotFoundError:  # The shell's folder has been deleted, and perhaps made again.
        folder = Path(os.environ.get("PWD", "/"))
        os.chdir(next(filter(Path.is_dir, (folder, *folder.parents))))
    # A short command mostly loads libraries and exits, so collecting garbage would waste time.
    gc.freeze()
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    for name in ("SIGTERM", "SIGHUP"):  # Exit normally, to clean up sandboxes and programs.
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda number, _frame: sys.exit(128 + number))


def main() -> None:
    language = _language_in(sys.argv[1:]) or language_of(os.environ)
    _prepare_process(language)
    try:
        settings = replace(read_settings(os.environ), language=language)
        arguments = sys.argv[1:] or ["--help"]
        sys.exit(_Lab(settings).main(arguments, "lab", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        sys.exit(ExitStatus.UNUSABLE)
    except click.Abort:
        sys.exit(128 + signal.SIGINT)
    except InputError as error:
        text, status = error.text, ExitStatus.UNUSABLE
    except LabError as error:
        text, status = error.text, ExitStatus.OUR_ERROR
    except OSError as error:
        from stoplab_grader.submission.files import how_to_unlock

        text = how_to_unlock(error) or _(
            "{path} cannot be used ({reason}). Check that it exists, that you may write there, "
            "and that the disk has room.",
            path=error.filename or "?",
            reason=error.strerror or error,
        )
        status = ExitStatus.UNUSABLE if error.filename else ExitStatus.OUR_ERROR
    except Exception:  # Python would exit with 1, which to a script means a mark below full.
        sys.excepthook(*sys.exc_info())
        text, status = _("That is a fault in Stoplab, not in your work."), ExitStatus.OUR_ERROR
    from stoplab.cli.terminal import Terminal

    Terminal(language, errors=True).say(text, style="red")
    sys.exit(status)
