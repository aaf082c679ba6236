from .injector import Injector as Injector
from .relay import Relay as Relay, serve_proxy as serve_proxy
from .settings import ProxySettings as ProxySettings
