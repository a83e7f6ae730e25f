"""Writes JUnit XML, with a suite for each submission and a test for each check."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from stoplab.batch.result import GradeStatus, UploadResult, feedback_on
from stoplab.formats.terminal import printable
from stoplab_grader.report import Status

JUNIT_START = b'<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name="stoplab">\n'
JUNIT_END = b"</testsuites>\n"


def junit_suite(result: UploadResult) -> bytes:
    learner, report = result.learner, result.report
    name = f"{learner.name} ({learner.id})" if learner.id else learner.name
    suite = Element("testsuite", name=name)
    properties = SubElement(suite, "properties")
    for key, value in {
        "module": report.module,
        "id": learner.id,
        "file": result.file,
        "status": result.status,
        "score": report.score,
        "max_score": report.max_score,
        "seed": report.seed,
    }.items():
        if value is not None:
            SubElement(properties, "property", name=key, value=str(value))
    if result.status is not GradeStatus.GRADED:
        test = SubElement(suite, "testcase", classname=name, name=report.module)
        error = SubElement(test, "error", type=str(result.status), message=report.error or "")
        error.text = report.error
    for check in report.checks:
        test = SubElement(suite, "testcase", classname=f"{name}.{check.step}", name=check.title)
        if check.status is Status.SKIPPED:
            SubElement(test, "skipped")
        elif check.status is Status.FAILED:
            message = check.example.actual if check.example else check.title
            SubElement(test, "failure", message=message).text = feedback_on(check, report)
    counted = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for attribute, tag in counted.items():
        suite.set(attribute, str(len(suite.findall(f".//{tag}"))))
    indent(suite)
    # XML has no way to write most control characters, not even escaped.
    text = re.sub("[\ufffe\uffff]", "\ufffd", printable(tostring(suite, "unicode")))
    return f"{text}\n".encode()
