"""What `why is CI failing` quotes. The logs are model-written, in each runner's format."""

import time
import tracemalloc

import pytest

from core.tools.ci_logs.download import failure_log
from core.tools.ci_logs.excerpt import excerpt
from tests.harness import replies

JEST = """FAIL src/cart.test.js
  \x1b[31m● cart › case{n}\x1b[0m

    expect(received).toBe(expected) // Object.is equality

    Expected: want{n}
    Received: got{n}

      10 |   const cart = new Cart();
      11 |   cart.add(item);
    > 12 |   expect(cart.total).toBe(total);
         |                      ^
      13 | });
      14 |

      at Object.toBe (src/cart.test.js:12:22)
      at run (node_modules/jest-circus/build/run.js:1:1)
"""
SOURCE = "        ok = prepare()\n" * 30
FRAMES = "\tat org.junit.jupiter.api.Assertions.fail(Assertions.java:1)\n" * 30
# What opens the failures, one failure, and a line that tells of success.
RUNNERS = {
    "jest": ("", JEST, "PASS src/error.test.js"),
    "vitest": ("", " FAIL  a.test.ts > case{n}\nAssertionError: expected got{n} to be want{n}\n ❯ a.ts:1:2", " ✓ b.ts"),
    "mocha": (
        "  3 failing",
        "  {n}) cart\n       case{n}:\n\n      -got{n}\n      +want{n}\n",
        "    ✔ shows an Error:",
    ),
    "pytest": (
        "=== FAILURES ===",
        f"____ case{{n}} ____\n\n    def test():\n{SOURCE}E       assert got{{n}} == want{{n}}\n"
        "\nt.py:3: AssertionError",
        "t.py::test_error PASSED [ 50%]",
    ),
    "unittest": (
        "",
        'FAIL: case{n} (t.T)\n-----\nTraceback (most recent call last):\n  File "t.py", line 3, in case\n'
        + "    step()\n" * 20
        + "AssertionError: got{n} != want{n}",
        "test_b (t.T) ... ok",
    ),
    "go": ("", "--- FAIL: case{n} (0.00s)\n    a_test.go:9: got{n}, want{n}", "ok  \texample.com/b\t0.1s"),
    "go -v": (
        "",
        "=== RUN   case{n}\n    a_test.go:9: got{n}, want{n}\n=== RUN   other\n--- FAIL: case{n} (0.00s)",
        "--- PASS: TestB (0.00s)",
    ),
    "cargo": (
        "failures:",
        "---- case{n} stdout ----\nthread 'a' panicked at src/lib.rs:2:1:\n"
        "assertion failed\n left: got{n}\n right: want{n}",
        "test b ... ok",
    ),
    "rustc": (
        "",
        "error[E0308]: case{n}\n --> a.rs:1:1\n  |\n  | ^ expected want{n}, found got{n}",
        " Compiling a v1.0",
    ),
    "maven": (
        "",
        "[ERROR] T.case{n} -- Time elapsed: 0.1 s <<< FAILURE!\n"
        "AssertionFailedError: expected: <want{n}> but was: <got{n}>\n" + FRAMES,
        "[INFO] Running OtherTest",
    ),
    "gradle": ("", "T > case{n}() FAILED\n    AssertionFailedError: want{n} but got{n}\n" + FRAMES, "T > b() PASSED"),
    "rspec": (
        "Failures:",
        "  {n}) Cart case{n}\n     Failure/Error: expect(a).to eq(b)\n\n"
        "       expected: want{n}\n            got: got{n}",
        "  adds an item",
    ),
    "phpunit": (
        "There were 3 failures:",
        "{n}) T::case{n}\nFailed asserting that got{n} is want{n}.\n\n/a/T.php:9",
        ".",
    ),
    "dotnet": (
        "",
        "  Failed T.case{n} [3 ms]\n  Error Message:\n   Assert.Equal() Failure\nExpected: want{n}\nActual:   got{n}",
        "  Passed T.B [1 ms]",
    ),
    "ctest": ("", "{n}/9 Test  #{n}: case{n} ....***Failed  0.01 sec\ngot{n}, not want{n}", "    Start 4: b"),
    "tsc": ("", "##[error]case{n}.ts(1,2): error TS2322: Type 'got{n}' is not assignable to 'want{n}'.", "building"),
    "eslint": ("", "/src/case{n}.js\n  1:1  warning  Long  max-len\n  2:1  error  got{n}, not want{n}  eqeqeq\n", "x"),
    "ruff": ("", "F821 Undefined name `got{n}`\n --> case{n}.py:1:1\n  |\nhelp: Use `want{n}`", "checking"),
    "in docker": ("", "#8 1.52 --- FAIL: case{n} (0.00s)\n#8 1.53     a_test.go:9: got{n}, want{n}", "#8 1.6 ok  \tb"),
    "mypy": (
        "",
        'case{n}.py:3: error:\x1b(B Got "got{n}", expected "want{n}"  [arg-type]',
        "a.py:1: note: See the docs",
    ),
    "gcc": ("", "case{n}.c:1:2: error: 'got{n}' undeclared; did you mean 'want{n}'?", "b.c:1:1: warning: unused"),
}


