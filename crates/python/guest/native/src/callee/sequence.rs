//! Runs the steps of a sequence on objects of a class, as `twinfuzz_wire::sequence` defines them.

use super::PythonCallee;
use super::routine::{Arguments, Unbuilt};
use crate::api::{self, Object};
use pyo3::prelude::*;
use twinfuzz_wire::call::Call;
use twinfuzz_wire::sequence::{self, Action, OWN_OBJECT, SKIPPED, Stack, Step};
use twinfuzz_wire::{Ending, Put, Tag};

/// Trials repeat only this many of a sequence's first steps.
const MOST_TRIED_STEPS: usize = 24;

/// A step with its arguments.
pub type Prepared = (Step, Result<Arguments, Unbuilt>);

/// The index of a step's routine. The first routine is the target's own.
fn routine_of(step: &Step) -> usize {
    step.member as usize + 1
}

impl PythonCallee {
    /// Builds all arguments before the first step runs, as their constructors are not under test.
    pub(super) fn prepare_steps<'a>(
        &mut self,
        steps: impl Iterator<Item = (Step, &'a [u8])>,
    ) -> Vec<Prepared> {
        let prepare = |(step, arguments)| {
            let routine = &mut self.routines[routine_of(&step)];
            let built = routine.build_arguments(arguments);
            (step, built.map(|()| std::mem::take(&mut routine.arguments)))
        };
        steps.map(prepare).collect()
    }

    /// The promises that `inspection/sequences.py` finds for each of the first steps.
    #[cold]
    fn try_steps(&mut self, steps: &[Prepared]) -> PyResult<Vec<Object>> {
        let mut described = Vec::new();
        for (step, arguments) in steps.iter().take(MOST_TRIED_STEPS) {
            let Ok(arguments) = arguments else { break };
            let routine = &mut self.routines[routine_of(step)];
            routine.arguments.clone_from(arguments);
            let (positional, keywords) = routine.split_arguments(self.loaded.py())?;
            described.push((
                step.member,
                step.action == Action::Construct,
                step.action == Action::KeepReceiver,
                step.operands,
                positional,
                keywords,
            ));
        }
        let promises = self.loaded.call_method1("try_steps", (described,))?;
        promises.extract()
    }

    pub(super) fn run_steps(&mut self, steps: Vec<Prepared>, call: &Call, out: &mut Vec<u8>) {
        if call.inspect && call.facets {
            self.tried = self.try_steps(&steps).unwrap_or_default().into();
        }
        out.put_ending(Ending::Sequence);
        let mut stack = Stack::new();
        let mut objects = Vec::new();
        let mut outcome = Vec::new();
        for (step, arguments) in steps {
            outcome.clear();
            let mut result = None;
            let routine = routine_of(&step);
            match (stack.begin(&step, &mut objects), arguments) {
                (false, _) => outcome.put_raw(&SKIPPED),
                (true, Err(unbuilt)) => self.refuse(unbuilt, &mut outcome),
                (true, Ok(arguments)) => {
                    self.routines[routine].arguments = arguments;
                    let watch = step.watched(call);
                    match self.run_step(&step, &objects, &Call { watch, ..*call }, &mut outcome) {
                        Ok(object) => result = object,
                        Err(error) => self.fail(error, routine, watch, 0, &mut outcome),
                    }
                }
            }
            self.tried.pop_front();
            stack.finish(&step, result);
            step.put_outcome(call, &outcome, out);
            if !sequence::goes_on_after(&outcome) {
                if Ending::of(&outcome) == Some(Ending::Unsupported) {
                    self.blame(&step);
                }
                self.tried.clear();
                break;
            }
        }
    }

    /// Has the last failure say which member gave a result that cannot be compared.
    #[cold]
    fn blame(&self, step: &Step) {
        if let Some(error) = self.failures.last() {
            let arguments = (step.member, error.value(self.loaded.py()));
            self.loaded.call_method1("blame", arguments).ok();
        }
    }

    /// Writes the step's outcome, and gives its result if that is an object of the class.
    #[inline]
    fn run_step(
        &mut self,
        step: &Step,
        objects: &[Object],
        call: &Call,
        outcome: &mut Vec<u8>,
    ) -> PyResult<Option<Object>> {
        let (receiver, operands) = match objects.split_first() {
            Some(split) if step.action != Action::Construct => split,
            _ => (&self.function, objects),
        };
        let function = self.binders[step.member as usize].call1((receiver,))?;
        let routine = &mut self.routines[routine_of(step)];
        routine.fill_in(operands);
        if call.inspect {
            return self.inspect_step(step, &receiver.clone(), &function, call, outcome);
        }
        let result = routine.invoke(&function)?;
        if !result.is_instance(&self.function)? {
            return routine.put_result(&result, call, outcome).map(|()| None);
        }
        outcome.put_ending(Ending::Returned);
        outcome.put_tagged(Tag::UnitVariant, OWN_OBJECT.as_bytes());
        routine.put_watched(call.watch, outcome)?;
        Ok(Some(result))
    }

    /// Writes the step's side effects and promises in place of its result.
    #[cold]
    fn inspect_step(
        &mut self,
        step: &Step,
        receiver: &Object,
        function: &Object,
        call: &Call,
        outcome: &mut Vec<u8>,
    ) -> PyResult<Option<Object>> {
        let py = function.py();
        let routine = &mut self.routines[routine_of(step)];
        let arguments = (&routine.arguments, call.facets);
        let finder = self.loaded.call_method1("watch_effects", arguments)?;
        // A call that fails may have changed its arguments too.
        let (mut result, error) = match routine.invoke(function) {
            Ok(result) => (result, None),
            Err(error) => (api::none(py), Some(error.into_value(py))),
        };
        let mut object = None;
        if result.is_instance(&self.function)? {
            object = Some(std::mem::replace(&mut result, api::none(py)));
        }
        // A generator does its work only while it is read.
        routine.encoder.encode(&result, &mut Vec::new()).ok();
        let findings = finder.call_method1("findings", (&result,))?;
        outcome.put_ending(Ending::Returned);
        outcome.put_counted(Tag::List, 3);
        routine.encoder.encode(&findings, outcome)?;
        if call.facets {
            let call = (receiver, &object, &routine.arguments, result, error);
            let promises = self.loaded.call_method1("promises", call)?;
            routine.encoder.encode(&promises, outcome)?;
        } else {
            outcome.put_counted(Tag::List, 0);
        }
        match self.tried.front() {
            Some(promises) => routine.encoder.encode(promises, outcome)?,
            None => outcome.put_counted(Tag::List, 0),
        }
        routine.put_watched(call.watch, outcome)?;
        Ok(object)
    }
}
