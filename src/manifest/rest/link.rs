//! Joins a type to the `api` block, and gives its schema what follows from its requests.

use std::sync::Arc;

use super::{api::ApiKeys, layer::Layer, lookup::Layers, type_keys::TypeKeys, variables::Checker};
use crate::{
    backends::rest::{AttributeKeys, Mapping, Request, RestType, Target, attributes_in},
    expression::{Expression, Scope},
    handler::Method,
    manifest::{reader::Reader, source::ManifestError},
    schema::{Attribute, Block, Formula, Hook, IdPart, ImportId, Kind, Schema, Shape},
    spelling::suggest,
    value::{Step, Text, Value},
};

const APPEARS_WITHIN: &str = "30s";

/// The names that lead to an attribute.
type Names = Vec<Text>;

impl Reader {
    /// The type as the back end takes it. `schema` gains the defaults of a REST type.
    pub fn link(
        &mut self,
        (kind, name): (Kind, &str),
        keys: TypeKeys,
        schema: &mut Schema,
        (api, settings): (&ApiKeys, &Block),
    ) -> RestType {
        let block = schema.block.clone();
        let mut checker = Checker::new(settings, &block);
        checker.attributes(&keys.attributes);
        let (mut operations, mut in_url) = (Vec::new(), None);
        let (mut search, mut confirm) = (None, None);
        for (method, blocks) in &keys.operations {
            let mut requests = Vec::new();
            for layers in Layers::of(*method, blocks, &keys, api) {
                let request = layers.request().unwrap_or_else(|problem| {
                    self.refuse_once(problem);
                    None
                });
                let Some(request) = request else { continue };
                // The first request of all is the one that makes or finds the object.
                in_url.get_or_insert_with(|| attributes_in(url_expressions(&request)));
                if layers.is_sent() && !is_handed_over(schema, *method) {
                    checker.request(*method, &layers, &request);
                    if *method == Method::Create && keys.unique.is_some() {
                        search.get_or_insert_with(|| layers.search(&request, api));
                    }
                    confirm = layers.confirm().or(confirm);
                    requests.push(request);
                }
            }
            operations.push((*method, requests));
        }
        let path = keys.layer.path.clone().filter(|_| kind == Kind::Resource);
        checker.of_object(path.iter().flat_map(|path| path.expressions()));
        for mut fault in checker.faults {
            if fault.location.offset < keys.layer.location.offset {
                fault.message = format!("for {name}, {}", fault.message);
            }
            self.refuse_once(fault.into());
        }

        let mut declared = RestType::plain(schema.clone(), api.casing);
        (declared.operations, declared.adopt, declared.path) = (operations, keys.adopt, path);
        let in_url = in_url.unwrap_or_default();
        let mut rules = Rules { replaced: &[], stable: &[], updatable: &keys.updatable };
        if kind == Kind::Resource {
            self.check_resource(&keys, &declared);
            declared.address = address(&declared);
            declared.ids = ids(&declared);
            declared.unique = keys.unique.clone().map(|(_, names)| names).unwrap_or_default();
            let searched = declared.searched_list().filter(|_| !declared.unique.is_empty());
            declared.search = searched.or(search);
            declared.confirms_delete = confirms_delete(&declared, confirm);
            (rules.replaced, rules.stable) = (&in_url, &declared.address);
            give_defaults(schema, &keys, &declared);
        }
        schema.block = Arc::new(rules.block(&block, &keys.attributes, &[]));
        let whole = in_url.iter().filter_map(|names| <&[Text; 1]>::try_from(&names[..]).ok());
        let in_url = whole.map(|[name]| name.clone()).collect();
        let mapping = Mapping { casing: api.casing, keys: keys.attributes, in_url };
        RestType { schema: schema.clone(), mapping, ..declared }
    }

    /// A key that many requests inherit would repeat its fault for each.
    fn refuse_once(&mut self, problem: ManifestError) {
        if !self.problems.iter().any(|earlier| earlier.at == problem.at) {
            self.problems.push(problem);
        }
    }

