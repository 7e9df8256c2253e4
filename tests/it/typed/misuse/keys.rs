//! What the macro refuses by itself. Each `//~` names an error that must point at its line.

use terrashim::Model;

#[derive(Model)]
struct Keys {
    #[tf(replce)] //~ a field has no key `replce`; did you mean `replace`?
    a: String,
    #[tf(computed)] //~ give the field the type `Computed<T>`
    b: String,
    #[tf(replace = true)] //~ `replace` takes no value
    c: String,
    #[tf(min)] //~ `min` needs a value
    d: u8,
    #[tf(sensitive, sensitive)] //~ `sensitive` is given twice
    e: String,
    #[tf(identity, sensitive)] //~ `sensitive` can't be used with `identity`
    f: String,
    #[tf(max_items = 1)] //~ `max_items` counts blocks
    g: Vec<String>,
    #[tf(flatten, replace)] //~ `replace` can't be used with `flatten`
    h: String,
}

#[derive(Model)]
#[tf(exactly_one_of = ["text", "fiel"])] //~ there is no attribute `fiel`; did you mean `file`?
struct Names {
    #[tf(conflicts_with = ["url"])] //~ there is no attribute `url`; use one of file, text
    text: Option<String>,
    file: Option<String>,
}

#[derive(Model)]
struct Custom {
    #[tf(custom_type = jsn)] //~ did you mean `json`?
    a: String,
}

#[derive(Model)]
struct Repeated {
    a: String,
    #[tf(rename = "a")] //~ `a` is used twice
    b: String,
}

#[derive(Model)]
#[tf(replace)] //~ a struct has no key `replace`
struct Misplaced {}

#[derive(Model)]
struct Generic<T>(T); //~ it can't be generic

#[derive(Model)]
struct Unnamed(u8, u8); //~ name the fields

#[derive(Model)]
enum Holding {
    Port(u16), //~ it can't hold data
}

#[derive(Model)]
enum Empty {} //~ add a variant

fn main() {}
