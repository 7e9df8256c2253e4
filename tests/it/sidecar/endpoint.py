"""An HTTP handler that answers by the object's name, and adds each request to `requests.jsonl`.

With a certificate and a key as arguments, it speaks HTTPS. A third is the authority of its clients.
"""

import json
import ssl
import sys
import time
from collections import Counter
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

attempts = Counter()


class Endpoint(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def respond(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        request = json.loads(body)
        method, params = request["method"], request["params"]
        name = (params.get("planned") or params["prior"])["name"]
        headers = {key.lower(): value for key, value in self.headers.items()}
        seen = {"name": name, "method": method, "body": body, "headers": headers, "path": self.path}
        seen.update(port=self.client_address[1], time=time.time())
        with open("requests.jsonl", "ab", buffering=0) as log:
            log.write(json.dumps(seen).encode() + b"\n")
        attempts[method, name] += 1
        attempt = attempts[method, name]

        def reply(**members):
            return json.dumps({"jsonrpc": "2.0", "id": request["id"], **members}).encode()

        def error(message, **data):
            return reply(error={"code": 1, "message": message, "data": data})

        result = reply(result={"state": {"id": name}})
        if (method, name, attempt) == ("read", "flaky", 1) or name == "dropped":
            self.close_connection = True
        elif method != "create":
            self.respond(200, result)
        elif (name, attempt) == ("busy", 1):
            self.respond(429, Retry_After=1)
        elif (name, attempt) == ("busy", 2):
            self.respond(503, b"<html>", Retry_After=formatdate(time.time() + 2, usegmt=True))
        elif (name, attempt) == ("busy", 3):
            self.respond(200, error("locked", retryable=True))
        elif (name, attempt) == ("running", 1):
            self.respond(503)
        elif name in ("running", "taken"):
            self.respond(409)
        elif name == "closed":
            self.respond(503, Retry_After=86400)
        elif name == "begun":
            self.respond(503, error("out of disks", state={"id": name}))
        elif name == "moved":
            self.respond(307, Location="/elsewhere")
        elif name == "broken":
            self.respond(500, b"Traceback: minted-secret")
        elif name == "denied":
            self.respond(403, error(f"bad token {headers['authorization'].split()[1]}"))
        elif name == "lying":
            self.respond(200, b"{", Content_Length=1 << 50)
        else:
            self.respond(200, b"\xef\xbb\xbf" + result + b"\r\n")


ThreadingHTTPServer.request_queue_size = 64
server = ThreadingHTTPServer(("127.0.0.1", 0), Endpoint)
if is_secure := len(sys.argv) > 1:
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(*sys.argv[1:3])
    for authority in sys.argv[3:]:
        tls.load_verify_locations(authority)
        tls.verify_mode = ssl.CERT_REQUIRED
    server.socket = tls.wrap_socket(server.socket, server_side=True)
print(f"{'https' if is_secure else 'http'}://127.0.0.1:{server.server_port}/rpc?key=url-secret")
sys.stdout.flush()
server.serve_forever()
