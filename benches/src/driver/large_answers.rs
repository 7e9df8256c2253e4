//! A manifest with no handler, against an API whose answers are long.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use serde_json::{Value, json};

use crate::{
    Programs,
    report::{Report, Unit},
    rest::{Metered, serve},
};

const OBJECTS: usize = 1000;
const PAGE: usize = 50;

pub fn all(programs: &Programs, report: &Report) {
    listed(programs, report);

    let [plain, regular] = ["", r#"normalize = replace(value, "/[^\\w]+/", "-")"#]
        .map(|key| normalized(programs, key));
    let work = "10,000 values with a regular expression in `normalize`, against none: CPU";
    report.at_most(work, Unit::Seconds, regular, plain, 2.0);

    let [few, many] = [3000, 30_000].map(|count| {
        let answer = json!({"ids": Vec::from_iter(0..count)}).to_string();
        let from = "length([for id in object.ids : id if contains(object.ids, id)])";
        lookup(programs, from, answer).0
    });
    let work = "`contains` inside `for`, 30,000 elements against 3,000: CPU";
    report.at_most(work, Unit::Seconds, many, few, 15.0);

    let answer = format!(r#"{{"total":1,"items":[{}{{}}]}}"#, r#"{"a":1},"#.repeat(50_000_000 / 8));
    let size = answer.len() as f64;
    let work = "a response of tiny objects that nothing reads: memory, against its size";
    report.at_most(work, Unit::Bytes, lookup(programs, "object.total", answer).1, size, 10.0);
}

fn provider(programs: &Programs, url: &str, types: &str) -> Metered {
    let manifest = format!(
        "provider \"bench\" {{\nsource = \"example.com/bench/bench\"\nversion = \"0.1.0\"\n\
         api {{\nurl = {url:?}\nprobe = null\n}}\n}}\n{types}\n"
    );
    Metered::new(programs, "bench", &programs.built.join("terrashim"), &manifest)
}

/// Counts the requests of a plan whose objects are found only in a list.
fn listed(programs: &Programs, report: &Report) {
    let reads = Arc::new(AtomicUsize::new(0));
    let counted = reads.clone();
    let (url, _) = serve(move |method, path, body| {
        let thing = |number: usize| json!({"id": number, "number": number});
        if method == "POST" {
            let sent: Value = serde_json::from_slice(body).ok()?;
            return Some(thing(sent["number"].as_u64()? as usize).to_string());
        }
        counted.fetch_add(1, Relaxed);
        let page = path.split_once("page=").map_or(Some(1), |(_, page)| page.parse().ok())?;
        Some(
            Value::from_iter((0..OBJECTS).skip((page - 1) * PAGE).take(PAGE).map(thing))
                .to_string(),
        )
    });
    let types = r#"resource "bench_thing" {
      path = "/things/${self.id}"
      id   = int64
      read {
        path  = "/things"
        match = object.id == self.id
        next  = length(response.body) > 0 ? { page = page + 1 } : null
      }
      attribute "number" { type = int64 }
    }"#;
    let metered = provider(programs, &url, types);
    let config =
        format!("resource \"bench_thing\" \"x\" {{\ncount = {OBJECTS}\nnumber = count.index\n}}");
    metered.workspace.write("main.tf", &config);
    metered.workspace.apply();
    reads.store(0, Relaxed);
    metered.workspace.plan_nothing();
    report.count("a plan of 1,000 objects in a list of 20 pages: GETs", reads.load(Relaxed), 60);
}

/// The CPU of an apply and a plan of 10,000 values, whose attribute has `key`.
///
/// With a key, the API spells each value in another way, so that each has to be normalised.
fn normalized(programs: &Programs, key: &str) -> f64 {
    let separator = if key.is_empty() { ' ' } else { '-' };
    let slugs = Vec::from_iter((0..10_000).map(|number| format!("a{separator}{number}")));
    let answer = json!({"id": 1, "slugs": slugs}).to_string();
    let (url, _) = serve(move |_, _, _| Some(answer.clone()));
    let types = format!(
        "resource \"bench_thing\" {{\npath = \"/things/${{self.id}}\"\nid = int64\n\
         attribute \"slugs\" {{\ntype = list(string)\n{key}\n}}\n}}"
    );
    let metered = provider(programs, &url, &types);
    let slugs = json!(Vec::from_iter((0..10_000).map(|number| format!("a {number}"))));
    metered
        .workspace
        .write("main.tf", &format!("resource \"bench_thing\" \"x\" {{ slugs = {slugs} }}"));
    metered.workspace.apply();
    metered.workspace.plan_nothing();
    metered.cost().0
}

/// The CPU and the memory of a data source that takes one number `from` an `answer`.
fn lookup(programs: &Programs, from: &str, answer: String) -> (f64, f64) {
    let (url, _) = serve(move |_, _, _| Some(answer.clone()));
    let types = format!(
        "data \"bench_x\" {{\npath = \"/x\"\n\
         attribute \"found\" {{\ntype = number\ncomputed = true\nfrom = {from}\n}}\n}}"
    );
    let metered = provider(programs, &url, &types);
    metered.workspace.write("main.tf", "data \"bench_x\" \"x\" {}");
    metered.workspace.run(&["plan"]);
    metered.cost()
}
