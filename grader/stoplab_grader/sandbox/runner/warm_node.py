"""The runner's side of a Node process that serves many runs. `warm_node.js` is the other side."""

import contextlib
import json
import os
import select
import signal
import time
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stoplab_grader.sandbox.runner.cgroups import descendants, kernel_hits, words_in
    from stoplab_grader.sandbox.runner.runs import Run

STOP_SECONDS = 0.1


class WarmNode(Run):
    def __init__(self, node: dict[str, Any], root: str, confined: bool) -> None:
        # In a folder of this name, its lines in a stack trace count as a library's.
        os.mkdir(f"{root}/node_modules")
        with open(script := f"{root}/node_modules/warm_node.cjs", "w", encoding="utf-8") as file:
            file.write(node["source"])
        (its_orders, self.orders), (self.answers, its_answers) = os.pipe(), os.pipe()
        request = node | {"command": [*node["command"], script]}
        super().__init__(request, root, confined, {3: its_orders, 4: its_answers})
        os.close(its_orders)
        os.close(its_answers)
        self.was_ready = self.run_is_over = False

    def is_ready(self, patience: float) -> bool:
        """Wait for Node to start or to clean up, and throw away what it prints meanwhile."""
        deadline = time.monotonic() + patience
        while not self.was_ready and (left := deadline - time.monotonic()) > 0:
            readable = select.select([self.answers, *self.pipes.values()], [], [], left)[0]
            if not all(os.read(pipe, 1 << 20) for pipe in readable):
                self.kill()
                return False
            self.was_ready = self.answers in readable
        return self.was_ready and not self.has_ended()

    def begin(self, run_request: dict[str, Any], folder: str) -> "WarmNode":
        self.was_ready, self.limits = False, run_request["limits"]
        self.hits = kernel_hits() if self.confined else {}
        self.start_clock(*self.times({self.pid: words_in(f"/proc/{self.pid}/stat")}))
        self.tell(
            folder=folder,
            path=f"{folder}/{run_request['entry']}",
            variables=run_request["variables"],
            outputBytes=self.limits["output_bytes"],
        )
        return self

    def has_ended(self, options: int = os.WNOHANG, patience: float = 0) -> bool:
        """Return whether the run has ended, with or without the process."""
        is_due = self.code is None and select.select([self.answers], [], [], patience)[0]
        if is_due and (line := os.read(self.answers, 16)).strip().isdigit():
            self.run_is_over, self.code = True, int(line) % 256
        return super().has_ended(options)

    def outlasts(self, why: str) -> bool:
        """Return whether the process can serve another run. It is asked to end a stopped one."""
        if why == "stopped" and not self.has_ended():
            os.kill(self.pid, signal.SIGURG)
            self.has_ended(patience=STOP_SECONDS)
        return self.run_is_over and why in ("exited", "stopped") and len(descendants()) <= 1

    def clean_up(self) -> None:
        self.run_is_over, self.code = False, None
        self.tell()

    def tell(self, **order: object) -> None:
        with contextlib.suppress(OSError), open(self.orders, "w", closefd=False) as orders:
            orders.write(f"{json.dumps(order)}\n")

    def close(self) -> None:
        super().close()
        os.close(self.orders)
        os.close(self.answers)
