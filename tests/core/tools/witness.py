"""A loopback server in front of the sandbox, which holds every request and answer to GitHub's own descriptions.

What the sandbox does not serve, a test scripts from the description's examples. Where the descriptions are not
installed, requests pass through unchecked, and a test that needs an example is skipped.
"""

import json
import re
from copy import deepcopy
from functools import cache

import graphql
import httpx
from jsonschema import Draft4Validator, validators
from werkzeug import Request, Response

from sandbox.server import Server
from tests import specs

SPANNING = ("path", "ref", "branch", "basehead", "tag", "tree_sha")  # parameters that may hold a slash


@cache
def openapi():
    return json.loads(specs.read("openapi/generated/api.github.com.json"))


@cache
def graphql_schema():
    return graphql.build_schema(specs.read("graphql-schema/schema.graphql"), assume_valid=True)


@cache
def templates():
    def pattern(template):
        return re.sub(r"\{(\w+)\}", lambda slot: ".+" if slot[1] in SPANNING else "[^/]+", template)

    by_literal_length = sorted(openapi()["paths"], key=lambda path: -len(re.sub(r"\{\w+\}", "", path)))
    return [(re.compile(pattern(template)), template) for template in by_literal_length]


def operation(method, path):
    path = re.sub(r"^(/repos/[^/]+/[^/]+/contents)$", r"\1/.", path)
    for pattern, template in templates():
        if pattern.fullmatch(path) and method.lower() in openapi()["paths"][template]:
            return openapi()["paths"][template][method.lower()]
    raise AssertionError(f"GitHub has no {method} {path}")


def resolved(node):
    while "$ref" in node:
        _, _, kind, name = node["$ref"].split("/")
        node = openapi()["components"][kind][name]
    return node


def _or_null(check):
    return lambda validator, value, instance, schema: (
        () if instance is None and schema.get("nullable") else check(validator, value, instance, schema)
    )


# OpenAPI 3.0 adds `nullable` to JSON Schema, and GitHub writes `oneOf` for choices that overlap.
_CHECKS = Draft4Validator.VALIDATORS | {
    "oneOf": Draft4Validator.VALIDATORS["anyOf"],
    "$ref": lambda validator, ref, instance, schema: validator.descend(instance, resolved({"$ref": ref})),
}
Validator = validators.extend(Draft4Validator, {name: _or_null(check) for name, check in _CHECKS.items()})


def conform(value, schema):
    faults = [f"{fault.json_path}: {fault.message[:150]}" for fault in Validator(schema).iter_errors(value)]
    assert not faults, faults[:5]


def check_request(found, query, body):
    parameters = {each["name"]: each for each in map(resolved, found.get("parameters", [])) if each["in"] == "query"}
    assert {name for name, each in parameters.items() if each.get("required")} <= query.keys() <= parameters.keys()
    for name, value in query.items():
        schema = resolved(parameters[name]["schema"])
        conform(json.loads(value) if schema.get("type") in ("integer", "boolean") else value, schema)
    if body is None:
        assert not found.get("requestBody", {}).get("required")
        return
    schema = resolved(found["requestBody"]["content"]["application/json"]["schema"])
    conform(body, schema)
    choices = [schema, *schema.get("oneOf", []), *schema.get("anyOf", [])]
    assert body.keys() <= {name for choice in choices for name in choice.get("properties", {})}


def example(found):
    """The description's first example of a success, and its status."""
    status = next(status for status in found["responses"] if status < "300")
    content = resolved(found["responses"][status]).get("content", {}).get("application/json", {})
    examples = [resolved(each)["value"] for each in content.get("examples", {}).values()]
    return int(status), deepcopy(examples[0]) if examples else None


def merged(value, changes):
    if isinstance(value, list) and isinstance(changes, dict):
        return [merged(each, changes) for each in value]
    if isinstance(value, dict) and isinstance(changes, dict):
        return value | {key: merged(value.get(key), each) for key, each in changes.items()}
    return changes


class Witness:
    def __init__(self, hub):
        self.hub, self.faults, self.calls, self.scripts = hub, [], [], {}
        self.upstream = httpx.Client(base_url=hub.url, trust_env=False, verify=False)
        self.server = Server(0, self.respond)
        self.server.thread.start()
        self.url = f"http://127.0.0.1:{self.server.server_address[1]}"

    def script(self, line, changes=None, status=None, headers=None):
        """Answer `METHOD path` with GitHub's example, changed as given. For GraphQL, `line` is a field's name."""
        if status != "amend":
            specs.require()
        self.scripts[line.replace(" ~", " /repos/acme/widgets")] = (changes, status, headers)

    def amend(self, line, changes):
        """Change the sandbox's own answer."""
        self.script(line, changes, "amend")

    @property
    def writes(self):
        return [c for c in self.calls if c[0] != "GET" and not (c[2] or {}).get("query", "").startswith("query")]

    def respond(self, environ):
        request, path = Request(environ), environ["PATH_INFO"]
        body = request.get_json(silent=True)
        self.calls.append((request.method, path, body))
        try:
            return self.graphql(request, body) if path == "/graphql" else self.rest(request, path, body)
        except Exception as fault:
            self.faults.append(f"{request.method} {path}: {fault!r}"[:1500])
            return Response("{}", 400)

    def forward(self, request, path, body):
        headers = {name: request.headers[name] for name in ("Authorization", "Accept", "X-GitHub-Api-Version")}
        query = request.query_string.decode()
        return self.upstream.request(request.method, f"{path}?{query}", headers=headers, json=body)

    def rest(self, request, path, body):
        found = operation(request.method, path) if specs.INSTALLED else None
        if found:
            check_request(found, request.args.to_dict(), body)
        changes, status, headers = self.scripts.get(f"{request.method} {path}", (None, "amend", None))
        if status == "amend":
            answer = self.forward(request, path, body)
            if "raw" in request.headers["Accept"] and answer.is_success:  # a file's own bytes have no schema
                return Response(answer.content)
            status, value = answer.status_code, answer.json() if answer.content else None
            headers = {
                name: answer.headers[name] for name in ("link", "location", "retry-after") if name in answer.headers
            }
        else:
            status, value = (status, {"message": "No"}) if status and status >= 400 else example(found)
        value = value if changes is None else merged(value, changes)
        if found and status < 300:
            content = resolved(found["responses"][str(status)]).get("content", {})
            if value is not None:
                conform(value, content["application/json"]["schema"])
        return Response("" if value is None else json.dumps(value), status, headers)

    def graphql(self, request, body):
        document = graphql.parse(body["query"])
        if specs.INSTALLED:
            assert not graphql.validate(graphql_schema(), document)
        scripted = [script[0] for name, script in self.scripts.items() if f"{name}(" in body["query"]]
        answer = {"data": scripted[0]} if scripted else self.forward(request, "/graphql", body).json()
        if answer.get("errors"):
            return Response(json.dumps(answer))
        if not specs.INSTALLED:
            return Response(json.dumps({"data": answer["data"]}))

        def kind(value, info, abstract):
            return value.get("__typename") or re.search(r"\.\.\. on (\w+)", body["query"])[1]

        # Running the query over the data keeps only what was asked for, and checks variables and results for type.
        schema = graphql_schema()
        result = graphql.execute_sync(schema, document, answer["data"], None, body["variables"], type_resolver=kind)
        assert not result.errors, result.errors
        return Response(json.dumps({"data": result.data}))
