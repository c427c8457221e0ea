//! What a side says of one function: what it takes, and what its code declares about what it gives.
//!
//! Every language reports this as the JSON that `description` reads. The engine makes a pair's
//! domain and its oracle from two of these.

use crate::{ClassSignature, Shape, Value};

#[derive(Clone, Debug)]
pub struct Signature {
    /// The signature as the user wrote it, for messages.
    pub text: String,
    pub parameters: Vec<Parameter>,
    /// The names that take any further arguments, with their stars, as `*args`. They are not among
    /// the parameters.
    pub variadics: Vec<String>,
    /// Whether it returns a `Result` or the like, and so has no need to panic.
    pub fallible: bool,
    /// The names of the errors that its code can give, as far as they are declared.
    pub errors: Vec<String>,
    /// The unit variants that are also an integer or a text, as an `IntEnum`'s members are. Sorted
    /// by name.
    pub members: Vec<(String, Value)>,
    /// Each unit variant of its enums, with the value that the source gives it, if it gives one.
    pub enum_values: Vec<(String, Option<Value>)>,
    /// The values that the language numbered the other variants with, where callers can read them.
    pub counted_enum_values: Vec<(String, Option<Value>)>,
    /// The fields of its parameters' classes that have a default, each with the text of that
    /// default.
    pub field_defaults: Vec<(ClassMember, String)>,
    /// What a parameter's class accepts, and no input gives it: a field of an unsupported type,
    /// `*args`, a subclass.
    pub untried: Vec<ClassMember>,
    /// What its code does that no input or outcome of a call can show.
    pub unseen: Vec<Unseen>,
    /// Whether a parameter, or a part of one, takes two values that both stand for null.
    pub takes_two_nulls: bool,
    /// The properties that are computed from what the other attributes of their class show.
    pub derived_properties: Vec<ClassMember>,
    /// The user's own types that its parameters and its result lead to.
    pub declarations: Vec<TypeDeclaration>,
    /// If the target is a class, what its objects offer. The rest is then its constructor's.
    pub class: Option<ClassSignature>,
    /// The major and minor version of Unicode in its language's standard library.
    pub unicode_version: Option<(u8, u8)>,
}

/// Something that only reading a function's code shows, such as that it sets `errno`. In upstream
/// it is a gap.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Unseen {
    /// What the gap's id calls it.
    pub subject: String,
    pub message: String,
    /// Whether it is for inputs that the other side's type cannot hold.
    #[serde(default)]
    pub is_narrowed: bool,
}

/// What the definition of a record or an enum tells its users, and no call shows.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct TypeDeclaration {
    pub name: String,
    /// Its fields or variants in the order that a derived `<` goes by. It is empty without one.
    pub sorted_by: Vec<String>,
    /// The fields that a derived `==` leaves out. It is `None` if `==` is not derived.
    pub ignored_by_equality: Option<Vec<String>>,
    /// Where an enum's members can have several names: each name, and whether it is such an alias.
    pub member_names: Vec<(String, bool)>,
    /// The parameters that its constructor takes by position, where the language has such.
    pub positional: Vec<String>,
    /// The fields whose default is a plain number, text or boolean, with that value.
    pub defaults: Vec<(String, serde_json::Value)>,
    /// Whether some function makes a value of it from other values, and so may check them.
    pub has_constructor: bool,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    pub shape: Shape,
    /// `shape` without the bounds that a validator checks. The side refuses the values beyond those
    /// when it runs.
    pub unvalidated: Shape,
    pub has_default: bool,
    /// Whether its default is null. If so it takes null, whatever its shape says.
    pub defaults_to_none: bool,
    /// The default, if it is a text or an integer.
    pub default: Option<Value>,
    /// The JSON of the default, if it is a plain scalar. It shows a type where none is stated.
    pub default_json: Option<String>,
    /// Whether callers may pass it by its name.
    pub by_name: bool,
    /// Whether callers must pass it by its name.
    pub only_by_name: bool,
    /// Whether the call can change it where the caller sees it.
    pub mutable: bool,
    /// Whether the call takes it over, so that the caller never sees it again.
    pub consumed: bool,
    /// Whether it is a method's, and takes an object of the method's own class.
    pub takes_object: bool,
    /// How the side builds the argument, where its shape does not tell. The first is the whole.
    pub makers: Vec<Maker>,
}

/// How code makes one part of an argument, such as a `frozenset` where the shape says set.
#[derive(Clone, Debug, serde::Deserialize)]
pub struct Maker {
    pub kind: MakerKind,
    /// It is empty if the usual literal will do.
    pub code: String,
    /// The indices of the makers of its items, fields or variants, or of what it converts.
    pub parts: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MakerKind {
    /// The code has a `$` in place of what it converts.
    Conversion,
    /// The code names a class whose members are joined as flags.
    Flags,
    /// The code is the whole value.
    Constant,
    /// The code names a record's class.
    Literal,
}

/// A field, property or other named part of a class.
#[derive(Clone, Debug, PartialEq)]
pub struct ClassMember {
    pub class: String,
    pub name: String,
}

impl ClassMember {
    pub fn is(&self, class: &str, name: &str) -> bool {
        self.class == class && self.name == name
    }
}

impl Signature {
    /// The text of a field's default.
    pub fn default_of(&self, class: &str, field: &str) -> Option<&str> {
        self.field_defaults
            .iter()
            .find(|(member, _)| member.is(class, field))
            .map(|(_, default)| default.as_str())
    }
}
