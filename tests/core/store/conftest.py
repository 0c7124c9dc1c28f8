import pytest

from core.settings import load_settings
from core.store.database import Database
from tests.servers import shared_postgres


@pytest.fixture(params=["sqlite", "postgresql"])
def empty_url(request, tmp_path):
    env = {"DATABASE_URL": shared_postgres().new_database()} if request.param == "postgresql" else {}
    return load_settings({**env, "COUNTERSIGN_HOME": str(tmp_path)}).database


@pytest.fixture
def database(empty_url):
    database = Database(empty_url)
    database.migrate()
    yield database
    database.close()
