"""Security alerts. They are not public, so a run that reads them can write nothing afterwards."""

from typing import Any

from core.tools.arguments import Name, Page
from core.tools.context import Context
from core.tools.declare import Read
from core.tools.shape import PAGE, listing, pick


class ListCodeScanningAlerts(Read):
    """List open code scanning alerts."""

    permissions = ("security_events",)
    non_public = True
    page: Page = 1

    def read(self, context: Context) -> Any:
        place = "path=most_recent_instance.location.path line=most_recent_instance.location.start_line"
        shown = (
            f"number rule.id severity=rule.security_severity_level {place} message=most_recent_instance.message.text"
        )
        return listing(context, shown, "code-scanning/alerts", page=self.page, state="open")


class ListDependabotAlerts(Read):
    """List open Dependabot alerts."""

    permissions = ("vulnerability_alerts",)
    non_public = True
    cursor: Name | None = None  # this list has no page numbers

    def read(self, context: Context) -> Any:
        shown = (
            "number package=dependency.package.name manifest=dependency.manifest_path id=security_advisory.ghsa_id "
            "severity=security_advisory.severity summary=security_advisory.summary "
            "fixed_in=security_vulnerability.first_patched_version.identifier"
        )
        url = context.api.url("dependabot/alerts", state="open", per_page=PAGE, after=self.cursor)
        response = context.api.call("GET", url)
        after = response.linked("next").get("after")
        more = {"more": f"There is more: ask for cursor {after}"} if after else {}
        return {"items": [pick(alert, shown) for alert in response.json()]} | more


class ListSecretScanningAlerts(Read):
    """List open secret scanning alerts, without their values."""

    permissions = ("secret_scanning_alerts",)
    non_public = True
    page: Page = 1

    def read(self, context: Context) -> Any:
        place = "path=first_location_detected.path line=first_location_detected.start_line"
        shown = f"number type=secret_type_display_name validity publicly_leaked created_at {place}"
        return listing(context, shown, "secret-scanning/alerts", page=self.page, state="open", hide_secret=True)
