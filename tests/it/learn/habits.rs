//! It finds each habit of the mock, and writes no key that is false.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{
    Author,
    api::{Habit, Truth},
};
use crate::{
    rest::{
        manifest,
        mock::{Mock, Seen, reply},
    },
    support::{engines, setting},
};

/// Each key of an override file, after the names of the blocks that it stands in.
fn keys_in(text: &str) -> BTreeSet<String> {
    let (mut keys, mut around) = (BTreeSet::new(), Vec::new());
    let name_of =
        |header: &str| header.split(' ').next_back().unwrap().trim_matches('"').to_owned();
    let lines = text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    for line in
        lines.filter(|line| !line.starts_with('#') && !line.is_empty() && line != "format = 1")
    {
        match line.split_once(" {").filter(|(header, _)| !header.contains('=')) {
            Some((header, "")) => around.push(name_of(header)),
            Some((header, key)) => {
                let blocks = [&around[..], &[name_of(header)]].concat().join("/");
                keys.insert(format!("{blocks}/{}", &key[1..key.len() - 2]));
            }
            None if line == "}" => _ = around.pop(),
            None => _ = keys.insert(format!("{}/{line}", around.join("/"))),
        }
    }
    keys
}

fn finds_the_truth(seeds: impl Iterator<Item = u64>) {
    let mut failures = Vec::new();
    for seed in seeds {
        let truth = Truth::draw(seed);
        let (mock, author) = truth.start();
        let before = mock.state().store.objects.clone();
        let run = author.learn(&format!("--seed {seed}"));
        let (found, due) = (keys_in(&author.learned()["override.hcl"]), truth.keys());
        let is_clean = mock.state().store.objects == before;
        if found != due || !run.text().contains("2 of 2 types are proven") || !is_clean {
            let (missed, false_keys) = (&due - &found, &found - &due);
            failures.push(format!(
                "seed {seed}: missed {missed:?}, false {false_keys:?}, clean {is_clean}\n{truth:?}\n{}",
                run.text()
            ));
        }
    }
    assert!(failures.is_empty(), "{} seeds failed\n{}", failures.len(), failures.join("\n"));
}

#[test]
fn each_random_habit_is_found_and_no_false_key_is_written() {
    let first = setting("TERRASHIM_TEST_SEED", 1);
    finds_the_truth_side_by_side(first..first + setting("TERRASHIM_TEST_CASES", 4));
}

#[test]
fn slow_the_same_holds_for_200_seeds() {
    finds_the_truth_side_by_side(1..201);
}

/// Most of a run is pauses.
fn finds_the_truth_side_by_side(seeds: std::ops::Range<u64>) {
    std::thread::scope(|scope| {
        for part in 0..8 {
            let seeds = seeds.clone().filter(move |seed| seed % 8 == part);
            scope.spawn(move || finds_the_truth(seeds));
        }
    });
}

#[test]
fn what_was_learned_applies_on_each_engine_passes_the_test_and_is_learned_again() {
    use Habit::*;
    let habits = vec![
        Plain,
        DropsHash,
        Sorts,
        AddsLabel,
        Masks,
        Fills,
        RefusesChange,
        OnlyByUpdate,
        IgnoresNull,
        Ignored,
        Unfixed,
        Unrequired,
        Undeclared,
        SortsByName,
    ];
    let (mock, author) = Truth {
        habits,
        upserts: true,
        wraps_create: true,
        pages_by_offset: true,
        ..Truth::default()
    }
    .start();
    let before = mock.state().store.objects.clone();
    author.learn("--check").fails_with(&["would change:", "learned/override.hcl"]);
    assert!(!author.space.path("t/learned").exists());

    author.learn("").succeeds().says(&["t_thing", "proven", "15 keys learned"]);
    let learned = author.learned();
    assert!(learned["README.md"].contains("accepted, and ignored: legacy"), "{learned:?}");
    assert!(learned["main.tf"].contains("project = t_project.example.id"), "{learned:?}");
    author.learn("--check --resource t_project").succeeds().says(&["No file has changed"]);
    author.learn("").succeeds().says(&["No file has changed"]);
    assert_eq!(author.learned(), learned);
    author.space.write("t/learned/README.md", &learned["README.md"].replace("legacy", "stale"));
    author
        .learn("--check --resource t_thing")
        .fails_with(&["- | `t_thing`", "ignored: stale", "+ | `t_thing`", "ignored: legacy"])
        .never_says(&["`t_project`", "override.hcl"]);

    engines().iter().for_each(|engine| author.live(engine));
    author.test_proven(4);
    assert_eq!(mock.state().store.objects, before);
    author.terrashim("docs --provider t --out pages").succeeds();
    assert!(author.space.read("pages/resources/thing.md").contains("t_project.example.id"));
}

