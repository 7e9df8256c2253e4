//! What `fuzz/` holds the decoders to: no panic on any input, and what is read can be written back.

use crate::{
    backends::jsonrpc,
    handler::Method,
    value::{Type, json, msgpack},
};

/// Panics if the decoder mishandles the input, and otherwise says whether it accepted it.
pub type Check = fn(&[u8]) -> bool;

/// Each decoder, by the name of its folder in `fuzz/seeds`.
pub const DECODERS: &[(&str, Check)] = &[
    ("msgpack", check_msgpack),
    ("json", check_json),
    ("types", check_type),
    #[cfg(feature = "harness")]
    ("recording", check_recording),
];

/// A dynamic value brings its own type, so the input chooses both.
fn check_msgpack(input: &[u8]) -> bool {
    let Ok(value) = msgpack::decode(input, &Type::Dynamic).map_err(|fault| fault.to_string())
    else {
        return false;
    };
    let encoded = msgpack::encode(&value, &Type::Dynamic).expect("it has its type");
    let again = msgpack::decode(&encoded, &Type::Dynamic).expect("terrashim wrote it");
    // Refinements that outgrow their limit are dropped, so only known parts must come back.
    assert_eq!(again.without_unknowns(), value.without_unknowns());
    true
}

fn check_json(input: &[u8]) -> bool {
    let quoted = jsonrpc::quote_non_finite(input);
    jsonrpc::result(&quoted, Method::Create);
    let Ok(value) = json::parse(input).map_err(|fault| fault.to_string()) else { return false };
    assert_eq!(quoted, input, "valid JSON needs no fixing");
    assert_eq!(json::parse(json::to_string(&value).as_bytes()), Ok(value));
    true
}

fn check_type(input: &[u8]) -> bool {
    let Ok(ty) = Type::from_json(input).map_err(|fault| fault.to_string()) else { return false };
    assert!(!ty.to_string().is_empty());
    assert_eq!(Type::from_json(&ty.to_json()), Ok(ty));
    true
}

#[cfg(feature = "harness")]
fn check_recording(input: &[u8]) -> bool {
    use crate::harness::recording::format::Recording;
    let write = |recording: Recording| -> String {
        let outlines = recording.outlines.iter().map(|(_, outline)| outline.to_line());
        let calls = recording.calls.iter().map(|(_, call)| call.to_line());
        std::iter::once(recording.header.to_line()).chain(outlines).chain(calls).collect()
    };
    let Ok(written) = Recording::read(input).map(write) else { return false };
    let again = Recording::read(written.as_bytes()).expect("terrashim wrote it");
    assert_eq!(write(again), written);
    true
}

#[test]
fn each_seed_is_accepted_or_refused_as_its_name_says() {
    let seeds = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("fuzz/seeds");
    for (name, check) in DECODERS {
        for seed in seeds.join(name).read_dir().unwrap().map(Result::unwrap) {
            let is_valid = !seed.file_name().to_string_lossy().starts_with("refused-");
            assert_eq!(check(&std::fs::read(seed.path()).unwrap()), is_valid, "{seed:?}");
        }
    }
}
