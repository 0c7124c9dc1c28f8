"""Every command: the ways to say it, and the calls that it becomes. Each subject has a file."""

from core.commands.grammar.clause import DECLARED
from core.commands.grammar.phrasings import (
    backports,
    checks,
    closing,
    comments,
    control,
    conversation,
    details,
    labelers,
    labels,
    not_offered,
    orders,
    people,
    pulls,
    releases,
    stale,
    triage,
)

# The first phrasing that fits counts: subjects in this order, and within a subject from the top of its file.
SUBJECTS = (
    orders,
    checks,  # before `control`, or "approve CI" would name an approval
    control,
    people,
    comments,
    closing,
    conversation,
    details,
    pulls,
    backports,
    triage,
    releases,
    stale,
    not_offered,
    labelers,
    labels,  # last: their names can be any words, and telling them apart costs a call to GitHub
)

PHRASINGS = [phrasing for subject in SUBJECTS for phrasing in DECLARED[subject.__name__]]
