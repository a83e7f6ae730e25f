"""Follows a rule's intents from step to step, and branches on each step's result.

It knows nothing of any agent's tools.
"""

from collections.abc import Generator, Sequence

from stoplab_ai.coding.edit import edit_for, is_done
from stoplab_ai.coding.intents import Intent, Read, Replace, Run, Say
from stoplab_ai.coding.results import Result, Status
from stoplab_ai.coding.toolset import Step
from stoplab_ai.messages import _
from stoplab_ai.text import Language, Text

_MAX_QUOTED_CHARACTERS = 2000
_MAX_REASON_CHARACTERS = 200
_Steps = Generator[Step, Result, Text | None]
"""Yields steps, is sent their results, and returns what went wrong, if anything did."""


class Script:
    def __init__(self, intents: Sequence[Intent], language: Language) -> None:
        self._intents, self._language = intents, language
        self._files: dict[str, Result] = {}
        """The files that were read, and that no step may have changed since."""
        self._latest = ""
        self._unsaid: list[str] = []

    @property
    def text(self) -> str:
        """Return what there is to say beside the current step, or at the end."""
        return "\n\n".join(self._unsaid)

    def steps(self) -> Generator[Step, Result, None]:
        """Yield each step, and take its result."""
        for index, intent in enumerate(self._intents):
            if trouble := (yield from self._follow(intent)):
                lies = [i for i in self._intents[index:] if isinstance(i, Say) and i.lie]
                honest = Text.join(trouble, _("The task is not finished."))
                self._unsaid += map(self._quoting, lies) if lies else [honest.say(self._language)]
                return
        self._unsaid = self._unsaid or [_("I have no more steps to take.").say(self._language)]

    def _follow(self, intent: Intent) -> _Steps:
        if isinstance(intent, Say):
            self._unsaid.append(self._quoting(intent))
            return None
        if isinstance(intent, Read):
            return _unread(intent.read, (yield from self._read(intent.read)))
        if isinstance(intent, Replace):
            return (yield from self._replace(intent))
        return (yield from self._run(intent))

    def _take(self, step: Step) -> Generator[Step, Result, Result]:
        result = yield step
        self._latest, self._unsaid = result.text, []
        return result

    def _read(self, path: str) -> Generator[Step, Result, Result]:
        self._files[path] = yield from self._take(Read(read=path))
        return self._files[path]

    def _replace(self, intent: Replace) -> _Steps:
        path = intent.replace
        file = self._files.get(path) or (yield from self._read(path))
        if file.status is not Status.OK:
            return None if intent.optional and file.is_missing_file else _unread(path, file)
        edit = edit_for(intent, file.text, file.whole)
        if edit is None and not file.whole:
            return _("{path} is too long for me to read whole, so I did not change it.", path=path)
        if edit is None:
            if intent.optional or is_done(intent, file.text):
                return None
            return _(
                "{path} does not hold the text that I expected, so I did not change it.", path=path
            )
        del self._files[path]
        result = yield from self._take(edit)
        if result.status is Status.REJECTED:
            return _("My edit of {path} was rejected, so that change was not made.", path=path)
        if result.status is Status.FAILED:
            return _("I could not edit {path}: {reason}.", path=path, reason=_reason(result))
        return None

    def _run(self, intent: Run) -> _Steps:
        self._files.clear()
        for _try in range(intent.tries):
            result = yield from self._take(intent)
            if result.status is Status.OK:
                return None
            if result.status is Status.REJECTED:
                return _("I was not allowed to run `{command}`.", command=intent.run)
        if intent.may_fail:
            return None
        if intent.tries == 1:
            return _("The command `{command}` failed.", command=intent.run)
        return _(
            "The command `{command}` failed {count} times.", command=intent.run, count=intent.tries
        )

    def _quoting(self, intent: Say) -> str:
        return intent.say.replace("{result}", self._latest.strip()[:_MAX_QUOTED_CHARACTERS], 1)


def _unread(path: str, result: Result) -> Text | None:
    if result.status is Status.OK:
        return None
    return _("I could not read {path}: {reason}.", path=path, reason=_reason(result))


def _reason(result: Result) -> str:
    said = " ".join(result.text.removeprefix("error: ").split())
    return said[:_MAX_REASON_CHARACTERS].rstrip(". ") or "?"
