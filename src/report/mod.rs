//! The report in each of its forms: for a terminal, as JSON, for CI and for a browser.

mod advice;
mod audit;
mod comparison;
mod excerpt;
mod findings;
pub mod github;
mod html;
mod judged;
mod junit;
mod progress;
mod replayed;
mod sheet;
mod shell;
mod summary;
mod terminal;
mod text;

pub use audit::audit;
pub use html::html;
pub use judged::judged;
pub use junit::junit;
pub use progress::{Log, describe};
pub use sheet::Sheet;
pub use terminal::{Detail, errors, terminal};
pub use text::{count, cut, visible};
