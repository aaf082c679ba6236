"""PHP."""

import re

from ..language import Language, Linking, has_title
from ..runners import php_runner
from .laravel import LARAVEL_ROUTES

LANGUAGE = Language(
    name="php",
    suffixes=("php", "phtml", "php3", "php4", "php5", "php7", "php8", "ctp"),
    # Drupal's, among others.
    shared_suffixes=("module", "inc", "install", "theme", "profile", "engine", "test"),
    recognizes=lambda text: "<?php" in text,
    queries=("php/php.scm",),
    reference_queries=("php/references.scm",),
    routes=(LARAVEL_ROUTES,),
    linking=Linking.NAMESPACES,
    sigils=b"$",
    self_words=("$this", "self", "static"),
    super_words=("parent",),
    test_paths=re.compile(r"[a-z0-9](Tests?|Spec|IT)\.php$"),
    is_test_case=has_title,
    hoists_variables=True,
    keeps_methods_apart=True,
    test_runner=php_runner,
    is_typed=False,
)
