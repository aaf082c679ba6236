# TEMPORARY: the whole module. These names have become methods of ModelFolder.
# ruff: noqa: ANN001, ANN201, F401
# pyright: basic, reportAttributeAccessIssue=false
from . import backends, builder
from .model import memory_choice
from .types import HEAD_TOKENS, ignore_progress


def prepare_model(model, report=ignore_progress):
    model.prepare(report)


def Embedder(model, max_tokens=HEAD_TOKENS, graph=None):
    return model.load(max_tokens, graph=graph)


def Endpoint(choice):
    from .backends.http import EndpointClient

    return EndpointClient(choice)


def fetch_model(name, report):
    from .builder.download import fetch_model

    return fetch_model(name, report)


def export_float32(source, folder):
    from .builder.optimum_export import export_float32

    return export_float32(source, folder)
