//! The JSON Schemas of a document, with `$ref`, `allOf`, unions and subtypes worked out.
//!
//! Each is resolved once and only when it is asked for, so recursion and sharing cost nothing.

use std::{
    cell::{OnceCell, RefCell},
    collections::HashMap,
    ptr,
    rc::Rc,
};

use anyhow::{Result, ensure};

use super::{
    document::Node,
    resolved::{JsonSchema, ResolvedSchema, SchemaRef},
};
use crate::value::tree::Tree;

/// How deep `allOf`, `oneOf` and `anyOf` may lie inside one another.
const DEEPEST: usize = 64;
/// How many levels of subtypes a schema gains.
const DEEPEST_SUBTYPES: usize = 3;

/// What has been worked out about a document's schemas so far.
#[derive(Default)]
pub struct Schemas<'d> {
    /// The named schemas that extend each schema by `allOf`.
    heirs: OnceCell<HashMap<*const Tree, Vec<Node<'d>>>>,
    known: RefCell<HashMap<*const Tree, SchemaRef<'d>>>,
}

impl<'d> Node<'d> {
    /// The schema that is written here.
    pub fn schema(self) -> Result<SchemaRef<'d>> {
        JsonSchema::Written(self).resolve()
    }
}

impl<'d> JsonSchema<'d> {
    pub fn resolve(&self) -> Result<SchemaRef<'d>> {
        with_subtypes(within(self, &mut Vec::new())?, DEEPEST_SUBTYPES)
    }
}

impl<'d> ResolvedSchema<'d> {
    /// The schema of its elements. It is unstated if there are none.
    pub fn element(&self) -> Result<SchemaRef<'d>> {
        self.element.as_ref().map_or(Ok(Rc::default()), JsonSchema::resolve)
    }

    pub fn property(&self, name: &str) -> Result<Option<SchemaRef<'d>>> {
        self.properties.get(name).map(JsonSchema::resolve).transpose()
    }
}

/// `base` as the union of its subtypes, if it has any.
fn with_subtypes(base: SchemaRef<'_>, levels: usize) -> Result<SchemaRef<'_>> {
    if base.subtypes.is_empty() || levels == 0 {
        return Ok(base);
    }
    if let Some(whole) = base.with_subtypes.get() {
        return Ok(whole.clone());
    }
    let resolve = |node| with_subtypes(written(node, &mut Vec::new())?, levels - 1);
    let mut variants: Vec<_> = base.subtypes.iter().copied().map(resolve).collect::<Result<_>>()?;
    variants.push(base.clone());
    let mut whole = ResolvedSchema::all(&[base.clone(), ResolvedSchema::union(&variants).into()]);
    whole.subtypes = Rc::default();
    Ok(base.with_subtypes.get_or_init(|| whole.into()).clone())
}

/// The schemas that the discriminator of `node` chooses among, unless a union lists them.
fn subtypes(node: Node<'_>) -> Rc<[Node<'_>]> {
    let has = |key| node.get(key).exists();
    if !has("discriminator") || has("oneOf") || has("anyOf") {
        return Rc::default();
    }
    let named = node.root().get("definitions").or(node.root().get("components").get("schemas"));
    let mapped = node.get("discriminator").get("mapping").members();
    let mapped = mapped.filter_map(|(_, target)| match named.get(target.text()) {
        named if named.exists() => Some(named),
        _ => node.target(target.text()).ok(),
    });
    let mut subtypes: Vec<Node> = mapped.collect();
    if subtypes.is_empty() {
        let heirs = node.schemas.heirs.get_or_init(|| heirs_among(named));
        subtypes.extend(heirs.get(&ptr::from_ref(node.tree)).into_iter().flatten());
    }
    subtypes.retain(|subtype| !ptr::eq(subtype.tree, node.tree));
    subtypes.into()
}

fn heirs_among(named: Node<'_>) -> HashMap<*const Tree, Vec<Node<'_>>> {
    let mut heirs: HashMap<_, Vec<_>> = HashMap::new();
    for (_, heir) in named.members() {
        for base in heir.get("allOf").items().filter_map(|part| part.follow().ok()) {
            heirs.entry(ptr::from_ref(base.tree)).or_default().push(heir);
        }
    }
    heirs
}

/// `open` has the schemas that wait for this one.
fn within<'d>(schema: &JsonSchema<'d>, open: &mut Vec<*const Tree>) -> Result<SchemaRef<'d>> {
    ensure!(open.len() < DEEPEST, "allOf and unions nest past the limit of {DEEPEST} levels");
    let combination = match schema {
        JsonSchema::Written(node) => return written(*node, open),
        JsonSchema::Combined(combination) => combination,
    };
    if let Some(resolved) = combination.resolved.get() {
        return Ok(resolved.clone());
    }
    open.push(ptr::null());
    let parts = combination.parts.iter().map(|part| within(part, open));
    let parts: Vec<_> = parts.collect::<Result<_>>()?;
    open.pop();
    let combine = if combination.is_union { ResolvedSchema::union } else { ResolvedSchema::all };
    Ok(combination.resolved.get_or_init(|| combine(&parts).into()).clone())
}

