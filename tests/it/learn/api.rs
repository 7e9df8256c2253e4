//! An API of projects and their things, whose habits are drawn at random and hidden from its manifest.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::{Map, Value, json};

use super::Author;
use crate::rest::mock::{Mock, Reply, Seen, Store, reply, text};

pub const TOKEN: &str = "made-up-token";

/// What the API does with one member of a thing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Habit {
    Plain,
    Lowers,
    Trims,
    DropsHash,
    Sorts,
    AddsLabel,
    Masks,
    Hides,
    Fills,
    IgnoresChange,
    RefusesChange,
    OnlyByUpdate,
    AnswersElsewhere,
    IgnoresNull,
    /// It is accepted, and never stored. No key says that.
    Ignored,
    /// It can be switched on, and never off. That is not `replace`.
    OneWay,
    /// An update of it fails with a 500, which teaches nothing.
    Breaks,
    /// It changes only while `detailed` is set, which is not `replace` either.
    NeedsOther,
    /// It is declared with `replace`, and an update changes it.
    Unfixed,
    /// It is declared as required, and isn't.
    Unrequired,
    /// The manifest lacks it, and a create needs it.
    Undeclared,
    /// Its objects are sorted by their names, which must differ.
    SortsByName,
}

/// Each habit's attribute, with its declaration and the keys that are true of it.
const MEMBERS: [(Habit, &str, &str, &[&str]); 22] = [
    (Habit::Plain, "size", "type = int64", &[]),
    (Habit::Lowers, "region", "type = string", &["custom_type = case_insensitive"]),
    (Habit::Trims, "note", "type = string", &["normalize = trimspace(value)"]),
    (Habit::DropsHash, "color", "type = string", &["normalize = lower(trimprefix(value, \"#\"))"]),
    (Habit::Sorts, "zones", "type = list(string)", &["custom_type = multiset"]),
    (Habit::AddsLabel, "marks", "type = map(string)", &["ignore_added = [\"sys/kind\"]"]),
    (Habit::Masks, "secret", "type = string\nsensitive = true", &["unreadable = true"]),
    (Habit::Hides, "pin", "type = string\nsensitive = true", &["unreadable = true"]),
    (Habit::Fills, "tier", "type = string", &["server_default = true"]),
    (Habit::IgnoresChange, "flavor", "type = string", &["replace = true"]),
    (Habit::RefusesChange, "engine", "type = string", &["replace = true"]),
    (Habit::OnlyByUpdate, "motto", "type = string", &["after_create = true"]),
    (
        Habit::AnswersElsewhere,
        "contact",
        "type = string",
        &["from = object.info.reach", "unreadable = false"],
    ),
    (Habit::IgnoresNull, "summary", "type = string", &["default = \"\""]),
    (Habit::Ignored, "legacy", "type = string", &[]),
    (Habit::OneWay, "sealed", "type = bool", &[]),
    (Habit::Breaks, "shaky", "type = string", &[]),
    (Habit::NeedsOther, "depth", "type = string", &[]),
    (Habit::Unfixed, "shape", "type = string\nreplace = true", &["replace = false"]),
    (Habit::Unrequired, "purpose", "type = string", &["optional = true"]),
    (Habit::Undeclared, "seats", "", &["type = int64"]),
    (
        Habit::SortsByName,
        "rules",
        "nesting = \"list\"\nattribute \"name\" { type = string }\nattribute \"port\" { type = int64 }",
        &["custom_type = multiset", "key = [\"name\"]"],
    ),
];

#[derive(Clone, Debug, Default)]
pub struct Truth {
    pub habits: Vec<Habit>,
    /// A POST with a name that is taken overwrites that thing.
    pub upserts: bool,
    /// A deleted thing goes on reading, with a flag.
    pub deletes_softly: bool,
    /// A thing that doesn't exist is answered with 403.
    pub hides_missing: bool,
    pub only_puts: bool,
    /// A create answers with the thing inside another object.
    pub wraps_create: bool,
    pub delete_needs_etag: bool,
    /// `revision` is declared stable, and each update raises it.
    pub counts_revisions: bool,
    /// `weight` is declared an integer, and answered with a fraction.
    pub has_fraction: bool,
    /// The declared probe answers anybody.
    pub has_open_probe: bool,
    /// A PATCH that repeats the name is refused.
    pub refuses_repeats: bool,
    /// The list is declared to follow `Link` headers, and its pages go by an offset.
    pub pages_by_offset: bool,
}

