"""GitHub's own API descriptions and example payloads. `make test` installs them where there is npm."""

from pathlib import Path

import pytest

_PACKAGES = Path(__file__).parent / "node_modules" / "@octokit"
INSTALLED = all((_PACKAGES / name).is_dir() for name in ("openapi", "graphql-schema", "webhooks-examples"))


def require():
    if not INSTALLED:
        pytest.skip("GitHub's API descriptions and examples are not installed (`make test` fetches them with npm)")


def read(name):
    require()
    return (_PACKAGES / name).read_text()
