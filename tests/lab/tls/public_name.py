"""Runs in a container with no network. Serves a public name, without and then with an authority.

A second Caddy stands in for Let's Encrypt. What was seen is printed as JSON.
"""

import json
import os
import ssl
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL

import httpx

HOST = "lab.school.org"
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
    return start(sys.executable, "-c", SERVICE, "https", "127.0.0.1:9000", env=environment)


def eventually(look):
    for _try in range(1200):
        with suppress(OSError, httpx.TransportError):
            if found := look():
                return found
        time.sleep(0.1)
    sys.exit("It never happened.")


def served():
    return json.loads(Path("/certificates/served.json").read_text())


def get(url, authority):
    return httpx.get(url, verify=ssl.create_default_context(cadata=authority))


def main():
    for published, port in ((80, 8080), (443, 8443)):
        start("socat", f"TCP-LISTEN:{published},fork", f"TCP:127.0.0.1:{port}", stderr=DEVNULL)
    service, seen = start_service(), {}
    own = eventually(served)["authority"]
    seen["without a lab"] = eventually(lambda: get(f"https://{HOST}/link/s3cret", own).text)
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
    public = eventually(ROOT.read_text)
    eventually(lambda: get("https://localhost:7000/acme/local/directory", public).is_success)
    Path("/tmp/trusted.pem").write_text(public)
    start_service()
    eventually(lambda: get(f"https://{HOST}/certificate", public).is_success)
    print(json.dumps(seen | {"issuer": served()["issuer"]}))


if __name__ == "__main__":
    main()
