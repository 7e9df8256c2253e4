//! Drives terrashim and the Go peer with the same requests, and prints the table. See `scripts/bench`.

mod calls;
mod engines;
mod front;
mod large_answers;
mod plugin;
mod real;
mod report;
mod rest;
mod soak;
mod workloads;

use std::{env, path::PathBuf};

use report::Report;

/// Where the programs under measurement are.
pub struct Programs {
    /// The folder of the binaries, and of the Go peer as `peer`.
    built: PathBuf,
    /// The folder of the engines and of hashicorp/local.
    tools: PathBuf,
}

const PARTS: [&str; 14] = [
    "small", "set", "map", "start", "wide", "real", "local", "keyed", "rest", "answers", "beside",
    "front", "aliases", "growth",
];

#[tokio::main(flavor = "current_thread")]
async fn main() {
    if let [_, flag, costs, provider] = &env::args().collect::<Vec<_>>()[..]
        && flag == rest::METER
    {
        rest::meter(costs, provider);
    }
    if let [_, flag, terrashim, calls, width] = &env::args().collect::<Vec<_>>()[..]
        && flag == soak::FLAG
    {
        let number = |text: &str| text.parse().expect("CALLS and CONNECTIONS are numbers");
        return soak::run(terrashim, number(calls), number(width)).await;
    }
    let mut arguments = env::args().skip(1);
    let mut folder = || PathBuf::from(arguments.next().expect("run this through scripts/bench"));
    let programs = Programs { built: folder(), tools: folder() };
    let (chart, chosen): (Vec<String>, Vec<String>) = arguments.partition(|a| a.ends_with(".svg"));
    if let Some(unknown) = chosen.iter().find(|part| !PARTS.contains(&part.as_str())) {
        eprintln!("there is no part {unknown}; use {}, or a chart's FILE.svg", PARTS.join(", "));
        std::process::exit(2);
    }

    let mut report = Report::start();
    for part in
        PARTS.into_iter().filter(|part| chosen.is_empty() || chosen.iter().any(|c| c == part))
    {
        match part {
            "small" => calls::small(&programs, &mut report).await,
            "set" => calls::set(&programs, &mut report).await,
            "map" => calls::map(&programs, &mut report).await,
            "start" => calls::start(&programs, &mut report).await,
            "wide" => calls::wide(&programs, &mut report).await,
            "real" => real::schemas(&programs, &mut report).await,
            "beside" => calls::beside(&programs, &mut report).await,
            "front" => front::plans(&programs, &report),
            "aliases" => front::aliases(&programs, &report),
            "growth" => calls::growth(&programs, &mut report).await,
            "local" => engines::local_files(&programs, &mut report),
            "answers" => large_answers::all(&programs, &report),
            "rest" => rest::objects(&programs, &mut report),
            _ => engines::keyed_list(&programs, &mut report),
        }
    }
    for path in chart {
        std::fs::write(path, report.chart()).unwrap();
    }
}
