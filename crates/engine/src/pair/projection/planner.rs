//! Compiles a shape of the domain and a side's shape into a [`Plan`].
//!
//! It must have a step for every two shapes that `domain::intersection` lets meet.
//! `domain::properties` tests that.

use super::plan::{Entries, Items, Piece, Plan, Step};
use crate::pair::correspondence;
use rustc_hash::FxHashMap;
use twinfuzz_value::{BYTE, EnumShape, RecordType, Shape, Signature, Value, VariantShape};
use twinfuzz_wire::{Put, Tag};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    /// Records as tuples and variants by index, as hosted sides read them.
    Positional,
    /// Records and variants by the side's names.
    Named,
    /// As `Named`, with variants as reports show them rather than as what they stand for.
    Expression,
}

pub(super) struct Planner {
    layout: Layout,
    steps: Vec<Step>,
    /// The step for each two shapes, by their addresses. It ends the walk through recursive types.
    planned: FxHashMap<(*const Shape, *const Shape), usize>,
}

static ANY: Shape = Shape::Any;

fn fixed(write: impl FnOnce(&mut Vec<u8>)) -> Piece {
    let mut bytes = Vec::new();
    write(&mut bytes);
    Piece::Fixed(bytes)
}

fn record_header(name: &str, fields: usize) -> Piece {
    fixed(|out| {
        out.put_tagged(Tag::Record, name.as_bytes());
        out.put_u32(fields as u32);
    })
}

/// Whether two different keys of this shape can be equal as numbers, as `0.0` and `-0.0` are.
fn may_collapse(key: &Shape) -> bool {
    match key {
        Shape::Float(_) | Shape::Link(_) => true,
        Shape::Enum(shape) => shape
            .variants
            .iter()
            .any(|variant| variant.payload.is_some()),
        Shape::List(inner, _) | Shape::Set(inner, _) | Shape::Option(inner) => may_collapse(inner),
        Shape::Tuple(parts) | Shape::Record(_, parts) => parts.iter().any(may_collapse),
        _ => false,
    }
}

impl Planner {
    fn new(layout: Layout) -> Self {
        Self {
            layout,
            steps: Vec::new(),
            planned: FxHashMap::default(),
        }
    }

    /// The plan that writes the whole input so that it describes itself.
    pub fn whole(domain: &Shape) -> Plan {
        let mut planner = Self::new(Layout::Expression);
        let start = planner
            .step(domain, &ANY)
            .expect("every shape can describe itself");
        Plan {
            steps: planner.steps,
            start,
        }
    }

    /// The plan that writes one argument for each parameter of `signature`.
    pub fn arguments(domain: &Shape, signature: &Signature, layout: Layout) -> Option<Plan> {
        let Shape::Record(_, given) = domain else {
            return None;
        };
        let mut planner = Self::new(layout);
        let mut pieces = Vec::new();
        if layout == Layout::Named {
            pieces.push(record_header("", signature.parameters.len()));
        }
        for (index, parameter) in signature.parameters.iter().enumerate() {
            if layout == Layout::Named {
                pieces.push(fixed(|out| out.put_blob(parameter.name.as_bytes())));
            }
            pieces.push(match given.get(index) {
                Some(_) if parameter.takes_object => fixed(|out| {
                    let is_named = layout == Layout::Named;
                    out.put_tag(if is_named { Tag::Null } else { Tag::Object });
                }),
                // A side without defaults takes `None` for an argument that is left out.
                Some(Shape::Omittable(shape)) if !parameter.has_default => {
                    let step = Step::NullIfAbsent(planner.step(shape, &parameter.shape)?);
                    planner.steps.push(step);
                    Piece::Part {
                        index,
                        step: planner.steps.len() - 1,
                    }
                }
                Some(shape) => Piece::Part {
                    index,
                    step: planner.step(shape, &parameter.shape)?,
                },
                None => fixed(|out| out.put_tag(Tag::Absent)),
            });
        }
        planner.steps.push(Step::Pieces(pieces));
        Some(Plan {
            start: planner.steps.len() - 1,
            steps: planner.steps,
        })
    }

