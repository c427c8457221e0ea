//! What upstream's signature accepts and the domain leaves out, and the gap that says so for each.

use super::spelling;
use crate::gap::{Gap, GapKind};
use crate::pair::settings::Segment;
use twinfuzz_side::Language;
use twinfuzz_value::{Shape, Value, same_name};

/// Something that upstream accepts and no input has.
#[derive(Clone, Debug)]
pub struct Exclusion {
    /// Where in the input, as `orders[].tier`.
    pub path: String,
    pub what: Excluded,
}

/// What is left out.
#[derive(Clone, Debug)]
pub enum Excluded {
    /// A variant of an enum, or a member of a union.
    Variant {
        name: String,
        payload: Option<Shape>,
    },
    /// Null, where the port takes only this shape.
    Null(Shape),
    /// The floats that are not whole, where the port takes an integer.
    Fractions,
    /// Repeats in upstream's list, of this shape, for which the port has a set or a map.
    Repeats(Shape),
    /// Other keys of upstream's map, of this shape, for which the port has a record.
    Keys(Shape),
    /// A parameter of this shape that only upstream has, with a default.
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
    Variadic { port_has_one: bool },
    /// A field of an unsupported type, a constructor's `*args`, or a subclass.
    Untried { class: String, name: String },
}

impl Exclusion {
    /// What the gap's id calls it.
    pub fn subject(&self) -> String {
        let path = &self.path;
        match &self.what {
            Excluded::Variant { name, .. } | Excluded::Untried { name, .. } => {
                format!("{path}.{name}")
            }
            Excluded::Null(_) => format!("{path}=None"),
            Excluded::Fractions => format!("{path}:fractions"),
            Excluded::Repeats(_) => format!("{path}:repeats"),
            Excluded::Keys(_) => format!("{path}:keys"),
            Excluded::Parameter(_) | Excluded::Variadic { .. } => path.clone(),
            Excluded::Default | Excluded::UncomparedDefault(_) => format!("{path}="),
            Excluded::DefaultValue(_) => format!("{path}:default"),
            Excluded::Name => format!("{path}:name"),
            Excluded::Position => format!("{path}:position"),
        }
    }

    /// Whether it is about the values at `path`, or below it. An exclusion about how an argument is
    /// passed never is, as no type can rule that out.
    pub fn is_within(&self, path: &[Segment]) -> bool {
        let is_same = |step: (&Segment, &Segment)| match step {
            (Segment::Name(a), Segment::Name(b)) => same_name(a, b),
            (a, b) => a == b,
        };
        let own = Segment::path(&self.path).unwrap_or_default();
        let is_of_values = !matches!(
            self.what,
            Excluded::Default
                | Excluded::UncomparedDefault(_)
                | Excluded::Name
                | Excluded::Position
        );
        is_of_values && own.len() >= path.len() && own.iter().zip(path).all(is_same)
    }

    /// Its gap. `port` is the language in which the lines that close the gap are written.
    pub fn gap(&self, port: &Language) -> Gap {
        let kind = match self.what {
            Excluded::UncomparedDefault(_)
            | Excluded::Untried { .. }
            | Excluded::Variadic { port_has_one: true } => GapKind::Uncompared,
            Excluded::DefaultValue(_) => GapKind::Narrowed,
            _ => GapKind::Missing,
        };
        Gap::omission(kind, self.subject(), self.message(port))
    }

    fn message(&self, port: &Language) -> String {
        let path = &self.path;
        let field = path.rsplit('.').next().unwrap_or(path);
        let spell = |shape: &Shape| spelling::of_shape(port, shape);
        let retype =
            |shape: &Shape| format!("Give the port's `{path}` the type:\n  {}", spell(shape));
        match &self.what {
            Excluded::Variant { name, payload } => format!(
                "For `{path}`, upstream takes `{name}` and the port does not, so it was never \
                 tried. Let the port's type have it, as:\n  {}{}",
                (port.syntax.variant)(name),
                payload
                    .as_ref()
                    .map_or(String::new(), |it| format!("({})", spell(it)))
            ),
            Excluded::Null(content) => format!(
                "For `{path}`, only upstream takes None, so it was never tried. {}",
                retype(&Shape::Option(Box::new(content.clone())))
            ),
            Excluded::Fractions => format!(
                "For `{path}`, upstream takes a float and the port an integer, so no fraction was \
                 tried. {}",
                retype(&Shape::Float(Default::default()))
            ),
            Excluded::Repeats(list) => format!(
                "For `{path}`, upstream takes a list and the port a set or map, so no repeated \
                 element or key was tried. {}",
                retype(list)
            ),
            Excluded::Keys(map) => format!(
                "For `{path}`, upstream takes any map and the port a record, so no map with other \
                 or fewer keys than its fields was tried. {}\nIf upstream takes only those keys, \
                 say so with a TypedDict.",
                retype(map)
            ),
            Excluded::Parameter(shape) => format!(
                "Only upstream has the parameter `{path}`, so it always kept its default. Add it \
                 to the port:\n  {path}: {}",
                spell(shape)
            ),
            Excluded::Default => format!(
                "Upstream's callers may leave out `{path}`, and the port's may not. Give it the \
                 same default in the port:\n  {field} = …"
            ),
            Excluded::UncomparedDefault([upstream, port]) => format!(
                "The default of `{path}` is `{upstream}` in upstream and `{port}` in the port. No \
                 input leaves it out, as an expression of the manifest reads it. Give the port \
                 upstream's default:\n  {field} = {upstream}"
            ),
            Excluded::DefaultValue(default) => format!(
                "Upstream's default for `{path}` is {}, which the port's type cannot hold, so it \
                 was never tried. Widen the type, or let the port take None for the \
                 default:\n  {path}: {}",
                default.to_json(),
                port.syntax.types.option.replace('$', "…")
            ),
            Excluded::Name => format!(
                "Upstream's callers may pass `{path}` by that name, and the port's may not. Let \
                 the port have the name, and no `/` after it:\n  {path}: …"
            ),
            Excluded::Position => format!(
                "Upstream's callers may pass `{path}` by position, and the port's only by name. \
                 Move it before the port's `*`:\n  {path}, *"
            ),
            Excluded::Variadic { .. } => variadic_message(path),
            Excluded::Untried { class, name } => format!(
                "For `{path}`, upstream takes a `{class}`, but no input could be made with its \
                 `{name}`. Name glue as each side that takes plain values and builds one:\n  \
                 def glue(…):\n      return original({class}(…))"
            ),
        }
    }
}

fn variadic_message(starred: &str) -> String {
    let name = starred.trim_start_matches('*');
    let annotation = if starred.starts_with("**") {
        "dict[str, …]"
    } else {
        "list[…]"
    };
    format!(
        "Upstream takes `{starred}`, and was given nothing for it. Name glue as upstream that \
         passes it on, and let the port take `{name}` likewise:\n  \
         def glue(…, {name}: {annotation}):\n      return original(…, {starred})"
    )
}
