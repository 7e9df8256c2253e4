//! The checks on the keys for an API's habits.

use super::{SchemaChecker, SchemaPlace, Within};
use crate::{
    schema::{
        Added, Attribute, Block, CustomType, IdPart, ImportId, Kind, Schema, Shape,
        keys::{Key, Places, TYPE_KEYS},
        parse_duration,
    },
    spelling::suggest,
    value::Text,
};

const UNUSABLE_GLOBS: &str = "these names are none, or too many; list some, or write true";

impl SchemaChecker {
    /// The keys that say when two values of `attribute` mean the same.
    pub(super) fn equality(&mut self, attribute: &Attribute) {
        let (options, leaf) = (attribute.options(), attribute.shape.innermost());
        let message = "normalize is for strings, numbers, bools and collections of them; put it \
            on the attributes inside";
        let is_compound = matches!(leaf, Shape::Object(_) | Shape::Tuple(_));
        self.refuse_if(options.normalize.is_some() && is_compound, "normalize", message);

        let Some(added) = attribute.ignore_added().filter(|_| !options.inherits_ignore_added)
        else {
            return;
        };
        let message = "nothing can be added to this type; use it on a collection, an object, any, \
            or a string with custom_type = json";
        let is_json = attribute.custom_type() == Some(CustomType::Json);
        self.refuse_if(attribute.shape.is_primitive() && !is_json, "ignore_added", message);
        let is_unusable = matches!(added, Added::Named(globs) if !globs.are_usable());
        self.refuse_if(is_unusable, "ignore_added", UNUSABLE_GLOBS);
    }

    pub(super) fn habits(&mut self, attribute: &Attribute, siblings: &Block) {
        let options = attribute.options();
        if options.default_from.is_some() {
            let message = "the provider's own blocks can't read its settings; write the value";
            self.refuse_if(!matches!(self.place, SchemaPlace::Type(..)), "default", message);
        }
        if let Some(members) = attribute.unreadable_members() {
            let has_members = match &attribute.shape {
                Shape::Any => true,
                Shape::String => attribute.custom_type() == Some(CustomType::Json),
                Shape::Map(element) => element.is_primitive(),
                _ => false,
            };
            let message = "only any, a map of strings, numbers or bools, and a string with \
                custom_type = json have members to name; write true, here or on an attribute inside";
            self.refuse_if(!has_members, "unreadable", message);
            self.refuse_if(!members.are_usable(), "unreadable", UNUSABLE_GLOBS);
        }
        if options.replace_if.is_some() {
            let message = "with replace, every change replaces; remove one";
            self.refuse_if(attribute.replace, "replace_if", message);
            let message = "users can't change this; remove replace_if, or add optional = true";
            self.refuse_if(!attribute.is_settable(), "replace_if", message);
        }
        let message = "stable_unless describes a value that the handler chooses; add \
            computed = true, and no default";
        let is_misplaced = !options.stable_unless.is_empty() && !attribute.is_handler_computed();
        self.refuse_if(is_misplaced, "stable_unless", message);
        for name in &options.stable_unless {
            match siblings.attribute(name) {
                None => self.no_attribute("stable_unless", name, siblings),
                Some(other) if other.write_only || other.name == attribute.name => {
                    let message = format!("no change of {name} can be seen here; name another");
                    self.refuse("stable_unless", message);
                }
                Some(_) => {}
            }
        }
    }

    pub(super) fn server_default(&mut self, attribute: &Attribute, within: Within) {
        if !attribute.options().server_default {
            return;
        }
        for (broken, message) in [
            (attribute.has_default(), "with a default, it is never unset; remove one"),
            (
                attribute.replace || within.replace,
                "with replace, no update can clear it; write optional = true and computed = true",
            ),
            (within.plain_type, "engines compute nothing inside a type; use nested attributes"),
            (
                within.keyless,
                "an element that changes can't be recognised; give the list or set around it a key",
            ),
        ] {
            self.refuse_if(broken, "server_default", message);
        }
    }

    pub(super) fn no_attribute(&mut self, key: &'static str, name: &str, block: &Block) {
        let hint = suggest(name, block.names().iter().map(Text::as_str));
        self.refuse(key, format!("there is no attribute {name}; {hint}"));
    }

    pub(super) fn habits_of_type(&mut self, kind: Option<Kind>, schema: &Schema) {
        let is_of_resource = |key: &&Key<Schema>| key.is_habit && key.places == Places::RESOURCE;
        for Key { name, slot, .. } in TYPE_KEYS.iter().filter(is_of_resource) {
            if kind != Some(Kind::Resource) && slot.write(schema).is_some() {
                self.refuse(name, format!("only a resource has {name}; remove it"));
            }
        }
        if let Some(duration) = schema.appears_within.as_ref().filter(|text| *text != "0s")
            && let Err(problem) = parse_duration(duration)
        {
            self.refuse("appears_within", format!("{duration:?} {problem}"));
        }
        let Some(ImportId::Form(parts)) = &schema.import_id else { return };
        let is_attribute = |part: &IdPart| matches!(part, IdPart::Attribute(_));
        let message = "two attributes in a row can't be told apart; put text between them";
        let touch = parts.windows(2).any(|pair| pair.iter().all(is_attribute));
        self.refuse_if(touch, "import_id", message);
        for part in parts {
            if let IdPart::Attribute(path) = part {
                self.id_part(path, &schema.block);
            }
        }
    }

    fn id_part(&mut self, path: &[Text], block: &Block) {
        let Some((name, rest)) = path.split_first() else { return };
        let Some(attribute) = block.attribute(name) else {
            return self.no_attribute("import_id", name, block);
        };
        let problem = match (&attribute.shape, rest) {
            _ if attribute.is_secret() => "is sensitive, and engines show an import ID",
            (Shape::Bool | Shape::Number(_) | Shape::String, []) => return,
            (Shape::Object(inner), [_, ..]) => return self.id_part(rest, inner),
            _ => "is no string, number or bool",
        };
        self.refuse("import_id", format!("{name} {problem}; choose another attribute"));
    }
}
