//! The keys of an attribute, and the [`Options`] that hold the rarer ones.

use super::{Arguments, Key, Places, Slot, computing, field, said};
use crate::{
    coerce::{Constraint, Width},
    schema::{Attribute, Contains, CustomType, Formula, Globs, Shape, Validators},
    value::{
        Text, Value,
        hcl::literal,
        markdown::{code, code_list, prose},
    },
};

/// What few attributes have. It is kept apart so that a large schema stays small.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The value when users give none.
    pub default: Option<Value>,
    /// Computes that value from the provider's settings.
    pub default_from: Option<Formula>,
    /// The remote fills it when it is unset, and is told when users remove it.
    pub server_default: bool,
    /// In a provider's settings: the variable to read when the attribute is null.
    pub env: Option<String>,
    /// The names that identify an element of a list or set.
    pub key: Vec<Text>,
    /// A looser equality.
    pub custom_type: Option<CustomType>,
    /// Gives the normal form of a leaf. Leaves with one normal form mean the same.
    pub normalize: Option<Formula>,
    /// The remote never gives its value back, so no answer changes a value that it has.
    pub unreadable: bool,
    /// The same of only the members whose dotted paths match.
    pub unreadable_members: Option<Globs>,
    /// What the remote adds to it, which is dropped from answers.
    pub ignore_added: Option<Added>,
    /// `ignore_added` was declared further out, and [`Block::new`] handed it down.
    pub inherits_ignore_added: bool,
    /// The attributes of the same object whose change makes its stable value unknown.
    pub stable_unless: Vec<Text>,
    /// Says of the old value and the new one whether the change replaces the object.
    pub replace_if: Option<Formula>,
    /// The primitive type that the handler has, where users have another.
    pub handler_type: Option<Constraint>,
    /// What a configured value must satisfy.
    pub validators: Validators,
    /// The fewest blocks.
    pub min_items: u64,
    /// The most blocks, or 0 for no limit.
    pub max_items: u64,
    /// The names that it had in earlier releases.
    pub renamed_from: Vec<Text>,
    /// The message for those who still set it.
    pub deprecated: Option<String>,
}

/// The keys, members and elements that a remote adds of its own.
#[derive(Clone, Debug)]
pub enum Added {
    /// Whatever the plan or the prior state lacks.
    Anything,
    /// Of that, only what has one of these names.
    Named(Globs),
}

impl Options {
    /// What walks are to find it by.
    pub(in crate::schema) fn contents(&self) -> Contains {
        let own = [
            (self.default.is_some(), Contains::DEFAULT),
            (self.default_from.is_some(), Contains::PROVIDER_DEFAULT),
            (self.server_default, Contains::SERVER_DEFAULT),
            (self.custom_type.is_some(), Contains::SEMANTIC_EQUALITY),
            (self.normalize.is_some(), Contains::SEMANTIC_EQUALITY | Contains::NORMALIZE),
            (self.unreadable || self.unreadable_members.is_some(), Contains::UNREADABLE),
            (self.ignore_added.is_some(), Contains::IGNORE_ADDED),
            (!self.stable_unless.is_empty(), Contains::STABLE_UNLESS),
            (self.replace_if.is_some(), Contains::REPLACE_IF),
            (!self.renamed_from.is_empty(), Contains::RENAMED),
            (self.handler_type.is_some(), Contains::RETYPED),
        ];
        own.into_iter().filter_map(|(holds, flags)| holds.then_some(flags)).collect()
    }
}

type Row = Key<Attribute>;

const ATTRIBUTE: Places = Places::ATTRIBUTE;
/// A block takes some keys only so that the schema's check can say what to do in their place.
const MEMBER: Places = ATTRIBUTE.union(Places::BLOCK);
const TYPED: Places = ATTRIBUTE.union(Places::PARAMETER);
const ANYWHERE: Places = MEMBER.union(Places::PARAMETER);

