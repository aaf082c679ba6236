from .build import (
    build_model as build_model,
    build_unquantized as build_unquantized,
    export_reference as export_reference,
)
from .download import fetch_model as fetch_model
