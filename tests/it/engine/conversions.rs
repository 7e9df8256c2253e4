//! `terrashim coerce` against the engine's own conversion.

use std::{
    io::Write,
    process::{Command, Stdio},
};

use fastrand::Rng;
use serde_json::{Value, json, value::RawValue};

use crate::support::{Engine, Run, TERRASHIM, Workspace, setting};

fn coerce(arguments: &[&str], input: &str) -> Option<String> {
    let mut command = Command::new(TERRASHIM);
    command
        .arg("coerce")
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let run = Run::from(child.wait_with_output().unwrap());
    assert!(matches!(run.code, Some(0 | 1)), "{run:?}");
    (run.code == Some(0)).then_some(run.stdout)
}

/// JSON with its numbers as written. Arrays are sorted if `sort`, since a set's order means nothing.
fn canonical(text: &str, sort: bool) -> String {
    let text = text.trim();
    if let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(text) {
        let mut items: Vec<_> = items.iter().map(|item| canonical(item.get(), sort)).collect();
        if sort {
            items.sort();
        }
        return format!("[{}]", items.join(","));
    }
    match serde_json::from_str::<std::collections::BTreeMap<String, &RawValue>>(text) {
        Ok(members) => format!(
            "{:?}",
            members.iter().map(|(k, v)| (k, canonical(v.get(), sort))).collect::<Vec<_>>()
        ),
        Err(_) => {
            serde_json::from_str::<String>(text).map_or(text.into(), |string| format!("'{string}'"))
        }
    }
}

fn disagreement(ty: &str, input: &str, expected: Option<&str>) -> Option<String> {
    let (ours, sort) = (coerce(&["--type", ty], input), ty.contains("set("));
    (ours.as_ref().map(|text| canonical(text, sort)) != expected.map(|text| canonical(text, sort)))
        .then(|| format!("{ty} of {input}: {ours:?}, but the engine has {expected:?}"))
}

