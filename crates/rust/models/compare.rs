//! Equality and order. `==` on types whose equality is derived all the way down is a primitive.

use crate::intrinsics::*;
use std::cmp::Ordering::{self, Equal, Greater, Less};
use std::cmp::{self, Reverse};

represent!([T] Reverse<T> = (T,));

fn ne<A: PartialEq<B> + ?Sized, B: ?Sized>(a: &A, b: &B) -> bool {
    real!(PartialEq::ne(a, b));
    require(is_users::<A>() || is_compared::<A>());
    !PartialEq::eq(a, b)
}

fn eq_references<A: PartialEq<B> + ?Sized, B: ?Sized>(a: &&A, b: &&B) -> bool {
    real!(PartialEq::eq(a, b));
    PartialEq::eq(*a, *b)
}

fn ne_references<A: PartialEq<B> + ?Sized, B: ?Sized>(a: &&A, b: &&B) -> bool {
    real!(PartialEq::ne(a, b));
    PartialEq::ne(*a, *b)
}

fn eq_options<T: PartialEq>(a: &Option<T>, b: &Option<T>) -> bool {
    real!(PartialEq::eq(a, b));
    match (a, b) {
        (Some(a), Some(b)) => *a == *b,
        _ => a.is_none() && b.is_none(),
    }
}

fn ne_options<T: PartialEq>(a: &Option<T>, b: &Option<T>) -> bool {
    real!(PartialEq::ne(a, b));
    !(*a == *b)
}

fn lt<A: PartialOrd<B> + ?Sized, B: ?Sized>(a: &A, b: &B) -> bool {
    real!(PartialOrd::lt(a, b));
    matches!(by_order(a, b), Some(Less))
}

fn le<A: PartialOrd<B> + ?Sized, B: ?Sized>(a: &A, b: &B) -> bool {
    real!(PartialOrd::le(a, b));
    matches!(by_order(a, b), Some(Less | Equal))
}

fn gt<A: PartialOrd<B> + ?Sized, B: ?Sized>(a: &A, b: &B) -> bool {
    real!(PartialOrd::gt(a, b));
    matches!(by_order(a, b), Some(Greater))
}

fn ge<A: PartialOrd<B> + ?Sized, B: ?Sized>(a: &A, b: &B) -> bool {
    real!(PartialOrd::ge(a, b));
    matches!(by_order(a, b), Some(Greater | Equal))
}

/// A standard type may call the `<` of its parts, which the user may have made to differ.
fn by_order<A: PartialOrd<B> + ?Sized, B: ?Sized>(a: &A, b: &B) -> Option<Ordering> {
    require(is_users::<A>() || has_default_operators());
    PartialOrd::partial_cmp(a, b)
}

fn partial_cmp<T: PartialOrd + ?Sized>(a: &T, b: &T) -> Option<Ordering> {
    real!(PartialOrd::partial_cmp(a, b));
    if is_float::<T>() {
        if *a < *b {
            Some(Less)
        } else if *a > *b {
            Some(Greater)
        } else if *a == *b {
            Some(Equal)
        } else {
            None
        }
    } else {
        ordered(a, b, ())
    }
}

fn cmp<T: Ord + ?Sized>(a: &T, b: &T) -> Ordering {
    real!(Ord::cmp(a, b));
    if is_scalar::<T>() {
        of_scalars(a, b)
    } else {
        ordered(a, b, ((),)).unwrap_or(Equal)
    }
}

fn of_scalars<T: PartialOrd + ?Sized>(a: &T, b: &T) -> Ordering {
    if *a < *b {
        Less
    } else if *a == *b {
        Equal
    } else {
        Greater
    }
}

/// The order of two parts. The type of `how` chooses between `partial_cmp` and `cmp`.
fn of_parts<T: ?Sized, How>(a: &T, b: &T, how: How) -> Option<Ordering> {
    refuse()
}

fn of_partial_parts<T: PartialOrd + ?Sized>(a: &T, b: &T, how: ()) -> Option<Ordering> {
    real!(of_parts(a, b, how));
    a.partial_cmp(b)
}

fn of_total_parts<T: Ord + ?Sized>(a: &T, b: &T, how: ((),)) -> Option<Ordering> {
    real!(of_parts(a, b, how));
    Some(Ord::cmp(a, b))
}

/// The order of two values of a standard type.
fn ordered<T: ?Sized, How: Copy>(a: &T, b: &T, how: How) -> Option<Ordering> {
    require(is_scalar::<T>());
    Some(of_scalars::<Int>(&convert(a), &convert(b)))
}

fn of_references<T: ?Sized, How: Copy>(a: &&T, b: &&T, how: How) -> Option<Ordering> {
    real!(ordered(a, b, how));
    of_parts(*a, *b, how)
}

fn of_reverses<T, How: Copy>(a: &Reverse<T>, b: &Reverse<T>, how: How) -> Option<Ordering> {
    real!(ordered(a, b, how));
    of_parts(&b.0, &a.0, how)
}

