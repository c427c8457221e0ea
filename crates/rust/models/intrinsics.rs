//! What models are made of. `lowering/translate/intrinsics.rs` gives each of these its meaning, so
//! none has a real body.
//!
//! Where a primitive needs something, such as an index inside the list, the model must see to it.

use std::marker::PhantomData;

macro_rules! intrinsics {
    ($($(#[$doc:meta])* fn $name:ident $([$($generics:tt)*])? ($($inputs:tt)*) -> $result:ty;)*) => {
        $(pub fn $name<$($($generics)*)?>($($inputs)*) -> $result { loop {} })*
    };
}

/// In models this is an integer of any size. Its operators never overflow, and check no divisor.
pub type Int = i128;
/// A list that can be copied. `for` over one is a primitive.
pub struct List<T>(PhantomData<*const T>);
pub type Text = List<char>;
/// The body of a `for`.
pub struct Emit<T>(PhantomData<*const T>);

/// A standard type for which another stands in. `represent!` implements it.
pub trait Represented {
    type State;
}

intrinsics! {
    /// It marks the line that `real!` writes.
    fn is_real() -> bool;
    /// Refuses the model unless the compiler's types make this true.
    fn require(_: bool) -> ();
    /// Refuses the model.
    fn refuse() -> !;
    fn panic() -> !;
    /// A panic that a build without overflow checks would not have.
    fn overflow() -> !;
    /// A value that is not modelled, but depends only on `reads`.
    fn unknown[R, T](reason: &str, reads: R) -> T;
    /// Code that is not modelled, and may do anything.
    fn unspecified[R, T](reason: &str, reads: R) -> T;
    /// The text of a value that has no model of it.
    fn shown[T: ?Sized](reason: &str, value: &T) -> Text;
    /// The text of an error, which no comparison looks at.
    fn message[T](reason: &str, error: T) -> Text;
    /// Refuses the model if the code in the argument can change anything, or panic.
    fn quietly[T](_: T) -> T;
    /// As `quietly`, but the code may panic.
    fn purely[T](_: T) -> T;
    /// As `quietly`, but the code does not run.
    fn require_quiet[T](_: T) -> ();

    /// The same value as another type of the same form.
    fn cast[A, B](_: A) -> B;
    fn copy[T](_: &T) -> T;
    fn refer['a, T](_: T) -> &'a T;

    fn state[T: Represented + ?Sized](_: &T) -> T::State;
    fn state_mut['a, T: Represented + ?Sized](_: &mut T) -> &'a mut T::State;
    fn make[T: Represented](_: T::State) -> T;
    /// The value of a type that holds nothing, or the empty list.
    fn nothing[T]() -> T;
    /// Compares part by part.
    fn equal[A: ?Sized, B: ?Sized](_: &A, _: &B) -> bool;
    /// As `equal`, but it tells the two zeros apart.
    fn same[T](_: T, _: T) -> bool;
    fn discriminant[T](_: &T) -> Int;

    fn int[T](_: T) -> Int;
    /// It needs a number that fits.
    fn narrow[T](_: Int) -> T;
    fn wrap[T](_: Int) -> T;
    /// It overflows if the number does not fit.
    fn checked[T](_: Int) -> T;
    /// What `as` does.
    fn convert[A, B](_: A) -> B;
    fn smaller(_: Int, _: Int) -> Int;
    fn larger(_: Int, _: Int) -> Int;
    fn magnitude[T](_: T) -> T;
    fn power(_: Int, _: Int) -> Int;
    fn floor_divide(_: Int, _: Int) -> Int;
    fn floor_remainder(_: Int, _: Int) -> Int;
    /// It needs a number that is not negative.
    fn digits(_: Int) -> Text;
    fn square_root[T](_: T) -> T;
    fn round_down[T](_: T) -> T;
    fn round_up[T](_: T) -> T;
    fn round_toward_zero[T](_: T) -> T;
    fn round_to_even[T](_: T) -> T;
    fn round_away[T](_: T) -> T;
    fn not_a_number[T](_: T) -> bool;
    fn infinite[T](_: T) -> bool;
    fn sign_is_negative[T](_: T) -> bool;
    /// It needs a finite float.
    fn truncated[T](_: T) -> Int;

    fn empty[T]() -> List<T>;
    fn one[T](_: T) -> List<T>;
    fn repeated[T](_: T, count: Int) -> List<T>;
    fn range(start: Int, end: Int) -> List<Int>;
    fn item_mut['a, T](_: &mut List<T>, index: Int) -> &'a mut T;
    fn window_mut['a, T](_: &mut List<T>, start: Int, end: Int) -> &'a mut [T];

    // These ask about a type. An `if` on one of them lowers only the branch that is taken.
    fn least[T]() -> Int;
    fn most[T]() -> Int;
    fn bits[T]() -> Int;
    fn size[const N: usize]() -> Int;
    fn is_signed[T]() -> bool;
    fn is_single[T]() -> bool;
    /// These three look behind references.
    fn is_integer[T: ?Sized]() -> bool;
    fn is_float[T: ?Sized]() -> bool;
    fn is_scalar[T: ?Sized]() -> bool;
    fn is_list[T: ?Sized]() -> bool;
    fn is_text[T: ?Sized]() -> bool;
    fn is_same[A, B]() -> bool;
    fn is_iterator[T]() -> bool;
    /// Whether it comes from an iterator over a hash table.
    fn is_hashed[I]() -> bool;
    /// Whether `format::display` has a model of its text.
    fn has_text[T: ?Sized]() -> bool;
    /// Whether no `PartialOrd` of the user's has a `<` or the like of its own.
    fn has_default_operators() -> bool;
    fn is_users[T: ?Sized]() -> bool;
    /// Whether its `Clone` copies it.
    fn is_copied[T]() -> bool;
    /// Whether its `==` is `equal`.
    fn is_compared[T: ?Sized]() -> bool;
    /// Whether its equality, order and hash are all those that a derive would give.
    fn is_key[T: ?Sized]() -> bool;
    /// Whether the standard library runs the iterator's closures for each item that it passes.
    fn is_in_order[I]() -> bool;
    /// Whether `zip` surely asks it for an item once the other has ended, or that cannot show.
    fn is_asked_once_more[I]() -> bool;
    fn has_users_iterator[I]() -> bool;
    /// Whether it may give more items after it has given `None`.
    fn may_resume[I]() -> bool;
    /// Whether it holds a `&mut Range`. If that range is backward, its `nth` moves its start.
    fn borrows_a_range[I]() -> bool;
    /// Whether its size is surely not zero.
    fn takes_space[T]() -> bool;
    /// Whether it is one of the user's iterators, and replaces no method that has a default.
    fn has_only_next[I]() -> bool;
}

impl<T> List<T> {
    intrinsics! {
        fn len(self) -> Int;
        fn at(self, index: Int) -> T;
        fn slice(self, start: Int, end: Int) -> Self;
        fn join(self, later: Self) -> Self;
        fn reversed(self) -> Self;
        fn uncons(self) -> Option<(T, Self)>;
    }
}

impl<T> Emit<T> {
    intrinsics! {
        /// Runs the body for one item. It may leave the model that calls this.
        fn give(self, item: T) -> ();
    }
}

impl<T> Clone for List<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for List<T> {}

impl<T> Clone for Emit<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Emit<T> {}

impl<T> IntoIterator for List<T> {
    type Item = T;
    type IntoIter = Items<T>;

    fn into_iter(self) -> Items<T> {
        loop {}
    }
}

/// What the compiler thinks that a `for` over a list uses. It is the list itself.
pub struct Items<T>(PhantomData<T>);

impl<T> Iterator for Items<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        loop {}
    }
}
