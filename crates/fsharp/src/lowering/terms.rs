//! Lowers each kind of term, or hands it to the module that does.

use super::lowerer::{Lowered, Lowerer, Role, fitted};
use super::values::{Scope, Value};
use crate::typed::types::LIST;
use crate::typed::{Kind, Term};
use num_bigint::BigInt;
use twinfuzz_ir::{Expr, Literal, Node, Op, Type};

pub fn integer(number: impl Into<BigInt>, ty: &Type) -> Expr {
    Expr::new(Node::Literal(Literal::Int(number.into())), ty.clone())
}

pub fn float(number: f64, ty: &Type) -> Expr {
    Expr::new(Node::Literal(Literal::Float(number.to_bits())), ty.clone())
}

/// The number, if the expression is an integer literal.
pub fn constant(expr: &Expr) -> Option<&BigInt> {
    match &expr.node {
        Node::Literal(Literal::Int(number)) => Some(number),
        _ => None,
    }
}

/// A part of a tuple or record.
fn part(whole: Expr, index: usize, is_atom: bool) -> Lowered<Expr> {
    match whole.node {
        Node::Make(mut parts) if is_atom => Ok(parts.swap_remove(index)),
        _ if whole.ty.parts().is_some() => Ok(whole.part(index)),
        _ => Err(format!("a field of `{}`", whole.ty)),
    }
}

