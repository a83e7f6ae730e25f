"""Writes the lab's status in Prometheus's text format. No metric names a person."""

from collections.abc import Mapping
from datetime import UTC

from prometheus_client import CollectorRegistry, Gauge, Info, generate_latest

from stoplab.accounts.tokens import derived_code
from stoplab.monitoring.status import Status
from stoplab.monitoring.status_text import warnings_of


def metrics_token(secret: str) -> str:
    return derived_code(secret, "metrics", 8)


def metrics_of(status: Status) -> bytes:
    registry, queue, backup = CollectorRegistry(), status.queue, status.backup

    def gauge(name: str, meaning: str, value: float) -> None:
        Gauge(f"stoplab_{name}", meaning, registry=registry).set(value)

    def gauges(name: str, meaning: str, label: str, values: Mapping[str, float]) -> None:
        family = Gauge(f"stoplab_{name}", meaning, [label], registry=registry)
        for key, value in values.items():
            family.labels(key).set(value)

    Info("stoplab", "The release.", registry=registry).info({"release": status.release})
    gauge("warnings", "Warnings that the owner is shown.", len(list(warnings_of(status))))
    gauge("marking_up", "1 if attempts can be marked.", not status.marking_trouble)
    graders = {url: not trouble for url, trouble in status.graders.items()}
    gauges("grader_up", "1 if the grader can run programs.", "grader", graders)
    gauge("attempts_stored", "Attempts in the database.", queue.attempts)
    gauge("attempts_waiting", "Attempts that wait for a report.", queue.waiting)
    gauge("attempts_failed", "Attempts that could not be marked yet.", queue.failed)
    gauge("oldest_wait_seconds", "The wait of the oldest attempt.", queue.oldest_wait_seconds)
    waits = {"50": queue.median_wait_seconds, "95": queue.slow_wait_seconds}
    gauges("report_wait_seconds", "Waits for a report in the last 24 hours.", "percentile", waits)
    gauge("workspaces_running", "Learners' containers that run.", status.running_workspaces)
    gauge("workspaces_limit", "How many may run at once.", status.most_workspaces)
    gauge("ownerless_volumes", "Volumes that belong to nobody.", len(status.ownerless_volumes))
    disks = {name: disk for disk in status.disks for name in disk.holds}
    gauges("disk_free_bytes", "Free room.", "holds", {n: d.free_bytes for n, d in disks.items()})
    gauges("disk_size_bytes", "All room.", "holds", {n: d.total_bytes for n, d in disks.items()})
    made = backup.made.replace(tzinfo=UTC).timestamp() if backup else 0
    gauge("backup_timestamp_seconds", "When the last good backup was made, or 0.", made)
    gauge("backup_size_bytes", "Its size.", backup.size_bytes if backup else 0)
    if served := status.certificate:
        gauge("certificate_expiry_timestamp_seconds", "When it ends.", served.expires.timestamp())
    return generate_latest(registry)
