//! Intersects records and enums, whose parts match by name.

use super::StandIns;
use super::intersection::{Intersection, Met, Turn};
use super::lacks::Lacking;
use crate::pair::Kind;
use crate::pair::likeness;
use twinfuzz_value::{EnumShape, RecordType, Shape, Value, VariantShape, same_words};

impl Intersection<'_> {
    /// `ours` is a record of the first of `types`, and `theirs` are the fields of the second.
    pub fn records(
        &mut self,
        path: &str,
        ours: &Shape,
        types: [&RecordType; 2],
        theirs: &[Shape],
    ) -> Met {
        let partners = likeness::pair_fields(&types[0].fields, &types[1].fields);
        let lone = self.lone(&partners, [&types[0].fields, &types[1].fields]);
        if !lone.is_empty() {
            return Err(format!("the fields of `{path}` differ: {lone}"));
        }
        let partners: Vec<usize> = partners.into_iter().flatten().collect();
        let mut met = self.parts(
            Turn {
                path,
                flipped: false,
            },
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
        let (Some(sides), None) = (self.sides, self.open_side) else {
            return false;
        };
        let path = format!("{path}.{}", names[0]);
        match [0, 1].map(|side| {
            sides[side]
                .signature
                .default_of(&types[side].name, names[side])
        }) {
            [Some(_), Some(_)] if (self.may_omit)(names[0]) => return true,
            [Some(ours), Some(theirs)] if ours != theirs => {
                self.lack(
                    &path,
                    Lacking::UncomparedDefault([ours.into(), theirs.into()]),
                );
            }
            [Some(_), None] if sides[1].language.quirks.has_defaults => {
                self.lack(&path, Lacking::Default)
            }
            _ => {}
        }
        false
    }

    /// Notes what upstream's class accepts beyond the fields that `record` has.
    pub(super) fn note_untried(&mut self, path: &str, record: &RecordType) {
        let (Some([upstream, _]), None | Some(1)) = (self.sides, self.open_side) else {
            return;
        };
        for member in upstream
            .signature
            .untried
            .iter()
            .filter(|member| member.class == record.name)
        {
            self.lack(
                path,
                Lacking::Untried {
                    class: member.class.clone(),
                    name: member.name.clone(),
                },
            );
        }
    }

    /// Words for the names that have no partner.
    fn lone<T: AsRef<str>>(&self, partners: &[Option<usize>], names: [&[T]; 2]) -> String {
        let is_lone = |side: usize, at: usize| {
            if side == 0 {
                partners[at].is_none()
            } else {
                !partners.contains(&Some(at))
            }
        };
        let words = (0..2).filter_map(|side| {
            let lone = names[side]
                .iter()
                .enumerate()
                .filter(|&(at, _)| is_lone(side, at));
            let lone: Vec<_> = lone.map(|(_, name)| name.as_ref()).collect();
            (!lone.is_empty()).then(|| format!("only {} has {}", self.names[side], lone.join(", ")))
        });
        words.collect::<Vec<_>>().join(", and ")
    }

    pub fn enums(
        &mut self,
        path: &str,
        ours: &EnumShape,
        theirs: &EnumShape,
    ) -> Result<Option<Shape>, String> {
        let partners = likeness::pair_variants(ours, theirs);
        let extra = theirs
            .variants
            .iter()
            .enumerate()
            .filter(|(at, _)| !partners.contains(&Some(*at)));
        let extra: Vec<&str> = extra.map(|(_, variant)| &*variant.name).collect();
        if !extra.is_empty() {
            self.note(
                Turn {
                    path,
                    flipped: true,
                },
                &format!("alone has {}, which no input uses", extra.join(", ")),
            );
        }
        let mut variants = Vec::new();
        for (variant, partner) in ours.variants.iter().zip(partners) {
            let Some(partner) = partner.map(|at| &theirs.variants[at]) else {
                self.lack(path, lacking(variant));
                continue;
            };
            let path = format!("{path}.{}", variant.name);
            let payload = match (&variant.payload, &partner.payload) {
                (Some(a), Some(b)) => Some(self.meet(&path, a, b)?),
                (a, b) if a.iter().chain(b).all(likeness::is_empty) => None,
                (a, b) => {
                    return Err(self.mismatch(
                        &path,
                        a.as_ref().unwrap_or(&Shape::Unit),
                        b.as_ref().unwrap_or(&Shape::Unit),
                    ));
                }
            };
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
        if let Some(side) = self.open_side {
            self.respell(&mut met.variants, side);
            self.note_stand_ins(&met, &Shape::Any, side);
        }
        Ok(Some(Shape::Enum(met)))
    }

    pub fn enum_with_plain(
        &mut self,
        turn: Turn<'_>,
        shape: &EnumShape,
        plain: &Shape,
    ) -> Result<Option<Shape>, String> {
        if let Some((at, _)) = likeness::member_for(shape, plain) {
            return self.union_with_plain(turn, shape, at, plain).map(Some);
        }
        let plain_side = usize::from(!turn.flipped);
        let mut variants = shape.variants.clone();
        if matches!(plain, Shape::Text(_) | Shape::Bytes(_)) {
            self.respell(&mut variants, plain_side);
        }
        let (variants, left_out): (Vec<_>, Vec<_>) = variants
            .into_iter()
            .partition(|variant| likeness::stand_in(variant, plain).is_some());
        if variants.is_empty() {
            return Ok(None);
        }
        for variant in &left_out {
            self.leave_out(
                turn,
                lacking(variant),
                &format!("alone has {}, which no input uses", variant.name),
            );
        }
        let values = variants
            .iter()
            .filter_map(|variant| likeness::stand_in(variant, plain));
        let mut values: Vec<_> = values.take(8).map(|value| value.to_json()).collect();
        values.extend((variants.len() > 8).then(|| "…".into()));
        self.note(
            turn,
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

    /// The member at `chosen` is the one that is most like `plain`.
    fn union_with_plain(
        &mut self,
        turn: Turn<'_>,
        union: &EnumShape,
        chosen: usize,
        plain: &Shape,
    ) -> Met {
        let kind_of = |variant: &VariantShape| variant.payload.as_ref().and_then(Kind::of);
        let chosen_kind = kind_of(&union.variants[chosen]);
        // A port's float is there for both members of upstream's `int | float`, so both are tried.
        let takes_integers =
            self.sides.is_some() && !turn.flipped && matches!(plain, Shape::Float(_));
        let mut kept = Vec::new();
        for (at, variant) in union.variants.iter().enumerate() {
            match &variant.payload {
                Some(payload)
                    if at == chosen
                        || (takes_integers
                            && likeness::union_member(variant) == Some(Kind::Int)) =>
                {
                    let notes = self.notes.len();
                    let payload = Some(self.meet_in_turn(turn, "", payload, plain)?);
                    self.notes.truncate(notes);
                    kept.push(VariantShape {
                        name: (*variant.name).into(),
                        payload,
                        stands_for: None,
                    });
                }
                // The values of a tuple are those of a list, and the values of a path are texts.
                _ if kind_of(variant) == chosen_kind => {}
                _ => self.leave_out(
                    turn,
                    lacking(variant),
                    &format!("alone has {}, which no input uses", variant.name),
                ),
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

    /// Gives each variant that has no text of its own the spelling in the source of `side`, which takes text for it.
    fn respell(&self, variants: &mut [VariantShape], side: usize) {
        let Some(sides) = self.sides else { return };
        let written = || {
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
                && let Some(spelling) = written().find(|text| same_words(text, &variant.name))
            {
                variant.stands_for = Some(Value::Text(spelling.to_owned()));
            }
        }
    }

    /// `plain` is what `side` takes for the enum.
    fn note_stand_ins(&mut self, met: &EnumShape, plain: &Shape, side: usize) {
        if side == 0 {
            let values = met
                .variants
                .iter()
                .filter_map(|it| Some((it.name.clone(), likeness::stand_in(it, plain)?)));
            self.stand_ins.push(StandIns {
                enum_name: met.name.clone(),
                values: values.collect(),
            });
        }
    }
}

fn lacking(variant: &VariantShape) -> Lacking {
    Lacking::Variant {
        name: variant.name.to_string(),
        payload: variant.payload.clone(),
    }
}