impl<'a> Lowerer<'a> {
    /// Lowers the term in the present block. What is not modelled becomes an unknown.
    pub fn value(&mut self, term: &'a Term, scope: &Scope<'a>) -> Value<'a> {
        let at = self.frame.locate(term.span);
        let around = self.frame.at;
        self.frame.at = at.or(around);
        let emitted = self.frame.statements.len();
        self.terms += 1;
        let lowered = if self.is_exhausted() {
            Err("this much code".into())
        } else {
            self.try_value(term, scope)
        };
        let value = match lowered {
            Ok(Value::Data(expr)) => Value::Data(Expr {
                at: expr.at.or(at),
                ..expr
            }),
            Ok(known) => known,
            Err(reason) => {
                self.frame.statements.truncate(emitted);
                Value::Data(self.unknown_in(&reason, scope, self.type_of(term, scope)))
            }
        };
        self.frame.at = around;
        value
    }

    /// Lowers the term to one expression, and emits nothing.
    pub fn data(&mut self, term: &'a Term, scope: &Scope<'a>) -> Lowered<Expr> {
        let ty = self.type_of(term, scope);
        self.block(|this| Ok(fitted(this.value(term, scope).data()?, &ty)))
    }

    /// As `data`, for a branch. One that raises keeps the type that says so.
    pub fn branch(&mut self, term: &'a Term, scope: &Scope<'a>, ty: &Type) -> Lowered<Expr> {
        self.block(|this| {
            let expr = this.value(term, scope).data()?;
            Ok(match expr.ty {
                Type::Never => expr,
                _ => fitted(expr, ty),
            })
        })
    }

    pub fn all_data(&mut self, terms: &'a [Term], scope: &Scope<'a>) -> Lowered<Vec<Expr>> {
        terms.iter().map(|term| self.data(term, scope)).collect()
    }

    fn try_value(&mut self, term: &'a Term, scope: &Scope<'a>) -> Lowered<Value<'a>> {
        let parts = &term.parts;
        let ty = term.ty.substituted(&scope.types);
        self.check_operands(term, scope)?;
        match &term.kind {
            Kind::Variable(id) => {
                let value = scope.values.get(id).cloned();
                value.ok_or_else(|| "a variable that is not local".into())
            }
            Kind::Let(variable) => {
                let mut inner = scope.clone();
                let value = match self.value(&parts[0], scope) {
                    Value::Function(closure) => Value::Function(closure.named(variable, &parts[0])),
                    other => other,
                };
                if variable.is_mutable && !matches!(value, Value::Data(_)) {
                    return Err("a mutable variable that holds a function or an exception".into());
                }
                self.bind(variable, value, &mut inner);
                Ok(self.value(&parts[1], &inner))
            }
            Kind::LetRec(variables) => {
                let mut inner = scope.clone();
                inner.bind_group(term)?;
                Ok(self.value(&parts[variables.len()], &inner))
            }
            Kind::Sequence => {
                if let Value::Data(statement) = self.value(&parts[0], scope) {
                    self.frame.emit(statement);
                }
                Ok(self.value(&parts[1], scope))
            }
            Kind::Lambda(_) | Kind::Generic(_) => self.closure(term, scope).map(Value::Function),
            Kind::Apply(types) => self.application(term, types, scope),
            Kind::Call { key, shown } => self.call(term, key, shown, scope),
            Kind::Make | Kind::New if self.types.is_exception(&ty) => {
                self.new_exception(term, scope).map(Value::Exception)
            }
            Kind::Coerce if self.types.is_exception(&ty) => Ok(self.value(&parts[0], scope)),
            Kind::Part(index) => match self.value(&parts[0], scope) {
                Value::Exception(thrown) => {
                    let field = thrown.fields.get(*index).cloned().map(Value::Data);
                    field.ok_or_else(|| "a field of this exception".into())
                }
                whole => {
                    let whole = whole.data()?;
                    let is_atom = self.frame.is_atom(&whole);
                    part(whole, *index, is_atom).map(Value::Data)
                }
            },
            Kind::Decide(_) => {
                let mut inner = scope.clone();
                inner.decision = Some(term);
                Ok(self.value(&parts[0], &inner))
            }
            Kind::Target(rule) => self.target(*rule, parts, scope),
            Kind::If => self.conditional(term, scope),
            _ => self.plain_data(term, scope).map(Value::Data),
        }
    }

    /// Lowers the kinds that only ever give data.
    fn plain_data(&mut self, term: &'a Term, scope: &Scope<'a>) -> Lowered<Expr> {
        let parts = &term.parts;
        let source_type = term.ty.substituted(&scope.types);
        let ty = self.types.lowered(&source_type);
        let unmodelled = || format!("a value of the type `{source_type}`");
        Ok(match &term.kind {
            Kind::Other(what) => return Err(what.clone()),
            Kind::TryWith(caught) => self.try_with(caught, term, scope)?,
            Kind::CaseField(case, field) => self.case_field(*case, *field, term, scope)?,
            _ if matches!(ty, Type::Opaque(_)) => return Err(unmodelled()),
            Kind::Bool(flag) => Expr::bool(*flag),
            Kind::Float(bits) => float(f64::from_bits(*bits), &ty),
            Kind::Text(text) => Expr::text(text),
            Kind::Numbers(numbers) => {
                let item = ty.item().ok_or_else(unmodelled)?;
                let items = numbers.iter().map(|it| integer(*it, item)).collect();
                Expr::new(Node::Make(items), ty)
            }
            Kind::Int(digits) => {
                let number: BigInt = digits.parse().map_err(|_| unmodelled())?;
                let Some(constants) = self.types.constants(&source_type) else {
                    return Ok(integer(number, &ty));
                };
                let variant = constants.iter().position(|it| *it == number);
                let variant = variant.ok_or("a value of an enum that has no name")?;
                Expr::new(Node::Variant(variant, Vec::new()), ty)
            }
            Kind::Set(id) => match scope.values.get(id) {
                Some(Value::Data(Expr {
                    node: Node::Local(local),
                    ty,
                    ..
                })) if self.frame.role(*local) == Role::Mutable => {
                    Expr::assign(*local, fitted(self.value(&parts[0], scope).data()?, ty))
                }
                _ => return Err("an assignment to this variable".into()),
            },
            Kind::Make => Expr::new(Node::Make(self.all_data(parts, scope)?), ty),
            Kind::Case(_) if source_type.is(LIST) => self.list(term, scope, ty)?,
            Kind::Case(case) => {
                let fields = self.all_data(parts, scope)?;
                match ty {
                    Type::Record(_) => Expr::new(Node::Make(fields), ty),
                    _ => Expr::new(Node::Variant(*case, fields), ty),
                }
            }
            Kind::IsCase(case) => self.is_case(*case, &parts[0], scope)?,
            Kind::IsType(class) => self.is_type(class, &parts[0], scope)?,
            Kind::New if ty == Type::Int && parts.len() == 1 => {
                let number = self.data(&parts[0], scope)?;
                self.convert(number, &ty, false)?
            }
            Kind::Coerce => {
                let mut inner = self.value(&parts[0], scope).data()?;
                if ty.item().is_none() || inner.ty.item() != ty.item() {
                    return Err(format!("the conversion to `{source_type}`"));
                }
                if inner.ty == Type::text() {
                    inner = self.utf16_units(inner)?;
                }
                fitted(inner, &ty)
            }
            Kind::While => {
                let [condition, body] = [0, 1].map(|at| self.data(&parts[at], scope));
                Expr::new(Node::While(Box::new(condition?), Box::new(body?)), ty)
            }
            Kind::Count(counter, is_up) => self.count(counter, *is_up, parts, scope)?,
            Kind::ForEach(item) => self.for_each(item, parts, scope)?,
            _ => return Err(unmodelled()),
        })
    }

    /// `a :: b :: rest`, of which a literal list is the case where the rest is `[]`.
    fn list(&mut self, mut term: &'a Term, scope: &Scope<'a>, ty: Type) -> Lowered<Expr> {
        let mut items = Vec::new();
        while let (Kind::Case(_), [head, tail]) = (&term.kind, &term.parts[..]) {
            items.push(self.data(head, scope)?);
            term = tail;
        }
        let front = Expr::new(Node::Make(items), ty.clone());
        if matches!(term.kind, Kind::Case(_)) {
            return Ok(front);
        }
        Ok(Expr::apply(
            Op::Concat,
            [front, self.data(term, scope)?],
            ty,
        ))
    }
}
