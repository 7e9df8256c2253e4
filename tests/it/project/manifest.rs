//! Reading a manifest, and its faults.

use super::User;
use crate::support::{Run, on_each_engine};

const PROVIDER: &str = r#"provider "t" {
  source  = "example.com/test/t"
  version = "0.1.0"
  handler { command = ["true"] }
}
"#;

/// The provider's own executable prints the manifest that it has read.
fn describe(user: &User) -> Run {
    user.sh("ln -sf home/bin/terrashim terraform-provider-t_v1; ./terraform-provider-t_v1 describe")
}

fn read(declarations: &str) -> Run {
    let user = User::new();
    user.write("provider.hcl", &format!("{PROVIDER}{declarations}"));
    describe(&user)
}

fn in_attribute(keys: &str) -> String {
    format!("resource \"t_r\" {{\n  attribute \"a\" {{\n{keys}\n  }}\n}}\n")
}

#[test]
fn every_key_is_described_as_it_was_read_however_the_file_was_saved() {
    let text = include_str!("every_key.hcl");
    let manifest =
        text.replacen("\n\n  attribute", "\n  handler { command = [\"true\"] }\n  attribute", 1);
    let user = User::new();
    let unindented: Vec<&str> = manifest.lines().map(str::trim_start).collect();
    for saved in [
        manifest.clone(),
        format!("\u{feff}{}", manifest.replace('\n', "\r\n")),
        manifest.replace("  ", "\t").replace('\n', " # note\n\n").trim_end().into(),
        unindented.join("\n"),
    ] {
        user.write("provider.hcl", &saved);
        assert_eq!(describe(&user).succeeds().stdout, text);
    }
}

