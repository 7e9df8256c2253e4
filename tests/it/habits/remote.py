"""An API with a habit and one object for each type, behind a handler that knows of no habit."""

import json
import os
import pathlib
import time


def stored(kind, body):
    if kind == "labels":
        return {**body, "labels": {**(body["labels"] or {}), "sys.example/owner": "robot"}}
    if kind == "respelled":
        color = body["color"].lstrip("#").lower()
        return {**body, "window": body["window"].replace("60m", "1h"), "color": color}
    if kind == "slug":
        return {**body, "id": body["slug"]}
    if kind == "hook":
        return {**body, "events": sorted({*body["events"], "ping"})}
    return body


def shown(kind, thing):
    if kind in ("secret", "hook"):
        return {**thing, "secret": "********"}
    if kind == "sparse":
        return {name: value for name, value in thing.items() if value}
    return thing


def save(params, thing):
    kind = params["type"][2:]
    thing = stored(kind, thing)
    with open(f"{kind}.json", "w") as file:
        json.dump(thing, file)
    return {"state": shown(kind, thing)}


def create(params):
    return save(params, {**params["planned"], "id": "release/1"})


def update(params):
    return save(params, {**params["planned"], "id": params["prior"]["id"]})


def read(params):
    kind = params["type"][2:]
    if kind == "late" and os.path.exists("hidden"):
        os.rename("hidden", "was-hidden")
        return {"state": None}
    if not os.path.exists(f"{kind}.json"):
        return {"state": None}
    with open(f"{kind}.json") as file:
        return {"state": shown(kind, json.load(file))}


def delete(params):
    os.remove(params["type"][2:] + ".json")
    return {}


def join_group(params):
    """Reads the whole group, and writes it back."""
    group = params["planned"]["group"]
    members = pathlib.Path(group).read_text().split() if os.path.exists(group) else []
    time.sleep(0.8)
    with open(group, "w") as file:
        file.write(" ".join([*members, params["planned"]["name"]]))
    return {"state": {"id": params["planned"]["name"]}}
