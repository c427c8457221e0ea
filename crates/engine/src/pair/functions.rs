//! Pairs the functions and classes of two files by name, and finds the public members of upstream
//! that this leaves uncompared.

use super::correspondence::pair_fields;
use super::manifest::ManifestLine;
use super::target::TargetSpec;
use crate::gap::{Gap, GapKind};
use serde::Serialize;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_side::{Behaviour, BuildContext, Class, Members};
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
    /// For each side, the members in its own spelling. Those at one index make a pair.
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

    /// Every function and class that all of `sides` have.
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
        let [ours, theirs] = [&members[0], &members[members.len() - 1]];
        let takes_all = listed.iter().any(|name| name == ALL);
        let mut pairs = Vec::new();
        if takes_all {
            pairs = in_both(ours, theirs, listed);
        }
        for name in listed.iter().filter(|name| *name != ALL) {
            let pair = in_own_spellings(name, [ours, theirs]);
            if pairs.iter().all(|paired| paired[0] != pair[0]) {
                pairs.push(pair);
            }
        }
        if pairs.is_empty() {
            return Err(nothing_to_compare(sides, &members));
        }
        let names = (0..sides.len())
            .map(|side| pairs.iter().map(|pair| pair[side].clone()).collect())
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
            if self.names[0].contains(&class.name) {
                continue;
            }
            let gap = gap_of_class(class, theirs, &self.names[0], [&upstream.file, &port.file]);
            self.left_out
                .extend(gap.map(|gap| (class.name.clone(), gap)));
        }
    }
}

/// The names of the functions and classes that both sides have. A class is left out if `listed`
/// names a method of it, as the manifest then means to compare it by single calls.
fn in_both(ours: &Members, theirs: &Members, listed: &[String]) -> Vec<[String; 2]> {
    let mut pairs = Vec::new();
    let functions = function_names(theirs);
    let partners = pair_paths(&ours.functions, &functions);
    for (name, partner) in ours.functions.iter().zip(partners) {
        pairs.extend(partner.map(|at| [name.clone(), functions[at].clone()]));
    }
    let partners = pair_paths(&class_names(ours), &class_names(theirs));
    for (class, partner) in ours.classes.iter().zip(partners) {
        let is_its_method = |name: &String| {
            let path = dotted(name);
            let owner = path.rsplit_once('.').map(|(owner, _)| owner);
            owner.is_some_and(|owner| same_name(owner, &dotted(&class.name)))
        };
        if let Some(partner) = partner.map(|at| &theirs.classes[at])
            && has_sequences(class, partner)
            && !listed.iter().any(is_its_method)
        {
            pairs.push([class.name.clone(), partner.name.clone()]);
        }
    }
    pairs
}

/// Whether two classes of one name are compared over sequences of calls.
///
/// A class that upstream's functions use may be no more than their argument or result, for which
/// the port has a plain record. It is then compared through those functions.
fn has_sequences(ours: &Class, theirs: &Class) -> bool {
    if !ours.can_construct || ours.behaviour == Behaviour::None {
        return false;
    }
    if !ours.is_used {
        return true;
    }
    let has_unused_method = ours.methods.iter().any(|method| !method.is_used);
    ours.behaviour == Behaviour::Methods
        && theirs.can_construct
        && (theirs.behaviour == Behaviour::Methods || has_unused_method)
}

fn function_names(members: &Members) -> Vec<String> {
    [&members.functions[..], &members.private_functions].concat()
}

fn class_names(members: &Members) -> Vec<String> {
    members.classes.iter().map(|it| it.name.clone()).collect()
}

/// A path as Python spells it.
fn dotted(path: &str) -> String {
    path.replace("::", ".")
}

fn last_name(path: &str) -> &str {
    path.rsplit(['.', ':']).next().unwrap_or(path)
}

/// For each of `ours`, the index of the same path in `theirs`. A port may offer a member in another
/// module, so those that are left match by their last names where that is unambiguous.
fn pair_paths(ours: &[String], theirs: &[String]) -> Vec<Option<usize>> {
    let paths = [ours, theirs].map(|names| Vec::from_iter(names.iter().map(|it| dotted(it))));
    let by_path = pair_fields(&paths[0], &paths[1]);
    let mut partners = by_path.clone();
    for (name, partner) in ours.iter().zip(&mut partners) {
        let is_namesake = |other: &str| same_name(last_name(other), last_name(name));
        let rivals = (0..ours.len()).filter(|&at| by_path[at].is_none() && is_namesake(&ours[at]));
        let free = (0..theirs.len()).filter(|&at| !by_path.contains(&Some(at)));
        let candidates = Vec::from_iter(free.filter(|&at| is_namesake(&theirs[at])));
        if partner.is_none() && rivals.count() == 1 && candidates.len() == 1 {
            *partner = Some(candidates[0]);
        }
    }
    partners
}

/// The gap for a public class of upstream that is no pair, unless the functions compare all of it.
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
            .any(|other| same_name(&dotted(other), &dotted(method)))
    };
    let uncompared: Vec<&String> = unused.iter().filter(|method| !is_paired(method)).collect();
    let port_has_it = port
        .classes
        .iter()
        .any(|other| same_name(last_name(&other.name), last_name(name)))
        || has(&port.variants, last_name(name));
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

/// `wanted` in each side's own spelling. A name that a side does not offer may be private, or a
/// method. Of a function and a class of one name, the port's is of the same kind as upstream's.
fn in_own_spellings(wanted: &str, sides: [&Members; 2]) -> [String; 2] {
    let find = |offered: Vec<String>| {
        let paths = Vec::from_iter(offered.iter().map(|it| dotted(it)));
        let partner = pair_fields(&[dotted(wanted)], &paths)[0];
        partner.map_or(wanted, |at| &offered[at]).to_owned()
    };
    let ours = find([function_names(sides[0]), class_names(sides[0])].concat());
    let [functions, classes] = [function_names(sides[1]), class_names(sides[1])];
    let theirs = if class_names(sides[0]).contains(&ours) {
        find([classes, functions].concat())
    } else {
        find([functions, classes].concat())
    };
    [ours, theirs]
}

fn nothing_to_compare(sides: &[TargetSpec], members: &[Members]) -> Error {
    let offers = |(side, members): (&TargetSpec, &Members)| {
        let names = [members.functions.clone(), class_names(members)].concat();
        if names.is_empty() {
            format!("{} has no public function", side.file)
        } else {
            format!("{} has {}", side.file, names.join(", "))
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
