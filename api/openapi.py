"""The REST routes as an OpenAPI description, derived from the operations' declarations."""

import re
from functools import cache
from typing import Any

import falcon
import msgspec

from . import registry
from .operation import Operation
from .rest import send
from .schemas.status import HEALTH
from .version import product_version

Schema = dict[str, Any]

_SECURITY_SCHEMES = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "key": {"type": "apiKey", "in": "header", "name": "X-Api-Key"},
}


class ArgumentProblem(msgspec.Struct):
    """An argument that is not valid."""

    loc: list[str]
    msg: str
    type: str


class Refusal(msgspec.Struct):
    """A request that cannot be served."""

    error: str
    detail: str


class ErrorReply(msgspec.Struct):
    detail: list[ArgumentProblem] | Refusal


class Additions(msgspec.Struct):
    """What a reply has besides its own fields."""

    processing_ms: int
    ignored_arguments: list[str] = []


class OpenApiResource:
    def on_get(self, _: falcon.Request, response: falcon.Response) -> None:
        send(response, description())


@cache
def description() -> Schema:
    """The document that is served as /v1/openapi.json."""
    routed = [operation for operation in registry.operations() if operation.route]
    types = [ErrorReply, Refusal, Additions, *(each.arguments for each in routed), *(each.reply for each in routed)]
    references, components = msgspec.json.schema_components(types, ref_template="#/components/schemas/{name}")
    schemas = dict(zip(types, references, strict=True))
    paths: dict[str, Schema] = {}
    for operation in routed:
        arguments = components[schemas[operation.arguments]["$ref"].rpartition("/")[2]]
        entry = {
            "operationId": re.sub(r"\W+", "_", operation.route.replace("/v1/", "")).lower().strip("_"),
            "summary": operation.description,
            **_request(operation, arguments),
            "responses": _responses(operation, schemas),
        }
        if operation is HEALTH:
            entry["security"] = []
        paths.setdefault(operation.path, {})[operation.method.lower()] = entry
    return {
        "openapi": "3.1.0",
        "info": {"title": "Vectr", "version": product_version()},
        "paths": paths,
        "components": {"schemas": components, "securitySchemes": _SECURITY_SCHEMES},
        # The key is needed only where the daemon was given one.
        "security": [{}, *({name: []} for name in _SECURITY_SCHEMES)],
    }


def _request(operation: Operation, arguments: Schema) -> Schema:
    """Where each argument goes: in the path, in the body of a POST, or else in the query."""
    parameters = []
    properties = {}
    for name, schema in arguments["properties"].items():
        if f"{{{name}}}" in operation.path:
            parameters.append({"name": name, "in": "path", "required": True, "schema": schema})
        elif operation.method == "POST":
            properties[name] = schema
        else:
            is_required = name in arguments["required"]
            parameters.append({"name": name, "in": "query", "required": is_required, "schema": schema})
    if operation.method != "POST":
        return {"parameters": parameters}
    required = [name for name in arguments["required"] if name in properties]
    body = {"type": "object", "properties": properties, "required": required}
    return {"parameters": parameters, "requestBody": {"required": bool(required), **_json_content(body)}}


def _responses(operation: Operation, schemas: dict[Any, Schema]) -> Schema:
    reply = schemas[operation.reply]
    if operation is not HEALTH and hasattr(operation.reply, "__struct_fields__"):
        reply = {"allOf": [reply, schemas[Additions]]}
    return {
        "200": {"description": "The answer.", **_json_content(reply)},
        "401": {"description": "The API key is missing or wrong.", **_json_content(schemas[Refusal])},
        "413": {"description": "The body is too large.", "content": {"text/plain": {}}},
        "default": {"description": "A bad argument (422), or a refusal.", **_json_content(schemas[ErrorReply])},
    }


def _json_content(schema: Schema) -> Schema:
    return {"content": {falcon.MEDIA_JSON: {"schema": schema}}}
