//! The keys in the derive and the builders, with functions for expressions.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use terrashim::{
    Attribute, Change, Client, Computed, Context, CreateRequest, DeleteRequest, Dynamic, Error,
    Model, Partial, Provider, ReadRequest, Resource, Result, Schema, Tester, Type, UpdateRequest,
};

#[derive(Model)]
struct Settings {
    #[tf(default = "main")]
    project: String,
    #[tf(default = "hunter2", sensitive)]
    token: String,
}

struct Connection;

impl Client for Connection {
    type Settings = Settings;

    async fn connect(_: Settings) -> Result<Connection> {
        Ok(Connection)
    }
}

#[derive(Model)]
#[tf(omits_empty, appears_within = "1m", lock = project_of, import_id = "${self.project}/${self.id}")]
#[tf(validation(condition = has_room, error_message = "A disk needs room."))]
struct Disk {
    #[tf(stable_unless = ["color"])]
    id: Computed<String>,
    #[tf(default_from = configured_project, replace)]
    project: String,
    #[tf(replace_if = shrinks)]
    size: u32,
    #[tf(normalize = without_hash)]
    color: String,
    #[tf(unreadable, sensitive)]
    key: Option<String>,
    #[tf(optional, ignore_added = ["sys/*"])]
    labels: BTreeMap<String, String>,
    #[tf(optional, ignore_added)]
    events: Vec<String>,
    #[tf(custom_type = duration)]
    window: Option<String>,
    note: Option<String>,
}

fn project_of(disk: &Partial<Disk>) -> Result<String> {
    match disk.project()?.as_str() {
        "broken" => Err(Error::new("no such project")),
        project => Ok(project.into()),
    }
}

fn has_room(disk: &Partial<Disk>) -> Result<bool> {
    Ok(disk.size()? > 0)
}

fn configured_project(settings: &Partial<Settings>) -> Result<String> {
    settings.project()
}

fn shrinks(old: &u32, new: &u32) -> bool {
    new < old
}

fn without_hash(color: &str) -> String {
    assert_ne!(color, "cursed");
    color.trim_start_matches('#').to_lowercase()
}

/// Keeps one object, as `habit` rewrites it.
#[derive(Clone)]
struct Service {
    schema: Schema,
    habit: fn(&mut Dynamic),
    stored: Arc<Mutex<Dynamic>>,
}

impl Service {
    fn start(schema: Schema, habit: fn(&mut Dynamic)) -> (Tester, Service) {
        let service = Service { schema, habit, stored: Arc::default() };
        let provider = Provider::new("example.com/test/t", "0.1.0").client::<Connection>();
        (Tester::new(provider.resource("t_x", service.clone())).unwrap(), service)
    }

    fn keep(&self, mut object: Dynamic) -> Result<Dynamic> {
        (self.habit)(&mut object);
        *self.stored.lock().unwrap() = object.clone();
        Ok(object)
    }
}

impl Resource for Service {
    type Model = Dynamic;

    fn schema(&self) -> Schema {
        self.schema.clone()
    }
    async fn create(&self, _: &Context, req: CreateRequest<Dynamic>) -> Result<Dynamic> {
        self.keep(req.planned)
    }
    async fn update(&self, _: &Context, mut req: UpdateRequest<Dynamic>) -> Result<Dynamic> {
        if req.clears("tier") {
            req.planned.set("tier", "standard");
        }
        self.keep(req.planned)
    }
    async fn read(&self, _: &Context, _: ReadRequest<Dynamic>) -> Result<Option<Dynamic>> {
        Ok(Some(self.stored.lock().unwrap().clone()))
    }
    async fn delete(&self, _: &Context, _: DeleteRequest<Dynamic>) -> Result<()> {
        Ok(())
    }
}

fn with_every_habit(disk: &mut Dynamic) {
    let color = disk.get::<String>("color").unwrap().replace("#FF", "ff").replace("hex", "cursed");
    disk.set("id", format!("id-{color}"));
    disk.set("color", color);
    disk.set("key", "***");
    disk.set("labels", BTreeMap::from([("sys/owner".to_owned(), "robot".to_owned())]));
    disk.set("events", vec!["ping".to_owned()]);
    disk.set("window", "3600");
    disk.remove("note");
}

