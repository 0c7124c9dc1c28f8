"""Made-up issues with a kind and an area each."""

from itertools import product

KINDS = {
    "bug": ("{} crashes on {}", "It fails with an error and a stack trace."),
    "feature": ("Add {} support for {}", "It would be nice to have this option."),
    "question": ("How do I use {} with {}?", "I could not find it in the manual. Any help?"),
}
AREAS = ["editor", "exporter", "installer"]
PLACES = ["Linux", "Windows", "macOS", "Android", "Docker", "FreeBSD", "ARM", "Wayland"]


def issues(places=PLACES):
    """Each issue's title, body, kind and area."""
    return [
        (title.format(area, place), body, kind, area)
        for place, area, (kind, (title, body)) in product(places, AREAS, KINDS.items())
    ]
