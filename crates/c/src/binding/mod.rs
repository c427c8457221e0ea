//! Reads a C function as one that takes arguments and gives a result: the table in docs/c.md.
//!
//! `parameters` groups pointers with their lengths and finds the results among them, `form` says what
//! each value stands for, and `description` writes the signature for the engine.

mod description;
pub mod form;
mod names;
mod parameters;
pub mod unseen;

use crate::ast::{Flag, Node};
use crate::program::Definition;
use crate::syntax;
use crate::tokens;
use crate::types::{Kind, Type, Types};
use form::{Field, Form, Forms, Items, Length, Variant};
use names::{Names, is_length};
use parameters::Group;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_value::{Shape, Signature};

/// The harness's name for what the function returned. A manifest's `success` can use it.
pub const STATUS: &str = "status";

pub struct Binding<'a> {
    pub function: Definition<'a>,
    /// Its declaration, as the user wrote it.
    text: String,
    pub arguments: Vec<Argument>,
    pub outputs: Vec<Output>,
    pub returned: Returned,
    enums: Vec<Variant>,
}

pub struct Argument {
    pub field: Field,
    pub is_mutable: bool,
}

/// A parameter through which the function gives a result.
pub enum Output {
    /// It points to one value, or to so many items.
    Value { member: String, form: Form },
    /// It points to room for a text or a list.
    Room {
        member: String,
        items: Items,
        /// The parameter that says how much room there is.
        capacity: Option<Length>,
        /// The pointer through which the function says how much it used. Without a capacity, it
        /// holds that at first.
        used: Option<Length>,
    },
}

pub enum Returned {
    Nothing,
    Value(Form),
    Status {
        /// The condition on [`STATUS`] under which the call succeeded.
        success: String,
        /// The names of the statuses, if they are an enum's.
        names: Vec<Variant>,
        /// All its failures are alike, as `false` and `NULL` are.
        is_opaque: bool,
        /// On success it is also a number: the length of the room's content, or else the result.
        counts: bool,
    },
}

/// The harness's name for the parameter at this position.
pub fn member(at: usize) -> String {
    format!("(*twinfuzz_{at})")
}

impl<'a> Binding<'a> {
    /// `text` is that of the function's file, and `success` the manifest's.
    pub fn of(
        function: Definition<'a>,
        text: &str,
        types: &Types<'a>,
        partner: Option<&Signature>,
        success: &[String],
    ) -> Result<Self> {
        let declaration = declaration(&function, text);
        let refuse =
            |problem: String| syntax::needs_glue(&function, &declaration, &problem, partner);
        let unfit = |group: &Group<'_>| {
            let node = function.node.children("ParmVarDecl").nth(group.at);
            let of = node.map_or("", |it| &it.written_type);
            refuse(format!(
                "twinfuzz cannot tell what the parameter `{}`, of type `{of}`, stands for",
                group.name
            ))
        };
        if function.node.has(Flag::Variadic) {
            return Err(refuse("twinfuzz cannot make arguments for `...`".into()));
        }
        let names = Names::of(partner);
        let mut forms = Forms::new(types, &names);
        let groups = parameters::groups(&function, text, types, partner, !success.is_empty());
        let (results, inputs): (Vec<_>, Vec<_>) = groups.iter().partition(|it| it.is_output);
        let mut arguments = Vec::new();
        for (at, group) in inputs.into_iter().enumerate() {
            let hint = partner
                .and_then(|it| it.parameters.get(at))
                .map(|it| &it.shape);
            let mut form = argument(&mut forms, group, hint).ok_or_else(|| unfit(group))?;
            // Without a partner to say so, the code tells which pointers may be null.
            let mut parameter = function.node.children("ParmVarDecl").nth(group.at);
            parameter = parameter.filter(|_| partner.is_none() && group.target().is_some());
            if parameter.is_some_and(|it| unseen::tests_for_null(function.node, it)) {
                form = Form::Nullable(form.into());
            }
            let field = Field {
                name: group.name.clone(),
                member: member(group.at),
                is_bit_field: false,
                form,
            };
            arguments.push(Argument {
                field,
                is_mutable: group.is_writable(),
            });
        }