#[test]
fn the_derive_has_every_key() -> Result<()> {
    let (tester, service) = Service::start(Disk::schema(), with_every_habit);
    let mut disk = tester.resource::<Disk>("t_x");
    let config = |more: &str| {
        format!(r##"{{"size": 2, "color": "#FF", "key": "k", "window": "1h", {more}}}"##)
    };
    let made = disk.apply(&config(r#""note": """#))?;
    assert_eq!((&*made.project, &*made.color, made.key.as_deref()), ("main", "#FF", Some("k")));
    assert_eq!((made.labels.len(), made.events.len()), (0, 0));
    assert_eq!(disk.plan(&config(r#""size": 3"#))?, Change::Update);
    assert_eq!(disk.plan(&config(r#""size": 1"#))?, Change::Replace);
    assert!(
        disk.plan(&config(r#""size": 0"#)).unwrap_err().to_string().contains("A disk needs room.")
    );
    assert_eq!(disk.apply(&config(r#""color": "00""#))?.id.get()?, "id-00");
    service.stored.lock().unwrap().set("window", "2h");
    assert_eq!(disk.plan(&config(r#""color": "00""#))?, Change::Update);

    assert!(disk.import("id-00").unwrap_err().to_string().contains("<project>/<id>"));
    assert_eq!(disk.import("main/id-00")?.key()?, None);
    disk.apply(&config(r#""color": "00""#))?;
    assert!(tester.take_warnings().iter().any(|warning| warning.contains("key can't be compared")));

    let mut older = tester.resource::<Disk>("t_x");
    assert_eq!(older.load(0, r#"{"id": "1", "size": 2}"#)?.project()?, "main");

    let mut other = tester.resource::<Disk>("t_x");
    let refusal = other.apply(&config(r#""project": "broken""#)).map(drop).unwrap_err().to_string();
    assert!(refusal.contains("lock failed: no such project"), "{refusal}");
    // A function that panics on the answer costs no object.
    assert!(other.apply(&config(r#""color": "hex""#)).is_err());
    assert_eq!(other.state()?.unwrap().id()?, "id-cursed");
    Ok(())
}

#[test]
fn advice_is_in_rust_and_names_the_field() {
    #[derive(Model)]
    #[tf(import_id = None)]
    struct Timer {
        window: String,
    }
    let line = line!() - 2;
    let (tester, _) = Service::start(Timer::schema(), |timer| timer.set("window", "1m"));
    let mut timer = tester.resource::<Dynamic>("t_x");
    let said = timer.apply(r#"{"window": "60s"}"#).unwrap_err().to_string();
    let advice =
        format!("add `#[tf(custom_type = duration)]` to this attribute ({}:{line}).", file!());
    assert!(said.contains(&advice), "{said}");
    assert!(timer.import("1").unwrap_err().to_string().contains("can't be imported"));
}

#[test]
fn durations_are_the_same_in_any_spelling() {
    let window = Attribute::new("window", Type::of::<String>());
    let schema = Schema::new().attribute(window.custom_type(terrashim::CustomType::Duration));
    let (tester, _) = Service::start(schema, |_| {});
    let mut timer = tester.resource::<Dynamic>("t_x");
    let config = |window: &str| format!(r#"{{"window": "{window}"}}"#);
    for (first, same, other) in [
        (
            "90m",
            &["1.5h", "1h30m0s", "PT1H30M", "5400", "5400.0", "+5400000ms", "P0DT90M"][..],
            "-90m",
        ),
        ("1w", &["7d", "P1W", "P7D", "168h"], "P7M"),
        ("P1Y", &["P12M"], "365d"),
        ("0", &["0s", "PT0S", "-0h"], "1ns"),
        ("1000000h", &["3600000000"], "1000000h1ns"),
    ] {
        timer.apply(&config(first)).unwrap();
        for spelling in same {
            assert_eq!(timer.plan(&config(spelling)).unwrap(), Change::None, "{spelling}");
        }
        assert_eq!(timer.plan(&config(other)).unwrap(), Change::Update, "{other}");
    }
    for wrong in ["", "P", "h", "1h30", "1 h", "1y", "1e9", "1.2.3s", "PT1D", &"9".repeat(300)] {
        assert!(timer.plan(&config(wrong)).is_err(), "{wrong}");
    }
}

/// With every pair of elements compared, this would take hours.
#[test]
fn a_large_set_whose_elements_differ_only_in_what_grows_is_paired() {
    type Labels = BTreeMap<String, String>;
    let schema = Schema::new()
        .attribute(Attribute::new("all", Type::set(Type::of::<Labels>())).ignore_added());
    let (tester, service) = Service::start(schema, |object| {
        let mut all: Vec<Labels> = object.get("all").unwrap();
        all.push(Labels::new());
        for (index, labels) in all.iter_mut().rev().enumerate() {
            labels.insert("added".into(), index.to_string());
        }
        object.set("all", all);
    });
    let all = Vec::from_iter((0..3000).map(|n| format!(r#"{{"team": "a", "name": "{n}"}}"#)));
    let (config, mut object) =
        (format!(r#"{{"all": [{}]}}"#, all.join(",")), tester.resource::<Dynamic>("t_x"));
    object.apply(&config).unwrap();
    let drifted =
        service.stored.lock().unwrap().to_json().replace(r#""name":"7""#, r#""name":"x""#);
    *service.stored.lock().unwrap() = Dynamic::from_json(&drifted).unwrap();
    assert_eq!(object.plan(&config).unwrap(), Change::Update);
}

#[test]
fn a_zero_in_any_spelling_is_empty_and_an_imported_token_stays_null() -> Result<()> {
    #[derive(Model)]
    #[tf(omits_empty)]
    struct Lease {
        #[tf(stable)]
        id: Computed<String>,
        #[tf(unreadable)]
        token: Computed<String>,
        #[tf(custom_type = duration)]
        ttl: Option<String>,
        #[tf(custom_type = duration)]
        grace: Option<String>,
    }
    let (tester, _) = Service::start(Lease::schema(), |lease| {
        *lease = Dynamic::from_json(r#"{"id": "1", "token": "shown", "grace": 0}"#).unwrap();
    });
    let mut lease = tester.resource::<Dynamic>("t_x");
    let made = lease.apply(r#"{"ttl": "0s"}"#)?.to_json();
    assert_eq!(made, r#"{"grace":null,"id":"1","token":"shown","ttl":"0s"}"#);
    lease.import("1")?;
    let updated = lease.apply(r#"{"grace": "0h"}"#)?.to_json();
    assert_eq!(updated, r#"{"grace":"0h","id":"1","token":null,"ttl":null}"#);
    Ok(())
}

#[test]
fn an_update_learns_which_server_default_was_removed() -> Result<()> {
    #[derive(Model)]
    struct Volume {
        #[tf(server_default)]
        tier: Computed<String>,
    }
    let (tester, _) = Service::start(Volume::schema(), |_| {});
    let mut volume = tester.resource::<Volume>("t_x");
    volume.apply(r#"{"tier": "fast"}"#)?;
    assert_eq!(volume.apply("{}")?.tier.get()?, "standard");
    assert_eq!(volume.plan("{}")?, Change::None);
    Ok(())
}

#[test]
fn a_default_from_a_sensitive_setting_needs_a_sensitive_attribute() -> Result<()> {
    let plan = |attribute: Attribute| {
        let (tester, _) = Service::start(Schema::new().attribute(attribute), |_| {});
        tester.resource::<Dynamic>("t_x").plan("{}").map_err(|error| error.to_string())
    };
    let copy = Attribute::new("copy", Type::of::<String>());
    let of_token = copy.clone().default_from(|settings: &Partial<Settings>| settings.token());
    let refusal = plan(of_token.clone()).unwrap_err();
    assert!(
        refusal.contains("made of a sensitive setting") && !refusal.contains("hunter2"),
        "{refusal}"
    );
    assert_eq!(plan(of_token.sensitive()), Ok(Change::Create));
    assert_eq!(plan(copy.default_from(configured_project)), Ok(Change::Create));
    Ok(())
}

#[test]
fn old_state_opens_under_new_names_and_a_masked_member_is_kept() -> Result<()> {
    #[derive(Model)]
    #[tf(version = 1, renamed_from = ["t_old"])]
    struct Hook {
        #[tf(renamed_from = ["options"], unreadable = ["key"])]
        settings: BTreeMap<String, String>,
    }
    let (tester, _) = Service::start(Hook::schema(), |hook| {
        hook.set("settings", BTreeMap::from([("key".to_owned(), "***".to_owned())]));
    });
    let old = tester.resource::<Hook>("t_x").load(0, r#"{"options": {"key": "old"}}"#)?;
    assert_eq!(old.settings()?["key"], "old");
    let made = tester.resource::<Hook>("t_x").apply(r#"{"settings": {"key": "new"}}"#)?;
    assert_eq!(made.settings["key"], "new");
    Ok(())
}
