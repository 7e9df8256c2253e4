//! A resource with every type of field and every key, whose handler gives back what it gets.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use terrashim::{
    Computed, Context, CreateRequest, DeleteRequest, Dynamic, Model, Number, ReadRequest, Resource,
    Result, UpdateRequest,
};

/// Every shape.
///
/// It stores nothing.
#[derive(Model)]
#[tf(deprecated = "For tests only", at_least_one_of = ["big", "small"])]
#[tf(exactly_one_of = ["policy", "network"])]
pub struct Shapes {
    #[tf(max = 18446744073709551615, requires = ["small"])]
    big: Option<u64>,
    #[tf(min = -5, one_of = [-5, 0, 5])]
    small: Option<i8>,
    #[tf(default = 0.5, max = 1.5)]
    ratio: f32,
    exact: Option<Number>,
    #[tf(default = Mode::ReadOnly)]
    mode: Mode,
    #[tf(optional)]
    modes: BTreeSet<Mode>,
    #[tf(rename = "type", pattern = "^[a-z]+$", min_length = 1, max_length = 8, sensitive)]
    kind: Option<String>,
    #[tf(custom_type = json, conflicts_with = ["network"])]
    policy: Option<String>,
    #[tf(custom_type = cidr)]
    network: Option<String>,
    #[tf(optional, custom_type = multiset)]
    scopes: Vec<String>,
    #[tf(published_as = String)]
    serial: Option<u64>,
    labels: Option<HashMap<String, String>>,
    ports: Option<HashSet<Port>>,
    pair: Option<(String, bool)>,
    grid: Option<Vec<Vec<i32>>>,
    gaps: Option<Vec<Option<String>>>,
    anything: Option<Dynamic>,
    #[tf(plain)]
    point: Option<Point>,
    #[tf(optional)]
    places: BTreeMap<String, Point>,
    #[tf(set, optional, key = ["port"])]
    rules: Vec<Rule>,
    #[tf(block, max_items = 2)]
    stop: Vec<Point>,
    #[tf(block)]
    origin: Option<Point>,
    #[tf(group)]
    limits: Limits,
    #[tf(flatten)]
    common: Common,
}

#[derive(Model, PartialEq, Eq, PartialOrd, Ord)]
enum Mode {
    ReadOnly,
    #[tf(rename = "rw")]
    ReadWrite,
}

#[derive(Model, PartialEq, Eq, Hash)]
struct Port(u16);

#[derive(Model)]
struct Point {
    x: f64,
    y: Option<f64>,
}

#[derive(Model)]
struct Rule {
    port: Port,
    #[tf(default = "tcp")]
    protocol: String,
    #[tf(stable)]
    id: Computed<u32>,
}

#[derive(Model)]
struct Limits {
    #[tf(default = true)]
    strict: bool,
}

#[derive(Model)]
struct Common {
    #[tf(optional)]
    zone: Computed<String>,
    parent: Computed<Option<String>>,
}

pub struct Echo;

fn complete(mut shapes: Shapes) -> Shapes {
    for rule in &mut shapes.rules {
        rule.id = (u32::from(rule.port.0) + 1000).into();
    }
    if !shapes.common.zone.is_known() {
        shapes.common.zone = String::from("auto").into();
    }
    shapes
}

impl Resource for Echo {
    type Model = Shapes;

    async fn create(&self, _: &Context, req: CreateRequest<Shapes>) -> Result<Shapes> {
        Ok(complete(req.planned))
    }

    async fn read(&self, _: &Context, req: ReadRequest<Shapes>) -> Result<Option<Shapes>> {
        req.prior.to_model().map(Some)
    }

    async fn update(&self, _: &Context, req: UpdateRequest<Shapes>) -> Result<Shapes> {
        Ok(complete(req.planned))
    }

    async fn delete(&self, _: &Context, _: DeleteRequest<Shapes>) -> Result<()> {
        Ok(())
    }
}