impl Truth {
    pub fn draw(seed: u64) -> Truth {
        let mut rng = Rng::with_seed(seed);
        let mut chance = |one_in: u8| rng.u8(..one_in) == 0;
        let habits = MEMBERS.iter().map(|member| member.0);
        let (deletes_softly, only_puts) = (chance(4), chance(5));
        // A PUT has no way to leave a member as it is, or to say null.
        let suits =
            |habit: &Habit| !only_puts || ![Habit::IgnoresNull, Habit::NeedsOther].contains(habit);
        Truth {
            habits: habits.filter(|_| chance(2)).filter(suits).collect(),
            upserts: chance(3),
            hides_missing: !deletes_softly && chance(4),
            wraps_create: chance(4),
            delete_needs_etag: chance(4),
            counts_revisions: chance(2),
            has_fraction: chance(3),
            has_open_probe: chance(3),
            refuses_repeats: !only_puts && chance(4),
            pages_by_offset: chance(2),
            deletes_softly,
            only_puts,
        }
    }

    fn members(
        &self,
    ) -> impl Iterator<Item = &(Habit, &'static str, &'static str, &'static [&'static str])> {
        MEMBERS.iter().filter(|member| self.habits.contains(&member.0))
    }

    /// Every key that is true, after the blocks that it stands in.
    pub fn keys(&self) -> BTreeSet<String> {
        let of_members = self.members().flat_map(|(_, name, _, keys)| {
            keys.iter().map(move |key| format!("t_thing/{name}/{key}"))
        });
        let of_type = [
            (self.upserts, "t_thing/unique = [\"name\"]"),
            (
                self.deletes_softly,
                "t_thing/read/gone = contains([404, 410], response.status) || response.body.deleted == true",
            ),
            (self.hides_missing, "t_thing/read/gone = contains([404, 410, 403], response.status)"),
            (self.only_puts, "t_thing/update/method = \"PUT\""),
            (self.wraps_create, "t_thing/create/result = response.body.made"),
            (self.delete_needs_etag, "t_thing/delete/body = { etag = self.etag }"),
            (self.counts_revisions, "t_thing/revision/stable = false"),
            (self.has_fraction, "t_thing/weight/type = number"),
            (self.refuses_repeats, "t_thing/update/body = changes"),
            (
                self.pages_by_offset,
                "t_project/next = length(response.body) > 0 ? { offset = seen } : null",
            ),
            (self.has_open_probe, "t/api/probe = \"/projects\""),
        ];
        of_members.chain(of_type.into_iter().filter(|own| own.0).map(|own| own.1.into())).collect()
    }

    fn manifest(&self) -> String {
        let declare = |(habit, name, keys, _): &(Habit, &str, &str, _)| match habit {
            Habit::Undeclared => String::new(),
            Habit::Unrequired => format!("attribute \"{name}\" {{ {keys} }}\n"),
            _ => format!("attribute \"{name}\" {{\n{keys}\noptional = true\n}}\n"),
        };
        let members: String = self.members().map(declare).collect();
        let probe = if self.has_open_probe { "/version" } else { "/me" };
        format!(
            r#"provider "t" {{
  source  = "example.com/acme/t"
  version = "0.1.0"
  api {{
    url     = provider.url
    headers = {{ Authorization = provider.token }}
    probe   = "{probe}"
  }}
  attribute "url" {{
    type = string
    env  = "T_URL"
  }}
  attribute "token" {{
    type      = string
    sensitive = true
    env       = "T_TOKEN"
  }}
}}

resource "t_project" {{
  path = "/projects/${{self.id}}"
  attribute "id" {{
    type     = int64
    computed = true
    identity = true
  }}
  attribute "name" {{ type = string }}
}}

list "t_project" {{
  path = "/projects"
  next = response.links.next
}}

