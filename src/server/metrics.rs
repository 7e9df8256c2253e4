//! What the server counts, and its text for Prometheus.

use std::{collections::BTreeMap, fmt, time::Duration};

use parking_lot::Mutex;

use super::Server;
use crate::pipeline::{Tallies, Tally};

/// The histogram's bounds in seconds, from a plan that needs no handler to the default deadline.
const BUCKETS: [f64; 10] = [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0, 60.0, 300.0, 1200.0];

#[derive(Default)]
pub(super) struct Metrics {
    /// Only methods of the protocol are keys, so no caller can make this grow.
    methods: Mutex<BTreeMap<&'static str, Calls>>,
}

#[derive(Clone, Default)]
struct Calls {
    count: u64,
    errors: u64,
    seconds: f64,
    within: [u64; BUCKETS.len()],
}

impl Metrics {
    pub fn count_call(&self, method: &'static str, took: Duration, has_errors: bool) {
        let mut methods = self.methods.lock();
        let (calls, seconds) = (methods.entry(method).or_default(), took.as_secs_f64());
        calls.count += 1;
        calls.errors += u64::from(has_errors);
        calls.seconds += seconds;
        for (within, bound) in calls.within.iter_mut().zip(BUCKETS) {
            *within += u64::from(seconds <= bound);
        }
    }
}

/// A server's metrics, shown in Prometheus's text format.
pub(super) struct Exposition<'a>(pub &'a Server);

impl fmt::Display for Exposition<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Server { metrics, pipeline, unclaimed, connections, mutations, .. } = self.0;
        let methods = metrics.methods.lock().clone();
        let name = family(f, "calls_total", "counter", "Calls answered.")?;
        for (method, calls) in &methods {
            writeln!(f, "{name}{{method=\"{method}\"}} {}", calls.count)?;
        }
        let name = family(f, "call_errors_total", "counter", "Calls answered with an error.")?;
        for (method, calls) in &methods {
            writeln!(f, "{name}{{method=\"{method}\"}} {}", calls.errors)?;
        }
        let name = family(f, "call_duration_seconds", "histogram", "Time to answer a call.")?;
        for (method, calls) in &methods {
            for (within, bound) in calls.within.iter().zip(BUCKETS) {
                writeln!(f, "{name}_bucket{{method=\"{method}\",le=\"{bound}\"}} {within}")?;
            }
            writeln!(f, "{name}_bucket{{method=\"{method}\",le=\"+Inf\"}} {}", calls.count)?;
            writeln!(f, "{name}_sum{{method=\"{method}\"}} {}", calls.seconds)?;
            writeln!(f, "{name}_count{{method=\"{method}\"}} {}", calls.count)?;
        }
        write_operations(f, &pipeline.as_ref().map(|p| p.tallies()).unwrap_or_default())?;

        let externals = pipeline.as_ref().map(|p| p.externals()).unwrap_or_default();
        let restarts = externals.iter().map(|external| external.restarts()).sum();
        for (name, kind, help, value) in [
            ("handler_restarts_total", "counter", "Handler processes lost.", restarts),
            ("unclaimed_total", "counter", "Changes that may be in no state.", unclaimed.count()),
            ("connections", "gauge", "Open connections.", connections.len() as u64),
            ("mutations_in_flight", "gauge", "Mutations under way.", mutations.len() as u64),
        ] {
            let name = family(f, name, kind, help)?;
            writeln!(f, "{name} {value}")?;
        }
        Ok(())
    }
}

fn write_operations(f: &mut fmt::Formatter, operations: &Tallies) -> fmt::Result {
    // A type's name has no character that needs an escape.
    let labelled = operations.iter().map(|((type_name, operation), tally)| {
        (format!("type=\"{type_name}\",operation=\"{operation}\""), tally)
    });
    let labelled: Vec<(String, &Tally)> = labelled.collect();
    let mut counter = |name, help, value: fn(&Tally) -> f64| {
        let name = family(f, name, "counter", help)?;
        let mut series = labelled.iter();
        series.try_for_each(|(labels, tally)| writeln!(f, "{name}{{{labels}}} {}", value(tally)))
    };
    counter("operations_total", "Calls to the handler.", |tally| tally.calls as f64)?;
    counter("operation_errors_total", "Those that failed.", |tally| tally.errors as f64)?;
    counter("operation_seconds_total", "Time spent in them.", |tally| tally.seconds)?;

    let name = family(f, "api_requests_total", "counter", "HTTP requests sent.")?;
    for (labels, tally) in &labelled {
        for (status, count) in &tally.statuses {
            let status = status.map_or("none".into(), |status| status.to_string());
            writeln!(f, "{name}{{{labels},status=\"{status}\"}} {count}")?;
        }
    }
    Ok(())
}

/// Introduces a metric, and gives its full name.
fn family(
    f: &mut fmt::Formatter,
    name: &str,
    kind: &str,
    help: &str,
) -> Result<String, fmt::Error> {
    let name = format!("terrashim_{name}");
    writeln!(f, "# HELP {name} {help}\n# TYPE {name} {kind}").map(|()| name)
}
