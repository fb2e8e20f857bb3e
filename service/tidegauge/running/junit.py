"""A run as JUnit XML, which CI systems show as test results."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from tidegauge.running.runner import Verdict
from tidegauge.vocabulary import Status

# XML has no way to write these, not even as references.
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def junit_xml(verdict: Verdict) -> str:
    """An undecided or missing case is `skipped`, with the reason."""
    counts = {
        "tests": str(len(verdict.cases) + len(verdict.missing)),
        "failures": str(len(verdict.having(Status.FAIL))),
        "errors": "0",
        "skipped": str(len(verdict.having(Status.UNVERIFIED)) + len(verdict.missing)),
    }
    root, group = Element("testsuites", counts), f"{verdict.app}.{verdict.suite}"
    suite = SubElement(root, "testsuite", counts, name=verdict.suite)
    properties = SubElement(suite, "properties")
    for name in ("app", "environment", "version", "run", "revision"):
        SubElement(properties, "property", name=name, value=getattr(verdict, name))
    for case in verdict.cases:
        test = SubElement(suite, "testcase", classname=group, name=case.case)
        if case.status is not Status.PASS:
            kind = "failure" if case.status is Status.FAIL else "skipped"
            lines = [
                verdict.evidence.get(case.case, ""),
                f"passed {case.passed} of {case.repeats} repeats" if case.repeats > 1 else "",
                f"trace {case.trace_id}",
            ]
            SubElement(test, kind, message=verdict.cause(case)).text = "\n".join(
                filter(None, lines)
            )
    for name in verdict.missing:
        test = SubElement(suite, "testcase", classname=group, name=name)
        SubElement(test, "skipped", message="missing: a call of it did not finish")
    indent(root)
    text = _FORBIDDEN.sub("\ufffd", tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'
