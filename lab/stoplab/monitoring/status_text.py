"""Puts the lab's status into words, for the owner's pages and for `lab status`."""

from collections.abc import Iterator
from datetime import UTC, timedelta

from stoplab.classroom.times import with_zone
from stoplab.messages import _
from stoplab.monitoring.status import Disk, Status, Upkeep
from stoplab.tls.certificate import Issuer
from stoplab_ai.text import Text
from stoplab_grader.limits import MIB

_NOTICE = {Issuer.SCHOOL: timedelta(days=21), Issuer.PUBLIC: timedelta(days=7)}
_HOLDS = {"database": _("database"), "workspaces": _("workspaces"), "backups": _("backups")}


def warnings_of(upkeep: Upkeep) -> Iterator[Text]:
    """Yield what the owner must act on, each with what to do."""
    if upkeep.marking_trouble:
        advice = _("None is lost. `lab doctor` says how to mend it.")
        yield Text.join(_("Attempts cannot be marked just now."), upkeep.marking_trouble, advice)
    elif isinstance(upkeep, Status):
        yield from (_grader(url, trouble) for url, trouble in upkeep.graders.items() if trouble)
    if isinstance(upkeep, Status):
        yield from filter(None, [upkeep.workspace_trouble])
        for name in upkeep.stopped_services:
            yield _("{name} is not running. Run `lab up`.", name=name)
    for disk in upkeep.disks:
        if disk.is_filling(upkeep.backup.size_bytes if upkeep.backup else 0):
            text = _(
                "A disk is filling: {free} is left for {holds}. Free some room, or use a larger "
                "one."
            )
            yield text.format(free=_size(disk.free_bytes), holds=_holds(disk))
    if upkeep.backup_failure:
        yield upkeep.backup_failure
    elif upkeep.backup_is_old:
        yield _("There is no backup from the last two days. Make one on the page of backups.")
    served = upkeep.certificate
    if served and served.issuer in _NOTICE:
        is_ending = served.expires - upkeep.at.replace(tzinfo=UTC) < _NOTICE[served.issuer]
        if is_ending and served.issuer is Issuer.SCHOOL:
            text = _("Your certificate lasts only until {day}. Renew its file, and run `lab up`.")
            yield text.format(day=served.expires.date())
        elif is_ending:
            text = _(
                "The certificate ends on {day}, and is not renewed. `lab logs https` says why."
            )
            yield text.format(day=served.expires.date())


def rows_of(status: Status) -> Iterator[tuple[Text, Text]]:
    """Yield each subject, with what there is to say about it."""
    text = _("{release}, running since {time}")
    yield (
        _("Release"),
        text.format(release=status.release, time=with_zone(status.started, status.zone)),
    )
    served = [status.certificate.in_words] if status.certificate else []
    yield _("Address"), _lines(Text(status.address, status.address), *served)
    yield from _queue_rows(status)
    graders = [_grader(url, trouble) for url, trouble in status.graders.items()]
    yield _("Graders"), _lines(*graders)
    text = _("{running} running, of {most} that may run at once")
    yield (
        _("Workspaces"),
        text.format(running=status.running_workspaces, most=status.most_workspaces),
    )
    if status.ownerless_volumes:
        text = _(
            "These belong to nobody. If you are not about to restore a backup, you can remove "
            "them: `docker volume rm {names}`"
        )
        yield _("Volumes"), text.format(names=" ".join(status.ownerless_volumes))
    text = _("{free} free of {total}, for {holds}")
    disks = [
        text.format(free=_size(one.free_bytes), total=_size(one.total_bytes), holds=_holds(one))
        for one in status.disks
    ]
    yield _("Disk"), _lines(*disks)
    folder = _("Backups go to {folder}", folder=status.backup_folder)
    if backup := status.backup:
        last = Text.join(
            with_zone(backup.made, status.zone), _size(backup.size_bytes), separator=", "
        )
        lacks = [_("It lacks some files, which the page of backups names.")] * bool(backup.troubles)
        yield _("Last backup"), _lines(last, *lacks, folder)
    else:
        yield _("Last backup"), _lines(_("None yet. One is made each night."), folder)


def _queue_rows(status: Status) -> Iterator[tuple[Text, Text]]:
    queue, lines = status.queue, [_("No attempt is waiting.")]
    if queue.waiting:
        text = _("Attempts waiting: {count}. The oldest has waited {time}.")
        lines = [text.format(count=queue.waiting, time=_time(queue.oldest_wait_seconds))]
    if queue.failed:
        lines.append(_("Not marked, and to be tried again: {count}.", count=queue.failed))
    yield _("Queue"), _lines(*lines)
    lines = [_("Attempts marked in the last 24 hours: {count}.", count=queue.marked_in_a_day)]
    if queue.marked_in_a_day:
        text = _("Half had their report within {median}, and 95% within {slow}.")
        median, slow = _time(queue.median_wait_seconds), _time(queue.slow_wait_seconds)
        lines.append(text.format(median=median, slow=slow))
    yield _("Waits"), _lines(*lines)


def _grader(url: str, trouble: Text | None) -> Text:
    return Text.join(Text(url, url), trouble or _("ready to mark"), separator=": ")


def _holds(disk: Disk) -> Text:
    return Text.join(*(_HOLDS[name] for name in disk.holds), separator=", ")


def _lines(*texts: Text) -> Text:
    return Text.join(*texts, separator="\n")


def _size(count: int) -> Text:
    mib = count / MIB
    return _figure(mib, "MiB") if mib < 1024 else _figure(mib / 1024, "GiB")


def _time(seconds: float) -> Text:
    return _figure(seconds, "s") if seconds < 120 else _figure(seconds / 60, "min")


def _figure(number: float, unit: str) -> Text:
    english = f"{max(number, 0.1) if number > 0 else 0:.{int(number < 10)}f} {unit}"
    return Text(english, english.replace(".", ","))
