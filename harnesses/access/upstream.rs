//! Who may do what to which path, in idiomatic Rust.

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Read,
    Write,
}

pub struct Rule {
    pub allow: bool,
    /// In any ASCII case; `*` is everyone.
    pub role: String,
    pub action: Action,
    /// The rule covers this path and all below it.
    pub folder: String,
}

pub struct Request {
    pub roles: Vec<String>,
    pub action: Action,
    pub path: String,
}

impl Rule {
    fn covers(&self, request: &Request) -> bool {
        let below = request.path.strip_prefix(&self.folder);
        self.action == request.action
            && (self.role == "*" || request.roles.iter().any(|role| role.eq_ignore_ascii_case(&self.role)))
            && below.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}

/// Some rule must allow the request, and none may deny it. A path that climbs out of its folder is refused.
pub fn is_allowed(rules: &[Rule], request: &Request) -> bool {
    let mut covering = rules.iter().filter(|rule| rule.covers(request)).peekable();
    !request.path.split('/').any(|part| part == "..") && covering.peek().is_some() && covering.all(|rule| rule.allow)
}
