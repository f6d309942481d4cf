//! The rules of the language. The parser hands over each construct as it reads it, and gets a checked one back.

mod builtin;
mod call;
mod constant;
mod convert;
mod declare;
mod function;
mod initial;
mod intrinsic;
mod lvalue;
mod operator;
mod record;
mod scope;
mod uninitialized;
mod variable_array;

use crate::ast::*;
use crate::limits;
use crate::literal;
use crate::session::{Failed, Result, Session};
use crate::source::Pos;
use crate::symbol::Symbol;
use crate::types::{Qualified, Scalar, Type, Types};
pub use constant::{fold_integers, initial_data};
pub use declare::{Attributes, Declaration, Storage};
use epicl_abi::AddressSpace;
pub use function::{FunctionState, Parameter};
pub use initial::InitialValues;
pub use record::Member;
use rustc_hash::{FxHashMap, FxHashSet};
pub use scope::{Entity, Scopes};
use std::fmt::Display;

pub struct Checker<'a> {
    pub session: Session<'a>,
    pub program: Program,
    pub names: Scopes<Entity>,
    pub tags: Scopes<(Symbol, Qualified)>,
    local_labels: Scopes<Label>,
    /// The program's own functions of each name, wherever they were declared.
    pub functions: FxHashMap<Symbol, Vec<FunctionId>>,
    /// The library's, once they have been asked for.
    pub builtins: FxHashMap<Symbol, Vec<FunctionId>>,
    /// The variables that other declarations can name again.
    linked: FxHashMap<Symbol, VariableId>,
    /// The names that are weak, whether they have been declared yet or not.
    weak: FxHashSet<Symbol>,
    /// The typedefs that stand for `size_t` or its kin, whose size the host cannot know.
    size_names: FxHashSet<Symbol>,
    strings: FxHashMap<Vec<u8>, VariableId>,
    /// For each array of variable length, the variable that holds its size.
    variable_sizes: FxHashMap<Type, LocalId>,
    /// What computes those of the declarator that was read last.
    pub array_sizes: Vec<Stmt>,
    /// The function whose body is being read.
    pub function: Option<FunctionState>,
    /// `FP_CONTRACT`.
    pub contract: bool,
    /// The greatest depth of any expression since this was last reset.
    pub deepest: u16,
    /// Of all initial values.
    data_bytes: u64,
    /// The expressions so far that are not constants.
    terms: usize,
    has_half: bool,
}

impl<'a> Checker<'a> {
    pub fn new(session: Session<'a>) -> Self {
        let types = Types::new(session.dialect.target.pointer_bytes());
        let (exprs, locals, variables, functions) = Default::default();
        let mut checker = Self {
            contract: !session.dialect.in_library,
            has_half: session.supports("cl_khr_fp16"),
            session,
            program: Program { types, exprs, locals, variables, functions },
            names: Scopes::new(),
            tags: Scopes::new(),
            local_labels: Scopes::new(),
            functions: FxHashMap::default(),
            builtins: FxHashMap::default(),
            linked: FxHashMap::default(),
            weak: FxHashSet::default(),
            size_names: FxHashSet::default(),
            strings: FxHashMap::default(),
            variable_sizes: FxHashMap::default(),
            array_sizes: Vec::new(),
            function: None,
            deepest: 0,
            data_bytes: 0,
            terms: 0,
        };
        checker.declare_builtin_types();
        checker
    }

    pub fn types(&self) -> &Types {
        &self.program.types
    }

    pub fn expr(&self, id: ExprId) -> &Expr {
        &self.program.exprs[id]
    }

    pub fn ty(&self, id: ExprId) -> Type {
        self.expr(id).ty.ty
    }

    pub fn pos(&self, id: ExprId) -> Pos {
        self.expr(id).pos
    }

    pub fn describe(&self, ty: Type) -> String {
        self.types().describe(ty)
    }

    pub fn error(&mut self, pos: Pos, message: impl Display) -> Failed {
        self.session.error(pos, message)
    }

    /// An error whose message has `{}` for the type of the expression.
    fn type_error(&mut self, id: ExprId, message: &str) -> Failed {
        self.error(self.pos(id), message.replace("{}", &self.describe(self.ty(id))))
    }

    /// An error whose message has `{}` for the name.
    pub fn name_error(&mut self, pos: Pos, name: Symbol, message: &str) -> Failed {
        self.error(pos, message.replace("{}", &format!("'{}'", self.session.name(name))))
    }

    pub fn version(&self) -> u32 {
        self.session.dialect.version
    }

    pub fn is_coprthr(&self) -> bool {
        self.session.options.coprthr
    }

    pub fn in_library(&self) -> bool {
        self.session.dialect.in_library
    }

