//! A misuse of the derive is a compile error. Each `//~` in `misuse/` names one that is due at its line.

use std::{env, fs, path::Path, process::Command};

use serde_json::Value;

use crate::support::{Run, library, repository};

/// The compiler's errors for `file`, against the library that the tests were built with.
fn errors_in(file: &Path) -> Vec<Value> {
    let (out, dependencies) =
        (tempfile::tempdir().unwrap(), env::current_exe().unwrap().with_file_name(""));
    let mut rustc = Command::new(Path::new(env!("CARGO")).with_file_name("rustc"));
    rustc.args(["--edition=2024", "--emit=metadata", "--error-format=json"]).arg(file);
    rustc.arg("--extern").arg(format!("terrashim={}", library().display()));
    rustc.arg("-L").arg(dependencies).arg("--out-dir").arg(out.path());
    let said = Run::of(&mut rustc).stderr;
    let messages = said.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    // The last one only counts the others.
    messages.filter(|own| own["level"] == "error" && own["spans"].get(0).is_some()).collect()
}

#[test]
fn misuse_is_a_compile_error_at_the_field() {
    for file in fs::read_dir(repository().join("tests/it/typed/misuse")).unwrap() {
        let file = file.unwrap().path();
        let (name, source) =
            (file.file_stem().unwrap().to_str().unwrap(), fs::read_to_string(&file).unwrap());
        let errors = errors_in(&file);
        let marks: Vec<_> = (1..)
            .zip(source.lines())
            .filter_map(|(number, line)| Some((number, line.split_once("//~ ")?.1)))
            .collect();
        assert!(!marks.is_empty());
        let answers = |error: &Value, &(line, words): &(u64, &str)| {
            error["message"].as_str().unwrap().contains(words)
                && error["rendered"].as_str().unwrap().contains(&format!("{name}.rs:{line}:"))
        };
        for mark in &marks {
            assert!(
                errors.iter().any(|error| answers(error, mark)),
                "{name} lacks the error {mark:?}"
            );
        }
        for error in &errors {
            let is_expected = marks.iter().any(|mark| answers(error, mark));
            assert!(
                is_expected,
                "{name} has another error: {}",
                error["rendered"].as_str().unwrap()
            );
        }
    }
}
