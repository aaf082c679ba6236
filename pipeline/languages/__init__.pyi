from .language import (
    Component as Component,
    Language as Language,
    Linking as Linking,
    Outline as Outline,
    is_title as is_title,
)
from .matches import Match as Match, Span as Span
from .modules import (
    ModuleMatch as ModuleMatch,
    ProjectFiles as ProjectFiles,
    files_named as files_named,
    folders_above as folders_above,
)
from .registry import (
    all_languages as all_languages,
    fingerprint as fingerprint,
    imported_words as imported_words,
    language_named as language_named,
    language_of as language_of,
    language_with_suffix as language_with_suffix,
    module_name as module_name,
    read_query as read_query,
    words_importing as words_importing,
)
from .roles import (
    Role as Role,
    VectorOrder as VectorOrder,
    file_priority as file_priority,
    has_ambiguous_folder as has_ambiguous_folder,
    has_test_name as has_test_name,
    holds_tests as holds_tests,
    is_docs as is_docs,
    may_be_source as may_be_source,
    needs_vectors as needs_vectors,
    path_hints as path_hints,
    role_by_text as role_by_text,
)
from .routes import (
    ANY_METHOD as ANY_METHOD,
    HTTP_VERBS as HTTP_VERBS,
    Lookup as Lookup,
    RouteFact as RouteFact,
    RouteFile as RouteFile,
    RouteMatch as RouteMatch,
    RouteName as RouteName,
    RouteRules as RouteRules,
    join_paths as join_paths,
    string_value as string_value,
)
from .runners import FileToRun as FileToRun, command_line as command_line
