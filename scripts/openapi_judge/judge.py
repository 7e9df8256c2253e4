"""Takes each resource of a generated provider through create, update and delete against a mock.

Usage: judge.py TERRASHIM ENGINE DOCUMENT PROVIDER. It prints, as JSON, each type's faults: what
openapi-core has against its requests, or that it was not both created and deleted. The engine's
errors stand beside them, since this mock is too simple to answer every update as its API would.
"""

from __future__ import annotations

import copy
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

from document import SCALARS, Document, Request, as_id, pattern_of

from manifest import Block, Resource, configure, squash

# The types of the optional members to send, from most to fewest. With "inner", at every depth.
SAMPLED = [(*SCALARS, "array", "object"), SCALARS, (*SCALARS, "inner"), ()]
HANDLES = ("id", "name", "slug", "key", "login", "value")
JSON_TYPES = {str: "string", bool: "boolean", int: "integer", dict: "object", list: "array"}


class Subject:
    """One object of a type, in the configuration and at the mock."""

    def __init__(self, resource: Resource, document: Document) -> None:
        self.resource, self.document = resource, document
        self.exists = False
        self.faults: list[str] = []
        self.errors: list[str] = []
        self.methods: list[str] = []
        self.path = document.by_pattern.get(resource.create_path, "")
        self.sent = self.unwrapped(self.valid_body())
        self.arguments = configure(resource.block, self.sent)
        for attribute in filter(Block.is_required, resource.block.inner("attribute")):
            if attribute.name not in self.arguments:
                self.arguments[attribute.name] = self.parameter(attribute)
        self.known = {squash(name): v for name, v in {**self.arguments, **self.sent}.items()}

        for name in re.findall(r"self\.(\w+)\}", resource.block.text("path")):
            # An ID that the mock makes up must suit the path in which it will stand.
            value = self.parameter(Block("attribute", name, {"type": "string"}))
            if squash(name) not in self.known and value not in ("7", "sample"):
                self.known[squash(name)] = value

    def valid_body(self) -> Any:
        """The fullest sample of a create's body that the validator takes, or else the smallest."""
        method = self.resource.create_method
        operation = self.document.operation(self.path, method) or {}
        schema = self.document.content(operation.get("requestBody"))
        offers = self.document.follow(operation.get("requestBody", {})).get("content", {})
        media_type = next((name for name in offers if "json" in name), None)
        target = re.sub(r"\{.*?\}", "1", self.path)
        for optional in SAMPLED if media_type else []:
            for variant in range(3):
                body = self.document.sample(schema, variant, optional)
                request = Request(
                    method, target, {"content-type": str(media_type)}, json.dumps(body).encode()
                )
                if not self.document.faults(self.path, request, only_body=True):
                    return body
        return self.document.sample(schema, 0, () if media_type else SCALARS)

    def unwrapped(self, body: Any) -> dict[str, Any]:
        body = body[0] if isinstance(body, list) and body else body
        if not isinstance(body, dict):
            return {}
        inner = [
            self.unwrapped(value) for value in body.values() if isinstance(value, (dict, list))
        ]
        return max([body, *inner], key=lambda sent: len(configure(self.resource.block, sent)))

    def parameter(self, attribute: Block) -> Any:
        """A value for an attribute that stands in a URL or a header."""
        schemas = []
        for template in self.resource.templates:
            path = self.document.by_pattern.get(pattern_of(template), "")
            names = dict(
                zip(re.findall(r"self\.([\w.]+)", template), re.findall(r"\{(.*?)\}", path))
            )
            wanted = squash(names.get(attribute.name, attribute.name))
            for place, method in [
                (path, "GET"),
                (path, "DELETE"),
                (self.path, self.resource.create_method),
            ]:
                found = self.document.parameters(place, method)
                schemas += [p.get("schema", {}) for p in found if squash(p["name"]) == wanted]
        plain = {"string": "string", "bool": "boolean"}.get(attribute.text("type"), "integer")
        value = self.document.sample({"allOf": schemas} if schemas else {"type": plain})
        return as_id(attribute.name, value[0] if isinstance(value, list) else value)

    def change(self) -> None:
        """Changes the first free text, number or flag, at any depth, that each update can send."""

        def changed(attribute: Block, value: Any) -> Any:
            limits = {"one_of", "pattern", "max", "max_length", "custom_type", "replace"}
            if limits & attribute.keys.keys():
                return None
            if isinstance(value, dict):
                inner = (
                    (a.name, changed(a, value.get(a.name))) for a in attribute.inner("attribute")
                )
                return next(({**value, name: new} for name, new in inner if new is not None), None)
            return (
                "sampled"
                if value == "sample"
                else 8
                if value == 7
                else False
                if value is True
                else None
            )

        self.arguments = copy.deepcopy(self.arguments)
        seen = set()
        for attribute in self.resource.updatable():
            updates = self.resource.block.inner("update")
            owner = next(
                (i for i, b in enumerate(updates) if f'"{attribute.name}"' in b.text("only")), 0
            )
            new = changed(attribute, self.arguments.get(attribute.name))
            if new is not None and owner not in seen:
                seen.add(owner)
                self.arguments[attribute.name] = new

    def learn(self, request: Request) -> None:
        """Keeps what `request` sets, so that answers repeat it."""
        try:
            body = json.loads(request.body)
        except ValueError:
            body = {
                name: value
                for name, value in self.arguments.items()
                if type(value) is type(self.known.get(squash(name)))
            }
        steps = body.get("patch", body) if isinstance(body, dict) else body
        if request.method == "PATCH" and isinstance(steps, list):
            body = {step["path"][1:]: step.get("value") for step in steps if "path" in step}
        self.known.update((squash(name), value) for name, value in self.unwrapped(body).items())

    def answer(self, schema: Any, depth: int = 0) -> Any:
        """What an API might answer under `schema`: the object, perhaps in a list or an envelope."""
        flat = self.document.flat(schema)
        if flat["type"] == "array":
            return [self.answer(flat.get("items", {}), depth + 1)] if self.exists else []
        members = {n: self.document.flat(p) for n, p in flat.get("properties", {}).items()}
        if not members:
            return (
                {**self.sent, "id": "sample"}
                if flat["type"] == "object" or not schema
                else self.document.sample(flat)
            )
        results = " ".join(
            b.text("result") for b in [self.resource.block, *self.resource.block.blocks]
        )
        wrappers = [n for n in members if re.search(rf'body(\.|\["){re.escape(n)}\b', results)]
        if depth == 0 and any(
            members[name]["type"] not in SCALARS or len(members) < 6 for name in wrappers
        ):
            return {name: self.answer(members[name], 1) for name in wrappers}
        answer = {}
        for name, inner in members.items():
            known = self.known.get(squash(name))
            if JSON_TYPES.get(type(known)) == inner["type"].replace("number", "integer"):
                answer[name] = known
            elif inner["type"] == "object" and isinstance(known, (str, int)):
                # What was sent as a name or an ID is answered as the object that has it.
                whole = self.document.sample(inner, 0, SCALARS)
                answer[name] = {
                    n: known if type(v) is type(known) and n in HANDLES else v
                    for n, v in whole.items()
                }
            elif inner["type"] in SCALARS and not inner.get("writeOnly"):
                answer[name] = as_id(name, self.document.sample(inner))
                self.known.setdefault(squash(name), answer[name])
            elif name in flat.get("required", []):
                answer[name] = self.document.sample(inner)
        return answer


