"""Serves the folder `mirror` over HTTPS on loopback, as any static server would."""

import ssl
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain("certificate.pem", "key.pem")
files = partial(SimpleHTTPRequestHandler, directory="mirror")
server = ThreadingHTTPServer(("127.0.0.1", 0), files)
server.socket = context.wrap_socket(server.socket, server_side=True)
print(f"https://127.0.0.1:{server.server_port}/", flush=True)
server.serve_forever()
