//! The checked program. Every conversion is explicit, and operations on constant scalars are already folded.

use crate::source::Pos;
use crate::symbol::{Symbol, sym};
use crate::types::{Qualified, Types};
use epicl_abi::{ArgSource, KernelInfo, trap};
use epicl_ir::{Arena, Inlining, Linkage, Op, id_type};

id_type!(ExprId, "e");
id_type!(LocalId, "local");
id_type!(VariableId, "variable");
id_type!(FunctionId, "function");
id_type!(Label, "label");

pub struct Program {
    pub types: Types,
    pub exprs: Arena<ExprId, Expr>,
    pub locals: Arena<LocalId, Local>,
    pub variables: Arena<VariableId, Variable>,
    pub functions: Arena<FunctionId, Function>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Mul,
    Div,
    Rem,
    Add,
    Sub,
    Shl,
    Shr,
    Lt,
    Gt,
    Le,
    Ge,
    Eq,
    Ne,
    And,
    Xor,
    Or,
    LogicalAnd,
    LogicalOr,
}

impl Operator {
    pub fn infix(symbol: Symbol) -> Option<Self> {
        Some(match symbol {
            sym::STAR => Self::Mul,
            sym::SLASH => Self::Div,
            sym::PERCENT => Self::Rem,
            sym::PLUS => Self::Add,
            sym::MINUS => Self::Sub,
            sym::SHL => Self::Shl,
            sym::SHR => Self::Shr,
            sym::LT => Self::Lt,
            sym::GT => Self::Gt,
            sym::LE => Self::Le,
            sym::GE => Self::Ge,
            sym::EQ => Self::Eq,
            sym::NE => Self::Ne,
            sym::AMPERSAND => Self::And,
            sym::CARET => Self::Xor,
            sym::BAR => Self::Or,
            sym::AND => Self::LogicalAnd,
            sym::OR => Self::LogicalOr,
            _ => return None,
        })
    }

    /// The operator of a compound assignment.
    pub fn assigning(symbol: Symbol) -> Option<Self> {
        Some(match symbol {
            sym::STAR_ASSIGN => Self::Mul,
            sym::SLASH_ASSIGN => Self::Div,
            sym::PERCENT_ASSIGN => Self::Rem,
            sym::PLUS_ASSIGN => Self::Add,
            sym::MINUS_ASSIGN => Self::Sub,
            sym::SHL_ASSIGN => Self::Shl,
            sym::SHR_ASSIGN => Self::Shr,
            sym::AMPERSAND_ASSIGN => Self::And,
            sym::CARET_ASSIGN => Self::Xor,
            sym::BAR_ASSIGN => Self::Or,
            _ => return None,
        })
    }

    /// From 1, the loosest.
    pub fn precedence(self) -> u8 {
        match self {
            Self::Mul | Self::Div | Self::Rem => 10,
            Self::Add | Self::Sub => 9,
            Self::Shl | Self::Shr => 8,
            Self::Lt | Self::Gt | Self::Le | Self::Ge => 7,
            Self::Eq | Self::Ne => 6,
            Self::And => 5,
            Self::Xor => 4,
            Self::Or => 3,
            Self::LogicalAnd => 2,
            Self::LogicalOr => 1,
        }
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::Shr)
    }

    pub fn is_comparison(self) -> bool {
        matches!(self, Self::Lt | Self::Gt | Self::Le | Self::Ge | Self::Eq | Self::Ne)
    }

    pub fn is_logical(self) -> bool {
        matches!(self, Self::LogicalAnd | Self::LogicalOr)
    }

    pub fn gives_truth(self) -> bool {
        self.is_comparison() || self.is_logical()
    }
}

pub struct Expr {
    pub kind: ExprKind,
    pub ty: Qualified,
    pub pos: Pos,
    /// Of the tree below.
    pub depth: u16,
    pub is_lvalue: bool,
}

/// Which lanes of a vector, in order.
#[derive(Clone, Copy)]
pub struct Lanes {
    pub indices: [u8; 16],
    pub count: u8,
}

impl Lanes {
    pub fn get(&self) -> &[u8] {
        &self.indices[..self.count.into()]
    }
}

/// A `u128` without its alignment, which would make every expression larger.
#[derive(Clone, Copy)]
#[repr(Rust, packed(4))]
pub struct Bits(pub u128);

