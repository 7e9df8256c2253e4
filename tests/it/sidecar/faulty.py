"""A handler for each back end, whose objects are files in `world/`.

An object's name is `STEP-FAULT`. While the file `armed` lists that step, the fault strikes there.
"""

import json
import os
import sys
import time
from pathlib import Path

BACK_END = sys.argv[1]


class Channel:
    """What a process does to answer, or to fail to."""

    def write(self, text):
        print(text, end="", flush=True)

    def checkpoint(self, state):
        params = {"state": state}
        self.write(json.dumps({"jsonrpc": "2.0", "method": "checkpoint", "params": params}) + "\n")

    def leave_child(self):
        child = os.posix_spawnp("sleep", ["sleep", "600"], os.environ)
        with open("pids", "a") as pids:
            pids.write(f"{os.getpid()} {child}\n")

    def exits(self):
        os._exit(3)

    def killed(self):
        os.kill(os.getpid(), 9)

    def half(self, text):
        self.write(text)
        os._exit(0)


def answer(request, channel):
    """The members of the reply, or None if the channel has dealt with it."""
    method, params = request["method"], request["params"]
    thing = params.get("planned") or params["prior"]
    file, (step, fault) = Path("world", thing["name"]), thing["name"].split("-")
    state = {"id": thing["name"], "size": thing["size"], "token": "minted-secret"}
    is_struck = step.replace("checkpoint", "create") == method and step in Path("armed").read_text()
    fault = fault if is_struck else "none"
    secrets = f"{thing['password']} {params['provider']['key']}"

    reported = None
    if fault != "none":
        channel.leave_child()
        print(f"about to fail with {secrets}", file=sys.stderr, flush=True)
        if step == "checkpoint":
            file.write_text(json.dumps(state))
            channel.checkpoint(reported := state)
    if fault == "errors":
        return {
            "error": {"code": 1, "message": f"no luck with {secrets}", "data": {"state": reported}}
        }
    if fault == "hangs":
        time.sleep(600)
    if fault in ("exits", "killed"):
        return getattr(channel, fault)()
    if fault == "half":
        return channel.half('{"jsonrpc": "2.0", "result": {"state": {"token": "minted-secret')
    if fault == "floods":
        # Lines near the limit, so that a cut would split a secret.
        sys.stderr.writelines("x" * length + secrets + "\n" for length in range(16344, 16390, 4))
        sys.stderr.write(("noise " * 100 + "\n") * 100 + "y" * (4 << 20) + "\nminted-secret\n")

    if method == "delete":
        file.unlink(missing_ok=True)
        return {"result": "done" if fault == "mistypes" else {}}
    if method == "read":
        state = json.loads(file.read_text()) if file.exists() else None
    else:
        file.write_text(json.dumps(state))
    return {"result": {"state": {**state, "serial": "many"} if fault == "mistypes" else state}}


def reply(request, channel):
    members = answer(request, channel)
    return members and json.dumps({"jsonrpc": "2.0", "id": request["id"], **members}) + "\n"


def serve_http():
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

    class Endpoint(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if text := reply(request, self):
                self.half(text)

        def half(self, text):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(text.encode())

        def killed(self):
            self.send_error(502)

        def exits(self, *_):
            pass

        checkpoint = leave_child = exits

    class Api(Endpoint):
        """Turns each request into the call that a handler would get."""

        def serve(self):
            length = int(self.headers.get("Content-Length", 0))
            thing = {"size": 1, "password": "hunter2-secret"}
            thing.update(json.loads(self.rfile.read(length) or "{}"))
            _, *place = self.path.strip("/").split("/")
            name = thing.setdefault("name", *place[:1])
            methods = {"POST": "create", "GET": "read", "PATCH": "update", "DELETE": "delete"}
            params = {"prior": thing, "provider": {"key": self.headers["X-Key"]}}
            if name.startswith("checkpoint") and not place:
                Path("world", name).write_text(json.dumps({"id": name, **thing}))
                return self.respond(201, {"id": name})
            members = answer({"method": methods[self.command], "params": params}, self)
            if members and "error" in members:
                self.respond(422, {"message": members["error"]["message"]})
            elif members and self.command == "DELETE":
                self.respond(200, members["result"])
            elif members:
                state = members["result"]["state"]
                self.respond(200 if state else 404, state and {**state, "name": name})

        def respond(self, status, body):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def half(self, _):
            self.wfile.write(b"HTTP/1.1 200 OK\r\nX-Token: minted-secret")

        do_POST = do_GET = do_PATCH = do_DELETE = serve

    ThreadingHTTPServer.request_queue_size = 64
    server = ThreadingHTTPServer(("127.0.0.1", 0), Api if BACK_END == "Rest" else Endpoint)
    print(f"http://127.0.0.1:{server.server_port}/", flush=True)
    server.serve_forever()


if BACK_END in ("Http", "Rest"):
    serve_http()
for line in sys.stdin:
    if "id" in (request := json.loads(line)):
        Channel().write(reply(request, Channel()))
