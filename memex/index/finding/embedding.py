"""A small ONNX sentence-embedding model, from Hugging Face or a folder. Needs the `semantic` extra."""

import importlib.util
import os
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from memex.errors import ConfigError

Matrix = Any
"""A numpy array. numpy is optional, so it cannot be named here."""

_NETWORKS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_TOKENS = 256
_TURN_OFF = "or set semantic = false in [search]"


class Model:
    def __init__(self, network: Path, vocabulary: Path) -> None:
        import onnxruntime
        import tokenizers

        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(str(network), options, providers=["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs()]
        tokenizer = tokenizers.Tokenizer.from_file(str(vocabulary))
        self._tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer  # from version 1.0

    def embed(self, texts: Sequence[str]) -> Matrix:
        """A unit vector for each text: the mean over its tokens."""
        import numpy

        vectors = []
        for text in texts:
            ids = numpy.array([self._tokens(text)], dtype=numpy.int64)
            given = {"input_ids": ids, "attention_mask": numpy.ones_like(ids), "token_type_ids": numpy.zeros_like(ids)}
            output = self._session.run(None, {name: given[name] for name in self._inputs})[0][0]
            vector = output.mean(axis=0) if output.ndim == 2 else output
            vectors.append(vector / (numpy.linalg.norm(vector) or 1))
        return numpy.array(vectors)

    def knows(self, text: str) -> bool:
        """False for a script that the model was not trained on: it spells such text out, or has no tokens for it."""
        return text.isascii() or len(self._tokens(text)) - 2 < 0.8 * len("".join(text.split()))

    def _tokens(self, text: str) -> list[int]:
        encoded = self._tokenizer.encode(text)
        ids = [token for token, real in zip(encoded.ids, encoded.attention_mask, strict=True) if real]
        return ids if len(ids) <= _TOKENS else [*ids[: _TOKENS - 1], ids[-1]]


@lru_cache(maxsize=1)
def load(name: str) -> Model:
    if not all(map(importlib.util.find_spec, ("numpy", "onnxruntime", "tokenizers", "huggingface_hub"))):
        raise ConfigError(f"Semantic search needs its extra. Install memex[semantic], {_TURN_OFF}.")
    network, vocabulary = _find(name, _NETWORKS), _find(name, ["tokenizer.json"])
    try:
        return Model(network, vocabulary)
    except Exception as error:  # neither library has an exception class of its own to catch
        raise ConfigError(f"The model {name} cannot be loaded: {error!s:.200}. Name another, {_TURN_OFF}.") from None


def _find(model: str, names: Sequence[str]) -> Path:
    if model.startswith(("/", "~")):
        for name in names:
            if (file := Path(os.path.expanduser(model), name)).is_file():
                return file
        raise ConfigError(f"The folder {model} has no {names[-1]}. Name an ONNX model's folder, {_TURN_OFF}.")
    from huggingface_hub import hf_hub_download

    for cached_only in (True, False):
        for name in names:
            with suppress(Exception):  # the hub's client lets its transport's errors through
                return Path(hf_hub_download(model, name, local_files_only=cached_only))
    raise ConfigError(f"Cannot get {names[-1]} of {model} from Hugging Face. Check the name and network, {_TURN_OFF}.")
