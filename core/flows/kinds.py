"""Every kind of job."""

# By name, so that a process loads only what its jobs need.
HANDLERS = {
    "mention": "core.flows.mention:on_mention",
    "resume": "core.flows.mention:on_resume",
    "specialist": "core.workers.specialist:on_specialist",
    "click": "core.flows.clicks:on_click",
    "expiry": "core.flows.clicks:on_expiry",
    "terminal": "core.flows.terminal:on_request",
    "terminal_answer": "core.flows.terminal:on_answer",
    "give_up": "core.flows.give_up:on_give_up",
    "lifecycle": "core.flows.lifecycle:on_lifecycle",
    "catch_up": "core.flows.catch_up:on_catch_up",
    "tidy": "core.flows.chores:on_tidy",
    "activity": "core.flows.automations.events:on_activity",
    "pushed": "core.flows.automations.events:on_pushed",
    "automation": "core.flows.automations.runs:on_automation",
    "ci_ended": "core.flows.automations.ci_comment:on_ci_ended",
    "clock": "core.flows.automations.schedules:on_clock",
    "survey": "core.flows.automations.schedules:on_survey",
    "schedule": "core.flows.automations.schedules:on_schedule",
    "learn": "core.learning.reading:on_learn",
}

# Those that recur, and the seconds between them.
PERIODS = {"catch_up": 300, "tidy": 600, "clock": 600}
