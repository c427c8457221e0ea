//! `twinfuzz mcp`, driven by PyPI's `mcp` client. The scenarios are in `drivers/mcp_client.py`.

use crate::support::{Project, Run, python_with, repository, tool};

fn drive(scenario: &str) {
    let Some(python) = python_with(&["mcp"]) else {
        return;
    };
    let project = Project::new(&[("old.py", "def f(n: int):\n    return n > 3\n")]);
    let driver = repository().join("tests/cli/drivers/mcp_client.py");
    Run::of(project.program(python).arg(driver).arg(scenario)).exits(0);
}

#[test]
fn a_broken_port_differs_and_the_same_call_passes_once_it_is_fixed() {
    drive("fix_a_port");
}

#[test]
fn structured_content_has_exact_inputs_and_waivers_that_paste() {
    drive("structured");
}

#[test]
fn the_tools_take_the_options_of_the_command_line() {
    drive("options");
}

#[test]
fn a_line_is_answered_from_the_last_check_without_running_the_code() {
    drive("last_report");
}

#[test]
fn a_proof_is_in_the_structured_content() {
    if tool("z3").is_some() {
        drive("prove");
    }
}

#[test]
fn a_long_call_reports_progress_and_the_call_after_its_cancellation_works() {
    drive("cancel");
}

#[test]
fn earlier_differences_are_tried_again_until_a_reset() {
    drive("stay_warm");
}

#[test]
fn a_line_shows_its_inputs_and_mutants_and_follows_edits() {
    drive("show_line");
}

#[test]
fn crashes_and_bad_calls_get_short_replies_and_the_server_lives_on() {
    drive("survive");
}

#[test]
fn inline_inputs_and_models_are_replayed() {
    drive("replay");
}

#[test]
fn help_has_every_page_of_the_manual() {
    drive("manual");
}

#[test]
fn a_proof_is_audited() {
    if tool("lean").is_some() {
        drive("audit");
    }
}

#[test]
fn two_files_become_an_audited_proof_with_the_tools_alone() {
    if tool("lean").is_some() {
        drive("prove_a_loop");
    }
}

#[test]
fn the_server_ends_when_its_client_leaves() {
    let project = Project::new(&[]);
    let hello = r#"{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}}"#;
    project
        .shell(&format!("echo '{hello}' | twinfuzz mcp"))
        .exits(0)
        .says("\"name\":\"twinfuzz\"");
}
