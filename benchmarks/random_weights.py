"""Writes a model with another's shape and tokenizer, but random weights: MODEL FOLDER.

It takes as long to run as the real one, so it serves for timing where the weights cannot be
downloaded. With EQUIPLEX_MODEL set to the folder, speed_encoders.py and speed_gpu.py use it.
"""

import sys

import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer

model, folder = sys.argv[1:]
torch.manual_seed(0)
AutoModel.from_config(AutoConfig.from_pretrained(model)).save_pretrained(folder)
AutoTokenizer.from_pretrained(model).save_pretrained(folder)
