"""Keeps each object in a JSON file, and has whichever fault the provider's settings name."""

from __future__ import annotations

import hashlib
import json
import secrets
import sys
import time
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def computed(kind: str, state: Json) -> Json:
    if kind == "lab_account":
        state["key"] = state["key"] or "key-" + secrets.token_hex(8)
        state["url"] = f"db://admin:{state['password']}@host"
        if state["hashed"]:
            state["digest"] = hashlib.sha256(state["password"].encode()).hexdigest()
    for member in state.get("members") or []:
        member["badge"] = member["badge"] or secrets.token_hex(6)
    return state


def damaged(fault: str, state: Json) -> Json:
    if fault == "round_number" and state["serial"]:
        return {**state, "serial": min(int(float(state["serial"])), 2**63 - 1)}
    if fault == "lose_characters":
        return {**state, "name": state["name"].encode("ascii", "ignore").decode()}
    if fault == "sort_list" and state["steps"]:
        return {**state, "steps": sorted(state["steps"])}
    return state


def resource(method: str, kind: str, params: Json) -> Json:
    store, fault = Path(params["provider"]["store"]), params["provider"]["fault"]
    store.mkdir(exist_ok=True)
    state = params.get("planned") or params["prior"]
    if method == "create":
        number = (2**62 + secrets.randbits(60)) | 1
        state["id"] = number if kind == "lab_item" else f"{number:x}"
    file = store / f"{kind}-{state['id']}"

    if method == "read":
        return {"state": json.loads(file.read_text()) if file.exists() else None}
    if method == "delete":
        if params.get("private", {"id": str(state["id"])})["id"] != str(state["id"]):
            raise ValueError("this is another object's private data")
        if fault != "no_delete":
            file.unlink(missing_ok=True)
        return {}
    parent = state.get("parent_id")
    if fault == "check_parent" and parent and not (store / f"lab_item-{parent}").exists():
        raise ValueError("there is no such parent")
    if fault == "check_token" and params["provider"]["token"] != "the-real-token":
        raise ValueError("the token is wrong")
    state = computed(kind, state)
    if (method, fault) != ("update", "no_update"):
        file.write_text(json.dumps(damaged(fault, state)))
    if fault == "round_id":
        state["id"] = int(float(state["id"]))
    while fault == "wait" and not Path("go").exists():
        time.sleep(0.02)
    return {"state": state, "private": {"id": str(state["id"]), "secret": "in-private-data"}}


def call(method: str, params: Json) -> Json:
    if method == "data":
        return {"state": {"echo": params["config"]["text"]}}
    if method == "open":
        return {"state": {"ticket": "ticket-" + secrets.token_hex(8)}, "private": "lease"}
    if method == "close":
        if params["private"] != "lease":
            raise ValueError("there is no such lease")
        return {}
    if method == "call":
        return {"value": sum(number or 0 for number in params["arguments"])}
    if method == "list":
        items = [{"id": number, "name": f"item {number}"} for number in (1, 2, 3)]
        return {"items": [{"state": item, "display_name": item["name"]} for item in items]}
    if method == "invoke":
        for ring in range(params["config"]["times"] + (params["provider"]["fault"] == "ring_more")):
            note = {"jsonrpc": "2.0", "method": "progress", "params": {"message": f"ring {ring}"}}
            print(json.dumps(note), flush=True)
        return {}
    return resource(method, params["type"], params)


for line in sys.stdin.buffer:
    request = json.loads(line)
    if "id" in request:
        answer = {"jsonrpc": "2.0", "id": request["id"]}
        try:
            answer["result"] = call(request["method"], request["params"])
        except ValueError as error:
            answer["error"] = {"code": 1, "message": str(error)}
        print(json.dumps(answer), flush=True)
