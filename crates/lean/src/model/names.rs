//! Turns the source's names into Lean identifiers that hide nothing which a model refers to.

use std::collections::BTreeSet;

/// The words that Lean takes for syntax. Between `«` and `»` they are names like any other.
const KEYWORDS: &str = "abbrev add_decl_doc assert at attribute axiom bif binder_predicate break \
    builtin_initialize by by_elab calc catch class coinductive coinductive_fixpoint continue \
    dbg_trace decreasing_by declare_syntax_cat def deriving do dsimproc elab elab_rules else end \
    eval_prec eval_prio example exists export extends finally for forall from fun generalizing \
    grind_pattern have haveI hiding idbg if import in include include_str inductive \
    inductive_fixpoint inferInstanceAs infix infixl infixr initialize instance leading_parser let \
    letI let_delayed let_expr let_fun let_tmp local macro macro_rules match match_expr matches \
    max_prec meta mod_cast mut mutual namespace nat_lit no_index nofun nomatch noncomputable \
    nonrec norm_cast_add_elim notation omit opaque open partial partial_fixpoint postfix prefix \
    private protected public renaming repeat return run_cmd run_elab run_meta scoped seal section \
    set_option show show_term simproc sorry structure suffices syntax termination_by then theorem \
    trailing_parser try unif_hint universe unless unsafe unseal until using variable where while \
    with with_annotate_term without_expected_type Prop Sort Type StateRefT";

/// What models refer to without a namespace, apart from the helpers.
const REFERRED_TO: &str = "Bool Bytes CodePoint DecidableEq Dict Distinct Except Failure Inhabited \
    Int List Model Nat Option OrderedField Port Sum Text Twinfuzz Unit Upstream decide default \
    false max min none some true True False";

/// What Lean defines in the namespace of each structure and inductive type.
const GENERATED: &str = "casesOn ctorElim ctorElimType ctorIdx mk noConfusion noConfusionType \
    ofNat rec recOn toCtorIdx";

/// The namespaces of the sides, which are also the prefixes of their functions and their modules.
pub const SIDES: [&str; 2] = ["Upstream", "Port"];

/// A function's namespace, and its name in that.
pub fn split(name: &str) -> (&'static str, &str) {
    let inside = |side: &'static str| Some((side, name.strip_prefix(side)?.strip_prefix('.')?));
    SIDES.into_iter().find_map(inside).unwrap_or(("", name))
}

/// What a name of a namespace starts with, in full.
pub fn prefix_of(namespace: &str) -> String {
    format!(
        "{}.",
        if namespace.is_empty() {
            "Model"
        } else {
            namespace
        }
    )
}

/// Whether Lean would take a definition's name for one of these variables, or for a field of one.
pub fn is_hidden(name: &str, variables: &[String]) -> bool {
    let first = name.split('.').next();
    variables.iter().any(|it| Some(it.as_str()) == first)
}

/// Whether a function belongs to the claim, and to neither side.
pub fn is_in_claim(function: &twinfuzz_ir::Function) -> bool {
    split(&function.name).0.is_empty()
}

fn is_among(words: &str, name: &str) -> bool {
    words.split_whitespace().any(|word| word == name)
}

/// Hands out names, each only once. A name that is taken gets primes.
#[derive(Clone, Default)]
pub struct Names {
    taken: BTreeSet<String>,
}

impl Names {
    /// For variables, functions and types.
    pub fn global() -> Self {
        let words = REFERRED_TO.split_whitespace().map(str::to_owned);
        let taken = words.chain(super::helpers::names()).collect();
        Self { taken }
    }

    /// For the fields or the constructors of one type.
    pub fn members() -> Self {
        let types = REFERRED_TO.split_whitespace();
        let types = types.filter(|it| ["Bool", "Int", "List", "Model", "Option"].contains(it));
        let words = GENERATED.split_whitespace().chain(types);
        let taken = words.map(str::to_owned).collect();
        Self { taken }
    }

    pub fn has(&self, name: &str) -> bool {
        self.taken.contains(name)
    }

    /// An identifier without dots, as near to `wanted` as can be.
    pub fn take(&mut self, wanted: &str) -> String {
        let stem = plain(wanted);
        let numbered = (2..).map(|number| format!("{stem}_{number}"));
        let mut tried = [stem.clone(), format!("{stem}'")]
            .into_iter()
            .chain(numbered);
        let name = tried.find(|it| !self.taken.contains(&quoted(it)));
        let name = quoted(&name.expect("there is no end of numbers"));
        self.taken.insert(name.clone());
        name
    }

    /// An identifier for a function, which keeps the dot after the name of its type or module.
    pub fn take_dotted(&mut self, wanted: &str) -> String {
        let (path, _) = wanted.split_once(['<', '[', '(']).unwrap_or((wanted, ""));
        let cut = path.rfind(['.', ':']).filter(|at| at + 1 < path.len());
        let Some(cut) = cut else {
            return self.take(wanted);
        };
        let mut outer = quoted(&plain(path[..cut].trim_end_matches(':')));
        // Inside a definition its namespace is open, so both parts could hide something.
        if Self::global().has(&outer) {
            outer = Self::global().take(&outer);
        }
        let mut inner = self.clone();
        let siblings = self.taken.iter().filter_map(|it| it.strip_prefix(&outer));
        let siblings = siblings.filter_map(|it| it.strip_prefix('.'));
        inner.taken.extend(siblings.map(str::to_owned));
        let name = format!("{outer}.{}", inner.take(&wanted[cut + 1..]));
        self.taken.insert(name.clone());
        name
    }
}

/// The name with an underscore for each run of what is no letter, digit or prime.
fn plain(name: &str) -> String {
    let is_kept = |it: char| it.is_alphanumeric() || it == '_' || it == '\'';
    let parts = name.split(|it| !is_kept(it)).filter(|it| !it.is_empty());
    let joined = Vec::from_iter(parts).join("_");
    match joined.as_str() {
        "" | "_" => "value".into(),
        "α" => "alpha".into(),
        _ => joined,
    }
}

fn quoted(name: &str) -> String {
    let starts_well = name.starts_with(|it: char| it.is_ascii_alphabetic() || it == '_');
    if starts_well && name.is_ascii() && !is_among(KEYWORDS, name) {
        name.to_owned()
    } else {
        format!("«{name}»")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_changes_only_where_lean_needs_it() {
        let mut names = Names::global();
        let wanted = ["peak", "peak", "peak", "end", "end", "max", "größe", "$0"];
        let given = wanted.map(|it| names.take(it));
        let expected = [
            "peak",
            "peak'",
            "peak_2",
            "«end»",
            "end'",
            "max'",
            "«größe»",
            "«0»",
        ];
        assert_eq!(given, expected);
    }

    #[test]
    fn a_method_keeps_its_type() {
        let mut names = Names::global();
        let wanted = ["Rule::covers", "Rule.covers", "Option::min", "sum<a::B>"];
        let given = wanted.map(|it| names.take_dotted(it));
        assert_eq!(
            given,
            ["Rule.covers", "Rule.covers'", "Option'.min'", "sum_a_B"]
        );
    }
}
