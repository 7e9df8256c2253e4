//! What `terrashim check` says of a manifest with an `api`.

use std::{fs, process::Command};

use super::{manifest, things};
use crate::support::{Run, TERRASHIM};

fn check(manifest: &str) -> Run {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("provider.hcl"), manifest).unwrap();
    Run::of(Command::new(TERRASHIM).arg("check").current_dir(&folder))
}

#[test]
fn an_api_with_no_probe_gets_a_warning() {
    check(&manifest("", &things(""))).succeeds().says(&["has no probe"]);
    let sound = manifest("probe = \"/me\"", &things(""));
    check(&format!("\u{feff}{}", sound.replace('\n', "\r\n"))).succeeds().never_says(&["probe"]);
}

#[test]
fn the_requests_give_defaults_that_a_type_may_override() {
    let described = |keys: &str, case: &str| {
        let folder = tempfile::tempdir().unwrap();
        let types = format!(
            "resource \"t_a\" {{\npath = \"/${{self.case}}/${{self.id}}\"\n{keys}\n\
             attribute \"case\" {{\ntype = string\n{case}\n}}\n\
             attribute \"id\" {{\ntype = string\ncomputed = true\n}}\n}}"
        );
        fs::write(folder.path().join("provider.hcl"), manifest("", &types)).unwrap();
        let plugin = folder.path().join("terraform-provider-t");
        std::os::unix::fs::symlink(TERRASHIM, &plugin).unwrap();
        Run::of(Command::new(plugin).arg("describe")).succeeds()
    };
    let defaults = [
        "lock = \"/${self.case}/${self.id}\"",
        "import_id = \"${self.case}/${self.id}\"",
        "appears_within = \"30s\"",
        "omits_empty = true",
        "replace = true",
    ];
    described("", "").says(&defaults).says(&["stable = true"]);
    let own = "lock = null\nimport_id = null\nappears_within = \"0s\"\nomits_empty = false";
    described(own, "replace = false").never_says(&defaults);
}

#[test]
fn each_fault_is_refused_at_its_line_with_a_remedy() {
    let path = "path = \"/a/${self.id}\"";
    let faults = [
        ("path = \"/a/${self.idd}\"", "self has no attribute idd; did you mean id?"),
        ("path = \"/a/${slef.id}\"", "there is no variable slef here; did you mean self?"),
        ("path = \"a/${self.id}\"", "start it with /"),
        ("path = \"/a?x=${self.id}\"", "give its parameters as query"),
        ("path = \"/a/../${self.id}\"", "no empty segment, . or .."),
        ("path = self.id", "a quoted template"),
        ("read { query = { a = planned.id } }", "there is no variable planned here"),
        ("create { server = self.id }", "there is no variable self here"),
        ("update { body = each }", "there is no variable each here"),
        ("gone = response.code == 4", "response has no attribute code"),
        ("headers = { A = provider.tokn }", "did you mean token?"),
        ("read { match = object.id == self.id }", "add next = response.links.next, or next = null"),
        ("create { gone = true }", "this create takes no key gone"),
        ("create { method = \"P T\" }", "this is no HTTP method"),
        ("wait { path = \"/t\" }", "this wait would never end"),
        ("wait { result = 1 }", "a wait with no path or url reads the object"),
        ("unique = [\"id\"]", "unique: users can set no attribute id"),
        ("update { only = [\"nme\"] }", "only: users can set no attribute nme"),
        ("update { confirm = false }", "this update takes no key confirm"),
        ("create { body = current }", "there is no variable current here"),
        ("update { wait { until = objct.ok } }", "did you mean object?"),
    ];
    let mut types = String::new();
    let mut expected = Vec::new();
    for (index, (keys, message)) in faults.into_iter().enumerate() {
        let keys = keys.replace("{ wait { until = objct.ok } }", "{\nwait { until = objct.ok }\n}");
        let line = types.lines().count() + 2 + usize::from(keys.contains('\n'));
        let path = if keys.starts_with("path") { "" } else { path };
        types += &format!("resource \"t_r{index}\" {{\n{keys}\n{path}\nid = string\n}}\n");
        expected.push((format!("provider.hcl:{line}: "), message));
    }
    let refused = check(&manifest("", &types)).fails_with(&[]);
    let reported: Vec<_> =
        refused.stderr.lines().filter(|line| line.contains("provider.hcl:")).collect();
    assert_eq!(reported.len(), expected.len(), "{}", refused.stderr);
    for (line, (place, message)) in reported.iter().zip(expected) {
        assert!(line.contains(&place) && line.contains(message), "{line} lacks {place}{message}");
    }
}

#[test]
fn a_default_update_or_delete_may_not_go_to_a_list() {
    let rules = |keys: &str| {
        let keys = format!("path = \"/rules\"\nmatch = object.id == self.id\nnext = null\n{keys}");
        let name = "attribute \"name\" { type = string }";
        check(&manifest("", &format!("resource \"t_a\" {{\nid = int64\n{keys}\n{name}\n}}")))
    };
    let one = "path = \"/rules/${self.id}\"";
    rules(&format!("update {{ {one} }}")).fails_with(&["this delete would go to the list"]);
    rules(&format!("delete {{ {one} }}")).fails_with(&["this update would go to the list"]);
    rules(&format!("update {{ {one} }}\ndelete {{ query = {{ id = self.id }} }}")).succeeds();
}

#[test]
fn keys_that_could_have_no_effect_are_refused() {
    let attribute = |keys: &str| format!("attribute \"a\" {{\ntype = string\n{keys}\n}}");
    let resource =
        |name: &str, keys: &str| format!("resource \"t_{name}\" {{\nid = string\n{keys}\n}}\n");
    let path = "path = \"/a/${self.id}\"\n";
    let types = [
        resource("a", &attribute("field = \"b\"")),
        resource("b", "create { path = \"/a\" }"),
        resource("c", &format!("{path}hooks = [\"read\"]\nread {{}}")),
        resource("d", &format!("{path}read {{}}\nread {{ gone = true }}")),
        resource(
            "e",
            &format!("{path}update {{ method = null }}\n{}", attribute("after_create = true")),
        ),
        format!("data \"t_f\" {{\n{}\nresult = 1\n}}\n", attribute("after_create = true")),
    ];
    let api =
        "names = \"camelcase\"\nheaders = { A = self.id }\ndelete { query = { a = self.zone } }";
    check(&manifest(api, &types.concat())).fails_with(&[
        "field is for a type that has a path",
        "this has no path, and there is no handler",
        "this resource has request keys, but no path",
        "this has hooks, and there is no handler",
        "hooks gives read to the handler",
        "only a read's first request can say gone",
        "after_create needs an update",
        "only a resource's top-level attributes have after_create",
        "this request has no path",
        "did you mean camelCase?",
        "there is no variable self here",
        "self has no attribute zone",
    ]);
    let no_api = "provider \"t\" {\nsource = \"example.com/test/t\"\nversion = \"0.1.0\"\n}\n";
    check(&format!("{no_api}{}", resource("a", path))).fails_with(&["there is no API; add api"]);
}
