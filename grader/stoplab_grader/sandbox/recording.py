"""Follows a case's runs from outside the sandbox: serves their calls, caps and traces them."""

import codecs
import time
from collections import defaultdict
from typing import Literal

from stoplab_ai.exchange import Request, Response
from stoplab_ai.journal import Call
from stoplab_ai.mock import Mock
from stoplab_ai.scenario import Scenario
from stoplab_ai.tools.toolbox import is_for_a_tool
from stoplab_ai.tools.use import ToolUse
from stoplab_grader.command import is_inside
from stoplab_grader.errors import LabError
from stoplab_grader.limits import Limits
from stoplab_grader.messages import _
from stoplab_grader.sandbox.channel import Alive, Channel, Data, End, SandboxLostError
from stoplab_grader.sandbox.processors import Share, Work
from stoplab_grader.sandbox.relay import Connection
from stoplab_grader.trace import Ending, Printed, Trace

# On a busy machine a run may take this many times its time limit. After that, grading gives up.
_MAX_SLOWDOWN = 25
_MAX_MESSAGES = 500_000
_LONG_SECONDS = 0.3  # No program from a lesson computes for so long on end.
_STALL_SECONDS, _SILENT_SECONDS = 1, 5


class Recording:
    def __init__(self, channel: Channel, scenario: Scenario, limits: Limits, share: Share) -> None:
        self._channel, self._limits, self._share = channel, limits, share
        self._events: list[Call | ToolUse | tuple[Literal["stdout", "stderr"], list[str]]] = []
        self._mock = Mock(scenario, self._events.append)
        self.seconds = 0.0
        """How much of their time limits the runs have used, each to a tenth of a second."""
        self.was_stalled = False
        """The grader or Docker paused for a while, so the program may have been kept waiting."""

    def _begin_run(self) -> None:
        """Start every count afresh. Only the mock, with its world, lasts from run to run."""
        self._events.clear()
        self._connections: dict[int, Connection] = defaultdict(lambda: Connection(self._answer))
        self._decoders = {
            stream: codecs.getincrementaldecoder("utf-8")("replace")
            for stream in ("stdout", "stderr")
        }
        self._files: dict[str, bytearray] = defaultdict(bytearray)
        self._outbox: list[tuple[float, int, bytes]] = []
        """Replies that wait for their time, each with its connection."""
        self._output_bytes = self._request_bytes = self._file_bytes = self._calls = self._uses = 0
        self._stopped_for: Ending | None = None
        self._busy_since, self._seconds_before = 0.0, self.seconds
        self.sandbox_survived = False

    def follow(self, **run_request: object) -> Trace:
        """Start a run and return its trace. Raises `LabError` if the machine is too busy."""
        self._begin_run()
        heard_at = time.monotonic()
        deadline = heard_at + max(self._limits.seconds, Limits().seconds) * _MAX_SLOWDOWN
        try:
            self._channel.send("run", limits=vars(self._limits), **run_request)
            for _count in range(_MAX_MESSAGES):
                message = self._channel.receive(_SILENT_SECONDS)
                self.was_stalled |= time.monotonic() - heard_at > _STALL_SECONDS
                heard_at = time.monotonic()
                if isinstance(message, End):
                    self.sandbox_survived = True
                    why = Ending.SANDBOX_LOST if message.why == "stopped" else Ending(message.why)
                    return self._trace(why, message.code)
                if isinstance(message, Data) and not self._stopped_for:
                    self._take(message)
                self._send_what_is_due()  # The runner says that it is alive ten times a second.
                if isinstance(message, Alive):
                    self._share_processor(message)
                    deadline += time.monotonic() - heard_at
                    heard_at = time.monotonic()
                if time.monotonic() > deadline:
                    raise LabError(_("The machine is too busy to mark programs fairly."))
        except (
            SandboxLostError,
            TimeoutError,
        ):  # Docker may be at fault, so neither is a time-out.
            pass
        return self._trace(Ending.SANDBOX_LOST)

    def _share_processor(self, news: Alive) -> None:
        """Let others use the processor of a run that sleeps. Pause one that computes for long."""
        self.seconds = self._seconds_before + news.seconds
        if not news.is_busy:
            self._busy_since = news.seconds
            self._share.give_back()
        elif news.seconds - self._busy_since >= _LONG_SECONDS:
            self._share.defer(Work.LONG)
            if not self._share.take(wait=False):
                self._channel.send("pause")
                self._share.take()
                self._channel.send("resume")

    def _take(self, message: Data) -> None:
        if message.kind == "request":
            self._serve(message.connection, message.content)
        elif message.kind == "file":
            self._note_file(message.name, message.content)
        else:
            self._note_output(message.kind, message.content)
        if self._stopped_for:
            self._channel.send("stop")

    def _note_file(self, name: str, data: bytes) -> None:
        self._file_bytes += len(data)
        if is_inside(path := name.encode("latin-1", "replace").decode(errors="replace")):
            self._files[path] += data
        if self._file_bytes > self._limits.bytes_left or len(self._files) > self._limits.files_left:
            self._stopped_for = Ending.FILES

    def _note_output(self, stream: Literal["stdout", "stderr"], data: bytes) -> None:
        text = self._decoders[stream].decode(data[: self._limits.output_bytes - self._output_bytes])
        last = self._events[-1] if self._events else None
        if isinstance(last, tuple) and last[0] == stream:
            last[1].append(text)
        else:
            self._events.append((stream, [text]))
        self._output_bytes += len(data)
        if self._output_bytes > self._limits.output_bytes:
            self._stopped_for = Ending.OUTPUT

    def _serve(self, number: int, data: bytes) -> None:
        self._request_bytes += len(data)
        connection = self._connections[number]
        if self._request_bytes > self._limits.request_bytes:
            self._stopped_for = Ending.REQUESTS
        elif len(self._connections) > 2 * (self._limits.calls + self._limits.tool_uses):
            self._stopped_for = Ending.CALLS
        elif reply := connection.feed(data):
            self._outbox.append((time.monotonic() + connection.delay, number, reply))

    def _send_what_is_due(self) -> None:
        now, waiting = time.monotonic(), self._outbox
        self._outbox = [reply for reply in waiting if reply[0] > now]
        for due, number, reply in waiting:
            if due <= now and not self._stopped_for:
                data, is_last = reply.decode("latin-1"), self._connections[number].finished
                self._channel.send("reply", connection=number, data=data, is_last=is_last)

    def _answer(self, request: Request) -> Response:
        self._uses += is_for_a_tool(request)
        self._calls += not is_for_a_tool(request)
        if self._calls > self._limits.calls:
            self._stopped_for = Ending.CALLS
        elif self._uses > self._limits.tool_uses:
            self._stopped_for = Ending.TOOL_USES
        return Response(429, b"") if self._stopped_for else self._mock.answer(request)

    def _trace(self, ending: Ending, exit_code: int | None = None) -> Trace:
        events = tuple(
            Printed(stream=event[0], text="".join(event[1])) if isinstance(event, tuple) else event
            for event in self._events
        )
        ending = self._stopped_for or ending
        return Trace(
            events=events,
            state=self._mock.toolbox.state(),
            ending=ending,
            exit_code=exit_code if ending is Ending.EXITED else None,
            is_output_cut=ending is Ending.OUTPUT,
            files={name: bytes(data) for name, data in self._files.items()},
        )
