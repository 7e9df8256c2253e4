//! Expressions in a manifest, against the same text in the engine's own configuration.

use serde_json::json;

use crate::{
    rest::{against_mock, cases, mock::reply, things},
    support::setting,
};

/// Literals, interpolations and directives, with and without `~`.
fn template(rng: &mut fastrand::Rng, literals: &[&str], depth: usize) -> String {
    let braces = |rng: &mut fastrand::Rng, mark: char, code: &str| {
        let [before, after] = [(); 2].map(|()| if rng.u8(..4) == 0 { "~" } else { "" });
        format!("{mark}{{{before} {code} {after}}}")
    };
    let element = |rng: &mut fastrand::Rng| match rng.u8(..if depth == 0 { 6 } else { 8 }) {
        0 => braces(rng, '$', "\" v \""),
        6 => {
            let words = ["if 1 < 2", "if false"][rng.usize(..2)];
            let branches = [words, "else"]
                .map(|words| braces(rng, '%', words) + &template(rng, literals, depth - 1));
            branches[..rng.usize(1..=2)].concat() + &braces(rng, '%', "endif")
        }
        7 => {
            braces(rng, '%', "for x in [1, 2]")
                + &template(rng, literals, depth - 1)
                + &braces(rng, '%', "endfor")
        }
        _ => rng.choice(literals).unwrap().to_string(),
    };
    (0..rng.usize(1..7)).map(|_| element(rng)).collect()
}

#[test]
fn templates_and_functions_give_what_the_engine_gives() {
    let mut rng = fastrand::Rng::with_seed(setting("TERRASHIM_TEST_SEED", 1));
    let mut all: Vec<String> = [
        r#""%{for x in [1, 2]}${x}\n%{endfor}""#,
        "<<END\nitems:\n%{for x in [1, 2]~}\n  - ${x}\n%{endfor~}\nEND",
        "<<-END\n    a\n    %{if true}\n    b\n    %{endif}\n    END",
        "<<-END\n    a\n \n\n      b\n    END",
        "merge(null, { a = 1 }, null)",
        r#"replace("é_a ٣1", "/[^\\w]+/", "-")"#,
    ]
    .map(String::from)
    .into();
    let quoted = [" ", "a", "\\n", "\\\"", "\\\\", "\\u00e9", "\\t", "$${", "%%{", "$ "];
    let lines =
        ["\n    ", "\n    ", "\n      ", "\n\n  ", "\n \n    ", " ", "a", "\\n", "\"", "$${"];
    for _ in 0..setting("TERRASHIM_TEST_CASES", 150) {
        all.push(format!("\"{}\"", template(&mut rng, &quoted, 2)));
        for start in ["<<END", "<<-END"] {
            all.push(format!("{start}\n    {}\n  END", template(&mut rng, &lines, 2)));
        }
    }
    let list = format!("[\n{}\n]", all.join("\n,\n"));
    against_mock("", "", |workspace, mock| {
        let manifest = workspace.read("plugins/t/provider.hcl");
        let lookup = format!(
            "data \"t_x\" {{\npath = \"/x\"\nread {{\nmethod = \"POST\"\nbody = {list}\n}}\n}}\n"
        );
        workspace.write("plugins/t/provider.hcl", &(manifest + &lookup));
        mock.behave(|_, _| Some(reply(200, json!({}))));
        workspace
            .config(&format!("data \"t_x\" \"x\" {{}}\noutput \"all\" {{\nvalue = {list}\n}}"))
            .apply();
        let (ours, theirs) = (mock.only("POST /x").json(), workspace.output("all"));
        for (index, text) in all.iter().enumerate() {
            assert!(!theirs[index].is_null());
            assert_eq!(ours[index], theirs[index], "{text}");
        }
    });
}

#[test]
fn a_null_collection_is_empty_in_merge_and_setsubtract() {
    let keys = r#"
        create { body = merge(fields, planned.extra) }
        update {
          for_each = setsubtract(planned.members, self.members)
          method   = "PUT"
          path     = "/${self.case}/members/${each}"
          body     = null
          result   = null
        }
        update {
          for_each = setsubtract(self.members, planned.members)
          method   = "DELETE"
          path     = "/${self.case}/members/${each}"
          result   = null
        }
        attribute "extra" {
          type     = map(string)
          optional = true
          field    = null
        }
        attribute "members" {
          type     = set(string)
          optional = true
          field    = null
        }"#;
    against_mock("", &things(keys), |workspace, mock| {
        workspace.config(&cases("t_thing", &["a"], "note = \"n\"")).apply();
        assert_eq!(mock.only("POST /a").json(), json!({"note": "n"}));
        workspace.config(&cases("t_thing", &["a"], "note = \"n\"\nmembers = [\"ann\"]")).apply();
        workspace.config(&cases("t_thing", &["a"], "note = \"n\"")).apply();
        assert_eq!(mock.lines("members"), ["PUT /a/members/ann", "DELETE /a/members/ann"]);
    });
}

#[test]
fn a_loop_over_a_long_answer_is_linear_or_ends_at_its_deadline() {
    let lookup = |name: &str, condition: &str| {
        format!(
            r#"data "t_{name}" {{
              path     = "/{name}"
              timeouts = {{ read = "{}" }}
              attribute "found" {{
                type     = number
                computed = true
                from     = length([for id in object.ids : id if {condition}])
              }}
            }}
            "#,
            if name == "slow" { "1s" } else { "20m" }
        )
    };
    let types = lookup("quick", "contains([for other in object.ids : other if other > 9], id)")
        + &lookup("slow", "object.ids != [id]");
    against_mock("", &types, |workspace, mock| {
        let ids = |count: u32| json!({"ids": Vec::from_iter(0..count)});
        mock.put("/quick", ids(30_000));
        mock.put("/slow", ids(100_000));
        workspace.config("data \"t_quick\" \"a\" {}").apply();
        assert_eq!(workspace.state("data.t_quick.a")["found"], 29_990);
        workspace.config("data \"t_slow\" \"a\" {}").try_apply().fails_with(&["deadline"]);
    });
}
