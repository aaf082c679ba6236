# TEMPORARY: the whole module. Use the model's own method.
from .model import ModelFolder


def prepare_model(model: ModelFolder) -> None:
    model.prepare()
