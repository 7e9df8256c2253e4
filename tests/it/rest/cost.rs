//! How many requests each operation takes when all is well.

use serde_json::json;

use super::{against_mock, cases, mock::reply, things};

#[test]
fn a_plain_resource_takes_few_requests() {
    against_mock("probe = \"/me\"", &things(""), |workspace, mock| {
        let config =
            |note| cases("t_thing", &["chosen"], note) + &cases("t_named", &["named"], note);
        let methods = |arguments: &[&str]| {
            mock.forget();
            workspace.run(arguments).succeeds();
            ["chosen", "named", "/me"].map(|case| {
                let lines = mock.lines(case);
                lines
                    .iter()
                    .map(|line| line.split(' ').next().unwrap())
                    .collect::<Vec<_>>()
                    .join(" ")
            })
        };
        let apply = ["apply", "-auto-approve", "-refresh=false"];
        workspace.config(&config("note = \"a\""));
        assert_eq!(methods(&apply), ["POST", "GET POST", "GET"]);
        assert_eq!(methods(&["plan"]), ["GET", "GET", ""]);
        workspace.config(&config("note = \"b\""));
        assert_eq!(methods(&apply), ["GET PATCH", "GET PATCH", ""]);

        // An answer that says nothing costs one more read.
        mock.behave(|request, store| {
            let answer = store.serve(request);
            Some(if request.method == "GET" { answer } else { reply(200, json!({"ok": true})) })
        });
        workspace.config(&config("note = \"c\""));
        assert_eq!(methods(&apply), ["GET PATCH GET", "GET PATCH GET", ""]);
        workspace.config(&cases("t_thing", &["chosen"], "note = \"c\""));
        assert_eq!(methods(&apply), ["", "DELETE GET GET", ""]);
        workspace.config(&(config("note = \"c\"")));
        assert_eq!(methods(&apply), ["", "GET POST GET", "GET"]);

        mock.behave(|_, _| None);
        workspace.config("");
        assert_eq!(methods(&apply), ["DELETE GET", "DELETE GET", ""]);
    });
}

#[test]
fn the_refreshes_of_one_run_share_a_listing() {
    let keys = "appears_within = \"0s\"\nread {\npath = \"/${self.case}\"\nmatch = object.id == self.id\n\
                next = length(response.body) > 0 ? { page = page + 1 } : null\n}";
    let types = things(keys).split("resource \"t_named\"").next().unwrap().to_owned();
    against_mock("probe = \"/me\"", &types, |workspace, mock| {
        // The first listing lacks the last object, as one that is older than it would.
        mock.behave(|request, store| {
            let page: usize = request.parameter("page").map_or(1, |page| page.parse().unwrap());
            let listed = store.objects.values().take(if request.nth < 6 { 49 } else { 50 });
            let items: Vec<_> = listed.skip(page * 10 - 10).take(10).collect();
            (request.line() == "GET /a").then(|| reply(200, json!(items)))
        });
        workspace.config(&cases("t_thing", &["a"], "count = 50")).apply();
        workspace.run(&["plan", "-detailed-exitcode", "-parallelism=50"]).succeeds();
        assert!((11..=16).contains(&mock.seen("GET /a").len()), "{:?}", mock.lines(""));
    });
}