    /// The index of the step from one shape to another, or `None` if there is no way.
    fn step(&mut self, from: &Shape, to: &Shape) -> Option<usize> {
        let (from, to) = (from.resolved(), to.resolved());
        // The domain holds a type that a side does not support only where the manifest gave one in
        // its place.
        let to = if matches!(to, Shape::Unsupported(_)) {
            &ANY
        } else {
            to
        };
        let next = self.steps.len();
        let at = *self.planned.entry((from, to)).or_insert(next);
        if at == next {
            self.steps.push(Step::AsItIs);
            self.steps[at] = if matches!(to, Shape::Any) {
                self.describe(from)?
            } else {
                self.convert(from, to)?
            };
        }
        Some(at)
    }

    /// The step for a reader that has no shape to go by.
    fn describe(&mut self, from: &Shape) -> Option<Step> {
        Some(match from {
            Shape::Omittable(inner) => Step::Omittable(self.step(inner, &ANY)?),
            Shape::Option(inner) => Step::Option(self.step(inner, &ANY)?),
            Shape::List(..) => self.items(from, Tag::List, &ANY)?,
            Shape::Set(..) => self.items(from, Tag::Set, &ANY)?,
            Shape::Map(entry, _) => self.entries(entry, [&ANY, &ANY], false)?,
            Shape::Tuple(parts) => self.sequence(Tag::Tuple, parts, std::iter::repeat(&ANY))?,
            Shape::Record(of, parts) => {
                let mut count = parts.len();
                let mut pieces = Vec::new();
                // An expression may write `input.capacity` for `input.new.capacity`. These come
                // first, so that a parameter named like a field of the sequence gives way.
                if let Some((Shape::Record(new, arguments), _)) = from.as_sequence() {
                    count += arguments.len();
                    let fields = self.named_fields(new, arguments)?;
                    self.steps.push(Step::Pieces(fields));
                    let step = self.steps.len() - 1;
                    pieces.push(Piece::Part { index: 0, step });
                }
                pieces.insert(0, record_header(&of.name, count));
                pieces.extend(self.named_fields(of, parts)?);
                Step::Pieces(pieces)
            }
            Shape::Enum(shape) => {
                let variants = shape
                    .variants
                    .iter()
                    .map(|v| Some((v.name.clone(), self.describe_variant(v)?)));
                Step::Variants(variants.collect::<Option<_>>()?)
            }
            _ => Step::AsItIs,
        })
    }

    /// Writes each field after its name, so that it describes itself.
    fn named_fields(&mut self, of: &RecordType, parts: &[Shape]) -> Option<Vec<Piece>> {
        let mut pieces = Vec::new();
        for (index, (name, part)) in of.fields.iter().zip(parts).enumerate() {
            pieces.push(fixed(|out| out.put_blob(name.as_bytes())));
            let step = self.step(part, &ANY)?;
            pieces.push(Piece::Part { index, step });
        }
        Some(pieces)
    }

    fn describe_variant(&mut self, variant: &VariantShape) -> Option<Vec<Piece>> {
        let name = variant.name.as_bytes();
        let Some(payload) = &variant.payload else {
            let is_text = matches!(variant.stands_for, Some(Value::Text(_)));
            let bare = correspondence::is_literal_number(variant)
                || (is_text && self.layout != Layout::Expression);
            return Some(vec![fixed(|out| match &variant.stands_for {
                Some(value) if bare => value.encode(out),
                _ => out.put_tagged(Tag::UnitVariant, name),
            })]);
        };
        let mut pieces = Vec::new();
        if correspondence::union_member(variant).is_none() {
            pieces.push(fixed(|out| out.put_tagged(Tag::Variant, name)));
        }
        pieces.push(Piece::Whole(self.step(payload, &ANY)?));
        Some(pieces)
    }

    fn convert(&mut self, from: &Shape, to: &Shape) -> Option<Step> {
        if let Shape::Omittable(inner) = from {
            return Some(Step::Omittable(self.step(inner, to)?));
        }
        if let Some(field) = correspondence::wrapped_field(from, to) {
            return Some(Step::Pieces(vec![Piece::Part {
                index: 0,
                step: self.step(field, to)?,
            }]));
        }
        if let (Some(field), Shape::Record(of, _)) = (correspondence::wrapped_field(to, from), to) {
            let whole = Piece::Whole(self.step(from, field)?);
            return Some(Step::Pieces(self.record(of, vec![whole])));
        }
        self.convert_bare(from, to)
    }

