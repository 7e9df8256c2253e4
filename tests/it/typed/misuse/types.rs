//! Keys that don't suit their field's type.

use terrashim::{Computed, Model, WriteOnly};

#[derive(Model)]
struct Inner {}

type Alias = WriteOnly<String>;

#[derive(Model)]
struct Types {
    #[tf(stable)] //~ `stable` describes a computed value
    a: String,
    #[tf(replace)] //~ `replace` needs a stored value
    b: Alias,
    #[tf(default = Some(1))] //~ `default` always gives a value
    c: Option<u8>,
    #[tf(optional)] //~ use `Option<T>`
    d: String,
    #[tf(min = 1)] //~ `min` needs a number
    e: String,
    #[tf(pattern = "a")] //~ `pattern` needs a string
    f: u8,
    #[tf(max_length = 1)] //~ `max_length` needs a string or a collection
    g: bool,
    #[tf(block)] //~ `block` needs a model
    h: Vec<String>,
    #[tf(block)] //~ `block` can't be `Computed`
    i: Computed<Inner>,
    #[tf(group)] //~ `group` needs one model
    j: Option<Inner>,
    #[tf(key = ["name"])] //~ `key` needs a list or a set
    k: Inner,
    #[tf(identity)] //~ `identity` needs a string
    l: Inner,
    #[tf(variadic)] //~ `variadic` needs a `Vec`
    m: u8,
    #[tf(custom_type = multiset)] //~ `multiset` needs a `Vec`
    n: String,
    o: Option<Computed<String>>, //~ go outermost
    p: Vec<WriteOnly<String>>,   //~ go outermost
}

fn main() {}
