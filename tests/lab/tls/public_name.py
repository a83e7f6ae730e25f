"""Runs in a container with no network. Serves a public name, without and then with an authority.

A second Caddy stands in for Let's Encrypt. What was seen is printed as JSON.
"""

import json
import os
import re
import ssl
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL

import httpx

HOST = "lab.school.org"
LOG = Path("/tmp/service.log")
ROOT = Path("/tmp/ca/pki/authorities/local/root.crt")
AUTHORITY = """{
    admin off
    skip_install_trust
    auto_https disable_redirects
    storage file_system /tmp/ca
}
https://localhost:7000 {
    acme_server
}"""
SERVICE = (
    "from stoplab import serve; from stoplab.tls import caddy; "
    "caddy.ACME_DIRECTORY = 'https://localhost:7000/acme/local/directory'; serve.main()"
)


def start(*command, **options):
    return subprocess.Popen(command, stdout=DEVNULL, **options)


def start_service():
    variables = {"LAB_PUBLIC_URL": f"https://{HOST}", "LAB_TLS_FOLDER": "/certificates"}
    environment = os.environ | variables | {"SSL_CERT_FILE": "/tmp/trusted.pem"}
    command = [sys.executable, "-c", SERVICE, "https", "127.0.0.1:9000"]
    with LOG.open("a") as log:
        return start(*command, env=environment, stderr=log)


def eventually(look):
    for _try in range(1200):
        with suppress(OSError, httpx.TransportError):
            if found := look():
                return found
        time.sleep(0.1)
    sys.exit(f"Line {look.__code__.co_firstlineno} never happened. The log:\n{LOG.read_text()}")


def served():
    return json.loads(Path("/certificates/served.json").read_text())


def get(url, authority):
    return httpx.get(url, verify=ssl.create_default_context(cadata=authority))


def main():
    for published, port in ((80, 8080), (443, 8443)):
        start("socat", f"TCP-LISTEN:{published},fork", f"TCP:127.0.0.1:{port}", stderr=DEVNULL)
    service, seen = start_service(), {}
    own = eventually(served)["authority"]
    # Caddy asks the public authority in the background. All that follows is after that has failed.
    seen["failure"] = eventually(lambda: re.findall("could not get cert.*", LOG.read_text()))[0]
    seen["without a lab"] = eventually(lambda: get(f"https://{HOST}/link/s3cret", own).text)
    # Caddy logs a failed request only where it has no page of ours to answer with.
    came_from = {"Referer": f"https://{HOST}/link/s3cret"}
    eventually(lambda: httpx.get(f"http://{HOST}/certificate", headers=came_from).is_server_error)
    eventually(lambda: "http.log.error" in LOG.read_text())
    Path("/tmp/certificate").write_text("The page")
    start(sys.executable, "-m", "http.server", "-d", "/tmp", "8000", stderr=DEVNULL)
    eventually(lambda: get(f"https://{HOST}/certificate", own).is_success)
    seen["plain page"] = httpx.get(f"http://{HOST}/certificate").text
    seen["plain sign-in"] = httpx.post(f"http://{HOST}/sign-in?next=/a").headers["Location"]
    service.terminate()
    service.wait()
    seen["left behind"] = Path("/certificates/served.json").exists()

    Path("/tmp/Caddyfile").write_text(AUTHORITY)
    start("caddy", "run", "--config", "/tmp/Caddyfile", stderr=DEVNULL)
    public = eventually(lambda: ROOT.read_text())
    eventually(lambda: get("https://localhost:7000/acme/local/directory", public).is_success)
    Path("/tmp/trusted.pem").write_text(public)
    service = start_service()
    eventually(lambda: served()["issuer"] == "public")
    seen["public page"] = eventually(lambda: get(f"https://{HOST}/certificate", public).text)
    service.terminate()
    service.wait()
    print(json.dumps(seen | {"log": LOG.read_text()}))


if __name__ == "__main__":
    main()
