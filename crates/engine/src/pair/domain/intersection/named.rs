//! Intersects records and enums, whose parts match by name.

use super::{Intersection, MeetResult, Orientation, StandIns};
use crate::pair::correspondence::{self, BuiltinType};
use crate::pair::domain::exclusions::Excluded;
use twinfuzz_value::{EnumShape, RecordType, Shape, Value, VariantShape, same_words};

/// How many of an enum's values a note lists.
const LISTED_VALUES: usize = 8;

impl Intersection<'_> {
    /// Meets two records. `ours` is a record of the first of `types`, and `theirs` are the fields
    /// of the second.
    pub(super) fn records(
        &mut self,
        path: &str,
        ours: &Shape,
        types: [&RecordType; 2],
        theirs: &[Shape],
    ) -> MeetResult {
        let partners = correspondence::pair_fields(&types[0].fields, &types[1].fields);
        let unmatched = self.unmatched(&partners, [&types[0].fields, &types[1].fields]);
        if !unmatched.is_empty() {
            return Err(format!("the fields of `{path}` differ: {unmatched}"));
        }
        let partners: Vec<usize> = partners.into_iter().flatten().collect();
        let mut met = self.parts(
            Orientation::forward(path),
            ours,
            partners.iter().map(|&at| &theirs[at]),
        )?;
        if let Shape::Record(_, fields) = &mut met {
            for ((field, name), at) in fields.iter_mut().zip(&types[0].fields).zip(partners) {
                if self.is_omittable(path, types, [name, &types[1].fields[at]]) {
                    *field = Shape::Omittable(Box::new(field.clone()));
                }
            }
        }
        Ok(met)
    }

    /// Whether inputs are to leave a field out at times, which compares the two defaults.
    fn is_omittable(&mut self, path: &str, types: [&RecordType; 2], names: [&str; 2]) -> bool {
        let (Some(sides), None) = (self.sides, self.untyped_side) else {
            return false;
        };
        let path = format!("{path}.{}", names[0]);
        let defaults = [0, 1].map(|side| {
            sides[side]
                .signature
                .default_of(&types[side].name, names[side])
        });
        match defaults {
            [Some(_), Some(_)] if (self.may_omit)(names[0]) => return true,
            [Some(ours), Some(theirs)] if ours != theirs => {
                self.exclude(
                    &path,
                    Excluded::UncomparedDefault([ours.into(), theirs.into()]),
                );
            }
            [Some(_), None] if sides[1].language.quirks.has_defaults => {
                self.exclude(&path, Excluded::Default)
            }
            _ => {}
        }
        false
    }

    /// Excludes what upstream's class accepts beyond the fields that `record` has.
    pub(super) fn exclude_untried(&mut self, path: &str, record: &RecordType) {
        let (Some([upstream, _]), None | Some(1)) = (self.sides, self.untyped_side) else {
            return;
        };
        for member in upstream
            .signature
            .untried
            .iter()
            .filter(|member| member.class == record.name)
        {
            self.exclude(
                path,
                Excluded::Untried {
                    class: member.class.clone(),
                    name: member.name.clone(),
                },
            );
        }
    }

    /// Says in words which names have no partner. It is empty if all have one.
    fn unmatched<T: AsRef<str>>(&self, partners: &[Option<usize>], names: [&[T]; 2]) -> String {
        let is_unmatched = |side: usize, at: usize| {
            if side == 0 {
                partners[at].is_none()
            } else {
                !partners.contains(&Some(at))
            }
        };
        let mut words = Vec::new();
        for (side, names) in names.into_iter().enumerate() {
            let indices = (0..names.len()).filter(|&at| is_unmatched(side, at));
            let own: Vec<_> = indices.map(|at| names[at].as_ref()).collect();
            if !own.is_empty() {
                words.push(format!("only {} has {}", self.names[side], own.join(", ")));
            }
        }
        words.join(", and ")
    }

    /// Keeps the variants that both have. It is `None` if there are none.
    pub(super) fn enums(
        &mut self,
        path: &str,
        ours: &EnumShape,
        theirs: &EnumShape,
    ) -> Result<Option<Shape>, String> {
        let partners = correspondence::pair_variants(ours, theirs);
        let extra = theirs
            .variants
            .iter()
            .enumerate()
            .filter(|(at, _)| !partners.contains(&Some(*at)));
        let extra: Vec<&str> = extra.map(|(_, variant)| &*variant.name).collect();
        if !extra.is_empty() {
            let port = Orientation::forward(path).other();
            self.note(port, &unused_variants(&extra.join(", ")));
        }
        let mut variants = Vec::new();
        for (variant, partner) in ours.variants.iter().zip(partners) {
            let Some(partner) = partner.map(|at| &theirs.variants[at]) else {
                self.exclude(path, excluded_variant(variant));
                continue;
            };
            let path = format!("{path}.{}", variant.name);
            let payload = match (&variant.payload, &partner.payload) {
                (Some(a), Some(b)) => Some(self.meet(&path, a, b)?),
                (a, b) if a.iter().chain(b).all(correspondence::is_empty_payload) => None,
                (a, b) => {
                    let [a, b] = [a, b].map(|payload| payload.as_ref().unwrap_or(&Shape::Unit));
                    return Err(self.mismatch(&path, a, b));
                }
            };
            // The name is copied, as its address is the identity of the new enum.
            variants.push(VariantShape {
                name: (*variant.name).into(),
                payload,
                stands_for: variant.stands_for.clone(),
            });
        }
        if variants.is_empty() {
            return Ok(None);
        }
        let mut met = EnumShape {
            name: ours.name.clone(),
            variants,
        };
        if let Some(side) = self.untyped_side {
            self.respell(&mut met.variants, side);
            self.note_stand_ins(&met, &Shape::Any, side);
        }
        Ok(Some(Shape::Enum(met)))
    }

    /// Meets an enum with a shape that is none. The other side gets a member of a union, or the
    /// text or number that each unit variant stands for.
    pub(super) fn enum_with_plain(
        &mut self,
        orientation: Orientation<'_>,
        shape: &EnumShape,
        plain: &Shape,
    ) -> Result<Option<Shape>, String> {
        if let Some((at, _)) = correspondence::member_for(shape, plain) {
            return self
                .union_with_plain(orientation, shape, at, plain)
                .map(Some);
        }
        let plain_side = usize::from(!orientation.flipped);
        let mut variants = shape.variants.clone();
        if matches!(plain, Shape::Text(_) | Shape::Bytes(_)) {
            self.respell(&mut variants, plain_side);
        }
        let (variants, left_out): (Vec<_>, Vec<_>) = variants
            .into_iter()
            .partition(|variant| correspondence::stand_in(variant, plain).is_some());
        if variants.is_empty() {
            return Ok(None);
        }
        for variant in &left_out {
            self.leave_out(
                orientation,
                excluded_variant(variant),
                &unused_variants(&variant.name),
            );
        }
        let values = variants
            .iter()
            .filter_map(|variant| correspondence::stand_in(variant, plain));
        let mut values: Vec<_> = values
            .take(LISTED_VALUES)
            .map(|value| value.to_json())
            .collect();
        if variants.len() > LISTED_VALUES {
            values.push("…".into());
        }
        self.note(
            orientation,
            &format!(
                "takes an enum, so the other side gets only {}",
                values.join(", ")
            ),
        );
        let met = EnumShape {
            name: shape.name.clone(),
            variants,
        };
        self.note_stand_ins(&met, plain, plain_side);
        Ok(Some(Shape::Enum(met)))
    }

    /// Meets a union with a shape that is none. The member at `chosen` is the one that is most like
    /// `plain`.
    fn union_with_plain(
        &mut self,
        orientation: Orientation<'_>,
        union: &EnumShape,
        chosen: usize,
        plain: &Shape,
    ) -> MeetResult {
        let kind_of = |variant: &VariantShape| variant.payload.as_ref().and_then(BuiltinType::of);
        let chosen_kind = kind_of(&union.variants[chosen]);
        // A port's float is there for both members of upstream's `int | float`, so both are tried.
        let takes_integers =
            self.sides.is_some() && !orientation.flipped && matches!(plain, Shape::Float(_));
        let mut kept = Vec::new();
        for (at, variant) in union.variants.iter().enumerate() {
            let is_integer = correspondence::union_member(variant) == Some(BuiltinType::Int);
            let is_kept = at == chosen || (takes_integers && is_integer);
            if is_kept && let Some(payload) = &variant.payload {
                // A note on one member, as that no fraction is tried, would be false of the union.
                let notes = self.notes.len();
                let payload = Some(self.meet_oriented(orientation, "", payload, plain)?);
                self.notes.truncate(notes);
                kept.push(VariantShape {
                    name: (*variant.name).into(),
                    payload,
                    stands_for: None,
                });
            } else if kind_of(variant) != chosen_kind {
                // A member of the chosen one's type is not left out: the values of a tuple are
                // those of a list, and the values of a path are texts.
                let remark = unused_variants(&variant.name);
                self.leave_out(orientation, excluded_variant(variant), &remark);
            }
        }
        Ok(match kept.as_slice() {
            [
                VariantShape {
                    payload: Some(only),
                    ..
                },
            ] => only.clone(),
            _ => Shape::Enum(EnumShape {
                name: union.name.clone(),
                variants: kept,
            }),
        })
    }

    /// Gives each variant that has no text of its own the spelling in the source of `side`, which
    /// takes text for it.
    fn respell(&self, variants: &mut [VariantShape], side: usize) {
        let Some(sides) = self.sides else { return };
        let literals = || {
            sides[side]
                .constants
                .iter()
                .filter_map(|constant| match constant {
                    Value::Text(text) => Some(text.as_str()),
                    Value::Bytes(bytes) => str::from_utf8(bytes).ok(),
                    _ => None,
                })
        };
        for variant in variants
            .iter_mut()
            .filter(|variant| variant.payload.is_none())
        {
            if !matches!(variant.stands_for, Some(Value::Text(_)))
                && let Some(spelling) = literals().find(|text| same_words(text, &variant.name))
            {
                variant.stands_for = Some(Value::Text(spelling.to_owned()));
            }
        }
    }

    /// Records what upstream gets for each variant, if it is the `side` that takes `plain` for the
    /// enum.
    fn note_stand_ins(&mut self, met: &EnumShape, plain: &Shape, side: usize) {
        if side == 0 {
            let values = met
                .variants
                .iter()
                .filter_map(|it| Some((it.name.clone(), correspondence::stand_in(it, plain)?)));
            self.stand_ins.push(StandIns {
                enum_name: met.name.clone(),
                values: values.collect(),
            });
        }
    }
}

fn excluded_variant(variant: &VariantShape) -> Excluded {
    Excluded::Variant {
        name: variant.name.to_string(),
        payload: variant.payload.clone(),
    }
}

fn unused_variants(names: &str) -> String {
    format!("alone has {names}, which no input uses")
}
