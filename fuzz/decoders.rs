//! Feeds libFuzzer's input to the decoder that `DECODER` names. Start it with `fuzz/run`.

#![no_main]

use std::sync::LazyLock;

use terrashim::fuzzing::{Check, DECODERS};

static CHECK: LazyLock<Check> = LazyLock::new(|| {
    let name = std::env::var("DECODER").unwrap_or_default();
    DECODERS.iter().find(|decoder| decoder.0 == name).expect("DECODER names no decoder").1
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    CHECK(input);
});
