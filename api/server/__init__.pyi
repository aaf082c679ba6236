from .app import create_app as create_app, serve as serve
from .connections import HttpServer as HttpServer
