import pytest

_backends = {}


@pytest.fixture
def loaded_model(model, monkeypatch):
    """The real model is present, and is loaded only once for all the tests that ask for this."""
    real_load = type(model).load

    def load_once(self, *arguments, in_bulk=False):
        key = (self.path.resolve(), arguments)
        if key not in _backends:
            _backends[key] = real_load(self, *arguments)
        return _backends[key]

    monkeypatch.setattr(type(model), "load", load_once)
