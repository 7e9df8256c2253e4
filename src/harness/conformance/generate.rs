//! Configurations from a schema: valid, and rich in values that are easy to get wrong.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::{pinned::Pinned, text};
use crate::{
    coerce::{Constraint, Width},
    schema::{Attribute, Block, Nesting, Shape, Syntax, Validators},
    value::{Number, PathRef, Text, Type, Value},
};

const TRIES: u32 = 200;
/// Deeper than this, only what is required is made, so that a wide schema gives a small case.
const DEEPEST_OPTIONAL: usize = 4;
/// The first integer that a 64-bit float can't hold.
pub const PAST_FLOATS: i128 = (1 << 53) + 1;
const FRACTIONS: [&str; 6] =
    ["0.1", "-0.5", "2.75", "0.000001", "123456.789", "0.30000000000000004"];

/// A seeded source of values.
pub struct Generator {
    /// Its randomness.
    pub rng: Rng,
    /// Makes only what is required, with ordinary values.
    pub is_plain: bool,
    /// The chance, in percent, that an optional attribute is set.
    density: u8,
    depth: usize,
    /// The type of every `any` in one attribute, since a collection's elements must agree.
    any: Type,
}

impl Generator {
    /// The same seed gives the same values.
    pub fn new(seed: u64) -> Generator {
        Generator {
            rng: Rng::with_seed(seed),
            is_plain: false,
            density: 50,
            depth: 0,
            any: Type::String,
        }
    }

    /// A configuration of `block`. The error names an attribute whose validators nothing satisfied.
    pub fn config(&mut self, block: &Block, pinned: &Pinned) -> Result<Value, Text> {
        self.density = [15, 50, 85, 100][self.rng.usize(..4)];
        self.depth = 0;
        self.object(block, pinned)
    }

    fn object(&mut self, block: &Block, pinned: &Pinned) -> Result<Value, Text> {
        let drawn: Vec<Option<&Value>> = (0..block.attributes().len())
            .map(|index| match pinned.choices(index)? {
                [first, rest @ ..] if self.is_plain || rest.is_empty() => Some(first),
                choices => self.rng.choice(choices),
            })
            .collect();
        let chosen = self.choose_attributes(block, &drawn);
        let mut values = Vec::new();
        for (index, attribute) in block.attributes().iter().enumerate() {
            if self.depth == 0 {
                self.any = self.concrete_type();
            }
            self.depth += 1;
            values.push(match drawn[index] {
                Some(value) => value.clone(),
                None if chosen[index] => {
                    self.value(attribute, &attribute.shape, pinned.inside(index))?
                }
                None => attribute.absent(),
            });
            self.depth -= 1;
        }
        Ok(block.object(|index, _| values[index].clone()))
    }

    /// Which attributes to set, so that the rules between them hold.
    fn choose_attributes(&mut self, block: &Block, pinned: &[Option<&Value>]) -> Vec<bool> {
        let is_sparse = self.is_plain || self.depth > DEEPEST_OPTIONAL;
        let is_pinned = |index: usize| pinned[index].map(|value| !value.is_null());
        let attributes = block.attributes().iter().enumerate();
        let fixed = attributes.map(|(index, a)| {
            let is_needed = a.is_required()
                || a.options().min_items > 0
                || a.syntax == Syntax::Block(Nesting::Group);
            // A random duration would only cut operations short.
            let is_off = !a.is_settable()
                || a.internal
                || a.name == "timeouts"
                || (a.name == "id" && a.computed);
            is_pinned(index).or(is_needed.then_some(true)).or(is_off.then_some(false))
        });
        let fixed: Vec<Option<bool>> = fixed.collect();
        let density = if is_sparse { 0 } else { self.density };
        let mut chosen: Vec<bool> =
            fixed.iter().map(|f| f.unwrap_or_else(|| self.rng.u8(..100) < density)).collect();
        for _ in 0..TRIES {
            let mut culprits = broken_rule(block, &chosen);
            culprits.retain(|index| fixed[*index].is_none());
            let Some(index) = self.rng.choice(culprits) else { break };
            chosen[index] ^= true;
        }
        chosen
    }

    fn concrete_type(&mut self) -> Type {
        let string = || Type::String.into();
        match if self.is_plain { 0 } else { self.rng.u8(..8) } {
            0 => Type::String,
            1 => Type::Number,
            2 => Type::Bool,
            3 => Type::List(string()),
            4 => Type::Set(string()),
            5 => Type::Map(string()),
            6 => Type::Tuple([Type::Number, Type::String].into()),
            _ => Type::object([("flag".into(), Type::Bool), ("text".into(), Type::String)]),
        }
    }

