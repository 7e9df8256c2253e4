//! A default that doesn't fit its field.

#[derive(terrashim::Model)]
struct Narrow {
    #[tf(default = 70000)] //~ literal out of range for `u16`
    a: u16,
}

fn main() {}
