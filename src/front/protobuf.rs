//! Edits a message field by field, so that the fields which terrashim doesn't know stay as they are.

use bytes::Bytes;
use prost::{
    DecodeError, Message,
    encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field},
};

/// One field of an encoded message.
pub struct Field<'a> {
    pub number: u32,
    /// Its bytes, with its key and length.
    pub whole: &'a [u8],
    /// The string or message in it.
    content: &'a [u8],
}

impl<'a> Field<'a> {
    /// The key of a map's entry.
    pub fn key(&self) -> Option<&'a str> {
        first_string(self.content)
    }
}

/// The fields of `message`, in order.
pub fn fields(mut message: &[u8]) -> Result<Vec<Field<'_>>, DecodeError> {
    let mut fields = Vec::new();
    while !message.is_empty() {
        let start = message;
        let (number, wire_type) = decode_key(&mut message)?;
        let mut content = message;
        skip_field(wire_type, number, &mut message, DecodeContext::default())?;
        if wire_type == WireType::LengthDelimited {
            decode_varint(&mut content)?;
        }
        let up_to_next = |bytes: &[u8]| bytes.len() - message.len();
        fields.push(Field {
            number,
            whole: &start[..up_to_next(start)],
            content: &content[..up_to_next(content)],
        });
    }
    Ok(fields)
}

/// The text of field 1, which is a map entry's key, and a request's type name.
pub fn first_string(message: &[u8]) -> Option<&str> {
    let first = fields(message).ok()?.into_iter().find(|field| field.number == 1)?;
    str::from_utf8(first.content).ok()
}

/// `message`, with each field that is set in `changes` in the place of its own.
pub fn patch(message: &Bytes, changes: &impl Message) -> Result<Bytes, DecodeError> {
    let changes = changes.encode_to_vec();
    let changed = fields(&changes)?;
    if changed.is_empty() {
        return Ok(message.clone());
    }
    let mut kept = fields(message)?;
    kept.retain(|field| changed.iter().all(|new| new.number != field.number));
    Ok(join(kept.iter().chain(&changed)))
}

/// The message that `fields` make.
pub fn join<'a>(fields: impl Iterator<Item = &'a Field<'a>>) -> Bytes {
    fields.map(|field| field.whole).collect::<Vec<_>>().concat().into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::wire::read_resource;

    #[test]
    fn a_patch_replaces_its_fields_and_keeps_unknown_ones() {
        let reply = |state: u8, private: &'static [u8]| read_resource::Response {
            new_state: Some(vec![state].into()),
            private: Bytes::from_static(private),
            ..Default::default()
        };
        // Field 99 holds the number 300.
        let unknown = [0x98, 0x06, 0xac, 0x02];
        let original = Bytes::from([&unknown, &reply(1, b"own").encode_to_vec()[..]].concat());
        let patched = patch(&original, &reply(2, b"")).unwrap();
        assert!(patched.starts_with(&unknown));
        assert_eq!(read_resource::Response::decode(patched).unwrap(), reply(2, b"own"));
        assert!(fields(&original[..original.len() - 1]).is_err());
    }
}