pub enum ExprKind {
    /// The bits of a scalar, a pointer or a handle. Signed integers are sign-extended.
    Constant(Bits),
    /// A run of constants in a long initializer, as an array of `char`.
    Bytes(Box<[u8]>),
    Local(LocalId),
    Variable(VariableId),
    Deref(ExprId),
    /// Of a record, at this offset.
    Member(ExprId, u64),
    /// Of an array, by a `ptrdiff_t`.
    Element(ExprId, ExprId),
    Swizzle(ExprId, Lanes),
    /// Of a vector, by a `uint` that is known only at run time.
    Lane(ExprId, ExprId),
    /// A compound literal: the variable, after its initialisation.
    Temporary(LocalId, Box<Initializer>),
    /// The value of an lvalue.
    Load(ExprId),
    AddressOf(ExprId),
    /// To the type of the expression. A scalar goes to every lane of a vector.
    Convert(ExprId),
    Reinterpret(ExprId),
    Negate(ExprId),
    /// The operands have one type, but for those of a scalar `&&` or `||`. A truth is 1, or -1 in a vector.
    Binary(Operator, ExprId, ExprId),
    /// `a * b + c`.
    MulAdd([ExprId; 3]),
    /// A pointer, a `ptrdiff_t`, and the bytes for each of its units.
    Offset(ExprId, ExprId, i64),
    Assign(ExprId, ExprId),
    /// Stores `value`, in which [`ExprKind::Current`] stands for the target.
    Update {
        target: ExprId,
        value: ExprId,
        gives_old: bool,
    },
    Current,
    /// With a vector condition, both sides are evaluated and each lane's top bit chooses.
    Conditional([ExprId; 3]),
    Comma(ExprId, ExprId),
    /// The lanes of the parts in order, then zeros.
    Vector(Box<[ExprId]>),
    Call(FunctionId, Box<[ExprId]>),
    /// One instruction.
    Operation(Op, Box<[ExprId]>),
    /// The pointer if it leads into the result's space, else null.
    ToSpace(ExprId),
    Printf(Box<[ExprId]>),
    /// A statement expression and its value.
    Statements(Box<[Stmt]>, Option<ExprId>),
    Unreachable,
    /// Ends the work-item and fails the launch.
    Trap(trap::Cause),
}

impl ExprKind {
    /// Leaves out what a statement expression holds.
    pub fn for_each_operand(&self, mut visit: impl FnMut(ExprId)) {
        use ExprKind::*;
        let operands: &[ExprId] = match self {
            Constant(_) | Bytes(_) | Local(_) | Variable(_) | Current | Unreachable | Trap(_) | Statements(..) => &[],
            Deref(a) | Member(a, _) | Swizzle(a, _) | Load(a) | AddressOf(a) => &[*a],
            Convert(a) | Reinterpret(a) | Negate(a) | ToSpace(a) => &[*a],
            Element(a, b) | Lane(a, b) | Binary(_, a, b) | Offset(a, b, _) | Assign(a, b) | Comma(a, b) => &[*a, *b],
            Update { target, value, .. } => &[*target, *value],
            MulAdd(ids) | Conditional(ids) => ids,
            Vector(ids) | Call(_, ids) | Operation(_, ids) | Printf(ids) => ids,
            Temporary(_, values) => return values.iter().for_each(|&(_, id)| visit(id)),
        };
        operands.iter().copied().for_each(visit);
    }
}

/// Values to store at offsets, in order. The rest of the object is zero.
pub type Initializer = Vec<(u64, ExprId)>;

pub enum Stmt {
    Expr(ExprId),
    Initialize(LocalId, Initializer),
    /// The first arm whose condition holds, else the last list.
    If(Vec<(ExprId, Vec<Stmt>)>, Vec<Stmt>),
    Loop(Box<Loop>),
    /// Jumps to one of the labels, which follow.
    Switch {
        value: ExprId,
        cases: Vec<(u128, Label)>,
        default: Label,
    },
    Label(Label),
    Goto(Label, Pos),
    Return(Option<ExprId>, Pos),
}

pub struct Loop {
    pub condition: Option<ExprId>,
    pub tests_first: bool,
    pub body: Vec<Stmt>,
    pub step: Option<ExprId>,
    /// The targets of `continue` and `break`.
    pub next: Label,
    pub exit: Label,
    pub unroll: Option<u32>,
    pub pos: Pos,
}

/// A private variable or a parameter.
pub struct Local {
    pub name: Symbol,
    pub ty: Qualified,
    pub align: u32,
    pub pos: Pos,
    pub is_assigned: bool,
    pub is_addressed: bool,
    /// A `goto` or a `case` may pass its initialisation by.
    pub may_be_skipped: bool,
    /// Its initial value, if it is `const` and that is a constant.
    pub constant: Option<ExprId>,
}

/// Offset, target and addend.
pub type Pointer = (u64, VariableId, i64);

#[derive(Clone, Default)]
pub struct Data {
    /// The rest is zero.
    pub bytes: Vec<u8>,
    pub pointers: Vec<Pointer>,
}

/// A variable that is not private, or a string.
pub struct Variable {
    pub name: String,
    pub ty: Qualified,
    pub align: u32,
    pub pos: Pos,
    pub linkage: Linkage,
    pub data: Option<Data>,
    /// Its data is final. A tentative definition's is not.
    pub is_initialized: bool,
    pub is_string: bool,
}

pub struct Function {
    pub name: Symbol,
    pub pos: Pos,
    /// Without qualifiers, as is `returns`.
    pub parameters: Vec<Qualified>,
    pub returns: Qualified,
    pub linkage: Linkage,
    /// Other modules may call it.
    pub is_exported: bool,
    pub inlining: Inlining,
    pub is_overloadable: bool,
    /// Without its arguments.
    pub kernel: Option<Box<KernelInfo>>,
    /// The name that it links by, if that is another.
    pub symbol: Option<Symbol>,
    /// The built-in that a declaration repeats, which serves if no definition follows.
    pub repeats: Option<FunctionId>,
    pub body: Option<Body>,
}

pub struct Body {
    pub parameters: Vec<LocalId>,
    /// For a kernel.
    pub sources: Vec<ArgSource>,
    pub statements: Vec<Stmt>,
    pub end: Pos,
}
