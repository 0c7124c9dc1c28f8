"""What the lines of common test runners, compilers and linters look like."""

import re


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


# Each pattern is searched for in a line without its indentation.

# The first line of the report of one failure.
HEADING = _any_of(
    r"^● (?!Console$)",  # Jest
    r"^FAIL +\S.* (> |\[ )",  # Vitest
    r"^not ok \d(?!.*# (TODO|SKIP))|^✖ .*\([\d.]+ms\)$",  # TAP, and Node's own runner
    r"^_+ (?!_ )\S.* _+$",  # pytest
    r"^(FAIL|ERROR): \S+ \(",  # unittest
    r"^--- FAIL: |^panic: |^WARNING: DATA RACE|^\S+\.go:\d+:\d+: ",  # Go
    r"^---- \S.* stdout ----$|^error\[E\d+\]",  # Cargo
    r"^(?!.*Tests run:).*<<< (FAILURE|ERROR)!|^\[ERROR\] \S+:\[\d+,\d+\]",  # Maven
    r"^[^>\s].* > .* FAILED$|^\* What went wrong:|^e: \S",  # Gradle
    r"^Failed \S.* \[[^\]]*s\]$",  # dotnet test
    r"Test +#\d+: .*(\*\*\*|Subprocess aborted)|^\S+:\d+: Failure$|^CMake Error",  # CTest, GoogleTest
    r"^(Failure|Error):$",  # Minitest
    r"^\S+(:\d+|\(\d+,\d+\))( -|:) (fatal )?error\b|undefined reference to",  # gcc, clang, javac, mypy, tsc, C#
    r"^\d+:\d+ +error ",  # ESLint
    r"^\S+:\d+:\d+: [A-Z]+\d*:? ",  # Ruff, Flake8, Pylint, RuboCop
)
# Mocha, RSpec and PHPUnit number their failures, but their pending and skipped tests too.
NUMBERED = re.compile(r"^\d+\) \S")
FAILURES_FOLLOW = re.compile(r"^\d+ failing$|^Failures:$|^There (was|were) \d+ (failure|error)s?:")
OTHERS_FOLLOW = re.compile(r"^Pending:|^There (was|were) \d+ |^\d+ passing")
# `go test -v` prints a test's messages under this line, and only later says that it failed.
GO_TEST_OUTPUT = re.compile(r"^=== (?:RUN|CONT|NAME) +(\S+)")
GO_TEST_FAILED = re.compile(r"^--- FAIL: (\S+)")
# rustc, Clippy and Ruff put this under a heading.
ARROW = re.compile(r"^--> \S+:\d+")
LINT_FINDING = re.compile(r"^\d+:\d+ +(error|warning) ")

# For any other runner: one of the values that a test compared, and the line that names such a test as failed.
COMPARED = re.compile(
    r"^[#/*\s]*+`?(expected|wanted|want|got|have|actual|received|obtained|found|left|right|but (was|got))"
    r"( value| result)?`? *[:=]",
    re.IGNORECASE,
)
FAILED_TEST = re.compile(r"^\d+[.)] \S|\[[EF]\]$|(?i:\bfailed test\b|\btest failed\b)|\bFAIL(ED|URE)?\b|\bFailure\b")

# These runners also report each suite that holds a failed test.
SUITE_OR_TEST = re.compile(r"^--- FAIL: |^not ok ")