fn written<'d>(node: Node<'d>, open: &mut Vec<*const Tree>) -> Result<SchemaRef<'d>> {
    let place = ptr::from_ref(node.tree);
    if let Some(resolved) = node.schemas.known.borrow().get(&place) {
        return Ok(resolved.clone());
    }
    let mut own = ResolvedSchema::of(node);
    // A base may be a union of the very schemas that extend it.
    if open.contains(&place) {
        return Ok(own.into());
    }
    own.subtypes = subtypes(node);
    open.push(place);
    let mut read = |node: Node<'d>| within(&JsonSchema::Written(node), open);
    let mut parts = vec![Rc::new(own)];
    if node.get("$ref").exists() {
        // This refuses a circle. One step is taken, since each may have keywords beside it.
        node.follow()?;
        parts.push(read(node.target(node.get("$ref").text())?)?);
    }
    for part in node.get("allOf").items() {
        parts.push(read(part)?);
    }
    for union in ["oneOf", "anyOf"].map(|key| node.get(key)).into_iter().filter(|u| u.exists()) {
        let variants: Vec<_> = union.items().map(&mut read).collect::<Result<_>>()?;
        let mut union = ResolvedSchema::union(&variants);
        union.selectors.extend(tags(&variants));
        parts.push(union.into());
    }
    open.pop();
    let mut resolved = match &parts[..] {
        [only] => only.clone(),
        [_, only] if node.members().count() == 1 => only.clone(),
        _ => ResolvedSchema::all(&parts).into(),
    };
    // A subtype inherits its base's members, and not its siblings.
    if resolved.subtypes.iter().any(|subtype| ptr::eq(subtype.tree, place)) {
        let own = Rc::make_mut(&mut resolved);
        (own.subtypes, own.with_subtypes) = Default::default();
    }
    node.schemas.known.borrow_mut().insert(place, resolved.clone());
    Ok(resolved)
}

/// The properties that are discriminators in all but name: variants list different values for them.
fn tags<'d>(variants: &[SchemaRef<'d>]) -> Vec<&'d str> {
    let choices = |variant: &ResolvedSchema<'d>, name: &str| {
        let JsonSchema::Written(node) = variant.properties.get(name)? else { return None };
        let node = node.follow().ok()?;
        ["enum", "const"].map(|key| node.get(key)).into_iter().find(|n| n.exists()).map(|n| n.tree)
    };
    let [first, others @ ..] = variants else { return Vec::new() };
    let is_tag = |name: &&str| {
        let mut theirs = others.iter().filter_map(|other| choices(other, name));
        choices(first, name).is_some_and(|own| theirs.any(|other| other != own))
    };
    first.properties.keys().copied().filter(is_tag).collect()
}
