"""Rebuild the local preset router's weights, and print its scores: python -m core.workers.routing.train"""

import hashlib
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold

from core.learning.embed import embed
from core.workers.routing.local import PRESETS, THREADS, WEIGHTS, Model, features, gist

REQUESTS = Path(__file__).with_name("requests.toml")
CUES = Path(__file__).with_name("cues.toml")
# A request that fits any thread is learned once for each kind of thread, with these weights.
_ANY = dict(zip(THREADS, (0.45, 0.45, 0.1), strict=True))


class Request(NamedTuple):
    text: str
    on: str
    presets: list[str]


def read_requests() -> list[Request]:
    requests = []
    for presets, threads in tomllib.loads(REQUESTS.read_text("utf-8")).items():
        for on, lines in threads.items():
            requests += [Request(text, on, presets.split(" + ")) for text in lines.splitlines()]
    return requests


def digest() -> str:
    """Identifies the data, so that a test notices weights that were not rebuilt."""
    return hashlib.sha256((REQUESTS.read_text("utf-8") + CUES.read_text("utf-8")).encode()).hexdigest()


def fit(requests: Sequence[Request]) -> Model:
    """Learn from the requests that need one preset. The others only test how parts are combined."""
    cues = list(tomllib.loads(CUES.read_text("utf-8")).values())
    rows = []
    presets = []
    shares = []
    for request in requests:
        if len(request.presets) != 1:
            continue
        texts = [gist(request.text)]
        vectors = embed(texts)
        threads = _ANY if request.on == "any" else {request.on: 1}
        for on, share in threads.items():
            rows.append(sparse.csr_matrix(features(texts, vectors, on, cues)))
            presets.append(PRESETS.index(request.presets[0]))
            shares.append(share)
    regression = LogisticRegression(C=20, fit_intercept=False, max_iter=500)
    regression.fit(sparse.vstack(rows), presets, sample_weight=shares)
    return Model(cues, regression.coef_.T)


def cross_validate(requests: Sequence[Request]) -> dict[str, float]:
    """Right means that the likeliest preset is needed and, of two needed, both reach 0.7."""
    threads = np.random.default_rng(0).choice(THREADS, len(requests), p=list(_ANY.values()))
    results = []
    for train, test in KFold(10, shuffle=True, random_state=0).split(requests):
        model = fit([requests[at] for at in train])
        for at in test:
            text, on, needed = requests[at]
            rating = model.rate(text, threads[at] if on == "any" else on)
            best = sorted(PRESETS, key=lambda preset: -rating.probabilities[preset])[: len(needed)]
            right = set(best) == set(needed) and (len(best) == 1 or rating.probabilities[best[1]] >= 0.7)
            results.append((right, rating.sure, len(needed) > 1))
    hit, sure, two = np.array(results).T
    return {"right": hit.mean(), "two parts": hit[two].mean(), "sure": sure.mean(), "right if sure": hit[sure].mean()}


if __name__ == "__main__":
    known = read_requests()
    shipped = fit(known)
    np.savez_compressed(WEIGHTS, cues=shipped.cues, weights=shipped.weights.astype(np.float16), digest=digest())
    scores = [f"{name} {share:.1%}" for name, share in cross_validate(known).items()]
    print(f"{len(known)} requests;", ", ".join(scores))
