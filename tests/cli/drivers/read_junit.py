"""Prints, as JSON, what junitparser finds in a file."""

import json
import sys

from junitparser import JUnitXml

document = JUnitXml.fromfile(sys.argv[1])
cases = [case for suite in document for case in suite]
found = {
    "counts": {"tests": document.tests, "failures": document.failures, "errors": document.errors},
    "results": {case.name: [result.type for result in case.result] for case in cases},
    "text": "".join(result.text for case in cases for result in case.result),
}
print(json.dumps(found))
