//! Renders a `gate::Report` for a terminal, for CI (`junit`, `github`) and for a browser (`html`).
//!
//! The JSON form is the report's own `Serialize`. The other forms share their wording through
//! `summary`, `comparison`, `replayed` and `advice`. Nothing here prints, and whatever comes from
//! the user's code passes through [`visible`] before it is shown.

mod advice;
mod audit;
mod comparison;
mod detail;
mod excerpt;
mod findings;
pub mod github;
mod html;
mod input_verdict;
mod junit;
mod module;
mod progress;
pub mod proof;
mod replayed;
mod shell;
mod styled;
mod summary;
mod terminal;
mod text;

pub use audit::audit;
pub use comparison::Comparison;
pub use detail::Detail;
pub use findings::example;
pub use html::html;
pub use input_verdict::input_verdict;
pub use junit::junit;
pub use progress::{ProgressLines, describe};
pub use styled::StyledText;
pub use terminal::{errors, terminal};
pub use text::{count, cut, visible};
