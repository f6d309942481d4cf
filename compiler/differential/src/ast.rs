//! A generated kernel with its launch and its data.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Char,
    Uchar,
    Short,
    Ushort,
    Int,
    Uint,
    Long,
    Ulong,
    Half,
    Float,
    Double,
}

use Scalar::*;

impl Scalar {
    pub const INTEGERS: [Self; 8] = [Char, Uchar, Short, Ushort, Int, Uint, Long, Ulong];

    pub fn bytes(self) -> usize {
        match self {
            Char | Uchar => 1,
            Short | Ushort | Half => 2,
            Int | Uint | Float => 4,
            Long | Ulong | Double => 8,
        }
    }

    pub fn bits(self) -> u32 {
        8 * self.bytes() as u32
    }

    pub fn is_float(self) -> bool {
        matches!(self, Half | Float | Double)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Char | Short | Int | Long)
    }

    /// The integer of the same size.
    pub fn integer(self, signed: bool) -> Self {
        Self::INTEGERS[2 * self.bytes().ilog2() as usize + usize::from(!signed)]
    }

    pub fn times(self, lanes: usize) -> Type {
        Type { scalar: self, lanes }
    }
}

pub const MAX_LANES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub scalar: Scalar,
    pub lanes: usize,
}

pub const INT: Type = Type { scalar: Int, lanes: 1 };
pub const UINT: Type = Type { scalar: Uint, lanes: 1 };

impl Type {
    /// Also its alignment.
    pub fn bytes(self) -> usize {
        self.scalar.bytes() * self.lanes.next_power_of_two()
    }

    pub fn integer(self, signed: bool) -> Self {
        self.scalar.integer(signed).times(self.lanes)
    }

