"""Writes, as JSON, the contexts in which coverage.py saw each line of each file."""

import json
import os
import sys
from pathlib import Path

import coverage

data = coverage.CoverageData(os.environ["COVERAGE_FILE"])
data.read()
Path(sys.argv[1]).write_text(json.dumps({file: data.contexts_by_lineno(file) for file in data.measured_files()}))
