"""The API of `remote.py` behind an HTTP handler. It prints its URL."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer

import remote


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        result = getattr(remote, request["method"])(request["params"])
        reply = {"jsonrpc": "2.0", "id": request["id"], "result": result}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())


server = HTTPServer(("127.0.0.1", 0), Handler)
print(f"http://127.0.0.1:{server.server_port}/", flush=True)
server.serve_forever()
