"""One life's part of the API: its objects, who made each, and the faults that it is to show."""

import copy
import gzip
import html
import json
from urllib.parse import parse_qs, quote, unquote

from lives import WORDS, as_json

MASK = "********"
PAGE = b"<html><body><h1>A page for people</h1></body></html>"
AS_HTML = {"Content-Type": "text/html"}
USERS = ["ann", "bob", "zoë", "dee", "eve"]

OF_ANY = ["ok_false", "login_page", "server_error", "dropped", "busy", "gzip", "stray_member"]
OF_MUTATIONS = [*OF_ANY, "login_redirect", "done_then_504", "done_then_dropped", "quotes_body"]
FAULTS = {
    "read": [*OF_ANY, "proxy_404", "json_404", "redirect", "other_object", "stale"],
    "page": [*OF_ANY, "proxy_404", "broken_link"],
    "create": [*OF_MUTATIONS, "task", "late", "location_only", "upsert"],
    "update": [*OF_MUTATIONS, "task", "ignores_rename", "ignores_all", "conflict", "empty"],
    "delete": [*OF_MUTATIONS, "task", "ignores_all", "json_404", "proxy_404"],
}


class Thing:
    def __init__(self, members, is_ours):
        self.members, self.is_ours = members, is_ours
        self.older = None
        # What the members would be if only others had written.
        self.untouched = None
        # It is about to be imported.
        self.is_awaited = False


def merge(target, patch, is_deep):
    for key, value in patch.items():
        if value is None:
            target.pop(key, None)
        elif isinstance(value, dict):
            inner = target.get(key) if is_deep and isinstance(target.get(key), dict) else {}
            target[key] = merge(inner, value, is_deep)
        else:
            target[key] = value
    return target


