//! Which attributes of a REST resource name another object, going by paths and names.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    backends::rest::{Body, PathTemplate, RestType, Target},
    expression::TemplatePart,
    handler::Method,
    schema::{Attribute, CustomType, Kind, Shape},
    value::Text,
};

/// An attribute of such a name means a user.
pub const WORDS_FOR_A_USER: [&str; 7] =
    ["username", "login", "collaborator", "member", "assignee", "reviewer", "owner"];
const ID_ENDINGS: [&str; 5] = ["id", "uuid", "uid", "index", "number"];
const NAME_ENDINGS: [&str; 3] = ["name", "slug", "key"];

/// An attribute of another resource type. The names of a nested one are joined by dots.
pub type Referent = (Text, Text);

/// The REST resources of one provider.
pub struct References {
    /// By their full names.
    pub types: BTreeMap<Text, RestType>,
}

#[derive(PartialEq)]
enum Segment {
    Fixed(String),
    /// The attribute that fills it.
    Parameter(Vec<Text>),
}

fn segments(path: &PathTemplate) -> Vec<Segment> {
    let of_part = |part: &TemplatePart| match part {
        TemplatePart::Literal(text) => {
            let words = text.split('/').filter(|word| !word.is_empty());
            words.map(|word| Segment::Fixed(word.into())).collect()
        }
        TemplatePart::Interpolated(expression) => match expression.as_reference() {
            Some(read) if read.variable != "provider" => vec![Segment::Parameter(read.path)],
            _ => vec![Segment::Fixed(expression.source().into())],
        },
    };
    path.0.iter().flat_map(of_part).collect()
}

fn own_path(declared: &RestType) -> Vec<Segment> {
    declared.path.as_ref().map(segments).unwrap_or_default()
}

fn is_alike(one: &Segment, other: &Segment) -> bool {
    one == other || matches!((one, other), (Segment::Parameter(_), Segment::Parameter(_)))
}

/// Whether its create sends nothing but its path, as one that joins two objects does.
fn is_link(declared: &RestType) -> bool {
    let Some(create) = declared.requests(Method::Create).first() else { return false };
    let mut attributes = declared.schema.block.attributes().iter();
    matches!(&create.body, Body::Computed(body) if body.is_null())
        || attributes.all(|own| own.internal || declared.mapping.in_url.contains(&own.name))
}

/// Whether `name` is that of an ID, or of a list of them.
pub fn names_an_id(name: &str) -> bool {
    let last = name.rsplit('_').next().unwrap_or_default();
    ID_ENDINGS[..3].contains(&last.trim_end_matches('s'))
}

impl References {
    /// Keeps the resources among `types`.
    pub fn new(types: &BTreeMap<(Kind, Text), RestType>) -> References {
        let resources = types.iter().filter(|((kind, _), _)| *kind == Kind::Resource);
        References {
            types: resources.map(|((_, name), own)| (name.clone(), own.clone())).collect(),
        }
    }

    /// What the attribute that `names` lead to in the type `owner` may refer to, the likeliest
    /// first. No referent needs an `owner` itself.
    pub fn of(&self, owner: &Text, names: &[Text], attribute: &Attribute) -> Vec<Referent> {
        let mut found = self.guess(owner, names, attribute);
        found.retain(|(other, _)| other != owner && !self.ancestors(other).contains(owner));
        found
    }

    /// The types that an object of `name` needs, and those that they need.
    fn ancestors(&self, name: &Text) -> BTreeSet<Text> {
        let (mut found, mut due) = (BTreeSet::new(), vec![name.clone()]);
        while let Some((name, declared)) = due.pop().and_then(|due| self.types.get_key_value(&due))
        {
            for own in declared.schema.block.attributes().iter().filter(|own| own.is_required()) {
                let parents = self.guess(name, std::slice::from_ref(&own.name), own).into_iter();
                due.extend(parents.map(|parent| parent.0).filter(|p| found.insert(p.clone())));
            }
        }
        found
    }

    fn guess(&self, owner: &Text, names: &[Text], attribute: &Attribute) -> Vec<Referent> {
        let Some(declared) = self.types.get(owner) else { return Vec::new() };
        let is_scalar = matches!(attribute.shape.innermost(), Shape::String | Shape::Number(_));
        if !is_scalar
            || matches!(attribute.shape, Shape::Map(_))
            || attribute.custom_type() == Some(CustomType::Json)
            || !attribute.options().validators.one_of.is_empty()
        {
            return Vec::new();
        }
        let (own, parameter) = (own_path(declared), Segment::Parameter(names.to_vec()));
        let is_own_name = own.last() == Some(&parameter) && !is_link(declared);
        let create = declared.requests(Method::Create).first().map(|create| &create.target);
        let create =
            if let Some(Target::Path(path)) = create { segments(path) } else { Vec::new() };
        let mut places = [&create, &own].into_iter().filter(|_| !is_own_name);
        let place =
            places.find_map(|path| Some((path, path.iter().position(|s| *s == parameter)?)));
        let Some((path, index)) = place else {
            // These are what an object itself is called, as often as not.
            let is_own = ["username", "login"].contains(&attribute.name.as_str());
            return if is_own {
                Vec::new()
            } else {
                self.by_name(owner, &attribute.name, attribute)
            };
        };
        let before = index.checked_sub(1).and_then(|before| match &path[before] {
            Segment::Fixed(word) => Some(word.trim_end_matches('s').replace('-', "_")),
            Segment::Parameter(_) => None,
        });
        let guesses = [
            self.by_path(owner, path, index, attribute),
            self.by_neighbour(owner, path, attribute),
            self.by_name(owner, &attribute.name, attribute),
            before.map(|word| self.by_name(owner, &word, attribute)).unwrap_or_default(),
        ];
        guesses.into_iter().find(|guess| !guess.is_empty()).unwrap_or_default()
    }

