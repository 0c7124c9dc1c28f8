"""Serves the script on loopback, as a chat-completions server and as a System One evaluator."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any
from uuid import uuid4

from werkzeug import Request, Response

from sandbox.server import Server
from webapp.demo import script
from webapp.demo.project import Project

NAME = "scripted"
# How the app's first message to a model ends. A specialist's has its brief after the request.
_REQUEST = re.compile(
    r".*^Request from [^\n]*?(?: #(?P<number>\d+))?:\n(?P<words>.*?)(?:\n\nYour part of that request:\n(?P<brief>.*))?",
    re.DOTALL | re.MULTILINE,
)


@contextmanager
def scripted_model(project: Project) -> Iterator[dict[str, str]]:
    """Gives the variables that lead the app to it."""
    server = Server(0, partial(_respond, project))
    server.thread.start()
    url = f"http://127.0.0.1:{server.server_address[1]}"
    try:
        yield {
            "COUNTERSIGN_MODEL": NAME,
            "COUNTERSIGN_MODEL_URL": f"{url}/v1",
            "COUNTERSIGN_EVALUATOR_MODEL": NAME,
            "COUNTERSIGN_EVALUATOR_URL": url,
        }
    finally:
        server.stop()


def _respond(project: Project, environ: dict[str, Any]) -> Response:
    request = Request(environ)
    if request.method != "POST":
        return Response("This is the demo's scripted model.", 405)
    if request.path.endswith("/systemone"):
        answer = _evaluation(request.get_json())
    else:
        with project.hub.lock:
            answer = _completion(_turn(project, request.get_json()))
    return Response(json.dumps(answer), mimetype="application/json")


def _turn(project: Project, asked: dict[str, Any]) -> script.Turn | str:
    tools = [tool["function"]["name"] for tool in asked.get("tools", [])]
    if tools == ["verdict"]:
        return script.verdict()
    messages = asked["messages"]
    task = next(message["content"] for message in messages if message["role"] == "user")
    request = _REQUEST.fullmatch(task)
    if request is None:
        return script.NO_SCRIPT
    thread = project.repo.threads.get(int(request["number"] or 0))
    if thread and request["brief"] and "finish" not in tools:
        return script.specialist_report(project, thread, json.loads(request["brief"])["scope"])
    turns_taken = sum(message["role"] == "assistant" for message in messages)
    return script.lead_turn(project, thread, request["words"], turns_taken)


def _completion(turn: script.Turn | str) -> dict[str, Any]:
    message: dict[str, Any] = {"role": "assistant", "content": turn}
    if not isinstance(turn, str):
        calls = [
            {"id": uuid4().hex, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
            for name, arguments in turn
        ]
        message |= {"content": None, "tool_calls": calls}
    choice = {"index": 0, "message": message, "finish_reason": "stop" if isinstance(turn, str) else "tool_calls"}
    return {
        "id": uuid4().hex,
        "object": "chat.completion",
        "created": int(time.time()),
        "model": NAME,
        "choices": [choice],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},  # with none, the app would estimate
    }


def _evaluation(asked: dict[str, Any]) -> dict[str, Any]:
    state = asked["state"]
    tool = state.get("action", {}).get("tool")
    answers: dict[str, Any] = {}
    for key, question in asked["questions"].items():
        value = script.rating(key, state["request"], tool)
        answers[key] = {"type": question["type"], question["type"]: value}
        if question["type"] == "score":
            levels = range(len(question["criteria"]))
            answers[key]["probabilities"] = {str(level): float(level == value) for level in levels}
    return {"answers": answers, "usage": {"input_tokens": 1, "output_tokens": 1}}
