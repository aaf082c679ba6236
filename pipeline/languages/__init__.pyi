from .language import Language as Language, Linking as Linking
from .modules import ProjectFiles as ProjectFiles
from .registry import (
    all_languages as all_languages,
    fingerprint as fingerprint,
    imported_words as imported_words,
    language_named as language_named,
    language_of as language_of,
    module_name as module_name,
    read_query as read_query,
)
from .roles import (
    VectorOrder as VectorOrder,
    file_priority as file_priority,
    is_docs as is_docs,
    is_example as is_example,
    is_own_code as is_own_code,
    is_test as is_test,
    needs_vectors as needs_vectors,
)
from .routes import ANY_METHOD as ANY_METHOD, RouteFact as RouteFact, RouteMatch as RouteMatch
