//! The gaps for logic that mutants say nothing about.
//!
//! "Every mutant was caught" means little if some logic has no mutants: a file that could not be
//! instrumented, the body of a macro, or a function whose mutants all fail to compile. Each is an
//! `opaque` gap, unless one of the user's patches breaks that very logic.

use super::campaign::Campaign;
use super::patches::Patch;
use super::source_text::line_at;
use super::{Survivor, UPSTREAM, ids, libraries};
use crate::gap::{Gap, GapKind, Subject};
use std::collections::BTreeMap;
use twinfuzz_side::{BlindSpot, Inventory, Mutant, Opaque, Unmutated};

/// A table or function with this many mutants is large. A smaller one's survivors are all listed.
const MANY_MUTANTS: usize = 129;
/// A large table with more survivors than this is reported as one gap.
const MOST_TABLE_SURVIVORS: usize = 32;
/// A function with this many mutants, none of which compiles, is not unlucky but unmutated.
const LEAST_UNVIABLE: usize = 3;
/// How many of a table's surviving entries its gap names.
const SHOWN_ENTRIES: usize = 5;

/// `patch` is the advice on how to write a patch, for the kinds of gap that one can close.
fn explain(BlindSpot { kind, name, .. }: &BlindSpot, patch: &str) -> String {
    let compare = "Compare it with upstream's by other means, such as a pair that returns it, and waive \
         this.";
    match kind {
        Unmutated::Macro => format!(
            "The logic that `{name}` expands to has no mutants. Move it into a function, or cover \
             it with a patch. {patch}"
        ),
        Unmutated::PublishedMacro => format!(
            "The port runs a library's macro `{name}`, whose logic has no mutants. If that \
             library is not the port, name in `scope` only the crates that are. Otherwise store \
             inputs that try that logic, and waive this."
        ),
        Unmutated::MacroArguments => format!(
            "The logic in the arguments of `{name}` has no mutants. Move it out of the call, or \
             cover it with a patch. {patch}"
        ),
        Unmutated::LargeTable => {
            format!(
                "The table `{name}` is too large to mutate, so a wrong entry could go unseen. \
                 {compare}"
            )
        }
        Unmutated::Constant => format!(
            "The value of `{name}` could not be mutated, so a wrong entry could go unseen. Make \
             it a plain `const` or `static` with a name of its own. Or: {compare}"
        ),
        Unmutated::File => {
            format!(
                "What `{name}` reads from a file has no mutants, so a wrong entry could go \
                 unseen. {compare}"
            )
        }
        Unmutated::ConstFunction => format!(
            "`{name}` also runs at compile time, and has no mutants where it is called through a \
             re-export. Call it by the path of the module that defines it."
        ),
        Unmutated::Unprobed => {
            format!("Code in `{name}` does not compile with probes. Test it apart, and waive this.")
        }
        Unmutated::ChangedTable => format!(
            "The code that fills `{name}` has no mutants: the table is too long to make again, or \
             other code changes it on import. In that case, build it in a function and assign the \
             result. Or: {compare}"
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
    let path = path?;
    let file = inventory.files.iter().position(|file| file.path == path)?;
    libraries::group_of(inventory, side, file)
}

/// `patches` are those that apply to this pair. `untried` counts the mutants that time ran out for.
pub fn of_mutated_side(campaign: &Campaign<'_>, patches: &[&Patch], untried: usize) -> Vec<Gap> {
    let inventory = campaign.inventory();
    let advice = format!(
        "Break a copy of the port on purpose, and save `git diff` of it as mutants/{}/NAME.patch.",
        campaign.pair().family
    );
    let is_tried =
        |mutant: &Mutant| mutant.switch.is_some() && campaign.is_entered(mutant.function);
    let mut gaps = opaque_files(campaign, patches, &advice);
    if inventory.mutants.iter().any(is_tried) {
        gaps.extend(unviable_functions(campaign, patches, &advice));
    } else if patches.is_empty() && inventory.opaque.is_empty() {
        let message = if campaign.coverage().is_empty() {
            "No input ran, so no function was entered and none was mutated.".into()
        } else {
            format!(
                "Nothing in scope could be mutated. If the logic is in a library, name it in \
                 `scope`. {advice}"
            )
        };
        gaps.push(Gap::new(GapKind::NoMutants, "", message));
    }
    gaps.extend(blind_spots(campaign, patches, &advice));
    // An interruption has a gap of its own.
    if untried > 0 && !campaign.job().context.control.is_cancelled() {
        let message = format!(
            "Time ran out with {untried} of the mutants not tried on all their inputs. Raise \
             --time or --jobs, or split the work with --shard."
        );
        gaps.push(Gap::new(GapKind::Unfinished, "", message));
    }
    gaps
}

/// One gap for each file that has no mutants and that no patch changes, and one for all the opaque
/// code that is in no file.
fn opaque_files(campaign: &Campaign<'_>, patches: &[&Patch], advice: &str) -> Vec<Gap> {
    let inventory = campaign.inventory();
    let mut gaps = Vec::new();
    for (file, reasons) in reasons_by_file(inventory) {
        let mut changed_lines = patches.iter().flat_map(|patch| &patch.changed_lines);
        let is_patched = changed_lines.any(|(path, _)| match file {
            Some(file) => path == file,
            // A patch of code that has mutants says nothing of the compiled code behind it.
            None => !is_instrumented(inventory, path),
        });
        if is_patched {
            continue;
        }
        let message = format!(
            "The port's logic could not be mutated, as {reasons}. {advice} If a patch cannot show \
             that logic at work, test it apart and waive this."
        );
        let subject = Subject::File(file.unwrap_or_default().to_owned());
        gaps.push(Gap {
            group: group_of_path(inventory, campaign.mutated_side(), file),
            ..Gap::about(GapKind::Opaque, subject, message)
        });
    }
    gaps
}

fn is_instrumented(inventory: &Inventory, path: &str) -> bool {
    inventory.files.iter().any(|file| file.path == path)
}

/// The gaps for upstream's code that has no probes, so that nobody can say whether it ran.
pub fn of_unprobed_upstream(campaign: &Campaign<'_>, upstream: &Inventory) -> Vec<Gap> {
    let gap = |subject: String, reason: &str, group| {
        let message = format!(
            "Upstream's code takes no probes, as {reason}. So nothing shows that the inputs \
             reached all of it, and the port may lack a rule that it has. Store an input for each \
             of its cases in corpora/{}/, and waive this.",
            campaign.pair().name
        );
        Gap {
            group,
            ..Gap::omission(GapKind::Opaque, subject, message)
        }
    };
    let mut gaps = Vec::new();
    for (file, reasons) in reasons_by_file(upstream) {
        let subject = file.map_or("upstream".into(), |file| format!("upstream:{file}"));
        gaps.push(gap(
            subject,
            &reasons,
            group_of_path(upstream, UPSTREAM, file),
        ));
    }
    let mut by_name = BTreeMap::new();
    for spot in &upstream.blind_spots {
        let hides_branches = matches!(spot.kind, Unmutated::Macro | Unmutated::Unprobed);
        if hides_branches
            && campaign
                .coverage()
                .is_reached(UPSTREAM, upstream.functions[spot.function].probe)
        {
            by_name.insert(&spot.name, spot);
        }
    }
    for (name, spot) in by_name {
        let group = libraries::group_of(upstream, UPSTREAM, spot.file);
        let reason = match spot.kind {
            Unmutated::Unprobed => format!("`{name}` does not compile with them"),
            _ => format!("its logic is in `{name}`"),
        };
        let path = &upstream.files[spot.file].path;
        gaps.push(gap(format!("upstream:{name}"), &reason, group).at(path, spot.line));
    }
    gaps
}

/// The gap for the function, macro or table `name` of the mutated side.
fn opaque_at(
    campaign: &Campaign<'_>,
    name: &str,
    file: usize,
    line: usize,
    message: String,
) -> Gap {
    let inventory = campaign.inventory();
    let mut gap = Gap::about(
        GapKind::Opaque,
        Subject::Code(ids::of_opaque(name)),
        message,
    );
    gap.group = libraries::group_of(inventory, campaign.mutated_side(), file);
    gap.at(&inventory.files[file].path, line)
}

/// Whether the patch breaks the very logic that is in the blind spot.
fn stands_in_for(patch: &Patch, spot: &BlindSpot, inventory: &Inventory) -> bool {
    // One broken entry of a table would say nothing of the others.
    if !matches!(spot.kind, Unmutated::Macro | Unmutated::MacroArguments) {
        return false;
    }
    let lines = spot.line..=spot.last_line.unwrap_or_default();
    patch.changed_lines.iter().any(|(path, line)| {
        if spot.name == BlindSpot::INCLUDED_CODE {
            // The included file, or the script that writes it, is not among those with mutants.
            !is_instrumented(inventory, path)
        } else {
            *path == inventory.files[spot.file].path && lines.contains(line)
        }
    })
}

/// One gap for each name among the blind spots of the functions that were entered.
fn blind_spots(campaign: &Campaign<'_>, patches: &[&Patch], advice: &str) -> Vec<Gap> {
    let inventory = campaign.inventory();
    let mut by_name = BTreeMap::new();
    for spot in &inventory.blind_spots {
        let is_patched = patches
            .iter()
            .any(|patch| stands_in_for(patch, spot, inventory));
        if campaign.is_entered(spot.function) && !is_patched {
            by_name.insert(&spot.name, spot);
        }
    }
    let gap = |spot: &BlindSpot| {
        opaque_at(
            campaign,
            &spot.name,
            spot.file,
            spot.line,
            explain(spot, advice),
        )
    };
    by_name.into_values().map(gap).collect()
}

fn mutants_by_function(inventory: &Inventory) -> BTreeMap<usize, Vec<&Mutant>> {
    let mut by_function = BTreeMap::<_, Vec<_>>::new();
    for mutant in &inventory.mutants {
        by_function.entry(mutant.function).or_default().push(mutant);
    }
    by_function
}

/// One gap for each entered function whose mutants do not compile: all, or most of very many.
fn unviable_functions(campaign: &Campaign<'_>, patches: &[&Patch], advice: &str) -> Vec<Gap> {
    let inventory = campaign.inventory();
    let mut gaps = Vec::new();
    for (index, mutants) in mutants_by_function(inventory) {
        let unviable = mutants.iter().filter(|it| it.switch.is_none()).count();
        let are_all = unviable >= LEAST_UNVIABLE && unviable == mutants.len();
        let are_most = unviable >= MANY_MUTANTS && 2 * unviable > mutants.len();
        if !campaign.is_entered(index) || !(are_all || are_most) {
            continue;
        }
        let has_own_gap = inventory
            .blind_spots
            .iter()
            .any(|spot| spot.function == index);
        let mut patched_blocks = patches
            .iter()
            .flat_map(|patch| patch.changed_blocks(inventory))
            .flatten();
        if has_own_gap || patched_blocks.any(|block| block.function == index) {
            continue;
        }
        let function = &inventory.functions[index];
        let line = line_at(&inventory.files[function.file].text, mutants[0].span.start);
        let message = format!(
            "The mutants of `{}` do not compile. If it holds a table, name that as a `const`. \
             Otherwise cover it with a patch. {advice}",
            function.name
        );
        gaps.push(opaque_at(
            campaign,
            &function.name,
            function.file,
            line,
            message,
        ));
    }
    gaps
}

/// Replaces the unwaived survivors of a table by one gap, if they are too many to read or if that
/// gap is waived.
pub fn fold_tables(campaign: &Campaign<'_>, survivors: &mut Vec<Survivor>) -> Vec<Gap> {
    let mut gaps = Vec::new();
    for (index, mutants) in mutants_by_function(campaign.inventory()) {
        let table = &campaign.inventory().functions[index];
        if !table.is_table {
            continue;
        }
        let path = &campaign.inventory().files[table.file].path;
        let is_waived = |it: &Survivor| {
            it.waiver_ids
                .iter()
                .any(|id| campaign.job().waivers.covers(id))
        };
        let is_foldable =
            |it: &Survivor| it.function == table.local_name() && it.file == *path && !is_waived(it);
        let count = survivors.iter().filter(|it| is_foldable(it)).count();
        let size = mutants.len();
        let are_too_many = size >= MANY_MUTANTS && count > MOST_TABLE_SURVIVORS;
        if count == 0 || !(are_too_many || campaign.is_waived_table(index)) {
            continue;
        }
        let folded: Vec<_> = survivors.extract_if(.., |it| is_foldable(it)).collect();
        let mut entries: Vec<_> = folded
            .iter()
            .map(|it| format!("`{}` on line {}", it.original, it.line))
            .collect();
        entries.dedup();
        entries.truncate(SHOWN_ENTRIES);
        let message = format!(
            "No input tells {count} of the {size} mutants of the table `{}` from the real one, so \
             a wrong entry could go unseen. The first are at {}. Raise --time and keep what is \
             found with --save, or store inputs that read every entry. If the domain leaves \
             entries unread, waive this.",
            table.name,
            entries.join(", ")
        );
        gaps.push(opaque_at(
            campaign,
            &table.name,
            table.file,
            folded[0].line,
            message,
        ));
    }
    gaps
}