    /// A value that is not null. `pinned` holds for the objects in it.
    fn value(
        &mut self,
        attribute: &Attribute,
        shape: &Shape,
        pinned: &Pinned,
    ) -> Result<Value, Text> {
        Ok(match shape {
            Shape::Bool | Shape::Number(_) | Shape::String => {
                self.leaf(attribute, shape).ok_or(attribute.name.clone())?
            }
            Shape::Any => {
                let (ty, shape) = (self.any.clone(), Shape::from(&Constraint::from(&self.any)));
                let free = Attribute::new(attribute.name.clone(), shape, Syntax::Typed);
                Value::dynamic(ty, self.value(&free, &free.shape, Pinned::NONE)?)
            }
            Shape::Object(block) => self.object(block, pinned)?,
            Shape::Tuple(members) => Value::List(
                members
                    .iter()
                    .map(|member| self.value(attribute, member, Pinned::NONE))
                    .collect::<Result<_, _>>()?,
            ),
            Shape::List(element) | Shape::Set(element) | Shape::Map(element) => {
                let count = self.count(attribute, std::ptr::eq(shape, &attribute.shape));
                let key = &attribute.options().key;
                let may_repeat = matches!(shape, Shape::List(_) | Shape::Map(_)) && key.is_empty();
                let (mut items, mut seen) = (Vec::<Value>::new(), BTreeSet::new());
                for _ in 0..count + TRIES as usize / 10 {
                    if items.len() == count {
                        break;
                    }
                    let repeated =
                        items.first().filter(|_| may_repeat && self.rng.u8(..4) == 0).cloned();
                    let item =
                        repeated.map_or_else(|| self.value(attribute, element, pinned), Ok)?;
                    let identity =
                        Value::list(key.iter().filter_map(|name| item.get(name).cloned()));
                    if may_repeat
                        || seen.insert(if key.is_empty() { item.clone() } else { identity })
                    {
                        items.push(item);
                    }
                }
                match shape {
                    Shape::List(_) => Value::list(items),
                    Shape::Set(_) => Value::set(items),
                    _ => Value::Map(self.keys(items.len()).into_iter().zip(items).collect()),
                }
            }
        })
    }

    fn keys(&mut self, count: usize) -> BTreeSet<Text> {
        let mut keys = BTreeSet::new();
        while keys.len() < count {
            let key = if self.is_plain {
                text::word(&mut self.rng)
            } else {
                text::any(&mut self.rng, 1, Some(40))
            };
            keys.insert(crate::value::normalize(&key));
        }
        keys
    }

    fn count(&mut self, attribute: &Attribute, is_whole: bool) -> usize {
        let (options, validators) = (attribute.options(), &attribute.options().validators);
        let least = validators.min_length.unwrap_or(0).max(options.min_items);
        let most = validators.max_length.or((options.max_items > 0).then_some(options.max_items));
        let (least, most) = if is_whole { (least, most) } else { (0, None) };
        let count = match (self.rng.u8(..8), most) {
            _ if self.is_plain || self.depth > DEEPEST_OPTIONAL => 1,
            (0, _) => 0,
            (1, Some(most)) if most <= 20 => most,
            _ => self.rng.u64(1..=if self.depth > 1 { 3 } else { 5 }),
        };
        count.min(most.unwrap_or(u64::MAX)).max(least.min(10_000)) as usize
    }

    /// Whether the validators of `attribute` allow a string, number or bool.
    pub fn accepts(attribute: &Attribute, shape: &Shape, value: &Value) -> bool {
        let validators = &attribute.options().validators;
        attribute.check_leaf(shape, value, &PathRef::Root).is_ok()
            && (!matches!(attribute.shape, Shape::String)
                || validators.check_length(value, &PathRef::Root).is_ok())
    }

    /// A string, number or bool that `attribute` allows, if one can be found.
    pub fn leaf(&mut self, attribute: &Attribute, shape: &Shape) -> Option<Value> {
        // Each validator is named, so that a new one is not forgotten here. `number` honours the
        // bounds, `string` the lengths and the pattern, and `broken_rule` the last two.
        let Validators {
            one_of: choices,
            min: _,
            max: _,
            min_length: _,
            max_length: _,
            pattern: _,
            conflicts_with: _,
            requires: _,
        } = &attribute.options().validators;
        (0..TRIES).find_map(|attempt| {
            let value = match shape {
                _ if !choices.is_empty() => self.rng.choice(choices)?.clone(),
                Shape::Number(width) => Value::Number(self.number(attribute, *width, attempt)?),
                Shape::String => Value::string(&self.string(attribute, attempt)?),
                _ => Value::Bool(self.rng.bool()),
            };
            Generator::accepts(attribute, shape, &value).then_some(value)
        })
    }

