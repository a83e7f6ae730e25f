"""The requests of a lesson page about a learner's files and their earlier versions."""

from typing import Annotated, Any, Literal

from flask import Blueprint, request
from pydantic import Base64Bytes, Field

from stoplab.api.changes import changes, own_files
from stoplab.guest.editing import MAX_PATH_LENGTH
from stoplab.learning import history
from stoplab.messages import _
from stoplab.store.attempts import has_attempts
from stoplab.web.context import lab, language, me, open_module
from stoplab.web.markup import macro
from stoplab.web.program import choose_program, program_files, put_files
from stoplab_ai.frozen import Frozen
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError
from stoplab_grader.runtime import Runtime

routes = Blueprint("files", __name__, url_prefix="/modules/<module>")
Json = dict[str, Any]
_Path = Annotated[str, Field(max_length=MAX_PATH_LENGTH)]


class _File(Frozen):
    path: _Path


class _Save(_File):
    text: str
    base: str
    keep: Literal["mine", "theirs"] | None = None


class _Rename(_File):
    to: _Path


class _Upload(Frozen):
    name: _Path
    content: Base64Bytes


class _Program(Frozen):
    name: _Path
    has_text: bool = False
    """The editor remembers a text of this file."""

    @property
    def runtime(self) -> Runtime:
        if not (runtime := Runtime.of(self.name)):
            text = _("{name} is not a file in your project. Choose another name.", name=self.name)
            raise InputError(text)
        return runtime


class _Restore(Frozen):
    attempt: int
    only: tuple[_Path, ...] | None = None


@routes.get("/files")
def look(module: str) -> Json:
    with open_module(module) as progress:
        number, names = history.last_files(progress)
        chosen = f"{module}/{progress.module.entry(progress.working_in)}"
    kept = [f"{module}/{name}" for name in names]
    path = request.args["path"][:MAX_PATH_LENGTH]
    seen = lab().workspaces.ask(me().id, "look", module=module, path=path, watched=[*kept, chosen])
    fault = seen["fault"] and Text(**seen["fault"]).say(language())
    return seen | {
        "fault": fault,
        "chosen": chosen,
        "last_attempt": {"number": number, "files": kept},
    }


@routes.put("/files")
def save(module: str) -> Json:
    saving = _Save.model_validate_json(request.get_data())
    return lab().workspaces.ask(me().id, "save", **saving.model_dump())


@routes.post("/files")
def upload(module: str) -> Json:
    sent = _Upload.model_validate_json(request.get_data())
    return {"backups": put_files(module, {sent.name: sent.content})}


@routes.patch("/files")
def rename(module: str) -> Json:
    renaming = _Rename.model_validate_json(request.get_data())
    return lab().workspaces.ask(me().id, "rename", **renaming.model_dump())


@routes.delete("/files")
def delete(module: str) -> Json:
    path = _File.model_validate_json(request.get_data()).path
    return lab().workspaces.ask(me().id, "delete", path=path)


@routes.get("/files/content")
def download(module: str) -> Json:
    return lab().workspaces.ask(me().id, "read", path=request.args["path"][:MAX_PATH_LENGTH])


@routes.put("/program")
def choose(module: str) -> Json:
    """Work in another language. A lost file that can be offered back gets no starter unasked."""
    program = _Program.model_validate_json(request.get_data())
    runtime = program.runtime
    with open_module(module) as progress:
        is_new = not has_attempts(progress.session, progress.person, module, runtime)
        has_starter = is_new and not program.has_text and runtime in progress.module.solutions
        starter = progress.starter(runtime) if has_starter else {}
    choose_program(module, program.name, starter)
    return {}


@routes.post("/reset")
def reset(module: str) -> Json:
    runtime = _Program.model_validate_json(request.get_data()).runtime
    with open_module(module) as progress:
        progress.require_open()
        starter = progress.starter(runtime)
    backups = lab().workspaces.ask(me().id, "reset", module=module, starter=starter)["backups"]
    with open_module(module, writes=True) as progress:
        progress.begin(runtime, afresh=True)
    return {"file": next(iter(starter)), "backups": backups}


@routes.get("/history")
def past_attempts(module: str) -> Json:
    """List the attempts, and compare `from` with `to`, or else with the learner's files."""
    with open_module(module) as progress:
        past = history.history_of(progress)
        old, new = request.args.get("from", past.to_compare, int), request.args.get("to", type=int)
        before = history.files_of(progress, old).files if past.attempts else {}
        after = history.files_of(progress, new).files if new else {}
    reason = None
    if past.attempts and not new:
        try:
            present = program_files(module, request.args.get("program", ""))[0]
            after = own_files(present.entry, present.files)
        except InputError as error:
            reason = error.text
    return {"html": macro("history", "history", past, old, new, changes(before, after), reason)}


@routes.post("/history")
def restore(module: str) -> Json:
    asked = _Restore.model_validate_json(request.get_data())
    with open_module(module) as progress:
        attempt = history.files_of(progress, asked.attempt)
    files = {n: c for n, c in attempt.files.items() if asked.only is None or n in asked.only}
    return {"file": attempt.entry, "backups": put_files(module, files)}
