//! Which properties hold secrets. Where that is unclear, they are taken to.

use std::{cell::RefCell, collections::HashMap, rc::Rc};

use super::{
    names::snake_case,
    resolved::{JsonType, ResolvedSchema, SchemaRef, opening},
};

/// What a secret's name ends in, once its words are run together.
const ENDINGS: &str = "password passwd passphrase secret token credential credentials apikey \
    privatekey secretkey accesskey authorizationheader";
/// More of those, which may also be the public name of an object.
const LIKELY_ENDINGS: &str = "passwords passcode secrets tokens apikeys authheader authorization \
    connectionstring connectionuri kubeconfig webhookurl deployhook invitelink inviteurl \
    privatekeys recoverycodes";
const LAST_WORDS: &str = "psk pwd pass dsn jwt otp hmac salt";
/// What makes a `key` a secret one.
const KEY_KINDS: &str = "auth authentication preshared shared routing service license licence \
    signing encryption decryption master account integration app application client consumer sdk \
    mobile session subscription write admin hmac tls ssl host server sas storage secure";
/// Words that may follow a secret's name, and say only how it is written.
const FORMS: &str = "value pem base64 b64 hash data json plaintext plain text string content raw";
/// The last words of names that say something about a secret, and don't hold it.
const HARMLESS: &str = "id ids sid uid uuid name names type kind url uri path file ref at time date \
    count length size ttl prefix hint policy mode method format status description label version";
/// The members in which a token or a secret has its value.
const VALUES: &str = "key value values data string_data hash sha1 content plaintext code";
const WARNINGS: [&str; 7] = [
    "keep it secret",
    "kept secret",
    "is sensitive",
    "is a secret",
    "shown only once",
    "only shown once",
    "only be shown once",
];
/// How far into a string of JSON a secret is looked for.
const DEEPEST: usize = 5;

fn is_in(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}

fn ends_in(list: &str, name: &str) -> bool {
    let squashed = name.replace('_', "");
    list.split_whitespace().any(|ending| squashed.ends_with(ending))
}

/// Whether `name` is a secret's even where it names an object, as in a path.
pub fn is_surely_secret(name: &str) -> bool {
    ends_in(ENDINGS, name)
}

/// Whether an attribute called `name`, in snake case, is likely to hold a secret.
pub fn is_secret_name(name: &str) -> bool {
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
    let (before, last) = name.rsplit_once('_').unwrap_or(("", name));
    let squashed = name.replace('_', "");
    let is_secret_key = squashed.strip_suffix("key").is_some_and(|kind| {
        is_in(KEY_KINDS, kind)
            || last == "key" && is_in(KEY_KINDS, before.rsplit('_').next().unwrap_or(""))
    });
    let is_public = name.contains("public");
    is_surely_secret(name)
        || !is_public && (ends_in(LIKELY_ENDINGS, name) || is_in(LAST_WORDS, last) || is_secret_key)
        || !before.is_empty() && is_in(FORMS, last) && is_secret_name(before)
}

/// Whether an object that is called `name`, such as a token, exists to hold a secret.
pub fn is_credential(name: &str) -> bool {
    is_secret_name(name) || name == "key"
}

/// Whether the start of a description calls the value a secret, as in "The API key that signs…".
fn describes_secret(description: &str) -> bool {
    const LINKS: &str = "of for to that which used with in is if when whether from by on or and as";
    let text = opening(description, 400).to_lowercase();
    let sentence = snake_case(text.split(['.', ',', '(', '\n']).next().unwrap_or_default());
    let subject: Vec<&str> = sentence.split('_').take_while(|word| !is_in(LINKS, word)).collect();
    let is_named = (1..=5).contains(&subject.len()) && is_secret_name(&subject.join("_"));
    is_named || WARNINGS.iter().any(|warning| text.contains(warning))
}

/// Whether the property `name` is a secret. `in_credential` says that its object exists to hold one.
pub fn is_secret(
    name: &str,
    schema: &ResolvedSchema,
    leaf: &ResolvedSchema,
    in_credential: bool,
) -> bool {
    let is_text = leaf.ty == JsonType::String || !leaf.is_record() && !leaf.ty.is_scalar();
    let is_harmless = is_in(HARMLESS, name.rsplit('_').next().unwrap_or_default());
    let is_described =
        !is_harmless && leaf.choices.is_empty() && describes_secret(schema.description());
    schema.is_marked_secret
        || leaf.is_marked_secret
        || is_text && (is_surely_secret(name) || is_described)
        || is_text && leaf.choices.is_empty() && is_secret_name(name)
        || in_credential && is_in(VALUES, name) && (is_text || name == "values")
}

/// Whether a flag of `object` may make its value a secret, as for a variable.
pub fn has_secret_flag(object: &ResolvedSchema) -> bool {
    let flags = ["is_secret", "isSecret", "sensitive", "is_sensitive", "secured", "masked"];
    flags.iter().any(|flag| object.properties.contains_key(flag))
}

/// Whether a description says that a secret is given in full only when it is made.
pub fn is_shown_once(description: &str) -> bool {
    let text = opening(description, 400).to_lowercase();
    ["once", "only", "mask", "redact", "last four", "last 4"].iter().any(|word| text.contains(word))
}

/// Finds the secrets inside what becomes a string of JSON.
#[derive(Default)]
pub struct SecretFinder<'d> {
    /// By a schema's address, and how deep it was searched.
    known: RefCell<HashMap<(*const ResolvedSchema<'d>, usize), Finding<'d>>>,
}

/// Whether a schema holds a secret. The schema is kept, so that no other gets its address.
type Finding<'d> = (SchemaRef<'d>, bool);

impl<'d> SecretFinder<'d> {
    pub fn holds_secret(&self, schema: &SchemaRef<'d>) -> bool {
        self.search(schema, DEEPEST)
    }

    fn search(&self, schema: &SchemaRef<'d>, depth: usize) -> bool {
        let place = (Rc::as_ptr(schema), depth);
        if let Some((_, found)) = self.known.borrow().get(&place) {
            return *found;
        }
        let members = schema.properties.iter().map(|(field, inner)| (*field, inner));
        let inside = members.chain(schema.element.iter().map(|element| ("item", element)));
        let mut inside = inside.filter_map(|(field, inner)| Some((field, inner.resolve().ok()?)));
        let found = depth > 0
            && inside.any(|(field, inner)| {
                is_secret(&snake_case(field), &inner, &inner, false)
                    || self.search(&inner, depth - 1)
            });
        self.known.borrow_mut().insert(place, (schema.clone(), found));
        found
    }
}
