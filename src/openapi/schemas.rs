//! The JSON Schemas of a document, with `$ref`, `allOf`, unions and subtypes worked out.
//!
//! Each is resolved once and only when it is asked for, so recursion and sharing cost nothing.

use std::{cell::RefCell, collections::HashMap, ptr, rc::Rc};

use anyhow::{Result, ensure};

use super::{
    document::Node,
    resolved::{JsonSchema, ResolvedSchema},
};
use crate::value::tree::Tree;

/// How deep `allOf`, `oneOf` and `anyOf` may lie inside one another.
const DEEPEST: usize = 64;
/// How many levels of subtypes a schema gains.
const DEEPEST_SUBTYPES: usize = 3;

pub struct Schemas<'d> {
    /// The schemas that have names.
    named: Node<'d>,
    /// Those of them that extend each schema by `allOf`.
    heirs: HashMap<*const Tree, Vec<Node<'d>>>,
    known: RefCell<HashMap<*const Tree, Rc<ResolvedSchema<'d>>>>,
}

impl<'d> Schemas<'d> {
    pub fn new(root: Node<'d>) -> Schemas<'d> {
        let named = Some(root.get("definitions")).filter(|named| named.exists());
        let named = named.unwrap_or(root.get("components").get("schemas"));
        let mut heirs: HashMap<_, Vec<_>> = HashMap::new();
        for (_, heir) in named.members() {
            for base in heir.get("allOf").items().filter_map(|part| part.follow().ok()) {
                heirs.entry(ptr::from_ref(base.tree)).or_default().push(heir);
            }
        }
        Schemas { named, heirs, known: RefCell::default() }
    }

    pub fn of(&self, schema: &JsonSchema<'d>) -> Result<Rc<ResolvedSchema<'d>>> {
        self.with_subtypes(self.within(schema, &mut Vec::new())?, DEEPEST_SUBTYPES)
    }

    pub fn of_node(&self, node: Node<'d>) -> Result<Rc<ResolvedSchema<'d>>> {
        self.of(&JsonSchema::Written(node))
    }

    /// The schema of the elements of `schema`. It is unstated if there are none.
    pub fn element(&self, schema: &ResolvedSchema<'d>) -> Result<Rc<ResolvedSchema<'d>>> {
        schema.element.as_ref().map_or(Ok(Rc::default()), |element| self.of(element))
    }

    pub fn property(
        &self,
        schema: &ResolvedSchema<'d>,
        name: &str,
    ) -> Result<Option<Rc<ResolvedSchema<'d>>>> {
        schema.properties.get(name).map(|property| self.of(property)).transpose()
    }

    /// `base` as the union of its subtypes, if it has any.
    fn with_subtypes(
        &self,
        base: Rc<ResolvedSchema<'d>>,
        levels: usize,
    ) -> Result<Rc<ResolvedSchema<'d>>> {
        if base.subtypes.is_empty() || levels == 0 {
            return Ok(base);
        }
        if let Some(whole) = base.with_subtypes.get() {
            return Ok(whole.clone());
        }
        let resolve =
            |node: &Node<'d>| self.with_subtypes(self.written(*node, &mut Vec::new())?, levels - 1);
        let mut variants: Vec<_> = base.subtypes.iter().map(resolve).collect::<Result<_>>()?;
        variants.push(base.clone());
        let mut whole =
            ResolvedSchema::all(&[base.clone(), ResolvedSchema::union(&variants).into()]);
        whole.subtypes = Rc::default();
        Ok(base.with_subtypes.get_or_init(|| whole.into()).clone())
    }

    /// The schemas that the discriminator of `node` chooses among, unless a union lists them.
    fn subtypes(&self, node: Node<'d>) -> Rc<[Node<'d>]> {
        let has = |key| node.get(key).exists();
        if !has("discriminator") || has("oneOf") || has("anyOf") {
            return Rc::default();
        }
        let mapped = node.get("discriminator").get("mapping").members();
        let mapped = mapped.filter_map(|(_, target)| match self.named.get(target.text()) {
            named if named.exists() => Some(named),
            _ => node.target(target.text()).ok(),
        });
        let heirs = self.heirs.get(&ptr::from_ref(node.tree)).into_iter().flatten().copied();
        let mut subtypes: Vec<Node> = mapped.collect();
        if subtypes.is_empty() {
            subtypes.extend(heirs);
        }
        subtypes.retain(|subtype| !ptr::eq(subtype.tree, node.tree));
        subtypes.into()
    }

    /// `open` has the schemas that wait for this one.
    fn within(
        &self,
        schema: &JsonSchema<'d>,
        open: &mut Vec<*const Tree>,
    ) -> Result<Rc<ResolvedSchema<'d>>> {
        ensure!(open.len() < DEEPEST, "allOf and unions nest past the limit of {DEEPEST} levels");
        let combination = match schema {
            JsonSchema::Written(node) => return self.written(*node, open),
            JsonSchema::Combined(combination) => combination,
        };
        if let Some(resolved) = combination.resolved.get() {
            return Ok(resolved.clone());
        }
        open.push(ptr::null());
        let parts = combination.parts.iter().map(|part| self.within(part, open));
        let parts: Vec<_> = parts.collect::<Result<_>>()?;
        open.pop();
        let combine =
            if combination.is_union { ResolvedSchema::union } else { ResolvedSchema::all };
        Ok(combination.resolved.get_or_init(|| combine(&parts).into()).clone())
    }

    fn written(
        &self,
        node: Node<'d>,
        open: &mut Vec<*const Tree>,
    ) -> Result<Rc<ResolvedSchema<'d>>> {
        let place = ptr::from_ref(node.tree);
        if let Some(resolved) = self.known.borrow().get(&place) {
            return Ok(resolved.clone());
        }
        let mut own = ResolvedSchema::of(node);
        // A base may be a union of the very schemas that extend it.
        if open.contains(&place) {
            return Ok(own.into());
        }
        own.subtypes = self.subtypes(node);
        open.push(place);
        let mut read = |node: Node<'d>| self.within(&JsonSchema::Written(node), open);
        let mut parts = vec![Rc::new(own)];
        if node.get("$ref").exists() {
            // This refuses a circle. One step is taken, since each may have keywords beside it.
            node.follow()?;
            parts.push(read(node.target(node.get("$ref").text())?)?);
        }
        for part in node.get("allOf").items() {
            parts.push(read(part)?);
        }
        for union in ["oneOf", "anyOf"].map(|key| node.get(key)).into_iter().filter(|u| u.exists())
        {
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
        self.known.borrow_mut().insert(place, resolved.clone());
        Ok(resolved)
    }
}

/// The properties that are discriminators in all but name: variants list different values for them.
fn tags<'d>(variants: &[Rc<ResolvedSchema<'d>>]) -> Vec<&'d str> {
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