/// In the order in which `describe` writes them.
pub static ATTRIBUTE_KEYS: &[Row] = &[
    Row::new(
        "optional",
        ATTRIBUTE,
        Slot::Flag(field!(|own| unless_implied(own, &own.optional), |own| &mut own.optional)),
        |own| {
            said(own.optional && own.is_handler_computed(), "When unset, the provider chooses it.")
        },
    ),
    Row::new(
        "computed",
        MEMBER,
        Slot::Flag(field!(|own| unless_implied(own, &own.computed), |own| &mut own.computed)),
        |_| None,
    ),
    Row::new("stable", ATTRIBUTE, Slot::Flag(field!(stable)), |_| None),
    Row::new("not_null", ATTRIBUTE, Slot::Flag(field!(not_null)), |_| None),
    Row::new("replace", MEMBER, Slot::Flag(field!(replace)), |own| {
        said(own.replace, "**A change forces replacement.**")
    }),
    Row::new("sensitive", ANYWHERE, Slot::Flag(field!(sensitive)), |own| {
        said(own.sensitive, "Sensitive.")
    }),
    Row::new("write_only", MEMBER, Slot::Flag(field!(write_only)), |own| {
        said(own.write_only, "Write-only: it is kept in no plan or state.")
    }),
    Row::new("identity", ATTRIBUTE, Slot::Flag(field!(identity)), |_| None),
    Row::new("null_elements", TYPED, Slot::Flag(field!(null_elements)), |_| None),
    Row::new("default", ATTRIBUTE, Slot::Default(field!(options)), default).habit(),
    Row::new("server_default", ATTRIBUTE, Slot::Flag(field!(options.server_default)), |own| {
        said(own.options().server_default, "Removing it from a configuration resets it.")
    })
    .habit(),
    Row::new("env", ATTRIBUTE, Slot::Text(field!(options.env)), |own| {
        let variable = code(own.options().env.as_ref()?);
        Some(match own.is_required() {
            true => format!("Required, here or in the variable {variable}."),
            false => format!("When unset, it is read from {variable}."),
        })
    }),
    Row::new("key", MEMBER, Slot::Names(field!(options.key)), |own| {
        listed("Elements are identified by", &own.options().key)
    }),
    Row::new("custom_type", ANYWHERE, Slot::CustomType(field!(options.custom_type)), custom_type)
        .habit(),
    Row::new(
        "normalize",
        MEMBER,
        Slot::Formula(field!(options.normalize), Arguments::Leaf),
        |own| {
            let sentence = "Values are the same if they agree in {}.";
            computing(&own.options().normalize, sentence, "Some spellings mean the same.")
        },
    )
    .habit(),
    Row::new("unreadable", MEMBER, Slot::Unreadable(field!(options)), |own| {
        let sentence = "The service never gives it back, so a change there is not seen, and an \
            import leaves it null.";
        said(own.is_unreadable(), sentence)
            .or_else(|| listed("The service never gives back", own.unreadable_members()?.written()))
    })
    .habit(),
    Row::new(
        "ignore_added",
        MEMBER,
        Slot::Added(field!(declared_additions, |own| &mut own.options_mut().ignore_added)),
        |own| match declared_additions(own).as_ref()? {
            Added::Anything => Some("What the service adds to it is ignored.".into()),
            Added::Named(globs) => {
                Some(format!("What the service adds as {} is ignored.", code_list(globs.written())))
            }
        },
    )
    .habit(),
    Row::new("stable_unless", ATTRIBUTE, Slot::Names(field!(options.stable_unless)), |own| {
        listed("It changes only with", &own.options().stable_unless)
    })
    .habit(),
    Row::new(
        "replace_if",
        MEMBER,
        Slot::Formula(field!(options.replace_if), Arguments::Change),
        |own| {
            let sentence = "**A change forces replacement if {}.**";
            computing(&own.options().replace_if, sentence, "**Some changes force replacement.**")
        },
    )
    .habit(),
    Row::new("handler_type", ATTRIBUTE, Slot::Type(field!(options.handler_type)), |_| None),
    // The sentence of each least bound tells of the greatest too.
    Row::new("min_items", MEMBER, Slot::Count(field!(options.min_items)), |own| {
        let count = |count: u64| (count > 0).then_some(count);
        between("Blocks", count(own.options().min_items), count(own.options().max_items))
    }),
    Row::new("max_items", MEMBER, Slot::Count(field!(options.max_items)), |_| None),
    Row::new("one_of", TYPED, Slot::Choices(field!(options.validators.one_of)), |own| {
        let choices = own.options().validators.one_of.iter().map(|choice| literal(choice).into());
        listed("One of", &Vec::from_iter(choices))
    }),
    Row::new("min", TYPED, Slot::Number(field!(options.validators.min)), range),
    Row::new("max", TYPED, Slot::Number(field!(options.validators.max)), |_| None),
    Row::new("min_length", TYPED, Slot::Length(field!(options.validators.min_length)), |own| {
        between("Length", own.options().validators.min_length, own.options().validators.max_length)
    }),
    Row::new("max_length", TYPED, Slot::Length(field!(options.validators.max_length)), |_| None),
    Row::new("pattern", TYPED, Slot::Pattern(field!(options.validators.pattern)), |own| {
        Some(format!("Must match {}.", code(own.options().validators.pattern.as_ref()?)))
    }),
    Row::new(
        "conflicts_with",
        MEMBER,
        Slot::Names(field!(options.validators.conflicts_with)),
        |own| listed("Conflicts with", &own.options().validators.conflicts_with),
    ),
    Row::new("requires", MEMBER, Slot::Names(field!(options.validators.requires)), |own| {
        listed("Requires", &own.options().validators.requires)
    }),
    Row::new("renamed_from", MEMBER, Slot::Names(field!(options.renamed_from)), |own| {
        listed("Earlier releases called it", &own.options().renamed_from)
    }),
    Row::new("deprecated", MEMBER, Slot::Text(field!(options.deprecated)), |own| {
        Some(format!("**Deprecated.** {}", prose(own.options().deprecated.as_ref()?, true)))
    }),
];

