"""Each argument of each route and tool, at the ends of what its type can hold."""

import json
import logging
import time

import pytest
from support.notes import LocalMemory
from vectr.api import registry

WHOLE = [-1, 0, 2**31, 2**63, -(2**63) - 1, 10**400]
FRACTIONS = [-1, 1e308, -1e308, 1e12, "nan", "inf"]
TEXTS = ["", " ", "\0", "/\0", "-", "~nobody-here/x", "a::", "x:0-" + "9" * 5000, "[", "²", "é" * 300, "a/" * 3000]
TEXTS += ["a+b+" * 20, "abcdefghijklmnopqrstuvwxyz" * 3, "".join(map(chr, range(0x4E00, 0x9000, 200))), "𐐨é한" * 30]
NESTED = json.loads('{"a":' * 400 + "1" + "}" * 400)
OBJECTS = [{}, {"": None}, {"a": 10**400}, {"role": [], "content": [{}], "caller": 1, "text": 1}, NESTED]
EXTREMES = {"integer": WHOLE, "number": FRACTIONS, "string": TEXTS, "object": OBJECTS, "boolean": [True, False]}
# With these, a call gets past its first checks.
USUAL = {"name": "refund_invoice", "content": "Round once.", "note_id": 1, "command": "make", "sha": "a" * 40}
USUAL |= {"messages": [{"role": "user", "content": "refund"}], "wait": False, "session_id": "s"}


def extremes(schema):
    if schema.get("type") == "array":
        return [[], *([each] for each in extremes(schema.get("items", {})))]
    return schema.get("enum") or EXTREMES.get(schema.get("type"), OBJECTS)


def usual(schema):
    plain = {"integer": 1, "string": "shop/billing.py", "object": {"a": 1}}
    if schema.get("type") == "array":
        return [usual(schema.get("items", {}))]
    return schema["enum"][0] if "enum" in schema else plain.get(schema.get("type"), {})


def calls(operation, stride):
    """The usual arguments, and then each argument at every `stride`th extreme. The next argument gets other ones."""
    schema = operation.input_schema()
    base = {name: usual(schema["properties"][name]) for name in schema.get("required", [])}
    base |= {name: value for name, value in USUAL.items() if name in schema["properties"]}
    yield "", base
    for position, (name, each) in enumerate(schema["properties"].items()):
        if name != "wait":  # Nothing here would do the work that it waits for.
            yield from ((name, base | {name: value}) for value in extremes(each)[position % stride :: stride])


@pytest.mark.parametrize(
    ("surface", "stride"), [("rest", 4), *(pytest.param(each, 1, marks=pytest.mark.full) for each in ("rest", "mcp"))]
)
def test_no_value_causes_a_failure_of_ours(shop, caplog, monkeypatch, surface, stride):
    monkeypatch.chdir(shop.root)
    shop.commit()
    api = LocalMemory(shop.root).sync()
    faults = {}
    api.remember("Refunds go through the ledger.", anchors=["shop/billing.py"])
    offered = [each for each in registry.operations() if (each.method if surface == "rest" else each.tool)]
    for operation in sorted(offered, key=lambda each: each.effect == "destroys"):
        route = operation.path.replace("{id}", "chat")
        for name, arguments in calls(operation, stride):
            caplog.clear()
            started = time.process_time()
            if surface == "mcp":
                api.http.post("/mcp/tools/call", json={"name": operation.tool.name, "arguments": arguments})
            else:
                api.http.request(
                    operation.method, route, **{"json" if operation.method == "POST" else "params": arguments}
                )
            errors = [each.exc_info for each in caplog.records if each.levelno >= logging.ERROR]
            if errors or time.process_time() - started > 3:
                faults[operation.name, name, ascii(arguments.get(name))[:30]] = ascii(errors and errors[0][1])[:100]
    assert not faults, "\n".join(map(str, faults.items()))
