"""Builds the lab's images ahead of the tests, where there is a Docker engine."""

import os

from stoplab.hosting.engine import Engine, engine_state
from stoplab.hosting.images import IMAGES, ensure_images
from stoplab.settings import read_settings

if __name__ == "__main__" and engine_state() is Engine.READY:
    ensure_images(IMAGES, read_settings(os.environ).base_image, lambda text: print(text.en))
