//! Writes the code that reads an input, calls a function and writes its outcome.
//!
//! It follows the target's own code in one translation unit, so it can call static functions. It
//! names no type: each value is reached from a parameter, whose type `__typeof__` repeats.

use crate::binding::form::{Field, Form, Items, Length, Variant};
use crate::binding::{Binding, Output, Returned, STATUS, member};
use std::fmt::Write;
use twinfuzz_executor::native::symbol_suffix;
use twinfuzz_wire::{Ending, Put, Tag};

/// Appends a line of code.
macro_rules! emit {
    ($writer:expr, $($format:tt)*) => {{
        let _ = writeln!($writer.code, $($format)*);
    }};
}

const PRELUDE: &str = r#"
#define TWINFUZZ_OWN __attribute__((no_sanitize("address", "undefined", "coverage")))
#ifdef __cplusplus
#define TWINFUZZ_EXPORTED extern "C" __attribute__((visibility("default"))) TWINFUZZ_OWN
#else
#define TWINFUZZ_EXPORTED __attribute__((visibility("default"))) TWINFUZZ_OWN
#endif
/* The loader asks every library for this. C has no classes, so nothing calls it. */
TWINFUZZ_EXPORTED void twinfuzz_sequence(void) {}
"#;
const ANY_LENGTH: &str = "(twinfuzz_size)-1";

pub fn write<'a>(bindings: impl IntoIterator<Item = &'a Binding<'a>>) -> String {
    let mut writer = Writer {
        code: PRELUDE.to_owned(),
        variables: 0,
        checks_fill: false,
    };
    bindings.into_iter().for_each(|it| writer.function(it));
    writer.code
}