    /// Refuses what needs a feature that the device or this version of the language lacks.
    pub fn require(&mut self, pos: Pos, what: &str, version: u32, feature: &str) -> Result<()> {
        if !self.session.supports(feature) {
            return Err(self.error(pos, format!("{what} needs {feature}, which this device does not have")));
        }
        if self.version() < version && self.session.sources.file(pos).is_users {
            return Err(self.error(pos, format!("{what} needs {feature}: build with -cl-std=CL3.0")));
        }
        Ok(())
    }

    /// Where a pointer leads if its type does not say.
    pub fn default_space(&self) -> AddressSpace {
        if self.version() >= 200 { AddressSpace::Generic } else { AddressSpace::Private }
    }

    pub fn value(&mut self, kind: ExprKind, ty: Type, pos: Pos) -> Result<ExprId> {
        self.node(kind, ty.into(), false, pos)
    }

    fn node(&mut self, kind: ExprKind, ty: Qualified, is_lvalue: bool, pos: Pos) -> Result<ExprId> {
        let mut below = if matches!(kind, ExprKind::Statements(..)) { self.deepest } else { 0 };
        kind.for_each_operand(|id| below = below.max(self.expr(id).depth));
        if usize::from(below) > limits::EXPRESSION_DEPTH {
            return Err(self.session.past_limit(pos, "the depth of the expression", limits::EXPRESSION_DEPTH));
        }
        self.terms += 1;
        if self.terms > limits::TERMS {
            return Err(self.session.past_limit(pos, "the number of terms in all expressions", limits::TERMS));
        }
        self.deepest = self.deepest.max(below + 1);
        Ok(self.program.exprs.push(Expr { kind, ty, pos, depth: below + 1, is_lvalue }))
    }

    /// `bits` is cut to an integer type.
    pub fn constant(&mut self, bits: u128, ty: Type, pos: Pos) -> ExprId {
        let bits = match ty {
            Type::Scalar(scalar) => scalar.wrap(bits),
            _ => Scalar::integer(self.types().size(ty) as u32, false).wrap(bits),
        };
        self.program.exprs.push(Expr {
            kind: ExprKind::Constant(Bits(bits)),
            ty: ty.into(),
            pos,
            depth: 0,
            is_lvalue: false,
        })
    }

    pub fn size_constant(&mut self, size: u64, pos: Pos) -> ExprId {
        self.constant(size.into(), self.types().size_type(false), pos)
    }

    pub fn number(&mut self, spelling: Symbol, pos: Pos) -> Result<ExprId> {
        let plain = if self.session.options.single_precision_constant { Scalar::Float } else { Scalar::Double };
        let (bits, ty) = match literal::number(self.session.symbols.bytes(spelling), plain, self.session.long_long()) {
            Ok(literal::Number::Int(bits, ty)) => (bits, ty),
            Ok(literal::Number::Float(value, ty)) => (literal::float_bits(value, ty), ty),
            Err(message) => return Err(self.error(pos, message)),
        };
        self.require_value_type(Type::Scalar(ty), pos)?;
        Ok(self.constant(bits, Type::Scalar(ty), pos))
    }

    /// Without `cl_khr_fp16`, `half` exists only behind pointers.
    pub fn require_value_type(&mut self, ty: Type, pos: Pos) -> Result<()> {
        if self.has_half || self.types().innermost(ty).element() != Some(Scalar::Half) {
            return Ok(());
        }
        self.require(pos, "a value of type 'half'", 100, "cl_khr_fp16")
    }

    pub fn string(&mut self, mut bytes: Vec<u8>, pos: Pos) -> Result<ExprId> {
        bytes.push(0);
        let array = self.program.types.array_of(Type::CHAR, Some(bytes.len() as u64));
        let ty = Qualified::new(array, AddressSpace::Constant);
        if !self.strings.contains_key(&bytes) {
            self.count_data(bytes.len() as u64, pos)?;
            let variable = self.program.variables.push(Variable {
                name: ".string".into(),
                ty,
                align: 1,
                pos,
                linkage: epicl_ir::Linkage::Internal,
                data: Some(Data { bytes: bytes.clone(), pointers: Vec::new() }),
                is_initialized: true,
                is_string: true,
            });
            self.strings.insert(bytes.clone(), variable);
        }
        self.node(ExprKind::Variable(self.strings[&bytes]), ty, true, pos)
    }

    fn count_data(&mut self, bytes: u64, pos: Pos) -> Result<()> {
        self.data_bytes += bytes;
        if self.data_bytes > limits::OBJECT_BYTES {
            return Err(self.session.past_limit(
                pos,
                "the size of all initial values",
                limits::Bytes(limits::OBJECT_BYTES),
            ));
        }
        Ok(())
    }

    /// The size of a type that must have one.
    pub fn size_of(&mut self, ty: Type, pos: Pos) -> Result<u64> {
        if ty != Type::Void && !self.types().is_complete(ty) {
            return Err(self.error(pos, format!("the type {} is incomplete", self.describe(ty))));
        }
        Ok(self.types().size(ty))
    }
}
