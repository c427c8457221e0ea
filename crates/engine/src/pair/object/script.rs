//! Spells a sequence as a few lines of upstream's language, which can be pasted into a test.

use super::{Object, Step};
use twinfuzz_side::script::{COUNTER, ScriptSyntax, Statement};
use twinfuzz_value::{Outcome, Value};
use twinfuzz_wire::sequence::{Action, OWN_OBJECT};

/// Fewer statements in a row are not made a loop.
const SHORTEST_LOOP: usize = 4;
/// Variables are named after the class, unless that would hide one of these.
const RESERVED: &str = "bool box bytes class dict enum filter float fn for id impl int iter len \
    list loop map match mod n next object pass range ref set str struct trait tuple type use while";

impl Object {
    /// The lines for the steps up to the one that upstream's outcome is of. There are none if its
    /// language has no way to spell them.
    pub fn script(&self, input: &Value, outcomes: [&Outcome; 2]) -> Vec<String> {
        let language = self.methods[super::CONSTRUCTOR].pair.upstream.language;
        let Some(syntax) = language.syntax.script else {
            return Vec::new();
        };
        let mut steps = self.steps(input);
        if self.last_step(input, outcomes).is_some() {
            steps.truncate(outcomes[0].earlier.len() + 1);
        }
        let mut ends = outcomes[0].steps();
        let mut variables = Vec::new();
        let mut statements = Vec::new();
        for (index, step) in steps.iter().enumerate() {
            let outcome = ends.next();
            let is_last = index + 1 == steps.len();
            let passed = outcome.filter(|_| !is_last);
            let line = self.line(syntax, step, passed, &mut variables);
            let is_implicit = step.calls == 0 && step.action != Action::Construct;
            if is_last || !(is_implicit || outcome.is_some_and(Outcome::is_skipped)) {
                statements.push(line);
            }
        }
        // The outcomes are those of the last line, so it stays out of any loop.
        let last = statements.pop().map(|line| line.code);
        let code = with_loops(syntax, &statements).into_iter().chain(last);
        let code = Vec::from_iter(code).join("\n");
        let lines = (syntax.preamble)(&code).into_iter().chain(code.lines());
        lines.map(str::to_owned).collect()
    }

    /// `outcome` is given if more steps follow. `variables` has the name of each object on the
    /// stack.
    fn line(
        &self,
        syntax: &ScriptSyntax,
        step: &Step<'_>,
        outcome: Option<&Outcome>,
        variables: &mut Vec<String>,
    ) -> Line {
        let method = &self.methods[step.method];
        let is_construction = step.action == Action::Construct;
        if is_construction {
            variables.push(match variables.len() {
                0 => variable_for(&self.class),
                1 => "other".into(),
                depth => format!("other{depth}"),
            });
        }
        let operands = variables.split_off(variables.len() - method.operands.len());
        let mut operands = operands.into_iter();
        let given = method.pair.projections[0].adapt(step.arguments);
        let parameters = method.member.signature.iter().flat_map(|it| &it.parameters);
        let mut arguments = Vec::new();
        let mut numbers = Vec::new();
        for (position, (parameter, value)) in parameters.zip(given.children()).enumerate() {
            let argument = if method.operands.contains(&position) {
                operands.next()
            } else {
                (*value != Value::Absent).then(|| (syntax.argument)(parameter, value))
            };
            if let Value::Int(number) = *value
                && argument == Some(number.to_string())
            {
                numbers.push((position, number));
            }
            arguments.push((parameter, argument));
        }
        let gives_object = outcome.is_some_and(
            |outcome| matches!(&outcome.result, Ok(Value::Variant(name, None)) if **name == *OWN_OBJECT),
        );
        let spell = |arguments| {
            (syntax.statement)(&Statement {
                class: &self.class,
                member: &method.member,
                receiver: variables.last().map_or("", String::as_str),
                arguments,
                binds_result: is_construction
                    || (gives_object && step.action != Action::KeepReceiver),
                failure: outcome.and_then(Outcome::failure),
            })
        };
        let counted = numbers.into_iter().map(|(position, number)| {
            let mut arguments = arguments.clone();
            arguments[position].1 = Some(COUNTER.into());
            (spell(arguments), number)
        });
        Line {
            counted: counted.collect(),
            code: spell(arguments),
        }
    }
}

/// The code of one step.
struct Line {
    code: String,
    /// For each integer among its arguments, the code with [`COUNTER`] in its place, and its value.
    counted: Vec<(String, i128)>,
}

/// Makes a loop of each run of lines that are equal, or equal but for a number that counts up.
fn with_loops(syntax: &ScriptSyntax, mut lines: &[Line]) -> Vec<String> {
    let mut pieces = Vec::new();
    while let Some(first) = lines.first() {
        let equal = lines.iter().take_while(|it| it.code == first.code).count();
        let mut best = (equal, (syntax.repeat)(equal, &first.code));
        for (body, start) in &first.counted {
            let is_next = |(line, steps): &(&Line, i128)| {
                let mut counted = line.counted.iter();
                counted.any(|(code, number)| {
                    code == body && number.checked_sub(*steps) == Some(*start)
                })
            };
            let count = lines.iter().zip(0..).take_while(is_next).count();
            if count > best.0 {
                let end = start.saturating_add(count as i128);
                best = (count, (syntax.count)(*start..end, body));
            }
        }
        if best.0 < SHORTEST_LOOP {
            best = (1, first.code.clone());
        }
        lines = &lines[best.0..];
        pieces.push(best.1);
    }
    pieces
}

/// `lru_cache` for `LruCache` or `LRUCache`.
fn variable_for(class: &str) -> String {
    let letters: Vec<char> = class.rsplit('.').next().unwrap_or(class).chars().collect();
    let mut name = String::new();
    for (at, letter) in letters.iter().enumerate() {
        let is_lowercase = |at: usize| letters.get(at).is_some_and(|it| it.is_lowercase());
        if at > 0 && letter.is_uppercase() && (is_lowercase(at - 1) || is_lowercase(at + 1)) {
            name.push('_');
        }
        name.extend(letter.to_lowercase());
    }
    let is_taken = name == class || RESERVED.split_whitespace().any(|word| word == name);
    if is_taken {
        format!("the_{name}")
    } else {
        name
    }
}

#[cfg(test)]
mod tests {
    use super::variable_for;

    #[test]
    fn a_variable_is_named_after_its_class_and_hides_nothing() {
        let names = ["LRUCache", "Outer.OrderBook", "Set", "deque"].map(variable_for);
        assert_eq!(names, ["lru_cache", "order_book", "the_set", "the_deque"]);
    }
}