def job(*output):
    before = ["##[group]Run npm ci", "##[endgroup]", "Error: an earlier step recovered", "##[group]Run make test"]
    after = ["##[error]Process completed with exit code 1.", "Post job cleanup.", "fatal: nothing to clean"]
    text = "\n".join([*before, "shell: /usr/bin/bash", "##[endgroup]", *output, *after])
    return "".join(f"2026-01-02T03:04:05.6789012Z {line}\n" for line in text.split("\n"))


def three_failures(runner, passes=60):
    opening, failure, passing = RUNNERS[runner]
    return job(*[passing] * 60, opening, *(failure.replace("{n}", n) for n in "123"), *[passing] * passes)


def assert_tells_all(text):
    assert [word + n for word in ("case", "want", "got") for n in "123" if word + n not in text] == []
    assert not any(noise in text for noise in ("earlier step", "nothing to clean", "\x1b", "2026-", "node_modules"))


@pytest.mark.parametrize("runner", RUNNERS)
def test_each_failure_is_quoted_with_its_values(runner):
    lines = excerpt(failure_log(lambda sink: sink(three_failures(runner).encode())), 30).lines
    assert_tells_all("\n".join(lines))
    assert len(lines) <= 30


@pytest.mark.parametrize("passes", [9, 30_000])
def test_passing_tests_do_not_crowd_out_the_failures(app, hub, pull, passes):
    hub.ci.run(pull, {"test": ("failure", three_failures("jest", passes))})
    app.ask(pull, "why is CI failing?")
    assert_tells_all(replies(pull)[0])
    assert "PASS" not in replies(pull)[0]


def test_a_huge_log_streams_past():
    start, _, end = three_failures("go", 1).encode().rpartition(b"ok  ")
    filler = b"2026-01-02T03:04:05.6789012Z level=info msg=retried error: none\n" * 1000

    def download(sink):
        for chunk in (start, b"\n", *[filler] * 1600, end):
            sink(chunk)

    started = time.process_time()
    lines = failure_log(download)
    assert time.process_time() - started < 15
    assert_tells_all("\n".join(excerpt(lines, 30).lines))
    tracemalloc.start()
    failure_log(lambda sink: [sink(b"x" * 64_000) for _ in range(1600)])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000_000


def test_jobs_that_fail_alike_are_said_once(app, hub, pull):
    def log(version, got):
        heading = f"--- FAIL: TestSum (0.{version}s)"
        return "failure", job(f"go version 1.{version}", heading, f"    /opt/{version}/a_test.go:9: got {got}, want 3")

    jobs = {f"test ({version})": log(version, 2) for version in range(10, 18)}
    stopped = {f"test ({version})": ("cancelled", f"got as far as {version}") for version in (19, 20)}
    hub.ci.run(pull, jobs | {"test (18)": log(18, 7)} | stopped)
    app.ask(pull, "why is CI failing?")
    [reply] = replies(pull)
    assert reply.startswith("9 checks failed") and "and 2 were cancelled" in reply
    assert (reply.count("got 2, want 3"), reply.count("got 7, want 3"), reply.count(": cancelled")) == (1, 1, 1)
    assert all(f"`test ({version})`" in reply for version in range(10, 21))
