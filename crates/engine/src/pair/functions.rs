//! Pairs the functions of two files by name, and finds the public members of upstream that this
//! leaves uncompared.

use super::correspondence::pair_fields;
use super::manifest::ManifestLine;
use super::target::TargetSpec;
use crate::gap::{Gap, GapKind};
use serde::Serialize;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_side::{BuildContext, Class, Members};
use twinfuzz_value::same_name;

/// In a manifest's `functions`, it stands for all the public ones.
const ALL: &str = "*";

/// A function that was not compared, as only one of two files has it.
#[derive(Clone, Debug, Serialize)]
pub struct Unpaired {
    pub function: String,
    /// The file or module that has it.
    pub only_in: String,
}

/// Which functions of two files are compared with each other, and which are not.
#[derive(Default)]
pub(super) struct FunctionPairing {
    /// For each side, the functions in its own spelling. Those at one index make a pair.
    pub names: Vec<Vec<String>>,
    pub unpaired: Vec<Unpaired>,
    /// Upstream's members that no pair compares, each with the gap that this is.
    pub left_out: Vec<(String, Gap)>,
}

impl FunctionPairing {
    /// One function, given its name on each side.
    pub fn of_one(names: impl IntoIterator<Item = String>) -> Self {
        Self {
            names: names.into_iter().map(|name| vec![name]).collect(),
            ..Self::default()
        }
    }

    /// Every function that all of `sides` have.
    pub fn of_all(sides: &[TargetSpec], context: &BuildContext) -> Result<Self> {
        Self::of(sides, &[ALL.to_owned()], context)
    }

    /// The `functions` of a manifest.
    pub fn of_listed(
        sides: &[TargetSpec],
        listed: &[String],
        line: &ManifestLine,
        context: &BuildContext,
    ) -> Result<Self> {
        let has_repeats = (0..listed.len()).any(|at| listed[..at].contains(&listed[at]));
        if listed.is_empty() || has_repeats {
            return Err(line.error("`functions` must list each name once, or \"*\" for all"));
        }
        Self::of(sides, listed, context)
    }

    fn of(sides: &[TargetSpec], listed: &[String], context: &BuildContext) -> Result<Self> {
        let members = sides
            .iter()
            .map(|side| side.target.language.frontend.members(&side.target, context))
            .collect::<Result<Vec<_>>>()?;
        let ours = &members[0].functions;
        let theirs = &members[members.len() - 1].functions;
        let takes_all = listed.iter().any(|name| name == ALL);
        let mut in_both = Vec::new();
        if takes_all {
            for (name, partner) in ours.iter().zip(pair_fields(ours, theirs)) {
                if partner.is_some() {
                    in_both.push(name.clone());
                }
            }
        }
        let others = listed
            .iter()
            .filter(|name| *name != ALL && !has(&in_both, name));
        let wanted: Vec<String> = in_both.iter().chain(others).cloned().collect();
        if wanted.is_empty() {
            return Err(nothing_to_compare(sides, &members));
        }
        let names = members
            .iter()
            .map(|members| in_own_spelling(&wanted, &members.functions))
            .collect();
        let mut pairing = Self {
            names,
            ..Self::default()
        };
        if takes_all {
            pairing.find_left_out(sides, &members);
        }
        Ok(pairing)
    }

    fn find_left_out(&mut self, sides: &[TargetSpec], members: &[Members]) {
        for ((side, members), paired) in sides.iter().zip(members).zip(&self.names) {
            let lone = members
                .functions
                .iter()
                .filter(|function| !paired.contains(function));
            self.unpaired.extend(lone.map(|name| Unpaired {
                function: name.clone(),
                only_in: side.file.clone(),
            }));
        }
        let ([upstream, port], [ours, theirs]) = (sides, members) else {
            return;
        };
        for function in ours
            .functions
            .iter()
            .filter(|function| !self.names[0].contains(function))
        {
            let message = format!(
                "{} has the public function `{function}`, and {} has none of that name. Port it. \
                 If the port has it privately, list it in the pair's manifest:\n  functions = \
                 [\"*\", \"{function}\"]",
                upstream.file, port.file
            );
            self.left_out.push((
                function.clone(),
                Gap::omission(GapKind::Missing, "", message),
            ));
        }
        for class in &ours.classes {
            let gap = gap_of_class(class, theirs, &self.names[0], [&upstream.file, &port.file]);
            self.left_out
                .extend(gap.map(|gap| (class.name.clone(), gap)));
        }
    }
}

/// The gap for a public class of upstream, unless the paired functions compare all of it.
///
/// What the functions use of a class is compared through them, whatever form the port gives it.
fn gap_of_class(
    class: &Class,
    port: &Members,
    paired: &[String],
    [upstream, file]: [&str; 2],
) -> Option<Gap> {
    let name = &class.name;
    let unused = class
        .methods
        .iter()
        .filter(|method| !(class.is_used && method.is_used));
    let unused: Vec<String> = unused
        .map(|method| format!("{name}.{}", method.name))
        .collect();
    let is_paired = |method: &String| {
        paired
            .iter()
            .any(|other| same_name(&other.replace("::", "."), method))
    };
    let uncompared: Vec<&String> = unused.iter().filter(|method| !is_paired(method)).collect();
    let port_has_it = port
        .classes
        .iter()
        .any(|other| same_name(&other.name, name))
        || has(&port.variants, name);
    let is_needed = class.is_used || class.is_error || !unused.is_empty();
    if uncompared.is_empty() && (is_needed || port_has_it) {
        return None;
    }
    if !port_has_it && !class.is_used {
        let message = format!(
            "{upstream} has the public class `{name}`, and {file} has none of that name. Port it, \
             or leave it out of the pair's manifest by listing the functions:\n  functions = \
             {paired:?}"
        );
        return Some(Gap::omission(GapKind::Missing, "", message));
    }
    let listed: Vec<&str> = [ALL]
        .into_iter()
        .chain(unused.iter().map(String::as_str))
        .collect();
    let message = format!(
        "No function of {upstream} uses these methods of its public class `{name}`, so they were \
         not compared: {}. List them in the pair's manifest (see `twinfuzz init`):\n  functions = \
         {listed:?}",
        uncompared
            .iter()
            .map(|method| format!("`{method}`"))
            .collect::<Vec<_>>()
            .join(", ")
    );
    Some(Gap::omission(GapKind::Uncompared, "", message))
}

fn has(names: &[String], wanted: &str) -> bool {
    names.iter().any(|name| same_name(name, wanted))
}

/// `wanted` in a side's own spelling. A name that the side does not offer may be private, or a
/// method.
fn in_own_spelling(wanted: &[String], offered: &[String]) -> Vec<String> {
    let partners = pair_fields(wanted, offered);
    wanted
        .iter()
        .zip(partners)
        .map(|(name, partner)| partner.map_or(name, |at| &offered[at]).clone())
        .collect()
}

fn nothing_to_compare(sides: &[TargetSpec], members: &[Members]) -> Error {
    let offers = |(side, members): (&TargetSpec, &Members)| {
        if members.functions.is_empty() {
            format!("{} has no public function", side.file)
        } else {
            format!("{} has {}", side.file, members.functions.join(", "))
        }
    };
    let found = sides
        .iter()
        .zip(members)
        .map(offers)
        .collect::<Vec<_>>()
        .join("; ");
    Error::Usage(format!(
        "no function to compare: {found}. Name each side as FILE:FUNCTION"
    ))
}