        forms.are_results = true;
        let (spelt, _) = function.node.plain_type.split_once('(').unwrap_or_default();
        let mut result = types.parse(spelt, None);
        if function.node.plain_type[spelt.len()..].starts_with("(*") {
            result.kind = Kind::Other;
        }
        let outputs = outputs(&mut forms, &results).map_err(unfit)?;
        let returned = if outputs.is_empty() && success.is_empty() {
            // The oracle takes 0 and 1 for booleans anyway. This only makes the bytes equal.
            let gives_bool =
                partner.is_some_and(|it| it.text.trim_end_matches(':').ends_with("-> bool"));
            match result.kind {
                Kind::Void => Some(Returned::Nothing),
                _ => forms
                    .of(&result, gives_bool.then_some(&Shape::Bool))
                    .map(Returned::Value),
            }
        } else {
            status(&mut forms, &function, &result, &outputs, success)
        };
        let returned = returned.ok_or_else(|| {
            refuse(format!(
                "twinfuzz cannot tell what the result, of type `{}`, stands for",
                spelt.trim()
            ))
        })?;
        let is_counted = matches!(returned, Returned::Status { counts: true, .. });
        let lacks_length = |it: &Output| {
            matches!(
                it,
                Output::Room {
                    items: Items::Bytes | Items::Of(_),
                    used: None,
                    ..
                }
            )
        };
        if outputs.iter().any(lacks_length) && !is_counted {
            return Err(refuse(
                "nothing says how many items the function writes".into(),
            ));
        }
        if !success.is_empty() && matches!(result.kind, Kind::Void) {
            return Err(Error::Signature(format!(
                "`success` needs a status, and `{declaration}` returns none"
            )));
        }
        Ok(Self {
            enums: forms.enums,
            function,
            text: declaration,
            arguments,
            outputs,
            returned,
        })
    }
}

fn declaration(function: &Definition<'_>, text: &str) -> String {
    let start = |node: &Node| Some(node.ends?[0].at.offset);
    let span = start(function.node).zip(function.node.body().and_then(start));
    match span {
        Some((start, end)) if start < end => tokens::joined(text, &(start..end)),
        _ => format!("{}: {}", function.name, function.node.written_type),
    }
}

fn argument<'a>(forms: &mut Forms<'a>, group: &Group<'a>, hint: Option<&Shape>) -> Option<Form> {
    let Some(target) = group.target() else {
        return forms.of(&group.of, hint);
    };
    forms.nullable(hint, |forms, hint| {
        match (group.most, group.declared_size) {
            (Some(most), _) => {
                let member = member(group.at + 1);
                Some(Form::Counted(
                    forms.items(target, hint)?,
                    Length { member, most },
                ))
            }
            (_, Some(size)) => match forms.items(target, hint)? {
                Items::Text if target.is_const => Some(Form::String { is_text: true }),
                items => Some(Form::Fixed(items, size)),
            },
            _ => forms.pointer(target, hint),
        }
    })
}

