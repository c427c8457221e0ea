//! Tests through the real binary. They are one target, so that they link once.

mod domain;
mod manifest;
mod oracle;
mod support;
