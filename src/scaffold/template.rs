//! The text of a new manifest, whose comments show each option on the pair's own parameters.

use toml_edit::Key;
use twinfuzz_value::sequence::{CALLS, NEW};
use twinfuzz_value::{EnumShape, Shape};

/// What a manifest could say of one parameter.
struct Example {
    /// The path, as TOML spells it.
    key: String,
    rule: &'static str,
    assumption: String,
}

/// `targets` are the lines that name the sides. `domain` is that of a pair that can run already.
pub fn manifest(targets: &str, domain: Option<&Shape>) -> String {
    let mut examples = domain.map(examples).unwrap_or_default();
    if examples.is_empty() {
        let assumption = "input.parameter != 0".into();
        examples.push(Example {
            key: "parameter".into(),
            rule: "type = \"int\"",
            assumption,
        });
    }
    let inputs: String = examples
        .iter()
        .map(|it| format!("# {} = {{ {} }}\n", it.key, it.rule))
        .collect();
    let methods = domain.and_then(Shape::as_sequence).map(|(_, methods)| {
        let name = methods.variants.first().map_or("method", |it| &it.name);
        format!(
            "\n# The port's name for a method of upstream's. `false` leaves the method out.\n\
             # [methods]\n# {} = {}\n",
            Key::new(name),
            toml::Value::from(name)
        )
    });
    include_str!("pair.toml.in")
        .replace(
            "@assume@",
            &toml::Value::from(&*examples[0].assumption).to_string(),
        )
        .replace("@inputs@", &inputs)
        .replace("@methods@", &methods.unwrap_or_default())
        .replace("@targets@", targets)
}

fn examples(domain: &Shape) -> Vec<Example> {
    match domain.as_sequence() {
        Some((new, methods)) => of_sequence(new, methods),
        None => of_parameters(domain, None),
    }
}

/// The list of calls comes before the methods, as `assume` cannot name their parameters.
fn of_sequence(new: &Shape, methods: &EnumShape) -> Vec<Example> {
    let mut examples = of_parameters(new, Some(NEW));
    examples.push(Example {
        key: CALLS.into(),
        rule: "max_len = 100",
        assumption: format!("len(input.{CALLS}) != 1"),
    });
    for method in &methods.variants {
        if let Some(parameters) = &method.payload {
            examples.extend(of_parameters(parameters, Some(&method.name)));
        }
    }
    examples
}

fn of_parameters(domain: &Shape, method: Option<&str>) -> Vec<Example> {
    let Shape::Record(of, shapes) = domain else {
        return Vec::new();
    };
    let example = |(name, shape): (&String, &Shape)| {
        let path = Vec::from_iter(method.into_iter().chain([name.as_str()]));
        let name = path.join(".");
        let (rule, assumption) = match shape.resolved() {
            Shape::Int(_) | Shape::Float(_) => ("min = 0, max = 100", format!("input.{name} != 0")),
            Shape::Text(_)
            | Shape::Bytes(_)
            | Shape::List(..)
            | Shape::Set(..)
            | Shape::Map(..) => ("max_len = 100", format!("len(input.{name}) > 0")),
            _ => return None,
        };
        Some(Example {
            key: Vec::from_iter(path.iter().map(|it| Key::new(*it).to_string())).join("."),
            rule,
            assumption,
        })
    };
    of.fields.iter().zip(shapes).filter_map(example).collect()
}
