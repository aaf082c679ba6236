"""A pytest plug-in that makes the running test's file the context of coverage.py."""

from collections.abc import Iterator

import coverage
import pytest


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Iterator[None]:
    coverage.Coverage.current().switch_context(str(item.path))
    return (yield)
