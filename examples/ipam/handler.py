"""An IPv4 address allocator on SQLite: one JSON-RPC request a line in, one answer a line out.

terrashim has checked every value against provider.hcl before it arrives here. An answer
only needs what is new: the attributes that it leaves out keep their planned values.
"""

from __future__ import annotations

import json
import sqlite3
import sys
from contextlib import closing
from ipaddress import IPv4Network
from sqlite3 import Connection
from typing import Any, Callable

Json = dict[str, Any]

TABLES = """
PRAGMA foreign_keys = ON;
CREATE TABLE IF NOT EXISTS pool (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT, network TEXT, prefix_len INTEGER, cidr TEXT,
    route_distinguisher TEXT  -- SQLite's integers are signed, too small for a uint64
);
CREATE TABLE IF NOT EXISTS address (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    pool_id INTEGER REFERENCES pool, address TEXT, description TEXT,
    UNIQUE (pool_id, address)
);
"""


def create_pool(db: Connection, params: Json) -> Json:
    pool = params["planned"]
    cidr = str(IPv4Network((pool["network"], pool["prefix_len"]), strict=False))
    row = db.execute(
        "INSERT INTO pool VALUES (NULL, ?, ?, ?, ?, ?)",
        (pool["name"], pool["network"], pool["prefix_len"], cidr, str(pool["route_distinguisher"])),
    )
    return {"id": row.lastrowid, "cidr": cidr}


def read_pool(db: Connection, params: Json) -> Json | None:
    # None means that the pool is gone. terrashim turns the TEXT back into a uint64.
    row = db.execute("SELECT * FROM pool WHERE id = :id", params["prior"]).fetchone()
    return dict(row) if row else None


def update_pool(db: Connection, params: Json) -> Json:
    pool = params["planned"]
    change = "UPDATE pool SET name = ?, route_distinguisher = ? WHERE id = ?"
    if not db.execute(
        change, (pool["name"], str(pool["route_distinguisher"]), pool["id"])
    ).rowcount:
        raise ValueError(f"there is no pool {pool['id']}")
    return {}


def delete_pool(db: Connection, params: Json) -> None:
    if db.execute("SELECT 1 FROM address WHERE pool_id = :id", params["prior"]).fetchone():
        raise ValueError("the pool still has addresses in use")
    db.execute("DELETE FROM pool WHERE id = :id", params["prior"])


def occupancy(db: Connection, pool_id: int) -> tuple[IPv4Network, set[str]]:
    """A pool's range, and the addresses taken from it."""
    pool = db.execute("SELECT cidr FROM pool WHERE id = ?", (pool_id,)).fetchone()
    if not pool:
        raise ValueError(f"there is no pool {pool_id}")
    taken = db.execute("SELECT address FROM address WHERE pool_id = ?", (pool_id,))
    return IPv4Network(pool["cidr"]), {row["address"] for row in taken}


def create_address(db: Connection, params: Json) -> Json:
    planned = params["planned"]
    network, taken = occupancy(db, planned["pool_id"])
    address = next((host for host in map(str, network.hosts()) if host not in taken), None)
    if address is None:
        raise ValueError(f"{network} has no free address")
    row = db.execute(
        "INSERT INTO address VALUES (NULL, ?, ?, ?)",
        (planned["pool_id"], address, planned["description"]),
    )
    return {"id": row.lastrowid, "address": address}


def read_address(db: Connection, params: Json) -> Json | None:
    row = db.execute("SELECT * FROM address WHERE id = :id", params["prior"]).fetchone()
    return dict(row) if row else None


def update_address(db: Connection, params: Json) -> Json:
    change = "UPDATE address SET description = :description WHERE id = :id"
    if not db.execute(change, params["planned"]).rowcount:
        raise ValueError(f"there is no address {params['planned']['id']}")
    return {}


def delete_address(db: Connection, params: Json) -> None:
    db.execute("DELETE FROM address WHERE id = :id", params["prior"])


def read_usage(db: Connection, params: Json) -> Json:
    network, taken = occupancy(db, params["config"]["pool_id"])
    hosts = network.num_addresses - 2  # less the network and broadcast addresses
    return {"used": len(taken), "free": hosts - len(taken)}


HANDLERS: dict[tuple[str, str], Callable[[Connection, Json], Json | None]] = {
    ("create", "ipam_pool"): create_pool,
    ("read", "ipam_pool"): read_pool,
    ("update", "ipam_pool"): update_pool,
    ("delete", "ipam_pool"): delete_pool,
    ("create", "ipam_address"): create_address,
    ("read", "ipam_address"): read_address,
    ("update", "ipam_address"): update_address,
    ("delete", "ipam_address"): delete_address,
    ("data", "ipam_usage"): read_usage,
}


def call(method: str, params: Json) -> Json:
    with closing(sqlite3.connect(params["provider"]["database"], timeout=60)) as db, db:
        db.row_factory = sqlite3.Row
        db.executescript(TABLES)
        # Several handlers run at once: the lock keeps two from picking the same address.
        db.execute("BEGIN IMMEDIATE")
        state = HANDLERS[method, params["type"]](db, params)
    return {} if method == "delete" else {"state": state}


def main() -> None:
    for line in sys.stdin.buffer:
        request = json.loads(line)
        if "id" not in request:
            continue  # a notification, such as `cancel`
        answer = {"jsonrpc": "2.0", "id": request["id"]}
        method, params = request["method"], request["params"]
        try:
            if (method, params["type"]) in HANDLERS:
                answer["result"] = call(method, params)
            else:
                answer["error"] = {"code": -32601, "message": f"there is no method {method}"}
        except (ValueError, sqlite3.Error) as error:
            answer["error"] = {"code": 1, "message": str(error)}
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
