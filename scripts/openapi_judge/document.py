"""An OpenAPI 3 document, values that suit its schemas, and openapi-core's verdict on a request."""

from __future__ import annotations

import importlib
import json
import re
import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

# These are installed only for this script, so mypy must not look for them.
yaml, core, testing, schema_paths, structures, rstr = map(
    importlib.import_module,
    [
        "yaml",
        "openapi_core",
        "openapi_core.testing",
        "jsonschema_path",
        "werkzeug.datastructures",
        "rstr",
    ],
)

Schema = dict[str, Any]
FORM = "application/x-www-form-urlencoded"
SCALARS = ("string", "integer", "number", "boolean")
FORMATS = {
    "date-time": "2030-01-02T03:04:05Z",
    "date": "2030-01-02",
    "uuid": "3f2b8c1e-6a4d-4e9b-9c57-1d2e3f4a5b6c",
    "email": "someone@example.invalid",
    "uri": "https://example.invalid/a",
    "url": "https://example.invalid/a",
    "hostname": "example.invalid",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "byte": "c2FtcGxl",
    "binary": "c2FtcGxl",
}


def read_file(path: Path) -> Any:
    if path.suffix == ".json":
        return json.loads(path.read_bytes())
    loader: Any = type("Loader", (yaml.CSafeLoader,), {})
    # YAML 1.1 would make dates of some strings, and bools of `on` and `NO`.
    loader.add_constructor("tag:yaml.org,2002:timestamp", loader.construct_scalar)
    loader.add_constructor("tag:yaml.org,2002:value", loader.construct_scalar)
    bools = {"true": True, "false": False}
    loader.add_constructor(
        "tag:yaml.org,2002:bool", lambda _, n: bools.get(n.value.lower(), n.value)
    )
    return json.loads(json.dumps(yaml.load(path.read_bytes(), loader)))


def bundle(root: Path) -> Any:
    """The document, with the files that it refers to under `x-files`."""
    files: dict[str, Any] = {}

    def link(reference: str, file: Path) -> str:
        name, _, pointer = reference.partition("#")
        target = (file.parent / name).resolve() if name else file
        if target == root or not target.is_file():
            return "#" + pointer
        key = re.sub(r"\W", "_", str(target.relative_to(root.parent)))
        if key not in files:
            files[key] = read_file(target)
            visit(files[key], target)
        return f"#/x-files/{key}{pointer}"

    def visit(node: Any, file: Path) -> None:
        if isinstance(node, list):
            for item in node:
                visit(item, file)
        elif isinstance(node, dict):
            for key, value in node.items():
                if key == "$ref" and isinstance(value, str):
                    node[key] = link(value, file)
                elif key == "mapping" and "propertyName" in node:
                    node[key] = {
                        k: link(v, file) if "." in v or "#" in v else v for k, v in value.items()
                    }
                else:
                    visit(value, file)

    tree = read_file(root)
    visit(tree, root)
    return {**tree, "x-files": files}


def pattern_of(path: str) -> str:
    return re.sub(r"\$?\{[^}]*\}", "{}", path).rstrip("/")


def as_id(name: str, value: Any) -> Any:
    """A document may call one ID a string here and an integer there, so an ID has only digits."""
    return "7" if value == "sample" and name.lower().endswith("id") else value


def nested(form: bytes) -> dict[str, Any]:
    """A form with names such as `a[b][]` as objects, in which a list's elements are numbered."""
    top: dict[str, Any] = {}
    for name, value in parse_qsl(form.decode(), keep_blank_values=True):
        *outer, last = name.replace("]", "").split("[")
        holder = top
        for step in outer:
            holder = holder.setdefault(step, {})
        holder[last or str(len(holder))] = value
    return top


@dataclass(frozen=True)
class Request:
    method: str
    target: str
    headers: dict[str, str]
    body: bytes


