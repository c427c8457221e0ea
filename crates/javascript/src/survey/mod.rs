//! What the text of a file tells without running it: what each piece of code mentions, and what
//! each top-level statement defines.
//!
//! Names are not resolved to their scopes. A local variable that is named like a top-level one
//! counts as a use of that, which errs towards checking too much.

mod definitions;
mod mentions;

pub use definitions::{Definition, EVERY_NAME, Kind, Survey, declaration_of, is_erased};
pub use mentions::{Mentions, is_function};
