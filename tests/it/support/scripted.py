"""A handler that a test steers.

It runs `behaviour.py` from the engine's folder, and calls the function named after the method.
A function returns the result, or raises `Failure`. Without one, the handler echoes.
Every request is added to `calls.jsonl`.
"""

import json
import sys


class Failure(Exception):
    def __init__(self, message, **data):
        super().__init__(message)
        self.data = data


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def notify(method, **params):
    send(method=method, params=params)


def echo(params):
    return {"state": params.get("planned", params.get("prior", params.get("config")))}


behaviour = {"Failure": Failure, "notify": notify, "send": send, "echo": echo, "json": json}
with open("behaviour.py", encoding="utf-8") as source:
    exec(source.read(), behaviour)

for line in sys.stdin:
    with open("calls.jsonl", "ab", buffering=0) as calls:
        calls.write(line.encode())
    request = behaviour["request"] = json.loads(line)
    if "id" not in request:
        continue
    name = request["method"]
    function = behaviour.get("on_" + name if name in ("import", "open", "list") else name, echo)
    try:
        send(id=request["id"], result=function(request["params"]))
    except Failure as failure:
        send(id=request["id"], error={"code": 1, "message": str(failure), "data": failure.data})
