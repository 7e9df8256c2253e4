//! The checks on a provider, its types and its functions.

use super::{SchemaChecker, SchemaError, SchemaPlace, Within};
use crate::schema::{
    Block, Contains, Function, Hook, Kind, ProviderSchema, Schema, parse_duration,
};

impl ProviderSchema {
    /// Every fault. A provider with one is not served.
    pub fn check(&self) -> Vec<SchemaError> {
        let mut checker = SchemaChecker::at(SchemaPlace::Provider);
        checker.provider(self);
        if let Some(meta) = &self.meta {
            checker.place = SchemaPlace::Meta;
            checker.block(&meta.block, Within::default());
        }
        checker.faults.extend(self.map_types(|kind, name, schema, faults| {
            let mut checker = SchemaChecker::at(SchemaPlace::Type(kind, name.clone()));
            checker.schema(kind, name, schema, self);
            faults.extend(checker.faults);
        }));
        for (name, function) in &self.functions {
            checker.place = SchemaPlace::Function(name.clone());
            checker.function(name, function);
        }
        checker.faults
    }
}

impl SchemaChecker {
    fn reserved(&mut self, block: &Block, reserved: &[&str]) {
        for attribute in reserved.iter().filter_map(|name| block.attribute(name)) {
            self.path.push(attribute.name.clone());
            self.refuse("", "the engine's language takes this name for itself; choose another");
            self.path.pop();
        }
    }

    fn provider(&mut self, provider: &ProviderSchema) {
        let is_part = |part: &str| {
            !part.is_empty()
                && !part.starts_with('-')
                && !part.ends_with('-')
                && part.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
        };
        let is_host = |host: &str| host.split(['.', ':']).all(is_part);
        match provider.source.split('/').collect::<Vec<_>>()[..] {
            [host, namespace, name] if is_host(host) && is_part(namespace) && is_part(name) => {
                let message =
                    format!("the source must end in the provider's name, {}", provider.name);
                self.refuse_if(name != provider.name, "source", &message);
            }
            _ => self.refuse(
                "source",
                format!(
                    "{:?} is not a full address; write HOST/NAMESPACE/NAME in letters, digits and \
                     dashes, such as \"example.com/acme/{}\"",
                    provider.source,
                    provider.name.replace('_', "-")
                ),
            ),
        }
        let (release, suffix) =
            provider.version.split_once(['-', '+']).unwrap_or((&provider.version, ""));
        let numbers: Vec<_> = release.split('.').map(str::parse::<u64>).collect();
        if numbers.len() != 3
            || numbers.iter().any(Result::is_err)
            || !suffix.chars().all(|c| c.is_ascii_alphanumeric() || ".-+".contains(c))
        {
            let message =
                format!("{:?} is not a version; write it like \"0.1.0\"", provider.version);
            self.refuse("version", message);
        }
        self.provider_name(&provider.name);
        let reserved = ["alias", "version", "source", "count", "for_each", "depends_on"];
        self.reserved(&provider.settings.block, &reserved);
        self.habits_of_type(None, &provider.settings);
        self.hooks(&provider.settings);
        self.block(&provider.settings.block, Within::default());
    }

    fn provider_name(&mut self, name: &str) {
        for (broken, problem) in [
            (name.contains(char::is_uppercase), "has capitals; write it in lower case"),
            (name.contains("--"), "has two dashes in a row; use one"),
            (name.starts_with("terraform-"), "starts with terraform-; leave that out"),
        ] {
            self.refuse_if(broken, "", &format!("engines refuse a provider's name that {problem}"));
        }
    }

    /// For all but a resource, which may have every hook.
    fn hooks(&mut self, schema: &Schema) {
        for (hook, name) in Hook::NAMES {
            if schema.has(hook) && hook != Hook::Validate {
                self.refuse("hooks", format!("only a resource has the hook {name}; remove it"));
            }
        }
    }

    fn schema(&mut self, kind: Kind, name: &str, schema: &Schema, provider: &ProviderSchema) {
        self.name(name);
        if let Kind::Resource | Kind::Data | Kind::Ephemeral = kind {
            // The attributes of the other kinds stand apart, in a `config` block.
            let meta_arguments = ["count", "for_each", "depends_on", "provider", "lifecycle"];
            self.reserved(&schema.block, &meta_arguments);
        }
        match kind {
            Kind::Resource => self.reserved(&schema.block, &["connection", "provisioner"]),
            _ => self.hooks(schema),
        }
        for (key, version) in
            [("version", schema.version), ("identity_version", schema.identity_version)]
        {
            self.refuse_if(i64::try_from(version).is_err(), key, "this is too large; count from 0");
        }
        for (operation, duration) in schema.timeouts() {
            if !kind.operations().contains(&operation.as_str()) {
                let known = kind.operations().join(", ");
                self.refuse("timeouts", format!("there is no timeout {operation}; use {known}"));
            } else if let Err(problem) = parse_duration(duration) {
                self.refuse("timeouts", format!("{duration:?} {problem}"));
            }
        }
        self.habits_of_type(Some(kind), schema);
        let resource = provider.types(Kind::Resource).get(name);
        if kind == Kind::List && resource.and_then(Schema::identity).is_none() {
            let message = "a list needs a resource of the same name with an identity; declare one, \
                and set identity = true on the attributes that identify it";
            self.refuse("", message);
        }
        let message = "this is the resource's own name; list only those that it had before";
        self.refuse_if(schema.renamed_from.iter().any(|old| old == name), "renamed_from", message);
        let within = Within {
            first_version: kind == Kind::Resource && schema.version == 0,
            first_identity_version: kind == Kind::Resource && schema.identity_version == 0,
            ..Within::default()
        };
        self.block(&schema.block, within);
    }

    fn function(&mut self, name: &str, function: &Function) {
        self.name(name);
        for (index, parameter) in function.parameters.iter().enumerate() {
            let attribute = &parameter.attribute;
            self.path.push(attribute.name.clone());
            let is_last = index + 1 == function.parameters.len();
            let message = "only the last parameter can be variadic; move it there";
            self.refuse_if(parameter.variadic && !is_last, "variadic", message);
            let repeats =
                function.parameters[..index].iter().any(|p| p.attribute.name == attribute.name);
            self.refuse_if(repeats, "", "this name is declared twice; rename one");
            let message = "a parameter's type can't hold a default; apply it in the handler";
            self.refuse_if(attribute.contains(Contains::DEFAULT), "type", message);
            self.validators(attribute);
            self.path.pop();
        }
    }
}
