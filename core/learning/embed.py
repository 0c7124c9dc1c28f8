"""Turn text into MiniLM sentence vectors, on the CPU."""

import threading
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.errors import Problem

Vectors = NDArray[np.float32]

MODEL = "Xenova/all-MiniLM-L6-v2"
# Stored vectors and the router's weights fit this revision only.
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
DIMENSIONS = 384
MAX_TOKENS = 128
_MAX_CHARACTERS = MAX_TOKENS * 20  # more than those tokens can cover, so the rest need not be tokenised

_loading = threading.Lock()


def embed(texts: Sequence[str]) -> Vectors:
    """One unit vector for each text, from its first MAX_TOKENS tokens."""
    vectors = np.empty((len(texts), DIMENSIONS), np.float32)
    # One text at a time: the model quantises over a whole batch, so a vector would depend on its neighbours.
    for row, text in enumerate(texts):
        with _loading:
            tokenizer, session = _load()
        # JSON can carry half a surrogate pair, which the tokenizer refuses.
        text = text[:_MAX_CHARACTERS].encode(errors="replace").decode()
        ids = np.array([tokenizer.encode(text).ids], np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        token_vectors = session.run(None, feed)[0][0]
        mean = token_vectors.mean(axis=0)
        vectors[row] = mean / np.linalg.norm(mean)
    return vectors


@cache
def _load() -> tuple[Any, Any]:
    import onnxruntime
    from tokenizers import Tokenizer, Truncation

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # several workers embed at once, so each keeps to one core
    try:
        tokenizer = Tokenizer.from_file(_fetch("tokenizer.json"))
        session = onnxruntime.InferenceSession(_fetch("onnx/model_quantized.onnx"), options, ["CPUExecutionProvider"])
    except Exception as error:  # the three libraries' errors share no other base
        raise Problem(
            "EMBEDDING_UNAVAILABLE",
            f"The embedding model `{MODEL}` could not be downloaded or read (`{type(error).__name__}`).",
            "Let this server reach the Hugging Face Hub once, or point `HF_HOME` at a cache with a sound copy.",
        ) from error
    tokenizer.padding = None
    tokenizer.truncation = Truncation(max_length=MAX_TOKENS)
    return tokenizer.compile(), session


def _fetch(name: str) -> str:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache

    cached = try_to_load_from_cache(MODEL, name, revision=REVISION)
    if isinstance(cached, str):
        return cached
    # This call fails at once if the Hub cannot be reached, where the download would go on trying for half a minute.
    get_hf_file_metadata(hf_hub_url(MODEL, name, revision=REVISION))
    return hf_hub_download(MODEL, name, revision=REVISION)
