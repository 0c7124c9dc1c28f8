"""People at the dashboard, with a browser or without."""

import shutil
from contextlib import contextmanager

import httpx
import pytest
from playwright.sync_api import sync_playwright

HOSTILE = '<img src=x onerror="alert(1)"><script>alert(1)</script>'
needs_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not on PATH")


def sign_in(url, login, then="/runs"):
    client = httpx.Client(base_url=url, timeout=30)
    at_github = client.get("/login/start", params={"next": then}).headers["Location"]
    back = httpx.post(at_github, data={"confirmed": login}).headers["Location"]
    client.landed = client.get(back).headers["Location"]
    return client


@contextmanager
def chromium(**options):
    """A page that fails the test on a dialog, or on anything that its content security policy had to block."""
    faults = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(**options)
        page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        yield page
    assert faults == []
