//! Walks typed bodies, and writes their models.
//!
//! A function whose arguments and result are data becomes a `Function`, and a `&mut` parameter is
//! passed in and out. Any other is inlined, as are closures, so that the links of its values stay
//! known (see `value`).

mod calls;
mod control;
mod expressions;
mod format;
mod functions;
mod intrinsics;
mod operators;
mod patterns;
mod places;
mod unknown;
mod value;

use super::resolve::{Instance, World};
use crate::trees::syntax::{Id, Span};
use crate::trees::ty::Ty;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use twinfuzz_ir::{Expr, Failure, FailureClass, Function, Label, Local, LocalId, Location, Type};
use value::{Links, Lowered, Refusal, Site, Value, coerced};

pub use functions::program;

/// What the functions of one program share.
struct Output {
    /// The path of the entry's body.
    entry: String,
    functions: Vec<Function>,
    /// The name of each instance that has been begun, or why a model has none.
    names: HashMap<(String, Rc<[Ty]>), Lowered<String>>,
    /// The functions that always end, never fail and change nothing.
    quiet: HashSet<String>,
    /// How many expressions have been lowered.
    work: usize,
    /// How many calls are being lowered inside each other.
    depth: usize,
}

/// Writes one function.
struct Translator<'a, 'w> {
    world: &'a World<'w>,
    output: &'a mut Output,
    locals: Vec<Local>,
    /// For each local, whether it is one of the user's variables, which the model must keep.
    is_kept: Vec<bool>,
    /// For each label, the links of the values that leave to it.
    labels: Vec<Links>,
    /// The function's own frame comes first, and then those of what is inlined.
    frames: Vec<Frame>,
    current: usize,
    /// The index of the function's file, unless it is a model.
    file: Option<usize>,
    /// The user's innermost code in that file that is being lowered.
    here: Option<Span>,
    /// Whether text that is made here only becomes a message.
    is_message: bool,
    /// Whether a `format_args!` here is sure to be written out.
    is_written: bool,
}

/// The names in one run of a body.
struct Frame {
    instance: Instance,
    variables: HashMap<Id, Site>,
    /// The variables that are declared `mut`.
    mutable: HashSet<Id>,
    /// For each loop or labeled block, where `break` and `continue` go, and the type that it has.
    targets: HashMap<Id, (Label, Label, Type)>,
    /// Where `return` goes. It is `None` in the function's own frame.
    end: Option<Label>,
    result: Ty,
}

impl Translator<'_, '_> {
    fn frame(&self) -> &Frame {
        &self.frames[self.current]
    }

    fn frame_mut(&mut self) -> &mut Frame {
        &mut self.frames[self.current]
    }

    /// A type of the present body, with its generic arguments filled in.
    fn ty(&self, written: &Ty) -> Ty {
        self.world
            .concrete(written, &self.frame().instance.generics)
    }

    fn ir(&self, written: &Ty) -> Type {
        self.world.ir(&self.ty(written))
    }

    fn refusal(&self, reason: impl Into<String>) -> Refusal {
        Refusal {
            reason: reason.into(),
            span: self.here,
        }
    }

    fn refuse<T>(&self, reason: impl Into<String>) -> Lowered<T> {
        Err(self.refusal(reason))
    }

    /// Where the span is, if that is in the function's own file.
    fn location(&self, span: Option<Span>) -> Option<Location> {
        let Span {
            line, start, end, ..
        } = span.filter(|it| Some(it.file) == self.file)?;
        Some(Location { line, start, end })
    }

    /// Gives a loop, a call or an unknown the location of the user's code that it comes from.
    fn placed(&self, expr: Expr) -> Expr {
        expr.located(self.location(self.here))
    }

    fn local(&mut self, name: &str, ty: Type, is_kept: bool) -> LocalId {
        self.locals.push(Local {
            name: name.to_owned(),
            ty,
        });
        self.is_kept.push(is_kept);
        self.locals.len() - 1
    }

    fn label(&mut self) -> Label {
        self.labels.push(Links::None);
        self.labels.len() - 1
    }

    /// Puts the value into a new variable, by a statement that is added to `before`.
    fn store(&mut self, name: &str, value: Value, ty: Type, before: &mut Vec<Expr>) -> Site {
        before.push(Expr::assign(self.locals.len(), coerced(value.expr, &ty)));
        Site::of(self.local(name, ty, false), value.links)
    }

    /// An expression for the same value that can be read later, and more than once.
    fn fixed(&mut self, name: &str, expr: Expr, before: &mut Vec<Expr>) -> Expr {
        if super::simplify::integer(&expr).is_some() {
            return expr;
        }
        let ty = expr.ty.clone();
        let site = self.store(name, expr.into(), ty, before);
        Expr::local(site.local, &self.locals)
    }

    fn join(&self, a: &Links, b: &Links) -> Lowered<Links> {
        let reason = "a `&mut` or closure that depends on the input";
        a.join(b).ok_or_else(|| self.refusal(reason))
    }
}

fn panic() -> Expr {
    Expr::raise(Failure::bare(FailureClass::Panic), Vec::new())
}

fn overflow() -> Expr {
    Expr::raise(Failure::bare(FailureClass::Overflow), Vec::new())
}
