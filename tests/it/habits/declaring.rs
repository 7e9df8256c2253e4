//! What `check` refuses of the keys, and where they show.

use super::resources;
use crate::support::{Engine, Run, TERRASHIM, Workspace};

const SETTINGS: &str = "provider:attribute \"project\" { type = string }\n\
    provider:attribute \"token\" {\nprovider:type = string\nprovider:sensitive = true\nprovider:}\n";

fn terrashim(workspace: &Workspace, arguments: &[&str]) -> Run {
    Run::of(workspace.program(TERRASHIM).args(arguments).args(["--provider", "plugins/t"]))
}

fn declared(manifest: &str) -> Workspace {
    Workspace::scripted(Engine::tofu(), &format!("{SETTINGS}{manifest}"))
}

#[test]
fn a_wrong_key_is_refused_at_its_line() {
    let rule = |condition: &str, message: &str| {
        format!(
            "a: type = string; sensitive\nvalidation {{\ncondition = {condition}\nerror_message = {message}\n}}"
        )
    };
    // Each declaration, the start of its faulty line, and the remedy.
    let cases = [
        ("a: type = string; normalize = lowr(value)", "normalize", "did you mean lower?"),
        ("a: type = string; normalize = lower(valeu)", "normalize", "did you mean value?"),
        ("a: type = string; normalize = rust_function", "normalize", "write an expression"),
        (
            "a: type = object({ b = bool }); normalize = value",
            "normalize",
            "on the attributes inside",
        ),
        ("a: type = number; replace_if = neu < old", "replace_if", "did you mean new?"),
        ("a: type = number; replace; replace_if = new < old", "replace_if", "remove one"),
        ("a: type = string; default = provider.projcet", "default", "did you mean project?"),
        ("a: type = string; default = upper(provider.token)", "default", "add sensitive = true"),
        ("a: type = string; ignore_added", "ignore_added", "custom_type = json"),
        ("a: type = map(string); ignore_added = []", "ignore_added", "or write true"),
        ("a: type = map(string); ignore_added = \"x\"", "ignore_added", "a list of names"),
        ("a: type = string; write_only; unreadable", "unreadable", "never stored"),
        ("a: type = string; stable_unless = [\"id\"]", "stable_unless", "add computed = true"),
        (
            "a: type = string; computed; stable_unless = [\"ib\"]",
            "stable_unless",
            "did you mean id?",
        ),
        (
            "a: type = string; custom_type = duration; default = \"1y\"",
            "default",
            "not a length of time",
        ),
        ("lock = self.ib", "lock", "did you mean id?"),
        ("appears_within = \"soon\"", "appears_within", "not a duration"),
        ("import_id = lower(self.id)", "import_id", "can't be matched backwards"),
        ("import_id = \"${self.id}${self.id}\"", "import_id", "put text between them"),
        ("import_id = \"${self.ib}\"", "import_id", "did you mean id?"),
        ("import_id = self.a\na: type = string; sensitive", "import_id", "is sensitive"),
        (&rule("self.b", "\"No.\""), "condition", "no attribute b"),
        (&rule("true", "\"Not ${self.a}.\""), "error_message", "shows a sensitive value"),
    ];
    let types =
        cases.iter().enumerate().map(|(index, case)| resources(&[(&format!("c{index}"), case.0)]));
    let workspace = declared(&types.collect::<String>());
    let (said, manifest) =
        (terrashim(&workspace, &["check"]).stderr, workspace.read("plugins/t/provider.hcl"));
    for (index, (_, key, remedy)) in cases.iter().enumerate() {
        let header = format!("resource \"t_c{index}\" {{");
        let mut lines = (1..).zip(manifest.lines()).skip_while(|line| line.1 != header);
        let at =
            format!("provider.hcl:{}: ", lines.find(|line| line.1.starts_with(key)).unwrap().0);
        assert!(
            said.lines().any(|line| line.contains(&at) && line.contains(remedy)),
            "{at}{remedy}\n{said}"
        );
    }
    assert_eq!(said.matches("provider.hcl:").count(), cases.len(), "{said}");
}

#[test]
fn names_that_engines_refuse_are_refused() {
    let workspace = declared("");
    let manifest = workspace.read("plugins/t/provider.hcl");
    for (name, remedy) in
        [("Bar", "lower case"), ("terraform-bar", "leave that out"), ("a--b", "use one")]
    {
        let renamed = manifest
            .replace("\"t\"", &format!("{name:?}"))
            .replace("test/t", &format!("test/{name}"));
        terrashim(workspace.write("plugins/t/provider.hcl", &renamed), &["check"])
            .fails_with(&[remedy]);
    }
    let settings = ["source", "count", "for_each", "depends_on"];
    workspace.declare(
        &settings.map(|name| format!("provider:attribute {name:?} {{ type = bool }}\n")).concat(),
    );
    let said = terrashim(&workspace, &["check"]).stderr;
    assert_eq!(said.matches("takes this name for itself").count(), 4, "{said}");
}

#[test]
fn the_keys_show_in_types_and_pages() {
    let workspace = declared(&resources(&[(
        "disk",
        "omits_empty = true
         appears_within = \"30s\"
         secret: type = string; unreadable
         labels: type = map(string); ignore_added = [\"sys/*\"]
         color: type = string; normalize = lower(value)
         window: type = string; custom_type = duration
         url: type = string; computed; stable_unless = [\"color\"]
         size: type = uint8; replace_if = new < old
         project: type = string; default = provider.project
         validation {
         condition = self.size > 1
         error_message = \"A disk needs room.\"
         }",
    )]));
    let has = |file: &str, phrases: &[&str]| {
        let text = workspace.read(file);
        phrases.iter().for_each(|phrase| assert!(text.contains(phrase), "{phrase:?} in {text}"));
    };
    let notes = [
        "never gives it back",
        "adds as `sys/*` is ignored",
        "`lower(value)`",
        "only with `color`",
        "`new < old`",
        "Default: `provider.project`",
        "A length of time",
    ];
    for (language, file) in [("python", "provider_types.py"), ("node", "provider_types.d.mts")] {
        terrashim(&workspace, &["types", "--lang", language]).succeeds();
        has(&format!("plugins/t/{file}"), &notes);
    }
    terrashim(&workspace, &["docs", "--out", "pages"]).succeeds();
    let sentences = [
        "never gives it back",
        "`sys/*`",
        "`lower(value)`",
        "A length of time",
        "changes only with `color`",
        "forces replacement if `new < old`",
        "Default: `provider.project`",
        "A disk needs room.",
        "the same as unset",
        "`30s`",
    ];
    has("pages/resources/disk.md", &sentences);
}
