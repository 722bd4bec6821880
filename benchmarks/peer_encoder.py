"""Prints the seconds that sentence-transformers takes for FOLDER BACKEND PRECISION.

It is a script of its own because the ONNX and OpenVINO back ends need an older transformers.
"""

import json
import os
import sys
from pathlib import Path

from common import timed

os.environ["CI"] = "true"  # turns OpenVINO's telemetry off

import torch
from sentence_transformers import SentenceTransformer

folder, backend, precision = sys.argv[1:]
# Left to itself, OpenVINO computes in bfloat16 where it can.
options = {"ov_config": {"INFERENCE_PRECISION_HINT": "f32"}} if backend == "openvino" else {}
model = SentenceTransformer(folder, backend=backend, model_kwargs=options)
if precision == "float16":
    model.half()
sentences = json.loads(Path(folder, "sentences.json").read_text())
model.encode(sentences[:16])


def encode():
    size = 32 if model.device.type == "cpu" else 256  # the default would leave a GPU idle
    return torch.cat(
        model.encode(sentences, batch_size=size, output_value="token_embeddings")
    ).cpu()


print(timed(encode, 2)[0])
