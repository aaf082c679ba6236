from .http import HttpBackend as HttpBackend, probe_endpoint as probe_endpoint
from .on_demand import OnDemandBackend as OnDemandBackend, write_message as write_message
from .onnx import OnnxBackend as OnnxBackend, has_cuda as has_cuda
