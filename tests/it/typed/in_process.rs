//! The typed API under `Tester`, with no engine.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use terrashim::{
    Attribute, Change, Client, Computed, Context, CreateRequest, DataRequest, DataSource,
    DeleteRequest, Dynamic, Error, Model, Partial, Provider, ReadRequest, Resource, Result, Schema,
    Tester, Type, UpdateRequest,
};

#[derive(Model, Clone, Debug, PartialEq)]
struct Disk {
    #[tf(replace)]
    name: String,
    #[tf(default = 10)]
    size: u16,
    #[tf(optional)]
    tags: Vec<String>,
    #[tf(stable)]
    id: Computed<String>,
    load: Computed<f64>,
}

/// Its disks' names choose how it fails.
#[derive(Clone, Default)]
struct Disks {
    stored: Arc<Mutex<BTreeMap<String, Disk>>>,
    attempts: Arc<Mutex<u32>>,
}

impl Resource for Disks {
    type Model = Disk;

    async fn create(&self, ctx: &Context, req: CreateRequest<Disk>) -> Result<Disk> {
        let attempt = {
            let mut attempts = self.attempts.lock().unwrap();
            *attempts += 1;
            *attempts
        };
        let mut disk = req.planned;
        if disk.name == "busy" && attempt == 1 {
            return Err(Error::new("Try later").retryable());
        }
        let id = format!("d{attempt}");
        disk.id = id.clone().into();
        ctx.checkpoint(&disk)?;
        disk.load = if disk.name == "nan" { f64::NAN } else { 0.5 }.into();
        let size = if disk.name == "grows" { 99 } else { disk.size };
        self.stored.lock().unwrap().insert(id, Disk { size, ..disk.clone() });
        assert!(disk.name != "panics" || attempt > 1, "no space");
        Ok(disk)
    }

    async fn read(&self, _: &Context, req: ReadRequest<Disk>) -> Result<Option<Disk>> {
        Ok(self.stored.lock().unwrap().get(&req.prior.id()?).cloned())
    }

    async fn update(&self, ctx: &Context, req: UpdateRequest<Disk>) -> Result<Disk> {
        if req.changes("tags") {
            let mut done = Partial::<Disk>::default();
            done.set_size(req.planned.size);
            ctx.checkpoint(&done)?;
            return Err(Error::new("Tagging is down"));
        }
        let disk = Disk { load: 0.25.into(), ..req.planned };
        self.stored.lock().unwrap().insert(disk.id.get()?.clone(), disk.clone());
        Ok(disk)
    }

    async fn delete(&self, _: &Context, req: DeleteRequest<Disk>) -> Result<()> {
        self.stored.lock().unwrap().remove(&req.prior.id()?);
        Ok(())
    }
}

fn provider() -> Provider {
    Provider::new("example.com/acme/test", "0.1.0")
}

fn disks() -> (Tester, Disks) {
    let disks = Disks::default();
    (Tester::new(provider().resource("test_disk", disks.clone())).unwrap(), disks)
}

fn ids(disks: &Disks) -> Vec<String> {
    disks.stored.lock().unwrap().keys().cloned().collect()
}

#[track_caller]
fn assert_fails<T>(result: Result<T>, words: &[&str]) {
    let message = result.err().expect("an error").to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{words:?} are not all in: {message}");
}

