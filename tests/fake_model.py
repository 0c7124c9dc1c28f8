"""A scripted model on loopback. It speaks OpenAI's chat completions and responses, Anthropic's messages and System One.

    script = [[("add_labels", {"labels": ["bug"]})], "Done."]
    with FakeModel(script, judge=lambda state, key: {"intent": 0.9, "issue-triage": 0.8}.get(key)) as model:
        settings = load_settings(model.env())  # add model.evaluator_env() to be judged over System One
        ...
        assert "add_labels" in model.chats[0].tools

A turn is text, a list of (tool, arguments), an `Unfinished` or a `Failure`. In such a list, text goes along with the
calls.
`script` is a list of turns, taken in order, or a function
`(messages, tool_names) -> turn`. Whatever the protocol, messages are dicts with a `role` (system, user, assistant or
tool) and a string as `content`. A list that has run out answers 400.

`judge(state, key)` answers an evaluator's questions, over System One and for the chat evaluator alike, and never
takes a turn. The keys are `risk`, `intent`, `wants_answer` and the presets' names. It returns a number, which is sent
even if it is out of range; None, for the answer in `DEFAULTS`, or else 0; `MISSING`; a `Failure`; an `Unfinished`; or,
for `risk`, the three levels' probabilities, of which the chat evaluator gets the mean. The chat evaluator is answered
by a tool call, or in JSON text if it offers no tool or `judge_text` is set, which is a format such as "```json %s```".

`check_words(text)` gives the verdict on what a reviewer wrote outside its review. It takes no turn either, and by
default the words hold.

These attributes can be changed at any time: `script`, `judge`, `check_words`, `delay` and `judge_delay` (seconds before
answering), `failure` (answers every request), `usage` (False: report no tokens) and `thinking` (the tokens that a chat
model thinks before each answer; a request that leaves no room for them is cut off).
"""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

DEFAULTS = {"risk": 0.0, "intent": 1.0, "wants_answer": 1.0}
MISSING = object()
EVALUATOR_TOOL = "answer_questions"
PROTOCOLS = ("completions", "responses", "messages")  # those of chat models


@dataclass
class Failure:
    """An HTTP error, or with `body` any other raw answer."""

    status: int = 500
    message: str = "The model failed."
    code: str = "error"
    headers: dict = field(default_factory=dict)
    body: bytes | None = None


@dataclass
class Unfinished:
    """A turn that stops early, because of "length", "content_filter" or "refusal"."""

    reason: str
    turn: str | list = ""


@dataclass
class Received:
    path: str
    headers: dict  # names in lower case
    raw: bytes
    body: dict
    messages: list
    tools: list  # names
    state: dict | None = None  # this and the next: for an evaluator's call
    questions: dict | None = None

    @property
    def words_to_check(self):
        return self.messages[-1]["content"].partition("The reviewer wrote:")[2] if self.tools == ["verdict"] else ""

    @property
    def max_tokens(self):
        names = ("max_tokens", "max_completion_tokens", "max_output_tokens")
        return next((self.body[name] for name in names if name in self.body), float("inf"))


