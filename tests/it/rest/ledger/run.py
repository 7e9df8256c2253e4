"""Usage: run.py TERRASHIM ENGINE FIRST_SEED LIVES

Takes random lives through an engine, side by side, against an API that misbehaves. After every step
it holds the API's ledger to the six promises, and it prints each breach as a line of JSON.
"""

import copy
import json
import os
import subprocess
import sys
import tempfile
import threading
import unicodedata
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from lives import Life, as_json, block, leaves

from api import USERS, Api

SOURCE = "example.com/test/t"
UNCLAIMED = "terrashim-unclaimed.jsonl"


class Server(ThreadingHTTPServer):
    request_queue_size = 512

    def handle_error(self, *_):
        if not isinstance(sys.exc_info()[1], ConnectionError):
            super().handle_error(*_)
            os._exit(3)


def serve(run):
    class Handler(BaseHTTPRequestHandler):
        protocol_version, wbufsize = "HTTP/1.1", -1

        def respond(self):
            body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
            path, _, query = self.path.partition("?")
            api = run.by_root.get("/" + path.split("/")[1])
            with run.lock:
                if api and path.count("/") > 1:
                    answer = api.answer(self.command, path, query, body, run.is_applying)
                else:
                    answer = (200 if path == "/me" else 404), {}, {}
            if answer is None:
                self.close_connection = True
                return
            status, value, headers = answer
            if not isinstance(value, bytes):
                value = b"" if value is None else json.dumps(value).encode()
            self.send_response(status)
            for name, text in {"Content-Length": len(value), **headers}.items():
                self.send_header(name, text)
            self.end_headers()
            self.wfile.write(value)

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond

        def log_message(self, *_):
            pass

    server = Server(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


class Run:
    def __init__(self, terrashim, engine, seeds, folder):
        self.engine, self.folder, self.lock = engine, folder, threading.Lock()
        self.apis = [Api(Life(seed)) for seed in seeds]
        self.by_root = {api.life.root: api for api in self.apis}
        self.is_applying, self.step, self.counts = False, "", Counter()
        probe = 'probe = "/me"' if seeds[0] // len(seeds) % 2 else ""
        api_block = block("api", [f'url = "{serve(self)}"', probe])
        provider = block('provider "t"', [f'source = "{SOURCE}"', 'version = "0.1.0"', api_block])
        (folder / "plugin").mkdir()
        (folder / "plugin/terraform-provider-t").symlink_to(terrashim)
        self.write("plugin/provider.hcl", provider + "".join(a.life.manifest() for a in self.apis))
        override = block("dev_overrides", [f'"{SOURCE}" = "{folder}/plugin"'])
        self.write("cli.tfrc", block("provider_installation", [override]))

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def read(self, name):
        return (self.folder / name).read_text() if (self.folder / name).exists() else ""

    def breach(self, promise, api, what):
        """Promise 0 is that a life comes to its end once the API behaves."""
        found = {"promise": promise, "seed": api.life.seed, "step": self.step, "what": what}
        print(json.dumps({**found, "faults": api.struck}), flush=True)
        self.retire(api)

    def retire(self, api):
        if api not in self.apis:
            return
        self.apis.remove(api)
        if state := json.loads(self.read("terraform.tfstate") or "null"):
            state["resources"] = [r for r in state["resources"] if r["type"] != api.life.type]
            self.write("terraform.tfstate", json.dumps(state))

    def engine_says(self, *arguments):
        environment = {name: value for name, value in os.environ.items() if name[:3] != "TF_"}
        environment |= {"CHECKPOINT_DISABLE": "1", "TF_DISABLE_PLUGIN_TLS": "1", "GOGC": "400"}
        environment |= {"TF_CLI_CONFIG_FILE": str(self.folder / "cli.tfrc")}
        environment |= {"TF_LOG_PROVIDER": os.environ.get("TERRASHIM_TEST_LOG", "info")}
        command = [self.engine, *arguments]
        return subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, text=True
        )

    def run(self, command, *arguments):
        """Gives the diagnostics by their resources' addresses."""
        done = self.engine_says(command, "-json", "-parallelism=64", *arguments)
        said = done.stdout + done.stderr
        for api in list(self.apis) if "hush" in said else []:
            if any(secret.split("<")[0] in said for secret in api.life.secrets):
                self.breach(6, api, "a secret was shown")
        diagnostics = {}
        for line in map(json.loads, done.stdout.splitlines()):
            if found := line.get("diagnostic"):
                text = f"{found['severity']}: {found['summary']} {found['detail']}"
                named = [
                    api.life.address for api in self.apis if f"{api.life.type} " in found["summary"]
                ]
                address = found.get("address") or (named[0] if named else "")
                diagnostics[address] = diagnostics.get(address, "") + text
        assert done.returncode == 0 or "error" in str(diagnostics), said[-3000:]
        assert "error: " not in diagnostics.get("", ""), diagnostics[""]
        return diagnostics

    def configure(self, blocks):
        required = block("required_providers", [f't = {{ source = "{SOURCE}" }}'])
        variable = block('variable "secrets"', ["sensitive = true"])
        self.write("main.tf", block("terraform", [required]) + variable + "".join(blocks))
        secrets = {name: text for a in self.apis for name, text in a.life.variables().items()}
        self.write("terraform.tfvars.json", json.dumps({"secrets": secrets}))

    def plan(self, blocks_of):
        """Plans until no fault is left to fail it. Gives the changes and the diagnostics."""
        while True:
            self.configure(text for api in self.apis for text in blocks_of(api))
            struck = {api: len(api.struck) for api in self.apis}
            diagnostics = self.run("plan", "-out=plan")
            failed = [a for a in struck if "error: " in diagnostics.get(a.life.address, "")]
            for api in failed:
                if len(api.struck) == struck[api]:
                    self.breach(0, api, f"the plan fails: {diagnostics[api.life.address]}")
                api.faults = []
            if not failed and len(struck) == len(self.apis):
                shown = json.loads(self.engine_says("show", "-json", "plan").stdout)
                changes = [c for c in shown.get("resource_changes", []) if "deposed" not in c]
                return {change["address"]: change["change"] for change in changes}, diagnostics

    def stored(self):
        """The attributes of each type's instances, deposed ones too."""
        state = json.loads(self.read("terraform.tfstate") or "{}")
        return {
            (each["mode"], each["type"]): [one["attributes"] for one in each["instances"]]
            for each in state.get("resources", [])
        }

    def take_step(self, name, blocks_of, is_calm=False):
        self.step = name
        for api in self.apis:
            api.struck.append(name)
            api.draw_faults(["read"])
            if is_calm:
                api.faults = []
        orphans = self.orphans(self.stored())
        changes, warnings = self.plan(blocks_of)
        for api in list(self.apis):
            if orphans.get(api) and f"{api.life.type} " not in str(warnings) and len(orphans) < 10:
                self.breach(3, api, "the plan did not warn of an object that is in no state")
            # As the warning asks, the user deletes those by hand.
            api.things = [thing for thing in api.things if thing not in orphans.get(api, [])]
        (self.folder / UNCLAIMED).unlink(missing_ok=True)

        for api in self.apis:
            self.between_plan_and_apply(api, changes.get(api.life.address), is_calm)
        self.is_applying = True
        diagnostics = self.run("apply", "plan")
        self.is_applying = False
        stored, unclaimed = self.stored(), self.read(UNCLAIMED)
        lingering = {api: api.ours() for api in self.apis}
        for api in self.apis:
            api.finish_work()
        orphans = self.orphans(stored)
        for api in list(self.apis):
            address = api.life.address
            change, said = changes.get(address), diagnostics.get(address, "")
            actions = ",".join(change["actions"]) if change else "none"
            self.counts[f"{actions} {'failed' if 'error: ' in said else 'done'}"] += 1
            instances = stored.get(("managed", api.life.type), [])
            things = [self.thing_of(api, attributes) for attributes in instances]
            listed = unclaimed.count(f'"type":"{api.life.type}"')
            if api.harm:
                self.breach(1, api, api.harm[0])
            elif api.was_taken_over:
                self.retire(api)
            elif any(thing and not thing.is_ours for thing in things):
                self.breach(1, api, "someone else's object is in the state")
            elif actions == "delete" and not instances and lingering[api]:
                self.breach(4, api, "the destroy succeeded, and the object lives")
            elif len(orphans.get(api, [])) > listed:
                self.breach(3, api, f"an object is in no state, and is not listed: {said}")
            elif is_calm and "error: " in said:
                self.breach(0, api, f"the apply fails: {said}")
            elif "create" in actions and "error: " not in said and not any(things):
                self.breach(2, api, "the create succeeded, and there is no object")
            elif change:
                self.check_changes(api, change, said, warnings.get(address, ""), instances)

    def thing_of(self, api, attributes):
        key = str(attributes["name" if api.life.is_named else "id"])
        same = [
            thing for thing in api.things if unicodedata.normalize("NFC", api.key(thing)) == key
        ]
        return same[0] if same else None

    def orphans(self, stored):
        """The objects that each life has made, and that are in no state."""
        orphans = {}
        for api in self.apis:
            held = [self.thing_of(api, each) for each in stored.get(("managed", api.life.type), [])]
            # The next read finds an object whose rename got no answer.
            is_renamed = api.life.is_named and None in held
            if lost := [
                t for t in api.ours() if t not in held and not is_renamed and not t.is_awaited
            ]:
                orphans[api] = lost
        return orphans

    def between_plan_and_apply(self, api, change, is_calm):
        life, draw = api.life, api.random
        actions = change["actions"] if change else []
        api.was_taken_over, api.faults = False, []
        for thing in api.ours():
            thing.untouched, thing.is_awaited = None, False
            if not is_calm and draw.random() < 0.5:
                api.second_writer(thing)
            thing.untouched = copy.deepcopy(thing.members)
        if is_calm:
            return
        api.draw_faults(["read", *[kind for kind in actions if kind != "no-op"] * 2])
        name = change["after"]["name"] if change and change["after"] else None
        if life.is_named and name and not api.find(name) and draw.random() < 0.15:
            api.add({**api.others_values(), "name": name}, is_ours=False)
        elif life.finds_by == "name_and_id" and api.ours() and draw.random() < 0.1:
            (thing, *_), api.was_taken_over = api.ours(), True
            api.things.remove(thing)
            api.add({**api.others_values(), "name": thing.members["name"]}, is_ours=False)

    def check_changes(self, api, change, said, warned, instances):
        """An apply changes at the API only what its plan showed, and all of that."""
        things = [self.thing_of(api, attributes) for attributes in instances]
        before, after = (leaves(as_json(change[side] or {})) for side in ("before", "after"))
        is_open = change["after_unknown"] or {}
        shown = {
            path for path in before.keys() | after.keys() if before.get(path) != after.get(path)
        }
        shown = {p for p in shown if p[-1] != "token" and is_open.get(p[0]) is not True}
        if change["actions"] == ["update"] and api.ours() and api.ours()[0].untouched:
            old, new = leaves(api.ours()[0].untouched), leaves(api.ours()[0].members)
            # With a rule go its token and its undeclared members.
            rules = {path[:2] for path in shown if path[0] == "rules" and path[2] == "name"}
            allowed = shown | (
                {("password",)} if "password" in warned and ("password",) not in new else set()
            )
            for path in old.keys() | new.keys():
                if old.get(path) != new.get(path) and path not in allowed and path[:2] not in rules:
                    return self.breach(
                        2, api, f"{path} went from {old.get(path)} to {new.get(path)}"
                    )
        if "error: " in said or change["actions"] in (["no-op"], ["delete"]) or not any(things):
            return None
        new = leaves(next(filter(None, things)).members)
        for path in shown if change["actions"] == ["update"] else after.keys() - {("id",)}:
            if new.get(path) != after.get(path) and path[-1] != "token":
                return self.breach(
                    2, api, f"{path} is {new.get(path)}, not {after.get(path)}: {said}"
                )
        for rule in instances[0].get("rules") or []:
            if rule["token"] not in (None, new.get(("rules", rule["name"], "token"))):
                return self.breach(
                    2, api, f"the rule {rule['name']} is stored with {rule['token']}"
                )
        return None

    def read_lists(self):
        """Reads each life's list during an apply, where one that fails leaves the others alone."""
        self.step = "list"
        listing = 'data "{}" "a" {{ depends_on = [terraform_data.later] }}\n'
        self.configure(
            [
                'resource "terraform_data" "later" {}\n',
                *(listing.format(a.life.type) for a in self.apis),
            ]
        )
        for api in self.apis:
            api.draw_faults(["page"])
        self.run("apply", "-auto-approve")
        stored = self.stored()
        for api in list(self.apis):
            lists = stored.get(("data", api.life.type), [])
            self.counts[f"list {'done' if lists else 'failed'}"] += 1
            if lists and lists[0]["logins"] != USERS:
                self.breach(5, api, f"the list is {lists[0]['logins']}")
        (self.folder / "terraform.tfstate").unlink()

    def live(self):
        def keep(api):
            return [api.life.resource()]

        def create_or_import(api):
            if not api.life.is_imported:
                return keep(api)
            key = unicodedata.normalize("NFC", api.key(api.ours()[0]))
            return [*keep(api), block("import", [f"to = {api.life.address}", f'id = "{key}"'])]

        def free_name(api):
            """A name that proved to be taken is given up."""
            taken = [thing.members["name"] for thing in api.things if not thing.is_ours]
            if api.life.config["name"] in taken:
                api.life.config["name"] = f"free-{api.count}"
            return taken

        self.read_lists()
        for api in self.apis:
            # No import can name an ID that the engine would respell.
            api.life.is_imported &= api.life.finds_by != "text_id"
            if api.life.is_imported:
                secret = (
                    {"password": api.life.secret()} if "password" in api.life.attributes else {}
                )
                api.add({**as_json(api.life.config), **secret}, is_ours=True).is_awaited = True
                api.life.change(["app-0"])
        self.take_step("create", create_or_import)
        for name in ["change", "change again"]:
            for api in self.apis:
                api.life.change(free_name(api))
                for thing in api.ours() if api.random.random() < 0.3 else []:
                    api.second_writer(thing)
            self.take_step(name, keep)
        for api in self.apis:
            free_name(api)
        self.take_step("settle", keep, is_calm=True)
        self.take_step("destroy", lambda _: [])
        self.take_step("destroy again", lambda _: [], is_calm=True)
        for api in list(self.apis):
            if api.ours():
                self.breach(4, api, "an object is left at the end")
        self.counts["whole lives"] = len(self.apis)
        print(json.dumps({"counts": dict(sorted(self.counts.items()))}))


if __name__ == "__main__":
    terrashim, engine, first, count = sys.argv[1:]
    with tempfile.TemporaryDirectory() as scratch:
        seeds = range(int(first), int(first) + int(count))
        Run(Path(terrashim).absolute(), Path(engine).absolute(), seeds, Path(scratch)).live()
