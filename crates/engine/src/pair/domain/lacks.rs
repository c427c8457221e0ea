//! What upstream's signature accepts and the domain leaves out, and the gap that says so for each.

use super::spelling;
use crate::gap::{Gap, GapKind};
use crate::pair::Segment;
use twinfuzz_side::Language;
use twinfuzz_value::{Shape, Value, same_name};

#[derive(Clone, Debug)]
pub struct Lack {
    /// Where in the input, as `orders[].tier`.
    pub path: String,
    pub what: Lacking,
}

#[derive(Clone, Debug)]
pub enum Lacking {
    /// A variant of an enum, or a member of a union.
    Variant {
        name: String,
        payload: Option<Shape>,
    },
    /// With what the port takes.
    Null(Shape),
    Fractions,
    /// With upstream's list, for which the port has a set or a map.
    Repeats(Shape),
    /// With upstream's map, for which the port has a record.
    Keys(Shape),
    /// One that has a default in upstream.
    Parameter(Shape),
    /// The port has the parameter or field, but no default for it.
    Default,
    /// The two defaults are written differently, and no input may leave the field out.
    UncomparedDefault([String; 2]),
    /// The port's type cannot hold the value that upstream has as the default.
    DefaultValue(Value),
    /// Callers may name the parameter in upstream, and not by that name in the port.
    Name,
    /// Callers may pass it by position in upstream, and only by name in the port.
    Position,
    /// `*args` or `**kwargs`.
    Variadic {
        port_has_one: bool,
    },
    /// A field of an unsupported type, a constructor's `*args`, or a subclass.
    Untried {
        class: String,
        name: String,
    },
}

impl Lack {
    pub fn subject(&self) -> String {
        let path = &self.path;
        match &self.what {
            Lacking::Variant { name, .. } | Lacking::Untried { name, .. } => {
                format!("{path}.{name}")
            }
            Lacking::Null(_) => format!("{path}=None"),
            Lacking::Fractions => format!("{path}:fractions"),
            Lacking::Repeats(_) => format!("{path}:repeats"),
            Lacking::Keys(_) => format!("{path}:keys"),
            Lacking::Parameter(_) | Lacking::Variadic { .. } => path.clone(),
            Lacking::Default | Lacking::UncomparedDefault(_) => format!("{path}="),
            Lacking::DefaultValue(_) => format!("{path}:default"),
            Lacking::Name => format!("{path}:name"),
            Lacking::Position => format!("{path}:position"),
        }
    }

    /// Whether it is about the values at `path`, or below it. No type says how an argument is passed.
    pub fn is_within(&self, path: &[Segment]) -> bool {
        let is_same = |step: (&Segment, &Segment)| match step {
            (Segment::Name(a), Segment::Name(b)) => same_name(a, b),
            (a, b) => a == b,
        };
        let own = Segment::path(&self.path).unwrap_or_default();
        let is_of_values = !matches!(
            self.what,
            Lacking::Default | Lacking::UncomparedDefault(_) | Lacking::Name | Lacking::Position
        );
        is_of_values && own.len() >= path.len() && own.iter().zip(path).all(is_same)
    }

