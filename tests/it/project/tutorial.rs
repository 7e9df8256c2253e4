//! The manual's examples.

use super::{User, code_blocks};
use crate::support::engines;

/// Writes each `file=` block, and runs each `$` line, which must print the lines after it.
pub fn follow(user: &User, page: &str) -> usize {
    let (mut folder, mut commands) = (String::from("."), 0);
    for (info, code) in code_blocks(page) {
        if let Some((_, file)) = info.split_once(" file=") {
            user.write(&format!("{folder}/{file}"), &code);
        }
        for step in format!("\n{code}").split("\n$ ").skip(1).filter(|_| info == "console") {
            let mut lines = step.lines();
            let command = lines.next().unwrap();
            let expected: Vec<&str> = lines.collect();
            let run = user.sh(&format!("cd {folder}; {command}"));
            if expected.contains(&"Error:") {
                run.fails_with(&expected);
            } else {
                run.succeeds().says(&expected);
            }
            folder = command.strip_prefix("cd ").map_or(folder, String::from);
            commands += 1;
        }
    }
    commands
}

#[test]
fn the_tutorial_works_as_written() {
    for engine in engines() {
        assert!(follow(&User::on(engine), "docs/tutorial.md") > 20);
    }
}

#[test]
fn the_readme_works_as_written() {
    for engine in engines() {
        assert_eq!(follow(&User::on(engine), "README.md"), 2);
    }
}

#[test]
fn the_examples_of_the_reference_pages_work() {
    let user = User::new();
    assert_eq!(follow(&user, "docs/cli.md"), 2);
    assert_eq!(follow(&user, "docs/types.md"), 2);
    user.write("provider.hcl", &code_blocks("docs/manifest.md")[0].1);
    user.does("terrashim check").says(&["1 resource, 1 function"]);
    let dump = code_blocks("docs/moving-from-go.md").into_iter().find(|block| block.0 == "json");
    user.write("dump.json", &dump.unwrap().1);
    user.does(
        "terrashim new dns --lang shell --from-schema dump.json; terrashim check --provider dns",
    );
}

#[test]
fn every_command_has_an_example_and_a_completion() {
    let user = User::new();
    let help = user.does("terrashim --help").stdout;
    let listed =
        help.split("Commands:\n").nth(1).unwrap().lines().take_while(|line| !line.is_empty());
    let commands: Vec<&str> = listed.filter_map(|line| line.split_whitespace().next()).collect();
    assert!(commands.len() > 10, "{help}");
    for command in commands.iter().filter(|command| **command != "help") {
        user.does(&format!("terrashim {command} --help")).says(&["Example"]);
    }
    for shell in ["bash", "zsh", "fish"] {
        user.does(&format!("terrashim completions {shell}")).says(&commands).says(&["from-schema"]);
    }
    assert_eq!(user.sh("terrashim chekc").says(&["'check'"]).code, Some(2));
}
