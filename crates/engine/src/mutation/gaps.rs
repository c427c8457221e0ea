//! The gaps for logic that mutants say nothing about.

use super::patches::Patch;
use super::stage::Stage;
use super::survivors::line_at;
use super::{Survivor, libraries};
use crate::gap::{Gap, GapKind, Subject};
use std::collections::BTreeMap;
use twinfuzz_side::{BlindSpot, Inventory, Mutant, Opaque, Unmutated};

/// A table with more survivors than this is one gap.
const MOST_TABLE_SURVIVORS: usize = 32;
/// A smaller table's survivors are always listed, as those of a function are.
const LEAST_FOLDED_MUTANTS: usize = 129;
/// If so many of a function's mutants are unviable and none is viable, the rewriter has given it up.
const LEAST_GIVEN_UP: usize = 3;
const SHOWN_ENTRIES: usize = 5;

fn opaque_id(name: &str) -> String {
    format!("opaque:{name}")
}

/// `patch` tells how to write one, if that would close the gap.
fn explain(BlindSpot { kind, name, .. }: &BlindSpot, patch: &str) -> String {
    let compare = "Compare it with upstream's by other means, such as a pair that returns it, and waive this.";
    match kind {
        Unmutated::Macro => format!(
            "The logic that `{name}` expands to has no mutants. Move it into a function, or cover it with a patch. \
             {patch}"
        ),
        Unmutated::PublishedMacro => format!(
            "The port runs a library's macro `{name}`, whose logic has no mutants. If that library is not the port, \
             name in `scope` only the crates that are. Otherwise store inputs that try that logic, and waive this."
        ),
        Unmutated::MacroArguments => format!(
            "The logic in the arguments of `{name}` has no mutants. Move it out of the call, or cover it with a \
             patch. {patch}"
        ),
        Unmutated::LargeTable => {
            format!(
                "The table `{name}` is too large to mutate, so a wrong entry could go unseen. {compare}"
            )
        }
        Unmutated::Constant => format!(
            "The value of `{name}` could not be mutated, so a wrong entry could go unseen. Make it a plain `const` \
             or `static` with a name of its own. Or: {compare}"
        ),
        Unmutated::File => {
            format!(
                "What `{name}` reads from a file has no mutants, so a wrong entry could go unseen. {compare}"
            )
        }
        Unmutated::ConstFunction => format!(
            "`{name}` also runs at compile time, and has no mutants where it is called through a re-export. Call it \
             by the path of the module that defines it."
        ),
        Unmutated::Unprobed => {
            format!("Code in `{name}` does not compile with probes. Test it apart, and waive this.")
        }
        Unmutated::ChangedTable => format!(
            "The code that fills `{name}` has no mutants: the table is too long to make again, or other code changes \
             it on import. In that case, build it in a function and assign the result. Or: {compare}"
        ),
    }
}

/// Why code is opaque, for each file that has some.
fn reasons_by_file(inventory: &Inventory) -> BTreeMap<Option<&str>, String> {
    let mut reasons = BTreeMap::<_, Vec<_>>::new();
    for Opaque { file, reason } in &inventory.opaque {
        reasons
            .entry(file.as_deref())
            .or_default()
            .push(reason.trim_end_matches('.'));
    }
    reasons
        .into_iter()
        .map(|(file, reasons)| (file, reasons.join("; ")))
        .collect()
}

fn group_of_path(inventory: &Inventory, side: usize, path: Option<&str>) -> Option<String> {
    libraries::group_of(
        inventory,
        side,
        inventory
            .files
            .iter()
            .position(|file| Some(&*file.path) == path)?,
    )
}

