//! The pauses between attempts.

use std::time::Duration;

/// Pauses that double up to a limit. Each is up to a quarter longer, at random, so that calls
/// which were refused together don't all come back together.
#[derive(Clone, Debug)]
pub struct Backoff {
    next: Duration,
    longest: Duration,
}

impl Backoff {
    /// For a remote that says it is busy. These go on until the call's deadline.
    pub const WHILE_BUSY: Backoff =
        Backoff::new(Duration::from_millis(250), Duration::from_secs(30));

    /// Pauses that start at `first`, and stay within `longest`.
    pub const fn new(first: Duration, longest: Duration) -> Backoff {
        Backoff { next: first, longest }
    }

    /// For a remote that can't be reached: three pauses, of about two seconds together. They bridge
    /// a restart, and are few, so that a wrong URL is told at once and not at the deadline.
    #[cfg(feature = "harness")]
    pub fn while_unreachable() -> impl Iterator<Item = Duration> {
        let mut backoff = Backoff::WHILE_BUSY;
        std::iter::repeat_with(move || backoff.pause()).take(3)
    }

    /// The next pause.
    pub fn pause(&mut self) -> Duration {
        let pause = self.next.mul_f64(1.0 + fastrand::f64() / 4.0).min(self.longest);
        self.next = (self.next * 2).min(self.longest);
        pause
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_double_with_jitter_up_to_the_limit() {
        fastrand::seed(1);
        let mut backoff = Backoff::new(Duration::from_millis(100), Duration::from_millis(700));
        let pauses: Vec<u128> = (0..5).map(|_| backoff.pause().as_micros()).collect();
        for (pause, least) in pauses.iter().zip([100_000, 200_000, 400_000]) {
            assert!((least + 1..=least * 5 / 4).contains(pause), "{pauses:?}");
        }
        assert_eq!(pauses[3..], [700_000, 700_000]);
    }
}