#[test]
fn a_lifecycle_runs_in_process() -> Result<()> {
    let (tester, service) = disks();
    let mut disk = tester.resource::<Disk>("test_disk");
    assert_eq!(disk.plan(r#"{"name": "a"}"#)?, Change::Create);
    let id = String::from("d1").into();
    let expected = Disk { name: "a".into(), size: 10, tags: Vec::new(), id, load: 0.5.into() };
    assert_eq!(disk.apply(r#"{"name": "a"}"#)?, expected);
    let resized = disk.apply(r#"{"name": "a", "size": 20}"#)?;
    assert_eq!(resized, Disk { size: 20, load: 0.25.into(), ..expected });
    assert_eq!(disk.plan(r#"{"name": "a"}"#)?, Change::Update);
    disk.apply(r#"{"name": "b"}"#)?;
    assert_eq!(ids(&service), ["d2"]);

    let mut imported = tester.resource::<Disk>("test_disk");
    assert_eq!(imported.import("d2")?.name()?, "b");
    assert_eq!(imported.plan(r#"{"name": "b"}"#)?, Change::None);
    imported.destroy()?;
    assert!(disk.refresh()?.is_none());
    assert_fails(disk.import("d2"), &["non-existent"]);
    Ok(())
}

#[test]
fn a_bad_configuration_names_its_fault() {
    let (tester, _) = disks();
    let mut disk = tester.resource::<Disk>("test_disk");
    assert_fails(disk.plan(r#"{"name": "a", "size": 70000}"#), &["size", "70000", "0 to 65535"]);
    assert_fails(disk.plan("{}"), &["name", "required"]);
    assert_fails(disk.plan(r#"{"name": "a", "sise": 1}"#), &["sise"]);
    assert_fails(disk.plan(r#"{"name": "a", "tags": [null]}"#), &["tags[0]", "null"]);
    assert_fails(tester.resource::<Disk>("test_dusk").plan("{}"), &["test_dusk"]);
}

#[test]
fn a_half_made_object_is_kept_and_replaced() -> Result<()> {
    let (tester, service) = disks();
    let mut disk = tester.resource::<Disk>("test_disk");
    assert_fails(disk.apply(r#"{"name": "panics"}"#), &["panicked", "no space"]);
    let half = disk.state()?.expect("a state");
    assert_eq!(half.id()?, "d1");
    assert_fails(half.load(), &["load is null"]);
    disk.apply(r#"{"name": "panics"}"#)?;
    assert_eq!(ids(&service), ["d2"]);
    Ok(())
}

#[test]
fn a_failed_update_stores_only_what_was_done() -> Result<()> {
    let (tester, _) = disks();
    let mut disk = tester.resource::<Disk>("test_disk");
    disk.apply(r#"{"name": "a"}"#)?;
    assert_fails(disk.apply(r#"{"name": "a", "size": 20, "tags": ["x"]}"#), &["Tagging is down"]);
    let state = disk.state()?.expect("a state");
    assert_eq!((state.size()?, state.tags()?), (20, Vec::new()));
    Ok(())
}

#[test]
fn a_retryable_error_is_retried() -> Result<()> {
    let (tester, service) = disks();
    tester.resource::<Disk>("test_disk").apply(r#"{"name": "busy"}"#)?;
    assert_eq!(ids(&service), ["d2"]);
    Ok(())
}

#[test]
fn a_result_that_is_no_number_or_never_settles_is_an_error() {
    let (tester, _) = disks();
    let apply = |config| tester.resource::<Disk>("test_disk").apply(config);
    assert_fails(apply(r#"{"name": "nan"}"#), &["load", "NaN"]);
    assert_fails(apply(r#"{"name": "grows"}"#), &["not empty", "size"]);
}

#[test]
fn stored_state_that_no_longer_fits_can_still_be_deleted() -> Result<()> {
    let (tester, _) = disks();
    let mut disk = tester.resource::<Disk>("test_disk");
    let old = disk.load(0, r#"{"id": "d1", "size": 70000}"#)?;
    assert_fails(old.size(), &["size is not a whole number from 0 to 65535"]);
    disk.destroy()?;
    assert!(disk.state()?.is_none());
    Ok(())
}

#[derive(Model)]
struct Account {
    name: Computed<String>,
}

struct Api(String);

impl Client for Api {
    type Settings = Dynamic;

    fn schema() -> Schema {
        Schema::new().attribute(Attribute::new("account", Type::of::<String>()))
    }

    async fn connect(settings: Dynamic) -> Result<Api> {
        settings.get("account").map(Api)
    }
}

struct Accounts(Schema);

impl DataSource for Accounts {
    type Model = Account;

    fn schema(&self) -> Schema {
        self.0.clone()
    }

    async fn read(&self, ctx: &Context, _: DataRequest<Account>) -> Result<Account> {
        ctx.warn("Slow", "It took a while.");
        Ok(Account { name: ctx.client::<Api>().await?.0.clone().into() })
    }
}

#[test]
fn a_client_is_made_from_the_settings() -> Result<()> {
    let accounts = || provider().data_source("test_account", Accounts(Account::schema()));
    let tester = Tester::with_settings(accounts().client::<Api>(), r#"{"account": "ops"}"#)?;
    assert_eq!(tester.read_data::<Account>("test_account", "{}")?.name.get()?, "ops");
    assert_eq!(tester.take_warnings(), ["Slow: It took a while."]);

    assert_fails(Tester::new(accounts().client::<Api>()), &["account", "required"]);
    let undeclared = Tester::new(accounts())?.read_data::<Account>("test_account", "{}");
    assert_fails(undeclared, &["Provider::client::<", "Api>()"]);
    Ok(())
}

#[tokio::test]
async fn a_handler_can_be_called_directly() -> Result<()> {
    let ctx = Context::with_client(Api("ops".into()));
    let req = DataRequest::new(Account { name: Computed::default() });
    assert_eq!(Accounts(Schema::new()).read(&ctx, req).await?.name.get()?, "ops");
    Ok(())
}

#[test]
fn every_fault_of_a_run_time_schema_is_reported_at_once() {
    let text = |name| Attribute::new(name, Type::of::<String>());
    let inner = Type::object(Schema::new().attribute(text("deep").set()));
    let schema = Schema::new().attributes([
        text("a").block(),
        text("b").pattern("("),
        text("c").stable(),
        Attribute::new("d", Type::of::<f64>()).min(f64::NAN),
        Attribute::new("e", Type::of::<Vec<u8>>()).variadic(),
        Attribute::new("f", Type::list(inner)),
    ]);
    let provider = provider()
        .data_source("test_x", Accounts(Schema::new()))
        .data_source("test_x", Accounts(schema));
    let faults = [
        "data test_x: a: a block is an object",
        "data test_x.b: this is not a regular expression",
        "data test_x.c: stable describes a computed value",
        "data test_x: d: min and max are finite",
        "data test_x: e: only a function's parameter is variadic",
        "data test_x: f: deep: only a list",
        "data test_x: this name is declared twice",
    ];
    assert_fails(Tester::new(provider), &faults);
}

/// Names that the derive's output also uses, in a struct that a macro writes.
mod awkward {
    #![allow(dead_code)]

    struct Result;
    struct Option;

    macro_rules! model {
        ($($field:ident: $ty:ty),*) => {
            #[derive(terrashim::Model)]
            pub struct Awkward { $(pub $field: $ty),* }
        };
    }
    model!(value: u8, set_value: bool, r#type: String, get: Vec<u8>);
}

#[test]
fn field_names_do_not_clash_with_the_derive() -> Result<()> {
    let json = r#"{"get":[1],"set_value":true,"type":"t","value":2}"#;
    let partial: Partial<awkward::Awkward> = Dynamic::from_json(json)?.to()?;
    assert_eq!((partial.value()?, partial.set_value()?, partial.r#type()?), (2, true, "t".into()));
    assert_eq!(Dynamic::new(partial.to_model()?).to_json(), json);
    Ok(())
}
