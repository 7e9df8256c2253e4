//! Recordings as files: old, damaged, and saved by other tools.

use super::{Bench, lab};
use crate::support::Run;

/// Written by terrashim 0.1.0. It is never renewed: every release must replay it.
pub const VERSION_1: &str = include_str!("version-1.jsonl");
pub const IGNORED: [&str; 4] = ["--ignore", "id", "--ignore", "members.badge"];

pub fn replay(recording: impl AsRef<[u8]>, flags: &[&str]) -> Run {
    let bench = Bench::new(lab());
    std::fs::write(bench.workspace.path("life.jsonl"), recording).unwrap();
    bench.replay(&[&IGNORED, flags].concat())
}

fn count_calls(recording: &str) -> usize {
    recording.matches("\"call\":").count()
}

#[test]
fn version_1_replays_also_with_a_byte_order_mark_crlf_and_blank_lines() {
    let expected = format!("All {} calls matched the recording.\n", count_calls(VERSION_1));
    assert_eq!(replay(VERSION_1, &[]).succeeds().stdout, expected);
    let saved = format!(
        "\u{feff}\r\n{}",
        VERSION_1.trim_end().replacen('\n', "\r", 2).replace('\n', " \r\n\r\n")
    );
    assert_eq!(replay(saved, &[]).succeeds().stdout, expected);
}

#[test]
fn a_recording_cut_short_is_played_to_its_last_whole_line() {
    let whole: String = VERSION_1.split_inclusive('\n').take(6).collect();
    let matched = format!("All {} calls matched", count_calls(&whole));
    let line =
        r#"{"connection":1,"call":"ReadResource","request":{"a":-1.5,"b":"é\u00e9","c":null}}"#
            .as_bytes();
    let after =
        |text: &str| line.windows(text.len()).position(|part| part == text.as_bytes()).unwrap() + 1;
    for length in
        [1, after("-"), after("."), after("é"), after("u00"), after("ull"), line.len() - 1]
    {
        replay([whole.as_bytes(), &line[..length]].concat(), &[])
            .succeeds()
            .says(&[&matched, "cut short"]);
    }
}

#[test]
fn a_damaged_recording_is_refused_with_its_line() {
    let header = VERSION_1.lines().next().unwrap();
    let call = |rest: &str| format!("{header}\n{{\"connection\":1,\"call\":{rest}}}\n");
    let read = |state: &str| {
        call(&format!(
            r#""ReadResource","request":{{"type_name":"lab_item","current_state":{state}}},"reply":{{}}"#
        ))
    };
    let cases = [
        (String::new(), "this is not a recording"),
        ("resource \"a\" \"b\" {}\n".into(), "this is not a recording"),
        (format!("{header}\n"), "it holds no calls"),
        (
            VERSION_1.replacen("recording\":1", "recording\":3", 1),
            "has version 3, and this terrashim reads up to 2",
        ),
        (VERSION_1.replacen("\"protocol\":6", "\"protocol\":9", 1), "\"protocol\" must be 5 or 6"),
        (VERSION_1.replacen("\n{", "\n<<<<<<< HEAD\n{", 1), "line 2 is damaged: invalid JSON"),
        (
            VERSION_1.replacen("\"protocol\":6", "\"protocol\":NaN", 1),
            "the first line is damaged: invalid JSON",
        ),
        (format!("{header}\nnot JSON"), "line 2 is damaged"),
        (format!("{header}\n{header}\n"), "line 2 is damaged: a second recording starts there"),
        (
            format!("{header}\n{}\n", "[".repeat(100_000)),
            "line 2 is damaged: the nesting is past the limit",
        ),
        (call(r#""Explode","request":{},"reply":{}"#), "\"Explode\" is not a provider's call"),
        (call(r#""ReadResource","request":{}"#), "\"reply\" must be an object"),
        (
            call(r#""ReadResource","request":{"colour":1},"reply":{}"#),
            "line 2 does not fit this provider: a request has no field \"colour\"",
        ),
        (read(r#"{"id":1e99999999}"#), "past the limit of 10,000 digits"),
        (read(r#"{"id":{"$what":1}}"#), "\"$what\" is not a mark"),
        (
            read(r#"{"id":"one"}"#),
            "line 2 does not fit this provider: id: the value does not have the type number",
        ),
        (read(r#"{"colour":"red"}"#), "colour: the provider has no such attribute"),
        (
            read("null").replace("lab_item", "lab_other"),
            "the provider has no resource \"lab_other\"",
        ),
    ];
    for (recording, phrase) in cases {
        replay(recording, &[]).fails_with(&[phrase]);
    }
}

#[test]
fn a_recording_past_the_limit_is_refused_unread() {
    let bench = Bench::new(lab());
    std::fs::File::create(bench.workspace.path("life.jsonl"))
        .unwrap()
        .set_len((1 << 30) + 1)
        .unwrap();
    bench.replay(&[]).fails_with(&["life.jsonl: a recording may be 1 GiB at most"]);
}
