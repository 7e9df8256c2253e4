"""Keeps each book in a file. It never tells a book's cover, and needs its receipt to delete it."""

import json
import os
import sys
import time
from pathlib import Path

RECEIPT = {"number": 2**64 - 1, "clerk": "Zoe\u0308"}


def answer(method, params):
    book = params.get("planned") or params["prior"]
    file = Path((book.get("id") or book["title"]) + ".book")
    if method == "read":
        return {"state": json.loads(file.read_text()) if file.exists() else None}
    if method == "delete":
        if file.stem != "imported" and params.get("private") != RECEIPT:
            raise ValueError("the receipt is lost")
        file.unlink()
        return {}
    if book["pages"] == 13:
        raise ValueError("no book has 13 pages")
    kept = {name: value for name, value in book.items() if name != "cover"} | {"id": file.stem}
    file.write_text(json.dumps(kept))
    time.sleep(float(os.environ.get("SHELF_DELAY", "0")))
    return {"state": kept, "private": RECEIPT}


for request in map(json.loads, sys.stdin):
    if "id" in request:
        try:
            reply = {"result": answer(request["method"], request["params"])}
        except ValueError as error:
            reply = {"error": {"code": 1, "message": str(error)}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