/// `flag`, which is `optional` or `computed`, unless the rest of `attribute` says so already.
fn unless_implied<'a>(attribute: &Attribute, flag: &'a bool) -> &'a bool {
    let is_implied =
        attribute.is_block() || attribute.has_default() || attribute.options().server_default;
    if is_implied { &false } else { flag }
}

fn declared_additions(attribute: &Attribute) -> &Option<Added> {
    let options = attribute.options();
    if options.inherits_ignore_added { &None } else { &options.ignore_added }
}

fn listed(words: &str, names: &[Text]) -> Option<String> {
    (!names.is_empty()).then(|| format!("{words} {}.", code_list(names)))
}

fn between<N: std::fmt::Display>(what: &str, least: Option<N>, most: Option<N>) -> Option<String> {
    match (least, most) {
        (Some(least), Some(most)) => Some(format!("{what}: {least} to {most}.")),
        (Some(least), None) => Some(format!("{what}: at least {least}.")),
        (None, most) => most.map(|most| format!("{what}: at most {most}.")),
    }
}

fn default(attribute: &Attribute) -> Option<String> {
    match attribute.default() {
        Some(_) if attribute.is_secret() => Some("It has a default.".into()),
        Some(default) => Some(format!("Default: {}.", code(&literal(default)))),
        None => {
            let otherwise = "Its default comes from the provider's settings.";
            computing(&attribute.options().default_from, "Default: {}.", otherwise)
        }
    }
}

fn range(attribute: &Attribute) -> Option<String> {
    let Validators { one_of, min, max, .. } = &attribute.options().validators;
    let ends = match attribute.shape.innermost() {
        // No value that people write comes near its ends.
        Shape::Number(Width::Int64) => None,
        Shape::Number(width) if attribute.is_settable() => width.range(),
        _ => None,
    };
    let least = min.clone().or(ends.as_ref().map(|range| (*range.start()).into()));
    let most = max.clone().or(ends.as_ref().map(|range| (*range.end()).into()));
    between("Range", least, most).filter(|_| one_of.is_empty())
}

fn custom_type(attribute: &Attribute) -> Option<String> {
    Some(String::from(match attribute.custom_type()? {
        CustomType::Json => "JSON text, whose spacing and key order don't count.",
        CustomType::CaseInsensitive => "Letter case doesn't count.",
        CustomType::Rfc3339 => "An RFC 3339 time, in any time zone.",
        CustomType::Cidr => "An address range in CIDR notation.",
        CustomType::Duration => "A length of time, such as `1h30m`, `PT90M` or `5400`.",
        CustomType::Multiset => "The order doesn't count.",
    }))
}