fn of_options<T, How: Copy>(a: &Option<T>, b: &Option<T>, how: How) -> Option<Ordering> {
    real!(ordered(a, b, how));
    match (a, b) {
        (Some(a), Some(b)) => of_parts(a, b, how),
        _ => Some(a.is_some().cmp(&b.is_some())),
    }
}

fn of_pairs<A, B, How: Copy>(a: &(A, B), b: &(A, B), how: How) -> Option<Ordering> {
    real!(ordered(a, b, how));
    match of_parts(&a.0, &b.0, how) {
        Some(Equal) => of_parts(&a.1, &b.1, how),
        other => other,
    }
}

fn of_triples<A, B, C, How: Copy>(a: &(A, B, C), b: &(A, B, C), how: How) -> Option<Ordering> {
    real!(ordered(a, b, how));
    ordered(&(&a.0, (&a.1, &a.2)), &(&b.0, (&b.1, &b.2)), how)
}

fn of_quadruples<A, B, C, D, How: Copy>(
    a: &(A, B, C, D),
    b: &(A, B, C, D),
    how: How,
) -> Option<Ordering> {
    real!(ordered(a, b, how));
    ordered(
        &(&a.0, (&a.1, &a.2, &a.3)),
        &(&b.0, (&b.1, &b.2, &b.3)),
        how,
    )
}

fn of_slices<T, How: Copy>(a: &[T], b: &[T], how: How) -> Option<Ordering> {
    real!(ordered(a, b, how));
    let (a, b) = (state(a), state(b));
    for at in range(0, smaller(a.len(), b.len())) {
        let order = of_parts(&a.at(at), &b.at(at), how);
        if order != Some(Equal) {
            return order;
        }
    }
    Some(of_scalars(&a.len(), &b.len()))
}

fn of_vecs<T, How: Copy>(a: &Vec<T>, b: &Vec<T>, how: How) -> Option<Ordering> {
    real!(ordered(a, b, how));
    ordered::<[T], How>(a, b, how)
}

fn of_arrays<T, How: Copy, const N: usize>(a: &[T; N], b: &[T; N], how: How) -> Option<Ordering> {
    real!(ordered(a, b, how));
    ordered::<[T], How>(a, b, how)
}

/// UTF-8 keeps the order of code points.
fn of_strs<How: Copy>(a: &str, b: &str, how: How) -> Option<Ordering> {
    real!(ordered(a, b, how));
    ordered::<[char], How>(cast(a), cast(b), how)
}

fn of_strings<How: Copy>(a: &String, b: &String, how: How) -> Option<Ordering> {
    real!(ordered(a, b, how));
    ordered::<str, How>(a, b, how)
}

/// Which operators these call has changed between versions of Rust, so the order must be derived.
fn max<T: Ord>(a: T, b: T) -> T {
    real!(Ord::max(a, b));
    if is_integer::<T>() {
        narrow(larger(int(a), int(b)))
    } else {
        require(is_key::<T>());
        if b < a { a } else { b }
    }
}

fn min<T: Ord>(a: T, b: T) -> T {
    real!(Ord::min(a, b));
    if is_integer::<T>() {
        narrow(smaller(int(a), int(b)))
    } else {
        require(is_key::<T>());
        if b < a { b } else { a }
    }
}

fn clamp<T: Ord>(value: T, low: T, high: T) -> T {
    real!(Ord::clamp(value, low, high));
    if low > high {
        panic()
    }
    value.max(low).min(high)
}

fn free_max<T: Ord>(a: T, b: T) -> T {
    real!(cmp::max(a, b));
    a.max(b)
}

fn free_min<T: Ord>(a: T, b: T) -> T {
    real!(cmp::min(a, b));
    a.min(b)
}

fn reverse(order: Ordering) -> Ordering {
    real!(order.reverse());
    match order {
        Less => Greater,
        Equal => Equal,
        Greater => Less,
    }
}

fn then(order: Ordering, next: Ordering) -> Ordering {
    real!(order.then(next));
    if order == Equal { next } else { order }
}

fn then_with<F: FnOnce() -> Ordering>(order: Ordering, next: F) -> Ordering {
    real!(order.then_with(next));
    if order == Equal { next() } else { order }
}

fn is_eq(order: Ordering) -> bool {
    real!(order.is_eq());
    order == Equal
}

fn is_ne(order: Ordering) -> bool {
    real!(order.is_ne());
    order != Equal
}

fn is_lt(order: Ordering) -> bool {
    real!(order.is_lt());
    order == Less
}

fn is_le(order: Ordering) -> bool {
    real!(order.is_le());
    order != Greater
}

fn is_gt(order: Ordering) -> bool {
    real!(order.is_gt());
    order == Greater
}

fn is_ge(order: Ordering) -> bool {
    real!(order.is_ge());
    order != Less
}

fn eq_mutable_references<A: PartialEq<B> + ?Sized, B: ?Sized>(a: &&mut A, b: &&mut B) -> bool {
    real!(PartialEq::eq(a, b));
    PartialEq::eq(&**a, &**b)
}