/// Bytes as a string literal.
fn literal(bytes: &[u8]) -> String {
    let spelt = bytes.iter().map(|&byte| match byte {
        b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' | b'_' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", String::from_iter(spelt))
}

/// The size of what `pointer` points to, which may be `void`.
fn item_size(items: &Items, pointer: &str) -> String {
    match items {
        Items::Of(_) => format!("sizeof *{pointer}"),
        _ => "1".into(),
    }
}

struct Writer {
    code: String,
    variables: usize,
    /// Whether the values that are being written may never have been set.
    checks_fill: bool,
}

impl Writer {
    fn variable(&mut self) -> String {
        self.variables += 1;
        format!("twinfuzz_v{}", self.variables)
    }

    fn function(&mut self, binding: &Binding<'_>) {
        let function = &binding.function;
        let (name, suffix) = (&function.name, symbol_suffix(&function.node.name));
        let is_cpp = function.unit.compilation.is_cpp;
        if !is_cpp && !function.is_static() {
            // Without this, an `inline` function has no definition to link with.
            emit!(self, "extern __typeof__({name}) ({name});");
        }
        emit!(
            self,
            "TWINFUZZ_OWN static void twinfuzz_body_{suffix}(void) {{"
        );
        let mut arguments = Vec::new();
        for (at, parameter) in function.node.children("ParmVarDecl").enumerate() {
            let of = format!("__typeof__({})", parameter.written_type);
            emit!(
                self,
                "{of} *twinfuzz_{at} = ({of} *)twinfuzz_value(sizeof({of}));"
            );
            arguments.push(member(at));
        }
        binding
            .arguments
            .iter()
            .for_each(|it| self.get_field("", &it.field));
        binding.outputs.iter().for_each(|it| self.prepare(it));
        let call = format!("({name})({})", arguments.join(", "));
        emit!(self, "{}", if is_cpp { "try {" } else { "{" });
        match binding.returned {
            Returned::Nothing => emit!(self, "{call};"),
            _ => emit!(self, "__typeof__({call}) twinfuzz_{STATUS} = {call};"),
        }
        self.outcome(binding);
        emit!(
            self,
            "{}",
            if is_cpp {
                "} catch (...) { twinfuzz_put_exception(); }"
            } else {
                "}"
            }
        );
        for (at, argument) in binding
            .arguments
            .iter()
            .enumerate()
            .filter(|it| it.1.is_mutable)
        {
            emit!(self, "if (twinfuzz_is_watched({at})) {{");
            self.put_field("", &argument.field);
            emit!(self, "}}");
        }
        emit!(self, "}}");
        let export = "TWINFUZZ_EXPORTED struct twinfuzz_region twinfuzz";
        emit!(
            self,
            "{export}_call_{suffix}(const void *twinfuzz_input, twinfuzz_size twinfuzz_length) {{"
        );
        emit!(
            self,
            "return twinfuzz_run(twinfuzz_input, twinfuzz_length, twinfuzz_body_{suffix}, (void (*)(void))&{name}); }}"
        );
        // The supervisor has the signature already, so the description only says that it is there.
        emit!(
            self,
            "{export}_describe_{suffix}(void) {{ struct twinfuzz_region twinfuzz_it = {{\"{{}}\", 2}}; return twinfuzz_it; }}"
        );
    }

    fn prepare(&mut self, output: &Output) {
        match output {
            Output::Value { member, form } => {
                let size = match form {
                    Form::Fixed(items, length) => {
                        format!("{length} * {}", item_size(items, member))
                    }
                    _ => format!("sizeof *{member}"),
                };
                emit!(self, "twinfuzz_point(&{member}, twinfuzz_result({size}));");
            }
            Output::Room {
                member,
                items,
                capacity,
                used,
            } => {
                let most = capacity
                    .iter()
                    .chain(used)
                    .map(|it| it.most)
                    .min()
                    .unwrap_or(0);
                let size = item_size(items, member);
                emit!(
                    self,
                    "twinfuzz_point(&{member}, twinfuzz_room({size}, {most}ULL));"
                );
                let mut holder = capacity.as_ref().map(|it| it.member.clone());
                if let Some(Length { member, .. }) = used {
                    emit!(
                        self,
                        "twinfuzz_point(&{member}, twinfuzz_buffer(sizeof *{member}));"
                    );
                    holder.get_or_insert(format!("*{member}"));
                }
                holder
                    .iter()
                    .for_each(|it| self.store(it, "twinfuzz_capacity()"));
            }
        }
    }

    fn outcome(&mut self, binding: &Binding<'_>) {
        let status = format!("twinfuzz_{STATUS}");
        let mut count = None;
        if let Returned::Status {
            success,
            names,
            is_opaque,
            counts,
        } = &binding.returned
        {
            emit!(
                self,
                "__typeof__({status}) {STATUS} = {status};\nif (!({success})) {{"
            );
            let named = |it: &Variant| {
                format!(
                    "(long long){status} == {} ? {} : ",
                    number(it),
                    literal(it.name.as_bytes())
                )
            };
            let names = String::from_iter(names.iter().map(named));
            let unnamed = if *is_opaque { "\"\"" } else { "0" };
            emit!(
                self,
                "twinfuzz_put_status({names}{unnamed}, (long long){status});\n}} else"
            );
            count = counts.then_some(&*status);
        }
        emit!(self, "{{");
        self.raw(&[Ending::Returned as u8]);
        match (&binding.returned, &binding.outputs[..], count) {
            (Returned::Value(form), ..) => self.put(&status, form, ""),
            (_, [], Some(count)) => emit!(self, "twinfuzz_put_signed({count});"),
            (_, [], None) => emit!(self, "twinfuzz_put_null();"),
            (_, [only], _) => self.put_output(only, count),
            (_, several, _) => {
                emit!(self, "twinfuzz_put_list({});", several.len());
                several.iter().for_each(|it| self.put_output(it, count));
            }
        }
        emit!(self, "}}");
    }

    /// `count` is what the function returned, if that is a length.
    fn put_output(&mut self, output: &Output, count: Option<&str>) {
        match output {
            Output::Value { member, form } => {
                self.checks_fill = true;
                self.put(member, form, "");
                self.checks_fill = false;
            }
            Output::Room {
                items: Items::Text,
                used: None,
                ..
            } => {
                emit!(
                    self,
                    "twinfuzz_put_room({}, {});",
                    count.unwrap_or("0"),
                    u8::from(count.is_some())
                );
            }
            Output::Room {
                member,
                items,
                used,
                ..
            } => {
                let used = used.as_ref().map(|it| format!("*{}", it.member));
                let length = used.as_deref().or(count).unwrap_or("0");
                self.put_items(member, items, &format!("twinfuzz_fitting({length})"));
            }
        }
    }

    fn raw(&mut self, bytes: &[u8]) {
        emit!(
            self,
            "twinfuzz_put_raw({}, {});",
            literal(bytes),
            bytes.len()
        );
    }

    /// Stores by address, as the value may be `const`.
    fn store(&mut self, value: &str, number: &str) {
        emit!(self, "twinfuzz_store(&{value}, sizeof {value}, {number});");
    }

    /// Code that reads a form which is a number in C.
    fn get_number(&mut self, form: &Form) -> String {
        let Form::Enum(_, variants) = form else {
            return "twinfuzz_get_int()".into();
        };
        let table = self.variable();
        let values: Vec<_> = variants.iter().map(number).collect();
        emit!(
            self,
            "static const long long {table}[] = {{{}}};",
            values.join(", ")
        );
        format!("{table}[twinfuzz_get_count({ANY_LENGTH})]")
    }

    fn get_field(&mut self, owner: &str, field: &Field) {
        let value = format!("{owner}{}", field.member);
        if field.is_bit_field {
            let number = self.get_number(&field.form);
            emit!(self, "{value} = {number};");
        } else {
            self.get(&value, &field.form, owner);
        }
    }

    /// Reads `value` from the input. `owner` is the struct that has its length, if it has one.
    fn get(&mut self, value: &str, form: &Form, owner: &str) {
        match form {
            Form::Bool | Form::Int(_) | Form::Byte | Form::Letter | Form::Enum(..) => {
                let number = self.get_number(form);
                self.store(value, &number);
            }
            Form::Float { .. } => emit!(self, "twinfuzz_get_float(&{value}, sizeof {value});"),
            Form::Record(_, fields) => {
                emit!(self, "twinfuzz_get_count({ANY_LENGTH});");
                fields.iter().for_each(|it| self.get_field(value, it));
            }
            Form::Chars(size) => emit!(self, "twinfuzz_get_chars({value}, {size});"),
            Form::Array(items, length) => {
                emit!(self, "twinfuzz_get_count({length});");
                self.get_items(value, items, &length.to_string());
            }
            Form::String { .. } => emit!(self, "twinfuzz_point(&{value}, twinfuzz_get_string());"),
            Form::Pointer(target) => {
                emit!(
                    self,
                    "twinfuzz_point(&{value}, twinfuzz_buffer(sizeof *{value}));"
                );
                self.get(&format!("(*{value})"), target, "");
            }
            Form::Fixed(items, length) => {
                emit!(
                    self,
                    "twinfuzz_point(&{value}, twinfuzz_buffer({length} * {}));",
                    item_size(items, value)
                );
                self.get(value, &in_place(items, *length), "");
            }
            Form::Counted(items, Length { member, most }) => {
                let count = self.variable();
                emit!(
                    self,
                    "twinfuzz_size {count} = twinfuzz_get_count({most}ULL);"
                );
                self.store(&format!("{owner}{member}"), &count);
                emit!(
                    self,
                    "twinfuzz_point(&{value}, twinfuzz_buffer({count} * {}));",
                    item_size(items, value)
                );
                self.get_items(value, items, &count);
            }
            Form::Nullable(pointer) => {
                emit!(self, "if (!twinfuzz_get_null()) {{");
                self.get(value, pointer, owner);
                emit!(self, "}}");
            }
        }
    }

    fn get_items(&mut self, start: &str, items: &Items, count: &str) {
        let Items::Of(item) = items else {
            return emit!(self, "twinfuzz_get_bytes({start}, {count});");
        };
        let at = self.variable();
        emit!(
            self,
            "{{ twinfuzz_size {at}; for ({at} = 0; {at} < {count}; {at}++) {{"
        );
        self.get(&format!("{start}[{at}]"), item, "");
        emit!(self, "}} }}");
    }

    fn put_field(&mut self, owner: &str, field: &Field) {
        let checked_fill = self.checks_fill;
        if field.is_bit_field && std::mem::take(&mut self.checks_fill) {
            // A bit-field has no bytes of its own, so it is always in doubt.
            emit!(self, "twinfuzz_check_written(0, 0);");
        }
        self.put(&format!("{owner}{}", field.member), &field.form, owner);
        self.checks_fill = checked_fill;
    }

    fn put(&mut self, value: &str, form: &Form, owner: &str) {
        let is_whole = matches!(
            form,
            Form::Record(..) | Form::Array(Items::Of(_), _) | Form::Pointer(_) | Form::Fixed(..)
        );
        if self.checks_fill && !is_whole {
            let last = match form {
                Form::Array(_, length) => format!("{value}[{}]", length - 1),
                Form::Chars(_) => format!("{value}[0]"),
                _ => value.to_owned(),
            };
            emit!(self, "twinfuzz_check_written(&{last}, sizeof {last});");
        }
        let signed = format!("twinfuzz_put_signed((long long){value});");
        match form {
            Form::Bool => emit!(
                self,
                "if ({value} == 0 || {value} == 1) twinfuzz_put_bool({value}); else {signed}"
            ),
            Form::Int(range) if *range.start() < 0 => emit!(self, "{signed}"),
            Form::Int(_) => emit!(self, "twinfuzz_put_unsigned({value});"),
            Form::Byte => emit!(self, "twinfuzz_put_unsigned((unsigned char){value});"),
            Form::Letter => emit!(self, "twinfuzz_put_bytes(&{value}, 1, 1);"),
            Form::Float { .. } => emit!(self, "twinfuzz_put_float({value});"),
            Form::Enum(_, variants) => {
                emit!(self, "switch ((long long){value}) {{");
                for variant in variants {
                    let mut bytes = Vec::new();
                    bytes.put_tagged(Tag::UnitVariant, variant.name.as_bytes());
                    emit!(self, "case {}:", number(variant));
                    self.raw(&bytes);
                    emit!(self, "break;");
                }
                emit!(self, "default: {signed} }}");
            }
            Form::Record(name, fields) => {
                let mut bytes = Vec::new();
                bytes.put_tagged(Tag::Record, name.as_bytes());
                bytes.put_u32(fields.len() as u32);
                self.raw(&bytes);
                for field in fields {
                    bytes.clear();
                    bytes.put_blob(field.name.as_bytes());
                    self.raw(&bytes);
                    self.put_field(value, field);
                }
            }
            Form::Chars(size) => emit!(self, "twinfuzz_put_string({value}, {size}, 1);"),
            Form::Array(items, length) => self.put_items(value, items, &length.to_string()),
            Form::String { is_text } => emit!(
                self,
                "twinfuzz_put_string({value}, {ANY_LENGTH}, {});",
                u8::from(*is_text)
            ),
            Form::Pointer(target) => {
                emit!(self, "twinfuzz_check_read({value}, sizeof *{value});");
                self.put(&format!("(*{value})"), target, "");
            }
            Form::Fixed(items, length) => self.put(value, &in_place(items, *length), ""),
            Form::Counted(items, length) => {
                self.put_items(value, items, &format!("{owner}{}", length.member))
            }
            Form::Nullable(pointer) => {
                emit!(self, "if (!{value}) twinfuzz_put_null(); else {{");
                self.put(value, pointer, owner);
                emit!(self, "}}");
            }
        }
    }

    fn put_items(&mut self, start: &str, items: &Items, count: &str) {
        let Items::Of(item) = items else {
            let is_text = u8::from(matches!(items, Items::Text));
            return emit!(self, "twinfuzz_put_bytes({start}, {count}, {is_text});");
        };
        let (at, end) = (self.variable(), self.variable());
        emit!(self, "{{ twinfuzz_size {at}, {end} = {count};");
        emit!(
            self,
            "twinfuzz_check_read({start}, {end} * sizeof *{start}); twinfuzz_put_list({end});"
        );
        emit!(self, "for ({at} = 0; {at} < {end}; {at}++) {{");
        self.put(&format!("{start}[{at}]"), item, "");
        emit!(self, "}} }}");
    }
}

/// The form of the array that a pointer to so many items stands for.
fn in_place(items: &Items, length: usize) -> Form {
    match items {
        Items::Text => Form::Chars(length),
        _ => Form::Array(items.clone(), length),
    }
}

/// A variant's value as a `long long`.
fn number(variant: &Variant) -> String {
    format!("(long long){}ULL", variant.value as u64)
}