#[test]
fn short_forms_mean_what_long_ones_do() {
    for (keys, meaning) in [
        ("custom_type = multiset(int8)", "type = list(int8) custom_type = multiset"),
        ("type = number\ndefault = -1.5e30", "default = -1500000000000000000000000000000"),
        ("type = number\ndefault = 1e-400", "00001"),
        ("type = set(uint8)\ndefault = [\"2\", 1, 2]", "default = [1, 2]"),
        ("type = string\ndefault = \"e\\u0301\"", "default = \"\u{e9}\""),
        ("type = string\ndefault = null", "type = string optional = true }"),
        ("type = string\ndefault = <<-END\n  1 {\n  }\n  END", r#"default = "1 {\n}\n""#),
        ("type = string\ndefault = <<END\n}\n\nEND\nmin_length = 1", r#"default = "}\n\n""#),
        (
            "type = object({ n = optional(uint64, \"18446744073709551615\") })",
            "default = 18446744073709551615",
        ),
        ("nesting = \"map\"\nattribute b { type = bool }", "attribute \"b\" { type = bool }"),
    ] {
        read(&in_attribute(keys)).succeeds().says(&[meaning]);
    }
}

#[test]
fn each_fault_has_its_line_and_remedy() {
    for (keys, line, remedy) in [
        ("type = strng", 8, "did you mean string?"),
        ("type = \"string\"", 8, "takes no quotes"),
        ("type = list", 8, "list(string)"),
        ("type = bool\noptinal = true", 9, "did you mean optional?"),
        ("type = bool\nrequired = true", 9, "required unless"),
        ("type = bool\noptional = \"yes\"", 9, "true or false"),
        ("type = bool\ntype = bool", 9, "set twice"),
        ("type = bool, optional = true", 8, "one key a line"),
        ("type\u{a0}= bool", 8, "U+00A0"),
        ("type = bool\roptional = true", 8, "carriage return"),
        ("type = bool optional", 8, "start a new line"),
        ("type = bool\nforce_new = true", 9, "did you mean replace?"),
        ("optional = true", 7, "has no type"),
        ("attribute \"b\" { type = bool }", 7, "add nesting = \"single\""),
        ("nesting = \"lsit\"", 8, "did you mean list?"),
        ("type = bool\nnesting = \"list\"", 8, "remove one"),
        ("type = uint8\ndefault = 300", 9, "from 0 to 255"),
        ("type = object({\nb = optional(bool, 7)\n})", 9, "the default is not valid"),
        ("type = object({ b = bool, b = string })", 8, "set twice"),
        ("type = number\ndefault = 1e99999", 9, "10,000 digits"),
        ("type = number\ndefault = 1 + 1", 9, "computes nothing"),
        ("type = string\ndefault = \"${var.x}\"", 9, "there is no variable var"),
        ("type = string\nenv = \"${var.x}\"", 9, "write $${"),
        ("type = string\ndefault = \"open", 9, "doesn't end on its line"),
        ("type = string\npattern = \"\\d\"", 9, "backslash as \\\\"),
        ("type = string\nstable = true", 9, "add computed = true"),
        ("custom_type = multiset", 7, "no element type"),
        (
            "type = list(bool)\ncustom_type = multiset(string)",
            9,
            "list(string), but the type is list(bool)",
        ),
        (
            "nesting = \"set\"\nattribute \"b\" {\ntype = any\n}",
            10,
            "t_r.a.b: engines forbid the type any",
        ),
    ] {
        let run =
            read(&in_attribute(keys)).fails_with(&[&format!("provider.hcl:{line}: "), remedy]);
        assert_eq!(run.stderr.matches("provider.hcl:").count(), 1, "{}", run.stderr);
    }
}

#[test]
fn faults_of_every_file_are_reported_at_once() {
    let user = User::new();
    let provider = PROVIDER.replace("0.1.0", "one").replace("[\"true\"]", "[]");
    user.write("provider.hcl", &format!("{provider}resuorce \"t_a\" {{}}\ndata \"t_a\" {{}}\n"));
    user.write(
        "more.provider.hcl",
        "data \"t_a\" {}\nresource \"t_b\" {\n  hooks = [\"imprt\"]\n}\n",
    );
    user.write(".#more.provider.hcl", "an editor's lock");
    let run = user.sh("terrashim check").fails_with(&[
        "provider.hcl:3: provider: \"one\" is not a version",
        "3 | version = \"one\"",
        "provider.hcl:4: command: this names no program",
        "provider.hcl:6: the top level takes no block resuorce; did you mean resource?",
        "more.provider.hcl:1: this data is declared twice",
        "more.provider.hcl:3: hooks: there is no hook imprt; did you mean import?",
    ]);
    assert_eq!((run.stdout.as_str(), run.stderr.matches(".hcl:").count()), ("", 5));
    user.write("provider.hcl", "format = 2\n");
    user.sh("terrashim check").fails_with(&["reads format 1", "no provider block"]);
    user.sh("terrashim check --provider home").fails_with(&["there is no home/provider.hcl"]);
}

#[test]
fn a_name_that_hides_its_provider_gets_a_warning() {
    let user = User::new();
    user.write(
        "provider.hcl",
        &format!("{PROVIDER}resource \"pool\" {{}}\ndata \"t_pool\" {{}}\n"),
    );
    let warnings = user.does("terrashim check").says(&["is valid", "name it t_pool"]).stderr;
    assert_eq!(warnings.lines().count(), 1);
}

#[test]
fn a_secret_default_is_not_quoted() {
    let keys = "type = string\nsensitive = true\nmax_length = 2\ndefault = \"hunter2\"";
    read(&in_attribute(keys)).fails_with(&["provider.hcl:11:"]).never_says(&["hunter2"]);
}

#[test]
fn nesting_works_up_to_the_limit_and_is_refused_past_it() {
    let nest =
        |open: &str, core: &str, close: &str, n: usize| open.repeat(n) + core + &close.repeat(n);
    let objects = |n| format!("type = {}", nest("object({ a = ", "int8", " })", n));
    let attributes = |n| nest("nesting = \"single\"\nattribute \"a\" {\n", "type = int8", "\n}", n);
    let values = |n| format!("type = any\ndefault = {}", nest("[", "7.5", "]", n));
    read(&in_attribute(&objects(120))).succeeds().says(&[&objects(120)]);
    read(&in_attribute(&values(120))).succeeds().says(&[&values(120)[11..]]);
    assert_eq!(
        read(&in_attribute(&attributes(120))).succeeds().stdout.matches("single").count(),
        120
    );
    for depth in [130, 100_000] {
        for keys in [objects(depth), attributes(depth), values(depth)] {
            read(&in_attribute(&keys)).fails_with(&["limit of 128 levels"]);
        }
    }
}

#[test]
fn a_large_manifest_keeps_its_order_and_its_line_numbers() {
    let resource = |n| in_attribute("type = bool").replace("t_r", &format!("t_r{n}"));
    let mut resources: Vec<String> = (0..4000).map(resource).collect();
    assert_eq!(read(&resources.concat()).succeeds().stdout.matches("resource ").count(), 4000);
    resources[3000] = resource(7);
    resources[3500] = in_attribute("type = ");
    read(&resources.concat())
        .fails_with(&["hcl:15006: this resource is declared twice", "hcl:17508: "]);
}

#[test]
fn an_engine_shows_the_faults() {
    let declarations = in_attribute("type = uint8\ndefault = 300\noptinal = true");
    on_each_engine(&declarations, |workspace| {
        workspace.config("resource \"t_r\" \"a\" {}").run(&["plan"]).fails_with(&[
            "provider.hcl:13:",
            "from 0 to 255",
            "did you mean optional?",
        ]);
    });
}

#[test]
fn every_type_of_a_large_provider_is_checked() {
    let user = User::new();
    user.does("terrashim new t --lang python");
    let faulty =
        |n| format!("resource \"t_{n}\" {{\n  attribute \"count\" {{ type = bool }}\n}}\n");
    user.write("t/many.provider.hcl", &(0..1001).map(faulty).collect::<String>());
    let run = user.sh("terrashim check --provider t").fails_with(&["many.provider.hcl:3002:"]);
    assert_eq!(run.stderr.matches("takes this name for itself").count(), 1001);
}