    /// The type of a comparison of two of these.
    pub fn truth(self) -> Self {
        if self.lanes == 1 { INT } else { self.integer(true) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    /// A private variable or a parameter of that function.
    Function(usize),
    Buffer,
    Image(Image),
    ValueArgument,
    /// An `int` argument that holds the launch's first local size.
    GroupWidth,
    LocalArgument,
    LocalVariable,
    ProgramConstant,
}

/// Of two dimensions, with the API's numbers for its format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Image {
    pub order: u32,
    pub channel_type: u32,
    pub size: [usize; 2],
}

/// Some bytes with a name.
#[derive(Clone, Debug)]
pub struct Object {
    pub name: String,
    pub home: Home,
    /// As a variable or as a kernel's parameter.
    pub declaration: String,
    /// As another function's parameter.
    pub parameter: String,
    /// Local memory has only the length of this.
    pub initial: Vec<u8>,
    /// The object whose bytes it names: itself, or a buffer that is passed twice.
    pub storage: usize,
    /// A private array without an initialiser.
    pub starts_unset: bool,
}

impl Object {
    pub fn initial_in(&self, launch: &Launch) -> Vec<u8> {
        match self.home {
            Home::GroupWidth => (launch.local[0] as u32).to_le_bytes().into(),
            _ => self.initial.clone(),
        }
    }
}

/// A variable, an array or a member of either: `count` values of one type in an object.
#[derive(Clone, Debug)]
pub struct View {
    pub object: usize,
    pub ty: Type,
    pub offset: usize,
    pub stride: usize,
    pub count: usize,
    /// Its source text, with `@` for the index.
    pub text: String,
    /// The text of a store that is no assignment, with `#` for the value.
    pub store_text: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    AndThen,
    OrElse,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Builtin {
    Min,
    Max,
    Clamp,
    Abs,
    AbsDiff,
    Rotate,
    MulHi,
    AddSat,
    SubSat,
    Hadd,
    Rhadd,
    Clz,
    Popcount,
    Bitselect,
    Fabs,
    Floor,
    Fma,
    Any,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Query {
    GlobalId,
    LocalId,
    GroupId,
    GlobalSize,
    LocalSize,
    NumGroups,
    GlobalOffset,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    /// The bits of every lane.
    Constant(u64),
    Query(Query, usize),
    /// With the index, if its text has one.
    View(usize),
    /// A pointer to `uint`, with the index.
    Pointee(usize),
    /// One lane of a place is a place.
    Swizzle(Vec<usize>),
    Compose,
    /// `~` or, of a float, `-`.
    Invert,
    /// `!`, of a scalar.
    Not,
    Binary(Operator),
    Choice,
    /// From a float to an integer it saturates.
    Convert,
    /// From an integer to another.
    Saturate,
    Reinterpret,
    Builtin(Builtin),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub ty: Type,
    pub form: Form,
    pub args: Vec<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Place, value.
    Assign,
    /// Two whole structs of this many bytes.
    Copy(usize),
    /// Place, value, and the lock if it takes one.
    Atomic(Atomic, Means),
    /// The place for the ticket, the place of the next ticket, the lock.
    Ticket(Means),
    /// Place, value, the member to ask, and whether this work-item takes part. The whole group comes here together.
    Collective(Among, Collective),
    /// The place for the old value, the place, the value.
    Fetch(Atomic),
    /// Points that pointer at a place.
    Point(usize),
    /// Moves that pointer by an index.
    Advance(usize),
    /// The place for the result, the place for the callee's pointer, the values.
    Call(usize),
    Barrier,
    /// A condition and two bodies.
    If,
    /// A condition; the body, then the step, which is at most one assignment.
    For {
        pragma: Option<u32>,
    },
    /// A condition and a body.
    DoWhile,
    /// A value, and a body for each case, then the default. They fall through.
    Switch(Vec<u64>),
    Break,
    Continue,
    Label(usize),
    Goto(usize),
    /// With a value, outside the kernel.
    Return,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Atomic {
    Add,
    Xor,
    Or,
    And,
    Min,
    Max,
}

/// How an update is made indivisible.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Means {
    Builtin,
    CompareExchange,
    Lock,
    /// Functions that are not inlined take and release the lock.
    LockInCalls,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Among {
    WorkGroup,
    SubGroup,
    /// Those of a sub-group that take part.
    SubGroupNonUniform,
}

/// On unsigned scalars.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Collective {
    Reduce(Atomic),
    ScanInclusive(Atomic),
    ScanExclusive(Atomic),
    Shuffle,
    Ballot,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Stmt {
    pub action: Action,
    pub exprs: Vec<Expr>,
    pub bodies: Vec<Vec<Stmt>>,
}

impl Stmt {
    /// How many of the first expressions are places.
    pub fn places(&self) -> usize {
        match self.action {
            Action::Assign | Action::Atomic(..) | Action::Point(_) | Action::Collective(..) => 1,
            Action::Copy(_) | Action::Fetch(_) | Action::Call(_) | Action::Ticket(_) => 2,
            _ => 0,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Pointer {
    pub function: usize,
    /// Empty for a generic pointer.
    pub space: &'static str,
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub attribute: &'static str,
    /// Views.
    pub params: Vec<usize>,
    /// This and `result` are absent in the kernel.
    pub pointer: Option<usize>,
    pub result: Option<Type>,
    pub body: Vec<Stmt>,
}

#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Launch {
    pub global: Vec<usize>,
    pub offset: Vec<usize>,
    /// Empty to leave it to the driver.
    pub local: Vec<usize>,
}

impl Launch {
    pub fn has_whole_groups(&self) -> bool {
        self.local.iter().zip(&self.global).all(|(local, global)| global % local == 0)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Case {
    /// Its size and theme.
    pub style: String,
    /// The largest launch, for which the objects are made.
    pub launch: Launch,
    /// That one and others, in the order in which they run. Each starts from the initial bytes.
    pub launches: Vec<Launch>,
    pub is_version_3: bool,
    pub has_debug_option: bool,
    pub requires_size: bool,
    pub sub_group_size: Option<usize>,
    /// The definitions of the structs and unions, with their names.
    pub records: Vec<(String, String)>,
    pub objects: Vec<Object>,
    pub views: Vec<View>,
    pub pointers: Vec<Pointer>,
    /// The kernel is the last.
    pub functions: Vec<Function>,
}

impl Case {
    /// Only the CPU has images, and sub-groups of a required size.
    pub fn needs_cpu(&self) -> bool {
        self.sub_group_size.is_some() || self.objects.iter().any(|object| matches!(object.home, Home::Image(_)))
    }
}

impl Form {
    pub fn of(self, ty: Type, args: impl Into<Vec<Expr>>) -> Expr {
        Expr { ty, form: self, args: args.into() }
    }
}

impl Action {
    pub fn of(self, exprs: impl Into<Vec<Expr>>) -> Stmt {
        self.with(exprs, [])
    }

    pub fn with(self, exprs: impl Into<Vec<Expr>>, bodies: impl Into<Vec<Vec<Stmt>>>) -> Stmt {
        Stmt { action: self, exprs: exprs.into(), bodies: bodies.into() }
    }
}

impl Expr {
    pub fn constant(ty: Type, number: i64) -> Self {
        let bits = match ty.scalar {
            Half => crate::half::from_real(number as f64),
            Float => (number as f32).to_bits().into(),
            Double => (number as f64).to_bits(),
            integer => number as u64 & u64::MAX >> (64 - integer.bits()),
        };
        Form::Constant(bits).of(ty, [])
    }

    pub fn binary(self, operator: Operator, other: Self) -> Self {
        use Operator::*;
        let is_test = matches!(operator, Eq | Ne | Lt | Le | Gt | Ge | AndThen | OrElse);
        Form::Binary(operator).of(if is_test { self.ty.truth() } else { self.ty }, [self, other])
    }

    pub fn by(self, operator: Operator, number: i64) -> Self {
        let other = Self::constant(self.ty, number);
        self.binary(operator, other)
    }

    pub fn to(self, scalar: Scalar) -> Self {
        if self.ty.scalar == scalar { self } else { Form::Convert.of(scalar.times(self.ty.lanes), [self]) }
    }

    pub fn clamp(self, low: i64, high: i64) -> Self {
        let ty = self.ty;
        Form::Builtin(Builtin::Clamp).of(ty, [self, Self::constant(ty, low), Self::constant(ty, high)])
    }

    pub fn assign(self, value: Self) -> Stmt {
        Action::Assign.of([self, value])
    }
}