#[test]
fn a_refusal_that_every_change_meets_makes_no_member_fixed() {
    let truth = Truth { habits: vec![Habit::Plain, Habit::Lowers], ..Truth::default() };
    let ((mock, author), mut last_id) = (truth.start(), 100);
    // Only an update that has `size` is accepted, and the error says nothing of that.
    mock.behave(move |request, store| {
        let is_refused = request.method == "PATCH"
            && request.path.contains("things")
            && request.json()["size"].is_null();
        let refusal = reply(422, json!({"message": "name, region: something is wrong"}));
        Some(if is_refused { refusal } else { truth.answer(request, store, &mut last_id) })
    });
    author.learn("--resource t_thing").succeeds();
    assert!(!author.learned()["override.hcl"].contains("replace"), "{:?}", author.learned());
}

#[test]
fn the_users_own_keys_and_pins_win_and_a_pinned_secret_stays_out_of_the_files() {
    let (_mock, author) =
        Truth { habits: vec![Habit::RefusesChange, Habit::Masks], ..Truth::default() }.start();
    let own = "resource \"t_thing\" {\n  attribute \"engine\" { replace = false }\n}\n";
    let pins = "resource \"t_thing\" {\n  secret = \"hunter2-of-the-user\"\n}\n";
    author.space.write("t/override.hcl", own).write("t/pins.hcl", pins);
    author.learn("").succeeds();
    let learned = author.learned();
    assert!(learned["README.md"].contains("override.hcl sets engine.replace, but"), "{learned:?}");
    assert_eq!(
        keys_in(&learned["override.hcl"]),
        ["t_thing/secret/unreadable = true".to_owned()].into()
    );
    assert!(learned["main.tf"].contains("secret  = var.t_thing_example_secret"), "{learned:?}");
    assert!(learned.values().all(|text| !text.contains("hunter2")), "{learned:?}");
}

#[test]
fn with_no_pins_the_test_makes_parents_and_draws_no_blank_name() {
    let (mock, author) = Truth::default().start();
    let before = mock.state().store.objects.clone();
    author
        .terrashim("test --provider t --seed 1 --cases 2 --shrink 0 --resource t_thing")
        .succeeds();
    assert!(!mock.seen("POST /projects/11/things").is_empty());
    assert_eq!(mock.state().store.objects, before);

    let mock = Mock::start();
    let types = "resource \"t_file\" {\npath = \"/files/${self.name}\"\ncreate { method = \"PUT\" }\n\
        attribute \"name\" {\ntype = string\none_of = [\"\", \".\", \"..\", \"a\"]\n}\n}\n";
    let author = Author::new(&mock.url);
    author.space.write("t/provider.hcl", &manifest("probe = null", types));
    let settings = format!("--setting url={} --setting token=x", mock.url);
    author
        .terrashim(&format!("test --provider t --seed 1 --cases 6 --shrink 0 {settings}"))
        .succeeds();
}

/// A provider with `types`, on a plain API whose collections are listed by `list`.
fn plain_api(types: &str, list: fn(&Seen, Vec<Value>) -> Value) -> (Mock, Author, String) {
    let mock = Mock::start();
    mock.behave(move |request, store| {
        let is_inside = |path: &str| path.rsplit_once('/').unwrap().0 == request.path;
        let all = store.objects.iter().filter(|own| is_inside(own.0)).map(|own| own.1.clone());
        match (request.method.as_str(), request.path.as_str()) {
            ("GET", "/me") => Some(reply(200, json!({"id": 5, "login": "ann"}))),
            ("GET", path) if path.ends_with('s') => Some(reply(200, list(request, all.collect()))),
            _ => None,
        }
    });
    let author = Author::new(&mock.url);
    author.space.write("t/provider.hcl", &manifest("probe = \"/me\"", types));
    let settings = format!("--setting url={} --setting token=x", mock.url);
    (mock, author, settings)
}

