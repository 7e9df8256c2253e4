"""The do-nothing handler of `bench_small`, in Python."""

import json
import sys

for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        planned = request["params"]["planned"]
        state = {
            "id": f"small-{planned['name']}",
            "etag": f"{planned['image']}:{planned['size_gb']}",
        }
        answer = {"jsonrpc": "2.0", "id": request["id"], "result": {"state": state}}
        sys.stdout.write(json.dumps(answer) + "\n")
        sys.stdout.flush()
