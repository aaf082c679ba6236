"""TEMPORARY: tests/workers/test_chaos.py should import these from `chaos`."""

from .chaos import built_from_scratch as built_from_scratch, contents_of as contents_of