    fn check_resource(&mut self, keys: &TypeKeys, declared: &RestType) {
        let (schema, at) = (&declared.schema, keys.layer.location.offset);
        for (method, blocks) in &keys.operations {
            for block in blocks.iter().filter(|_| is_handed_over(schema, *method)) {
                let message = format!("hooks gives {} to the handler; remove one", method.name());
                self.refuse(block.location.offset, message);
            }
            let is_first = |block: &&Layer| block.get("when").is_some();
            let later =
                blocks.iter().skip_while(is_first).skip(1).filter(|_| *method == Method::Read);
            for gone in later.filter_map(|block| block.get("gone")) {
                let message = "only a read's first request can say gone; remove it";
                self.refuse(gone.location().offset, message);
            }
        }
        let onlys = keys
            .operations
            .iter()
            .flat_map(|operation| &operation.1)
            .map(|block| ("only", &block.only));
        for (key, names) in onlys.chain([("unique", &keys.unique)]) {
            let Some((at, names)) = names else { continue };
            if key == "unique" && (names.is_empty() || keys.adopt || schema.has(Hook::Create)) {
                let message =
                    "unique names the attributes that a create by request looks for first";
                self.refuse(
                    *at,
                    format!("{message}; name one, with no adopt or hook create, or remove it"),
                );
            }
            let settable = || {
                schema.block.attributes().iter().filter(|own| own.is_settable() && !own.internal)
            };
            for name in names.iter().filter(|name| !settable().any(|own| own.name == **name)) {
                let hint = suggest(name, settable().map(|own| own.name.as_str()));
                self.refuse(*at, format!("{key}: users can set no attribute {name}; {hint}"));
            }
        }
        self.refuse_mutating_the_list(declared);
        let is_late = keys.attributes.inner.values().any(|keys| keys.after_create);
        if is_late && !schema.has(Hook::Create) && declared.requests(Method::Update).is_empty() {
            let message =
                "after_create needs an update that is a request; declare one, or remove it";
            self.refuse(at, message);
        }
    }

    /// Where `path` is a list's, a request that takes it by default reaches every object.
    fn refuse_mutating_the_list(&mut self, declared: &RestType) {
        let Some(read) = declared.requests(Method::Read).first() else { return };
        let Some(matching) = &read.matching else { return };
        let (Target::Path(list), Some(path)) = (&read.target, &declared.path) else { return };
        let in_path = attributes_in(list.expressions());
        let mut naming = attributes_in([matching]);
        naming.retain(|names| !in_path.contains(names));
        let mut attributes = declared.schema.block.attributes().iter();
        let can_change = attributes.any(|own| {
            own.is_settable()
                && !own.replace
                && !own.internal
                && !in_path.contains(&vec![own.name.clone()])
        });
        for method in [Method::Update, Method::Delete] {
            for request in declared.requests(method).iter().filter(|request| !request.has_own_path)
            {
                let is_named =
                    attributes_in(request.inputs()).iter().any(|names| naming.contains(names));
                if list.is_written_as(path) && !is_named && (can_change || method == Method::Delete)
                {
                    let name = method.name();
                    let message = format!(
                        "this {name} would go to the list that match searches, and so reach every \
                         object; give the {name} block a path or a query that names one, or method = null"
                    );
                    self.refuse(request.location.offset, message);
                }
            }
        }
    }
}

fn is_handed_over(schema: &Schema, method: Method) -> bool {
    method.hook().is_some_and(|hook| schema.has(hook))
}

fn url_expressions(request: &Request) -> impl Iterator<Item = &Expression> {
    request.path_expressions().chain(&request.query)
}

/// The attributes that `path` and the first request of a read need.
fn address(declared: &RestType) -> Vec<Names> {
    let path = declared.path.iter().flat_map(|path| path.expressions());
    let read = declared.requests(Method::Read).first().into_iter();
    attributes_in(path.chain(read.flat_map(|read| url_expressions(read).chain(&read.matching))))
}

/// The computed attributes that tell one object from another.
fn ids(declared: &RestType) -> Vec<Names> {
    let block = &declared.schema.block;
    let is_computed = |names: &&Names| {
        let followed = block.follow(&names.iter().cloned().map(Step::Attribute).collect());
        followed.iter().any(|(_, attribute, _)| !attribute.is_settable())
    };
    let mut ids: Vec<Names> = declared.address.iter().filter(is_computed).cloned().collect();
    for attribute in block.attributes() {
        let names = vec![attribute.name.clone()];
        let is_fixed = attribute.stable && attribute.options().stable_unless.is_empty();
        let is_id = (attribute.name == "id" || attribute.identity) && !attribute.is_settable();
        if is_id && is_fixed && !ids.contains(&names) {
            ids.push(names);
        }
    }
    ids
}

