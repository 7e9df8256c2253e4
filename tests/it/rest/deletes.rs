//! A destroy succeeds only when the object is gone, and reaches no other.

use serde_json::json;

use super::{
    against_mock, case_of, cases,
    mock::{hang_up, reply, text},
    stored, things,
};

#[test]
fn a_delete_succeeds_only_when_the_object_is_gone() {
    let done = ["gone", "done_anyway", "dropped", "lingering", "denied", "to_the_list"];
    let kept = ["stuck", "page", "read_only", "login", "not_ok", "soft", "polite"];
    let unconfirmed = things("delete { confirm = false }")
        .replace("t_thing", "t_soft")
        .replace("t_named", "t_unused");
    let types = things("appears_within = \"500ms\"") + "\n" + &unconfirmed;
    against_mock("probe = \"/me\"", &types, |workspace, mock| {
        let config = cases("t_thing", &done, "") + &cases("t_thing", &kept, "");
        workspace.config(&(config + &cases("t_soft", &["archived", "proxied"], ""))).apply();
        mock.behave(move |request, store| {
            let case = case_of(request);
            let is_delete = request.method == "DELETE";
            if (is_delete && done.contains(&case) && case != "lingering")
                || (case, request.nth) == ("lingering", 2)
            {
                store.objects.remove(&request.path);
            }
            Some(match case {
                "denied" if !is_delete => text(401, ""),
                // One 404 of a proxy doesn't confirm an answer that said nothing.
                "polite" if !is_delete && request.nth == 0 => text(404, ""),
                _ if !is_delete => return None,
                "proxied" if request.nth > 0 => return None,
                "gone" => text(410, ""),
                "dropped" => hang_up(),
                "page" => text(200, "<!DOCTYPE html><title>Sign in</title>"),
                "read_only" | "proxied" => reply(404, json!({"message": "Not Found"})),
                "login" | "to_the_list" => text(303, "").header("Location", "/login"),
                "not_ok" => reply(200, json!({"ok": false, "error": "permission denied"})),
                "polite" => reply(200, json!({"message": "you may not"})),
                "stuck" | "done_anyway" => reply(500, json!({"message": "in use"})),
                _ => text(204, ""),
            })
        });
        workspace.run(&["destroy", "-auto-approve", "-refresh=false"]).fails_with(&[
            "answered 500 Internal Server Error",
            "in use",
            "but with a web page",
            "the delete found nothing to delete, but the object can still be read",
            "the delete was accepted, but the object can still be read",
            "confirm = false",
            "Warning: It could not be confirmed that the object is gone",
        ]);
        assert_eq!(stored(workspace, "t_thing", &[&done[..], &kept].concat()), kept);
        assert_eq!(stored(workspace, "t_soft", &["archived", "proxied"]), [""; 0]);
        assert_eq!([mock.lines("archived").len(), mock.seen("DELETE /proxied").len()], [1, 2]);
        assert_eq!(mock.paths().len(), kept.len() + 1);
    });
}

#[test]
fn an_object_that_took_the_name_of_ours_is_left_alone() {
    against_mock(
        "",
        &things("").replace(
            "path = \"/${self.case}/${self.key}\"",
            "path = \"/${self.case}/${self.key}\"\nid = int64",
        ),
        |workspace, mock| {
            workspace.config(&cases("t_named", &["updated", "deleted"], "")).apply();
            workspace.config(&cases("t_named", &["updated"], "note = \"new\"")).plan();
            for case in ["updated", "deleted"] {
                mock.put(&format!("/{case}/k"), json!({"id": 7, "key": "k"}));
            }
            mock.forget();
            workspace.run(&["apply", "plan"]).fails_with(&["with an object that has another id"]);
            assert!(mock.seen("").iter().all(|seen| seen.method == "GET"), "{:?}", mock.lines(""));
        },
    );
}