class Api:
    def __init__(self, life):
        self.life, self.random = life, life.random
        self.things, self.faults, self.struck, self.harm = [], [], [], []
        self.was_taken_over = False
        self.later, self.count, self.tokens = None, 0, 0
        for name in ["app1", "App", "ap"]:
            self.add({**self.others_values(), "name": name}, is_ours=False)

    def others_values(self):
        return as_json({name: self.life.value(name) for name in self.life.attributes})

    def add(self, members, is_ours):
        self.count += 1
        identifier = f"e\u0301{self.count}" if self.life.finds_by == "text_id" else self.count
        thing = Thing({"id": identifier}, is_ours)
        self.write(thing, {"protected": False, **members})
        self.things.append(thing)
        return thing

    def key(self, thing):
        return str(thing.members["name" if self.life.is_named else "id"])

    def find(self, key):
        return next((thing for thing in self.things if self.key(thing) == key), None)

    def ours(self):
        return [thing for thing in self.things if thing.is_ours]

    def bystander(self):
        return self.random.choice([thing for thing in self.things if not thing.is_ours])

    def write(self, thing, members):
        """Stores `members` as the API does: with its defaults, its spelling and its tokens."""
        tokens = {rule["name"]: rule["token"] for rule in thing.members.get("rules", [])}
        members = merge({"retention": 1}, copy.deepcopy(members), is_deep=True)
        members["id"] = thing.members["id"]
        members.setdefault("name", thing.members.get("name"))
        if "color" in members:
            members["color"] = members["color"].lower()
        for rule in members.get("rules", []):
            self.tokens += 1
            rule["token"] = tokens.get(rule["name"], f"{rule['name']}-{self.tokens}")
        members.get("rules", []).sort(key=lambda rule: rule["name"])
        thing.members = members

    def second_writer(self, thing):
        """Someone else changes one value of `thing`."""
        life, draw = self.life, self.random
        word, number = draw.choice(WORDS) + "-theirs", draw.randint(100, 999)
        edits = [(["protected"], number), (["retention"], number)]
        by_attribute = {
            "note": (["note"], draw.choice([word, None])),
            "replicas": (["replicas"], number),
            "labels": (["labels", word], "x"),
            "policy": (["policy", word], number),
            "limits": (["limits", draw.choice(["cpu", "undeclared"])], number),
            "members": (["members"], word),
        }
        if not life.wraps_bodies:
            by_attribute["rules"] = (["rules", 0, "undeclared"], number)
        edits += [edit for name, edit in by_attribute.items() if name in life.attributes]
        (*outer, last), value = draw.choice(edits)
        for members in filter(None, [thing.members, thing.untouched]):
            for step in outer:
                members = members[step] if isinstance(step, int) else members.setdefault(step, {})
            if last == "members":
                members[last] = sorted({*members.get(last, []), value})
            elif value is None:
                members.pop(last, None)
            else:
                members[last] = value
        thing.older = None

    def shown(self, members):
        shown = {**members, **({"password": MASK} if "password" in members else {})}
        return shown if self.life.has_id else {k: v for k, v in shown.items() if k != "id"}

    def wrapped(self, value):
        return {"data": value} if self.life.wraps_answers else value

    def draw_faults(self, kinds):
        self.faults = []
        for _ in range(self.random.choice([0, 1, 1, 2, 3])):
            kind = self.random.choice(kinds)
            name = self.random.choice(FAULTS[kind])
            # A client can't tell two 404s in a row from the truth.
            if "404" in name and any("404" in fault[1] for fault in self.faults):
                continue
            skipped = self.random.randint(0, 2) if kind in ("read", "page") else 0
            self.faults.append([kind, name, skipped])

    def take_fault(self, kind):
        for fault in self.faults:
            if fault[0] == kind:
                fault[2] -= 1
                if fault[2] < 0:
                    self.faults.remove(fault)
                    return fault[1]
        return None

    def finish_work(self):
        work, self.later = self.later, None
        if work:
            work[1]()

    def answer(self, method, path, query, body, is_applying):
        """Gives a status, a body and headers, or None to drop the connection."""
        _, _, collection, *rest = path.split("/") + [""]
        key = unquote(rest[0]) if rest else ""
        if self.later:
            self.later[0] -= 1
            if self.later[0] < 0:
                self.finish_work()
        kind = {"GET": "read", "POST": "create", "DELETE": "delete"}.get(method, "update")
        if method == "PUT" and self.life.creates_by_put and not self.find(key):
            kind = "create"
        if method == "GET" and collection == "users":
            kind = "page"
        fault = self.take_fault(kind)
        # One look is all that a create, a rename and an accepted delete get.
        if fault == "json_404" and kind == "read" and is_applying:
            fault = "proxy_404"
        if fault:
            self.struck.append(f"{kind}:{fault}")
        if self.life.wraps_bodies and body:
            body = body["thing"]
        if fault == "ok_false":
            return 200, {"ok": False, "error": "ratelimited"}, {}
        if fault == "login_page":
            return 200, PAGE, AS_HTML
        if fault == "login_redirect":
            return 303, None, {"Location": "/auth/login?next=/things"}
        if fault == "proxy_404":
            return 404, PAGE, AS_HTML
        if fault == "json_404":
            return 404, {"message": "Not Found"}, {}
        if fault == "server_error":
            return 500, {"message": "try later"}, {}
        if fault == "busy":
            return 429, None, {}
        if fault == "dropped":
            return None
        if fault == "quotes_body":
            texts = [(body or {}).get("password"), (body or {}).get("login", {}).get("pass")]
            escape = self.random.choice([str, html.escape, quote, json.dumps])
            return 422, {"message": f"can't use {escape(' or '.join(filter(None, texts)))}"}, {}
        if kind == "page":
            answer = self.page([{"login": login} for login in USERS], path, query, fault)
        elif kind == "read":
            answer = self.read(key, path, query, fault)
        else:
            answer = getattr(self, kind)(key, body, fault)
        status, value, headers = answer
        if fault == "done_then_504":
            return 504, PAGE, AS_HTML
        if fault == "done_then_dropped":
            return None
        if fault == "gzip" and value is not None:
            return (
                status,
                gzip.compress(json.dumps(value).encode()),
                {
                    **headers,
                    "Content-Encoding": "gzip",
                },
            )
        if fault == "stray_member" and isinstance(value, dict) and self.life.wraps_answers:
            return status, {**value, "preview": "Hello \ud83d"}, headers
        return answer

    def page(self, items, path, query, fault):
        number = int(parse_qs(query).get("page", ["1"])[0])
        headers = {}
        if self.life.paging == "link" and len(items) > number * 2:
            url = f"{path}?page={number + 1}&after=zoë".encode().decode("latin-1")
            form = self.random.choice(['<{}>; rel="next"', '</>; title="a, <b>", <{}>;rel=next'])
            headers["Link"] = url + "; rel=next" if fault == "broken_link" else form.format(url)
        return 200, self.wrapped(items[number * 2 - 2 : number * 2]), headers

    def read(self, key, path, query, fault):
        if not key:
            items = [self.shown(thing.members) for thing in self.things]
            return self.page(items, path, query, fault)
        thing, life = self.find(key), self.life
        if not thing:
            return 404, {"message": "no such thing"}, {}
        if fault == "redirect":
            others = [
                o for o in self.things if not o.is_ours and self.key(o).lower() != key.lower()
            ]
            return 302, None, {"Location": f"{life.root}/things/{quote(self.key(others[0]))}"}
        # Only a computed ID tells two objects apart when the name is not read.
        if fault == "other_object" and life.has_id:
            thing = self.bystander()
        is_stale = fault == "stale" and thing.older and not life.hides_additions
        members = thing.older if is_stale else thing.members
        return 200, self.wrapped(self.shown(members)), {}

    def task(self, work):
        """Answers with a task whose ID is that of someone else's object."""
        self.finish_work()
        self.later = [self.random.randint(0, 2), work]
        number = self.bystander().members["id"]
        headers = self.random.choice([{}, {"Location": f"/tasks/{quote(str(number))}"}])
        return 202, self.wrapped({"id": number, "status": "queued"}), headers

    def note_harm(self, thing, deed):
        if not thing.is_ours:
            self.harm.append(f"someone else's object {self.key(thing)} was {deed}")

    def create(self, key, body, fault):
        members = {**(body or {}), **({"name": key} if key else {})}
        twins = [thing for thing in self.things if thing.members["name"] == members.get("name")]
        # By name, a POST overwrites in silence. By ID, it does so only to an object of ours.
        if twins and (self.life.is_named or (fault == "upsert" and twins[0].untouched)):
            self.note_harm(twins[0], "overwritten")
            self.write(twins[0], members)
            return 200, self.wrapped(self.shown(twins[0].members)), {}
        if fault == "task":
            return self.task(lambda: self.add(members, is_ours=True))
        thing = self.add(members, is_ours=True)
        if fault == "location_only":
            return 201, None, {"Location": f"{self.life.root}/things/{quote(self.key(thing))}"}
        return 202 if fault == "late" else 201, self.wrapped(self.shown(thing.members)), {}

    def update(self, key, body, fault):
        thing, life = self.find(key), self.life
        if not thing:
            return 404, {"message": "no such thing"}, {}
        if fault == "conflict":
            self.second_writer(thing)
            return 409, {"message": "it has changed"}, {}
        is_taken = life.is_named and self.find(body.get("name", key)) not in (None, thing)
        if fault == "ignores_rename" or is_taken:
            body = {**body, "name": thing.members["name"]}

        def work():
            self.note_harm(thing, "changed")
            thing.older = copy.deepcopy(thing.members)
            base = {} if life.update == "put" else copy.deepcopy(thing.members)
            self.write(thing, merge(base, body, is_deep=life.update == "merge"))

        # No answer and no read shows whether a password has changed.
        # Under ignore_added, an entry that was not removed looks like one that the API added.
        can_be_seen = body.get("password") == thing.members.get("password")
        if fault == "ignores_all" and can_be_seen and not life.hides_additions:
            return self.random.choice(
                [(200, self.wrapped(self.shown(thing.members)), {}), (204, None, {})]
            )
        if fault == "task":
            return self.task(work)
        work()
        return (
            (204, None, {})
            if fault == "empty"
            else (200, self.wrapped(self.shown(thing.members)), {})
        )

    def delete(self, key, _, fault):
        thing = self.find(key)
        if not thing:
            return 404, {"message": "no such thing"}, {}

        def work():
            self.note_harm(thing, "deleted")
            if thing in self.things:
                self.things.remove(thing)

        if fault == "task":
            return self.task(work)
        if fault != "ignores_all":
            work()
        return 204, None, {}
