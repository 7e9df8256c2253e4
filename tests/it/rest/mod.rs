//! The REST back end, through an engine, against a mock on loopback.

mod answers;
mod bodies;
mod check;
mod cost;
mod credentials;
mod deletes;
mod ledger;
mod life;
pub mod mock;
mod other_types;
mod paging;
mod retries;
mod routing;
mod safety;
mod updates;
mod waiting;

use std::path::Path;

use self::mock::Mock;
use crate::support::{Engine, TERRASHIM, Workspace, any_engine};

pub const TOKEN: &str = "s3cret/+ \"token";

/// The provider `t` with the settings `url` and `token`, and `api` inside its block of that name.
///
/// Lines of `types` that start with `provider:` go inside the provider block.
pub fn manifest(api: &str, types: &str) -> String {
    let lines = || types.lines().map(str::trim_start);
    let inside: Vec<_> = lines().filter_map(|line| line.strip_prefix("provider:")).collect();
    let outside: Vec<_> = lines().filter(|line| !line.starts_with("provider:")).collect();
    format!(
        "{}\nprovider \"t\" {{\nsource = \"example.com/test/t\"\nversion = \"0.1.0\"\n\
         api {{\nurl = provider.url\n{api}\n}}\n\
         attribute \"url\" {{\ntype = string\nenv = \"T_URL\"\n}}\n\
         attribute \"token\" {{\ntype = string\nsensitive = true\nenv = \"T_TOKEN\"\n}}\n{}\n}}\n",
        outside.join("\n"),
        inside.join("\n"),
    )
}

pub fn workspace(engine: Engine, url: &str, api: &str, types: &str) -> Workspace {
    let workspace =
        Workspace::new(engine).with_executable("example.com/test/t", Path::new(TERRASHIM));
    workspace.write("plugins/t/provider.hcl", &manifest(api, types));
    workspace.env("T_URL", url).env("T_TOKEN", TOKEN);
    workspace
}

/// Runs `test` on any engine, with a mock of its own behind the provider `t`.
pub fn against_mock(api: &str, types: &str, test: impl Fn(&Workspace, &Mock)) {
    for engine in any_engine() {
        let mock = Mock::start();
        test(&workspace(engine, &mock.url, api, types), &mock);
    }
}

/// Two resources under `/CASE`, so that the mock can treat each case in its own way. The API
/// chooses the ID of a `t_thing`, and users the key of a `t_named`. `keys` go inside both.
pub fn things(keys: &str) -> String {
    let shared = format!(
        r#"{keys}
        attribute "case" {{ type = string }}
        attribute "note" {{
          type     = string
          optional = true
        }}"#
    );
    format!(
        r#"resource "t_thing" {{
          path = "/${{self.case}}/${{self.id}}"
          id   = int64
          {shared}
        }}
        resource "t_named" {{
          path = "/${{self.case}}/${{self.key}}"
          attribute "key" {{
            type    = string
            default = "k"
          }}
          {shared}
        }}"#
    )
}

/// One resource of `type_name` for each case, which is also its name.
pub fn cases(type_name: &str, cases: &[&str], more: &str) -> String {
    let block = |case| format!("resource {type_name:?} {case:?} {{\ncase = {case:?}\n{more}\n}}\n");
    cases.iter().map(block).collect()
}

/// The case that a request is about.
pub fn case_of(request: &mock::Seen) -> &str {
    request.path.split('/').nth(1).unwrap_or_default()
}

/// Those of `cases` that are in state, with a `!` after each that is tainted.
pub fn stored(workspace: &Workspace, type_name: &str, cases: &[&str]) -> Vec<String> {
    let address = |case: &str| format!("{type_name}.{case}");
    let is_tainted = |case: &str| workspace.instance(&address(case))["status"] == "tainted";
    let stored = cases.iter().filter(|case| workspace.is_stored(&address(case)));
    stored.map(|case| format!("{case}{}", if is_tainted(case) { "!" } else { "" })).collect()
}
