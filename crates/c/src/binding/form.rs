//! [`Form`]: what a C value stands for. The same type can stand for several things, so the other
//! side's shape of the value is taken as a hint.

use super::names::{Names, is_length};
use crate::ast::{Flag, Node};
use crate::types::{Kind, Type, Types, computed_value, enumerators};
use std::ops::RangeInclusive;
use twinfuzz_value::{Shape, elements_of, same_name};

#[derive(Clone, Debug)]
pub enum Form {
    /// `bool`, or an integer that the other side has as one.
    Bool,
    Int(RangeInclusive<i128>),
    /// A plain `char` that counts from 0 to 255.
    Byte,
    /// A `char` that is a text of one character.
    Letter,
    Float {
        is_single: bool,
    },
    Enum(String, Vec<Variant>),
    Record(String, Vec<Field>),
    Array(Items, usize),
    /// An array of this size that holds a string.
    Chars(usize),
    /// The rest are pointers: to a string, to one value, to so many items, and to as many items as
    /// another member says.
    String {
        is_text: bool,
    },
    Pointer(Box<Form>),
    Fixed(Items, usize),
    Counted(Items, Length),
    Nullable(Box<Form>),
}

#[derive(Clone, Debug)]
pub enum Items {
    Text,
    Bytes,
    Of(Box<Form>),
}

/// The member that holds a length, and the most that it can hold.
#[derive(Clone, Debug)]
pub struct Length {
    pub member: String,
    pub most: i128,
}

#[derive(Clone, Debug)]
pub struct Variant {
    pub name: String,
    pub value: i128,
    /// The source gives the value, and does not leave it to counting.
    pub is_written: bool,
}

/// A field of a struct, or a parameter.
#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    /// The code that names it, after that of its struct.
    pub member: String,
    pub is_bit_field: bool,
    pub form: Form,
}

/// Chooses forms. Each method gives `None` for a type that needs glue.
pub struct Forms<'a> {
    types: &'a Types<'a>,
    names: &'a Names,
    /// Whether the values are results, which may point to anything and may be null.
    pub are_results: bool,
    /// Whether an argument's plain `char` was read as signed. It then goes out as it came in.
    has_signed_chars: bool,
    /// The structs that are being read, which ends a recursive one.
    open: Vec<u64>,
    /// All the enums that were met.
    pub enums: Vec<Variant>,
}

impl<'a> Forms<'a> {
    pub fn new(types: &'a Types<'a>, names: &'a Names) -> Self {
        Self {
            types,
            names,
            are_results: false,
            has_signed_chars: false,
            open: Vec::new(),
            enums: Vec::new(),
        }
    }

    pub fn of(&mut self, of: &Type<'a>, hint: Option<&Shape>) -> Option<Form> {
        let hint = hint.map(Shape::resolved);
        let range = of.kind.range(None);
        Some(match (&of.kind, hint) {
            (Kind::Bool, _) => Form::Bool,
            (_, Some(Shape::Bool)) if range.is_some() => Form::Bool,
            (Kind::Char { .. } | Kind::Integer { bits: 8, .. }, Some(Shape::Text(_))) => {
                Form::Letter
            }
            (Kind::Char { .. }, Some(Shape::Int(it))) if it.narrow() == (0, 255) => Form::Byte,
            (Kind::Char { .. }, _) if self.are_results && !self.has_signed_chars => Form::Byte,
            (Kind::Char { .. }, _) => {
                self.has_signed_chars = true;
                Form::Int(range?)
            }
            (Kind::Integer { .. }, _) => Form::Int(range?),
            (&Kind::Float { is_single }, _) => Form::Float { is_single },
            (Kind::Enum(name, definition), _) => {
                Form::Enum(name.clone(), self.variants(definition))
            }
            (Kind::Struct(name, definition), _) => self.record(name, definition, hint)?,
            (Kind::Array(item, length), _) => self.array(item, *length, hint)?,
            (Kind::Pointer(target), _) if target.is_const || self.are_results => {
                self.nullable(hint, |forms, hint| forms.pointer(target, hint))?
            }
            _ => return None,
        })
    }

    pub fn array(&mut self, item: &Type<'a>, length: usize, hint: Option<&Shape>) -> Option<Form> {
        Some(match self.items(item, hint)? {
            _ if length == 0 => return None,
            Items::Text => Form::Chars(length),
            items => Form::Array(items, length),
        })
    }

    /// Lets a pointer be null if it is a result, or if the other side takes an option.
    pub fn nullable(
        &mut self,
        hint: Option<&Shape>,
        pointer: impl FnOnce(&mut Self, Option<&Shape>) -> Option<Form>,
    ) -> Option<Form> {
        match hint.map(Shape::resolved) {
            Some(Shape::Option(content)) => Some(Form::Nullable(
                pointer(self, Some(content.resolved()))?.into(),
            )),
            hint => match pointer(self, hint)? {
                form @ (Form::String { .. } | Form::Pointer(_)) if self.are_results => {
                    Some(Form::Nullable(form.into()))
                }
                form => Some(form),
            },
        }
    }

