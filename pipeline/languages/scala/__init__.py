"""Scala."""

import re

from ..language import Language, Linking, has_title
from ..runners import jvm_runner

LANGUAGE = Language(
    name="scala",
    suffixes=("scala", "sc", "sbt", "mill"),
    queries=("scala/scala.scm",),
    reference_queries=("scala/references.scm",),
    linking=Linking.NAMESPACES,
    family_of="java",
    namespaces_nest=False,
    implicit_self=True,
    test_paths=re.compile(r"[a-z0-9](Tests?|Spec|IT)\.scala$"),
    is_test_case=has_title,
    has_overloads=True,
    converts_implicitly=True,
    has_extensions=True,
    extends_by_parameter=True,
    test_runner=jvm_runner,
)
