//! The macros whose calls are appended to a copy of the user's code. They work in every edition and
//! without `std`.

/// The receiver on which a method of `slots` finds the best implementation for a type.
#[macro_export]
macro_rules! slot {
    (of $value:ident) => {
        (&&&&$crate::slots::Slot::of(&$value))
    };
    ($type:ty) => {
        (&&$crate::slots::Slot::<$type>::NEW)
    };
}

/// Exports a function under two symbols: one that describes it and one that calls it. `$result`
/// annotates the result of a function that never returns, whose type nothing else would settle.
#[macro_export]
macro_rules! export {
    ($describe:literal $call:literal [$($function:tt)*] [$($result:tt)*] $($argument:ident: $type:ty),*) => {
        const _: () = {
            use $crate::slots::methods::*;

            #[unsafe(export_name = $describe)]
            extern "C" fn twinfuzz_describe() -> $crate::Region {
                let result = $crate::slots::Slot::of_result(|never| {
                    // SAFETY: the closure is never called.
                    let result $($result)* = unsafe { $($function)*($($crate::slots::conjure::<$type>(never)),*) };
                    $crate::slot!(of result).twinfuzz_settle(result)
                });
                let (value, error) = (&&result).twinfuzz_parts();
                let parameters = &[$($crate::slot!($type).twinfuzz_describe()),*];
                let error = error.map(|error| (&&error).twinfuzz_describe().0);
                $crate::signature(parameters, (&&&&value).twinfuzz_describe_result(), error)
            }

            fn twinfuzz_body(exchange: &mut $crate::Exchange) {
                $(let $argument = $crate::slot!($type).twinfuzz_argument(exchange);)*
                exchange.enter();
                // SAFETY: naming an unsafe function as a target vouches for it on the whole domain.
                let result $($result)* = unsafe { $($function)*($($argument),*) };
                let result = $crate::slot!(of result).twinfuzz_settle(result);
                match $crate::slot!(of result).twinfuzz_split(result) {
                    $crate::std::result::Result::Ok(value) => $crate::slot!(of value).twinfuzz_return(value, exchange),
                    $crate::std::result::Result::Err(error) => {
                        exchange.fail(&|output| $crate::slot!(of error).twinfuzz_encode(&error, output));
                        $crate::slot!(of error).twinfuzz_explain(error, exchange);
                    }
                }
            }

            #[unsafe(export_name = $call)]
            unsafe extern "C" fn twinfuzz_call(
                input: *const $crate::std::primitive::u8,
                length: $crate::std::primitive::usize,
                call: &$crate::call::Call,
            ) -> $crate::Region {
                // SAFETY: `native.rs` passes a slice, and makes one call at a time.
                unsafe { $crate::answer(input, length, call, twinfuzz_body) }
            }
        };
    };
}

/// Exports how many members a type has.
#[macro_export]
macro_rules! export_type {
    ($symbol:literal $count:literal) => {
        const _: () = {
            #[unsafe(export_name = $symbol)]
            extern "C" fn twinfuzz_members() -> $crate::std::primitive::usize {
                $count
            }
        };
    };
}

/// Exports a member of the type `$owner`, as `export!` does a function. `$source` takes an argument
/// from `$exchange`, and `$described` are the types of those that are not the receiver.
#[macro_export]
macro_rules! export_member {
    (
        $describe:literal $member:literal [$owner:ty] [$($function:tt)*] [$($result:tt)*] [$($described:ty),*]
        $exchange:ident $($argument:ident: $type:ty = $source:expr),*
    ) => {
        const _: () = {
            use $crate::sequence::{Returned as TwinfuzzReturned, methods::*};
            use $crate::slots::methods::*;

            #[unsafe(export_name = $describe)]
            extern "C" fn twinfuzz_describe() -> $crate::Region {
                let result = $crate::slots::Slot::of_result(|never| {
                    // SAFETY: the closure is never called.
                    let result $($result)* = unsafe { $($function)*($($crate::slots::conjure::<$type>(never)),*) };
                    $crate::slot!(of result).twinfuzz_settle(result)
                });
                let (value, error) = (&&result).twinfuzz_parts();
                let value = $crate::slots::Slot::of_result(|never| {
                    let value = value.conjure(never);
                    (&&TwinfuzzReturned::<$owner, _>::of(&value)).twinfuzz_adopt(value, $crate::slots::conjure(never))
                });
                let parameters = &[$($crate::slot!($described).twinfuzz_describe()),*];
                let error = error.map(|error| (&&error).twinfuzz_describe().0);
                $crate::signature(parameters, (&&&&value).twinfuzz_describe_result(), error)
            }

            fn twinfuzz_body($exchange: &mut $crate::Exchange) {
                // SAFETY: the engine uses no object again that a member takes over, and each other
                // is given to the member once.
                $(let $argument: $type = unsafe { $source };)*
                $exchange.resume();
                // SAFETY: naming a type as a target vouches for its unsafe methods.
                let result $($result)* = unsafe { $($function)*($($argument),*) };
                let result = $crate::slot!(of result).twinfuzz_settle(result);
                match $crate::slot!(of result).twinfuzz_split(result) {
                    $crate::std::result::Result::Ok(value) => {
                        let value = (&&TwinfuzzReturned::<$owner, _>::of(&value)).twinfuzz_adopt(value, $exchange);
                        $crate::slot!(of value).twinfuzz_return(value, $exchange)
                    }
                    $crate::std::result::Result::Err(error) => {
                        $exchange.fail(&|output| $crate::slot!(of error).twinfuzz_encode(&error, output));
                        $crate::slot!(of error).twinfuzz_explain(error, $exchange);
                    }
                }
            }

            #[unsafe(export_name = $member)]
            extern "C" fn twinfuzz_member() -> *const () {
                twinfuzz_body as fn(&mut $crate::Exchange) as *const ()
            }
        };
    };
}

