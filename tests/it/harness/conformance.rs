use std::{os::unix::process::CommandExt, process::Stdio};

use nix::{
    sys::signal::{Signal, killpg},
    unistd::Pid,
};

use super::{Bench, lab};
use crate::support::{Run, tool, wait_until};

fn with_fault(bench: &Bench, fault: &str, flags: &[&str]) -> Run {
    let fault = format!("fault={fault}");
    bench.run(
        "test",
        &[&["--seed", "1", "--resource", "lab_item", "--setting", &fault], flags].concat(),
    )
}

#[test]
fn a_sound_provider_passes_with_no_case_discarded() {
    let bench = Bench::new(lab());
    let run = bench.run("test", &["--seed", "1", "--cases", "15"]).succeeds();
    let passed = ["lab_account", "lab_item", "lab_shapes"]
        .map(|name| format!("{name}: 15 cases passed, 0 discarded\n"));
    assert_eq!(run.stdout, passed.concat());
    run.says(&["seed 1", "real objects", "lab_item: case 11 of 15"]);
    assert_eq!(bench.objects("store"), 0);
}

#[test]
fn planted_faults_are_found_and_shrunk() {
    let not_empty = "the plan after an apply is not empty";
    let cases: [(&str, &[&str], bool); 6] = [
        ("round_number", &[not_empty, "{ name = \"\" serial = 9007199254740993 }"], false),
        ("lose_characters", &[not_empty, "name: the read gives \"\", but the plan has"], false),
        ("sort_list", &[not_empty, "{ name = \"\" steps = [\"a\", \"\"] }"], false),
        ("no_update", &[not_empty, "# Then apply:"], false),
        (
            "round_id",
            &["an object is gone right after its apply", "looks rounded", "{ name = \"\" }"],
            true,
        ),
        ("no_delete", &["a deleted object is still there", "{ name = \"\" }"], true),
    ];
    for (fault, phrases, leaves_objects) in cases {
        let bench = Bench::new(lab());
        let run = with_fault(&bench, fault, &[])
            .fails_with(phrases)
            .says(&["--seed 1 --resource lab_item"]);
        let listed = run
            .stderr
            .split("could not be deleted")
            .nth(1)
            .map_or(0, |list| list.matches("lab_item {id = ").count());
        assert_eq!(
            (listed > 0, listed),
            (leaves_objects, bench.objects("store")),
            "{fault}: {}",
            run.stderr
        );
    }
}

#[test]
fn a_failure_s_hcl_shows_the_fault_to_a_real_engine_and_its_seed_repeats_it() {
    let bench = Bench::lab_on_any_engine("");
    let report = with_fault(&bench, "lose_characters", &[]).stderr;
    assert_eq!(report, with_fault(&bench, "lose_characters", &[]).stderr);
    let hcl = report.split_once("# Apply:").unwrap().1.split_once("To run it again").unwrap().0;
    bench.workspace.config(hcl).env("LAB_FAULT", "lose_characters");
    assert_eq!(
        Run::of(&mut bench.recorder(&[], "apply; engine plan -detailed-exitcode")).code,
        Some(2)
    );
}

#[test]
fn a_pin_gives_an_attribute_a_real_value() {
    let bench = Bench::new(lab());
    with_fault(&bench, "check_parent", &[]).fails_with(&[
        "the create failed",
        "there is no such parent",
        "--pin",
    ]);
    with_fault(&bench, "check_parent", &["--cases", "5", "--pin", "lab_item.parent_id=null"])
        .succeeds();
    bench.workspace.write("store/lab_item-18446744073709551615", "{}");
    let pins = "\u{feff}format = 1\r\nresource \"lab_item\" {\r\n  parent_id = 18446744073709551615 # real\r\n}\r\n";
    bench.workspace.write("real.hcl", pins);
    with_fault(&bench, "check_parent", &["--cases", "5", "--pins", "real.hcl"]).succeeds();
    assert_eq!(bench.objects("store"), 1);
}

#[test]
fn a_wrong_pin_is_refused() {
    let bench = Bench::new(lab());
    let cases = [
        ("lab_item.nmae=a", "did you mean name?"),
        ("lab_item.id=1", "has no \"id\" to set"),
        ("lab_thing.name=a", "has no resource \"lab_thing\""),
        ("lab_item.parent_id=-1", "does not fit the type uint64"),
        ("lab_item.parent_id=lab_item.id", "lead back to itself"),
        ("lab_item.name=lab_account.nothing", "has no attribute \"nothing\""),
    ];
    for (pin, phrase) in cases {
        with_fault(&bench, "", &["--pin", pin]).fails_with(&[phrase]);
    }
    bench.workspace.write("pins.hcl", "format = 2\nresource \"lab_item\" {\n  serial = \"x\"\n}\n");
    with_fault(&bench, "", &["--pins", "pins.hcl"]).fails_with(&[
        "pins.hcl:1",
        "newer terrashim",
        "pins.hcl:3",
    ]);
    let refused =
        ["--resource", "lab_account", "--cases", "2", "--pin", "lab_account.code=top-secret"];
    bench
        .run("test", &refused)
        .fails_with(&["too few cases: 0 of 2 ran, and 40 were discarded"])
        .never_says(&["top-secret"]);
}

#[test]
fn ctrl_c_in_a_create_waits_for_it_and_deletes_the_object() {
    let bench = Bench::new(lab());
    let mut command = bench.command("test", &["--setting", "fault=wait"]);
    let child =
        command.process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until("an object was made", || bench.objects("store") == 1);
    killpg(Pid::from_raw(child.id() as i32), Signal::SIGINT).unwrap();
    bench.workspace.write("go", "");
    Run::from(child.wait_with_output().unwrap())
        .fails_with(&["interrupted"])
        .never_says(&["could not be deleted"]);
    assert_eq!(bench.objects("store"), 0);
}

#[test]
fn full_go_providers_are_tested_with_refused_cases_discarded() {
    for local in ["terraform-provider-local", "terraform-provider-local-sdk"] {
        let bench = Bench::new(tool(local));
        let pins =
            ["filename=made.txt", "source=null", "content_base64=null", "file_permission=0600"];
        let pins = pins.map(|pin| format!("--pin=local_file.{pin}"));
        let flags = ["--seed=1", "--cases=10", "--resource=local_file"]
            .into_iter()
            .chain(pins.iter().map(String::as_str));
        let run = bench.run("test", &flags.collect::<Vec<_>>()).succeeds();
        run.says(&["local_file: 10 cases passed", "import not checked"])
            .never_says(&[" 0 discarded"]);
        assert!(!bench.workspace.path("made.txt").exists());
    }
    let null = Bench::new(tool("terraform-provider-null"));
    null.run("test", &[]).fails_with(&["a deleted object is still there", "--skip gone"]);
    // With unknown triggers it plans an update, and once they are known a replacement.
    null.run("test", &["--seed", "1", "--skip", "gone"])
        .fails_with(&["an update became a replacement"]);
    null.run("test", &["--seed", "1", "--skip", "gone,unknown"])
        .succeeds()
        .says(&["null_resource: 40 cases passed"]);
}
