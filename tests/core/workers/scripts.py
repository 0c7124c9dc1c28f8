"""Short ways to script the model and to read what it was sent."""

import re

from tests.harness import BOT

FINISH = ("finish", {})
LABEL = ("add_labels", {"labels": ["bug"]})
COMMENT = ("add_issue_comment", {"body": "Which version is this?"})
TRIAGE = "sort this one out for me"
SEPARATELY = "review the API and the UI changes separately"


def rates(*presets, **answers):
    """An evaluator that picks these presets."""
    given = dict.fromkeys(presets, 0.9) | answers
    return lambda state, key: given.get(key)


def answer(words):
    return [("finish", {"answer": words})]


def brief(name, **more):
    return {"name": name, "objective": "Review it.", "scope": name, "non_goals": "", "expected_output": "Faults"} | more


def spawn(*briefs, tool="run_subagents"):
    return [(tool, {"workers": [brief(each) if isinstance(each, str) else each for each in briefs]})]


def whose(messages):
    found = re.search(r'Your part of that request:\n\{"name":"([^"]+)"', messages[1]["content"])
    return found[1] if found else "lead"


def team(*briefs, specialist=lambda name, messages: f"{name} is fine"):
    """A lead that starts these specialists, and answers with what it gets back."""

    def script(messages, tools):
        if (name := whose(messages)) != "lead":
            return specialist(name, messages)
        return spawn(*briefs) if len(messages) == 2 else answer(messages[-1]["content"])

    return script


def speakers(model):
    return [whose(chat.messages) for chat in model.chats]


def prompt(chat):
    return "\n".join(message["content"] for message in chat.messages)


def published(hub):
    """All that the app has written to GitHub."""
    return "\n".join(str(call.body) for call in hub.writes if call.actor == BOT)
