//! The table, printed row by row as Markdown, and the chart.

use std::fmt::Write;

/// The most that ten times the size may multiply a cost by.
const MOST_GROWTH: f64 = 15.0;

#[derive(Clone, Copy)]
pub enum Unit {
    Seconds,
    Bytes,
}

impl Unit {
    fn show(self, amount: f64) -> String {
        let (scaled, unit) = match self {
            Unit::Bytes => (amount / 1e6, "MB"),
            Unit::Seconds if amount < 1e-3 => (amount * 1e6, "µs"),
            Unit::Seconds if amount < 1.0 => (amount * 1e3, "ms"),
            Unit::Seconds => (amount, "s"),
        };
        format!("{} {unit}", figure(scaled))
    }
}

fn figure(number: f64) -> String {
    format!("{number:.*}", usize::from(number < 100.0))
}

fn missed(is_missed: bool) -> &'static str {
    if is_missed { ", **missed**" } else { "" }
}

pub fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

pub struct Report {
    /// Each comparison with the Go peer: the work, the ratio and its target.
    ratios: Vec<(String, f64, f64)>,
}

impl Report {
    pub fn start() -> Report {
        println!(
            "| work | terrashim | compared with | ratio | target |\n| --- | --- | --- | --- | --- |"
        );
        Report { ratios: Vec::new() }
    }

    /// A cost that should be `target` times less than Go's.
    pub fn against_go(&mut self, work: &str, unit: Unit, ours: f64, go: f64, target: f64) {
        let (ratio, missed) = (go / ours, missed(go / ours < target));
        println!(
            "| {work} | {} | Go: {} | {}× less | {target}×{missed} |",
            unit.show(ours),
            unit.show(go),
            figure(ratio)
        );
        self.ratios.push((work.into(), ratio, target));
    }

    /// A cost beside another, named one. It should be `target` times less, if there is a target.
    pub fn less(
        &self,
        work: &str,
        unit: Unit,
        ours: f64,
        (name, other): (&str, f64),
        target: Option<f64>,
    ) {
        let ratio = other / ours;
        let target = target.map(|target| format!("{target}×{} ", missed(ratio < target)));
        let (ours, other) = (unit.show(ours), unit.show(other));
        println!(
            "| {work} | {ours} | {name}: {other} | {}× less | {}|",
            figure(ratio),
            target.unwrap_or_default()
        );
    }

    /// A cost that should be at most `limit` times another of terrashim's own.
    pub fn at_most(&self, work: &str, unit: Unit, cost: f64, base: f64, limit: f64) {
        let (ratio, missed) = (cost / base, missed(cost / base > limit));
        println!(
            "| {work} | {} | {} | {}× as much | at most {limit}×{missed} |",
            unit.show(cost),
            unit.show(base),
            figure(ratio)
        );
    }

    /// A number of things that should be at most `limit`.
    pub fn count(&self, work: &str, count: usize, limit: usize) {
        println!("| {work} | {count} | | | at most {limit}{} |", missed(count > limit));
    }

    /// Two times with no target.
    pub fn note(&self, work: &str, ours: f64, other: &str, others: f64) {
        let [ours, others] = [ours, others].map(|seconds| Unit::Seconds.show(seconds));
        println!("| {work} | {ours} | {other}: {others} | | |");
    }

    /// Starts the second table.
    pub fn start_growth(&self) {
        println!(
            "\n| size | CPU, first time | CPU, repeated | memory |\n| --- | --- | --- | --- |"
        );
    }

    /// The costs of one size, each against that of a tenth of the size.
    pub fn growth(&self, work: &str, costs: [f64; 3], smaller: Option<[f64; 3]>) {
        let units = [Unit::Seconds, Unit::Seconds, Unit::Bytes];
        let cell = |index: usize| {
            let cost = units[index].show(costs[index]);
            let Some(ratio) = smaller.map(|smaller| costs[index] / smaller[index]) else {
                return cost;
            };
            format!("{cost} ({}×{})", figure(ratio), missed(ratio > MOST_GROWTH))
        };
        println!("| {work} | {} |", [0, 1, 2].map(cell).join(" | "));
    }

    /// The ratios against Go as bars on a logarithmic scale, with a tick at each target.
    pub fn chart(&self) -> String {
        let x = |ratio: f64| 350.0 + 105.0 * ratio.max(1.0).log10();
        let bottom = 44 + 24 * self.ratios.len();
        let mut svg = format!(
            "<svg xmlns='http://www.w3.org/2000/svg' width='840' height='{}' font-family='sans-serif' font-size='13'>\n\
             <rect width='100%' height='100%' fill='white'/>\n\
             <text x='12' y='22' font-weight='bold'>Times less than Go. A black tick is the target.</text>\n",
            bottom + 28
        );
        for power in [1.0, 10.0, 100.0, 1000.0, 10_000.0] {
            let (x, y) = (x(power), bottom + 18);
            _ = writeln!(
                svg,
                "<path d='M{x:.0} 38V{bottom}' stroke='#ddd'/><text x='{x:.0}' y='{y}' text-anchor='middle'>{power}×</text>"
            );
        }
        for (row, (work, ratio, target)) in self.ratios.iter().enumerate() {
            let (top, base, label) = (44 + 24 * row, 57 + 24 * row, x(ratio.max(*target)) + 6.0);
            _ = writeln!(
                svg,
                "<text x='342' y='{base}' text-anchor='end'>{work}</text>\
                 <rect x='350' y='{top}' width='{:.0}' height='17' fill='#5b8fd9'/>\
                 <path d='M{:.0} {top}v17' stroke='black' stroke-width='2'/>\
                 <text x='{label:.0}' y='{base}'>{}×</text>",
                x(*ratio) - 350.0,
                x(*target),
                figure(*ratio)
            );
        }
        svg + "</svg>\n"
    }
}
