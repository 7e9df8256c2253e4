"""Draws a REST manifest that sets no safety key, and the configurations of one life under it."""

import json
import random

WORDS = ["red", "blue", "green", "gold", "grey", "pink"]

ATTRIBUTES = {
    "note": "type = string\noptional = true",
    "size": "type = int64\nreplace = true",
    "replicas": "type = int64",
    "retention": "type = int64\noptional = true\ncomputed = true",
    "color": "type = string\ncustom_type = case_insensitive",
    "labels": "type = map(string)",
    "members": "type = set(string)",
    "limits": "type = object({ cpu = int64, disk = optional(int64) })",
    "policy": "type = string\ncustom_type = json\nhandler_type = any",
    "password": "type = string\noptional = true\nsensitive = true\nunreadable = true",
    "login": "type = string\nsensitive = true\ncustom_type = json\nhandler_type = any",
    "rules": 'nesting = "list"\nkey = ["name"]\nattribute "name" { type = string }\n'
    'attribute "port" { type = int64 }\nattribute "token" {\ntype = string\ncomputed = true\n}',
}


class Life:
    def __init__(self, seed):
        self.seed, self.random = seed, random.Random(seed)
        draw = self.random
        self.type, self.root = f"t_l{seed}", f"/l{seed}"
        self.address = f"{self.type}.a"
        self.finds_by = draw.choice(["id", "text_id", "name", "name_and_id", "match"])
        self.is_named = self.finds_by.startswith("name")
        self.has_id = self.finds_by != "name"
        self.creates_by_put = self.is_named and draw.random() < 0.3
        self.update = draw.choice(["merge", "shallow", "put"])
        self.wraps_answers = draw.random() < 0.3
        self.wraps_bodies = self.update == "merge" and draw.random() < 0.3
        self.paging = draw.choice(["link", "counter"])
        self.attributes = [name for name in ATTRIBUTES if draw.random() < 0.5] or ["note"]
        self.hides_additions = draw.random() < 0.5
        self.creates_first = draw.random() < 0.5
        self.is_imported = draw.random() < 0.2
        self.names = 0
        self.secrets = []
        self.config = {"name": "app"}
        for name in self.attributes:
            self.config[name] = self.value(name)

    def secret(self):
        self.secrets.append(f'hush{self.seed}x{self.random.getrandbits(40):x}<&"é')
        return self.secrets[-1]

    def value(self, name):
        draw = self.random
        some = draw.sample(WORDS, draw.randint(1, 3))
        if name == "note":
            return draw.choice([None, *WORDS])
        if name == "retention":
            return draw.choice([None, None, 7, 30])
        if name in ("size", "replicas"):
            return draw.randint(1, 9)
        if name == "color":
            return some[0].title()
        if name == "labels":
            return {word: draw.choice(WORDS) for word in some[1:]}
        if name == "members":
            return some[1:]
        if name == "limits":
            return {"cpu": draw.randint(1, 9), "disk": draw.choice([None, 10, 20])}
        if name == "policy":
            return json.dumps({word: {"level": draw.randint(1, 3)} for word in some})
        if name == "password":
            return self.secret() if draw.random() < 0.6 else None
        if name == "login":
            return json.dumps({"user": "app", "pass": self.secret()})
        assert name == "rules"
        return [{"name": word, "port": draw.randint(1, 3)} for word in some]

    def change(self, taken_names):
        """Edits the configuration. A new name may be one of `taken_names`."""
        draw = self.random
        for name in draw.sample(self.attributes, min(len(self.attributes), draw.randint(1, 2))):
            self.config[name] = self.value(name)
        if draw.random() < 0.3:
            self.names += 1
            is_taken = self.is_named and draw.random() < 0.4
            self.config["name"] = draw.choice(taken_names) if is_taken else f"app-{self.names}"

    def next_page(self):
        items = "response.body.data" if self.wraps_answers else "response.body"
        if self.paging == "link":
            return "next = response.links.next"
        return f"next = length({items}) > 0 ? {{ page = page + 1 }} : null"

    def manifest(self):
        key = "name" if self.is_named else "id"
        keys = [f'path = "{self.root}/things/${{self.{key}}}"', 'appears_within = "500ms"']
        if self.has_id:
            keys.append(f"id = {'string' if self.finds_by == 'text_id' else 'int64'}")
        if self.finds_by == "match":
            path = f'path = "{self.root}/things"'
            keys.append(f"read {{\n{path}\nmatch = object.id == self.id\n{self.next_page()}\n}}")
        if self.creates_by_put:
            keys.append('create { method = "PUT" }')
        if self.update == "put":
            keys.append('update { method = "PUT" }')
        if self.wraps_answers:
            keys.append("result = response.body.data")
        if self.wraps_bodies:
            keys.append("body = { thing = fields }")
        keys.append('attribute "name" { type = string }')
        for name in self.attributes:
            hides = self.hides_additions and name in ("labels", "members", "policy")
            habit = "\nignore_added = true" if hides else ""
            keys.append(f'attribute "{name}" {{\n{ATTRIBUTES[name]}{habit}\n}}')
        items = "response.body.data" if self.wraps_answers else "response.body"
        listing = [
            f'path = "{self.root}/users"',
            self.next_page(),
            f"result = {{ logins = [for user in {items} : user.login] }}",
            'attribute "logins" {\ntype = list(string)\ncomputed = true\n}',
        ]
        return block(f'resource "{self.type}"', keys) + block(f'data "{self.type}"', listing)

    def resource(self):
        """The resource's block. Its secrets come from a variable, so no message quotes them."""
        lines = []
        for name, value in self.config.items():
            is_secret = name in ("password", "login") and value is not None
            text = f"var.secrets.{self.type}_{name}" if is_secret else json.dumps(value)
            lines.append(f"{name} = {text}")
        lifecycle = [
            f"create_before_destroy = {json.dumps(self.creates_first and not self.is_named)}"
        ]
        if "replicas" in self.attributes:
            lifecycle.append("ignore_changes = [replicas]")
        return block(f'resource "{self.type}" "a"', [*lines, block("lifecycle", lifecycle)])

    def variables(self):
        names = [name for name in ("password", "login") if self.config.get(name)]
        return {f"{self.type}_{name}": self.config[name] for name in names}


def block(head, lines):
    return "\n".join([f"{head} {{", *lines, "}\n"])


def as_json(attributes):
    """Attributes in the form that the API keeps."""
    kept = {name: value for name, value in attributes.items() if value is not None}
    for name in kept.keys() & {"policy", "login"}:
        kept[name] = json.loads(kept[name])
    if "color" in kept:
        kept["color"] = kept["color"].lower()
    return kept


def leaves(value, at=()):
    """Each value in an object by its path. An element is known by its name, and not its index."""
    if isinstance(value, list):
        value = {item["name"] if isinstance(item, dict) else item: item for item in value}
    if not isinstance(value, dict):
        return {} if value is None else {at: value}
    return {
        path: leaf
        for key, inner in value.items()
        for path, leaf in leaves(inner, (*at, key)).items()
    }
