"""The excerpt of a runner that has no pattern of its own. The logs are model-written, in each runner's format."""

from tests.harness import replies

# One failure, and a line that follows it many times.
RUNNERS = {
    "exunit": (
        "  {n}) test case{n} (CartTest)\n     test/cart_test.exs:5\n     Assertion with == failed\n"
        "     code:  assert total() == 6\n     left:  got{n}\n     right: want{n}\n     stacktrace:\n",
        "12:00:00 [debug] QUERY OK",
    ),
    "dart": (
        "00:01 +3 -{n}: test/cart_test.dart: case{n} [E]\n  Expected: <want{n}>\n    Actual: <got{n}>\n",
        "00:02 +4 -1: test/other_test.dart: adds",
    ),
    "prove": (
        "#   Failed test 'case{n}'\n#   at t/a.t line 5.\n#          got: 'got{n}'\n#     expected: 'want{n}'\n",
        "t/other.t .. ok",
    ),
    "bun": (
        "error: expect(received).toBe(expected)\n\nExpected: want{n}\nReceived: got{n}\n\n"
        "      at /w/a.test.ts:4:20\n(fail) case{n} [0.2ms]\n",
        "(pass) adds [0.1ms]",
    ),
    "home-made": ("checking case{n}\n  wanted = want{n}\n  obtained = got{n}\n", "checking another"),
}


def test_each_failure_is_quoted_with_its_name_and_values(app, hub, repo):
    for runner, (failure, other) in RUNNERS.items():
        log = "".join(failure.format(n=n) + f"{other}\n" * 60 for n in (1, 2, 3))
        pull = hub.writer.open_pull(repo, runner)
        hub.ci.run(pull, {"test": ("failure", f"{log}##[error]Process completed with exit code 1.")})
        app.ask(pull, "why is CI failing?")
        wanted = [f"{word}{n}" for word in ("case", "got", "want") for n in (1, 2, 3)]
        assert [word for word in wanted if word not in replies(pull)[0]] == [], runner