#[test]
fn a_name_that_is_empty_or_null_is_never_sent_as_a_filter() {
    let types = r#"resource "t_record" {
          path  = "/records"
          match = object.host == self.host
          next  = null
          create { path = "/records" }
          delete { query = { host = self.host } }
          update { method = null }
          attribute "host" {
            type     = string
            optional = true
            replace  = true
          }
        }"#;
    against_mock("", types, |workspace, mock| {
        let config =
            "resource \"t_record\" \"empty\" { host = \"\" }\nresource \"t_record\" \"null\" {}";
        let refusals = ["self.host is empty, so it can't name the object", "self.host is null"];
        workspace.config(config).try_apply().fails_with(&refusals);
        assert_eq!(mock.lines(""), [""; 0]);
    });
}

#[test]
fn a_post_that_overwrites_harms_nothing() {
    let resource = |name: &str, keys: &str| {
        format!(
            "resource \"t_{name}\" {{\npath = \"/${{self.case}}/${{self.id}}\"\nid = int64\n{keys}\n\
             attribute \"case\" {{ type = string }}\n\
             attribute \"name\" {{\ntype = string\ncustom_type = case_insensitive\n}}\n\
             attribute \"size\" {{\ntype = int64\nreplace = true\ndefault = 1\n}}\n}}\n"
        )
    };
    let types = resource("plain", "")
        + &resource("unique", "unique = [\"name\"]")
        + &resource("listed", "unique = [\"name\"]")
        + r#"list "t_listed" {
          method = "POST"
          path   = "/${self.case}/filter"
          body   = { offset = 0 }
          next   = length(response.body) > 0 ? { offset = seen } : null
          attribute "case" { type = string }
        }"#;
    let types = types.replacen("id = int64\nunique = [\"name\"]\nattribute", "id = int64\nunique = [\"name\"]\n\nattribute", 1).replace(
        "id = int64\nunique = [\"name\"]\nattribute",
        "unique = [\"name\"]\nattribute \"id\" {\ntype = int64\ncomputed = true\nidentity = true\n}\nattribute",
    );
    against_mock("probe = \"/me\"", &types, |workspace, mock| {
        mock.behave(|request, store| {
            let (other, twin) =
                (json!({"id": 6, "name": "other"}), json!({"id": 7, "name": "APP"}));
            Some(match (request.line().as_str(), request.parameter("page")) {
                ("GET /free" | "GET /wrapped", None) => reply(200, json!({"items": [other]})),
                ("GET /cursor", _) => reply(200, json!({"items": [other], "cursor": "x"})),
                ("GET /taken", None) => {
                    reply(200, json!([other])).header("Link", "<?page=2>; rel=next")
                }
                ("GET /taken", _) => reply(200, json!([twin])),
                ("POST /filtered/filter", _) => match request.json()["offset"].as_u64()? {
                    0 => reply(200, json!([other])),
                    _ => reply(200, json!([twin])),
                },
                ("POST /upsert", _) => {
                    let mut object = request.json();
                    object["id"] = json!(1);
                    store.objects.insert("/upsert/1".into(), object.clone());
                    reply(200, object)
                }
                _ => return None,
            })
        });
        let plain = |size| {
            let values = format!(
                "name = \"a\"\nsize = {size}\nlifecycle {{ create_before_destroy = true }}"
            );
            cases("t_plain", &["upsert"], &values)
        };
        let (name, unique) = ("name = \"app\"", ["free", "taken", "cursor"]);
        let config =
            plain(1) + &cases("t_unique", &unique, name) + &cases("t_listed", &["filtered"], name);
        workspace.config(&config).try_apply().fails_with(&[
            "GET /taken found it. Nothing was changed. To manage it, import it with the ID \"taken/7\"",
            "POST /filtered/filter found it",
            "GET /cursor answered 200 OK, a list that may have more pages",
        ]);
        assert_eq!(stored(workspace, "t_unique", &unique), ["free"]);

        workspace.config(&plain(2)).apply().says(&["The old object was not deleted"]);
        assert_eq!(mock.paths(), ["/upsert/1"]);
        workspace.assert_empty_plan();
        workspace.destroy();
        assert_eq!(mock.paths(), [""; 0]);
    });
}