resource "t_thing" {{
  path = "/projects/${{self.project}}/things/${{self.id}}"
  id   = int64
  attribute "project" {{ type = int64 }}
  attribute "name" {{ type = string }}
  attribute "detailed" {{
    type     = bool
    optional = true
  }}
  attribute "revision" {{
    type     = int64
    computed = true
    stable   = true
  }}
  attribute "weight" {{
    type     = int64
    computed = true
  }}
  attribute "etag" {{
    type     = string
    computed = true
  }}
{members}}}
"#
        )
    }

    /// Starts the API, with objects of someone else's in it, and writes its manifest.
    pub fn start(&self) -> (Mock, Author) {
        let (mock, truth, mut last_id) = (Mock::start(), self.clone(), 10);
        mock.put("/projects/1", json!({"id": 1, "name": "example"}));
        mock.put("/projects/2", json!({"id": 2, "name": "terrashim"}));
        mock.put("/projects/1/things/3", json!({"id": 3, "name": "example"}));
        mock.behave(move |request, store| Some(truth.answer(request, store, &mut last_id)));
        let author = Author::new(&mock.url);
        author.space.env("T_TOKEN", TOKEN).write("t/provider.hcl", &self.manifest());
        let examples = json!({"name": {"examples": ["example"]}});
        let values = json!({"format": 1, "types": {"t_project": examples, "t_thing": examples}});
        author.space.write("t/openapi.values.json", &values.to_string());
        (mock, author)
    }

    pub fn answer(&self, request: &Seen, store: &mut Store, last_id: &mut u64) -> Reply {
        let (path, method) = (request.path.as_str(), request.method.as_str());
        let refuse = |status, message: &str| reply(status, json!({"message": message}));
        let is_thing = path.contains("/things");
        match path {
            "/version" => return reply(200, json!({})),
            _ if request.header("authorization") != TOKEN => return refuse(401, "who are you"),
            "/me" => return reply(200, json!({})),
            _ if !path.starts_with("/projects") => return refuse(404, "no such path"),
            _ if is_thing && !store.objects.contains_key(path.split("/things").next().unwrap()) => {
                return refuse(404, "no such project");
            }
            _ => {}
        }
        let sent = request.json().as_object().cloned().unwrap_or_default();
        let shown = |object: &Value| if is_thing { self.shown(object) } else { object.clone() };
        if path.ends_with('s') {
            let is_inside = |own: &str| own.rsplit_once('/').unwrap().0 == path;
            let mut all = store
                .objects
                .iter()
                .filter(|(own, object)| is_inside(own) && object["deleted"] != true);
            if method == "GET" {
                let number =
                    |name| request.parameter(name).filter(|_| self.pages_by_offset)?.parse().ok();
                let page = all.skip(number("offset").unwrap_or(0));
                let page = page.take(number("limit").unwrap_or(usize::MAX));
                return reply(200, page.map(|own| shown(own.1)).collect());
            }
            match sent.get("seats") {
                _ if !is_thing || !self.habits.contains(&Habit::Undeclared) => {}
                None => return refuse(422, "the field seats is required"),
                Some(seats) if !seats.is_number() => return refuse(422, "seats is no number"),
                Some(_) => {}
            }
            let twin = all.find(|own| own.1["name"] == sent["name"]).map(|own| own.1["id"].clone());
            // Projects upsert only for names that no experiment may use.
            if twin.is_some() && !(is_thing && self.upserts) && sent["name"] != "example" {
                return refuse(409, "that is taken");
            }
            *last_id += 1;
            let mut object = json!({"id": twin.unwrap_or(json!(last_id)), "revision": 1});
            if let Err((status, message)) = self.store(&mut object, &sent, true) {
                return refuse(status, &message);
            }
            store.objects.insert(format!("{path}/{}", object["id"]), object.clone());
            return reply(
                201,
                if is_thing && self.wraps_create {
                    json!({"made": shown(&object)})
                } else {
                    shown(&object)
                },
            );
        }
        let Some(mut object) = store.objects.get(path).cloned() else {
            return refuse(if is_thing && self.hides_missing { 403 } else { 404 }, "no");
        };
        match method {
            "GET" => {}
            "DELETE"
                if is_thing
                    && self.delete_needs_etag
                    && sent.get("etag") != Some(&shown(&object)["etag"]) =>
            {
                return refuse(422, "[ETag]: Required");
            }
            "DELETE" if is_thing && self.deletes_softly => object["deleted"] = json!(true),
            "DELETE" => {
                store.objects.retain(|own, _| own != path && !own.starts_with(&format!("{path}/")));
                return text(204, "");
            }
            _ if (method == "PUT") != (is_thing && self.only_puts) => {
                return refuse(405, "not that way");
            }
            _ if is_thing && self.refuses_repeats && sent.get("name") == Some(&object["name"]) => {
                return refuse(409, "that is taken");
            }
            _ => {
                let mut sent = sent;
                for (_, name, ..) in MEMBERS.iter().filter(|_| method == "PUT").chain([&(
                    Habit::Plain,
                    "detailed",
                    "",
                    &[][..],
                )]) {
                    if method == "PUT" {
                        sent.entry(*name).or_insert(Value::Null);
                    }
                }
                if let Err((status, message)) = self.store(&mut object, &sent, false) {
                    return refuse(status, &message);
                }
                object["revision"] = json!(
                    object["revision"].as_u64().unwrap_or(0) + u64::from(self.counts_revisions)
                );
            }
        }
        store.objects.insert(path.into(), object.clone());
        reply(200, shown(&object))
    }

    fn store(
        &self,
        object: &mut Value,
        sent: &Map<String, Value>,
        is_new: bool,
    ) -> Result<(), (u16, String)> {
        let is_detailed = sent.get("detailed").unwrap_or(&object["detailed"]) == true;
        for (name, value) in sent.iter().filter(|own| !["id", "revision"].contains(&own.0.as_str()))
        {
            let habit = self
                .members()
                .find(|member| member.1 == name)
                .map_or(Habit::Plain, |member| member.0);
            let is_change = !is_new && object[name] != *value;
            let text = value.as_str().unwrap_or_default();
            object[name] = match habit {
                Habit::RefusesChange if is_change => {
                    return Err((422, format!("{name} is immutable")));
                }
                Habit::OneWay if is_change && object[name] == true => {
                    return Err((422, "it is final".into()));
                }
                Habit::Breaks if is_change => return Err((500, "oops".into())),
                Habit::IgnoresChange if !is_new => continue,
                Habit::NeedsOther if !is_new && !is_detailed => continue,
                Habit::OnlyByUpdate if is_new => continue,
                Habit::IgnoresNull if value.is_null() => continue,
                Habit::Ignored => continue,
                _ if value.is_null() => Value::Null,
                Habit::Lowers => json!(text.to_lowercase()),
                Habit::Trims => json!(text.trim()),
                Habit::DropsHash => json!(text.trim_start_matches('#').to_lowercase()),
                Habit::Sorts => json!(BTreeSet::from_iter(
                    value.as_array().unwrap().iter().map(|one| one.as_str())
                )),
                Habit::SortsByName => {
                    let rules = value.as_array().unwrap();
                    let by_name =
                        BTreeMap::from_iter(rules.iter().map(|own| (own["name"].as_str(), own)));
                    if by_name.len() < rules.len() {
                        return Err((422, "two rules have one name".into()));
                    }
                    json!(Vec::from_iter(by_name.into_values()))
                }
                Habit::AddsLabel => {
                    let entries =
                        value.as_object().unwrap().iter().filter(|entry| !entry.1.is_null());
                    let mut marks: BTreeMap<&str, Value> =
                        entries.map(|(key, own)| (key.as_str(), own.clone())).collect();
                    marks.insert("sys/kind", json!("thing"));
                    json!(marks)
                }
                _ => value.clone(),
            };
        }
        Ok(())
    }

    fn shown(&self, object: &Value) -> Value {
        let mut shown = object.clone();
        shown["weight"] = if self.has_fraction { json!(1.5) } else { json!(1) };
        shown["etag"] = json!(format!("v{}", object["revision"]));
        for (habit, name, ..) in self.members() {
            let value = shown.as_object_mut().unwrap().remove(*name).unwrap_or_default();
            match habit {
                Habit::Fills if value.is_null() => shown[name] = json!("basic"),
                Habit::AnswersElsewhere => shown["info"] = json!({"reach": value}),
                _ if value.is_null() => {}
                Habit::Masks => shown[name] = json!("********"),
                Habit::Hides => {}
                _ => shown[name] = value,
            }
        }
        shown
    }
}
