//! The text of a new manifest, whose comments show each option on the pair's own parameters.

use toml_edit::Key;
use twinfuzz_value::Shape;

/// What a manifest could say of one parameter.
struct Example {
    name: String,
    rule: &'static str,
    assumption: String,
}

/// `targets` are the lines that name the sides. `domain` is that of a pair that can run already.
pub fn manifest(targets: &str, domain: Option<&Shape>) -> String {
    let mut examples = domain.map(examples).unwrap_or_default();
    if examples.is_empty() {
        let assumption = "input.parameter != 0".into();
        examples.push(Example {
            name: "parameter".into(),
            rule: "type = \"int\"",
            assumption,
        });
    }
    let inputs: String = examples
        .iter()
        .map(|it| format!("# {} = {{ {} }}\n", Key::new(&it.name), it.rule))
        .collect();
    include_str!("pair.toml.in")
        .replace(
            "@assume@",
            &toml::Value::from(&*examples[0].assumption).to_string(),
        )
        .replace("@inputs@", &inputs)
        .replace("@targets@", targets)
}

fn examples(domain: &Shape) -> Vec<Example> {
    let Shape::Record(of, shapes) = domain else {
        return Vec::new();
    };
    let example = |(name, shape): (&String, &Shape)| {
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
            name: name.clone(),
            rule,
            assumption,
        })
    };
    of.fields.iter().zip(shapes).filter_map(example).collect()
}
