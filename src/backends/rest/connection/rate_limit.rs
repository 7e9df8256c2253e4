//! The key `rate_limit`: how many requests one provider configuration may make, in how long.

use std::{str::FromStr, sync::Arc, time::Duration};

use tokio::{
    sync::{Mutex, OwnedSemaphorePermit, Semaphore},
    time::{Instant, sleep, sleep_until},
};

use crate::schema::parse_duration;

const MOST_REQUESTS: u32 = 1_000_000;

/// Gives requests their turns, in the order that they ask.
pub struct RateLimit {
    period: Duration,
    gap: Duration,
    /// One for each request that the API may still count.
    places: Arc<Semaphore>,
    last_start: Mutex<Instant>,
}

/// A request's place. It is free again a whole period after the request has ended, since only the
/// API knows at what moment it counted it.
pub struct Turn {
    place: Option<OwnedSemaphorePermit>,
    period: Duration,
}

impl FromStr for RateLimit {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<RateLimit, Self::Err> {
        let remedy = "write from 1 to 1000000 requests and a time, such as \"10/1s\" or \"600/1m\"";
        let (count, period) = text.split_once('/').ok_or(remedy)?;
        let count = count.trim().parse().ok().filter(|count| (1..=MOST_REQUESTS).contains(count));
        let period = parse_duration(period.trim());
        let (count, period) = count.zip(period.ok()).ok_or(remedy)?;
        Ok(RateLimit {
            period,
            gap: period / count,
            places: Arc::new(Semaphore::new(count as usize)),
            // An engine starts a new process for each phase, which can't know of the last one's
            // requests. So they are evenly spaced, and the first waits too.
            last_start: Mutex::new(Instant::now()),
        })
    }
}

impl RateLimit {
    /// Waits until one more request may be sent.
    pub async fn turn(&self) -> Turn {
        let mut last_start = self.last_start.lock().await;
        let place = self.places.clone().acquire_owned().await.ok();
        sleep_until(*last_start + self.gap).await;
        *last_start = Instant::now();
        Turn { place, period: self.period }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let (place, period) = (self.place.take(), self.period);
        tokio::spawn(async move {
            sleep(period).await;
            drop(place);
        });
    }
}
