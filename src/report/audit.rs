//! An audit, for a terminal.

use super::sheet::{BOLD, GREEN, PLAIN, RED, Sheet, YELLOW};
use twinfuzz_lean::audit::{Audit, Verdict};

/// Changing one definition can change hundreds that are built on it.
const MOST_FINDINGS: usize = 20;

pub fn audit(audit: &Audit) -> Sheet {
    let mut sheet = Sheet::default();
    let mut last_demand = "";
    for finding in audit.findings.iter().take(MOST_FINDINGS) {
        if std::mem::replace(&mut last_demand, finding.rule.demand()) != finding.rule.demand() {
            sheet.line(BOLD, format!("{last_demand}:"));
        }
        let text = match finding.line {
            Some(line) => format!("{}:{line}: {}", finding.file, finding.message),
            None if finding.message.starts_with(&finding.file) => finding.message.clone(),
            None => format!("{}: {}", finding.file, finding.message),
        };
        for line in text.lines() {
            sheet.line(PLAIN, format!("  {line}"));
        }
    }
    if audit.findings.len() > MOST_FINDINGS {
        sheet.line(
            PLAIN,
            format!(
                "  and {} more, which --json lists",
                audit.findings.len() - MOST_FINDINGS
            ),
        );
    }
    for note in &audit.notes {
        sheet.put(YELLOW.bold(), "note: ").line(PLAIN, note);
    }
    for trusted in &audit.trusted {
        let version = trusted
            .version
            .as_ref()
            .map(|version| format!(" {version}"))
            .unwrap_or_default();
        sheet.line(
            PLAIN,
            format!(
                "trusted: the {} {}{version}, in {}",
                trusted.kind, trusted.name, trusted.path
            ),
        );
    }
    let theorems = audit.theorems.join(", ");
    match (audit.verdict, &audit.axioms[..]) {
        (Verdict::Reject, _) => sheet
            .put(RED.bold(), "reject")
            .line(PLAIN, format!("  {theorems}")),
        (Verdict::Accept, []) => sheet
            .put(GREEN.bold(), "accept")
            .line(PLAIN, format!("  {theorems}, from no axiom")),
        (_, axioms) => sheet
            .put(GREEN.bold(), "accept")
            .line(PLAIN, format!("  {theorems}, from {}", axioms.join(", "))),
    };
    sheet
}
