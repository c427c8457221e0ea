//! The result of `twinfuzz audit` as text: its findings under the rules that they break, what was
//! trusted, and the verdict.

use super::styled::{BOLD, GREEN, PLAIN, RED, StyledText, YELLOW};
use twinfuzz_lean::audit::{Audit, Verdict};

/// Changing one definition can change hundreds that are built on it.
const MOST_FINDINGS: usize = 20;

pub fn audit(audit: &Audit) -> StyledText {
    let mut out = StyledText::default();
    let mut last_demand = "";
    for finding in audit.findings.iter().take(MOST_FINDINGS) {
        if finding.rule.demand() != last_demand {
            last_demand = finding.rule.demand();
            out.line(BOLD, format!("{last_demand}:"));
        }
        let text = match finding.line {
            Some(line) => format!("{}:{line}: {}", finding.file, finding.message),
            None if finding.message.starts_with(&finding.file) => finding.message.clone(),
            None => format!("{}: {}", finding.file, finding.message),
        };
        for line in text.lines() {
            out.line(PLAIN, format!("  {line}"));
        }
    }
    if audit.findings.len() > MOST_FINDINGS {
        out.line(
            PLAIN,
            format!(
                "  and {} more, which --json lists",
                audit.findings.len() - MOST_FINDINGS
            ),
        );
    }
    for note in &audit.notes {
        out.put(YELLOW.bold(), "note: ").line(PLAIN, note);
    }
    for trusted in &audit.trusted {
        let version = trusted
            .version
            .as_ref()
            .map(|version| format!(" {version}"))
            .unwrap_or_default();
        out.line(
            PLAIN,
            format!(
                "trusted: the {} {}{version}, in {}",
                trusted.kind, trusted.name, trusted.path
            ),
        );
    }
    let theorems = audit.theorems.join(", ");
    match (audit.verdict, &audit.axioms[..]) {
        (Verdict::Reject, _) => out
            .put(RED.bold(), "reject")
            .line(PLAIN, format!("  {theorems}")),
        (Verdict::Accept, []) => out
            .put(GREEN.bold(), "accept")
            .line(PLAIN, format!("  {theorems}, from no axiom")),
        (_, axioms) => out
            .put(GREEN.bold(), "accept")
            .line(PLAIN, format!("  {theorems}, from {}", axioms.join(", "))),
    };
    out
}