    fn number(&mut self, attribute: &Attribute, width: Width, attempt: u32) -> Option<Number> {
        let validators = &attribute.options().validators;
        let width = match attribute.options().handler_type {
            Some(Constraint::Number(own)) if width == Width::Exact => own,
            _ => width,
        };
        let range = width.range().unwrap_or(-(1 << 70)..=1 << 70);
        let whole = |bound: &Option<Number>| {
            bound.as_ref().map(|n| n.to_i128().unwrap_or(n.to_f64() as i128))
        };
        let least = whole(&validators.min).unwrap_or(i128::MIN).max(*range.start());
        let most = whole(&validators.max).unwrap_or(i128::MAX).min(*range.end()).max(least);
        let is_real = width.range().is_none();
        let number = match self.rng.u8(..12) {
            _ if self.is_plain && attempt == 0 => 1.clamp(least, most).into(),
            0 => validators.min.clone().unwrap_or_else(|| end_of(width, least)),
            1 | 2 => validators.max.clone().unwrap_or_else(|| end_of(width, most)),
            3 | 4 => (if self.rng.u8(..4) == 0 { -PAST_FLOATS } else { PAST_FLOATS }).into(),
            5 => self.rng.i128(-1..=1).into(),
            6 => self.rng.i128(0..=100).into(),
            7 | 8 if is_real => self.rng.choice(FRACTIONS)?.parse().ok()?,
            9 if is_real => {
                let (a, b) = (validators.min.as_ref()?.to_f64(), validators.max.as_ref()?.to_f64());
                Number::from_f64(a + (b - a) * f64::from(self.rng.u8(..8)) / 8.0)?
            }
            _ => self.rng.i128(least..=most).into(),
        };
        width.narrow(&number)
    }

    fn string(&mut self, attribute: &Attribute, attempt: u32) -> Option<String> {
        let (options, validators) = (attribute.options(), &attribute.options().validators);
        let is_whole = matches!(attribute.shape, Shape::String);
        let length =
            |bound: Option<u64>| bound.filter(|_| is_whole).map(|n| n.min(1 << 20) as usize);
        let (least, most) =
            (length(validators.min_length).unwrap_or(0), length(validators.max_length));
        if let Some(Constraint::Number(width)) = options.handler_type {
            return self.number(attribute, width, attempt).map(|number| number.to_string());
        }
        let custom = options.custom_type.and_then(|custom| text::of_type(&mut self.rng, custom));
        let pattern =
            validators.pattern.as_ref().and_then(|pattern| regex_syntax::parse(pattern).ok());
        Some(match (custom, pattern) {
            (Some(text), pattern) if pattern.is_none() || attempt.is_multiple_of(2) => text,
            _ if self.is_plain && attempt == 0 => text::word(&mut self.rng),
            // Any text may match too, and is harder than what the pattern suggests.
            (_, Some(pattern)) if attempt > 0 || self.rng.bool() => {
                let (mut text, stretch) =
                    (String::new(), 8 + self.rng.usize(..=least.min(5000)) * 2);
                text::matching(&mut self.rng, &pattern, stretch as u32, &mut text);
                text
            }
            _ => text::any(&mut self.rng, least, most),
        })
    }
}

/// The end of a width's range on the side of `whole`, which is that end unless the width is a float.
fn end_of(width: Width, whole: i128) -> Number {
    let float = match width {
        Width::Float32 => Number::from_f32(f32::MAX.copysign(whole as f32)),
        Width::Float64 => Number::from_f64(f64::MAX.copysign(whole as f64)),
        _ => None,
    };
    float.unwrap_or(whole.into())
}

/// The attributes of the first rule between attributes that `chosen` breaks. A change to one may mend it.
fn broken_rule(block: &Block, chosen: &[bool]) -> Vec<usize> {
    let positions = |names: &[Text]| -> Vec<usize> {
        names.iter().filter_map(|name| block.position(name)).collect()
    };
    let groups = block.exactly_one_of.iter().map(|names| (names, 1));
    for (names, most) in groups.chain(block.at_least_one_of.iter().map(|names| (names, usize::MAX)))
    {
        let set: Vec<usize> = positions(names).into_iter().filter(|index| chosen[*index]).collect();
        if set.is_empty() {
            return positions(names);
        } else if set.len() > most {
            return set;
        }
    }
    for (index, attribute) in
        block.attributes().iter().enumerate().filter(|(index, _)| chosen[*index])
    {
        let validators = &attribute.options().validators;
        let conflicting =
            positions(&validators.conflicts_with).into_iter().filter(|other| chosen[*other]);
        let missing = positions(&validators.requires).into_iter().filter(|other| !chosen[*other]);
        if let Some(other) = conflicting.chain(missing).next() {
            return vec![index, other];
        }
    }
    Vec::new()
}
