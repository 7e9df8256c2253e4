//! Types that can't be fields, and values of the wrong type.

use terrashim::{Model, Partial};

#[derive(Model)]
struct Unsupported {
    a: usize, //~ `usize` can't be a field of a model
}

#[derive(Model)]
struct Defaults {
    #[tf(default = 30)] //~ mismatched types
    a: String,
    #[tf(flatten)]
    b: String, //~ is not a model
}

fn misspelt(prior: Partial<Defaults>) {
    let _ = prior.c(); //~ no method named `c`
}

fn main() {}
