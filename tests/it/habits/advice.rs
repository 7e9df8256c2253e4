//! An answer that contradicts the plan is told with the line that mends it.

use super::{instances, resources};
use crate::support::on_any_engine;

/// The attribute's keys, its configured value, the answer in Python, and the line that is advised.
const CASES: [(&str, &str, &str, &str); 18] = [
    ("type = string", r#""90s""#, "'1m30s'", "custom_type = duration"),
    ("type = string", r#""{\"a\": 1}""#, r#"'{"a":1}'"#, "custom_type = json"),
    ("type = string", r#""Ann""#, "'ann'", "custom_type = case_insensitive"),
    ("type = string", r#""2001:DB8::/32""#, "'2001:db8::/32'", "custom_type = cidr"),
    (
        "type = string",
        r#""2030-01-01T01:00:00+01:00""#,
        "'2030-01-01T00:00:00Z'",
        "custom_type = rfc3339",
    ),
    ("type = list(string)", r#"["b", "a"]"#, "['a', 'b']", "custom_type = multiset"),
    ("type = map(string)", r#"{ k = "1h" }"#, "{'k': 3600}", "custom_type = duration"),
    ("type = string", r#""key\n""#, "'key'", "normalize = trimspace(value)"),
    (
        "type = string",
        r##""#FF0000""##,
        "'ff0000'",
        r##"normalize = lower(trimprefix(value, "#"))"##,
    ),
    (
        "type = set(string)",
        r#"["a.com", "b.com"]"#,
        "['b.com.', 'a.com.']",
        r#"normalize = trimsuffix(value, ".")"#,
    ),
    ("type = map(string)", r#"{ a = "b" }"#, "{'a': 'b', 'sys': 'c'}", "ignore_added = true"),
    ("type = any", "{ a = [1] }", "{'a': [1, 2], 'b': 3}", "ignore_added = true"),
    ("type = string; custom_type = json", r#""{}""#, r#"'{"v": 1}'"#, "ignore_added = true"),
    ("type = string; sensitive", r#""hunter2""#, "'********'", "unreadable = true"),
    (
        "type = string; custom_type = json",
        r#"jsonencode({ auth = { key = "k" }, host = "h" })"#,
        r#"'{"auth": {"key": "****"}, "host": "h"}'"#,
        r#"unreadable = ["auth.key"]"#,
    ),
    ("type = string; sensitive", r#""hunter2""#, "''", "unreadable = true"),
    ("type = string; sensitive", r#""hunter2 ""#, "'hunter2'", "normalize = trimspace(value)"),
    ("type = string", r#""""#, "None", "omits_empty = true"),
];

#[test]
fn the_advised_line_mends_the_difference() {
    let names: Vec<String> = (0..CASES.len()).map(|index| format!("c{index}")).collect();
    let manifest = |is_mended: bool| {
        let declare = |(name, (keys, _, _, line)): (&String, (&str, &str, &str, &str))| {
            let shorthand = match line {
                _ if !is_mended => format!("v: {keys}"),
                "omits_empty = true" => format!("{line}\nv: {keys}"),
                _ => format!("v: {keys}; {line}"),
            };
            resources(&[(name, &shorthand)])
        };
        names.iter().zip(CASES).map(declare).collect::<String>() + "handler:processes = 1"
    };
    on_any_engine(&manifest(false), |workspace| {
        let answers = CASES.map(|case| case.2).join(", ");
        workspace.behave(&format!(
            "create = read = lambda p: {{'state': {{'id': '1', 'v': [{answers}][int(p['type'][3:])]}}}}"
        ));
        let config = names
            .iter()
            .zip(CASES)
            .map(|(name, case)| instances(&[(name, &format!("v = {}", case.1))]));
        let run =
            workspace.config(&config.collect::<String>()).try_apply().never_says(&["hunter2"]);
        let declared = workspace.read("plugins/t/provider.hcl");
        let advised = names.iter().zip(CASES).map(|(name, (.., line))| {
            let header = format!("resource \"t_{name}\" {{");
            let at = declared.lines().position(|text| text == header).unwrap() + 1;
            match line {
                "omits_empty = true" => {
                    format!("add `{line}` to the resource t_{name} (provider.hcl:{at}).")
                }
                _ => format!("add `{line}` to this attribute (provider.hcl:{}).", at + 2),
            }
        });
        let advised: Vec<String> = advised.collect();
        run.fails_with(&Vec::from_iter(advised.iter().map(String::as_str))).says(&[
            "v: the plan has \"90s\" but the answer has \"1m30s\". They are the same length of time, so add",
        ]);
        workspace.declare(&manifest(true)).apply();
        workspace.assert_empty_plan();
    });
}

#[test]
fn advice_reaches_into_sets_and_is_left_out_where_nothing_fits() {
    let rules =
        "block \"rule\" {\nnesting = \"set\"\nport: type = uint16\nwindow: type = string\n}";
    let types = [
        ("nested", rules),
        ("other", "v: type = string"),
        ("typed", "v: type = string; custom_type = case_insensitive"),
        ("secret", "v: type = string; sensitive"),
    ];
    on_any_engine(&resources(&types), |workspace| {
        workspace.behave(
            "ANSWERS = {'t_nested': {'rule': [{'port': 2, 'window': '2m'}, {'port': 1, 'window': '1m'}]},
                't_other': {'v': 'other'}, 't_typed': {'v': '1m'}, 't_secret': {'v': 'open'}}\n\
             create = lambda p: {'state': {'id': '1', **ANSWERS[p['type']]}}",
        );
        let rule = |port: u8| format!("rule {{\nport = {port}\nwindow = \"{}s\"\n}}\n", port * 60);
        workspace.config(&instances(&[
            ("nested", &(rule(1) + &rule(2))),
            ("other", "v = \"another\""),
            ("typed", "v = \"60s\""),
            ("secret", "v = \"sesame:open\""),
        ]));
        let run = workspace.try_apply().never_says(&["sesame"]).fails_with(&[
            "add `custom_type = duration` to rule.window (provider.hcl:",
            "add `normalize = trimprefix(value, \"…\")` to this attribute",
        ]);
        assert_eq!(run.text().matches("so add").count(), 2, "{}", run.text());
        assert_eq!(run.text().matches("answer with the planned value").count(), 2);
    });
}
