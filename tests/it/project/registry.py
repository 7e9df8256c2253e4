"""A provider registry on loopback, for the releases in `dist` and the public key in `key.asc`."""

import json
import re
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class Registry(SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/v1/acme/notes/versions":
            names = [
                file.name.removesuffix(".zip").split("_") for file in Path("dist").glob("*.zip")
            ]
            versions = [
                {"version": version, "protocols": ["6.0"], "platforms": [{"os": os, "arch": arch}]}
                for _, version, os, arch in names
            ]
            return self.answer({"versions": versions})
        if asked := re.fullmatch(r"/v1/acme/notes/(.+)/download/(\w+)/(\w+)", self.path):
            return self.answer(self.package(*asked.groups()))
        super().do_GET()

    def package(self, version, os, arch):
        stem = f"terraform-provider-notes_{version}"
        name = f"{stem}_{os}_{arch}.zip"
        lines = Path(f"dist/{stem}_SHA256SUMS").read_text().splitlines()
        return {
            "protocols": ["6.0"],
            "os": os,
            "arch": arch,
            "filename": name,
            "download_url": f"/dist/{name}",
            "shasums_url": f"/dist/{stem}_SHA256SUMS",
            "shasums_signature_url": f"/dist/{stem}_SHA256SUMS.sig",
            "shasum": next(line.split()[0] for line in lines if line.endswith(name)),
            "signing_keys": {"gpg_public_keys": [{"ascii_armor": Path("key.asc").read_text()}]},
        }

    def answer(self, document):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())


server = ThreadingHTTPServer(("127.0.0.1", 0), Registry)
print(f"http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
