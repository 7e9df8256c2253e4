//! Uses all that the releases' manuals show of `terrashim::harness`. `scripts/check-released` builds it.

use terrashim::harness::{Error, Replay, Report};

fn main() -> Result<(), Error> {
    let [_, recording, provider] = &Vec::from_iter(std::env::args())[..] else {
        panic!("give a recording of examples/ipam, and that folder");
    };
    // Only an executable can have a folder of its own, so this one is not run.
    let _ = Replay::new(recording).current_dir(".");
    let replay = Replay::new(recording).provider(provider);
    let report: Report = replay.ignore("id").setting("database", "pools.db").allow_existing(false).run()?;
    assert!(report.calls > 0 && report.remaining.is_empty() && !report.is_cut_short);
    Ok(())
}