#[test]
fn a_parent_that_no_type_creates_is_the_current_user_or_a_listed_one() {
    let types = r#"resource "t_record" {
        path = "/users/${self.owner}/zones/${self.zone_id}/records/${self.id}"
        id   = int64
        attribute "owner" { type = string }
        attribute "zone_id" { type = int64 }
        attribute "name" { type = string }
    }
    resource "t_feature" {
        path = "/users/${self.owner}/features/${self.name}"
        create { method = "PUT" }
        attribute "owner" { type = string }
        attribute "name" {
          type   = string
          one_of = ["billing"]
        }
    }
    "#;
    let (mock, author, settings) = plain_api(types, |_, all| json!(all));
    mock.put("/users/ann/zones/12", json!({"id": 12, "name": "second"}));
    mock.put("/users/ann/zones/9", json!({"id": 9, "name": "first"}));
    let before = mock.state().store.objects.clone();
    author.learn(&settings).succeeds().says(&["it joins objects that were there before"]);
    assert_eq!(author.proven(), ["record"]);
    let main = &author.learned()["main.tf"];
    assert!(main.contains("owner   = \"ann\"") && main.contains("zone_id = 9"), "{main}");
    assert!(mock.seen("PUT").is_empty());
    assert_eq!(mock.state().store.objects, before);
}

#[test]
fn a_value_that_listed_objects_share_is_tried_and_a_link_that_no_update_changes_is_stable() {
    let types = r#"resource "t_disk" {
        path = "/disks/${self.id}"
        id   = int64
        attribute "name" { type = string }
        attribute "medium" { type = string }
        attribute "self_link" {
          type     = string
          computed = true
        }
        attribute "page_url" {
          type     = string
          computed = true
        }
    }
    "#;
    let (mock, author, settings) = plain_api(types, |_, all| json!(all));
    for (id, medium) in [(1, "ssd"), (2, "ssd"), (3, "anns-own")] {
        mock.put(&format!("/disks/{id}"), json!({"id": id, "name": "theirs", "medium": medium}));
    }
    mock.behave(|request, store| {
        let mut body = request.json();
        if request.line() == "GET /disks" {
            return Some(reply(200, store.objects.values().cloned().collect()));
        } else if !body.is_object() {
            return None;
        } else if body["medium"] != "ssd" {
            return Some(reply(422, json!({"message": "no such medium"})));
        }
        (body["self_link"], body["page_url"]) = (json!("/here"), body["name"].clone());
        Some(store.serve(&Seen { text: body.to_string(), ..request.clone() }))
    });
    author.learn(&settings).succeeds();
    assert!(author.learned()["main.tf"].contains("medium = \"ssd\""));
    assert!(mock.seen("").iter().all(|seen| !seen.text.contains("anns-own")));
    // No other medium was accepted, and one might change the link.
    assert_eq!(keys_in(&author.learned()["override.hcl"]), [].into());

    let fixed = "resource \"t_disk\" {\n  attribute \"medium\" { replace = true }\n}\n";
    mock.behave(|request, store| {
        let mut body = request.json();
        body.as_object()?;
        (body["self_link"], body["page_url"]) = (json!("/here"), body["name"].clone());
        Some(store.serve(&Seen { text: body.to_string(), ..request.clone() }))
    });
    author.space.write("t/override.hcl", fixed);
    author.learn(&settings).succeeds();
    let keys = keys_in(&author.learned()["override.hcl"]);
    let due = ["t_disk/medium/optional = true", "t_disk/self_link/stable = true"];
    assert_eq!(keys, due.map(String::from).into());
}

#[test]
fn a_read_that_searches_a_list_learns_the_cursor_that_leads_to_its_object() {
    let types = r#"resource "t_key" {
        path = "/keys/${self.id}"
        id   = int64
        attribute "name" { type = string }
        read {
          path   = "/keys"
          result = response.body.items
          match  = object.id == self.id
          next   = null
        }
    }
    "#;
    let (mock, author, settings) = plain_api(types, |request, all| {
        let number = |name| request.parameter(name)?.parse::<usize>().ok();
        let start = number("page_token").unwrap_or(0);
        let end = (start + number("page_size").unwrap_or(50)).min(all.len());
        json!({"items": all[start..end], "meta": {"next": (end < all.len()).then(|| end.to_string())}})
    });
    author.learn(&settings).succeeds();
    let next = "t_key/read/next = { page_token = response.body.meta.next }";
    assert_eq!(keys_in(&author.learned()["override.hcl"]), [next.to_owned()].into());
    assert!(mock.state().store.objects.is_empty());
}
