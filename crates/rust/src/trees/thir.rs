//! Reads one body from the compiler's dump of its typed tree (THIR). Whatever is not as expected
//! becomes [`Kind::Unreadable`].

use super::patterns::read_pattern;
use super::sources::{Source, read_span};
use super::sugar;
use super::syntax::{Body, Code, Id, Kind, Literal, Pattern};
use super::term::{Parts, Term};
use super::ty::Ty;
use num_bigint::BigInt;
use std::rc::Rc;

struct Reader<'a> {
    own: &'a str,
    sources: &'a [Source],
    exprs: Vec<Term<'a>>,
    arms: Vec<Term<'a>>,
    blocks: Vec<Term<'a>>,
    statements: Vec<Term<'a>>,
}

type Operands = Vec<Rc<Code>>;

/// `own` is what paths call the dumped crate.
pub fn read_body(path: &str, text: &str, own: &str, sources: &[Source]) -> Option<Body> {
    let parts = Term(text).parts();
    let reader = Reader {
        own,
        sources,
        exprs: parts.list("exprs")?,
        arms: parts.list("arms")?,
        blocks: parts.list("blocks")?,
        statements: parts.list("stmts")?,
    };
    let mut parameters = Vec::new();
    for parameter in parts.list("params")? {
        // The parameter without a pattern is a closure's environment.
        let pattern = parameter.field("pat")?.inner();
        parameters.extend(pattern.map(|it| reader.pattern(it)));
    }
    let signature = parts.get("body_type")?;
    let is_constant = signature.head() == "Const";
    let result = if is_constant {
        Ty::read(signature.inner()?, own)
    } else {
        let signature = Ty::read_signature(signature.inner()?, own)?;
        signature.args.last()?.clone()
    };
    Some(Body {
        path: path.to_owned(),
        parameters,
        result,
        value: reader.expression(reader.exprs.len().checked_sub(1)?, 0)?,
        is_constant,
    })
}

