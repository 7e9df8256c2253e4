//! A schema is finite.

#[derive(terrashim::Model)]
struct Tree {
    children: Vec<Tree>, //~ cycle detected
}

fn main() {}