class FakeModel:
    def __init__(self, script=(), judge=None, *, delay=0.0, judge_delay=0.0, failure=None, usage=True):
        self.script = script if callable(script) else list(script)
        self.judge = judge
        self.check_words = lambda text: "holds"
        self.delay = delay
        self.judge_delay = judge_delay
        self.failure = failure
        self.usage = usage
        self.thinking = 0
        self.judge_text = None
        self.requests = []
        self._lock = threading.Lock()
        self._closing = threading.Event()

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def env(self, protocol="completions"):
        """For the hosted protocols, the name is that of a model which thinks unasked."""
        if protocol == "responses":
            name = "openai:gpt-6.2-sol"
            return {"COUNTERSIGN_MODEL": name, "OPENAI_API_KEY": "k", "OPENAI_BASE_URL": f"{self.url}/v1"}
        if protocol == "messages":
            name = "anthropic:claude-opus-5-6"
            return {"COUNTERSIGN_MODEL": name, "ANTHROPIC_API_KEY": "k", "ANTHROPIC_BASE_URL": self.url}
        return {"COUNTERSIGN_MODEL": "fake-model", "COUNTERSIGN_MODEL_URL": f"{self.url}/v1"}

    def evaluator_env(self):
        return {"COUNTERSIGN_EVALUATOR_URL": self.url}

    @property
    def chats(self):
        """The requests that asked for a turn."""
        return [request for request in self.requests if request.questions is None and not request.words_to_check]

    @property
    def evaluations(self):
        return [request for request in self.requests if request.questions is not None]

    def answer(self, request):
        self.requests.append(request)
        self._closing.wait(self.delay if request.questions is None else self.judge_delay)
        turn = self.failure or self._turn(request)
        if isinstance(turn, Failure):
            return turn
        stopped = None
        if isinstance(turn, Unfinished):
            stopped = turn.reason
            turn = turn.turn
        written = min(self._thought(request) + len(json.dumps(turn)) // 4 + 1, request.max_tokens)
        tokens = (len(request.raw) // 4, written) if self.usage else (0, 0)
        protocol = _PROTOCOLS[request.path.rpartition("/")[2]]
        return {"model": request.body.get("model"), **protocol(turn, stopped, *tokens)}

    def _thought(self, request):
        return 0 if request.path.endswith("/systemone") else self.thinking

    def _turn(self, request):
        if self._thought(request) >= request.max_tokens:
            return Unfinished("length")
        if request.questions is not None:
            return self._judged(request)
        if request.words_to_check:
            return [("verdict", {"reason": "I traced it.", "verdict": self.check_words(request.words_to_check)})]
        if callable(self.script):
            return self.script(request.messages, request.tools)
        with self._lock:
            return self.script.pop(0) if self.script else Failure(400, "The script has no turn left.", "script_ended")

    def _judged(self, request):
        answers = {}
        for key, question in request.questions.items():
            value = self.judge(request.state, key) if self.judge else None
            if isinstance(value, Failure | Unfinished):
                return value
            if value is not MISSING:
                answers[key] = _typed(question, DEFAULTS.get(key, 0.0) if value is None else value)
        if request.path.endswith("/systemone"):
            return answers
        numbers = {key: answer[answer["type"]] for key, answer in answers.items()}
        if self.judge_text or not request.tools:
            return (self.judge_text or "%s") % json.dumps(numbers)
        return [(EVALUATOR_TOOL, numbers)]


def _typed(question, value):
    if question["type"] == "noul":
        return {"type": "noul", "noul": value}
    if isinstance(value, list | tuple):
        shares, value = value, sum(level * share for level, share in enumerate(value))
    else:
        near = value if isinstance(value, int | float) else 0
        shares = [max(0, 1 - abs(near - level)) for level in range(len(question["criteria"]))]
    return {
        "type": "score",
        "score": value,
        "confidence": max(shares),
        "probabilities": {str(level): share for level, share in enumerate(shares)},
        "legend": {str(level): words for level, words in enumerate(question["criteria"])},
    }


def _calls(turn):
    """Each call's id, name and arguments. Arguments given as a string go as they are, so that they can be broken."""
    calls = [] if isinstance(turn, str) else [each for each in turn if not isinstance(each, str)]
    return [(f"call_{uuid4().hex[:12]}", name, it if isinstance(it, str) else json.dumps(it)) for name, it in calls]


def _words(turn):
    return "".join(each for each in turn if isinstance(each, str))


def _completion(turn, stopped, read, written):
    calls = [{"id": id, "type": "function", "function": {"name": n, "arguments": a}} for id, n, a in _calls(turn)]
    message = {"role": "assistant", "content": _words(turn)}
    if calls:
        message |= {"content": _words(turn) or None, "tool_calls": calls}
    reason = "tool_calls" if calls else "stop"
    if stopped == "refusal":
        message["refusal"] = "I cannot help with that."
    elif stopped:
        reason = stopped
    usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    return {
        "id": f"chatcmpl-{uuid4().hex}",
        "object": "chat.completion",
        "created": 1_800_000_000,
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        **({"usage": usage} if read else {}),
    }


def _response(turn, stopped, read, written):
    calls = [{"type": "function_call", "id": id, "call_id": id, "name": n, "arguments": a} for id, n, a in _calls(turn)]
    content = [{"type": "output_text", "text": _words(turn), "annotations": []}] if _words(turn) else []
    ending = {"status": "completed"}
    if stopped == "refusal":
        content.append({"type": "refusal", "refusal": "I cannot help with that."})
    elif stopped:
        reason = "max_output_tokens" if stopped == "length" else stopped
        ending = {"status": "incomplete", "incomplete_details": {"reason": reason}}
    said = [{"type": "message", "id": "msg_1", "role": "assistant", "content": content}] if content else []
    return {
        "id": f"resp_{uuid4().hex}",
        "object": "response",
        "created_at": 1_800_000_000,
        **ending,
        "output": said + calls,
        "usage": {"input_tokens": read, "output_tokens": written, "total_tokens": read + written},
    }


def _message(turn, stopped, read, written):
    calls = [{"type": "tool_use", "id": id, "name": n, "input": json.loads(a)} for id, n, a in _calls(turn)]
    said = [{"type": "text", "text": _words(turn)}] if _words(turn) else []
    reason = "tool_use" if calls else "end_turn"
    if stopped:
        reason = "max_tokens" if stopped == "length" else "refusal"  # Anthropic's filters end a turn as a refusal too
    return {
        "id": f"msg_{uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "content": said + calls,
        "stop_reason": reason,
        "usage": {"input_tokens": read, "output_tokens": written},
    }


def _decision(answers, stopped, read, written):
    return {"answers": answers, **({"usage": {"input_tokens": read, "output_tokens": written}} if read else {})}


_PROTOCOLS = {"completions": _completion, "responses": _response, "messages": _message, "systemone": _decision}


def _text(content):
    if isinstance(content, list):
        return "\n".join(_text(part.get("text") or part.get("content")) for part in content)
    return content or ""


def _received(path, headers, raw):
    body = json.loads(raw)
    system = body.get("system") or body.get("instructions")
    messages = [{"role": "system", "content": _text(system)}] if system else []
    for item in body.get("messages") or body.get("input") or []:
        content = item.get("content") or item.get("output")
        is_result = "output" in item or (isinstance(content, list) and content[0].get("type") == "tool_result")
        role = "tool" if is_result else item.get("role", "assistant").replace("developer", "system")
        messages.append({**item, "role": role, "content": _text(content)})
    tools = [tool.get("function", tool)["name"] for tool in body.get("tools", [])]
    is_evaluation = messages and messages[-1]["content"].startswith('{"questions":')
    asked = json.loads(messages[-1]["content"]) if is_evaluation else body
    return Received(path, headers, raw, body, messages, tools, asked.get("state"), asked.get("questions"))


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        raw = self.rfile.read(int(self.headers["content-length"]))
        headers = {name.lower(): value for name, value in self.headers.items()}
        answer = self.server.model.answer(_received(self.path.partition("?")[0], headers, raw))
        status, extra, data = 200, {}, None
        if isinstance(answer, Failure):
            status, extra, data = answer.status, answer.headers, answer.body
            answer = {"type": "error", "error": {"type": answer.code, "code": answer.code, "message": answer.message}}
        data = json.dumps(answer).encode() if data is None else data
        self.send_response(status)
        for name, value in {"content-type": "application/json", "content-length": len(data), **extra}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def handle(self):
        with suppress(ConnectionError):  # a client that timed out, or was killed
            super().handle()

    def log_message(self, *_):
        pass
