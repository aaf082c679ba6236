"""Works out what a file's expressions stand for: through imports, `self`, declared types, results and generics."""

import weakref
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

from ..languages import Linking
from ..parsing import INTERSECTION, TUPLE, UNKNOWN, Form, Part, Wanted
from . import containers, library_types
from .hierarchy import Hierarchy, as_wanted, is_variable_of, own_bindings
from .linker import Linker
from .memo import Memo
from .overloads import Overloads, are_alternatives
from .source import Source, Symbol
from .store import SourceStore
from .values import (
    Bindings,
    Defined,
    Function,
    InstanceOf,
    Library,
    LibraryMember,
    LibraryObject,
    Local,
    Module,
    Null,
    TypeVariable,
    Unlinked,
    Value,
    common_value,
    defined,
    substituted,
)

# Beyond these limits a name is not resolved, so that no one look-up costs as much as the whole file.
_MAX_SCOPES = 16
_MAX_ALTERNATIVES = 3
_MAX_OVERLOADS = 8
_MAX_ALIAS_STEPS = 8
# How far from a given offset the first name of a dotted one is looked for.
_NEARBY_BYTES = 400
# Library functions that are known to make a library's object.
_LIBRARY_FACTORIES = ("new", "dict", "list", "set", "str", "open")


class Resolver:
    """Where it cannot be sure, the answer is None. `deleted` names count as the repository's, though it lacks them."""

    def __init__(self, store: SourceStore, deleted: Collection[str] = ()) -> None:
        self.store = store
        self._memo = Memo(store.count_step)
        self.linker = Linker(store, self._memo, deleted)
        # Without a cycle, all that a request has loaded is freed as it ends, and not in a pause during a later one.
        instance = partial(Resolver._instance, weakref.proxy(self))
        self.hierarchy = Hierarchy(store, self.linker, self._memo, instance)
        self._overloads = Overloads(self.hierarchy, instance)

    # --- Names

    def name_at(self, source: Source, offset: int) -> Value:
        """What the name that begins at an offset refers to."""
        place = source.references.place_at(offset)
        return self.referent(source, place.expression) if place else None

    def referent(self, source: Source, expression: int) -> Value:
        """What the name in an expression refers to. For a call, that is its callee."""
        named = name_of(source, expression)
        form, word, _, _ = source.references.expression(named)
        value = self.value(source, named)
        value = self.as_used(value, source.references.words[word] if form in NAME_FORMS else "")
        if isinstance(value, Defined) and len(value.symbols) > 1 and source.language.has_overloads:
            chosen = self._memo.answer(
                ("overload", source, expression), partial(self._chosen, source, expression, value)
            )
            return chosen or replace(value, is_ambiguous=True)
        # One type may implement a generic interface several times.
        if isinstance(value, Defined) and source.language.keeps_methods_apart and len(value.symbols) > 1:
            return replace(value, is_ambiguous=not (value.symbols[0].is_data or are_alternatives(value.symbols)))
        if isinstance(value, Defined) and value.receiver and named != expression:
            return replace(value, is_ambiguous=value.is_ambiguous or all(e.declaration.is_stub for e in value.symbols))
        return value

    def constructor(self, source: Source, call: int, constructors: list[Symbol]) -> Defined:
        """Which of a class's constructors a call of that class runs."""
        value = Defined(tuple(constructors))
        return self._chosen(source, call, value) if source.language.has_overloads else value

    def _chosen(self, source: Source, expression: int, overloads: Defined) -> Defined:
        form, _, arguments, _ = source.references.expression(expression)
        if form not in (Form.CALL, Form.NEW) or arguments == UNKNOWN:
            return self._overloads.choose(overloads, None)
        table = source.references
        held = [partial(self.held, source, each) for each in table.items(arguments)]
        forms = map(table.expression, table.items(arguments))
        labels = {table.words[word] for form, word, _, _ in forms if form == Form.LABELLED}
        return self._overloads.choose(overloads, held, labels)

    def dotted_name(self, source: Source, text: str, near: int | None = None) -> Value:
        """The value of a name such as `a.b.c`: as the code `near` an offset means it, or else at the top level."""
        head, *rest = text.split(".")
        nearby = source.occurrences(head, max(0, near - _NEARBY_BYTES), near + _NEARBY_BYTES) if near else ()
        for at in sorted(nearby, key=lambda at: abs(at - (near or 0))):
            place = source.references.place_at(at)
            named = name_of(source, place.expression) if place else UNKNOWN
            if source.references.expression(named)[0] in _BARE_FORMS:
                value = self.value(source, named)
                break
        else:
            value = self.linker.global_name(source, head, source.package) if head else None
        for name in rest:
            value = self.member(self._content_of(value), name)
        return value

    def as_used(self, value: Value, name: str = "") -> Value:
        """Replace a module by its default export, or if it has no file, by what its `name` may mean."""
        if not isinstance(value, Module):
            return value
        language = value.importer.language
        if language.linking is not Linking.FOLDERS and (file := self.linker.file_of(value)):
            return self.linker.default_export(file) or value
        if language.linking is Linking.FOLDERS and not self.linker.is_library(value):
            return value
        if language.has_submodules or language.has_namespaces or not name:
            name = value.name.rpartition(".")[2]
        return self.linker.outside(value, name)

    def unaliased(self, value: Value) -> Value:
        """For a name that is only another name of a function or a class, that function or class."""
        current = value
        for _ in range(_MAX_ALIAS_STEPS):
            if not isinstance(current, Defined):
                return value
            symbol = current.symbols[0]
            if not symbol.is_alias:
                return value if symbol.is_data else current
            if len(current.symbols) > 1:
                return value
            current = self.as_used(self.value(symbol.source, symbol.declaration.value))
        return value

    # --- Expressions

    def value(self, source: Source, expression: int) -> Value:
        """What an expression stands for. A variable or field that is defined stands for itself, not for its content."""
        if expression == UNKNOWN:
            return None
        return self._memo.answer((source, expression), partial(self._evaluate, source, expression))

    def held(self, source: Source, expression: int) -> Value:
        """What an expression gives when it is run."""
        return self._content_of(self.value(source, expression))

    def _instance(self, source: Source, expression: int) -> Value:
        return self._as_instance(self.value(source, expression), source)

    def _evaluate(self, source: Source, expression: int) -> Value:
        table = source.references
        form, first, second, third = table.expression(expression)
        match form:
            case Form.NAME:
                return self._free_name(source, table.words[first], Wanted(second), third)
            case Form.MEMBER:
                return self._member_expression(source, third, table.words[first], Wanted(second))
            case Form.VARIABLE:
                return self.held(source, table.slot(second)) or Local()
            case Form.SELF:
                own_class = self._class_around(Symbol(source, third)) if third >= 0 else None
                return InstanceOf(own_class, is_self=True, bases_only=bool(second)) if own_class else None
            case Form.CALL | Form.NEW:
                return self._call_result(source, expression)
            case Form.INSTANCE:
                return self._instance(source, first)
            case Form.DEFINED:
                return _narrowed(defined([Symbol(source, each) for each in table.items(third)]), Wanted(second))
            case Form.IMPORTED:
                imports = [source.facts.imports[each] for each in table.items(third)]
                return _narrowed(self.linker.imported(source, imports), Wanted(second))
            case Form.MODULE:
                return Module(source, table.words[first])
            case Form.KEY:
                return self._key(source, table.words[first], second, self.held(source, third))
            case Form.INHERITED:
                return self._inherited_name(source, second, self.held(source, third))
            case Form.BUILTIN:
                arguments = tuple(self._instance(source, each) for each in table.items(second))
                return self._library_object(table.words[first], arguments, source)
            case Form.GENERIC | Form.INDEX:
                return self._indexed(source, first, second, is_generic=form == Form.GENERIC)
            case Form.PART:
                return self._part(self.held(source, first), Part(second), source)
            case Form.ITEM:
                return self._item(self.held(source, first), second, source)
            case Form.EITHER:
                return common_value(self._alternatives(source, first))
            case Form.SUM:
                operands = [self.held(source, first), self.held(source, second)]
                texts = [each for each in operands if each in (LibraryObject("string"), LibraryObject("String"))]
                return texts[0] if texts else common_value(operands)
            case Form.TYPE_PARAMETER:
                owner = Symbol(source, second) if second >= 0 else None
                owner = self.hierarchy.class_of(owner) if owner and owner.is_class else owner
                return TypeVariable(owner, first, source, third)
            case Form.FUNCTION:
                return Function(source, expression)
            case Form.ARGUMENT:
                return self._expected_argument(source, first, second)
            case Form.CALLBACK_PARAMETER:
                return self._callback_parameter(self.held(source, first), second)
            case Form.FIXTURE:
                fixture = self.linker.fixture_for(Symbol(source, second), table.words[first])
                return self.held(fixture.source, _result_of(fixture, is_fixture=True)) if fixture else None
            case Form.LABELLED:
                return self.value(source, second)
            case Form.NULL:
                return Null()
        return None

    def _alternatives(self, source: Source, listed: int) -> Iterator[Value]:
        for each in source.references.items(listed):
            value = self.held(source, each)
            # In `A | None`, the operands are types.
            yield Null() if isinstance(value, LibraryObject) and value.type_name in containers.NULL_TYPES else value

    def _free_name(self, source: Source, name: str, wanted: Wanted, home: int) -> Value:
        """The value of a name that no scope binds, where it stands in the definition `home`."""
        language = source.language
        within = Symbol(source, home) if home >= 0 else None
        may_be_inherited = False
        for around in islice(within.and_outer() if within and language.implicit_self else (), _MAX_SCOPES):
            own_class = self.hierarchy.class_of(around) or (around if language.modules_own_methods else None)
            # A constructor does not hide its class, nor does a library's base hide the names around the class.
            if own_class and name != own_class.name:
                value = self.hierarchy.member(InstanceOf(own_class, is_self=True), name, wanted, is_strict=True)
                if isinstance(value, Defined):
                    return replace(value, is_ambiguous=True) if may_be_inherited else value
                if isinstance(value, LibraryMember) and wanted is Wanted.CALLABLE:
                    may_be_inherited |= containers.has_method(value.receiver.type_name, name)
        namespace = within.full_name if within and language.has_namespaces else source.package
        value = self._memo.answer(
            ("global", source, name, namespace), lambda: self.linker.global_name(source, name, namespace)
        )
        if language.linking is Linking.NAMESPACES and value in (None, Module(source, name)):
            if wanted is Wanted.TYPE:  # It may begin a package's name.
                return Module(source, name)
            if value and self.linker.has_definition(name, source):
                return None
        # A script may make a global with no declaration, as in `window.App = {}`.
        is_class = name[0].isupper() and not (language.global_objects and wanted is Wanted.VALUE)
        if value is None and (wanted is Wanted.TYPE or is_class) and not self.linker.may_be_ours(name):
            return Library(name)
        return _narrowed(value, wanted)

    def _class_around(self, symbol: Symbol) -> Symbol | None:
        """The class or object that `this` means in a definition."""
        for each in islice(symbol.and_outer(), _MAX_SCOPES):
            if found := self.hierarchy.class_of(each):
                return found
            if each.parent and each.parent.definition.kind in ("value", "module"):
                return each.parent
        return None

    def _key(self, source: Source, name: str, as_name: int, record: Value) -> Value:
        """The field that a key sets. In a map, the key is an expression instead."""
        if isinstance(record, InstanceOf) and isinstance(field := self.member(record, name), Defined):
            return field
        is_map = isinstance(self._container(record), LibraryObject)
        return self.value(source, as_name) if as_name and is_map else None

    def _inherited_name(self, source: Source, as_name: int, base: Value) -> Value:
        form, word, wanted, _ = source.references.expression(as_name)
        if isinstance(base, InstanceOf) and form == Form.NAME:
            member = self.hierarchy.member(base, source.references.words[word], Wanted(wanted), is_strict=True)
            if isinstance(member, Defined):
                return member
        return self.value(source, as_name)

    # --- Members

    def _member_expression(self, source: Source, receiver_expression: int, name: str, wanted: Wanted) -> Value:
        receiver = self.held(source, receiver_expression)
        if source.references.expression(receiver_expression)[0] == Form.MEMBER and isinstance(
            receiver, Module | Library
        ):
            # A dependency's variable, such as `request.user`, may hold one of our objects.
            outside = self.as_used(receiver)
            if isinstance(outside, Library) and not outside.is_standard and not outside.name[:1].isupper():
                return None
        value = self.member(receiver, name, wanted)
        if isinstance(value, Defined) and wanted is Wanted.CALLABLE and source.language.extends_by_parameter:
            extension, _ = self.hierarchy.extensions(source, receiver, name)
            return (
                replace(value, symbols=tuple(dict.fromkeys(value.symbols + extension.symbols))) if extension else value
            )
        if source.language.has_extensions and not isinstance(value, Defined | Module | Library):
            if source.language.has_namespaces:  # It may be imported under another name.
                name = next((each.name for each in source.imports_as(name) if each.name), name)
            extension, has_any = self.hierarchy.extensions(source, receiver, name)
            return extension if has_any else value
        return value

    def member(self, value: Value, name: str, wanted: Wanted = Wanted.VALUE) -> Value:
        """The value of `value.name`."""
        if isinstance(value, TypeVariable):
            value = self.held(value.source, value.bound)
        if isinstance(value, InstanceOf):
            member = self.hierarchy.member(value, name, wanted)
            return member if value.is_self else _of_kind(member, is_static=False)
        if isinstance(value, Module):
            return self._member_of_module(value, name, wanted)
        if isinstance(value, Defined):
            owners = value.symbols[:_MAX_ALTERNATIVES]
            members = (self.hierarchy.member(InstanceOf(each), name, wanted) for each in owners)
            return _of_kind(next(filter(None, members), None), is_static=True)
        if isinstance(value, LibraryObject):
            if value.type_name == INTERSECTION:
                members = (self.member(each, name, wanted) for each in value.type_arguments)
                return next((each for each in members if isinstance(each, Defined)), None)
            return LibraryMember(value, name)
        if isinstance(value, Library):
            return replace(value, name=name)
        return Unlinked(name) if isinstance(value, Unlinked) else None

    def _member_of_module(self, module: Module, name: str, wanted: Wanted) -> Value:
        if found := self.linker.member_of_module(module, name):
            return _narrowed(found, wanted)
        file = self.linker.file_of(module) if module.importer.language.has_default_exports else None
        exported = self._content_of(self.linker.default_export(file)) if file else None
        found = None if isinstance(exported, Module) else self.member(exported, name, wanted)
        return found or Unlinked(name)

    def _content_of(self, value: Value) -> Value:
        """What a variable, field or property holds. Any other value is returned as it is."""
        if not isinstance(value, Defined):
            return None if isinstance(value, LibraryMember) else value
        first = value.symbols[0]
        if first.is_data:
            content = self._memo.answer(("content", value.symbols), partial(self._data_content, value))
            if first.name in first.source.owner_names and not isinstance(content, InstanceOf):
                return value  # It is an object with members of its own.
            return substituted(content, self.hierarchy.bindings(value.receiver, first)) if value.receiver else content
        is_function = first.definition.kind in ("function", "signature")
        if is_function and (first.language.calls_without_parentheses or first.declaration.is_getter):
            return self._returned_by(first, self.hierarchy.bindings(value.receiver, first))
        return value

    def _data_content(self, value: Defined) -> Value:
        symbols = [each for each in value.symbols if each.is_data]
        if declared := next((each for each in symbols if each.declaration.type), None):
            return self.held(declared.source, declared.declaration.type)
        if (enum := symbols[0].parent) and enum.is_enum and not symbols[0].declaration.value:
            return InstanceOf(enum)
        content = common_value(self.held(each.source, each.declaration.value) for each in symbols)
        return None if isinstance(content, Null) else content

    # --- Types

    def _as_instance(self, value: Value, source: Source) -> Value:
        """An object of the type that the value is. An object stands for its own type."""
        value = self.as_used(self._content_of(value))
        if isinstance(value, Defined):
            is_mixin = source.language.modules_own_methods
            types = [each for each in value.symbols if each.is_type or is_mixin or each.language.functions_are_classes]
            return InstanceOf(min(types, key=lambda each: each.is_generic)) if types else None
        if isinstance(value, Library):
            return self._library_object(value.name, (), source)
        return None if isinstance(value, Module | Unlinked | Local) else value

    def _library_object(self, name: str, arguments: tuple[Value, ...], source: Source) -> Value:
        language = source.language
        if name in language.transparent_types:
            return arguments[0] if arguments else None
        if name == "Union":
            return common_value(arguments)
        if name in containers.VAGUE_TYPES and not language.has_overloads:
            return None
        return LibraryObject(TUPLE if name.lower() == "tuple" else name, arguments)

    def _indexed(self, source: Source, operand: int, listed: int, is_generic: bool) -> Value:
        """`List[Order]` is a type, and `orders[0]` an element."""
        generic = self.as_used(self.value(source, operand))
        symbol = (
            max(generic.symbols[:_MAX_ALTERNATIVES], key=lambda each: each.is_generic)
            if isinstance(generic, Defined)
            else None
        )
        if isinstance(generic, Library):
            name = generic.name
            is_generic |= name in source.language.builtins or (name[:1].isupper() and not name.isupper())
        if not is_generic and (symbol is None or symbol.is_data):
            return self._part(self._content_of(generic), Part.ELEMENT, source)
        arguments = tuple(self._instance(source, each) for each in source.references.items(listed))
        if isinstance(generic, Library):
            return self._library_object(generic.name, arguments, source)
        if symbol and symbol.is_data:  # An alias with parameters.
            bindings = own_bindings(InstanceOf(symbol, arguments))
            return substituted(self._as_instance(generic, source), bindings)
        return InstanceOf(symbol, arguments) if symbol and symbol.is_type else None

    def _container(self, value: Value) -> Value:
        """The library's type, or the function's type, that gives the value its elements or its result."""
        if isinstance(value, TypeVariable):
            value = self.held(value.source, value.bound)
        return self.hierarchy.foreign_base(value) if isinstance(value, InstanceOf) else value

    def _part(self, value: Value, part: Part, source: Source) -> Value:
        if part is Part.POINTED_AT:
            is_object = isinstance(value, InstanceOf) and not value.is_self
            arrow = self.member(value, "operator->", Wanted.CALLABLE) if is_object else None
            return (
                self._result_of_value(Defined(arrow.symbols[:1], arrow.receiver))
                if isinstance(arrow, Defined)
                else value
            )
        if isinstance(value, InstanceOf) and part is Part.ELEMENT and source.language.has_pointers:
            return value
        container = self._container(value)
        if part is Part.AWAITED and not (isinstance(container, LibraryObject) and container.type_arguments):
            return value
        return library_types.part_of(container, part) if isinstance(container, LibraryObject) else None

    def _item(self, value: Value, position: int, source: Source) -> Value:
        if isinstance(value, LibraryObject) and value.type_name == TUPLE:
            return value.type_arguments[position] if position < len(value.type_arguments) else None
        if source.language.has_multiple_results:  # As in `value, ok := table[key]`.
            return None if position else value
        return self._part(value, Part.ITERATED, source)

    # --- Calls

    def _call_result(self, source: Source, call: int) -> Value:
        table = source.references
        form, callee, arguments, _ = table.expression(call)
        callee_form, word, listed, _ = table.expression(callee)
        type_arguments: tuple[Value, ...] = ()
        if callee_form in (Form.GENERIC, Form.INDEX):
            named = self.referent(source, call)
            if not isinstance(named, Defined) or named.symbols[0].is_data or named.symbols[0].is_type:
                value = self.value(source, callee)
                is_type = form == Form.NEW or (isinstance(named, Defined | Library) and value is not None)
                return value if is_type and not _is_data(named) else self._result_of_value(value)
            type_arguments = tuple(self._instance(source, each) for each in table.items(listed))
            value = named
        else:
            value = self.referent(source, call) if callee_form in NAME_FORMS else self.held(source, callee)
        if form == Form.NEW:
            return self._as_instance(value, source)
        if value is None and callee_form == Form.MEMBER and table.words[word] in containers.UNWRAP:
            receiver = self.held(source, table.expression(callee)[3])
            return receiver if isinstance(receiver, InstanceOf) else None
        if _is_data(value):
            value = self._content_of(value)
        if isinstance(value, Defined):
            held = partial(self._arguments_held, source, arguments)
            return common_value(
                self._result_of_symbol(each, value, type_arguments, held) for each in value.symbols[:_MAX_OVERLOADS]
            )
        if isinstance(value, LibraryMember):
            callback = next(table.items(arguments), UNKNOWN)
            return library_types.result_of(value, lambda: self._result_of_value(self.held(source, callback)))
        if isinstance(value, Library):
            # A library's class makes its own objects, but its functions may hand back ours.
            is_class = value.name[:1].isupper() and not source.language.capitalizes_functions
            is_factory = is_class or value.name in _LIBRARY_FACTORIES or value.name in containers.LITERAL_FAMILIES
            return self._library_object(value.name, (), source) if is_factory else None
        return self._result_of_value(value)

    def _arguments_held(self, source: Source, listed: int) -> Iterator[Value]:
        return (self.held(source, each) for each in source.references.items(listed))

    def _result_of_value(self, value: Value) -> Value:
        """What calling a variable's value gives."""
        if isinstance(value, InstanceOf) and value.is_self:  # `cls()` and `super()`.
            return value
        if isinstance(value, Defined) and len(value.symbols) == 1:
            return self._result_of_symbol(value.symbols[0], value, (), lambda: iter(()))
        function = self._container(value)
        if not isinstance(function, Function):
            return None
        return _applied(
            function, self.held(function.source, function.source.references.expression(function.expression)[2])
        )

    def _result_of_symbol(
        self,
        symbol: Symbol,
        callee: Defined,
        type_arguments: tuple[Value, ...],
        arguments: Callable[[], Iterator[Value]],
    ) -> Value:
        if symbol.is_type:
            return InstanceOf(symbol)
        if symbol.is_alias:
            named = self.unaliased(Defined((symbol,)))
            is_followed = isinstance(named, Defined) and not named.symbols[0].is_alias
            return self._result_of_value(named) if is_followed else None
        result = self._returned_by(symbol, self.hierarchy.bindings(callee.receiver, symbol))
        if symbol.declaration.is_getter:
            return self._result_of_value(result)
        if not _depends_on(result, symbol):
            return result
        bindings = dict(own_bindings(InstanceOf(symbol, type_arguments)))
        for parameter, argument in zip(symbol.parameters, arguments(), strict=False):
            self._infer(self._instance(symbol.source, parameter.type), argument, symbol, bindings)
        return substituted(result, bindings)

    def _returned_by(self, function: Symbol, bindings: Bindings) -> Value:
        result = self.held(function.source, _result_of(function))
        return None if isinstance(result, Null | Local) else substituted(result, bindings)

    def _infer(self, parameter: Value, argument: Value, function: Symbol, bindings: dict) -> None:
        """Bind the function's type variables by comparing a parameter's type with its argument's."""
        if isinstance(parameter, TypeVariable):
            if parameter.owner == function and isinstance(argument, InstanceOf | LibraryObject | TypeVariable):
                bindings.setdefault((function, parameter.position), argument)
        elif isinstance(parameter, InstanceOf) and isinstance(argument, InstanceOf):
            viewed = self.hierarchy.viewed_as(argument, parameter.symbol)
            if viewed and viewed.symbol == parameter.symbol:
                for pair in zip(parameter.type_arguments, viewed.type_arguments, strict=False):
                    self._infer(*pair, function, bindings)
        elif isinstance(parameter, LibraryObject) and isinstance(argument, LibraryObject):
            for pair in zip(parameter.type_arguments, argument.type_arguments, strict=False):
                self._infer(*pair, function, bindings)

    # --- What a call expects, which gives callbacks and object literals their types

    def _expected_argument(self, source: Source, call: int, position: int) -> Value:
        callee = self.referent(source, call)
        if isinstance(callee, LibraryMember):
            return library_types.expected_by(callee)
        if _is_data(callee):
            callee = self._content_of(callee)
        if not isinstance(callee, Defined):
            return self._callback_parameter(callee, position)
        symbol = callee.symbols[0]
        if symbol.is_type and (constructors := self.constructors_of(symbol)):
            callee = self.constructor(source, call, constructors)
            symbol = callee.symbols[0]
        types = [] if callee.is_ambiguous else self._overloads.parameter_types(symbol, position + 1)
        if len(types) <= position:
            return None
        return substituted(types[position], self.hierarchy.bindings(callee.receiver, symbol))

    def constructors_of(self, symbol: Symbol) -> list[Symbol]:
        """The constructors of a class, or else of its nearest ancestor that has any to hand down."""
        for each in self.hierarchy.lineage(symbol):
            if isinstance(each, Symbol):
                for name in (symbol.name, *sorted(symbol.language.constructors)):
                    if each.source.named(name) and (found := self.hierarchy.own_member(each, name)):
                        return list(found.symbols)
        return []

    def _callback_parameter(self, expected: Value, position: int) -> Value:
        if isinstance(expected, InstanceOf) and len(methods := self.hierarchy.required_methods(expected.symbol)) == 1:
            expected = Defined((methods[0],), expected)
        if isinstance(expected, Defined):
            types = self._overloads.parameter_types(expected.symbols[0], position + 1)[position:]
            bindings = self.hierarchy.bindings(expected.receiver, expected.symbols[0])
            return substituted(types[0], bindings) if types else None
        function = self._container(expected)
        if isinstance(function, LibraryObject) and function.type_name in containers.CALLBACKS:
            return next(iter(function.type_arguments[position:]), None)
        if not isinstance(function, Function):
            return None
        table = function.source.references
        parameter = next(islice(table.items(table.expression(function.expression)[1]), position, None), UNKNOWN)
        return _applied(function, self.held(function.source, table.expression(parameter)[1]))


