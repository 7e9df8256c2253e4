//! What must hold for every schema and value.

#[path = "../../tests/it/support/generate.rs"]
mod generate;

use std::sync::Arc;

use fastrand::Rng;

use super::{comparison::Comparison, cursor::SchemaCursor, pairing, reconcile::Reconciled, *};
use crate::{
    coerce::{Rules, convert},
    manifest::parse_schema,
    schema::{Block, Kind, Shape},
    value::{PathRef, Value, json, msgpack},
};

const SEEDS: u64 = 300;

fn block_of(attributes: &str) -> Arc<Block> {
    let provider = "provider \"t\" {\nsource = \"example.com/test/t\"\nversion = \"0.1.0\"\n}";
    let schema = parse_schema(&format!("{provider}\nresource \"t\" {{\n{attributes}\n}}")).unwrap();
    schema.types(Kind::Resource)["t"].block.clone()
}

/// The value after a trip through the wire.
fn sent(block: &Block, value: &Value) -> Value {
    block.decode_sharing(&block.encode(value).unwrap(), &Value::Null).unwrap()
}

fn as_answer(value: &Value) -> Value {
    json::parse(json::to_string(value).as_bytes()).unwrap()
}

fn answered(block: &Block, base: &Value, answer: &Value, phase: Phase) -> Reconciled {
    reconcile(block, base, &as_answer(answer), phase, Interpretation::default())
}

/// Visits each step of a random life with the prior state, the configuration and the new state.
fn each_step(visit: impl Fn(&mut Rng, &Block, &Value, &Value, &Value)) {
    for seed in 0..SEEDS {
        println!("seed {seed}");
        let mut rng = Rng::with_seed(seed);
        let fields = generate::schema(&mut rng);
        let block = block_of(&generate::declare(&fields));
        let (mut written, mut prior) = (serde_json::Value::Null, Value::Null);
        for _ in 0..3 {
            written = generate::configuration(&mut rng, &fields, &written);
            let parsed = json::parse(written.to_string().as_bytes()).unwrap();
            let config =
                sent(&block, &convert(&parsed, block.constraint(), Rules::Stored).unwrap());
            assert_eq!(validate(&block, &config).errors, []);
            let planned = sent(&block, &plan(&block, &prior, &fill_defaults(&block, &config)));
            let echo = block.to_handler(&planned, Default::default(), &PathRef::Root).unwrap();
            let applied = answered(&block, &planned, &echo, Phase::Apply);
            assert_eq!((applied.faults, applied.rounded), (vec![], vec![]));
            assert_eq!(rules::check_result(&block, &planned, &applied.value), []);
            let state = sent(&block, &applied.value);
            visit(&mut rng, &block, &prior, &config, &state);
            prior = state;
        }
    }
}

/// `value` with some of its leaves unknown.
fn blur(rng: &mut Rng, value: &Value) -> Value {
    match value {
        Value::Bool(_) | Value::Number(_) | Value::String(_) if rng.u8(..5) == 0 => {
            if rng.bool() {
                Value::UNKNOWN
            } else {
                Value::unknown_not_null()
            }
        }
        other => other.map_children(|_, child| blur(rng, child)),
    }
}

#[test]
fn both_codecs_round_trip() {
    each_step(|rng, block, _, config, state| {
        let blurred = blur(rng, config);
        assert_eq!(sent(block, &blurred), blurred);
        let stored = block.to_stored(state).unwrap();
        let read =
            convert(&json::parse(stored.as_bytes()).unwrap(), block.constraint(), Rules::Stored);
        assert_eq!(read.unwrap(), *state);
    });
}

#[test]
fn coercion_is_idempotent_and_gives_the_implied_type() {
    each_step(|_, block, _, config, _| {
        for (attribute, value) in
            block.attributes().iter().zip(config.children()).filter(|(a, _)| !a.is_block())
        {
            let constraint = attribute.shape.constraint();
            let once = convert(&as_answer(value), &constraint, Rules::Answer).unwrap();
            assert_eq!(convert(&once, &constraint, Rules::Answer).unwrap(), once);
            let ty = constraint.implied_type();
            assert_eq!(msgpack::decode(&msgpack::encode(&once, &ty).unwrap(), &ty).unwrap(), once);
        }
    });
}

#[test]
fn every_plan_is_valid() {
    each_step(|rng, block, prior, config, _| {
        for config in [config.clone(), blur(rng, config)] {
            let planned = plan(block, prior, &fill_defaults(block, &config));
            assert_eq!(rules::check_plan(block, prior, &config, &sent(block, &planned)), []);
        }
    });
}

#[test]
fn planning_again_after_apply_changes_nothing() {
    each_step(|_, block, _, config, state| {
        let config = fill_defaults(block, config);
        assert_eq!(plan(block, state, &config), *state);
        assert_eq!(replacements(block, state, &config, Leniency::default()), Ok(vec![]));
        assert_eq!(answered(block, state, state, Phase::Read).value, *state);
    });
}

/// `value` with the leaf that `countdown` reaches changed in meaning.
fn tamper(value: &Value, countdown: &mut usize) -> Value {
    let changed = match value {
        Value::Bool(flag) => Value::Bool(!flag),
        Value::Number(_) => 42.into(),
        Value::String(text) => Value::string(&format!("{text}~")),
        other => return other.map_children(|_, child| tamper(child, countdown)),
    };
    *countdown = countdown.wrapping_sub(1);
    if *countdown == 0 { changed } else { value.clone() }
}

