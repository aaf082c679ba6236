"""The REST routes as an OpenAPI description, derived from the operations' declarations."""

import re
from functools import cache
from typing import Any, get_type_hints

import falcon
import msgspec

from .operations import HEALTH, OPERATIONS
from .operations.operation import Operation
from .rest import send
from .version import product_version

ROUTE = "/v1/openapi.json"
Schema = dict[str, Any]


class Problem(msgspec.Struct):
    """An argument that is not valid."""

    loc: list[str]
    msg: str
    type: str


class Refusal(msgspec.Struct):
    """A request that cannot be served."""

    error: str
    detail: str


class Failure(msgspec.Struct):
    detail: list[Problem] | Refusal


class Additions(msgspec.Struct):
    """What a reply has besides its own fields."""

    processing_ms: int
    ignored_arguments: list[str] = []


class DescriptionRoute:
    def on_get(self, _: falcon.Request, response: falcon.Response) -> None:
        send(response, description())


@cache
def description() -> Schema:
    routed = [operation for operation in OPERATIONS if operation.method]
    kinds = [Failure, Refusal, Additions, *(each.arguments for each in routed), *map(_reply_type, routed)]
    references, components = msgspec.json.schema_components(kinds, ref_template="#/components/schemas/{name}")
    schemas = dict(zip(kinds, references, strict=True))
    paths: dict[str, Schema] = {}
    for operation in routed:
        arguments = components[schemas[operation.arguments]["$ref"].rpartition("/")[2]]
        paths.setdefault(operation.route, {})[str(operation.method).lower()] = {
            "operationId": re.sub(r"\W+", "_", f"{operation.method} {operation.path or operation.name}")
            .lower()
            .strip("_"),
            "summary": operation.description,
            **_request(operation, arguments),
            "responses": _responses(operation, schemas),
            **({"security": []} if operation is HEALTH else {}),
        }
    keys = {
        "bearer": {"type": "http", "scheme": "bearer"},
        "key": {"type": "apiKey", "in": "header", "name": "X-Api-Key"},
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "Vectr", "version": product_version()},
        "paths": paths,
        "components": {"schemas": components, "securitySchemes": keys},
        # The key is needed only where the daemon was given one.
        "security": [{}, *({name: []} for name in keys)],
    }


def _reply_type(operation: Operation) -> Any:
    return get_type_hints(operation.run).get("return", dict[str, Any])


def _request(operation: Operation, arguments: Schema) -> Schema:
    parameters, properties = [], {}
    for name, schema in arguments["properties"].items():
        if f"{{{name}}}" in operation.route:
            parameters.append({"name": name, "in": "path", "required": True, "schema": schema})
        elif operation.method == "POST":
            properties[name] = schema
        else:
            parameters.append(
                {"name": name, "in": "query", "required": name in arguments["required"], "schema": schema}
            )
    if operation.method != "POST":
        return {"parameters": parameters}
    required = [name for name in arguments["required"] if name in properties]
    body = {"type": "object", "properties": properties, "required": required}
    return {"parameters": parameters, "requestBody": {"required": bool(required), **_json(body)}}


def _responses(operation: Operation, schemas: dict[Any, Schema]) -> Schema:
    kind = _reply_type(operation)
    has_additions = operation is not HEALTH and isinstance(kind, type) and issubclass(kind, msgspec.Struct)
    reply = {"allOf": [schemas[kind], schemas[Additions]]} if has_additions else schemas[kind]
    return {
        "200": {"description": "The answer.", **_json(reply)},
        "401": {"description": "The API key is missing or wrong.", **_json(schemas[Refusal])},
        "413": {"description": "The body is too large.", "content": {"text/plain": {}}},
        "default": {"description": "A bad argument (422), or a refusal.", **_json(schemas[Failure])},
    }


def _json(schema: Schema) -> Schema:
    return {"content": {falcon.MEDIA_JSON: {"schema": schema}}}