    /// Converts between two shapes of which neither wraps the other.
    fn convert_bare(&mut self, from: &Shape, to: &Shape) -> Option<Step> {
        Some(match (from, to) {
            (Shape::Option(from), Shape::Option(to)) => Step::Option(self.step(from, to)?),
            (Shape::Unit, Shape::Unit | Shape::Option(_))
            | (Shape::Bool, Shape::Bool)
            | (Shape::Int(_), Shape::Int(_))
            | (Shape::Float(_), Shape::Float(_))
            | (Shape::Text(_), Shape::Text(_))
            | (Shape::Bytes(_), Shape::Bytes(_)) => Step::AsItIs,
            (_, Shape::Option(to)) => Step::Pieces(vec![Piece::Whole(self.step(from, to)?)]),
            (Shape::Int(_), Shape::Float(_)) => Step::IntAsFloat,
            (
                Shape::Text(_) | Shape::List(..) | Shape::Set(..) | Shape::Tuple(_),
                Shape::Bytes(_),
            ) => Step::AsBytes,
            (Shape::Text(_), Shape::List(item, _)) if matches!(item.resolved(), Shape::Text(_)) => {
                Step::TextAsChars
            }
            (
                Shape::Text(_) | Shape::Bytes(_) | Shape::List(..) | Shape::Set(..),
                Shape::List(item, _),
            ) => self.items(from, Tag::List, item)?,
            (Shape::Set(..), Shape::Set(item, _)) => self.items(from, Tag::Set, item)?,
            (Shape::Map(from, _), Shape::Map(to, _)) => {
                self.entries(from, [&to.0, &to.1], false)?
            }
            (Shape::Map(from, _), Shape::List(pair, _)) => match pair.resolved() {
                Shape::Tuple(parts) if parts.len() == 2 => {
                    self.entries(from, [&parts[0], &parts[1]], true)?
                }
                _ => return None,
            },
            (Shape::Tuple(parts), Shape::List(item, _)) => {
                self.sequence(Tag::List, parts, std::iter::repeat(&**item))?
            }
            (Shape::Tuple(parts) | Shape::Record(_, parts), Shape::Tuple(to))
                if parts.len() == to.len() =>
            {
                self.sequence(Tag::Tuple, parts, to.iter())?
            }
            (Shape::Tuple(parts), Shape::Record(of, to)) if parts.len() == to.len() => {
                let pieces = self.parts(parts, (0..).zip(to))?;
                Step::Pieces(self.record(of, pieces))
            }
            (Shape::Record(ours, parts), Shape::Record(of, to)) => {
                let sources: Vec<_> = correspondence::pair_fields(&of.fields, &ours.fields)
                    .into_iter()
                    .collect::<Option<_>>()?;
                let pieces = self.parts(parts, sources.into_iter().zip(to))?;
                Step::Pieces(self.record(of, pieces))
            }
            (Shape::Record(of, parts), Shape::Map(entry, _)) => {
                self.record_as_map(of, parts, &entry.1)?
            }
            (Shape::Enum(from), Shape::Enum(to)) => self.variants(from, to)?,
            (Shape::Enum(from), _) => self.enum_as_plain(from, to)?,
            (_, Shape::Enum(union)) => {
                let (index, payload) = correspondence::member_for(union, from)?;
                Step::Pieces(vec![
                    self.choice(union, index),
                    Piece::Whole(self.step(from, payload)?),
                ])
            }
            _ => return None,
        })
    }

    fn record_as_map(&mut self, of: &RecordType, parts: &[Shape], to: &Shape) -> Option<Step> {
        let mut pieces = vec![fixed(|out| out.put_counted(Tag::Map, parts.len()))];
        for (index, (name, part)) in of.fields.iter().zip(parts).enumerate() {
            pieces.push(fixed(|out| out.put_tagged(Tag::Text, name.as_bytes())));
            let step = self.step(part, to)?;
            pieces.push(Piece::Part { index, step });
        }
        Some(Step::Pieces(pieces))
    }

