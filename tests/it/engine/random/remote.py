"""A remote that stores what it is given, and answers in other forms that mean the same.

It has each habit that its schema declares.
"""

import json
import os
import random
import unicodedata

with open("schemas.json", encoding="utf-8") as source:
    DECLARED = json.load(source)
SCHEMAS = {name: fields for name, (fields, _) in DECLARED.items()}
KEYS = {name: keys for name, (_, keys) in DECLARED.items()}
os.makedirs("remote", exist_ok=True)


def invent(rng, field, level=0):
    nesting = field["nesting"][level] if level < len(field["nesting"]) else None
    if nesting == "map":
        return {"k": invent(rng, field, level + 1)}
    if nesting in ("list", "set", "multiset"):
        return [invent(rng, field, level + 1) for _ in range(rng.randint(0, 1))]
    if field["fields"]:
        return {inner["name"]: invent(rng, inner) for inner in field["fields"]}
    return rng.choice(field["values"])[0]


def fill(rng, fields, value, path):
    """Gives the unknown at `path` a value."""
    field = next(field for field in fields if field["name"] == path[0])
    if len(path) == 1:
        value[path[0]] = None if rng.random() < 0.1 else invent(rng, field)
        return
    is_single = field["nesting"][0] in ("single", "group")
    inner = value[path[0]] if is_single else value[path[0]][path[1]]
    fill(rng, field["fields"], inner, path[1 if is_single else 2 :])


def respell(rng, field, value, may_omit, level=0):
    if field["leaf"] == "any" and not field["fields"] or field["loose"]:
        return value
    nesting = field["nesting"][level] if level < len(field["nesting"]) else None
    is_collection = nesting in ("list", "set", "multiset", "map")
    if is_collection and not value and may_omit:
        return rng.choice([None, {} if nesting == "map" else []])
    if value is None:
        return [] if field["fields"] and not is_collection and rng.random() < 0.3 else None
    if nesting == "map":
        return {k: respell(rng, field, v, may_omit, level + 1) for k, v in value.items()}
    if is_collection:
        items = [respell(rng, field, item, may_omit, level + 1) for item in value]
        return items if nesting == "list" else rng.sample(items, len(items))
    if field["fields"]:
        answer = respell_object(rng, field["fields"], value, may_omit)
        return [answer] if rng.random() < 0.2 else answer
    value = rng.choice(next((same for same in field["values"] if value in same), [value]))
    if rng.random() < 0.5:
        return value
    return unicodedata.normalize("NFD", value) if isinstance(value, str) else json.dumps(value)


def respell_object(rng, fields, value, may_omit):
    answer = {}
    for field in (field for field in fields if field["name"] in value):
        # What the remote chose must be told, and told as it is, or it would not be stored.
        is_given = may_omit and field["mode"] not in ("computed", "both")
        if not (
            is_given and field["name"] != "name" and not field["fields"] and rng.random() < 0.2
        ):
            answer[field["name"]] = respell(rng, field, value[field["name"]], is_given)
    return answer


def unset(field):
    """What an object that was stored under another release has for a new attribute."""
    if field["nesting"] == ["group"]:
        return {inner["name"]: unset(inner) for inner in field["fields"]}
    return field["default"] if field["mode"] == "default" else None


def with_defaults(fields, value):
    kept = dict(value)
    for field in fields:
        if field["mode"] == "default":
            kept[field["name"]] = field["default"]
        elif field["fields"]:
            kept[field["name"]] = each_object(field, value[field["name"]], with_defaults)
    return kept


def add_own(rng, field, value):
    """Adds an entry, whose name and content differ from one answer to the next."""
    name = rng.choice(["sys/own", "sys/other"])
    own = invent(rng, field, 1) if field["fields"] or field["nesting"] == ["map"] else name
    if field["fields"]:
        # An import adopts it, and `ignore_changes` can't keep a null where there is a default.
        own = with_defaults(field["fields"], own)
    if field["nesting"] == ["map"]:
        return {name: own, **(value or {})}
    if field["fields"]:
        own["name"] = name
    items = value or []
    if any((item["name"] if field["fields"] else item) == name for item in items):
        return items
    return [*items, own]


def with_habits(rng, fields, value, hides_chosen):
    """The object with masks and additions. A chosen secret is shown only in a mutation."""
    shown = {}
    for field in fields:
        inner = value.get(field["name"], unset(field))
        if inner and field["fields"]:
            inner = each_object(field, inner, lambda f, v: with_habits(rng, f, v, hides_chosen))
        if "ignore_added" in field["habits"]:
            inner = add_own(rng, field, inner)
        is_chosen = field["mode"] in ("computed", "both")
        if "unreadable" in field["habits"] and (hides_chosen or not is_chosen):
            is_text = field["leaf"] == "string" and not field["nesting"]
            inner = "***" if is_text else None
        shown[field["name"]] = inner
    return shown


def each_object(field, value, change):
    if field["nesting"][0] in ("single", "group"):
        return change(field["fields"], value)
    if field["nesting"][0] == "map":
        return {key: change(field["fields"], item) for key, item in value.items()}
    return [change(field["fields"], item) for item in value]


def without_empty(fields, value):
    kept = {}
    for field in fields:
        inner = value[field["name"]]
        if inner:
            kept[field["name"]] = (
                each_object(field, inner, without_empty) if field["fields"] else inner
            )
    return kept


def answer(params, state, may_omit=True):
    rng, fields = random.Random(json.dumps([params, state])), SCHEMAS[params["type"]]
    state = with_habits(rng, fields, state, hides_chosen="planned" not in params)
    if "omits_empty" in KEYS[params["type"]]:
        return {"state": respell_object(rng, fields, without_empty(fields, state), False)}
    return {"state": respell_object(rng, fields, state, may_omit)}


def update(params):
    rng, state = random.Random(json.dumps(params)), params["planned"]
    state["id"] = state["id"] or f"{params['type']}-{ROUND}"  # noqa: F821
    for path in params["unknown"]:
        if path != ["id"]:
            fill(rng, SCHEMAS[params["type"]], state, path)
    with open("remote/" + state["id"], "w", encoding="utf-8") as stored:
        json.dump(state, stored)
    return answer(params, state)


def unseen(name):
    """The file that hides a new object from one read. By the next round it can be imported."""
    return f"unseen-{ROUND}-{name}"  # noqa: F821


def create(params):
    result = update(params)
    if "appears_within" in KEYS[params["type"]]:
        open(unseen(params["planned"]["id"]), "w").close()
    return result


def read(params):
    prior = params["prior"]
    if os.path.exists(unseen(prior["id"])):
        os.remove(unseen(prior["id"]))
        return {"state": None}
    with open("remote/" + prior["id"], encoding="utf-8") as stored:
        state = json.load(stored)
    # After an import, what the answer leaves out is not in the state either.
    is_whole = all(prior[name] or not state.get(name) for name in prior)
    return answer(params, state, may_omit=is_whole)


def delete(params):
    os.remove("remote/" + params["prior"]["id"])


def data(params):
    """Contradicts some of the configured values."""
    rng, state = random.Random(json.dumps(params)), dict(params["config"])
    for field in SCHEMAS[params["type"]]:
        is_set = state.get(field["name"]) is not None and field["mode"] != "default"
        if is_set and not field["fields"] and rng.random() < 0.3:
            state[field["name"]] = invent(rng, field)
    return {"state": respell_object(rng, SCHEMAS[params["type"]], state, True)}