/// Implements `Data` for a struct or enum. Markers are fields of `PhantomData`, which no other side
/// has.
#[macro_export]
macro_rules! data {
    (
        [$($generics:tt)*] [$type:ty] [$($bounds:tt)*] $name:literal enum = $is_enum:literal sealed = $sealed:literal
        $(
            $index:literal [$($path:tt)*] $variant:literal $layout:ident $count:literal [$($discriminant:literal)?]
            { $($member:tt $binding:ident $label:literal: $field:ty),* } { $($marker:tt)* }
        )*
    ) => {
        const _: () = {
            #[allow(unused_imports, reason = "an enum may have no fields")]
            use $crate::slots::methods::*;

            impl<$($generics)*> $crate::Data for $type where $($bounds)* {
                fn describe() -> $crate::Type {
                    $crate::Type::Defined($crate::std::any::type_name::<Self>(), const {
                        &$crate::Definition {
                            name: $name,
                            is_enum: $is_enum,
                            sealed: $sealed,
                            variants: &[$($crate::Variant {
                                name: $variant,
                                layout: $crate::Layout::$layout,
                                discriminant: $crate::optional!($($discriminant)?),
                                fields: &[$(($label, || $crate::slot!($field).twinfuzz_describe().0)),*],
                            }),*],
                        }
                    })
                }

                fn decode(input: &mut $crate::Decoder) -> Self {
                    match if $is_enum { input.variant() } else { 0 } {
                        $($index => {
                            input.fields($crate::Layout::$layout, $count);
                            $($path)* {
                                $($member: $crate::slot!($field).twinfuzz_decode(input),)*
                                $($marker: $crate::std::marker::PhantomData,)*
                            }
                        })*
                        _ => input.refuse(),
                    }
                }

                fn encode(&self, _output: &mut $crate::Encoder) {
                    match *self {
                        $($($path)* { $($member: ref $binding,)* .. } => {
                            _output.open($is_enum, $variant, $crate::Layout::$layout, $count);
                            $(
                                _output.label($crate::Layout::$layout, $label);
                                $crate::slot!($field).twinfuzz_encode($binding, _output);
                            )*
                            _output.close($is_enum, $crate::Layout::$layout);
                        })*
                    }
                }
            }
        };
    };
}

#[macro_export]
macro_rules! optional {
    () => {
        $crate::std::option::Option::None
    };
    ($content:literal) => {
        $crate::std::option::Option::Some($content)
    };
}

/// Implements `Data` for a type that travels as what `FromStr` reads, and as what `Display` or
/// `$encode` writes.
#[macro_export]
macro_rules! textual {
    ([$($generics:tt)*] $type:ty, $format:literal, $tag:ident) => {
        $crate::textual!([$($generics)*] $type, $format, |it, output| output.displayed($crate::wire::Tag::$tag, it));
    };
    ([$($generics:tt)*] $type:ty, $format:literal, |$value:ident, $output:ident| $encode:expr) => {
        impl<$($generics)*> $crate::Data for $type {
            fn describe() -> $crate::Type {
                $crate::Type::Formatted($format)
            }

            fn decode(input: &mut $crate::Decoder) -> Self {
                input.parsed()
            }

            fn encode(&self, $output: &mut $crate::Encoder) {
                let $value = self;
                $encode
            }
        }
    };
}

/// Implements `Data` for a type that stands for another: `$wrap` makes it, and `$encode` writes its
/// content.
#[macro_export]
macro_rules! standing_for {
    ([$($generics:tt)*] $type:ty, $content:ty, $wrap:expr, |$value:ident, $output:ident| $encode:expr) => {
        impl<$($generics)*> $crate::Data for $type {
            fn describe() -> $crate::Type {
                <$content as $crate::Data>::describe()
            }

            fn decode(input: &mut $crate::Decoder) -> Self {
                $wrap(<$content as $crate::Data>::decode(input))
            }

            fn encode(&self, $output: &mut $crate::Encoder) {
                let $value = self;
                $encode
            }
        }
    };
}

/// Implements `Data` for a set or a map. `$order` is `sorted` where its own order is random, else
/// `ordered`.
#[macro_export]
macro_rules! collection {
    ([$($generics:tt)*] $type:ty, $order:ident set of $item:ident) => {
        $crate::collection!([$($generics)*] $type, $order set, $crate::Type::Set($item::describe), $item);
    };
    ([$($generics:tt)*] $type:ty, $order:ident map of $key:ident $value:ident) => {
        $crate::collection!(
            [$($generics)*] $type, $order map, $crate::Type::Map($key::describe, $value::describe), $key $value
        );
    };
    ([$($generics:tt)*] $type:ty, $order:ident $kind:ident, $describe:expr, $($part:ident)*) => {
        impl<$($generics)*> $crate::Data for $type {
            fn describe() -> $crate::Type {
                $describe
            }

            fn decode(input: &mut $crate::Decoder) -> Self {
                $crate::std::iter::FromIterator::from_iter((0..input.entries()).map(|_| ($($part::decode(input)),*)))
            }

            fn encode(&self, output: &mut $crate::Encoder) {
                output.$order(&|output| output.$kind(self.iter()));
            }
        }
    };
}
