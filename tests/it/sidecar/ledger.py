"""A handler for each back end that misbehaves at random, and writes down what it really does.

The file `mood` has the seed of the run's faults, or nothing for a run without. Each object that is
made or deleted adds a line to `ledger`.
"""

import json
import os
import random
import sys
import threading
import time
import uuid
from pathlib import Path

BACK_END = sys.argv[1]
FAULTS = ["late", "twice", "never", "dying", "flooding", "refusing", "busy", "leaving"]


def note(*words):
    with open("ledger", "ab", buffering=0) as ledger:
        ledger.write((" ".join(words) + "\n").encode())


def choose(method, name):
    """The fault, and whether a new object is reported before it strikes."""
    mood = Path("mood").read_text()
    chance = random.Random(f"{mood} {method} {name}")
    fault = chance.choice(FAULTS + ["none"] * 3) if mood and method != "read" else "none"
    if fault == "busy":
        marker = Path("world", f".{mood}-{method}-{name}")
        fault = "none" if marker.exists() else fault
        marker.touch()
    if mood:
        time.sleep(chance.random() / 10)
    return fault, chance.random() < 0.5


def work(method, thing):
    """Does the real work, and gives the object if there is one afterwards."""
    if method == "create":
        thing = {"id": uuid.uuid4().hex, "name": thing["name"]}
        Path("world", thing["id"]).write_text(json.dumps(thing))
        note("made", thing["id"], thing["name"])
    file = Path("world", thing["id"])
    if method == "delete" and file.exists():
        note("deleted", thing["id"], thing["name"])
        file.unlink()
    return json.loads(file.read_text()) if file.exists() else None


def line(**message):
    return json.dumps({"jsonrpc": "2.0", **message}) + "\n"


def write(text):
    os.write(1, text.encode())


def serve_process(request):
    method, params, call = request["method"], request["params"], request["id"]
    thing = params.get("planned") or params["prior"]
    fault, reports = choose(method, thing["name"])
    if fault in ("refusing", "busy"):
        error = {"code": 1, "message": fault, "data": {"retryable": fault == "busy"}}
        return write(line(id=call, error=error))
    state = work(method, thing)
    answer = line(id=call, result={"state": state})
    checkpoint = line(method="checkpoint", params={"id": call, "state": state})
    if reports:
        write(checkpoint)
    if fault == "never":
        # It hears `cancel`, or at once the end of its input, and goes without a word.
        sys.stdin.readline()
    if fault in ("never", "dying"):
        os.kill(os.getpid(), 9)
    if fault == "flooding":
        print("noise\n" * 20000, flush=True)
        print("noise\n" * 20000, file=sys.stderr, flush=True)
    if fault == "late":
        answer += line(method="checkpoint", params={"state": state})
        threading.Timer(0.05, write, [checkpoint]).start()
    if fault == "twice":
        threading.Timer(0.05, write, [answer]).start()
    write(answer)
    if fault == "leaving":
        time.sleep(0.05)
        os._exit(0)


def serve_http():
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

    class Endpoint(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def respond(self, status, text="", missing=0):
            self.send_response(status)
            self.send_header("Content-Length", str(len(text) + missing))
            if self.close_connection:
                self.send_header("Connection", "close")
            self.end_headers()
            self.wfile.write(text.encode())

        def serve(self, method, thing, answer):
            fault, begins_to_answer = choose(method, thing["name"])
            if fault in ("refusing", "busy"):
                return self.respond(429 if fault == "busy" else 400)
            status, text = answer(work(method, thing))
            self.close_connection = fault in ("never", "dying", "leaving", "twice")
            if fault == "never":
                time.sleep(3)
            elif fault == "late":
                time.sleep(1)
                self.respond(504)
            elif fault != "dying":
                self.respond(status, text + " " * (1 << 20 if fault == "flooding" else 0))
            elif begins_to_answer:
                self.respond(status, text[:10], missing=len(text))
            if fault == "twice":
                self.respond(status, text)

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            params = body["params"]
            self.serve(
                body["method"],
                params.get("planned") or params["prior"],
                lambda state: (200, line(id=body["id"], result={"state": state})),
            )

    class Api(Endpoint):
        def do_POST(self):
            thing = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.serve("create", thing, lambda state: (201, json.dumps(state)))

        def do_GET(self):
            file = Path("world", self.path.removeprefix("/things/"))
            if not file.exists():
                return self.respond(404)
            method = "read" if self.command == "GET" else "delete"
            self.serve(method, json.loads(file.read_text()), lambda state: (200, json.dumps(state)))

        do_DELETE = do_GET

    ThreadingHTTPServer.request_queue_size = 64
    server = ThreadingHTTPServer(("127.0.0.1", 0), Api if BACK_END == "Rest" else Endpoint)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()


if BACK_END in ("Http", "Rest"):
    serve_http()
for text in sys.stdin:
    if "id" in (request := json.loads(text)):
        serve_process(request)