_BARE_FORMS = frozenset({Form.NAME, Form.VARIABLE, Form.DEFINED, Form.IMPORTED, Form.SELF, Form.INHERITED})
NAME_FORMS = _BARE_FORMS | {Form.MEMBER, Form.KEY}


def name_of(source: Source, expression: int) -> int:
    """The expression for the name in a call: for `a.b[T](c)`, that is `a.b`."""
    table = source.references
    form, operand, _, _ = table.expression(expression)
    if form != Form.CALL and form != Form.NEW:
        return expression
    form, inner, _, _ = table.expression(operand)
    while form in (Form.GENERIC, Form.INDEX, Form.PART):
        operand = inner
        form, inner, _, _ = table.expression(operand)
    return operand


def _narrowed(value: Value, wanted: Wanted) -> Value:
    if isinstance(value, Defined) and len(value.symbols) > 1:
        return Defined(tuple(as_wanted(value.symbols, wanted)) or value.symbols)
    return value


def _of_kind(value: Value, is_static: bool) -> Value:
    """Of a class's member and an object's that share a name, one."""
    if not isinstance(value, Defined) or len(value.symbols) == 1 or not value.symbols[0].language.static_prefixes:
        return value
    return replace(value, symbols=tuple(each for each in value.symbols if each.is_static == is_static) or value.symbols)


def _is_data(value: Value) -> bool:
    return isinstance(value, Defined) and value.symbols[0].is_data


def _result_of(function: Symbol, is_fixture: bool = False) -> int:
    """The expression for what a function gives. Only a fixture hands over what it yields."""
    declaration = function.declaration
    return (is_fixture and declaration.yielded) or declaration.type or declaration.value


def _depends_on(value: Value, function: Symbol) -> bool:
    if isinstance(value, InstanceOf | LibraryObject):
        return any(_depends_on(each, function) for each in value.type_arguments)
    return is_variable_of(value, function)


def _applied(function: Function, value: Value) -> Value:
    for each in function.bindings:
        value = substituted(value, dict(each))  # pyright: ignore[reportArgumentType]
    return value