/// The vectors hold the answers of Terraform 1.15.5's `convert()`.
#[test]
fn every_vector_passes() {
    let vectors: Vec<Value> = include_str!("conversions.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(vectors.len(), 252);
    let judge = |v: &Value| {
        disagreement(
            v["type"].as_str().unwrap(),
            v["input"].as_str().unwrap(),
            v["output"].as_str(),
        )
    };
    assert_eq!(vectors.iter().filter_map(judge).collect::<Vec<_>>(), Vec::<String>::new());
}

#[test]
fn unification_has_the_engines_corners() {
    let ragged = r#"{"j":[["a","b"]],"k":[["c"],[]],"l":[]}"#;
    assert_eq!(disagreement("map(list(any))", ragged, Some(ragged)), None);
    assert_eq!(disagreement("map(tuple([any]))", r#"{"j":[true],"k":["a"]}"#, None), None);
}

#[test]
fn an_answer_is_forgiven_more_than_a_configuration() {
    const TYPE: &str = "object({ x = optional(uint8, 7) })";
    assert_eq!(coerce(&["--type", TYPE], r#"[{"x": 1}]"#), None);
    for (input, expected) in [
        (r#"[{"x": "1"}]"#, Some(r#"{"x":1}"#)),
        ("[]", Some("null")),
        ("[{}, {}]", None),
        (r#"{"y": 1}"#, None),
    ] {
        assert_eq!(
            coerce(&["--type", TYPE, "--answer"], input).as_deref().map(str::trim),
            expected,
            "{input}"
        );
    }
}

fn primitive(rng: &mut Rng) -> Value {
    let choices = json!([
        null,
        true,
        false,
        0,
        1,
        -3,
        1.5,
        9007199254740993u64,
        "",
        "x",
        "1",
        "0",
        "true",
        "True",
        "1e3",
        "+5",
        ".5",
        "5.",
        "1p3",
        "0x10",
        "1_0",
        " 1",
        "007",
        "Zoë"
    ]);
    rng.choice(choices.as_array().unwrap()).unwrap().clone()
}

/// A value with no type in mind. Those from one `shape` seed are alike, so that many unify.
fn loose(rng: &mut Rng, shape: u64, depth: u32) -> Value {
    let shape = if rng.u8(..8) == 0 { rng.u64(..) } else { shape };
    match shape % 4 {
        _ if depth == 0 || rng.u8(..10) == 0 => primitive(rng),
        0 => (0..rng.usize(..3)).map(|_| loose(rng, shape / 4, depth - 1)).collect(),
        1 => ["a", "b"][..rng.usize(..3).max(rng.usize(..3))]
            .iter()
            .map(|key| (*key, loose(rng, shape / 4, depth - 1)))
            .collect(),
        _ => primitive(rng),
    }
}

type Maker = Box<dyn Fn(&mut Rng) -> Value>;

/// A type expression, and a way to make values that nearly fit it.
fn case(rng: &mut Rng, depth: u32) -> (String, Maker) {
    let (ty, make): (String, Maker) = match rng.u8(..if depth == 0 { 5 } else { 11 }) {
        0..=2 => (
            rng.choice(["string", "string", "number", "bool"]).unwrap().into(),
            Box::new(primitive),
        ),
        3 | 4 => {
            let shape = rng.u64(..);
            ("any".into(), Box::new(move |rng| loose(rng, shape, 2)))
        }
        kind @ 5..=7 => {
            let (element, make) = case(rng, depth - 1);
            let ty = format!("{}({element})", ["list", "set", "map"][usize::from(kind - 5)]);
            let make = move |rng: &mut Rng| {
                let entries = ["j", "k", "l"][..rng.usize(..4)].iter().map(|key| (*key, make(rng)));
                if kind == 7 { entries.collect() } else { entries.map(|entry| entry.1).collect() }
            };
            (ty, Box::new(make))
        }
        kind => {
            let ((a, make_a), (b, make_b)) = (case(rng, depth - 1), case(rng, depth - 1));
            if kind == 8 {
                (
                    format!("tuple([{a}, {b}])"),
                    Box::new(move |rng| json!([make_a(rng), make_b(rng)])),
                )
            } else {
                let default =
                    if matches!(b.as_str(), "string" | "any") && rng.bool() { ", 7" } else { "" };
                let make = move |rng: &mut Rng| json!({"a": make_a(rng), if rng.bool() { "b" } else { "extra" }: make_b(rng)});
                (format!("object({{ a = {a}, b = optional({b}{default}) }})"), Box::new(make))
            }
        }
    };
    (ty, Box::new(move |rng| if rng.u8(..25) == 0 { loose(rng, 0, 1) } else { make(rng) }))
}

/// `TERRASHIM_TEST_SEED` and `TERRASHIM_TEST_CASES` make this a fresh or a longer run.
#[test]
fn full_random_cases_convert_as_in_terraform() {
    let mut rng = Rng::with_seed(setting("TERRASHIM_TEST_SEED", 1));
    let cases: Vec<_> =
        (0..setting("TERRASHIM_TEST_CASES", 600)).map(|_| case(&mut rng, 3)).collect();
    let cases: Vec<_> =
        cases.into_iter().map(|(ty, make)| (ty, make(&mut rng).to_string())).collect();
    let convert = |(ty, input): &(String, String)| {
        format!("try(jsonencode(convert(jsondecode({}), {ty})), null),\n", json!(input))
    };
    let w = Workspace::new(Engine::terraform());
    w.config(&format!(
        "output \"o\" {{\nvalue = [\n{}]\n}}",
        cases.iter().map(convert).collect::<String>()
    ))
    .apply();

    let answers = w.output("o");
    let answers = answers.as_array().unwrap();
    let converted = answers.iter().filter(|answer| answer.is_string()).count();
    assert!(
        converted > cases.len() / 3 && converted < cases.len(),
        "{converted} of {} converted",
        cases.len()
    );
    let judge = |((ty, input), answer): (&(String, String), &Value)| {
        disagreement(ty, input, answer.as_str())
    };
    let mut wrong: Vec<_> = cases.iter().zip(answers).filter_map(judge).collect();
    wrong.sort_by_key(String::len);
    assert!(
        wrong.is_empty(),
        "{} disagree:\n{}",
        wrong.len(),
        wrong[..wrong.len().min(20)].join("\n")
    );
}