# Names what failed, and says no more.
NAME = _any_of(
    r"^(FAIL|FAILED|ERROR)\s+[\w./\\-]+(::|\.\w+\b|\s+[\d.]+s$|\s+\[)|^[✕×✗✘] |^rspec \S+:\d+",
    r"(\.\.\. (FAILED|FAIL|ERROR)|::\S+ (FAILED|ERROR)( +\[ *\d+%\])?|\(FAILED - \d+\)|\[FAIL\])$",
    r"^\d+ - \S+ \([A-Z]|^\[  FAILED  \]|^> Task \S+ FAILED|^\(fail(ed)?\) ",
)
TOTAL = _any_of(
    r"^(Tests|Test Suites|Test Files):? .*\d+ failed|^\d+ failing$|^(=+ )?\d+ (failed|errors?)\b.* in \d",
    r"^FAILED \(|^test result: FAILED|Tests run: \d+, Failures|^\d+ tests? completed, |^\d+ (examples?|runs), ",
    r"^Tests: \d+, Assertions|^Failed! +- |^\d+% tests passed|^Found \d+ errors?|^✖ \d+ problems?|^[#ℹ] fail \d",
)
PASSED = _any_of(
    r"^(PASS\b|ok\s+\w|[✓✔√○↓] |--- (PASS|SKIP)|=== (RUN|CONT|NAME|PAUSE)|Passed |\(pass(ed)?\) )",
    r" \.{2,} ok$",
    r"^\[ +OK \]|^\[ RUN +\]|^\?\s+\S+\s+\[no test",
    r"\.\.\. (ok|ignored|skipped.*)$|\s(PASSED|SKIPPED|XFAIL)\b|\sPassed +[\d.]+ sec|^Start +\d+: |^test result: ok",
    r"\[ *\d+%\]$|^\[ *\d+%\] |^\[INFO\]|^> Task |^(Compiling|Checking|Downloading|Downloaded) \S+ v\d|^# Subtest",
)
# Ends the report of a failure, and opens none.
SECTION = _any_of(
    r"^● Console$|^=+ .* =+$|^failures:$|^Failed examples:|^Summary of all failing|^Ran \d+ tests? in|^Finished in ",
    r"^(\S+:\d+: )?warning[:\[]|^\d+:\d+ +warning |^\[WARNING\]|^\* Try:|^FAILURES!|^ERRORS!|^std(out|err) \| ",
    r"^-+ coverage|^Process completed with exit code",
)
# Blank lines and rules, stack frames of libraries, and advice that every failure gets.
CLUTTER = _any_of(
    r"^[\s\-=_~^|⎯─*.]*$|^⎯+.*⎯$|^\[ERROR\]$|^\d+ *\|$|^E$|^(E +)?\?[ ^+-]+$",
    r"^(duration_ms|type|failureType|code|name|operator|stack): \S+$|^1\.\.\d+$|^error: '\d+ subtests? failed'",
    r"^\S+[/\\](lib[/\\]python|site-packages)\S+:\d+:( in \S+| \w+)?$|^stack backtrace:|^\d+: +(__rustc|<fn\()",
    r"^(at|File|❯|#|from) .*(node_modules|node:|<anonymous>\)$|-packages[/\\]|[/\\]lib[/\\]python|/gems/|/rustc/)",
    r"^at (java|jdk|sun|kotlin|org\.(junit|gradle|apache\.maven|opentest4j)|System|Microsoft|Xunit|NUnit)\.",
    r"^\S*\(?node:[\w/]+:\d|^(async )?\S+ \(node:|^\d+: +(0x\w+ - )?<?(core|std|alloc|rust_begin)",
    r"RUST_BACKTRACE=|^\[ERROR\] (To see the full|Re-run Maven|For more info|Please refer|See |-> \[Help|\[Help)",
    r"^> (Run with|Get more help)|A complete log of this run|^(Error Message|Stack Trace):$|^(Snapshots|Time): ",
)

# What went wrong, from a program that is not known here.
FAULT = _any_of(
    r"\b(FAIL(ED|URE)?|ERROR|FATAL|Traceback|[Ff]atal|panic(ked)?|Killed)\b|ERR!|^npm error|^E: |\*\*\* ",
    r"\b[Ee]rror( ?\[?[A-Z]+\d+\]?)?:|(Error|Exception)(:|$)|[✕✖✗] |[Tt]imed out|No space left|Segmentation fault",
    r"command not found|Permission denied|No such file or directory|out of memory|^Would reformat|^Diff in ",
    r"\[E\]$|\bFailed test\b|^\d+\) test ",
)
# Within a report: the message, and the values that were compared.
MESSAGE = _any_of(
    r"^E\s|^[-+] ?\s*[^-+\s]|^(left|right|got|want|have|actual|received|but was|which is|symbol)\b|^Caused by",
    r"(?i:\bexpected\b(?![,)]| ?=))|^Received|^Actual|^But was|^Which is|^Failed asserting|^assertion|^Assert\.",
    r"^[\w.$:\\]*(Error|Exception|Failure)\b.*:|^[\w.$]+(Error|Exception)\b|^error:|^\S+_test\.go:\d+: |Assertion ",
)
# Within a report: the place in the code, or the line of code that is marked.
PLACE = re.compile(r'\w\.\w{1,6}(:\d+|:line \d+|", line \d+|\(\d+,\d+\))|^> ')
DIFF_LEGEND = re.compile(r"^[-+]+ (?i:expected|received|actual)( +[-+] (\d+|actual|expected))?$")