    /// A pointer that comes without a length.
    pub fn pointer(&mut self, target: &Type<'a>, hint: Option<&Shape>) -> Option<Form> {
        let listed = hint.and_then(elements_of);
        let is_byte = matches!(
            target.kind,
            Kind::Integer {
                bits: 8,
                is_signed: false
            }
        );
        let is_single = hint.is_some_and(|it| !matches!(it, Shape::Any) && listed.is_none());
        match (&target.kind, listed) {
            (Kind::Array(..), _) => None,
            (_, Some((_, length))) if length.min == length.max => {
                Some(Form::Fixed(self.items(target, hint)?, length.min))
            }
            (Kind::Char { .. }, _) if !matches!(hint, Some(Shape::Int(_))) => Some(Form::String {
                is_text: listed.is_none(),
            }),
            _ if is_byte && matches!(hint, Some(Shape::Text(_))) => {
                Some(Form::String { is_text: true })
            }
            (_, Some(_)) => None,
            // Nothing says how many items a pointer to const numbers stands for.
            (Kind::Struct(..), _) => Some(Form::Pointer(self.of(target, hint)?.into())),
            _ if self.are_results || (target.is_const && !is_single) => None,
            _ => Some(Form::Pointer(self.of(target, hint)?.into())),
        }
    }

    /// The items of a list of `item`.
    pub fn items(&mut self, item: &Type<'a>, hint: Option<&Shape>) -> Option<Items> {
        let hint = hint
            .map(Shape::resolved)
            .and_then(elements_of)
            .map(|(item, _)| item.resolved());
        let is_number = matches!(hint, Some(Shape::Int(it)) if it.narrow() != (0, 255));
        Some(match item.kind {
            Kind::Char { .. } if hint.is_none() => Items::Text,
            Kind::Char { .. } if !is_number => Items::Bytes,
            Kind::Void => Items::Bytes,
            Kind::Integer {
                bits: 8,
                is_signed: false,
            } if !matches!(hint, Some(Shape::Bool)) => Items::Bytes,
            _ => Items::Of(self.of(item, hint)?.into()),
        })
    }

    pub fn variants(&mut self, definition: &Node) -> Vec<Variant> {
        let all = enumerators(definition);
        let names = self
            .names
            .of_enumerators(&Vec::from_iter(all.iter().map(|it| it.0)));
        let variants = names
            .into_iter()
            .zip(all)
            .map(|(name, (_, value, is_written))| Variant {
                name,
                value,
                is_written,
            });
        let mut variants: Vec<_> = variants.collect();
        // Of two names for one value, that which the other side has is kept.
        let all = variants.clone();
        variants.retain(|it| {
            let mut aliases = all.iter().filter(|other| other.value == it.value);
            let known = aliases
                .clone()
                .find(|other| self.names.has_variant(&other.name));
            known
                .or(aliases.next())
                .is_some_and(|first| first.name == it.name)
        });
        self.enums.extend(variants.clone());
        variants
    }

    fn record(&mut self, name: &str, definition: &'a Node, hint: Option<&Shape>) -> Option<Form> {
        if self.open.contains(&definition.id) {
            return None;
        }
        self.open.push(definition.id);
        let hint_of = |name: &str| match hint? {
            Shape::Record(of, shapes) => {
                Some(&shapes[of.fields.iter().position(|it| same_name(it, name))?])
            }
            _ => None,
        };
        let mut fields = Vec::new();
        let mut declared = self.types.fields(definition).into_iter().peekable();
        while let Some((node, of)) = declared.next() {
            let hint = hint_of(&node.name);
            let is_its_length = |(next, of): &(&Node, Type<'_>)| {
                is_length(&next.name, &of.kind)
                    && hint_of(&next.name).is_none()
                    && !next.has(Flag::BitField)
            };
            let form = match &of.kind {
                _ if node.name.is_empty() => return None,
                Kind::Pointer(item)
                    if (item.is_const || self.are_results)
                        && declared.peek().is_some_and(is_its_length) =>
                {
                    let (length, of) = declared.next()?;
                    let length = Length {
                        member: format!(".{}", length.name),
                        most: *of.kind.range(None)?.end(),
                    };
                    self.nullable(hint, |forms, hint| {
                        Some(Form::Counted(forms.items(item, hint)?, length))
                    })?
                }
                _ => match self.of(&of, hint)? {
                    Form::Int(_) if node.has(Flag::BitField) => {
                        Form::Int(of.kind.range(computed_value(node)?.try_into().ok())?)
                    }
                    form => form,
                },
            };
            fields.push(Field {
                name: node.name.clone(),
                member: format!(".{}", node.name),
                is_bit_field: node.has(Flag::BitField),
                form,
            });
        }
        self.open.pop();
        Some(Form::Record(self.names.of_record(name), fields))
    }
}
