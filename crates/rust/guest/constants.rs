//! Constants and statics whose initialisers are evaluated again at run time, where they can have
//! mutants.
//!
//! The rewriter turns an initialiser into a recipe. A read of the constant gets the recipe's value
//! if the mutant changed it, and else the real one.

use crate::probes;
use std::any::Any;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::mem::ManuallyDrop;
use std::sync::{Mutex, PoisonError};

/// A rewritten initialiser.
#[derive(Clone, Copy)]
pub struct Recipe {
    pub make: fn() -> Box<dyn Any>,
    /// The value holds closures, which have probes only in the remade one.
    pub holds_code: bool,
}

#[derive(Clone, Copy, Default)]
struct Remade {
    /// `None` where the real value will do, as it keeps its address.
    value: Option<&'static dyn Any>,
    is_infected: bool,
}

/// By the probe that a read of the constant hits.
static RECIPES: Mutex<BTreeMap<u32, Recipe>> = Mutex::new(BTreeMap::new());

thread_local! {
    /// Each mutant has a process of its own, so once is enough.
    static REMADE: RefCell<BTreeMap<u32, Remade>> = const { RefCell::new(BTreeMap::new()) };
}

/// Gives a constant's recipe to the runtime when the library is loaded. So the initialiser stays
/// where its names resolve, and no reader needs a path to it. `$owner` is what `Self` means there.
#[macro_export]
macro_rules! recipe {
    ($probe:literal, $holds_code:literal, $owner:ty, $of:ty, $value:expr) => {
        const _: () = {
            trait __Recipe {
                fn __make() -> $crate::std::boxed::Box<dyn $crate::std::any::Any>;
            }
            impl __Recipe for $owner {
                fn __make() -> $crate::std::boxed::Box<dyn $crate::std::any::Any> {
                    let __value: $of = $value;
                    $crate::std::boxed::Box::new(__value)
                }
            }
            extern "C" fn __register() {
                let make = <$owner as __Recipe>::__make;
                $crate::probes::register(
                    $probe,
                    $crate::probes::Recipe {
                        make,
                        holds_code: $holds_code,
                    },
                );
            }
            #[used]
            #[unsafe(link_section = ".init_array")]
            static __ON_LOAD: extern "C" fn() = __register;
        };
    };
}

pub fn register(probe: u32, recipe: Recipe) {
    RECIPES
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .insert(probe, recipe);
}

fn remake(probe: u32) -> Remade {
    let recipe = RECIPES
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .get(&probe)
        .copied();
    let Some(Recipe { make, holds_code }) = recipe else {
        return Remade::default();
    };
    let value: &'static dyn Any = Box::leak(make());
    let is_infected = probes::is_infected();
    Remade {
        value: (is_infected || holds_code).then_some(value),
        is_infected,
    }
}

#[inline(never)]
fn remade(probe: u32) -> Option<&'static dyn Any> {
    if !probes::is_observed() {
        return None;
    }
    probes::hit(probe);
    let store = |made| REMADE.with_borrow_mut(|all| all.insert(probe, made));
    let made = REMADE
        .with_borrow(|all| all.get(&probe).copied())
        .unwrap_or_else(|| {
            // A static that refers to itself meets this placeholder, and so does not recurse.
            store(Remade::default());
            let made = remake(probe);
            store(made);
            made
        });
    probes::instead(false, made.is_infected);
    made.value
}

/// Stands for a use of a constant or static by reference.
#[inline(always)]
pub fn read<T: 'static>(probe: u32, real: &T) -> &T {
    remade(probe)
        .and_then(<dyn Any>::downcast_ref)
        .unwrap_or(real)
}

/// Stands for a use that moves a constant.
///
/// # Safety
/// `real` is the value of the `const` whose recipe has this probe, so that it may be copied bit by
/// bit.
#[inline(always)]
pub unsafe fn take<T: 'static>(probe: u32, real: T) -> T {
    let real = ManuallyDrop::new(real);
    // SAFETY: each use of a constant is a bitwise copy of one value, and neither original is ever
    // dropped.
    unsafe { std::ptr::read(read::<T>(probe, &real)) }
}

/// Stands for `&value` in an initialiser, where it lives for ever.
pub fn kept<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}
