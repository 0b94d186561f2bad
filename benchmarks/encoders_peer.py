"""DINOv2-small as transformers runs it. benchmarks.encoders starts this in PyTorch's environment.

Usage: python -P encoders_peer.py OUT.npz PICTURES.zip NAME...
"""

import io
import sys
import time
from zipfile import ZipFile

import numpy as np
import torch
from PIL import Image
from transformers import AutoImageProcessor, AutoModel

BATCH = 4  # The fastest of 1, 4 and 16.

out, archive, *names = sys.argv[1:]
archive = ZipFile(archive)
model = AutoModel.from_pretrained("facebook/dinov2-small").eval()
processor = AutoImageProcessor.from_pretrained("facebook/dinov2-small")


@torch.inference_mode()
def embed(batch):
    pictures = [Image.open(io.BytesIO(archive.read(name))).convert("RGB") for name in batch]
    states = model(**processor(pictures, return_tensors="pt")).last_hidden_state
    return torch.cat([states[:, 0], states[:, 1:].mean(dim=1)], dim=1).numpy()


embed(names[:BATCH])
wall, cpu = time.perf_counter(), time.process_time()
vectors = np.vstack([embed(names[at : at + BATCH]) for at in range(0, len(names), BATCH)])
np.savez(out, vectors=vectors, wall=time.perf_counter() - wall, cpu=time.process_time() - cpu)
