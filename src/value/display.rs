//! A value in a message.

use std::fmt;

use super::Value;

/// The value as a message shows it: like HCL, and cut short when it is long.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut room = 300;
        show(self, &mut room, f)
    }
}

fn show(value: &Value, room: &mut usize, f: &mut fmt::Formatter) -> fmt::Result {
    *room = room.saturating_sub(8);
    let (open, close) = match value {
        Value::Null => return f.write_str("null"),
        Value::Unknown(_) => return f.write_str("(known after apply)"),
        Value::Bool(flag) => return write!(f, "{flag}"),
        Value::Number(number) => return write!(f, "{}", clip(&number.to_string(), room)),
        Value::String(text) => return write!(f, "{:?}", clip(text, room)),
        Value::Dynamic(typed) => return show(&typed.1, room, f),
        Value::List(_) | Value::Set(_) => ("[", "]"),
        Value::Map(_) | Value::Object(_) => ("{", "}"),
    };
    f.write_str(open)?;
    for (index, child) in value.children().iter().enumerate() {
        f.write_str(if index == 0 { "" } else { ", " })?;
        if *room == 0 {
            f.write_str("…")?;
            break;
        }
        if let Some(name) = value.fields().and_then(|fields| fields.names().get(index)) {
            write!(f, "{} = ", clip(name, room))?;
        }
        show(child, room, f)?;
    }
    f.write_str(close)
}

/// A long text is left out whole: the start of a secret could not be recognised and hidden.
fn clip(text: &str, room: &mut usize) -> String {
    *room = room.saturating_sub(text.len());
    if text.len() > 300 { format!("({} bytes)", text.len()) } else { text.to_owned() }
}
