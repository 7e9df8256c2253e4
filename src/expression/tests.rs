use std::{io::Write, path::Path, process::Command};

use base64::{Engine, prelude::BASE64_STANDARD};

use super::{compiled::Evaluated, error::ErrorKind, functions::FUNCTIONS, term::Reference, *};
use crate::{
    manifest::syntax::parse_expression,
    schema::{Attribute, Block, Nesting, Shape, Syntax},
    value::{Value, json},
};

fn parse(text: &str) -> Result<Expression, ExpressionError> {
    parse_expression(text).and_then(|expr| expr.expression()).map_err(|fault| ExpressionError {
        kind: ErrorKind::Syntax,
        location: Location::default(),
        message: fault.message,
    })
}

fn from_json(text: &str) -> Value {
    json::parse(text.as_bytes()).unwrap()
}

fn settings() -> Block {
    let string = |name, sensitive| {
        let mut attribute = Attribute::new(name, Shape::String, Syntax::Typed);
        attribute.sensitive = sensitive;
        attribute
    };
    let login = || Block::new(vec![string("user", false), string("password", true)]);
    let logins = Attribute::nested("logins", Nesting::List, login());
    let proxy = Attribute::nested("proxy", Nesting::Single, login());
    Block::new(vec![string("url", false), string("token", true), logins, proxy])
}

