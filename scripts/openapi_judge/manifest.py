"""The resources of a generated provider, as far as a configuration and a mock need to know them."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from document import pattern_of


@dataclass
class Block:
    keyword: str = ""
    name: str = ""
    keys: dict[str, str] = field(default_factory=dict)
    blocks: list[Block] = field(default_factory=list)

    def inner(self, keyword: str) -> list[Block]:
        return [block for block in self.blocks if block.keyword == keyword]

    def text(self, key: str, default: str = "") -> str:
        return self.keys.get(key, default).strip('"')

    def is_settable(self) -> bool:
        return "computed" not in self.keys or "optional" in self.keys

    def is_required(self) -> bool:
        return not {"optional", "computed", "default", "server_default"} & self.keys.keys()


def parse(path: Path) -> Block:
    """Reads a generated file, whose layout is regular."""
    text = re.sub(r"<<-EOT\n.*?\n *EOT\n", '""\n', path.read_text(), flags=re.DOTALL)
    text = re.sub(
        r"= \[\n(.*?)\n *\]\n", lambda m: f"= [{' '.join(m[1].split())}]\n", text, flags=re.DOTALL
    )
    opened = [Block()]
    for line in map(str.strip, text.split("\n")):
        if start := re.fullmatch(r'(\w+)(?: "([^"]*)")? \{(?:\}| (\w+) = (.*) \})?', line):
            block = Block(start[1], start[2] or "", {start[3]: start[4]} if start[3] else {})
            opened[-1].blocks.append(block)
            opened += [block] if line.endswith("{") else []
        elif line == "}":
            opened.pop()
        elif key := re.fullmatch(r"(\w+) *= (.*)", line):
            opened[-1].keys[key[1]] = key[2]
    return opened[0]


def squash(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


def configure(holder: Block, sent: dict[str, Any]) -> dict[str, Any]:
    """The arguments that make `holder` send the members of `sent`, as far as it has them."""
    arguments = {}
    for attribute in filter(Block.is_settable, holder.inner("attribute")):
        wanted = attribute.text("field")
        spelled = (
            n for n in sent if n == wanted or not wanted and squash(n) == squash(attribute.name)
        )
        if (name := next(spelled, None)) is None:
            continue
        value = sent[name]
        if attribute.text("custom_type") == "json":
            value = json.dumps(value)
        elif attribute.text("nesting") == "single" and isinstance(value, dict):
            value = configure(attribute, value)
        elif "nesting" in attribute.keys and isinstance(value, list):
            value = [configure(attribute, item) for item in value if isinstance(item, dict)]
        arguments[attribute.name] = value
    return arguments


class Resource:
    def __init__(self, file: Path) -> None:
        (self.block,) = parse(file).inner("resource")
        self.name = self.block.name
        self.has_check = "# check:" in file.read_text().split('\ndata "')[0].split('\nlist "')[0]
        self.path = pattern_of(self.block.text("path"))
        (create,) = self.block.inner("create") or [Block()]
        self.create_method = create.text("method", "POST")
        usual = self.path.rpartition("/")[0] if self.create_method == "POST" else self.path
        self.create_path = pattern_of(create.text("path", usual))
        self.paths = {self.path, self.create_path}
        self.paths |= {pattern_of(b.text("path")) for b in self.block.blocks if "path" in b.keys}
        self.templates = [b.text("path") for b in (self.block, create) if "path" in b.keys]

    def updatable(self) -> list[Block]:
        """The attributes that an update sends, for each of its requests."""
        in_urls = " ".join([*self.templates, *(b.text("query") for b in self.block.blocks)])
        free = [
            attribute
            for attribute in filter(Block.is_settable, self.block.inner("attribute"))
            if "replace" not in attribute.keys
            and attribute.text("field") != "null"
            and not re.search(rf"self\.{attribute.name}\b(?!\.)", in_urls)
        ]
        updates = [b for b in self.block.inner("update") or [Block()] if b.text("method") != "null"]
        return [
            a
            for a in free
            if any(f'"{a.name}"' in b.keys.get("only", f'"{a.name}"') for b in updates)
        ]