class Document:
    def __init__(self, path: Path) -> None:
        self.tree = bundle(path)
        paths = sorted(self.tree["paths"], key=lambda p: (p.count("{"), -len(p)))
        self.by_pattern = {pattern_of(p): p for p in paths}
        self.matchers = [
            (re.compile(re.sub(r"\\\{.*?\\\}", "[^/]+", re.escape(p))), p) for p in paths
        ]

        self.show_read_only(self.tree)

    def show_read_only(self, node: Any) -> None:
        """No request needs a read-only property, but the validator sees none behind a `$ref`."""
        if isinstance(node, dict) and isinstance(node.get("properties"), dict):
            for inner in node["properties"].values():
                if (
                    isinstance(inner, dict)
                    and isinstance(inner.get("$ref"), str)
                    and self.follow(inner).get("readOnly")
                ):
                    inner["readOnly"] = True
        for child in (
            node.values() if isinstance(node, dict) else node if isinstance(node, list) else []
        ):
            self.show_read_only(child)

    def follow(self, node: Any) -> Any:
        while isinstance(node, dict) and "$ref" in node:
            target = self.tree
            for step in unquote(node["$ref"]).split("/")[1:]:
                step = step.replace("~1", "/").replace("~0", "~")
                target = target[int(step)] if isinstance(target, list) else target.get(step, {})
            node = {**target, **{key: value for key, value in node.items() if key != "$ref"}}
        return node

    def route(self, request: Request) -> str | None:
        path = urlsplit(request.target).path
        fitting = (p for matcher, p in self.matchers if matcher.fullmatch(path))
        return next((p for p in fitting if self.operation(p, request.method) is not None), None)

    def operation(self, path: str, method: str) -> Any:
        return self.follow(self.follow(self.tree["paths"].get(path, {})).get(method.lower()))

    def parameters(self, path: str, method: str) -> list[Any]:
        holders = [
            self.operation(path, method) or {},
            self.follow(self.tree["paths"].get(path, {})),
        ]
        return [self.follow(each) for holder in holders for each in holder.get("parameters", [])]

    def content(self, holder: Any) -> Schema:
        """The schema of a request's body or of a response."""
        offers = self.follow(holder or {}).get("content") or {}
        best = min(offers, key=lambda name: "json" not in name, default=None)
        return dict((offers.get(best) or {}).get("schema", {}))

    def flat(self, schema: Any, variant: int = 0, depth: int = 0) -> Schema:
        """One level of `schema`, with its `allOf` merged and one variant of each union chosen."""
        schema = self.follow(schema)
        if not isinstance(schema, dict) or depth > 8:
            return {"type": "object", "is_weak": True}
        flat = {k: v for k, v in schema.items() if k not in ("allOf", "oneOf", "anyOf")}
        parts = list(schema.get("allOf", []))
        for union in filter(None, (schema.get("oneOf"), schema.get("anyOf"))):
            union = [each for each in union if each.get("type") != "null"] or union
            parts.append(chosen := union[variant % len(union)])
            discriminator = schema.get("discriminator", {})
            tags = [
                k for k, v in discriminator.get("mapping", {}).items() if v == chosen.get("$ref")
            ]
            if tags:
                name = discriminator["propertyName"]
                parts.insert(0, {"required": [name], "properties": {name: {"enum": tags}}})
        for part in (self.flat(each, variant, depth + 1) for each in parts):
            properties = dict(flat.get("properties", {}))
            for name, inner in part.get("properties", {}).items():
                properties[name] = (
                    {"allOf": [properties[name], inner]} if name in properties else inner
                )
            required = [*flat.get("required", []), *part.get("required", [])]
            # A type that a union or nothing chose gives way to one that is stated.
            is_firmer = "type" not in flat or flat.get("is_weak") and not part["is_weak"]
            firm = {k: part[k] for k in ("type", "items", "is_weak") if k in part and is_firmer}
            flat = {
                **part,
                "is_weak": False,
                **flat,
                **firm,
                "properties": properties,
                "required": required,
            }
        types = flat.get("type")
        types = [each for each in (types if isinstance(types, list) else [types]) if each != "null"]
        implied = "object" if flat.get("properties") else "array" if "items" in flat else "string"
        is_union = "oneOf" in schema or "anyOf" in schema
        flat["is_weak"] = is_union or flat.get("is_weak", not any(types))
        return {**flat, "type": (types or [None])[0] or implied}

    def sample(
        self, schema: Any, variant: int = 0, optional: tuple[str, ...] = (), depth: int = 0
    ) -> Any:
        """A value for `schema`, with the optional members whose types are in `optional`."""
        schema = self.flat(schema, variant)
        choices = [
            each for each in schema.get("enum", [schema.get("const")]) if each not in (None, "")
        ]
        if choices:
            return choices[0]
        if schema["type"] == "object":
            members = {n: self.flat(p, variant) for n, p in schema.get("properties", {}).items()}
            # An envelope's only member is sampled as the body itself would be.
            is_envelope = len(members) == 1 or "data" in members
            inside = optional if is_envelope or "inner" in optional else ()
            return {
                name: as_id(name, self.sample(inner, variant, inside, depth + 1))
                for name, inner in members.items()
                if depth < 8
                and not inner.get("readOnly")
                and (name in schema.get("required", []) or inner["type"] in optional)
            }
        if schema["type"] == "array":
            item = self.sample(
                schema.get("items", {}), variant, () if depth else optional, depth + 1
            )
            return [item] * max(schema.get("minItems", 1), 1) if depth < 8 else []
        if schema["type"] == "boolean":
            return True
        if schema["type"] in ("integer", "number"):
            least = schema.get("minimum", 0) + (1 if schema.get("exclusiveMinimum") else 0)
            number = min(max(least, 7), schema.get("maximum", max(least, 7)))
            return schema.get("example", number) if "multipleOf" in schema else number
        return self.text(schema)

    def text(self, schema: Schema) -> str:
        least, most = schema.get("minLength", 0), schema.get("maxLength", 1 << 20)
        plain = FORMATS.get(schema.get("format", ""), "sample".ljust(least, "a")[:most])
        if "pattern" not in schema:
            return plain
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                drawn = (rstr.xeger(schema["pattern"]) for _ in range(30))
                for text in (
                    each
                    for some in ([plain, str(schema.get("example", ""))], drawn)
                    for each in some
                ):
                    is_plain = text.isprintable() and text.isascii()
                    if (
                        is_plain
                        and max(least, 1) <= len(text) <= most
                        and re.search(schema["pattern"], text)
                    ):
                        return str(text)
            except re.error:
                pass
        return plain

    def typed(self, value: Any, schema: Any) -> Any:
        """What `nested` gives, with the lists, numbers and flags that `schema` has."""
        flat = self.flat(schema)
        if not isinstance(value, dict):
            is_literal = re.fullmatch(r"true|false|-?[0-9.]+", value)
            is_text = all(self.flat(schema, variant)["type"] == "string" for variant in range(3))
            return json.loads(value) if is_literal and not is_text else value
        if flat.get("type") == "array":
            return [self.typed(item, flat.get("items")) for item in value.values()]
        return {n: self.typed(v, flat.get("properties", {}).get(n, {})) for n, v in value.items()}

    def faults(self, path: str, request: Request, only_body: bool = False) -> list[str]:
        """What openapi-core has against `request`, which went to the document's `path`."""
        operation = {**self.operation(path, request.method), "security": []}
        operation.pop("servers", None)
        own = {(p["in"], p["name"]): p for p in reversed(self.parameters(path, request.method))}
        # The validator takes readOnly to hold for parameters too, and can't read a deepObject.
        operation["parameters"] = [
            {**p, "schema": {**self.flat(p["schema"]), "readOnly": False}}
            if self.flat(p.get("schema")).get("readOnly")
            else p
            for p in own.values()
            if p.get("required") or p.get("style") != "deepObject"
        ]
        form = self.follow(operation.get("requestBody", {})).get("content", {}).get(FORM, {})
        if request.body and any(
            e.get("style") == "deepObject" for e in form.get("encoding", {}).values()
        ):
            operation["requestBody"] = {"content": {"application/json": {"schema": form["schema"]}}}
            body = json.dumps(self.typed(nested(request.body), form["schema"])).encode()
            request = replace(
                request, headers={**request.headers, "content-type": "application/json"}, body=body
            )
        item = {request.method.lower(): operation}
        # With only this path, the validator needs no time to find it.
        tree = {**self.tree, "servers": [{"url": "http://mock"}], "paths": {path: item}}
        version = "V31" if tree["openapi"].startswith("3.1") else "V30"
        validators = importlib.import_module("openapi_core.validation.request.validators")
        kind = getattr(validators, f"{version}Request{'Body' if only_body else ''}Validator")
        target = urlsplit(request.target)
        sent = testing.MockRequest(
            "http://mock",
            request.method,
            target.path,
            args=structures.MultiDict(parse_qsl(target.query)),
            headers=request.headers,
            data=request.body or None,
            content_type=request.headers.get("content-type", "application/json"),
        )
        try:
            errors = list(kind(schema_paths.SchemaPath.from_dict(tree)).iter_errors(sent))
        except Exception as error:  # It fails on some documents, and then nothing is shown valid.
            return [f"the validator failed: {error!r}"[:300]]
        causes = [error.__cause__ or error for error in errors]
        inner = [each for cause in causes for each in getattr(cause, "schema_errors", [cause])]
        return [str(getattr(error, "message", error))[-300:] for error in inner]
