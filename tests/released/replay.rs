//! Uses all that the releases' manuals show of `terrashim::harness`. `scripts/check-released` builds it.

use terrashim::harness::{Error, Replay, Report};

fn main() -> Result<(), Error> {
    let [_, recording, provider] = &Vec::from_iter(std::env::args())[..] else {
        panic!("give a recording of examples/ipam, and that folder");
    };
    let replay = Replay::new(recording).provider(provider).current_dir(".");
    let report: Report = replay.ignore("id").setting("database", "pools.db").allow_existing(false).run()?;
    assert!(report.calls > 0 && report.remaining.is_empty() && !report.is_cut_short);
    Ok(())
}