    /// `port` is the language in which the lines that close the gap are written.
    pub fn gap(&self, port: &Language) -> Gap {
        let path = &self.path;
        let spelt = |shape: &Shape| spelling::of_shape(port, shape);
        let retype =
            |shape: &Shape| format!("Give the port's `{path}` the type:\n  {}", spelt(shape));
        let (kind, message) = match &self.what {
            Lacking::Variant { name, payload } => {
                let payload = payload
                    .as_ref()
                    .map(|payload| format!("({})", spelt(payload)))
                    .unwrap_or_default();
                let variant = (port.syntax.variant)(name);
                let message = format!(
                    "For `{path}`, upstream takes `{name}` and the port does not, so it was never tried. Let the \
                     port's type have it, as:\n  {variant}{payload}"
                );
                (GapKind::Missing, message)
            }
            Lacking::Null(content) => {
                let advice = retype(&Shape::Option(Box::new(content.clone())));
                (
                    GapKind::Missing,
                    format!(
                        "For `{path}`, only upstream takes None, so it was never tried. {advice}"
                    ),
                )
            }
            Lacking::Fractions => {
                let advice = retype(&Shape::Float(Default::default()));
                let fact = format!("For `{path}`, upstream takes a float and the port an integer");
                (
                    GapKind::Missing,
                    format!("{fact}, so no fraction was tried. {advice}"),
                )
            }
            Lacking::Repeats(list) => {
                let fact = format!("For `{path}`, upstream takes a list and the port a set or map");
                (
                    GapKind::Missing,
                    format!(
                        "{fact}, so no repeated element or key was tried. {}",
                        retype(list)
                    ),
                )
            }
            Lacking::Keys(map) => {
                let fact = format!("For `{path}`, upstream takes any map and the port a record");
                let fact =
                    format!("{fact}, so no map with other or fewer keys than its fields was tried");
                (
                    GapKind::Missing,
                    format!(
                        "{fact}. {}\nIf upstream takes only those keys, say so with a TypedDict.",
                        retype(map)
                    ),
                )
            }
            Lacking::Parameter(shape) => {
                let fact = format!(
                    "Only upstream has the parameter `{path}`, so it always kept its default"
                );
                (
                    GapKind::Missing,
                    format!("{fact}. Add it to the port:\n  {path}: {}", spelt(shape)),
                )
            }
            Lacking::Default => {
                let fact =
                    format!("Upstream's callers may leave out `{path}`, and the port's may not");
                (
                    GapKind::Missing,
                    format!(
                        "{fact}. Give it the same default in the port:\n  {} = …",
                        last_name(path)
                    ),
                )
            }
            Lacking::UncomparedDefault([upstream, port]) => {
                let message = format!(
                    "The default of `{path}` is `{upstream}` in upstream and `{port}` in the port. No input leaves it \
                     out, as an expression of the manifest reads it. Give the port upstream's default:\n  {} = {upstream}",
                    last_name(path)
                );
                (GapKind::Uncompared, message)
            }
            Lacking::DefaultValue(default) => {
                let default = default.to_json();
                let message = format!(
                    "Upstream's default for `{path}` is {default}, which the port's type cannot \
                     hold, so it was never tried. Widen the type, or let the port take None for the \
                     default:\n  {path}: {}",
                    port.syntax.types.option.replace('$', "…")
                );
                (GapKind::Narrowed, message)
            }
            Lacking::Name => {
                let message = format!(
                    "Upstream's callers may pass `{path}` by that name, and the port's may not. Let \
                     the port have the name, and no `/` after it:\n  {path}: …"
                );
                (GapKind::Missing, message)
            }
            Lacking::Position => {
                let message = format!(
                    "Upstream's callers may pass `{path}` by position, and the port's only by name. \
                     Move it before the port's `*`:\n  {path}, *"
                );
                (GapKind::Missing, message)
            }
            Lacking::Variadic { port_has_one } => {
                let name = path.trim_start_matches('*');
                let annotation = if path.starts_with("**") {
                    "dict[str, …]"
                } else {
                    "list[…]"
                };
                let message = format!(
                    "Upstream takes `{path}`, and was given nothing for it. Name glue as upstream that passes it on, \
                     and let the port take `{name}` likewise:\n  def glue(…, {name}: {annotation}):\n      \
                     return original(…, {path})"
                );
                (
                    if *port_has_one {
                        GapKind::Uncompared
                    } else {
                        GapKind::Missing
                    },
                    message,
                )
            }
            Lacking::Untried { class, name } => {
                let message = format!(
                    "For `{path}`, upstream takes a `{class}`, but no input could be made with its `{name}`. Name \
                     glue as each side that takes plain values and builds one:\n  def glue(…):\n      \
                     return original({class}(…))"
                );
                (GapKind::Uncompared, message)
            }
        };
        Gap::omission(kind, self.subject(), message)
    }
}

fn last_name(path: &str) -> &str {
    path.rsplit('.').next().unwrap_or(path)
}
