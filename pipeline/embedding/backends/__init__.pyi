from .http import HttpBackend as HttpBackend, probe_endpoint as probe_endpoint
from .onnx import OnnxBackend as OnnxBackend
