//! Intersects records and enums, whose parts match by name. Whatever has no partner is named to the user.

use super::intersection::{Intersection, Met, Turn};
use crate::pair::likeness;
use crate::value::{EnumShape, RecordType, Shape, Value, VariantShape};

impl Intersection<'_> {
    /// `ours` is a record of the first of `types`, and `theirs` are the fields of the second.
    pub fn records(&mut self, path: &str, ours: &Shape, types: [&RecordType; 2], theirs: &[Shape]) -> Met {
        let partners = likeness::pair_fields(&types[0].fields, &types[1].fields);
        let lone = self.lone(&partners, [&types[0].fields, &types[1].fields]);
        if !lone.is_empty() {
            return Err(format!("the fields of `{path}` differ: {lone}"));
        }
        self.parts(Turn { path, flipped: false }, ours, partners.into_iter().flatten().map(|at| &theirs[at]))
    }

    /// Words for the names that have no partner.
    fn lone<T: AsRef<str>>(&self, partners: &[Option<usize>], names: [&[T]; 2]) -> String {
        let is_lone =
            |side: usize, at: usize| if side == 0 { partners[at].is_none() } else { !partners.contains(&Some(at)) };
        let words = (0..2).filter_map(|side| {
            let lone = names[side].iter().enumerate().filter(|&(at, _)| is_lone(side, at));
            let lone: Vec<_> = lone.map(|(_, name)| name.as_ref()).collect();
            (!lone.is_empty()).then(|| format!("only {} has {}", self.names[side], lone.join(", ")))
        });
        words.collect::<Vec<_>>().join(", and ")
    }

    pub fn enums(&mut self, path: &str, ours: &EnumShape, theirs: &EnumShape) -> Result<Option<Shape>, String> {
        let partners = likeness::pair_variants(ours, theirs);
        let names = |shape: &EnumShape| shape.variants.iter().map(|variant| variant.name.clone()).collect::<Vec<_>>();
        let lone = self.lone(&partners, [&names(ours), &names(theirs)]);
        if !lone.is_empty() {
            self.notes.push(format!("Some variants of `{path}` are not tried: {lone}."));
        }
        let mut variants = Vec::new();
        for (variant, partner) in
            ours.variants.iter().zip(partners).filter_map(|(ours, at)| Some((ours, &theirs.variants[at?])))
        {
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
        Ok((!variants.is_empty()).then(|| Shape::Enum(EnumShape { name: ours.name.clone(), variants })))
    }

    pub fn enum_with_plain(
        &mut self,
        turn: Turn<'_>,
        shape: &EnumShape,
        plain: &Shape,
    ) -> Result<Option<Shape>, String> {
        if let Some((at, payload)) = likeness::member_for(shape, plain) {
            self.note(turn, &format!("takes a union, of which only {} is tried", shape.variants[at].name));
            return self.meet_in_turn(turn, "", payload, plain).map(Some);
        }
        let stand_ins =
            shape.variants.iter().filter_map(|variant| Some((variant.clone(), likeness::stand_in(variant, plain)?)));
        let (variants, values): (Vec<_>, Vec<Value>) = stand_ins.unzip();
        if variants.is_empty() {
            return Ok(None);
        }
        let values: Vec<_> =
            values.iter().take(8).map(Value::to_json).chain((values.len() > 8).then(|| "…".into())).collect();
        let left_out = shape.variants.iter().filter(|variant| variants.iter().all(|kept| kept.name != variant.name));
        let left_out: String = left_out.map(|variant| format!("; {} is not tried", variant.name)).collect();
        self.note(turn, &format!("takes an enum, so the other side gets only {}{left_out}", values.join(", ")));
        Ok(Some(Shape::Enum(EnumShape { name: shape.name.clone(), variants })))
    }
}
