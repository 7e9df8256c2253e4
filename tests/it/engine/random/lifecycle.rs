//! The schemas and the configurations of one random lifecycle.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::Value;

use super::{habits, releases::widened};
use crate::support::generate::{self, Field, pick};

pub struct Lifecycle {
    /// The name of its resource type, and of its data source.
    pub name: String,
    rng: Rng,
    pub fields: Vec<Field>,
    /// The resource's own keys for habits.
    pub keys: BTreeMap<&'static str, &'static str>,
    next_release: Vec<Field>,
    /// The next release removes and narrows, where otherwise it adds and widens.
    shrinks: bool,
    version: u8,
    config: Value,
    /// The body of its `lifecycle` block.
    settings: String,
    reads_data: bool,
    /// It leaves the state after the first apply, and comes back by an `import` block.
    pub is_imported: bool,
    /// Its configuration stays as it is when its schema changes, so nothing may replace it.
    pub is_held: bool,
    has_short_id: bool,
    has_validations: bool,
}

impl Lifecycle {
    pub fn new(seed: u64) -> Lifecycle {
        let mut rng = Rng::with_seed(seed);
        let (mut fields, mut keys) = (generate::schema(&mut rng), BTreeMap::new());
        if rng.bool() {
            habits::add_to(&mut rng, &mut fields, true);
            keys = habits::of_resource(&mut rng);
        }
        let (mut next_release, shrinks) = (widened(&mut rng, &fields), rng.bool());
        if shrinks {
            std::mem::swap(&mut fields, &mut next_release);
        }
        let mut settings = format!("create_before_destroy = {}\n", rng.u8(..3) == 0);
        let lasting =
            fields.iter().filter(|field| next_release.iter().any(|f| f.name == field.name));
        let settable: Vec<&Field> = lasting.filter(|field| field.mode != "computed").collect();
        match rng.u8(..12) {
            0 => settings += "ignore_changes = all\n",
            1..=3 => {
                let ignored = rng.choose_multiple(settable, 2);
                let paths: Vec<_> =
                    ignored.iter().map(|field| path_into(&mut rng, field)).collect();
                settings += &format!("ignore_changes = [{}]\n", paths.join(", "));
            }
            _ => {}
        }
        Lifecycle {
            name: format!("t_{seed}"),
            reads_data: rng.u8(..4) == 0,
            is_imported: rng.u8(..4) == 0,
            is_held: rng.bool(),
            has_short_id: rng.bool(),
            has_validations: rng.u8(..4) == 0,
            version: 0,
            config: Value::Null,
            rng,
            fields,
            keys,
            next_release,
            shrinks,
            settings,
        }
    }

    /// Moves on to the second schema, with a higher version or without.
    pub fn release(&mut self) {
        self.fields = std::mem::take(&mut self.next_release);
        // At the same version, OpenTofu rounds large integers as it strips what the schema lost.
        let must_rise = self.shrinks && holds_large_integers(&self.fields);
        self.version = u8::from(must_rise || self.rng.bool());
    }

    /// The attributes that the resource takes from a data source.
    fn looked_up(&self) -> Vec<Field> {
        fn for_data(field: &Field) -> Field {
            Field {
                replace: false,
                habits: BTreeMap::new(),
                fields: field.fields.iter().map(for_data).collect(),
                ..field.clone()
            }
        }
        fn is_all_configured(field: &Field) -> bool {
            matches!(field.mode, "required" | "optional")
                && field.fields.iter().all(is_all_configured)
        }
        let suits = |field: &&Field| {
            field.syntax != "block" && (field.mode == "default" || is_all_configured(field))
        };
        self.fields.iter().filter(|_| self.reads_data).filter(suits).map(for_data).collect()
    }

    pub fn declare(&self) -> String {
        let (name, version, looked_up) = (&self.name, self.version, self.looked_up());
        let keys: String =
            self.keys.iter().map(|(key, value)| format!("{key} = {value}\n")).collect();
        let declare = |field: &Field| {
            if self.has_short_id && field.name == "id" && !field.loose {
                return "id = string\n".to_owned();
            }
            let mut text = generate::declare(std::slice::from_ref(field));
            if self.has_validations && field.mode != "computed" {
                text += &habits::validation(field);
            }
            text
        };
        let attributes: String = self.fields.iter().map(declare).collect();
        let mut text = format!("resource {name:?} {{\nversion = {version}\n{keys}{attributes}}}\n");
        if !looked_up.is_empty() {
            text += &format!("data {name:?} {{\n{}}}\n", generate::declare(&looked_up));
        }
        text
    }

    /// Another configuration, perhaps with values that are unknown until apply.
    pub fn change(&mut self) -> String {
        self.config = generate::configuration(&mut self.rng, &self.fields, &self.config);
        let (is_late, looked_up) = (self.rng.bool(), self.looked_up());
        self.configure(is_late, &looked_up)
    }

    /// The block that imports the object whose `id` this is.
    pub fn import(&self, id: &str) -> String {
        let folder = if self.keys.contains_key("import_id") { "things/" } else { "" };
        format!("import {{\nto = {}.x\nid = \"{folder}{id}\"\n}}\n", self.name)
    }

    /// The last configuration again, all known.
    pub fn hold(&mut self) -> String {
        self.configure(false, &[])
    }

    fn configure(&mut self, is_late: bool, looked_up: &[Field]) -> String {
        let (name, rng) = (&self.name, &mut self.rng);
        let (mut own, mut references, mut data) =
            (self.fields.clone(), String::new(), String::new());
        for field in looked_up {
            own.retain(|other| other.name != field.name);
            references += &format!("{0} = data.{name}.x.{0}\n", field.name);
        }
        if !looked_up.is_empty() {
            let arguments = generate::hcl(rng, looked_up, &self.config, is_late);
            data =
                format!("data {name:?} \"x\" {{\n{arguments}depends_on = [terraform_data.u]\n}}\n");
        }
        let (arguments, settings) =
            (generate::hcl(rng, &own, &self.config, is_late), &self.settings);
        format!(
            "{data}resource {name:?} \"x\" {{\n{arguments}{references}lifecycle {{\n{settings}}}\n}}\n"
        )
    }
}

fn holds_large_integers(fields: &[Field]) -> bool {
    fields.iter().any(|field| match field.syntax {
        "typed" => matches!(field.leaf, "int64" | "uint64" | "number"),
        _ => holds_large_integers(&field.fields),
    })
}

/// The path of `field`, or of something inside it, for `ignore_changes`.
fn path_into(rng: &mut Rng, field: &Field) -> String {
    let inner =
        field.fields.iter().filter(|inner| inner.mode != "computed" && inner.name.starts_with('f'));
    match rng.choice(inner.collect::<Vec<_>>()).filter(|_| rng.bool()) {
        Some(inner) if matches!(field.nesting[0], "single" | "group") => {
            format!("{}.{}", field.name, path_into(rng, inner))
        }
        Some(inner) if field.nesting[0] == "map" => {
            format!("{}[{:?}].{}", field.name, pick(rng, &["p", "q"]), inner.name)
        }
        _ => field.name.clone(),
    }
}
