"""What each installation was last known to grant, so that no process has to ask GitHub before it mints a token."""

from collections.abc import Mapping
from dataclasses import dataclass

from core.store import key_values
from core.store.database import Database


@dataclass(frozen=True)
class StoredPermissions:
    database: Database

    def get(self, installation: int) -> Mapping[str, str] | None:
        granted: dict[str, str] | None = self.database.read(key_values.get, f"permissions:{installation}")
        return granted

    def __setitem__(self, installation: int, granted: Mapping[str, str]) -> None:
        self.database.write(key_values.put, f"permissions:{installation}", dict(granted))
