"""The IPAM example's handler on its own, over the handler protocol."""

import json
import shutil
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HANDLER = Path(__file__).resolve().parents[2] / "examples" / "ipam" / "handler.py"
POOL = {"name": "a", "network": "10.0.0.9", "prefix_len": 24, "route_distinguisher": 0}


class IpamTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.mkdtemp()
        self.addCleanup(shutil.rmtree, folder)
        self.provider = {"database": f"{folder}/ipam.db"}

    def call(self, method: str, kind: str, **params: object) -> dict:
        params.update(type=f"ipam_{kind}", provider=self.provider)
        messages = [
            {"jsonrpc": "2.0", "method": "cancel", "params": {"id": 0}},
            {"jsonrpc": "2.0", "id": 1, "method": method, "params": params},
        ]
        lines = "".join(json.dumps(message, ensure_ascii=False) + "\n" for message in messages)
        return json.loads(subprocess.check_output([sys.executable, HANDLER], input=lines.encode()))

    def state(self, method: str, kind: str, **params: object) -> dict:
        return self.call(method, kind, **params)["result"]["state"]

    def allocate(self, pool: dict) -> dict:
        return self.call("create", "address", planned={"pool_id": pool["id"], "description": None})

    def test_a_pool_holds_its_values_faithfully(self) -> None:
        prior = self.state("create", "pool", planned=POOL)
        self.assertEqual(prior["cidr"], "10.0.0.0/24")
        for name in ("007", "\0\n\u2028é🦀'"):
            planned = {**POOL, **prior, "name": name, "route_distinguisher": 2**64 - 1}
            self.state("update", "pool", planned=planned)
            read = self.state("read", "pool", prior={"id": prior["id"]})
            self.assertEqual(read, {**planned, "route_distinguisher": "18446744073709551615"})
        self.call("delete", "pool", prior=prior)
        self.assertIsNone(self.state("read", "pool", prior=prior))
        self.assertIn("no pool", self.call("update", "pool", planned=planned)["error"]["message"])

    def test_handlers_at_once_never_share_an_address(self) -> None:
        with ThreadPoolExecutor(10) as threads:
            pools = list(
                threads.map(lambda _: self.state("create", "pool", planned=POOL), range(10))
            )
            answers = list(threads.map(self.allocate, [pools[0]] * 10))
        addresses = [answer["result"]["state"]["address"] for answer in answers]
        self.assertCountEqual(addresses, [f"10.0.0.{host}" for host in range(1, 11)])
        usage = self.state("data", "usage", config={"pool_id": pools[0]["id"]})
        self.assertEqual(usage, {"used": 10, "free": 244})

    def test_a_full_pool_refuses_until_an_address_is_freed(self) -> None:
        pool = self.state("create", "pool", planned={**POOL, "prefix_len": 30})
        first, _ = (self.allocate(pool)["result"]["state"] for _ in range(2))
        self.assertIn("no free address", self.allocate(pool)["error"]["message"])
        self.assertIn("in use", self.call("delete", "pool", prior=pool)["error"]["message"])
        self.state("update", "address", planned={**first, "description": "b"})
        self.assertEqual(self.state("read", "address", prior=first)["description"], "b")
        self.call("delete", "address", prior=first)
        self.assertEqual(self.allocate(pool)["result"]["state"]["address"], first["address"])
        self.assertIsNone(self.state("read", "address", prior=first))