impl Reader<'_> {
    fn pattern(&self, term: Term<'_>) -> Pattern {
        read_pattern(term, self.own, self.sources)
    }

    fn operand(&self, name: Term<'_>) -> Option<Rc<Code>> {
        self.expression(name.number()?, 0)
    }

    /// Reads the fields, each of which names an expression, or is a list or an option of such.
    fn operands(&self, parts: &Parts<'_>, fields: &[&str]) -> Option<Operands> {
        let mut all = Vec::new();
        for field in fields {
            let term = parts.get(field)?;
            let names = match term.head() {
                "" | "Some" | "None" => term.parts().0,
                _ => vec![term],
            };
            for name in names {
                all.push(self.operand(name)?);
            }
        }
        Some(all)
    }

    /// `scope` is the nearest scope around it, by which a `break` names a loop.
    fn expression(&self, index: usize, scope: Id) -> Option<Rc<Code>> {
        let parts = self.exprs.get(index)?.parts();
        let kind = parts.get("kind")?;
        let fields = kind.parts();
        match kind.head() {
            "Scope" => {
                let scope = fields.get("region_scope")?.number()?;
                return self.expression(fields.get("value")?.number()?, scope);
            }
            head @ ("Use" | "NeverToAny" | "PlaceTypeAscription" | "ValueTypeAscription") => {
                let source = self.expression(fields.get("source")?.number()?, scope)?;
                if head == "PlaceTypeAscription" || !source.is_place() {
                    return Some(source);
                }
                // The others make a value of a place, as a block does.
                let (ty, span) = (
                    source.ty.clone(),
                    read_span(parts.get("span")?, self.sources),
                );
                let block = Code::new(Kind::Block(None), vec![source], ty);
                return Some(Rc::new(Code { span, ..block }));
            }
            _ => {}
        }
        let ty = Ty::read(parts.get("ty")?, self.own);
        let head = kind.head();
        let unreadable = || (Kind::Unreadable(head.to_owned()), Vec::new());
        let (kind, operands) = self
            .kind(head, &fields, &ty, scope)
            .unwrap_or_else(unreadable);
        let span = read_span(parts.get("span")?, self.sources);
        let code = Code {
            kind,
            operands,
            ty,
            span,
        };
        let origin = fields.get("match_source").map_or("", Term::head);
        Some(Rc::new(sugar::restore(code, origin)))
    }

    fn kind(&self, head: &str, parts: &Parts<'_>, ty: &Ty, scope: Id) -> Option<(Kind, Operands)> {
        let number = |field| parts.get(field)?.number();
        let operator = || Some(parts.get("op")?.0.trim_end_matches("Assign").to_owned());
        let definition = |field| parts.get(field)?.definition(self.own);
        let (kind, fields): (Kind, &[&str]) = match head {
            "VarRef" => (Kind::Variable(number("id")?), &[]),
            "UpvarRef" => (Kind::Variable(number("var_hir_id")?), &[]),
            "Literal" => (self.literal(parts)?, &[]),
            "NonHirLiteral" => {
                let digits = parts.get("lit")?.0.strip_prefix("0x")?;
                let number = BigInt::parse_bytes(digits.as_bytes(), 16)?;
                (Kind::Literal(Literal::Int(number), None), &[])
            }
            "ZstLiteral" => (Kind::Function, &[]),
            "NamedConst" => {
                let args = Ty::read_all(parts.get("args")?, self.own);
                (Kind::Constant(definition("def_id")?, args), &[])
            }
            // A reference has the value of its target. Any other static is behind a raw pointer.
            "StaticRef" if ty.is("&") => (Kind::Constant(definition("def_id")?, Vec::new()), &[]),
            "ConstParam" => {
                let parameter = Ty::read(parts.get("param")?, self.own);
                (Kind::ConstantParameter(parameter), &[])
            }
            "Deref" => (Kind::Deref, &["arg"]),
            "Borrow" => {
                let is_mutable = parts.get("borrow_kind")?.head() == "Mut";
                (Kind::Borrow { is_mutable }, &["arg"])
            }
            "Field" => (
                Kind::Field(number("variant_index")?, number("name")?),
                &["lhs"],
            ),
            "Index" => (Kind::Index, &["lhs", "index"]),
            "Tuple" | "Array" => (Kind::Sequence, &["fields"]),
            "Repeat" => (
                Kind::Repeat(Ty::read(parts.get("count")?, self.own)),
                &["value"],
            ),
            "Adt" => return self.construction(&parts.at(0)?.parts()),
            "Closure" => {
                let captures = self.operands(&parts.at(0)?.parts(), &["upvars"])?;
                return Some((Kind::Closure, captures));
            }
            "Call" => (Kind::Call, &["fun", "args"]),
            "Unary" => (Kind::Unary(operator()?), &["arg"]),
            "Binary" => (Kind::Binary(operator()?), &["lhs", "rhs"]),
            "LogicalOp" if operator()? == "And" => (Kind::And, &["lhs", "rhs"]),
            "LogicalOp" => (Kind::Or, &["lhs", "rhs"]),
            "Assign" => (Kind::Assign, &["lhs", "rhs"]),
            "AssignOp" => (Kind::Update(operator()?), &["lhs", "rhs"]),
            "Cast" => (Kind::Cast, &["source"]),
            "PointerCoercion" => (Kind::Coerce, &["source"]),
            "If" => (Kind::If, &["cond", "then", "else_opt"]),
            "Let" => (Kind::Test(self.pattern(parts.get("pat")?)), &["expr"]),
            "Match" => return Some((Kind::Match, self.choice(parts)?)),
            "Block" => return self.block(number("block")?, ty),
            "Loop" => (Kind::Loop(scope), &["body"]),
            "Break" => (Kind::Break(number("label")?), &["value"]),
            "Continue" => (Kind::Continue(number("label")?), &[]),
            "Return" => (Kind::Return, &["value"]),
            _ => return None,
        };
        Some((kind, self.operands(parts, fields)?))
    }

    fn literal(&self, parts: &Parts<'_>) -> Option<Kind> {
        let token = parts.get("lit")?.parts();
        let node = token.get("node")?;
        let value = node.inner()?;
        let sign = if parts.get("neg")?.0 == "true" {
            "-"
        } else {
            ""
        };
        // `Debug` writes characters and text as Rust's literals.
        let text = || Some(syn::parse_str::<syn::LitStr>(value.0).ok()?.value());
        let literal = match node.head() {
            "Bool" => Literal::Bool(value.0 == "true"),
            "Int" => Literal::Int(format!("{sign}{}", value.inner()?.0).parse().ok()?),
            "Byte" => Literal::Int(value.0.parse().ok()?),
            "Char" => {
                let quoted = node.0.strip_prefix("Char(")?.trim_end_matches([')', ',']);
                let letter = syn::parse_str::<syn::LitChar>(quoted).ok()?.value();
                Literal::Int(u32::from(letter).into())
            }
            "Float" => Literal::Float(format!("{sign}{}", text()?.replace('_', ""))),
            "Str" => Literal::Text(text()?),
            "ByteStr" => {
                let bytes = value.parts().0.into_iter().map(|it| it.0.parse().ok());
                Literal::Bytes(bytes.collect::<Option<_>>()?)
            }
            _ => return None,
        };
        Some(Kind::Literal(
            literal,
            read_span(token.get("span")?, self.sources),
        ))
    }

    fn construction(&self, parts: &Parts<'_>) -> Option<(Kind, Operands)> {
        let (mut fields, mut operands) = (Vec::new(), Vec::new());
        for field in parts.list("fields")? {
            fields.push(field.field("name")?.number()?);
            operands.push(self.operand(field.field("expr")?)?);
        }
        let base = parts.get("base")?;
        if base.head() != "None" {
            operands.push(self.operand(base.inner()?.field("base")?)?);
        }
        let variant = parts.get("variant_index")?.number()?;
        Some((Kind::Construct { variant, fields }, operands))
    }

    fn choice(&self, parts: &Parts<'_>) -> Option<Operands> {
        let mut operands = self.operands(parts, &["scrutinee"])?;
        for name in parts.list("arms")? {
            let arm = self.arms.get(name.number()?)?.parts();
            operands.push(Rc::new(Code {
                kind: Kind::Arm(self.pattern(arm.get("pattern")?)),
                operands: self.operands(&arm, &["body", "guard"])?,
                ty: Ty::unit(),
                span: read_span(arm.get("span")?, self.sources),
            }));
        }
        Some(operands)
    }

    fn block(&self, index: usize, ty: &Ty) -> Option<(Kind, Operands)> {
        let block = self.blocks.get(index)?.parts();
        let mut operands = Vec::new();
        for name in block.list("stmts")? {
            let statement = self.statements.get(name.number()?)?.field("kind")?;
            operands.push(match statement.head() {
                "Expr" => self.operand(statement.field("expr")?)?,
                "Let" => self.declaration(&statement.parts())?,
                _ => return None,
            });
        }
        match self.operands(&block, &["expr"])?.pop() {
            Some(value) => operands.push(value),
            None if ty.is("()") => operands.push(Rc::new(Code::unit())),
            None => {}
        }
        let label = block.get("region_scope")?.number();
        let is_left = block.get("targeted_by_break")?.0 == "true";
        Some((Kind::Block(label.filter(|_| is_left)), operands))
    }

    fn declaration(&self, parts: &Parts<'_>) -> Option<Rc<Code>> {
        let mut operands = self.operands(parts, &["initializer"])?;
        if let Some(otherwise) = parts.get("else_block")?.inner() {
            let never = Ty::plain("!", []);
            let (kind, statements) = self.block(otherwise.number()?, &never)?;
            operands.push(Rc::new(Code::new(kind, statements, never)));
        }
        Some(Rc::new(Code {
            kind: Kind::Let(self.pattern(parts.get("pattern")?)),
            operands,
            ty: Ty::unit(),
            span: read_span(parts.get("span")?, self.sources),
        }))
    }
}
