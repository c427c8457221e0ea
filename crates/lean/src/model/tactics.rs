//! The stock tactics, and the text of `Proof.lean`.

use super::bodies::Definition;
use super::helpers::Helper;
use super::names::{SIDES, is_in_claim};
use super::statement::Statement;
use super::theory::Outline;
use super::writer::Writer;
use twinfuzz_ir::{Expr, Literal, Node, Op, Type};

/// A proof that takes more work than this is given up, on any machine.
const HEARTBEATS: u32 = 200_000;
/// The input is split into no more cases, and no more products of its parts get bounds.
const MOST_CASES: usize = 64;
const MOST_PRODUCTS: usize = 10;
/// A list of names is wrapped at this column.
const WIDTH: usize = 100;

/// What rewrites the monad's binds to `if`s, and divisions to those that `omega` and `grind` know.
const BIND_LEMMAS: [&str; 3] = ["ok_bind", "error_bind", "ite_bind"];
const DIVISION_LEMMAS: [(&str, &str); 4] = [
    ("Int.fdiv", "Int.fdiv_eq_ediv"),
    ("Int.fmod", "Int.fmod_eq_emod"),
    ("Int.tdiv", "tdiv_eq"),
    ("Int.tmod", "tmod_eq"),
];
/// The helpers that are unfolded only in the hope that their lists are constants.
const LATE_HELPERS: [&str; 4] = ["absOf", "itemAt", "sliceOf", "unconsOf"];
const GRIND: &str = "grind (splits := 40)";

pub struct Tactics {
    /// From the imports to the last definition.
    preamble: String,
    /// Each theorem up to its proof.
    pub theorems: Vec<String>,
    /// It unfolds all but the loops. A proof that stays open starts with it.
    pub opening: String,
    /// Whole proofs to try, the likeliest first.
    pub scripts: Vec<String>,
}

fn wrapped(start: &str, names: &[String]) -> String {
    let mut lines = vec![format!("{start} [")];
    for (at, name) in names.iter().enumerate() {
        let word = format!("{name}{}", if at + 1 < names.len() { ", " } else { "" });
        match lines.last_mut() {
            Some(line) if line.len() + word.len() <= WIDTH => *line += &word,
            _ => lines.push(format!("    {word}")),
        }
    }
    Vec::from_iter(lines.iter().map(|it| it.trim_end())).join("\n") + "]"
}

/// The pattern that splits a value by its variants, as far as `cases` stays within its limit.
fn pattern(ty: &Type, cases: &mut usize) -> String {
    let all = |types: Vec<&Type>, cases: &mut usize| {
        let patterns = Vec::from_iter(types.into_iter().map(|it| pattern(it, cases)));
        if patterns.iter().all(|it| it == "_") {
            return "_".to_owned();
        }
        format!("⟨{}⟩", patterns.join(", "))
    };
    match (ty, ty.parts(), ty.variants()) {
        (Type::Tuple(parts), ..) if parts.len() == 1 => pattern(&parts[0], cases),
        (_, Some(parts), _) => all(parts, cases),
        (_, _, Some(mut variants))
            if variants.len() > 1 && *cases * variants.len() <= MOST_CASES =>
        {
            *cases *= variants.len();
            if let Type::Result(..) = ty {
                variants.reverse();
            }
            Vec::from_iter(variants.into_iter().map(|it| all(it, cases))).join(" | ")
        }
        _ => "_".into(),
    }
}

