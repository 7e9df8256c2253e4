//! The Go peer's twin: the same schemas and do-nothing handlers, as a terrashim user would write them.

use std::{collections::BTreeMap, marker::PhantomData, process::ExitCode, sync::LazyLock};

use terrashim::{
    Attribute, Computed, Context, CreateRequest, DeleteRequest, Dynamic, Model, Provider,
    ReadRequest, Resource, Result, Schema, Type, UpdateRequest,
};

#[derive(Model)]
struct Small {
    #[tf(stable)]
    id: Computed<String>,
    etag: Computed<String>,
    #[tf(replace)]
    name: String,
    image: String,
    description: Option<String>,
    owner: Option<String>,
    kms_key: Option<String>,
    #[tf(default = "eu-west")]
    region: String,
    #[tf(default = "standard")]
    tier: String,
    size_gb: i64,
    max_connections: Option<i64>,
    #[tf(default = 443)]
    port: i64,
    #[tf(default = 1)]
    replicas: i64,
    #[tf(default = 30)]
    timeout_seconds: i64,
    encrypted: Option<bool>,
    #[tf(default = true)]
    enabled: bool,
    #[tf(default = false)]
    public: bool,
    #[tf(default = 0.5)]
    cpu_share: f64,
    zones: Option<Vec<String>>,
    tags: Option<BTreeMap<String, String>>,
}

#[derive(Model)]
struct Rule {
    name: String,
    port: i64,
    #[tf(default = "tcp")]
    proto: String,
    #[tf(default = 100)]
    weight: i64,
    rule_id: Computed<String>,
}

#[derive(Model)]
struct RuleSet {
    #[tf(stable)]
    id: Computed<String>,
    #[tf(block, set)]
    rule: Vec<Rule>,
}

#[derive(Model)]
struct KeyedRule {
    #[tf(flatten)]
    rule: Rule,
    #[tf(stable)]
    serial: Computed<u64>,
}

/// The manual's advice for a large collection. The peer has no such thing.
#[derive(Model)]
struct KeyedList {
    #[tf(stable)]
    id: Computed<String>,
    #[tf(key = ["name"], custom_type = multiset)]
    rule: Vec<KeyedRule>,
}

#[derive(Model)]
struct Map {
    #[tf(stable)]
    id: Computed<String>,
    entries: BTreeMap<String, String>,
}

#[derive(Model)]
struct Text {
    #[tf(stable)]
    id: Computed<String>,
    body: String,
}

/// A resource that only fills in its computed values.
struct Filled<M>(fn(&mut M), PhantomData<fn(M)>);

fn filled<M>(fill: fn(&mut M)) -> Filled<M> {
    Filled(fill, PhantomData)
}

impl<M: Model> Resource for Filled<M> {
    type Model = M;

    async fn create(&self, _: &Context, mut req: CreateRequest<M>) -> Result<M> {
        self.0(&mut req.planned);
        Ok(req.planned)
    }
    async fn read(&self, _: &Context, req: ReadRequest<M>) -> Result<Option<M>> {
        req.prior.to_model().map(Some)
    }
    async fn update(&self, _: &Context, mut req: UpdateRequest<M>) -> Result<M> {
        self.0(&mut req.planned);
        Ok(req.planned)
    }
    async fn delete(&self, _: &Context, _: DeleteRequest<M>) -> Result<()> {
        Ok(())
    }
}

struct Wide(String);

/// Formatted once for all types, as in the peer: a real provider has its names as literals.
static WIDE_NAMES: LazyLock<Vec<String>> =
    LazyLock::new(|| (0..59).map(|number| format!("attr_{number:02}")).collect());

impl Resource for Wide {
    type Model = Dynamic;

    fn schema(&self) -> Schema {
        let attribute = |number: usize| {
            let ty = match number % 6 {
                0 | 1 => Type::of::<String>(),
                2 => Type::of::<i64>(),
                3 => Type::of::<bool>(),
                4 => Type::of::<Vec<String>>(),
                _ => Type::of::<BTreeMap<String, String>>(),
            };
            Attribute::new(&WIDE_NAMES[number], ty).optional()
        };
        let id = Attribute::new("id", Type::of::<String>()).computed().stable();
        Schema::new().attributes((0..59).map(attribute).chain([id]))
    }
    async fn create(&self, _: &Context, mut req: CreateRequest<Dynamic>) -> Result<Dynamic> {
        req.planned.set("id", self.0.as_str());
        Ok(req.planned)
    }
    async fn read(&self, _: &Context, req: ReadRequest<Dynamic>) -> Result<Option<Dynamic>> {
        req.prior.to_model().map(Some)
    }
    async fn delete(&self, _: &Context, _: DeleteRequest<Dynamic>) -> Result<()> {
        Ok(())
    }
}

fn name_rule(rule: &mut Rule) {
    rule.rule_id = format!("{}:{}", rule.name, rule.port).into();
}

fn main() -> ExitCode {
    let provider = Provider::new("example.com/bench/bench", "0.1.0");
    if std::env::var_os("BENCH_WIDE").is_some() {
        let names = (0..1500).map(|number| format!("bench_wide_{number:04}"));
        return names.fold(provider, |all, name| all.resource(&name.clone(), Wide(name))).serve();
    }
    let small = filled(|small: &mut Small| {
        small.id = format!("small-{}", small.name).into();
        small.etag = format!("{}:{}", small.image, small.size_gb).into();
    });
    let set = filled(|set: &mut RuleSet| {
        set.id = "set".to_owned().into();
        set.rule.iter_mut().for_each(name_rule);
    });
    let keyed = filled(|list: &mut KeyedList| {
        list.id = "keyed".to_owned().into();
        for (serial, keyed) in (0..).zip(&mut list.rule) {
            name_rule(&mut keyed.rule);
            if !keyed.serial.is_known() {
                keyed.serial = serial.into();
            }
        }
    });
    provider
        .resource("bench_small", small)
        .resource("bench_set", set)
        .resource("bench_keyed", keyed)
        .resource("bench_map", filled(|map: &mut Map| map.id = "map".to_owned().into()))
        .resource("bench_text", filled(|text: &mut Text| text.id = "text".to_owned().into()))
        .serve()
}
