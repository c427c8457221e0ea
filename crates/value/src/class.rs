//! What a side says of a class: how to make its objects, and what can be called on them.
//!
//! It is the key `class` of a signature's description, and has the same form in JSON.

use crate::Signature;
use serde::de::{Deserialize, Deserializer, Error};

#[derive(Clone, Debug, serde::Deserialize)]
pub struct ClassSignature {
    /// The name by which code calls it.
    pub name: String,
    /// A step of a sequence names one by its index.
    pub members: Vec<Member>,
    /// Why the constructor cannot be compared with a function, if it cannot.
    pub unusable_result: Option<String>,
}

/// A constructor, a method, a property or an operator.
#[derive(Clone, Debug, serde::Deserialize)]
pub struct Member {
    /// In the side's own spelling.
    pub name: String,
    pub kind: MemberKind,
    /// The protocol that it serves, in a word that all languages share, such as `len` or `lt`.
    pub role: Option<String>,
    /// Whether it is a usual way to make an object. Earlier ones are preferred.
    #[serde(default)]
    pub constructs: bool,
    /// Whether nobody wrote it for callers, as with a derived `==`.
    #[serde(default)]
    pub is_implied: bool,
    /// The standard base class that it comes from.
    pub inherited_from: Option<String>,
    /// Whether it takes the receiver over, so that the caller never sees it again.
    #[serde(default)]
    pub consumes_receiver: bool,
    /// Whether it is declared to return another object of the class.
    #[serde(default)]
    pub returns_object: bool,
    /// The code that runs a lazy result to its end, with a `$` in place of the call.
    pub completion: Option<String>,
    /// It has no parameter for the receiver. An `Err` says why the member cannot be called.
    #[serde(deserialize_with = "described")]
    pub signature: Result<Signature, String>,
}

/// How callers write the use of a member.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum MemberKind {
    /// The class's own name, or a literal of its fields.
    Constructor,
    /// It is called on the class.
    Static,
    Method,
    /// It is computed, and read without a call.
    Property,
    /// It is assigned to.
    Setter,
    /// It is stored, and read without a call.
    Attribute,
    /// An operator or a built-in function calls it, as its role says.
    Operator,
}

/// Reads a signature from the text of its description.
fn described<'de, D: Deserializer<'de>>(input: D) -> Result<Result<Signature, String>, D::Error> {
    match Result::<String, String>::deserialize(input)? {
        Ok(json) => Signature::from_description(&json)
            .map(Ok)
            .map_err(D::Error::custom),
        Err(problem) => Ok(Err(problem)),
    }
}
