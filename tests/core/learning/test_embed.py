from concurrent.futures import ThreadPoolExecutor

import huggingface_hub
import numpy as np
import pytest

from core.errors import Problem
from core.learning import embed as module
from core.learning.embed import embed


def test_like_meanings_are_close():
    crash, abort, cake = embed(["The app crashes at start", "The program aborts when launched", "A recipe for cake"])
    assert crash @ abort > 0.5 > 0.2 > crash @ cake


def test_any_text_gives_a_unit_vector():
    assert np.linalg.norm(embed(["", "\ud800", "\0", "word " * 100_000]), axis=1) == pytest.approx([1] * 4)
    assert embed([]).shape == (0, 384)


def test_a_vector_does_not_depend_on_its_neighbours():
    assert np.array_equal(embed(["hello"])[0], embed(["a much longer text than that", "hello"])[1])


@pytest.fixture
def unreachable_hub(monkeypatch):
    def refuse(*args, **kwargs):
        raise OSError("no route")

    embed(["fill the cache"])
    module._load.cache_clear()
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)


def test_threads_share_one_load_from_the_cache(unreachable_hub):
    with ThreadPoolExecutor(4) as pool:
        vectors = list(pool.map(embed, [["hello"]] * 8))
    assert all(np.array_equal(vector, vectors[0]) for vector in vectors)
    assert module._load.cache_info().misses == 1


def test_a_missing_model_is_a_problem_until_it_arrives(unreachable_hub, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *args, **kwargs: None)
        with pytest.raises(Problem, match="EMBEDDING_UNAVAILABLE"):
            embed(["hello"])
    assert embed(["hello"]).shape == (1, 384)
