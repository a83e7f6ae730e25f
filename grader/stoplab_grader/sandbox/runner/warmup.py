"""Warms up the program's HTTP libraries, so that no forked run pays for that.

An HTTP library puts off much of its work, imports included, until its first request. So before it
forks, the runner makes one with each library that the program imports, to a server of its own.
"""

import contextlib
import json
import re
import socket
import sys
import threading

REQUESTS = {
    "urllib.request": "library.urlopen(url, b'{}', 5).read()",
    "httpx": "library.post(url, json={}).json()",
    "requests": "library.post(url, json={}, timeout=5).json()",
    "openai": "with library.OpenAI(base_url=url, api_key='lab', max_retries=0, timeout=5) as ai:"
    " ai.chat.completions.create(model='lab', messages=[{'role': 'user', 'content': 'Hi'}])",
}
COMPLETION = {
    "choices": [{"message": {"role": "assistant", "content": "Hi"}, "finish_reason": "stop"}],
    "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
}


def warm_up(text: str) -> None:
    """Make one request with each loaded library. `text` is the source of the program."""
    libraries = [name for name in REQUESTS if name in sys.modules]
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/"
        # With a name, it does not use up the program's "Thread-1".
        answering = threading.Thread(target=answer_all, args=[server], name="warm-up")
        answering.start()
        for name in libraries:
            with contextlib.suppress(Exception):  # A failure only makes the runs slower.
                exec(REQUESTS[name], {"library": sys.modules[name], "url": url})
        server.shutdown(socket.SHUT_RDWR)
        answering.join()
    # `urlopen` keeps its first opener, which a program that sets these things must make itself.
    if "urllib.request" in libraries and re.search(r"proxy|ssl|opener", text, re.IGNORECASE):
        sys.modules["urllib.request"].install_opener(None)


def answer_all(server: socket.socket) -> None:
    body = json.dumps(COMPLETION)
    head = f"HTTP/1.0 200 OK\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    with contextlib.suppress(OSError):
        while True:
            with server.accept()[0] as connection:
                connection.settimeout(5)
                connection.recv(65536)
                connection.sendall(f"{head}\r\n\r\n{body}".encode())
                while connection.recv(65536):
                    pass