/// Whether a deleted object stops being read. `confirm` is that key.
fn confirms_delete(declared: &RestType, confirm: Option<bool>) -> bool {
    let requests = declared.requests(Method::Delete);
    let deletes = requests.iter().any(|request| request.method == http::Method::DELETE);
    // Such a wait reads until the object is gone, or until it is as `until` says.
    let is_waited_for = requests.last().and_then(|request| request.wait.as_ref());
    let is_waited_for =
        is_waited_for.is_some_and(|wait| wait.poll.is_none() && wait.until.is_some());
    let by_default = deletes && !declared.adopt && !is_waited_for;
    declared.has_read() && !requests.is_empty() && confirm.unwrap_or(by_default)
}

/// The habits whose defaults differ for a REST resource.
fn give_defaults(schema: &mut Schema, keys: &TypeKeys, declared: &RestType) {
    schema.appears_within.get_or_insert(APPEARS_WITHIN.into());
    if !schema.has(Hook::Read) {
        schema.omits_empty.get_or_insert(true);
    }
    if schema.import_id.is_none() && !schema.has(Hook::Import) {
        schema.import_id = import_id(&schema.block, declared);
    }
    if let Some(path) = keys.layer.get("path").filter(|_| !keys.says_lock).cloned() {
        schema.lock = Some(Formula::new(Some(path.source().into()), move |arguments| {
            let named = ["self", "provider"].into_iter().zip(arguments);
            let scope =
                named.fold(Scope::new(), |scope, (name, &value)| scope.with(name, value.clone()));
            Ok(path.evaluate(&scope).map_or(Value::Null, |evaluated| evaluated.value))
        }));
    }
}

/// The attributes of `path`, joined by slashes. Where that path is a list's, those of `match` follow.
fn import_id(block: &Block, declared: &RestType) -> Option<ImportId> {
    let read = declared.requests(Method::Read).first().filter(|read| !read.has_own_path);
    let matching = read.and_then(|read| read.matching.as_ref());
    let mut parts = Vec::new();
    for names in attributes_in(declared.path.as_ref()?.expressions().chain(matching)) {
        let followed = block.follow(&names.iter().cloned().map(Step::Attribute).collect());
        let attribute = followed.last().filter(|_| followed.len() == names.len())?.1;
        let is_text = matches!(attribute.shape, Shape::String | Shape::Number(_) | Shape::Bool);
        if !is_text || attribute.is_secret() {
            return None;
        }
        parts.extend((!parts.is_empty()).then(|| IdPart::Literal("/".into())));
        parts.push(IdPart::Attribute(names));
    }
    (!parts.is_empty()).then_some(ImportId::Form(parts))
}

/// What the requests imply for attributes.
struct Rules<'a> {
    replaced: &'a [Names],
    stable: &'a [Names],
    updatable: &'a [Names],
}

impl Rules<'_> {
    fn block(&self, block: &Block, keys: &AttributeKeys, outer: &[Text]) -> Block {
        block.map_attributes(|attribute| {
            let names = [outer, std::slice::from_ref(&attribute.name)].concat();
            self.attribute(attribute, keys.of(&attribute.name), &names);
        })
    }

    fn attribute(&self, attribute: &mut Attribute, keys: &AttributeKeys, names: &Names) {
        let is_stored = attribute.is_settable() && !attribute.write_only;
        let is_updatable =
            self.updatable.contains(names) || attribute.options().replace_if.is_some();
        attribute.replace |= is_stored && !is_updatable && self.replaced.contains(names);
        attribute.stable |= attribute.is_handler_computed() && self.stable.contains(names);
        if keys.field == Some(None) && keys.from.is_none() && is_stored {
            attribute.options_mut().unreadable = true;
        }
        // The back end parses it. To the pipeline it stays a string.
        if keys.is_parsed {
            attribute.options_mut().handler_type = None;
        }
        let mut named = self.replaced.iter().chain(self.stable);
        let has_rules_inside = !keys.inner.is_empty()
            || named.any(|inner| inner.len() > names.len() && inner.starts_with(names));
        if let (true, Some(nesting), Some(inner)) =
            (has_rules_inside, attribute.shape.nesting(), attribute.shape.block())
        {
            attribute.shape = Shape::nested(nesting, self.block(inner, keys, names));
        }
    }
}
