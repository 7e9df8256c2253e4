//! It changes nothing but its own objects, and leaves none of those.

use std::{
    process::Stdio,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
};

use serde_json::json;

use super::{
    Author,
    api::{Habit, TOKEN, Truth},
};
use crate::{
    rest::{
        manifest,
        mock::{Mock, Reply, Seen, hang_up, reply, silence},
    },
    support::wait_until,
};

const JOURNAL: &str = "t/terrashim-learn.json";

/// Has the API act as usual, but answer with what `instead` gives, if it gives anything.
fn meddle(
    mock: &Mock,
    mut instead: impl FnMut(&Seen) -> Option<Reply> + Send + 'static,
    acts: bool,
) {
    let mut last_id = 1000;
    mock.behave(move |request, store| {
        let instead = instead(request);
        let usual = (acts || instead.is_none())
            .then(|| Truth::default().answer(request, store, &mut last_id));
        instead.or(usual)
    });
}

#[test]
fn the_run_after_a_kill_deletes_what_was_left_even_if_its_create_had_no_answer() {
    for (method, path) in [("POST", "/projects"), ("POST", "/things"), ("PATCH", "/things/")] {
        let (mock, author) = Truth::default().start();
        let (before, has_hung) =
            (mock.state().store.objects.clone(), Arc::new(AtomicBool::new(false)));
        let flag = has_hung.clone();
        let is_it = move |request: &Seen| request.method == method && request.path.contains(path);
        meddle(
            &mock,
            move |request| (is_it(request) && !flag.swap(true, SeqCst)).then(silence),
            true,
        );
        let mut child =
            author.learning("").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        wait_until("the request that gets no answer", || has_hung.load(SeqCst));
        child.kill().unwrap();
        child.wait().unwrap();
        assert_ne!(mock.state().store.objects, before);
        assert!(!author.space.read(JOURNAL).contains(TOKEN));

        author.learn("--resource t_project").succeeds().says(&["an earlier run was cut short"]);
        assert_eq!(mock.state().store.objects, before, "{method} {path}");
        assert!(!author.space.path(JOURNAL).exists());
    }
}

#[test]
fn an_id_in_an_old_journal_that_is_now_someone_elses_is_left_alone() {
    let (mock, author) = Truth::default().start();
    let before = mock.state().store.objects.clone();
    let object = json!({"id": 1, "name": "terrashimabc0001"}).to_string();
    let entry = json!({"number": 1, "type": "t_project", "object": object, "is_confirmed": true, "mark": "terrashimabc", "is_deleted": false});
    let journal =
        json!({"format": 1, "sandbox": mock.url, "layers": {}, "entries": [entry], "count": 1});
    author.space.write(JOURNAL, &journal.to_string());
    author.learn("--resource t_project").succeeds();
    assert_eq!(mock.state().store.objects, before);
}

#[cfg(unix)]
#[test]
fn an_interrupt_cleans_up_and_writes_nothing() {
    let (mock, author) = Truth { habits: vec![Habit::IgnoresChange], ..Truth::default() }.start();
    let before = mock.state().store.objects.clone();
    let child = author.learning("").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until("an update of a thing", || {
        mock.seen("PATCH").iter().any(|seen| seen.path.contains("things"))
    });
    std::process::Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(
        String::from_utf8_lossy(&output.stderr).contains("interrupted, so no file was changed")
    );
    assert_eq!(mock.state().store.objects, before);
    assert!(!author.space.path("t/learned").exists() && !author.space.path(JOURNAL).exists());
}

#[test]
fn a_wrong_url_bad_credentials_and_an_api_that_is_down_are_named_and_lose_nothing() {
    let (mock, author) = Truth { habits: vec![Habit::Trims], ..Truth::default() }.start();
    let before = mock.state().store.objects.clone();
    author.learn("").succeeds();
    let learned = author.learned();

    let other = Mock::start();
    author
        .learn(&format!("--setting url={}", other.url))
        .fails_with(&["not to the sandbox", "nothing was sent"]);
    assert!(other.seen("").is_empty());
    author
        .learn(&format!("--setting url={}/v2", mock.url))
        .fails_with(&["doesn't lead to this API"]);
    author
        .learn("--setting token=wrong-token")
        .fails_with(&["refuses the credentials"])
        .never_says(&["wrong-token"]);
    meddle(&mock, |_| Some(hang_up()), false);
    author.learn("").fails_with(&["is not answering", "no file was changed"]);

    // It goes down while a project of the run exists.
    let mut is_down = false;
    let instead = move |request: &Seen| {
        is_down |= request.method == "PATCH";
        is_down.then(hang_up)
    };
    meddle(&mock, instead, false);
    author.learn("").fails_with(&["stopped answering", "could not be deleted", "t_project"]);
    assert_eq!(author.learned(), learned);

    let refusal = || reply(422, json!({"message": "name must be one that was reserved"}));
    meddle(
        &mock,
        move |request| (request.method == "POST" && request.path.ends_with("things")).then(refusal),
        false,
    );
    author.learn("").succeeds().says(&[
        "needs an example",
        "must be one that was reserved",
        "name = …",
    ]);
    assert_eq!(author.learned()["override.hcl"], learned["override.hcl"]);
    assert_eq!(mock.state().store.objects, before);
}

