"""Finds what keeps the lab from running, and says how to fix it."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass

from stoplab.hosting import local, opencode_layer, stack
from stoplab.hosting.containers import ServiceContainer, containers
from stoplab.hosting.engine import Engine, compose_command, engine_state, engine_trouble
from stoplab.hosting.images import IMAGES, Freshness, freshness
from stoplab.hosting.ports import require_free
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError, LabError
from stoplab_grader.sandbox.docker.engine import endpoint


@dataclass(frozen=True)
class Finding:
    well: bool
    text: Text


def examine(settings: Settings) -> Iterator[Finding]:
    state = engine_state()
    where = _("Docker's address is {address}.", address=endpoint())
    if state is Engine.READY:
        yield Finding(True, Text.join(_("Docker answers."), where))
    else:
        yield Finding(False, Text.join(engine_trouble(state), where))
    if lab := local.running(settings):
        yield from _local_lab(settings, lab)
    elif state is Engine.READY:
        yield from _docker_lab(settings)
    else:
        yield Finding(True, _("Without an engine, `lab up` serves one person from this machine."))
        yield _room(settings, None)


def _local_lab(settings: Settings, lab: local.LocalLab) -> Iterator[Finding]:
    yield Finding(True, _("The lab is running without Docker, at {url}.", url=lab.url))
    for service in sorted(set(lab.pids) - set(lab.alive(settings.data))):
        text = _(
            "{name} has stopped. Its log is {path}, and `lab up` starts it again.",
            name=service,
            path=local.log_of(service, settings.data),
        )
        yield Finding(False, text)


def _docker_lab(settings: Settings) -> Iterator[Finding]:
    if not shutil.which("docker"):
        yield Finding(False, _("The command {name} is missing. Install it.", name="docker"))
    try:
        yield Finding(True, _("Compose is there, as `{name}`.", name=" ".join(compose_command())))
    except LabError as error:
        yield Finding(False, error.text)
    for image in IMAGES:
        state = freshness(image)
        texts = {
            Freshness.CURRENT: _("The image {name} is up to date."),
            Freshness.OLD: _("The image {name} is old. `lab up` builds it again."),
            Freshness.MISSING: _("The image {name} is missing. `lab up` builds it."),
        }
        yield Finding(state is Freshness.CURRENT, texts[state].format(name=image.name))
    yield _opencode(settings)
    found = containers(settings)
    yield _room(settings, found)
    if not found:
        yield Finding(True, _("The lab is not running. Start it with `lab up`."))
        return
    for service in stack.SERVICES:
        yield _container(service, found.get(service))


def _opencode(settings: Settings) -> Finding:
    """A lab is well without opencode, unless what was offered as its archive had to be refused."""
    meanwhile = _("`lab code` opens the lab's own small agent.")
    if not settings.allows_opencode:
        return Finding(True, Text.join(_("LAB_OPENCODE has turned opencode off."), meanwhile))
    if opencode_layer.is_under_way(settings):
        return Finding(True, _("opencode is being fetched and built in the background."))
    if failure := opencode_layer.last_failure(settings):
        return Finding(not isinstance(failure, InputError), Text.join(failure.text, meanwhile))
    if opencode_layer.is_built(settings):
        return Finding(
            True, _("opencode is ready for the owner, and for each workspace that starts.")
        )
    return Finding(True, Text.join(_("opencode is not there yet. `lab up` fetches it."), meanwhile))


def _room(settings: Settings, found: dict[str, ServiceContainer] | None) -> Finding:
    try:
        if found is None:
            require_free(settings.port)
        else:
            stack.require_room(settings, found)
    except InputError as error:
        return Finding(False, error.text)
    return Finding(True, _("Port {port} is the lab's to use.", port=settings.port))


def _container(service: str, container: ServiceContainer | None) -> Finding:
    if container is None:
        return Finding(False, _("{name} is not running. Run `lab up`.", name=service))
    if container.state != "healthy":
        text = _(
            "{name} is not well ({state}). See why with `docker logs {name}`, then run `lab up`.",
            name=container.name,
            state=container.state,
        )
        return Finding(False, text)
    if container.has_old_image:
        return Finding(False, _("{name} runs an old image. Run `lab up`.", name=service))
    return Finding(True, _("{name} is healthy.", name=service))