    /// A side that takes no enum gets a union's bare payload, or the text or number that a unit
    /// variant stands for.
    fn enum_as_plain(&mut self, from: &EnumShape, to: &Shape) -> Option<Step> {
        let mut variants = Vec::new();
        for variant in &from.variants {
            let piece = match &variant.payload {
                Some(member) => Piece::Whole(self.step(member, to)?),
                None => {
                    let value = correspondence::stand_in(variant, to)?;
                    fixed(|out| value.encode(out))
                }
            };
            variants.push((variant.name.clone(), vec![piece]));
        }
        Some(Step::Variants(variants))
    }

    fn items(&mut self, from: &Shape, tag: Tag, to: &Shape) -> Option<Step> {
        let (item, may_collapse) = match from {
            Shape::List(item, _) => (&**item, false),
            Shape::Set(item, _) => (&**item, may_collapse(item)),
            _ => (&*BYTE, false),
        };
        let item = self.step(item, to)?;
        Some(Step::Items(Items {
            tag,
            item,
            may_collapse,
        }))
    }

    fn entries(&mut self, from: &(Shape, Shape), to: [&Shape; 2], as_pairs: bool) -> Option<Step> {
        Some(Step::Entries(Entries {
            key: self.step(&from.0, to[0])?,
            value: self.step(&from.1, to[1])?,
            as_pairs,
            may_collapse: may_collapse(&from.0),
        }))
    }

    /// `wanted` holds, in the order of writing, the index of a part and the shape that it is to
    /// take.
    fn parts<'a>(
        &mut self,
        parts: &[Shape],
        wanted: impl Iterator<Item = (usize, &'a Shape)>,
    ) -> Option<Vec<Piece>> {
        wanted
            .map(|(index, to)| {
                Some(Piece::Part {
                    index,
                    step: self.step(&parts[index], to)?,
                })
            })
            .collect()
    }

    fn sequence<'a>(
        &mut self,
        tag: Tag,
        parts: &[Shape],
        to: impl Iterator<Item = &'a Shape>,
    ) -> Option<Step> {
        let mut pieces = self.parts(parts, (0..parts.len()).zip(to))?;
        pieces.insert(0, fixed(|out| out.put_counted(tag, parts.len())));
        Some(Step::Pieces(pieces))
    }

    /// Puts the header of a record before its fields, and their names between them if the layout
    /// has names.
    fn record(&self, of: &RecordType, fields: Vec<Piece>) -> Vec<Piece> {
        if self.layout == Layout::Positional {
            let mut pieces = vec![fixed(|out| out.put_counted(Tag::Tuple, fields.len()))];
            pieces.extend(fields);
            return pieces;
        }
        let mut pieces = vec![record_header(&of.name, of.fields.len())];
        for (name, field) in of.fields.iter().zip(fields) {
            pieces.push(fixed(|out| out.put_blob(name.as_bytes())));
            pieces.push(field);
        }
        pieces
    }

    /// The header of the variant of this index.
    fn choice(&self, of: &EnumShape, index: usize) -> Piece {
        let variant = &of.variants[index];
        fixed(|out| match (self.layout, &variant.payload) {
            (Layout::Positional, _) => out.put_counted(Tag::Choice, index),
            (_, Some(_)) => out.put_tagged(Tag::Variant, variant.name.as_bytes()),
            (_, None) => out.put_tagged(Tag::UnitVariant, variant.name.as_bytes()),
        })
    }

    fn variants(&mut self, from: &EnumShape, to: &EnumShape) -> Option<Step> {
        let mut variants = Vec::new();
        for (variant, index) in from
            .variants
            .iter()
            .zip(correspondence::pair_variants(from, to))
        {
            let index = index?;
            let mut pieces = vec![self.choice(to, index)];
            match (
                &variant.payload,
                to.variants[index].payload.as_ref().map(Shape::resolved),
            ) {
                (_, None) => {}
                (Some(from), Some(to)) => pieces.push(Piece::Whole(self.step(from, to)?)),
                (None, Some(Shape::Record(empty, _))) => {
                    pieces.extend(self.record(empty, Vec::new()))
                }
                (None, Some(Shape::Tuple(_))) => {
                    pieces.push(fixed(|out| out.put_counted(Tag::Tuple, 0)))
                }
                (None, Some(_)) => pieces.push(fixed(|out| out.put_tag(Tag::Null))),
            }
            variants.push((variant.name.clone(), pieces));
        }
        Some(Step::Variants(variants))
    }
}
