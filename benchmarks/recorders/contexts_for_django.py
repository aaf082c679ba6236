"""Settings for Django's own tests that make the running test's file the context of coverage.py."""

import sys
import unittest
from collections import defaultdict

import coverage
from django.test.runner import DiscoverRunner
from test_sqlite import *  # noqa: F403

TEST_RUNNER = f"{__name__}.FileByFileRunner"


class FileByFileRunner(DiscoverRunner):
    def run_suite(self, suite: unittest.TestSuite) -> unittest.TestResult:
        # A suite for each file keeps its classes' set-up and tear-down in its own context.
        suites = defaultdict(unittest.TestSuite)
        for test in suite:
            suites[sys.modules[type(test).__module__].__file__].addTest(test)
        total = unittest.TestResult()
        for file, tests in suites.items():
            coverage.Coverage.current().switch_context(file)
            result = tests.run(unittest.TestResult())
            total.failures += result.failures
            total.errors += result.errors
            total.testsRun += result.testsRun
        coverage.Coverage.current().switch_context("")
        print(total)
        return total
