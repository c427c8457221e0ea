//! Lists what a file exports, for pairs of two files.

use crate::build::Build;
use crate::node::ClassDescription;
use crate::signature::{constructor_of, private_names};
use crate::survey::Mentions;
use twinfuzz_side::{Behaviour, Class, Members, Method};

pub fn members(build: &Build<'_, '_>) -> Members {
    let exports = build.description.exports.iter();
    let public = exports.filter(|(name, _)| !name.starts_with('_'));
    let functions = public
        .clone()
        .filter(|(_, callable)| callable.class.is_none());
    let used = functions
        .clone()
        .flat_map(|(name, callable)| build.mentions_of(name, callable));
    let used = Vec::from_iter(used);
    let classes =
        public.filter_map(|(name, it)| Some(class(build, name, it.class.as_ref()?, &used)));
    Members {
        functions: functions.map(|(name, _)| name.clone()).collect(),
        classes: classes.collect(),
        ..Members::default()
    }
}

/// `used` is what the file's functions mention.
fn class(build: &Build<'_, '_>, name: &str, class: &ClassDescription, used: &[Mentions]) -> Class {
    let written = class
        .lineage
        .iter()
        .filter_map(|place| build.rewritten.classes.get(place));
    let hidden = Vec::from_iter(written.clone().flat_map(|it| private_names(it)));
    let is_public = |name: &String| !name.starts_with('_') && !hidden.contains(name);
    // What a class calls on `this` is not used unless its caller is.
    let is_called = |name: &String| {
        let mut members = used.iter().flat_map(|it| &it.members);
        members.any(|(object, property)| property == name && object != "this")
    };
    let own = class
        .members
        .iter()
        .filter(|it| it.base.is_none() && is_public(&it.name));
    let methods = Vec::from_iter(own.map(|it| Method {
        name: it.name.clone(),
        is_used: is_called(&it.name),
    }));
    let mut constructors = written
        .clone()
        .filter_map(|it| constructor_of(it)?.value.body.as_ref());
    let behaviour = if !methods.is_empty() {
        Behaviour::Methods
    } else if !class.is_error && constructors.any(|body| !body.statements.is_empty()) {
        Behaviour::Constructor
    } else {
        Behaviour::None
    };
    Class {
        name: name.to_owned(),
        is_error: class.is_error,
        is_used: used.iter().any(|it| it.names.contains(&class.name)),
        can_construct: !written.take(1).any(|it| it.r#abstract),
        behaviour,
        methods,
    }
}
