"""What the detector saw in a keyframe, in a form that any later word can be scored against."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy

from s_agent_ros.errors import InputError
from s_agent_ros.geometry.arrays import Floats, Ints
from s_agent_ros.limits import check_payload

_MAX_CODE = 127


class Embedding(NamedTuple):
    model: str
    vector: Floats
    """Of unit length."""


Encoder = Callable[[str], Embedding]
"""From a phrase to what the detector's boxes are compared with."""


@dataclass(frozen=True, eq=False)
class BoxFeatures:
    """Each candidate box scores a word by a linear function of the word's embedding."""

    model: str
    """Features and embeddings of different models do not compare."""
    boxes: Floats
    codes: Ints
    """The function's weights, a byte each. They move a score by under 0.01."""
    gains: Floats
    biases: Floats

    @classmethod
    def of(cls, model: str, boxes: Floats, weights: Floats, biases: Floats) -> BoxFeatures:
        gains = np.abs(weights).max(axis=1) / _MAX_CODE
        return cls(model, boxes, np.rint(weights / gains[:, None]).astype(np.int8), gains, biases)

    def scores(self, embedding: Embedding) -> Floats:
        return scipy.special.expit(self.gains * (self.codes @ embedding.vector) + self.biases)

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        np.savez(file, **vars(self))
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> BoxFeatures:
        arrays = dict(np.load(io.BytesIO(data)))
        return cls(str(arrays.pop("model")), **arrays)

    @classmethod
    def from_foreign_bytes(cls, data: bytes) -> BoxFeatures:
        """Stored unchecked, one bad record would break every later search."""
        try:
            check_payload(sum(it.file_size for it in zipfile.ZipFile(io.BytesIO(data)).filelist))
            features = cls.from_bytes(data)
            count, length = features.codes.shape
            numbers = np.column_stack([features.boxes, features.gains, features.biases])
            is_sound = numbers.shape == (count, 6) and bool(length and np.isfinite(numbers).all())
        # zipfile and NumPy each fail with errors of their own.
        except Exception:
            is_sound = False
        if not (is_sound and features.codes.dtype == np.int8 and features.boxes.shape[1:] == (4,)):
            raise InputError("An observation's features are damaged, or over the size limit.")
        return features
