"""Made-up closed issues, enough for triage to learn the maintainer's labels from."""

from itertools import product

from sandbox import Sandbox
from sandbox.state import Repo

_WIDGETS = ("teleporter", "shrink ray", "time machine", "weather dial", "jetpack", "cloning vat", "tractor beam")
_ISSUES = {
    "bug": (
        ("The {} crashes on start", "It fails with an error and a traceback. This worked in the last release."),
        ("Error when the {} is switched off", "Steps to reproduce: switch it off. It throws an exception."),
        ("The {} hangs after an update", "I expected it to run, but it freezes and then fails."),
    ),
    "enhancement": (
        ("Add a quiet mode to the {}", "It would be nice to have an option for this."),
        ("Let the {} run on a timer", "Feature request: please add support for schedules."),
        ("Support batteries in the {}", "I would like a new setting for this, which would be useful outdoors."),
    ),
    "question": (
        ("How do I calibrate the {}?", "I could not find it in the manual. Can someone explain?"),
        ("Is the {} safe indoors?", "Just wondering. What do you recommend?"),
        ("Which fuel does the {} take?", "I am new to this. Where should I look?"),
    ),
}


def add_history(hub: Sandbox, repo: Repo) -> None:
    for widget, (label, forms) in product(_WIDGETS, _ISSUES.items()):
        for title, body in forms:
            issue = hub.stranger.open_issue(repo, title.format(widget), body)
            hub.maintainer.label(issue, label)
            hub.maintainer.close(issue)
