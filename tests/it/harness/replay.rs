//! What a replay takes to be the same, and what it reports.

use terrashim::harness::Replay;

use super::{
    Bench,
    files::{VERSION_1, replay},
    lab,
};

/// The connections of the frozen recording that call a function, create, read and delete.
fn abridged() -> String {
    let is_kept = |line: &&str| {
        let connection =
            serde_json::from_str::<serde_json::Value>(line).unwrap()["connection"].as_i64();
        matches!(connection, None | Some(3 | 6 | 11 | 14))
    };
    VERSION_1.split_inclusive('\n').filter(is_kept).collect()
}

/// That recording, with `from` changed to `to` in the replies alone.
fn with_replies(from: &str, to: &str) -> String {
    let change = |line: &str| match line.split_once(",\"reply\":") {
        Some((request, reply)) => format!("{request},\"reply\":{}", reply.replace(from, to)),
        None => line.into(),
    };
    let changed: String = abridged().split_inclusive('\n').map(change).collect();
    assert_ne!(changed, abridged(), "no reply has {from}");
    changed
}

#[test]
fn sets_are_unordered_and_numbers_compared_by_value() {
    let (a, b) = (r#"{"port":53,"proto":"udp"}"#, r#"{"port":80,"proto":"tcp"}"#);
    let respelt = with_replies(&format!("{a},{b}"), &format!("{},{a}", b.replace("80", "8.0e1")));
    replay(respelt, &[]).succeeds();
}

#[test]
fn a_mismatch_shows_the_call_the_path_and_both_values() {
    let cases = [
        (
            "round_number",
            "ReadResource of lab_item: serial recorded: 9007199254740993 live: 9007199254740992",
        ),
        ("sort_list", "ReadResource of lab_item: steps[0] recorded: \"b\" live: \"a\""),
        ("lose_characters", "name recorded: \"café\" live: \"caf\""),
        ("check_token", "ApplyResourceChange of lab_item: errors recorded: none live: ERROR:"),
    ];
    for (fault, phrase) in cases {
        replay(abridged(), &["--setting", &format!("fault={fault}")]).fails_with(&[phrase]);
    }
    replay(with_replies("\"result\":6", "\"result\":7"), &[])
        .fails_with(&["CallFunction of sum: result recorded: 7 live: 6"]);
}

#[test]
fn null_is_not_the_same_as_a_missing_key_or_an_empty_list() {
    replay(with_replies("\"steps\":null", "\"steps\":[]"), &[])
        .fails_with(&["steps recorded: [] live: null"]);
    let extra = with_replies("\"tags\":{", "\"tags\":{\"gone\":null,");
    replay(extra, &[]).fails_with(&["lab_shapes: tags"]);
}

#[test]
fn a_path_to_ignore_may_name_a_type_an_index_or_a_key() {
    let changed = with_replies("\"$$ref\":\"x\"", "\"$$ref\":\"y\"");
    for path in ["tags", "tags[\"$ref\"]", "lab_shapes.tags.*"] {
        replay(&changed, &["--ignore", path]).succeeds();
    }
    for path in ["tags.other", "lab_item.tags"] {
        replay(&changed, &["--ignore", path])
            .fails_with(&["tags[\"$ref\"] recorded: \"y\" live: \"x\""]);
    }
    replay(&changed, &["--ignore", "tags[\",\"],tags"]).succeeds();
    replay(&changed, &["--ignore", "tgas"])
        .fails_with(&["--ignore tgas matched nothing"])
        .never_says(&["id matched"]);
    replay(abridged(), &["--ignore", "tags["]).fails_with(&["\"tags[\" is not a path to ignore"]);
    replay(abridged(), &["--setting", "stor=x"]).fails_with(&["did you mean store?"]);
}

#[test]
fn a_changed_schema_is_a_mismatch() {
    let older =
        abridged().replace("\"serial\":\"number, optional\"", "\"serial\":\"number, required\"");
    replay(&older, &[])
        .fails_with(&["the schema of lab_item: serial recorded: \"number, required\""]);
    replay(&older, &["--ignore", "schema"]).succeeds();
}

#[tokio::test]
async fn the_function_serves_a_manifest_in_process_even_inside_a_runtime() {
    let bench = Bench::new(lab());
    let replay = Replay::new(bench.workspace.write("life.jsonl", &abridged()).path("life.jsonl"))
        .provider(lab())
        .setting("store", bench.workspace.path("store").to_str().unwrap())
        .ignore("id");
    let error = replay.run().unwrap_err().to_string();
    assert!(error.contains("ApplyResourceChange of lab_shapes: members"), "{error}");
    assert!(error.contains("ignore them: --ignore 'lab_shapes.members.badge'"), "{error}");

    let report = replay.ignore("members.badge").run().unwrap();
    assert_eq!(
        (report.calls, report.remaining.len()),
        (abridged().matches("\"call\":").count(), 0)
    );
    assert!(bench.workspace.path("store").exists());
    assert_eq!(bench.objects("store"), 0);
}
