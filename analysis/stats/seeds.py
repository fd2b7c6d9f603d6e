"""Random streams that depend on what is being computed, and on nothing else that ran."""

import hashlib
import json

import numpy as np


def generator(seed: int, *identifiers: str) -> np.random.Generator:
    """A generator seeded by SHA-256 of the study's seed and identifiers such as event, label, parameter, purpose."""
    digest = hashlib.sha256(json.dumps([seed, *identifiers]).encode()).digest()
    return np.random.Generator(np.random.PCG64(int.from_bytes(digest, "big")))
