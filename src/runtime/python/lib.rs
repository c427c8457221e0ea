//! The root of the module that Python imports, as `side::python` lays it out in the cache.

mod runtime {
    pub mod call;
    pub mod callee;
    pub mod coverage;
    pub mod executor;
    pub mod native;
    pub mod operands;
    pub mod python;
    pub mod wire;
}
