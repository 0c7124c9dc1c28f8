"""Every kind of job."""

# By name, so that a process loads only what its jobs need.
HANDLERS = {
    "mention": "core.pipeline:on_mention",
    "resume": "core.pipeline:on_resume",
    "specialist": "core.work.specialist:on_specialist",
    "click": "core.approval.clicks:on_click",
    "expiry": "core.approval.clicks:on_expiry",
    "terminal": "core.terminal:on_request",
    "terminal_answer": "core.terminal:on_answer",
    "give_up": "core.inbox.give_up:on_give_up",
    "lifecycle": "core.inbox.lifecycle:on_lifecycle",
    "catch_up": "core.inbox.catch_up:on_catch_up",
    "tidy": "core.inbox.chores:on_tidy",
    "activity": "core.automations.events:on_activity",
    "pushed": "core.automations.events:on_pushed",
    "automation": "core.automations.runs:on_automation",
    "ci_ended": "core.automations.ci_comment:on_ci_ended",
    "clock": "core.automations.schedules:on_clock",
    "survey": "core.automations.schedules:on_survey",
    "schedule": "core.automations.schedules:on_schedule",
    "learn": "core.learning.reading:on_learn",
}

# Those that recur, and the seconds between them.
PERIODS = {"catch_up": 300, "tidy": 600, "clock": 600}