class Mock:
    def __init__(self, document: Document, subjects: list[Subject]) -> None:
        self.document, self.subjects = document, subjects
        self.phase = "create"
        self.verdicts: dict[tuple[str, str, bytes], list[str]] = {}

    def respond(self, request: Request) -> tuple[int, Any]:
        path = self.document.route(request)
        if path is None:
            literal = re.compile(r"\\\{\\\}")
            for subject in self.subjects if request.method != "GET" else []:
                patterns = (literal.sub("[^/]+", re.escape(p)) for p in subject.resource.paths)
                if any(re.fullmatch(p, request.target.split("?")[0].rstrip("/")) for p in patterns):
                    subject.faults.append(f"the document has no {request.method} {request.target}")
            return 405, {}
        pattern = pattern_of(path)
        users = [s for s in self.subjects if pattern in s.resource.paths]
        users = [s for s in users if s.resource.path == pattern] or users
        if not users:
            return 200, {}
        key = (request.method, request.target, request.body)
        if key not in self.verdicts:
            self.verdicts[key] = self.document.faults(path, request)
        for subject in users:
            subject.faults += [f"{request.method} {path}: {fault}" for fault in self.verdicts[key]]
            if request.method != "GET":
                subject.methods.append(self.phase)
                subject.exists = request.method != "DELETE"
                subject.learn(request)
        subject = users[0]
        if request.method == "GET" and pattern == subject.resource.path and not subject.exists:
            return 404, {}
        responses = self.document.operation(path, request.method).get("responses", {})
        status = min((s for s in responses if s.startswith("2")), default="default")
        schema = self.document.content(responses.get(status))
        return 200, subject.answer(schema) if schema or request.method == "GET" else None