/// The steps that give `grind` bounds for the products of the input's integers, if a side has one.
fn product_bounds(writer: &Writer<'_>, outline: &Outline, statement: &Statement) -> Vec<String> {
    let is_number = |it: &Expr| matches!(it.node, Node::Literal(Literal::Int(_)));
    let mut has_product = false;
    for function in writer
        .program
        .functions
        .iter()
        .filter(|it| !is_in_claim(it))
    {
        function.body.visit(&mut |expr| {
            let Node::Apply(Op::Multiply, factors) = &expr.node else {
                return;
            };
            has_product |= expr.ty.is_integer() && !factors.iter().any(is_number);
        });
    }
    let sides_of = |at: usize| match &writer.function(outline.hypotheses.get(at)?).body.node {
        Node::Apply(Op::LessEqual, sides) => Some(sides),
        _ => None,
    };
    let starts_range = |&at: &usize| match (sides_of(at), sides_of(at + 1)) {
        (Some(lower), Some(upper)) => {
            is_number(&lower[0]) && lower[1] == upper[0] && is_number(&upper[1])
        }
        _ => false,
    };
    let ranges = (0..outline.hypotheses.len())
        .filter(|_| has_product)
        .filter(starts_range);
    let ranges = Vec::from_iter(ranges.map(|at| {
        format!(
            "{} {}",
            statement.hypothesis(at),
            statement.hypothesis(at + 1)
        )
    }));
    let pairs = (0..ranges.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
    let pairs = pairs
        .chain((0..ranges.len()).map(|it| (it, it)))
        .take(MOST_PRODUCTS);
    let lemma = || writer.types.helper(Helper::Written("mul_bounds"));
    pairs
        .map(|(a, b)| format!("have := {} {} {}", lemma(), ranges[a], ranges[b]))
        .collect()
}

impl Tactics {
    /// It adds the lemmas that it needs to the support file.
    pub fn of(
        writer: &Writer<'_>,
        outline: &Outline,
        statement: &Statement,
        preamble: String,
    ) -> Self {
        let own = &writer.modules[""].definitions[..statement.definitions.len()];
        let mut definitions = Vec::from_iter(own.iter().map(|it| (it.name.clone(), it)));
        for side in SIDES {
            let theirs = writer.modules[side].definitions.iter().rev();
            definitions.extend(theirs.map(|it| (format!("{side}.{}", it.name), it)));
        }
        let names_of = |test: fn(&Definition) -> bool| {
            Vec::from_iter(
                definitions
                    .iter()
                    .filter(|it| test(it.1))
                    .map(|it| it.0.clone()),
            )
        };
        let (mut plain, loops) = (
            names_of(|it| !it.is_recursive),
            names_of(|it| it.is_recursive),
        );
        let helpers = writer.types.helpers();
        let of_widths = helpers
            .iter()
            .filter(|it| !matches!(it, Helper::Written(_)));
        plain.extend(of_widths.map(|it| it.name()));
        let is_used = |word: &str| definitions.iter().any(|it| it.1.text.contains(word));
        let mut lemmas = Vec::from_iter(BIND_LEMMAS.into_iter().filter(|_| is_used(" do")));
        lemmas.extend(
            DIVISION_LEMMAS
                .iter()
                .filter(|it| is_used(it.0))
                .map(|it| it.1),
        );
        plain.extend(
            lemmas
                .into_iter()
                .map(|it| writer.types.helper(Helper::Written(it))),
        );
        let late = LATE_HELPERS
            .into_iter()
            .filter(|it| helpers.contains(&Helper::Written(it)));
        let all = [
            plain.clone(),
            loops.clone(),
            late.map(str::to_owned).collect(),
        ]
        .concat();
        plain.extend(is_used("decide").then(|| "decide_eq_true_eq".to_owned()));

        let hypotheses = Vec::from_iter(statement.hypotheses.iter().map(ToString::to_string));
        let is_assumed = |it: &Definition| hypotheses.concat().contains(&it.name);
        let opening = wrapped("simp only", &plain)
            + if own.iter().any(is_assumed) {
                " at *"
            } else {
                ""
            };
        let mut start = product_bounds(writer, outline, statement);
        // What holds of each item of a list rarely matters here, and slows `grind` down.
        let is_about_items = |&at: &usize| {
            matches!(
                writer.function(&outline.hypotheses[at]).body.node,
                Node::Block(_)
            ) && hypotheses[at].starts_with('∀')
        };
        let cleared = Vec::from_iter(
            (0..hypotheses.len())
                .filter(is_about_items)
                .map(|at| statement.hypothesis(at)),
        );
        let clearing = (!cleared.is_empty()).then(|| format!("clear {}", cleared.join(" ")));
        let mut cases = 1;
        let split = statement
            .variables
            .iter()
            .map(|(name, ty)| (name, pattern(ty, &mut cases)));
        start.extend(
            split
                .filter(|it| it.1 != "_")
                .map(|(name, it)| format!("all_goals rcases {name} with {it}")),
        );
        let start_with = |names: &[String]| {
            let unfolding = wrapped("all_goals simp", names) + " at *";
            [&start[..], &[unfolding]].concat().join("\n  ")
        };
        // A constant table becomes a chain of tests on the index, which `grind` can split.
        let for_tables = all.iter().map(|name| match name.as_str() {
            "itemAt" => writer.types.helper(Helper::Written("itemAt_cons")),
            _ => name.clone(),
        });
        let (by_tables, start) = (start_with(&Vec::from_iter(for_tables)), start_with(&all));

        let first = format!(
            "{}{by_tables}\n  all_goals {GRIND}",
            clearing.map_or(String::new(), |it| it + "\n  ")
        );
        let mut scripts = vec![first];
        // Someone must state a loop's invariant, so a longer search would be in vain.
        if loops.is_empty() {
            scripts.push(format!("{opening}\n  {GRIND}"));
            scripts.push(format!(
                "{start}\n  all_goals repeat' split\n  all_goals first | omega | {GRIND}"
            ));
        }
        let theorems = statement
            .theorems
            .iter()
            .map(|(name, it)| statement.theorem(name, it));
        Self {
            preamble,
            theorems: theorems.collect(),
            opening,
            scripts,
        }
    }

    pub fn file(&self, theorems: &[String]) -> String {
        format!("{}{}\n\nend Model\n", self.preamble, theorems.join("\n\n"))
    }

    pub fn statement(&self) -> String {
        self.file(&Vec::from_iter(
            (0..self.theorems.len()).map(|it| self.proved(it, "sorry")),
        ))
    }

    pub fn proved(&self, theorem: usize, script: &str) -> String {
        format!("{}\n  {script}", self.theorems[theorem])
    }

    /// A file that compiles if the script proves the theorem within the bound on work.
    pub fn attempt(&self, theorem: usize, script: &str) -> String {
        let proved = self.proved(theorem, script);
        self.file(&[format!(
            "set_option maxHeartbeats {HEARTBEATS} in\n{proved}"
        )])
    }
}
