//! The stock tactics, and the text of `Proof.lean`.

use super::helpers::Helper;
use super::names::SIDES;
use super::statement::Statement;
use super::writer::Writer;

/// A theorem that takes more work than this stays open, on any machine.
const HEARTBEATS: u32 = 100_000;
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

pub struct Tactics {
    /// From the imports to the last definition.
    preamble: String,
    /// Each theorem up to its proof.
    pub theorems: Vec<String>,
    /// The first step of each proof.
    opening: String,
    /// The ways to go on from there, the cheapest first.
    pub closings: Vec<String>,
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

impl Tactics {
    /// It adds the lemmas that it needs to the support file.
    pub fn of(writer: &Writer<'_>, statement: &Statement, preamble: String) -> Self {
        let own = &writer.modules[""].definitions[..statement.definitions.len()];
        let mut definitions = Vec::from_iter(own.iter().map(|it| (it.name.clone(), it)));
        for side in SIDES {
            let theirs = writer.modules[side].definitions.iter().rev();
            definitions.extend(theirs.map(|it| (format!("{side}.{}", it.name), it)));
        }
        let plain = definitions.iter().filter(|it| !it.1.is_recursive);
        let mut names = Vec::from_iter(plain.map(|it| it.0.clone()));
        let helpers = writer.types.helpers().into_iter();
        let of_widths = helpers.filter(|it| !matches!(it, Helper::Written(_)));
        names.extend(of_widths.map(Helper::name));
        let is_used = |word: &str| definitions.iter().any(|it| it.1.text.contains(word));
        let mut lemmas = Vec::from_iter(BIND_LEMMAS.into_iter().filter(|_| is_used(" do")));
        lemmas.extend(
            DIVISION_LEMMAS
                .iter()
                .filter(|it| is_used(it.0))
                .map(|it| it.1),
        );
        names.extend(
            lemmas
                .into_iter()
                .map(|it| writer.types.helper(Helper::Written(it))),
        );

        names.extend(is_used("decide").then(|| "decide_eq_true_eq".to_owned()));

        let hypotheses = String::from_iter(statement.hypotheses.iter().map(ToString::to_string));
        let place = if own.iter().any(|it| hypotheses.contains(&it.name)) {
            " at *"
        } else {
            ""
        };
        let grind = format!(
            "grind (splits := 40){}",
            if is_used("absOf") { " [absOf]" } else { "" }
        );
        let mut closings = vec![
            String::new(),
            grind.clone(),
            format!("repeat' split\n  all_goals first | omega | {grind}"),
        ];
        if definitions.iter().any(|it| it.1.is_recursive) {
            // Someone must state a loop's invariant, so a long search would be in vain.
            closings.truncate(2);
        }
        let theorems = statement
            .theorems
            .iter()
            .map(|(name, it)| statement.theorem(name, it));
        Self {
            preamble,
            theorems: theorems.collect(),
            opening: wrapped("simp only", &names) + place,
            closings,
        }
    }

    fn file(&self, theorems: &[String]) -> String {
        format!("{}{}\n\nend Model\n", self.preamble, theorems.join("\n\n"))
    }

    pub fn statement(&self) -> String {
        self.file(&Vec::from_iter(
            self.theorems.iter().map(|it| format!("{it}\n  sorry")),
        ))
    }

    /// A theorem with the opening, and then `closing`.
    pub fn proved(&self, theorem: usize, closing: &str) -> String {
        let text = format!(
            "{}\n  {}\n  {closing}",
            self.theorems[theorem], self.opening
        );
        text.trim_end().to_owned()
    }

    /// A file that compiles if the closing proves the theorem within the bound on work.
    pub fn attempt(&self, theorem: usize, closing: &str) -> String {
        self.file(&[format!(
            "set_option maxHeartbeats {HEARTBEATS} in\n{}",
            self.proved(theorem, closing)
        )])
    }

    pub fn proof(&self, theorems: &[String]) -> String {
        self.file(theorems)
    }
}
