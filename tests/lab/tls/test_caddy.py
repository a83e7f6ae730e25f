import json
import os
import subprocess
from pathlib import Path

import pytest

from stoplab.hosting.images import SERVICES, ensure_images
from stoplab.settings import read_settings

from tests.lab.tls import public_name


@pytest.mark.docker
def test_a_public_name_is_served_at_once_and_gets_a_public_certificate_when_it_can():
    ensure_images([SERVICES], read_settings(os.environ).base_image, lambda text: None)
    names = [f"--add-host={name}:127.0.0.1" for name in ("lab", public_name.HOST)]
    options = ["--rm", "-i", "--network=none", "--user=root", *names]
    ran = subprocess.run(
        ["docker", "run", *options, SERVICES.name, "python"],
        input=Path(public_name.__file__).read_text(),
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0, ran.stderr
    seen = json.loads(ran.stdout)
    assert "El laboratorio no responde. Puede que esté" in seen.pop("without a lab")
    assert "connection refused" in seen.pop("failure")
    assert "s3cret" not in seen.pop("log")
    assert seen == {
        "plain page": "The page",
        "plain sign-in": f"https://{public_name.HOST}/sign-in?next=/a",
        "left behind": False,
        "public page": "The page",
    }