#[test]
fn a_pinned_name_that_a_post_would_overwrite_is_never_sent() {
    let (mock, author) = Truth::default().start();
    author.space.write("t/pins.hcl", "resource \"t_project\" {\n  name = \"example\"\n}\n");
    author
        .learn("")
        .fails_with(&["an object with that name exists already", "no value is known for project"]);
    assert!(mock.seen("").iter().all(|seen| seen.method == "GET"));
}

#[test]
fn an_old_object_that_a_create_is_answered_with_is_neither_changed_nor_deleted() {
    let (mock, author) = Truth::default().start();
    let before = mock.state().store.objects.clone();
    let old = |request: &Seen| {
        (request.method == "POST").then(|| reply(200, json!({"id": 1, "name": "example"})))
    };
    meddle(&mock, old, false);
    author.learn("").fails_with(&["an object that was there before"]);
    assert_eq!(mock.state().store.objects, before);
}

#[test]
fn server_errors_and_the_budget_end_the_experiments() {
    let (mock, author) =
        Truth { habits: vec![Habit::Plain, Habit::Trims], ..Truth::default() }.start();
    let before = mock.state().store.objects.clone();
    author.learn("--budget 20").succeeds().says(&["raise --budget"]);
    assert!(mock.seen("").len() < 150, "{}", mock.seen("").len());
    meddle(&mock, |request| (request.method == "PATCH").then(|| reply(500, json!({}))), false);
    author.learn("").succeeds().says(&["0 of 2 types are proven"]);
    assert!(!author.learned()["override.hcl"].contains("replace"));
    assert_eq!(mock.state().store.objects, before);
}

#[test]
fn what_a_create_made_on_the_side_is_deleted_even_if_that_create_failed() {
    let types = r#"resource "t_job" {
        path = "/jobs/${self.id}"
        id   = string
        attribute "name" { type = string }
    }
    resource "t_result" {
        path = "/results/${self.id}"
        id   = string
        attribute "job_id" { type = string }
    }
    "#;
    let (mock, mut count) = (Mock::start(), 0);
    mock.put("/results/theirs", json!({"id": "theirs", "job_id": "a-job-of-someone-else"}));
    let before = mock.state().store.objects.clone();
    mock.behave(move |request, store| match request.line().as_str() {
        "GET /jobs" | "GET /results" => {
            let inside = store.objects.iter().filter(|own| own.0.starts_with(&request.path));
            Some(reply(200, inside.map(|own| own.1.clone()).collect()))
        }
        "POST /jobs" => {
            count += 1;
            let id = format!("job-{count:016}");
            let job = json!({"id": id, "name": request.json()["name"]});
            store.objects.insert(format!("/jobs/{id}"), job.clone());
            let result = json!({"id": format!("r{count}"), "job_id": id});
            store.objects.insert(format!("/results/r{count}"), result);
            Some(if count == 1 { reply(500, json!({})) } else { reply(201, job) })
        }
        _ => None,
    });
    let author = Author::new(&mock.url);
    author.space.write("t/provider.hcl", &manifest("probe = \"/me\"", types));
    let run =
        author.learn(&format!("--resource t_job --setting url={} --setting token=x", mock.url));
    assert!(!mock.seen("DELETE /results/r1").is_empty(), "{}", run.text());
    assert_eq!(mock.state().store.objects, before);
}

#[test]
fn an_api_that_is_now_and_then_busy_teaches_the_same() {
    let (mock, author) = Truth::default().start();
    let (before, mut count) = (mock.state().store.objects.clone(), 0);
    author.learn("").succeeds();
    let busy = move |request: &Seen| {
        count += usize::from(request.method != "GET");
        let answer = if count % 2 == 0 { hang_up() } else { reply(503, json!({})) };
        (request.method != "GET" && count % 7 == 0).then_some(answer)
    };
    meddle(&mock, busy, false);
    author.learn("--check").succeeds().says(&["2 of 2 types are proven"]);
    assert_eq!(mock.state().store.objects, before);
}

#[test]
fn one_failure_of_a_body_that_was_accepted_does_not_end_its_type() {
    // The first is the type's own collection, and the second that of its parent.
    for collection in ["/things", "/projects"] {
        let (mock, author) = Truth::default().start();
        let before = mock.state().store.objects.clone();
        let (mut has_deleted, mut has_failed) = (false, false);
        let fails_once = move |request: &Seen| {
            has_deleted |= request.method == "DELETE" && request.path.contains("/things");
            let is_create = request.method == "POST" && request.path.ends_with(collection);
            let fails = has_deleted && is_create && !std::mem::replace(&mut has_failed, true);
            fails.then(|| reply(500, json!({})))
        };
        meddle(&mock, fails_once, false);
        author.learn("--resource t_thing").succeeds().says(&["2 of 2 types are proven"]);
        assert_eq!(mock.state().store.objects, before);
    }
}

#[test]
fn an_object_that_no_read_finds_is_deleted_by_its_name() {
    let types = r#"resource "t_flag" {
        path = "/flags/${self.name}"
        create { method = "PUT" }
        read { path = "/elsewhere/${self.name}" }
        attribute "name" { type = string }
    }
    "#;
    let mock = Mock::start();
    let author = Author::new(&mock.url);
    author.space.write("t/provider.hcl", &manifest("probe = \"/me\"", types));
    let settings = format!("--setting url={} --setting token=x", mock.url);
    author.learn(&settings).fails_with(&["a new one can't be read"]);
    assert!(!mock.seen("PUT /flags").is_empty());
    assert_eq!(mock.state().store.objects, [].into());
}
