import pytest

from core.settings import load_settings
from webapp.runtime import Runtime


@pytest.fixture
def runtime(hub, tmp_path):
    runtime = Runtime(load_settings({"GITHUB_API_URL": hub.url, "COUNTERSIGN_HOME": str(tmp_path)}))
    runtime.await_setup()
    yield runtime
    runtime.stop()