    /// The type whose own path is the longest part of `path` around the parameter at `index`.
    fn by_path(
        &self,
        owner: &Text,
        path: &[Segment],
        index: usize,
        attribute: &Attribute,
    ) -> Vec<Referent> {
        let mut found = Vec::new();
        for (name, other) in self.others(owner) {
            let theirs = own_path(other);
            for start in (0..=index).filter(|start| index < start + theirs.len()) {
                let Some(ours) = path.get(start..start + theirs.len()) else { continue };
                if let Segment::Parameter(names) = &theirs[index - start]
                    && matches!(theirs.last(), Some(Segment::Parameter(_)))
                    && ours.iter().zip(&theirs).all(|(ours, theirs)| is_alike(ours, theirs))
                {
                    found.push(((start == 0, theirs.len()), name, other, names.clone()));
                }
            }
        }
        let Some((_, name, other, names)) = found.into_iter().max_by_key(|found| found.0) else {
            return Vec::new();
        };
        let theirs = other.schema.block.attribute(&names[0]);
        let is_number = |own: &Attribute| matches!(own.shape, Shape::Number(_));
        match theirs.is_some_and(is_number)
            && !is_number(attribute)
            && !names_an_id(&attribute.name)
        {
            true => handles(name, other, "name", attribute),
            false => vec![(name.clone(), names.join(".").into())],
        }
    }

    /// The part of an address that another parameter's object has too, as a repository has its owner.
    fn by_neighbour(&self, owner: &Text, path: &[Segment], attribute: &Attribute) -> Vec<Referent> {
        let block = &self.types[owner].schema.block;
        let neighbours = path.iter().filter_map(|segment| match segment {
            Segment::Parameter(names) if names[0] != attribute.name => block.attribute(&names[0]),
            _ => None,
        });
        let mut theirs = neighbours.flat_map(|other| self.by_name(owner, &other.name, other));
        let sharer = theirs.find(|(other, _)| {
            let address = &self.types[other].address;
            address.len() > 1
                && address[..address.len() - 1].contains(&vec![attribute.name.clone()])
        });
        Vec::from_iter(sharer.map(|(other, _)| (other, attribute.name.clone())))
    }

    /// The type that `name` is called after, as `pool_id` and `allowed_teams` are.
    fn by_name(&self, owner: &Text, name: &str, attribute: &Attribute) -> Vec<Referent> {
        let is_list = attribute.shape.element().is_some();
        let name = if is_list { name.strip_suffix('s').unwrap_or(name) } else { name };
        let is_ending = |word: &str| ID_ENDINGS.contains(&word) || NAME_ENDINGS.contains(&word);
        let split = name.rsplit_once('_').filter(|(_, ending)| is_ending(ending));
        let (subject, ending) = split.unwrap_or((name, ""));
        // Plain text is too often called like a type by chance.
        let is_loose = ID_ENDINGS.contains(&ending)
            || is_list
            || matches!(attribute.shape, Shape::Number(_))
                && ending.is_empty()
                && !name.contains('_');
        let tails = std::iter::successors(Some(subject), |tail| Some(tail.split_once('_')?.1));
        let own = own_path(&self.types[owner]);
        for tail in tails.take(if is_loose { usize::MAX } else { 1 }) {
            let word = if WORDS_FOR_A_USER.contains(&tail) { "user" } else { tail };
            let rank = |(name, other): &(&Text, &RestType)| {
                let short = name.split_once('_').map_or(name.as_str(), |(_, short)| short);
                let is_exact = short.replace('_', "") == word.replace('_', "");
                let theirs = own_path(other);
                let shared = own.iter().zip(&theirs).take_while(|(a, b)| is_alike(a, b)).count();
                (is_exact || is_loose && short.ends_with(&format!("_{word}"))).then_some((
                    is_exact,
                    shared,
                    std::cmp::Reverse(theirs.len()),
                ))
            };
            let ranked = self.others(owner).filter_map(|other| Some((rank(&other)?, other)));
            if let Some((_, (name, other))) = ranked.max_by_key(|ranked| ranked.0) {
                return handles(name, other, ending, attribute);
            }
        }
        Vec::new()
    }

    fn others(&self, owner: &Text) -> impl Iterator<Item = (&Text, &RestType)> {
        self.types.iter().filter(move |(name, other)| *name != owner && !is_link(other))
    }
}

/// The attributes by which `attribute`, whose name has `ending`, may name an object of `other`.
fn handles(name: &Text, other: &RestType, ending: &str, attribute: &Attribute) -> Vec<Referent> {
    let last = match own_path(other).pop() {
        Some(Segment::Parameter(names)) => names.join("."),
        _ => String::new(),
    };
    let wants_number = matches!(attribute.shape.innermost(), Shape::Number(_));
    let wanted: &[&str] = match ending {
        _ if ID_ENDINGS.contains(&ending) => &[ending, "id", &last],
        _ if wants_number => &["id", &last],
        "" => &[&last, "name"],
        _ => &[ending, &last],
    };
    let suits = |handle: &&&str| {
        let first = other.schema.block.attribute(handle.split('.').next().unwrap_or_default());
        first.is_some_and(|theirs| {
            let is_number = matches!(theirs.shape, Shape::Number(_));
            !theirs.is_secret() && (is_number == wants_number || is_number && !ending.is_empty())
        })
    };
    let mut found: Vec<Referent> =
        wanted.iter().filter(suits).map(|handle| (name.clone(), (*handle).into())).collect();
    found.dedup();
    found.truncate(if ending.is_empty() { 2 } else { 1 });
    found
}
