//! The table of retries, row by row, for reads and for mutations.

use std::{
    io::{BufRead, BufReader},
    net::TcpListener,
    process::Stdio,
    time::Duration,
};

use serde_json::json;

use super::{
    against_mock, case_of, cases,
    mock::{Mock, hang_up, reply, silence, text},
    stored, things, workspace,
};
use crate::support::{Run, any_engine};

const KEYS: &str = r#"
    retry    = response.status == 429 || response.body.code == "locked"
    timeouts = { create = "20m", read = "20m" }"#;

#[test]
fn a_mutation_is_sent_again_only_when_nothing_was_changed() {
    against_mock("", &things(KEYS), |workspace, mock| {
        mock.behave(|request, _| match (case_of(request), request.nth) {
            ("busy", 0) => Some(text(429, "").header("Retry-After", "1")),
            ("locked", 0 | 1) => Some(reply(409, json!({"code": "locked"}))),
            ("always_busy", _) => Some(text(429, "slow down")),
            ("broken", _) => Some(text(500, "stack trace")),
            ("unavailable", _) => Some(text(503, "").header("Retry-After", "0")),
            ("dropped", _) => Some(hang_up()),
            ("hung", _) => Some(silence()),
            ("cut_off", _) => Some(text(201, "{\"id\":").claiming(100)),
            ("moved", _) => Some(text(307, "").header("Location", "/elsewhere")),
            ("refused", _) => Some(reply(422, json!({"message": "note is too dull"}))),
            _ => None,
        });
        let once = ["broken", "unavailable", "dropped", "cut_off", "moved", "refused"];
        let config = cases("t_thing", &once, "")
            + &cases("t_thing", &["busy", "locked"], "")
            + &cases("t_thing", &["always_busy", "hung"], "timeouts { create = \"3s\" }");
        let run = workspace.config(&config).try_apply().fails_with(&[
            "POST /broken answered 500 Internal Server Error",
            "stack trace",
            "POST /unavailable answered 503",
            "POST /dropped got no answer",
            "POST /hung got no answer",
            "POST /cut_off answered 201 Created, but its body can't be read",
            "POST /moved answered 307",
            "POST /refused answered 422 Unprocessable Entity",
            "note is too dull",
            "provider.hcl:1.",
            "POST /always_busy answered 429",
            "slow down",
            "Its deadline of 3s passed",
        ]);
        assert_eq!(run.text().matches("The object may exist").count(), 5, "{}", run.stderr);
        for case in once.iter().chain(&["hung"]) {
            assert_eq!(mock.lines(case), [format!("POST /{case}")]);
        }
        assert_eq!(mock.lines("elsewhere"), [""; 0]);
        assert_eq!(stored(workspace, "t_thing", &once), [""; 0]);
        assert_eq!(
            stored(workspace, "t_thing", &["busy", "locked", "always_busy"]),
            ["busy", "locked"]
        );
        let busy = mock.seen("POST /busy");
        assert!(busy.len() == 2 && busy[1].at - busy[0].at >= Duration::from_secs(1));
        assert_eq!((mock.seen("POST /locked").len(), mock.paths().len()), (3, 2));
        assert!(mock.seen("POST /always_busy").len() > 1);
    });
}

#[test]
fn a_read_gets_three_more_tries_and_five_redirects() {
    let mended = ["busy", "flaky", "dropping", "cut_off", "moved"];
    let failing = ["broken", "dropped", "circling", "abroad"];
    against_mock("query = { key = \"k\" }", &things("adopt = true"), |workspace, mock| {
        workspace
            .config(&(cases("t_named", &mended, "") + &cases("t_named", &failing, "")))
            .apply();
        let before = workspace.state_file()["resources"].clone();
        let other = Mock::start();
        let abroad = format!("{}/abroad/k", other.url);
        mock.behave(move |request, _| {
            let hops = request.path.matches("/hop").count();
            let hop = || {
                text(301, "")
                    .header("Location", &format!("/{}/hop{}", case_of(request), request.path))
            };
            match (case_of(request), request.nth) {
                ("busy", 0..=3) => Some(text(429, "")),
                ("flaky", 0..=2) | ("broken", _) => Some(text(502, "bad gateway")),
                ("dropping", 0..=2) | ("dropped", _) => Some(hang_up()),
                ("cut_off", 0) => Some(text(200, "{").claiming(100)),
                ("moved", _) if hops == 5 => Some(reply(200, json!({"key": "k"}))),
                ("moved" | "circling", _) => Some(hop()),
                ("abroad", _) => Some(text(302, "").header("Location", &abroad)),
                _ => None,
            }
        });
        let run = workspace.run(&["apply", "-refresh-only", "-auto-approve"]).fails_with(&[
            "GET /broken/k answered 502",
            "GET /dropped/k got no answer",
            "after 5 redirects",
            &format!("its redirect is at {}", other.url),
        ]);
        assert_eq!(run.stderr.matches("Error: read of").count(), failing.len(), "{}", run.stderr);
        let counts = |cases: &[&str]| {
            cases.iter().map(|c| mock.seen(&format!("GET /{c}/")).len()).collect::<Vec<_>>()
        };
        assert_eq!((counts(&mended), counts(&failing)), (vec![5, 4, 4, 2, 6], vec![4, 4, 6, 1]));
        assert!(mock.seen("").iter().all(|seen| seen.query == "key=k"));
        assert_eq!(other.lines(""), [""; 0]);
        assert_eq!(workspace.state_file()["resources"], before);
    });
}

#[test]
fn with_no_connection_reads_and_mutations_get_three_more_tries() {
    for engine in any_engine() {
        // A socket that is bound and doesn't listen yet refuses connections, and keeps its port.
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build().unwrap();
        let _inside = runtime.enter();
        let socket = tokio::net::TcpSocket::new_v4().unwrap();
        socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
        let url = format!("http://{}", socket.local_addr().unwrap());
        let workspace = workspace(engine, &url, "", &things(""));
        workspace.config(&(cases("t_thing", &["a"], "") + &cases("t_named", &["b"], "")));
        let apply = || {
            let mut command = workspace.command(&["apply", "-auto-approve"]);
            command.env("TF_LOG_PROVIDER", "info");
            command
        };
        let unreachable = format!("was not sent, because {url} can't be reached");
        let run = Run::of(&mut apply())
            .fails_with(&[&format!("POST /a {unreachable}"), &format!("GET /b/k {unreachable}")])
            .never_says(&["may exist"]);
        assert_eq!(run.stderr.matches("trying again").count(), 6, "{}", run.stderr);

        let mut running = apply().stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut log = BufReader::new(running.stderr.take().unwrap()).lines().map(Result::unwrap);
        log.find(|line| line.contains("trying again")).unwrap();
        let listener: TcpListener = socket.listen(8).unwrap().into_std().unwrap();
        listener.set_nonblocking(false).unwrap();
        let mock = Mock::on(listener, None);
        let rest: Vec<String> = log.collect();
        assert!(running.wait().unwrap().success(), "{rest:#?}");
        assert_eq!(mock.seen("POST").len(), 2);
    }
}

#[test]
fn connections_are_reused() {
    against_mock("", &things(""), |workspace, mock| {
        workspace.config("resource \"t_thing\" \"a\" {\ncount = 30\ncase = \"a\"\n}");
        workspace.run(&["apply", "-auto-approve", "-parallelism=1"]).succeeds();
        let connections = mock.seen("").last().unwrap().connection + 1;
        assert_eq!(mock.lines("").len(), 30);
        assert!(connections < 15, "{connections}");
    });
}