/// An `Err` has the parameter that needs glue.
fn outputs<'a, 'g>(
    forms: &mut Forms<'a>,
    groups: &[&'g Group<'a>],
) -> Result<Vec<Output>, &'g Group<'a>> {
    let mut outputs = Vec::new();
    let mut groups = groups.iter().copied().peekable();
    while let Some(group) = groups.next() {
        let (target, member) = (group.target().ok_or(group)?, self::member(group.at));
        let is_sequence = group.most.is_some()
            || matches!(
                target.kind,
                Kind::Char { .. } | Kind::Void | Kind::Integer { bits: 8, .. }
            );
        let used = groups.next_if(|next| {
            let is_count = next
                .target()
                .is_some_and(|it| is_length(&next.name, &it.kind) || next.name == "written");
            is_count && is_sequence && group.declared_size.is_none()
        });
        let used = used.and_then(|used| {
            let most = *used.target()?.kind.range(None)?.end();
            Some(Length {
                member: self::member(used.at),
                most,
            })
        });
        let capacity = group.most.map(|most| Length {
            member: self::member(group.at + 1),
            most,
        });
        let has_room = outputs.iter().any(|it| matches!(it, Output::Room { .. }));
        outputs.push(if capacity.is_some() || used.is_some() {
            let items = forms
                .items(target, None)
                .filter(|_| !has_room)
                .ok_or(group)?;
            Output::Room {
                member,
                items,
                capacity,
                used,
            }
        } else {
            let form = match (group.declared_size, &target.kind) {
                (Some(size), _) => forms
                    .items(target, None)
                    .map(|items| Form::Fixed(items, size)),
                (None, Kind::Char { .. }) => None,
                (None, _) => forms.of(target, None).map(|it| Form::Pointer(it.into())),
            };
            Output::Value {
                member,
                form: form.ok_or(group)?,
            }
        });
    }
    Ok(outputs)
}

/// Reads the function's own result as its status.
fn status<'a>(
    forms: &mut Forms<'a>,
    function: &Definition<'_>,
    result: &Type<'a>,
    outputs: &[Output],
    success: &[String],
) -> Option<Returned> {
    let lacks_length = outputs
        .iter()
        .any(|it| matches!(it, Output::Room { used: None, .. }));
    let is_integer = matches!(result.kind, Kind::Integer { .. });
    let is_opaque = matches!(result.kind, Kind::Bool | Kind::Pointer(_));
    let names = match &result.kind {
        Kind::Void => return Some(Returned::Nothing),
        Kind::Enum(_, definition) => forms.variants(definition),
        // It may be an error's message or the end of what was read, unless it is the text's start.
        Kind::Pointer(_) if success.is_empty() && !lacks_length => return None,
        _ if is_integer || is_opaque => Vec::new(),
        _ => return None,
    };
    let (success, counts) = if success.is_empty() {
        // A function that writes a text returns its length, as `snprintf` does, unless all that it
        // returns is constants.
        let mut returns = function
            .node
            .descendants()
            .filter(|it| it.kind == "ReturnStmt");
        let counts = is_integer && lacks_length && !returns.all(|it| it.inner.iter().all(is_fixed));
        let test = if is_opaque {
            "!= 0"
        } else if counts {
            ">= 0"
        } else {
            "== 0"
        };
        let cast = if counts { "(long long)" } else { "" };
        (format!("{cast}{STATUS} {test}"), counts)
    } else {
        let conditions: Vec<_> = success.iter().map(|it| condition(it)).collect();
        let is_open = success.iter().any(|it| it.contains(['<', '>']));
        (
            conditions.join(" || "),
            is_integer && is_open && (lacks_length || outputs.is_empty()),
        )
    };
    Some(Returned::Status {
        success,
        names,
        is_opaque,
        counts,
    })
}

/// Whether an expression gives one of a few constants.
fn is_fixed(expression: &Node) -> bool {
    match expression.bare() {
        choice if choice.kind == "ConditionalOperator" => choice.inner[1..].iter().all(is_fixed),
        other => other.is_constant(),
    }
}

/// One entry of `success` as a condition: a value, the end of a comparison, or a whole condition.
fn condition(entry: &str) -> String {
    let words = tokens::from(entry, 0).map(|token| match token.text {
        "result" | "returned" => STATUS,
        word => word,
    });
    let words: Vec<_> = words.collect();
    let code = words.join(" ");
    if words.contains(&STATUS) {
        format!("({code})")
    } else if entry.trim_start().starts_with(['<', '>', '=', '!']) {
        format!("({STATUS} {code})")
    } else {
        format!("({STATUS} == ({code}))")
    }
}