fn scope() -> Scope {
    let provider = from_json(
        r#"{"url": "u", "token": "hush", "logins": [{"user": "ann", "password": "psst"}], "proxy": null}"#,
    );
    Scope::new()
        .with("provider", Marked::by_block(provider, &settings()))
        .with("object", from_json(r#"{"name": "a", "list": [1], "none": null}"#))
        .with("later", Value::UNKNOWN)
        .with("some", Value::object([("known", 1.into()), ("later", Value::UNKNOWN)]))
        .with("unsettled", Value::set([1.into(), Value::UNKNOWN]))
}

fn evaluate(text: &str) -> Result<Evaluated, ExpressionError> {
    parse(text)?.evaluate(&scope())
}

#[track_caller]
fn assert_values(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        let shown = evaluate(text).unwrap().value.to_string().replace("(known after apply)", "?");
        assert_eq!(shown, *expected, "{text}");
    }
}

fn failure(text: &str) -> ExpressionError {
    evaluate(text).err().expect(text)
}

#[test]
fn full_operators_and_functions_agree_with_terraform_console() {
    let lines = include_str!("console_cases.txt").lines();
    let cases: Vec<&str> = lines.filter(|l| !l.is_empty() && !l.starts_with('#')).collect();
    for function in &FUNCTIONS {
        assert!(cases.iter().any(|case| case.contains(&format!("{}(", function.name))));
    }
    // A console that reads no terminal prints only its last result.
    let tried: Vec<_> = cases.iter().map(|case| format!("try([{case}], [])")).collect();
    let folder = tempfile::tempdir().unwrap();
    let mut input = tempfile::NamedTempFile::new().unwrap();
    writeln!(input, "base64encode(jsonencode([{}]))", tried.join(", ")).unwrap();
    let output = Command::new(Path::new(env!("CARGO_MANIFEST_DIR")).join(".tools/bin/terraform"))
        .args(["console", "-no-color"])
        .current_dir(&folder)
        .env_clear()
        .envs([("CHECKPOINT_DISABLE", "1"), ("TF_CLI_CONFIG_FILE", "/dev/null")])
        .env("HOME", folder.path())
        .stdin(input.reopen().unwrap())
        .output()
        .expect("terraform is missing; run scripts/test --full");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let printed = String::from_utf8(output.stdout).unwrap();
    let answers = json::parse(&BASE64_STANDARD.decode(printed.trim().trim_matches('"')).unwrap());
    let answers = answers.unwrap();
    assert_eq!(answers.children().len(), cases.len());

    let mut differences = Vec::new();
    for (case, answer) in cases.iter().zip(answers.children()) {
        let ours = parse(case).unwrap().evaluate(&Scope::new()).map(|evaluated| evaluated.value);
        let (ours, theirs) = (json::to_string(&Value::list(ours)), json::to_string(answer));
        if ours != theirs {
            differences.push(format!("{case}\n  here: {ours}\n  there: {theirs}"));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn what_json_lacks_is_null_and_null_passes_through() {
    assert_values(&[
        (
            "[object.missing, object.none.a.b, object.list[5], object.name.a]",
            "[null, null, null, null]",
        ),
        ("[object.name[0], object.list[-1], object[null]]", "[null, null, null]"),
        (r#"["a${object.none}", "%{for x in [null]}${x}%{endfor}"]"#, "[null, null]"),
        ("[lower(null), length(null), concat(null...)]", "[null, null, null]"),
        ("[setsubtract([1], null), setsubtract(null, [1])]", "[[1], []]"),
        ("[for x in object.none : x]", "null"),
        (r#"[coalesce(null, null), coalesce(null, "")]"#, r#"[null, ""]"#),
        ("[null ? 1 : 2, !null, null || true, true && null]", "[2, true, true, false]"),
        ("[for x in [true, null] : x if x]", "[true]"),
        ("[false && 1 / 0, true || null < 1, true ? 1 : 1 / 0]", "[false, true, 1]"),
        (r#"[setsubtract([1], [1]) == [], true ? 1 : "a"]"#, "[true, 1]"),
        ("0.1 + 0.2", "0.3"),
    ]);
}

#[test]
fn only_what_depends_on_an_unknown_is_unknown() {
    assert_values(&[
        (
            r#"[later.a, object[later], "a${later}", later + 1, -later, !later]"#,
            "[?, ?, ?, ?, ?, ?]",
        ),
        ("[lower(later), jsonencode(some), concat(later...), later ? 1 : 2]", "[?, ?, ?, ?]"),
        ("[for x in [1, 1, later, null] : contains(object.list, x)]", "[true, true, ?, null]"),
        ("[for x in [2, 2, 2] : contains(values(some), x)]", "[?, ?, ?]"),
        ("[later == null, some == some, some == null]", "[?, ?, false]"),
        ("[some.known, length(some), keys(some)[0], values(some)]", r#"[1, 2, "known", [1, ?]]"#),
        ("[later && false, later || true, later && true, false || later]", "[false, true, ?, ?]"),
        ("later && null < 1", "?"),
        ("[coalesce(1, later), coalesce(null, later, 1)]", "[1, ?]"),
        ("[for x in some : x + 1]", "[2, ?]"),
        ("[[for x in later : x], [for x in some : x if x > 0], { (later) = 1 }]", "[?, ?, ?]"),
        ("[length(unsettled), unsettled[*], { for x in some : x => 1 }]", "[?, ?, ?]"),
    ]);
    let holds = |text| parse(text).unwrap().holds(&scope()).unwrap();
    assert_eq!(["1 < 2", "null", "later"].map(holds), [Some(true), Some(false), None]);
}

#[test]
fn what_is_computed_from_a_secret_is_sensitive_and_its_strings_are_told() {
    for (text, is_sensitive, secrets) in [
        ("provider.url", false, &[][..]),
        ("provider", true, &[]),
        ("provider.token", true, &[]),
        (
            r#""Basic ${base64encode("u:${provider.token}")}""#,
            true,
            &["u:hush", "dTpodXNo", "Basic dTpodXNo"],
        ),
        (r#"split("u", provider.token)[1]"#, true, &["h", "sh"]),
        (r#"{ a = upper(provider.token), b = upper("x") }.b"#, false, &["HUSH"]),
        (r#"provider.token == "" ? "a" : "b""#, true, &[]),
        ("length(provider.token) + 1", true, &[]),
        ("object[provider.token]", true, &[]),
        ("{ (provider.token) = 1 }.hush", true, &[]),
        (r#"[join(",", keys(provider)), length(provider.logins)]"#, false, &[]),
        ("[for login in provider.logins : upper(login.user)]", false, &[]),
        ("[for login in provider.logins : upper(login.password)]", true, &["PSST"]),
        (r#"[for login in provider.logins : 1 if login.password == ""]"#, true, &[]),
        ("jsonencode(provider.logins)", true, &[r#"[{"password":"psst","user":"ann"}]"#]),
        (r#"merge({ a = "json" }, provider)"#, true, &[]),
    ] {
        let evaluated = evaluate(text).unwrap();
        assert_eq!(evaluated.is_sensitive, is_sensitive, "{text}");
        assert_eq!(evaluated.secrets, secrets, "{text}");
    }
}

#[test]
fn an_error_has_its_line_and_its_kind_and_shows_no_value() {
    use ErrorKind::*;
    for (text, kind, message) in [
        (
            "[\n\n  tonumber(provider.token)]",
            WrongValue,
            ":3: provider.token is a string, but tonumber needs a number",
        ),
        ("jsondecode(provider.token)", WrongValue, "jsondecode needs valid JSON"),
        (r#"replace("a", "/(${provider.token}/", "")"#, WrongValue, "a valid regular expression"),
        ("{ for x in [1, 2] : provider.token => x }", WrongValue, "two elements give the same key"),
        (r#""a${provider.logins}""#, WrongValue, "provider.logins is a list, but a template"),
        ("object.none > 1", WrongValue, "object.none is null, but > needs a number"),
        (r#""hush" ? 1 : 2"#, WrongValue, "this is a string, but a condition needs true or false"),
        ("1 % 0", WrongValue, "divides by zero"),
        ("lowr(1)", Syntax, "there is no function lowr; did you mean lower?"),
        ("planned.a", UnknownName, "planned has no value"),
        ("split(1)", Syntax, "write split(separator, string)"),
        ("1 +", Syntax, "not valid HCL"),
        ("1e99999", Syntax, "10,000 digits"),
        ("1e9999 * 1e9999", Limit, "10,000 digits"),
    ] {
        let error = failure(text);
        assert_eq!(error.kind, kind, "{error}");
        assert!(error.to_string().contains(message) && !error.message.contains("hush"), "{error}");
    }
}

#[test]
fn a_check_finds_each_name_that_is_missing() {
    let block = settings();
    let variables =
        Variables::new().any("value").object("response", &["status"]).block("provider", &block);
    let check = |text| parse(text).unwrap().check(&variables).map_err(|error| error.to_string());
    let sound =
        "[value.a.b, response.status.c, provider[value], [for p in value : p.x], path.module]";
    assert_eq!(check(sound), Ok(()));
    for (text, message) in [
        ("lower(\nvalu)", ":2: there is no variable valu here; did you mean value?"),
        ("false && response.stats", "response has no attribute stats; did you mean status?"),
        (r#""${provider["tokn"]}""#, "provider has no attribute tokn; did you mean token?"),
        ("provider.proxy.usr", "provider.proxy has no attribute usr; did you mean user?"),
        ("provider.logins[0].usr", "did you mean user?"),
        ("provider.logins[*].usr", "did you mean user?"),
        ("[for login in provider.logins : login.usr]", "login has no attribute usr"),
        ("[[for x in value : x], x]", "there is no variable x here"),
    ] {
        let error = check(text).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
    let reads_sensitive = |text| parse(text).unwrap().reads_sensitive(&variables);
    assert!(
        ["lower(provider.token)", "provider", "provider.proxy"].into_iter().all(reads_sensitive)
    );
    assert!(!["provider.url", "provider.proxy.user", "value"].into_iter().any(reads_sensitive));
}

#[test]
fn references_and_the_parts_of_a_template_are_told() {
    let expression = parse("[for x in self.a.b[0].c : x.d + page if self[k]]").unwrap();
    let dotted = |r: &Reference| [vec![r.variable.clone()], r.path.clone()].concat().join(".");
    let references: Vec<_> = expression.references().iter().map(dotted).collect();
    assert_eq!(references, ["self.a.b", "page", "self", "k"]);

    let parts = |text| {
        let show = |part| match part {
            TemplatePart::Literal(text) => text.to_string(),
            TemplatePart::Interpolated(inner) => format!("<{}>", inner.source()),
        };
        Some(parse(text).unwrap().parts()?.into_iter().map(show).collect::<String>())
    };
    assert_eq!(parts(r#""/a/${self.b}${"c/d"}$${e}""#).unwrap(), r#"/a/<self.b><"c/d">${e}"#);
    assert_eq!(parts(r#""${ self.id }""#).unwrap(), "<self.id>");
    assert_eq!(parts(r#""/a""#).unwrap(), "/a");
    assert_eq!(["self.id", r#""%{if true}a%{endif}""#].map(parts), [None, None]);
}

#[test]
fn heredocs_hold_code_and_wide_numbers() {
    let heredoc =
        "<<-END\n  \"${\"é${123456789012345678901}\"} 123456789012345678902\n   $${a}\n  END";
    assert_values(&[(heredoc, r#""\"é123456789012345678901 123456789012345678902\n ${a}\n""#)]);
}

#[test]
fn nesting_is_refused_past_its_limit() {
    let shapes: [fn(usize) -> String; 5] = [
        |n| format!("{}1{}", "[".repeat(n), "]".repeat(n)),
        |n| format!("{}1{}", "lower(".repeat(n), ")".repeat(n)),
        |n| format!("{}1{}", "\"a${".repeat(n), "}\"".repeat(n)),
        |n| format!("1{}", " + 1".repeat(n)),
        |n| format!("object{}", ".a".repeat(n)),
    ];
    let run = move || {
        for shape in shapes {
            assert!(evaluate(&shape(62)).is_ok(), "{}", shape(2));
            for levels in [65, 10_000] {
                let error = failure(&shape(levels));
                assert!(error.message.contains("64") || error.message.contains("128"), "{error}");
            }
        }
    };
    std::thread::Builder::new()
        .stack_size(crate::value::STACK_BYTES)
        .spawn(run)
        .unwrap()
        .join()
        .unwrap();
}

#[test]
fn a_result_is_refused_past_its_limits() {
    let thousand = Value::list((0..1001).map(Value::from));
    let scope = Scope::new().with("n", thousand).with("mib", Value::string(&"a".repeat(1 << 20)));
    let doubled = (0..30).fold("x".to_owned(), |inner, _| format!("[for x in [[x, x]] : {inner}]"));
    for (text, limit) in [
        ("[for a in n : [for b in n : a if false]]", "1,000,000 turns"),
        (&format!("[for x in [mib] : {doubled}]"), "64 MiB"),
        (r#""%{for a in n}${mib}%{endfor}""#, "64 MiB"),
        ("join(mib, n)", "64 MiB"),
        (r#"replace(mib, "a", mib)"#, "64 MiB"),
        (r#"replace(mib, "/a/", mib)"#, "64 MiB"),
    ] {
        let error = parse(text).unwrap().evaluate(&scope).err().expect(text);
        assert!(error.kind == ErrorKind::Limit && error.message.contains(limit), "{error}");
    }
}

#[test]
fn a_loop_ends_soon_after_its_deadline_and_a_short_one_still_runs() {
    let numbers = Value::list((0..200_000).map(Value::from));
    let passed = std::time::Instant::now();
    let scope = Scope::new().with("n", numbers).until(Some(passed));
    let evaluate = |text| parse(text).unwrap().evaluate(&scope);
    let error = evaluate("[for a in n : a if n == [a]]").err().unwrap();
    assert!(error.message.contains("deadline"), "{error}");
    assert!(evaluate("[for a in [1, 2] : a]").is_ok());
}
