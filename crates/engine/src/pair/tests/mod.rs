//! Tests of pairs as they are assembled from manifests and descriptions of signatures.

mod domain;
mod manifest;
