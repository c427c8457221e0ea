//! Runs the steps of a sequence on objects of a type, as `twinfuzz_wire::sequence` defines them.
//!
//! Each member is a function of its own, which `export_member!` writes, so one that does not
//! compile takes no other with it. Objects are kept without their type. They and all arguments
//! live until the sequence ends, as a later object may borrow from any of them.

use crate::call::Call;
use crate::exchange::EXCHANGE;
use crate::objects::{Object, drop_boxed};
use crate::unwinding::abandon;
use crate::wire::sequence::{self, OWN_OBJECT, SKIPPED, Stack};
use crate::wire::{Ending, Put, Tag};
use crate::{Data, Decoder, Encoder, Exchange, Region, Type};
use std::any::type_name;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Brings the methods into scope, and no name that could hide one of the user's.
pub mod methods {
    pub use super::{AsObject as _, AsOptionalObject as _, AsOther as _, AsReceiver as _};
}

/// How a description says that a result is another object.
pub(crate) const OBJECT: &str = r#"{"kind":"object"}"#;

impl Exchange {
    /// The receiver, or else the operand of this number, which is the next argument.
    #[inline(never)]
    fn object(&mut self, operand: Option<usize>, type_name: &str) -> &mut *mut () {
        if operand.is_some() {
            self.input.skip_object();
            self.is_watched();
        }
        let position = operand.map_or(0, |operand| operand + 1);
        let index = self.objects.given[position];
        if self.objects.all[index].type_name != type_name {
            self.tell(format!(
                "a method takes a `{type_name}`, which the constructor does not make"
            ));
            abandon(Ending::Unsupported);
        }
        &mut self.objects.all[index].pointer
    }

    /// Lends the receiver, or the operand of this number.
    pub fn lend_object<T>(&mut self, operand: Option<usize>) -> *mut T {
        self.object(operand, type_name::<T>()).cast()
    }

    /// Gives the receiver, or the operand of this number, away.
    ///
    /// # Safety
    /// No later step uses that object.
    pub unsafe fn take_object<T>(&mut self, operand: Option<usize>) -> T {
        let pointer = std::mem::take(self.object(operand, type_name::<T>()));
        // SAFETY: it is a box of this type, and is no longer among the objects.
        *unsafe { Box::from_raw(pointer.cast::<T>()) }
    }

    #[inline(never)]
    fn add_object(&mut self, object: Object) {
        self.objects.result = Some(self.objects.all.len());
        self.objects.all.push(object);
    }

    fn adopt<T>(&mut self, object: T) -> Marker<true> {
        self.add_object(Object {
            pointer: Box::into_raw(Box::new(object)).cast(),
            type_name: type_name::<T>(),
            drop: drop_boxed::<T>,
        });
        Marker
    }

    #[inline(never)]
    fn expect_receiver(&mut self, address: usize) -> Marker<false> {
        let receiver = self.objects.given.first();
        if receiver.is_none_or(|&index| self.objects.all[index].pointer.addr() != address) {
            let problem = "a method returns a reference to another object of its own type, which \
                           cannot be compared: leave it out in the manifest's [methods]";
            self.tell(problem.into());
            abandon(Ending::Unsupported);
        }
        Marker
    }
}

/// What an outcome has in place of an object: of another one, or of the receiver.
pub struct Marker<const IS_ANOTHER: bool>;

impl<const IS_ANOTHER: bool> Data for Marker<IS_ANOTHER> {
    fn describe() -> Type {
        Type::Plain(if IS_ANOTHER { OBJECT } else { "null" })
    }

    fn decode(input: &mut Decoder) -> Self {
        input.refuse()
    }

    fn encode(&self, output: &mut Encoder) {
        output.blob(Tag::UnitVariant, OWN_OBJECT.as_bytes());
    }
}

/// Tells by autoref specialisation, as `slots` does, whether a result `T` is an object `O`.
pub struct Returned<O, T>(PhantomData<(O, T)>);

impl<O, T> Returned<O, T> {
    pub fn of(_: &T) -> Self {
        Self(PhantomData)
    }
}

pub trait AsObject<O> {
    fn twinfuzz_adopt(&self, object: O, exchange: &mut Exchange) -> Marker<true> {
        exchange.adopt(object)
    }
}

pub trait AsOptionalObject<O> {
    fn twinfuzz_adopt(&self, object: Option<O>, exchange: &mut Exchange) -> Option<Marker<true>> {
        object.map(|object| exchange.adopt(object))
    }
}

pub trait AsReceiver<T: std::ops::Deref> {
    fn twinfuzz_adopt(&self, reference: T, exchange: &mut Exchange) -> Marker<false> {
        exchange.expect_receiver(std::ptr::from_ref(&*reference).addr())
    }
}

pub trait AsOther<T> {
    fn twinfuzz_adopt(&self, value: T, _: &mut Exchange) -> T {
        value
    }
}

impl<O> AsObject<O> for &Returned<O, O> {}
impl<O> AsOptionalObject<O> for &Returned<O, Option<O>> {}
impl<'a, O> AsReceiver<&'a O> for &Returned<O, &'a O> {}
impl<'a, O> AsReceiver<&'a mut O> for &Returned<O, &'a mut O> {}
impl<O, T> AsOther<T> for Returned<O, T> {}

/// Runs a sequence. `twinfuzz_begin` comes first.
///
/// # Safety
/// `input` points to `length` bytes, and `members` to `count` results of this library's
/// `twinfuzz_member_` symbols. The steps name only members that are not null. No other call is
/// under way.
#[unsafe(no_mangle)]
unsafe extern "C" fn twinfuzz_sequence(
    input: *const u8,
    length: usize,
    call: &Call,
    members: *const Option<fn(&mut Exchange)>,
    count: usize,
) -> Region {
    // SAFETY: the caller vouches for all three.
    let (exchange, input, members) = unsafe {
        (
            &mut *EXCHANGE.get(),
            std::slice::from_raw_parts(input, length),
            std::slice::from_raw_parts(members, count),
        )
    };
    // SAFETY: whatever ran before has ended.
    catch_unwind(AssertUnwindSafe(|| unsafe { exchange.start(&[], call) })).ok();
    exchange.enter();
    exchange.leave();

    let mut outcome = vec![Ending::Sequence as u8];
    let mut messages = String::new();
    let mut stack = Stack::new();
    for (step, arguments) in sequence::steps(input).into_iter().flatten() {
        let Some(&Some(member)) = members.get(step.member as usize) else {
            break;
        };
        if !stack.begin(&step, &mut exchange.objects.given) {
            stack.finish(&step, None);
            step.put_outcome(call, &SKIPPED, &mut outcome);
            continue;
        }
        // SAFETY: the input outlives this function, and all that borrows from it is dropped below.
        let message = unsafe { exchange.run_step(member, arguments, step.watched(call)) };
        stack.finish(&step, exchange.objects.result.take());
        let written = &exchange.output.bytes;
        step.put_outcome(call, written, &mut outcome);
        if Ending::of(written) != Some(Ending::Returned) {
            sequence::put_message(&message, &mut messages);
        }
        if !sequence::goes_on_after(written) {
            break;
        }
    }
    exchange.objects.clear();
    exchange.output.restart(Ending::Returned);
    // SAFETY: the objects, which were the last to borrow from the arguments, are gone.
    catch_unwind(AssertUnwindSafe(|| unsafe { exchange.finish() })).ok();
    exchange.tell(messages);
    exchange.output.bytes.clear();
    exchange.output.bytes.put_raw(&outcome);
    Region::of(exchange.output.bytes.as_slice())
}