impl Stage<'_> {
    pub fn gaps(&self, patches: &[&Patch], untried: usize) -> Vec<Gap> {
        let folder = format!("mutants/{}/", self.pair.family);
        let advice = format!(
            "Break a copy of the port on purpose, and save `git diff` of it as {folder}NAME.patch."
        );
        let mut all = self.inventory.mutants.iter();
        let has_mutants =
            all.any(|mutant| mutant.switch.is_some() && self.is_entered(mutant.function));
        let mut gaps = self.opaque_code(patches, &advice);
        if has_mutants {
            gaps.extend(self.given_up(patches, &advice));
        } else if patches.is_empty() && self.inventory.opaque.is_empty() {
            let message = if self.ledger.inputs.is_empty() {
                "No input ran, so no function was entered and none was mutated.".into()
            } else {
                format!(
                    "Nothing in scope could be mutated. If the logic is in a library, name it in `scope`. {advice}"
                )
            };
            gaps.push(Gap::new(GapKind::NoMutants, "", message));
        }
        gaps.extend(self.blind_spots(patches, &advice));
        if untried > 0 {
            let message = format!(
                "Time ran out with {untried} of the mutants not tried on all their inputs. Raise --time or --jobs, \
                 or split the work with --shard."
            );
            gaps.push(Gap::new(GapKind::Unfinished, "", message));
        }
        gaps
    }

    /// One gap for each file that has no mutants and that no patch changes, and one for all that is in no file.
    fn opaque_code(&self, patches: &[&Patch], advice: &str) -> Vec<Gap> {
        let patched = || {
            patches
                .iter()
                .flat_map(|patch| &patch.places)
                .map(|(path, _)| path)
        };
        let has_probes = |path: &String| self.inventory.files.iter().any(|file| file.path == *path);
        let mut gaps = Vec::new();
        for (file, reasons) in reasons_by_file(&self.inventory) {
            // A patch of code that has mutants says nothing of the compiled code behind it.
            if patched().any(|path| file.map_or(!has_probes(path), |file| path == file)) {
                continue;
            }
            let message = format!(
                "The port's logic could not be mutated, as {reasons}. {advice} If a patch cannot show that logic at \
                 work, test it apart and waive this."
            );
            let gap = Gap::about(
                GapKind::Opaque,
                Subject::File(file.unwrap_or_default().to_owned()),
                message,
            );
            gaps.push(Gap {
                group: group_of_path(&self.inventory, self.subject, file),
                ..gap
            });
        }
        gaps
    }

    /// The gaps for upstream's code of which nobody can say whether it ran.
    pub fn opaque_upstream(&self, upstream: &Inventory) -> Vec<Gap> {
        let gap = |subject: String, reason: &str, group| {
            let message = format!(
                "Upstream's code takes no probes, as {reason}. So nothing shows that the inputs reached all of it, and \
                 the port may lack a rule that it has. Store an input for each of its cases in corpora/{}/, and waive \
                 this.",
                self.pair.name
            );
            Gap {
                group,
                ..Gap::omission(GapKind::Opaque, subject, message)
            }
        };
        let mut gaps = Vec::new();
        for (file, reasons) in reasons_by_file(upstream) {
            let subject = file.map_or("upstream".into(), |file| format!("upstream:{file}"));
            gaps.push(gap(subject, &reasons, group_of_path(upstream, 0, file)));
        }
        let is_entered = |function: usize| {
            !self
                .ledger
                .reaching(0, upstream.functions[function].probe)
                .is_empty()
        };
        let hides_branches = |spot: &&BlindSpot| {
            matches!(spot.kind, Unmutated::Macro | Unmutated::Unprobed) && is_entered(spot.function)
        };
        let spots: BTreeMap<_, _> = upstream
            .blind_spots
            .iter()
            .filter(hides_branches)
            .map(|it| (&it.name, it))
            .collect();
        for (name, spot) in spots {
            let group = libraries::group_of(upstream, 0, spot.file);
            let reason = match spot.kind {
                Unmutated::Unprobed => format!("`{name}` does not compile with them"),
                _ => format!("its logic is in `{name}`"),
            };
            gaps.push(
                gap(format!("upstream:{name}"), &reason, group)
                    .at(&upstream.files[spot.file].path, spot.line),
            );
        }
        gaps
    }

    fn opaque_at(&self, name: &str, file: usize, line: usize, message: String) -> Gap {
        let gap = Gap::about(GapKind::Opaque, Subject::Code(opaque_id(name)), message);
        let group = libraries::group_of(&self.inventory, self.subject, file);
        Gap {
            group,
            ..gap.at(&self.inventory.files[file].path, line)
        }
    }

    /// Whether the patch breaks that very logic.
    fn stands_in_for(&self, spot: &BlindSpot, patch: &Patch) -> bool {
        let (files, lines) = (
            &self.inventory.files,
            spot.line..=spot.last_line.unwrap_or_default(),
        );
        let is_inside = |(path, line): &(String, usize)| match &*spot.name {
            // What is included, or the script that writes it, is none of the files that have mutants.
            "include!" => files.iter().all(|file| file.path != *path),
            _ => *path == files[spot.file].path && lines.contains(line),
        };
        // One broken entry would say nothing of a table's others.
        matches!(spot.kind, Unmutated::Macro | Unmutated::MacroArguments)
            && patch.places.iter().any(is_inside)
    }

    fn blind_spots(&self, patches: &[&Patch], advice: &str) -> Vec<Gap> {
        let is_patched =
            |spot: &BlindSpot| patches.iter().any(|patch| self.stands_in_for(spot, patch));
        let open = self
            .inventory
            .blind_spots
            .iter()
            .filter(|it| self.is_entered(it.function) && !is_patched(it));
        let by_name: BTreeMap<_, _> = open.map(|spot| (&spot.name, spot)).collect();
        by_name
            .into_iter()
            .map(|(name, it)| self.opaque_at(name, it.file, it.line, explain(it, advice)))
            .collect()
    }

    fn given_up(&self, patches: &[&Patch], advice: &str) -> Vec<Gap> {
        let mut by_function = BTreeMap::<_, Vec<_>>::new();
        for mutant in self
            .inventory
            .mutants
            .iter()
            .filter(|mutant| self.is_entered(mutant.function))
        {
            by_function.entry(mutant.function).or_default().push(mutant);
        }
        by_function.retain(|function, mutants| {
            let is_told = self
                .inventory
                .blind_spots
                .iter()
                .any(|spot| spot.function == *function);
            let mut changed = patches
                .iter()
                .flat_map(|patch| self.blocks_of(patch))
                .flatten();
            let is_told = is_told || changed.any(|block| block.function == *function);
            let unviable = mutants
                .iter()
                .filter(|mutant| mutant.switch.is_none())
                .count();
            let is_whole = unviable >= LEAST_GIVEN_UP && unviable == mutants.len();
            (is_whole || unviable >= LEAST_FOLDED_MUTANTS && 2 * unviable > mutants.len())
                && !is_told
        });
        let gap = |(function, mutants): (usize, Vec<&Mutant>)| {
            let function = &self.inventory.functions[function];
            let line = line_at(
                &self.inventory.files[function.file].text,
                mutants[0].span.start,
            );
            let message = format!(
                "The mutants of `{}` do not compile. If it holds a table, name that as a `const`. Otherwise cover it \
                 with a patch. {advice}",
                function.name
            );
            self.opaque_at(&function.name, function.file, line, message)
        };
        by_function.into_iter().map(gap).collect()
    }

    pub fn is_waived_table(&self, function: usize) -> bool {
        let function = &self.inventory.functions[function];
        function.is_table && self.job.waivers.covers(&opaque_id(&function.name))
    }

    /// Replaces the survivors of each large table that has too many to read, or whose gap is waived, by that gap.
    pub fn fold_tables(&self, survivors: &mut Vec<Survivor>) -> Vec<Gap> {
        let mut sizes = BTreeMap::<usize, usize>::new();
        self.inventory
            .mutants
            .iter()
            .for_each(|mutant| *sizes.entry(mutant.function).or_default() += 1);
        let mut gaps = Vec::new();
        for (at, size) in sizes
            .into_iter()
            .filter(|(at, _)| self.inventory.functions[*at].is_table)
        {
            let table = &self.inventory.functions[at];
            let is_open = |it: &Survivor| {
                it.function == table.name && !self.job.waivers.covers_in(&it.id, Some(&it.group))
            };
            let count = survivors.iter().filter(|it| is_open(it)).count();
            if count == 0
                || !self.is_waived_table(at)
                    && (size < LEAST_FOLDED_MUTANTS || count <= MOST_TABLE_SURVIVORS)
            {
                continue;
            }
            let folded = Vec::from_iter(survivors.extract_if(.., |it| is_open(it)));
            let mut entries = Vec::from_iter(
                folded
                    .iter()
                    .map(|it| format!("`{}` on line {}", it.original, it.line)),
            );
            entries.dedup();
            let message = format!(
                "No input tells {count} of the {size} mutants of the table `{}` from the real one, so a wrong entry \
                 could go unseen. The first are at {}. Raise --time and keep what is found with --save, or store \
                 inputs that read every entry. If the domain leaves entries unread, waive this.",
                table.name,
                entries[..entries.len().min(SHOWN_ENTRIES)].join(", ")
            );
            gaps.push(self.opaque_at(&table.name, table.file, folded[0].line, message));
        }
        gaps
    }
}