def serve(mock: Mock, prefix: str) -> HTTPServer:
    class Handler(BaseHTTPRequestHandler):
        def respond(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            headers = {name.lower(): value for name, value in self.headers.items()}
            status, answer = mock.respond(
                Request(self.command, self.path[len(prefix) :], headers, body)
            )
            text = b"" if answer is None else json.dumps(answer).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(text)))
            if answer is None and self.command == "POST":
                self.send_header("Location", self.path.split("?")[0].rstrip("/") + "/7")
            self.end_headers()
            self.wfile.write(text)

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond

        def log_message(self, *_: Any) -> None:
            pass

    server = type("Server", (HTTPServer,), {"request_queue_size": 64})(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server  # type: ignore[no-any-return]


def apply(
    command: list[str], folder: Path, head: Any, everyone: list[Subject], subjects: list[Subject]
) -> list[Subject]:
    """Makes the state hold `subjects`, and gives those that the engine refused before it began."""
    resources = {s.resource.name: {"a": s.arguments} for s in subjects}
    text = json.dumps({**head, **({"resource": resources} if resources else {})}, indent=1)
    (folder / "main.tf.json").write_text(text.replace("${", "$${").replace("%{", "%%{"))
    env = dict(os.environ, CHECKPOINT_DISABLE="1", TF_CLI_CONFIG_FILE=str(folder / "engine.tfrc"))
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=False)
    events = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
    failed = []
    for error in (e["diagnostic"] for e in events if e["@level"] == "error"):
        place = error.get("address") or (error.get("snippet") or {}).get("context") or ""
        words = re.findall(r"\w+", f"{place} {error['summary']}")
        for subject in (s for s in everyone if s.resource.name in words):
            subject.errors.append(f"{error['summary']}: {error.get('detail', '')}"[:400])
            failed.append(subject)
    has_begun = any(e["type"] == "apply_start" for e in events)
    if done.returncode and not failed:
        sys.exit(f"the engine failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return [] if has_begun else failed


def main() -> None:
    terrashim, engine, document_path, provider = sys.argv[1:]
    random.seed(1)
    document = Document(Path(document_path).resolve())
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(provider, Path(scratch) / "provider"))
        (folder / "main.tf").unlink()
        (folder / "engine.tfrc").touch()
        files = [
            f for f in sorted(folder.glob("*.provider.hcl")) if f.name != "skipped.provider.hcl"
        ]
        everyone = [Subject(Resource(file), document) for file in files]
        quick = [f'resource "{s.resource.name}" {{ appears_within = "0s" }}\n' for s in everyone]
        (folder / "override.hcl").write_text("".join(quick))

        declared = (folder / "provider.hcl").read_text()
        (source,) = re.findall(r'^  source *= "(.*)"', declared, re.MULTILINE)
        name = source.rpartition("/")[2]
        mock = Mock(document, everyone)
        server = serve(mock, "".join(re.findall(r'"\$\{provider\.url\}(.*)"', declared)))
        # Every address that the provider knows is the mock's.
        url = f"http://127.0.0.1:{server.server_port}"
        settings = {key: url for key in ("url", "token_url") if f'attribute "{key}"' in declared}
        head = {
            "terraform": {"required_providers": {name: {"source": source}}},
            "provider": {name: settings},
        }
        command = [
            terrashim,
            "run",
            "--",
            engine,
            "apply",
            "-auto-approve",
            "-json",
            "-refresh=false",
        ]

        live = list(everyone)
        while refused := apply(command, folder, head, everyone, live):
            live = [s for s in live if s not in refused]
        mock.phase, live = "update", [s for s in live if "create" in s.methods]
        first = {s: s.arguments for s in live}
        for subject in live:
            subject.change()
        for _ in range(3):
            if not (refused := apply(command, folder, head, everyone, live)):
                break
            for subject in refused:
                subject.arguments = first[subject]
        mock.phase = "delete"
        apply(command, folder, head, everyone, [])
        server.shutdown()
    report = {}
    for subject in everyone:
        is_through = {"create", "delete"} <= set(subject.methods)
        missed = [] if is_through else [f"it didn't get through: {subject.errors[:1]}"]
        report[subject.resource.name] = {
            "faults": list(dict.fromkeys(subject.faults + missed)),
            "errors": subject.errors,
            "is_updated": "update" in subject.methods,
            "has_check": subject.resource.has_check,
        }
    json.dump(report, sys.stdout, indent=1)


if __name__ == "__main__":
    main()