#[test]
fn a_real_remote_change_always_shows_as_drift() {
    each_step(|rng, block, _, _, state| {
        let leaves = state.paths_where(&|value| value.children().is_empty() && !value.is_absent());
        for _ in 0..leaves.len().min(4) {
            let remote = tamper(state, &mut rng.usize(1..=leaves.len()));
            let read = answered(block, state, &remote, Phase::Read);
            assert_eq!(read.faults, []);
            assert_eq!(read.value != *state, remote != *state, "{state} became {remote}");
        }
    });
}

const OPEN_ELEMENTS: &str = r#"attribute "s" {
    nesting = "set"
    attribute "a" {
      type = number
      optional = true
      computed = true
    }
    attribute "b" {
      type = number
      optional = true
      computed = true
    }
    attribute "c" {
      type = number
      optional = true
      computed = true
    }
}"#;

fn elements(
    block: &Block,
    count: usize,
    mut value: impl FnMut(usize, usize) -> Value,
) -> Vec<Value> {
    let Shape::Object(element) = block.attributes()[0].shape.child(0) else { unreachable!() };
    (0..count).map(|number| element.object(|index, _| value(number, index))).collect()
}

#[test]
fn pairing_finds_as_many_pairs_as_trying_everything() {
    fn most(cursor: SchemaCursor, lefts: &[Value], rights: &[Value], taken: u32) -> usize {
        let Some((left, rest)) = lefts.split_first() else { return 0 };
        let fits = |&r: &usize| {
            taken & (1 << r) == 0 && Comparison::UNCHANGED.matches(cursor, left, &rights[r])
        };
        let paired = (0..rights.len())
            .filter(fits)
            .map(|r| 1 + most(cursor, rest, rights, taken | (1 << r)));
        paired.chain([most(cursor, rest, rights, taken)]).max().unwrap()
    }
    let block = block_of(OPEN_ELEMENTS);
    let cursor = SchemaCursor::of(&block.attributes()[0]).child(0);
    for seed in 0..SEEDS {
        let mut rng = Rng::with_seed(seed);
        let lefts =
            elements(&block, 5, |_, _| if rng.bool() { Value::Null } else { rng.i64(0..2).into() });
        let rights = elements(&block, 5, |_, _| rng.i64(0..2).into());
        let matches = Comparison::UNCHANGED.pair(cursor, &lefts, &rights);
        let mut paired: Vec<usize> = matches.iter().flatten().copied().collect();
        paired.sort_unstable();
        paired.dedup();
        assert_eq!(paired.len(), most(cursor, &lefts, &rights, 0), "seed {seed}");
        for (left, matched) in lefts.iter().zip(matches) {
            assert!(matched.is_none_or(|right| Comparison::UNCHANGED.matches(
                cursor,
                left,
                &rights[right]
            )));
        }
    }
}

#[test]
fn no_element_is_compared_with_every_other() {
    const COUNT: usize = 2000;
    let block = block_of(OPEN_ELEMENTS);
    let cursor = SchemaCursor::of(&block.attributes()[0]).child(0);
    let distinct = elements(&block, COUNT, |number, _| ((COUNT - number) as i64).into());
    let alike = elements(&block, COUNT, |_, _| 0.into());
    let each_with_a_gap =
        elements(&block, COUNT, |n, i| if n % 3 == i { Value::Null } else { (n as i64).into() });
    let all_open = elements(&block, COUNT, |_, _| Value::Null);
    for (lefts, rights) in [
        (&each_with_a_gap, &distinct[..]),
        (&all_open, &distinct[..COUNT / 2]),
        (&alike, &alike[..COUNT / 2]),
    ] {
        pairing::COMPARISONS.set(0);
        let matches = Comparison::UNCHANGED.pair(cursor, lefts, rights);
        assert!(matches.iter().flatten().count() >= COUNT / 2);
        assert!(
            pairing::COMPARISONS.get() <= 2 * COUNT,
            "{} comparisons",
            pairing::COMPARISONS.get()
        );
    }
}

#[test]
fn an_attribute_that_is_open_in_part_of_an_inner_collection_keeps_pairing_cheap() {
    const COUNT: i64 = 1000;
    for nesting in ["list", "set"] {
        let port = "attribute \"port\" {\ntype = number\noptional = true\ncomputed = true\n}";
        let ports = format!("attribute \"ports\" {{\nnesting = {nesting:?}\n{port}\n}}");
        let block = block_of(&format!("attribute \"rules\" {{\nnesting = \"list\"\n{ports}\n}}"));
        let cursor = SchemaCursor::of(&block.attributes()[0]).child(0);
        // The open port comes first in some rules, and second in the others.
        let rules = |open: Value| -> Vec<Value> {
            let rule = |number: i64| {
                let mut ports = [number.into(), open.clone()].map(|p| Value::object([("port", p)]));
                ports.rotate_left(number as usize % 2);
                let ports = if nesting == "set" { Value::set(ports) } else { Value::list(ports) };
                Value::object([("ports", ports)])
            };
            (0..COUNT).map(rule).collect()
        };
        let chosen: Vec<Value> = rules((-1).into()).into_iter().rev().collect();
        for (lefts, rights, comparison) in [
            (&rules(Value::Null), &chosen, Comparison::UNCHANGED),
            (&chosen, &rules(Value::UNKNOWN), Comparison::ANSWER),
        ] {
            pairing::COMPARISONS.set(0);
            let matches = comparison.pair(cursor, lefts, rights);
            assert!(matches.into_iter().eq((0..COUNT as usize).rev().map(Some)));
            let comparisons = pairing::COMPARISONS.get();
            assert!(comparisons <= 8 * COUNT as usize, "{comparisons} comparisons in a {nesting}");
        }
    }
}
