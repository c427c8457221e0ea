//! Finds the state of a class that its methods show, and that an outcome leaves out.
//!
//! An outcome has an object's items, or else its public fields and getters, or else its JSON or its
//! text. `guest/encode.mjs` writes it.

use super::reader::{constructor_of, without_default};
use oxc_ast::ast::*;
use oxc_span::GetSpan;
use std::collections::BTreeSet;
use twinfuzz_value::Unseen;

/// The methods that an object without public state is written by.
const WRITERS: [&str; 2] = ["toJSON", "toString"];

struct Member<'a> {
    /// As the source has it, such as `#total` or `[Symbol.iterator]` without its brackets.
    name: &'a str,
    is_private: bool,
    /// A field has none.
    method: Option<&'a MethodDefinition<'a>>,
}

fn members<'a>(class: &'a Class<'a>, text: &'a str) -> Vec<Member<'a>> {
    let member = |name: &'a str, accessibility: Option<TSAccessibility>, method| Member {
        name,
        is_private: name.starts_with(['#', '_'])
            || accessibility.is_some_and(|it| it != TSAccessibility::Public),
        method,
    };
    let mut members = Vec::new();
    for element in class.body.body.iter().filter(|it| !it.r#static()) {
        match element {
            ClassElement::PropertyDefinition(it) => {
                members.push(member(
                    it.key.span().source_text(text),
                    it.accessibility,
                    None,
                ));
            }
            ClassElement::MethodDefinition(it) if !it.kind.is_constructor() => {
                let name = it.key.span().source_text(text);
                members.push(member(name, it.accessibility, Some(&**it)));
            }
            _ => {}
        }
    }
    let parameters = constructor_of(class)
        .into_iter()
        .flat_map(|it| &it.value.params.items);
    for parameter in parameters.filter(|it| it.has_modifier()) {
        let name = without_default(parameter).0.get_identifier_name();
        members.extend(name.map(|it| member(it.as_str(), parameter.accessibility, None)));
    }
    members
}

/// The members that `start` uses, directly or through others, and those of `start` too.
fn used_by<'a>(start: Vec<&'a str>, members: &[Member<'a>], text: &'a str) -> BTreeSet<&'a str> {
    let is_in_name = |letter: char| letter.is_alphanumeric() || "#_$".contains(letter);
    let (mut waiting, mut used) = (start, BTreeSet::new());
    while let Some(name) = waiting.pop() {
        if !used.insert(name) {
            continue;
        }
        let namesakes = members.iter().filter(|it| it.name == name);
        for method in namesakes.filter_map(|it| it.method) {
            let uses = method.span.source_text(text).split("this.").skip(1);
            waiting.extend(uses.filter_map(|rest| rest.split(|it| !is_in_name(it)).next()));
        }
    }
    used
}

/// Names the first public method that uses a private field which nothing in an outcome shows.
pub fn hidden_state<'a>(class: &'a Class<'a>, text: &'a str) -> Option<Unseen> {
    let members = members(class, text);
    let (methods, state): (Vec<_>, Vec<_>) =
        members.iter().filter(|it| !it.is_private).partition(|it| {
            it.method
                .is_some_and(|it| it.kind != MethodDefinitionKind::Get)
        });
    let mut shown = Vec::from_iter(state.iter().map(|it| it.name));
    if shown.is_empty() {
        shown.extend(WRITERS);
    }
    shown.push("Symbol.iterator");
    let shown = used_by(shown, &members, text);
    let is_hidden = |name: &&str| {
        let is_it = |it: &Member<'_>| it.name == *name && it.is_private && it.method.is_none();
        !shown.contains(name) && members.iter().any(is_it)
    };
    let method = methods
        .iter()
        .map(|it| it.name)
        .find(|name| used_by(vec![name], &members, text).iter().any(is_hidden))?;
    let class = class.name()?;
    Some(Unseen {
        subject: format!("returned:{class}"),
        message: format!(
            "Upstream returns an object with private state that only methods such as \
             `{class}.{method}` show, so that was not compared. Name glue as each side that calls \
             them:\n  return [result, result.{method}()];"
        ),
        is_narrowed: false,
    })
}
