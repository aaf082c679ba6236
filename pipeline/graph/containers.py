"""What the methods of the usual library containers give back. Languages agree on these names well enough to share them.

A library's source is not indexed, so this is all that the graph knows of `List<Order>` or `Promise<User>`.
"""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# The last type argument of these is the element, and the first the key. Of any other type, the first is the element.
_MAPS = _words("map dict Dict defaultdict Record Hashtable Entry KeyValuePair")
_COLLECTIONS = _words("list array set vec vector deque sequence iterable iterator option result promise")
_MAP_ENDINGS = ("Map", "Mapping", "Dict", "Dictionary", "_map")

# Iterating over these gives pairs of a key and a value.
ITERATE_PAIRS = _words("Map ReadonlyMap HashMap BTreeMap Dictionary IDictionary")
NULL_TYPES = _words("null undefined void never")
TOP_TYPES = _words("Object object Any AnyObject AnyRef")
# These say nothing of an object.
VAGUE_TYPES = TOP_TYPES | _words("any unknown dynamic auto")

AWAITABLES = _words("Promise PromiseLike Awaitable Task ValueTask Future Option Result")
# Types whose arguments are the types of a function's parameters.
CALLBACKS = _words("Function BiFunction Consumer BiConsumer Predicate BiPredicate UnaryOperator Func Action")

GIVE_AN_ELEMENT = _words("""
    get getOrDefault computeIfAbsent pop popleft shift next first last find findLast at peek poll take remove front back
    getFirst getLast removeFirst removeLast peekFirst peekLast pollFirst pollLast elementAt getValue setdefault
    unwrap expect unwrap_or unwrap_or_else orElse orElseGet orElseThrow firstOrNull lastOrNull single
    First FirstOrDefault Last LastOrDefault Single SingleOrDefault Dequeue Pop Peek
""")
# What gives an optional element is taken to give the element, so these are then called on that.
UNWRAP = _words("unwrap expect orElse orElseGet orElseThrow clone cloned as_ref as_mut")
GIVE_THE_SAME = _words("""
    filter slice splice concat sort sorted reverse reversed distinct limit skip copy clone cloned subList
    stream parallelStream iterator listIterator iter iter_mut into_iter rev as_ref as_mut borrow borrow_mut lock
    toList toArray toSorted findFirst findAny Where OrderBy OrderByDescending ToList ToArray Distinct Skip Take
""")
TAKE_AN_ELEMENT = _words("push unshift add append")
GIVE_A_STRING = _words("substring trim replace toLowerCase toUpperCase Substring Trim Replace")
RESULT_TYPES = {
    **dict.fromkeys(_words("toString ToString getMessage"), "String"),
    **dict.fromkeys(_words("size length indexOf lastIndexOf hashCode"), "int"),
    **dict.fromkeys(_words("equals isEmpty contains startsWith endsWith"), "boolean"),
    "charAt": "char",
}
GIVE_THE_VALUES = _words("values values_mut")
GIVE_THE_KEYS = _words("keys keySet")
GIVE_A_KEY = _words("getKey")
GIVE_THE_ENTRIES = _words("entries items entrySet")
# These give a container of what their callback returns.
TRANSFORM = _words("map Select then")
# These pass each element to a callback.
VISIT = TRANSFORM | _words("""
    forEach for_each each filter find findIndex findLast some every any all flatMap flat_map filter_map sort removeIf
    anyMatch allMatch noneMatch ifPresent mapToInt sortedBy Where SelectMany Any All First FirstOrDefault OrderBy
""")
_COLLECTION_METHODS = (GIVE_AN_ELEMENT, GIVE_THE_SAME, TAKE_AN_ELEMENT, VISIT, RESULT_TYPES, _words("clear put set"))

# Built-in types by what a literal of theirs looks like. Arguments of one family never fit parameters of another.
LITERAL_FAMILIES = {
    name: family
    for family, names in {
        "string": "string String",
        "character": "character char Character Char",
        "boolean": "boolean bool Boolean Bool",
        "integer": "integer int Integer Int long Long short Short byte Byte",
        "float": "float Float double Double decimal",
    }.items()
    for name in names.split()
}


def is_map(type_name: str) -> bool:
    return type_name in _MAPS or type_name.endswith(_MAP_ENDINGS)


def has_method(type_name: str, method: str) -> bool:
    """Whether the type is evidently a collection, and the method one that collections have."""
    is_collection = is_map(type_name) or type_name.lower().endswith(("list", "set", "collection", "queue", "deque"))
    return is_collection and any(method in each for each in _COLLECTION_METHODS)


def is_known(type_name: str, method: str) -> bool:
    """Whether the type is evidently a container, or the method one of a container's."""
    methods = GIVE_AN_ELEMENT | GIVE_THE_SAME | TAKE_AN_ELEMENT | VISIT
    return not type_name.isidentifier() or type_name.lower() in _COLLECTIONS or is_map(type_name) or method in methods
