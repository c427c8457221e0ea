//! The part of [`Comparer`] for lists, sets, maps and records. It follows `oracle::collections`.

use super::values::Comparer;
use super::views::View;
use super::writer::{all_of, below, equal, item, item_type, length, make, not, parts, unknown};
use crate::oracle::Unordered;
use crate::pair::pair_fields;
use twinfuzz_ir::{Expr, Node, Op, Place, Step, Type};
use twinfuzz_value::same_name;

type Fields = [(String, Expr)];

impl Comparer<'_> {
    /// `None` if `a`'s kind cannot stand for `b`'s.
    pub fn collections_agree(self, a: &View, b: &View, unordered: &Unordered) -> Option<Expr> {
        let element = |a: Expr, b: Expr| self.agree(&a, &b, unordered.element());
        let [is_bytes, other_is_bytes] = [a, b].map(|it| matches!(it, View::Bytes(_)));
        Some(match (a, b) {
            // The callers of two dynamic sides can tell bytes from all else.
            _ if is_bytes != other_is_bytes && self.pair.is_all_dynamic() => {
                self.stricter(Expr::bool(false))
            }
            (View::Set(a), View::Set(b)) => {
                let is_direct = self.is_direct(&item_type(a), &item_type(b));
                self.in_any_order(a, b, is_direct && unordered.element().is_nowhere(), element)
            }
            (View::List(a) | View::Bytes(a), View::List(b) | View::Bytes(b) | View::Set(b))
                if unordered.here =>
            {
                self.in_any_order(a, b, false, element)
            }
            (View::List(a) | View::Bytes(a), View::List(b) | View::Bytes(b)) => {
                if !unordered.has_only_elements() {
                    self.is_stricter.set(true);
                }
                self.in_order(a, b, element)
            }
            (View::Tuple(a), _) if unordered.here => match &a[..] {
                [first, ..] if a.iter().all(|it| it.ty == first.ty) => {
                    let list = make(a.clone(), &Type::list(first.ty.clone()));
                    self.views_agree(&View::List(list), b, unordered)
                }
                _ => unknown("a tuple of several types in any order", &Type::Bool),
            },
            (View::Tuple(a), _) => {
                let each = a.iter().enumerate();
                self.by_position(each.map(|(at, it)| (it, unordered.index(at))).collect(), b)?
            }
            (View::Map(a), View::Map(b)) => self.maps_agree(a, b, unordered),
            (View::Record(class, ours), View::Record(other_class, theirs)) => {
                let has =
                    |fields: &Fields, name: &str| fields.iter().any(|it| same_name(&it.0, name));
                self.unseen_property(class, ours, |name| has(theirs, name))
                    .or_else(|| {
                        let port = self.flipped();
                        port.unseen_property(other_class, theirs, |name| has(ours, name))
                    })
                    .unwrap_or_else(|| self.records_agree(ours, theirs, unordered))
            }
            (View::Record(class, fields), View::Tuple(_) | View::List(_)) => {
                let is_as_long = matches!(b, View::Tuple(parts) if parts.len() == fields.len());
                if let Some(unseen) = self.unseen_property(class, fields, |_| !is_as_long) {
                    return Some(unseen);
                }
                let each = fields.iter().map(|(name, it)| (it, unordered.field(name)));
                self.by_position(each.collect(), b)?
            }
            (View::Record(class, fields), View::Map(map)) => self
                .unseen_property(class, fields, |_| true)
                .unwrap_or_else(|| self.record_agrees_with_map(fields, map, unordered)),
            _ => return None,
        })
    }

    /// A real object also shows its properties, which a model lacks. It gives up on one that the
    /// oracle would compare.
    fn unseen_property(
        self,
        class: &str,
        fields: &Fields,
        other_has: impl Fn(&str) -> bool,
    ) -> Option<Expr> {
        let mut properties = self.side().signature.as_ref()?.derived_properties.iter();
        let unseen = properties.find(|it| {
            let is_compared = self.pair.is_all_dynamic() || other_has(&it.name);
            it.class == class && is_compared && fields.iter().all(|field| field.0 != it.name)
        })?;
        let reason = format!("the property `{class}.{}` of a result", unseen.name);
        Some(unknown(reason, &Type::Bool))
    }

    fn records_agree(self, ours: &Fields, theirs: &Fields, unordered: &Unordered) -> Expr {
        let [our_names, their_names] =
            [ours, theirs].map(|fields| Vec::from_iter(fields.iter().map(|it| &it.0)));
        let partners = pair_fields(&our_names, &their_names);
        let each = ours.iter().zip(partners).map(|((name, a), at)| match at {
            Some(at) => self.agree(a, &theirs[at].1, unordered.field(name)),
            None => Expr::bool(false),
        });
        all_of(each.chain([Expr::bool(ours.len() == theirs.len())]))
    }

    fn record_agrees_with_map(self, fields: &Fields, map: &Expr, unordered: &Unordered) -> Expr {
        let has_text_keys = item_type(map)
            .parts()
            .is_some_and(|it| *it[0] == Type::text());
        let is_ambiguous = |(at, field): (usize, &(String, Expr))| {
            fields[..at].iter().any(|it| same_name(&it.0, &field.0))
        };
        if !has_text_keys || fields.iter().enumerate().any(is_ambiguous) {
            return self.stricter(Expr::bool(false));
        }
        let each = fields.iter().map(|(name, value)| {
            self.writer.some(map, |entry| {
                let entry = parts(&entry);
                all_of([
                    self.is_spelt(&entry[0], name, |it| same_name(it, name)),
                    self.agree(value, &entry[1], unordered.field(name)),
                ])
            })
        });
        let is_as_long = equal(length(map), Expr::int(fields.len()));
        all_of([is_as_long].into_iter().chain(each))
    }

    fn by_position(self, ours: Vec<(&Expr, &Unordered)>, theirs: &View) -> Option<Expr> {
        let (is_as_long, items) = match theirs {
            View::Tuple(parts) => (Expr::bool(parts.len() == ours.len()), parts.clone()),
            View::List(list) | View::Bytes(list) => {
                let items = (0..ours.len()).map(|at| item(list, Expr::int(at)));
                (equal(length(list), Expr::int(ours.len())), items.collect())
            }
            _ => return None,
        };
        let each = ours.iter().zip(&items);
        let each = each.map(|((a, unordered), b)| self.agree(a, b, unordered));
        Some(all_of([is_as_long].into_iter().chain(each)))
    }

    fn maps_agree(self, a: &Expr, b: &Expr, unordered: &Unordered) -> Expr {
        let exact = Self {
            tolerance: None,
            ignores_text: false,
            ..self
        };
        let [ours, theirs] = [a, b].map(item_type);
        let (Type::Tuple(ours), Type::Tuple(theirs)) = (&ours, &theirs) else {
            // One of the two is always empty.
            return equal(length(a), length(b));
        };
        let has_direct_keys = exact.is_direct(&ours[0], &theirs[0]);
        if !self.is_direct(&ours[0], &theirs[0]) || !unordered.has_only_elements() {
            self.is_stricter.set(true);
        }
        // A path may name the value under one key, and then says nothing of the others.
        let of_values = match unordered.has_only_elements() {
            true => unordered.element(),
            false => Unordered::NOWHERE,
        };
        let entries_agree = |a: Expr, b: Expr| {
            let (a, b) = (parts(&a), parts(&b));
            all_of([
                exact.agree(&a[0], &b[0], Unordered::NOWHERE),
                self.agree(&a[1], &b[1], of_values),
            ])
        };
        if self.pair.is_all_dynamic() && !unordered.here {
            return self.in_order(a, b, entries_agree);
        }
        self.in_any_order(a, b, has_direct_keys, entries_agree)
    }

    fn in_order(self, a: &Expr, b: &Expr, agree: impl Fn(Expr, Expr) -> Expr) -> Expr {
        let at_each_index = self.writer.every(&below(length(a)), |index| {
            agree(item(a, index.clone()), item(b, index))
        });
        all_of([equal(length(a), length(b)), at_each_index])
    }

    /// Each item takes the first free partner. If `are_distinct`, no two of `a` can want the same.
    pub fn in_any_order(
        self,
        a: &Expr,
        b: &Expr,
        are_distinct: bool,
        agree: impl Fn(Expr, Expr) -> Expr,
    ) -> Expr {
        let writer = self.writer;
        let is_as_long = equal(length(a), length(b));
        if are_distinct {
            let has_partner = |ours: Expr| writer.some(b, |theirs| agree(ours, theirs));
            return all_of([is_as_long, writer.every(a, has_partner)]);
        }
        // Under a tolerance, the first partner may be the one that another item needs.
        if self.tolerance.is_some() {
            self.is_stricter.set(true);
        }
        let flags = Type::list(Type::Bool);
        let taken = writer.declare("taken", flags.clone());
        let take = |index: Expr| {
            let place = Place {
                local: taken,
                steps: vec![Step::Item(index)],
            };
            let assign = Node::Assign(place, Box::new(Expr::bool(true)));
            Expr::block([Expr::new(assign, Type::UNIT), Expr::bool(true)])
        };
        let all_have_partners = writer.every(a, |ours| {
            writer.some(&below(length(b)), |index| {
                let is_free = not(item(&writer.read(taken), index.clone()));
                all_of([is_free, agree(ours, item(b, index.clone())), take(index)])
            })
        });
        let none = Expr::apply(Op::Repeat, [Expr::bool(false), length(b)], flags);
        let matching = Expr::block([Expr::assign(taken, none), all_have_partners]);
        all_of([is_as_long, matching])
    }
}
