//! Operations. Their names are the text form's, which program binaries store: add, never rename.

use crate::{AddressSpace, Block, FuncId, Indexing, Location, Type, Value, VectorOp};
use smallvec::SmallVec;

/// Declares a plain enum together with each variant's name in the text form.
macro_rules! named {
    ($(#[$doc:meta])* $enum:ident { $($(#[$variant_doc:meta])* $variant:ident = $name:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum $enum { $($(#[$variant_doc])* $variant,)* }

        impl $enum {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$variant),)* _ => None }
            }
        }
    };
}

named! {
    /// The result has the operand's type.
    UnaryOp {
        /// Of an integer or a `Bool`.
        Not = "not",
        /// Of a signed integer; the minimum stays as it is.
        Abs = "abs",
        /// The width, for 0.
        Clz = "clz",
        /// The width, for 0.
        Ctz = "ctz",
        Popcount = "popcount",
        FNeg = "fneg",
        FAbs = "fabs",
        /// Only where `Target::has_sqrt`.
        Sqrt = "sqrt",
        /// This and the next three only where `Target::has_rounding`.
        Floor = "floor",
        Ceil = "ceil",
        Trunc = "trunc",
        Rint = "rint",
        /// This and the next only for `F32`, where `Target::has_estimates`.
        RecipEstimate = "recip_estimate",
        RsqrtEstimate = "rsqrt_estimate",
    }
}

named! {
    /// Both operands and the result have one type. `And`, `Or` and `Xor` also take `Bool`.
    BinaryOp {
        Add = "add",
        Sub = "sub",
        Mul = "mul",
        /// Division by 0 and `MIN / -1` give some value, and so do their remainders.
        SDiv = "sdiv",
        UDiv = "udiv",
        SRem = "srem",
        URem = "urem",
        And = "and",
        Or = "or",
        Xor = "xor",
        /// Shifts and rotations take their count modulo the width.
        Shl = "shl",
        LShr = "lshr",
        AShr = "ashr",
        RotateLeft = "rotl",
        SMin = "smin",
        SMax = "smax",
        UMin = "umin",
        UMax = "umax",
        SMulHi = "smulhi",
        UMulHi = "umulhi",
        FAdd = "fadd",
        FSub = "fsub",
        FMul = "fmul",
        FDiv = "fdiv",
        /// Exactly `a < b ? a : b`.
        FMin = "fmin",
        /// Exactly `a > b ? a : b`.
        FMax = "fmax",
    }
}

named! {
    /// The first ten compare integers and pointers, `Eq` and `Ne` also `Bool`. Only `FNe` holds for a NaN.
    Predicate {
        Eq = "eq",
        Ne = "ne",
        SLt = "slt",
        SLe = "sle",
        SGt = "sgt",
        SGe = "sge",
        ULt = "ult",
        ULe = "ule",
        UGt = "ugt",
        UGe = "uge",
        FEq = "feq",
        FNe = "fne",
        FLt = "flt",
        FLe = "fle",
        FGt = "fgt",
        FGe = "fge",
    }
}

impl BinaryOp {
    /// The comparison by which a minimum or maximum picks its first operand.
    pub fn picks_first(self) -> Option<Predicate> {
        Some(match self {
            Self::SMin => Predicate::SLt,
            Self::SMax => Predicate::SGt,
            Self::UMin => Predicate::ULt,
            Self::UMax => Predicate::UGt,
            Self::FMin => Predicate::FLt,
            Self::FMax => Predicate::FGt,
            _ => return None,
        })
    }
}

impl Predicate {
    pub fn is_signed(self) -> bool {
        matches!(self, Self::SLt | Self::SLe | Self::SGt | Self::SGe)
    }

    /// The signed twin of an unsigned ordering.
    pub fn as_signed(self) -> Option<Self> {
        Some(match self {
            Self::ULt => Self::SLt,
            Self::ULe => Self::SLe,
            Self::UGt => Self::SGt,
            Self::UGe => Self::SGe,
            _ => return None,
        })
    }
}

named! {
    /// To the result's type.
    Conversion {
        /// To a wider integer; `Bool` gives 0 or -1.
        SExt = "sext",
        /// To a wider integer; `Bool` gives 0 or 1.
        ZExt = "zext",
        /// To a narrower integer, never to `Bool`.
        Narrow = "narrow",
        /// Integers of any width to floats, to nearest even.
        SToF = "stof",
        UToF = "utof",
        /// Floats to integers of any width, toward zero. Out of range gives some value.
        FToS = "ftos",
        FToU = "ftou",
        /// Between `F32` and `F64`, to nearest even.
        FToF = "ftof",
        /// Between types of one size, `Ptr` included.
        Bitcast = "bitcast",
        /// `I16` to `F32`. This and the next only where `Target::has_half_conversion`.
        HalfToFloat = "half_to_float",
        /// `F32` to `I16`, to nearest even.
        FloatToHalf = "float_to_half",
    }
}

named! {
    /// All are sequentially consistent and work on `I32` or `I64`. Operands: the address, then the value if there is
    /// one. All but `Store` give the old value.
    AtomicOp {
        Load = "load",
        Store = "store",
        Exchange = "exchange",
        /// Address, expected, desired. Strong.
        CompareExchange = "compare_exchange",
        Add = "add",
        Sub = "sub",
        And = "and",
        Or = "or",
        Xor = "xor",
        SMin = "smin",
        SMax = "smax",
        UMin = "umin",
        UMax = "umax",
        /// On `F32` or `F64`. Only the optimiser makes it, and no back end gets it.
        FAdd = "fadd",
    }
}

named! {
    /// Facts about the launch. The first eight are per dimension and have the size type.
    Query {
        GlobalId = "global_id",
        LocalId = "local_id",
        GroupId = "group_id",
        GlobalSize = "global_size",
        /// Of this work-group.
        LocalSize = "local_size",
        EnqueuedLocalSize = "enqueued_local_size",
        NumGroups = "num_groups",
        GlobalOffset = "global_offset",
        /// `I32`.
        WorkDim = "work_dim",
        /// `I32`: `KernelInfo::sub_group_size`.
        MaxSubGroupSize = "max_sub_group_size",
        /// `Ptr` to the argument block.
        Arguments = "arguments",
        /// `Ptr` from which the offsets of `local` arguments count.
        LocalArguments = "local_arguments",
        /// `Ptr`: `Header::variables`.
        Variables = "variables",
        /// `Ptr`: `Header::printf`.
        PrintfBuffer = "printf_buffer",
        /// `Ptr`: `Header::check`.
        CheckTable = "check_table",
    }
}

impl Query {
    pub fn has_dimension(self) -> bool {
        self <= Self::GlobalOffset
    }

    pub fn result_type(self, pointer_bytes: u32) -> Type {
        match self {
            _ if self.has_dimension() => Type::int(pointer_bytes),
            Self::WorkDim | Self::MaxSubGroupSize => Type::I32,
            _ => Type::Ptr,
        }
    }
}

named! {
    /// What the source asked for, where the operations around it do more or cannot tell. Flags, orders and scopes have
    /// OpenCL C's numbers, and are operands because a kernel may compute them.
    Annotation {
        /// Flags, scope: of the next `Barrier` in the block.
        Barrier = "barrier",
        /// Flags, scope: of the next `SubGroupBarrier` in the block.
        SubGroupBarrier = "sub_group_barrier",
        /// Flags, order, scope.
        Fence = "fence",
        /// Order, scope: of the next `Atomic` in the block. Those of OpenCL C 1.x have none.
        Atomic = "atomic",
        /// Destination, source, bytes of an element, elements, both strides, event. Each work-item asks for the copy.
        AsyncCopy = "async_copy",
        /// Destination, source, bytes of an element, both strides, elements. One work-item goes on to move as many
        /// elements of the last `AsyncCopy` as this gives.
        Transfer = "transfer",
        /// A count and the address of that many events.
        WaitEvents = "wait_events",
        /// Index, length: an element of an array that is part of a larger object is read or written.
        Subscript = "subscript",
        /// Three coordinates and the image's three sizes, where no addressing mode keeps them inside it.
        Pixel = "pixel",
    }
}

impl Annotation {
    /// The operands' types, and whether there is a result. That is the last operand.
    pub fn signature(self, pointer_bytes: u32) -> (Vec<Type>, bool) {
        use Type::{I32, Ptr};
        let size = Type::int(pointer_bytes);
        match self {
            Self::Barrier | Self::SubGroupBarrier | Self::Atomic => (vec![I32; 2], false),
            Self::Fence => (vec![I32; 3], false),
            Self::AsyncCopy => (vec![Ptr, Ptr, size, size, size, size, Ptr], true),
            Self::Transfer => (vec![Ptr, Ptr, size, size, size, size], true),
            Self::WaitEvents => (vec![I32, Ptr], false),
            Self::Subscript => (vec![size; 2], false),
            Self::Pixel => (vec![I32; 6], false),
        }
    }
}

/// What the source promises about an `Add`, `Sub`, `Mul` or `Shl`. The result wraps all the same, but where it does,
/// an address computed from it need not be the wrapped one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct NoWrap {
    pub signed: bool,
    pub unsigned: bool,
}

impl NoWrap {
    pub const NONE: Self = Self { signed: false, unsigned: false };
    pub const SIGNED: Self = Self { signed: true, unsigned: false };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub space: AddressSpace,
    /// The address is a multiple of this power of two.
    pub align: u32,
    pub volatile: bool,
}

impl Access {
    pub fn new(space: AddressSpace, align: u32) -> Self {
        Self { space, align, volatile: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Unary(UnaryOp),
    Binary(BinaryOp, NoWrap),
    Compare(Predicate),
    Convert(Conversion),
    /// `a * b + c` with one rounding. Only where `Target::has_fma`.
    Fma,
    /// `a * b + c`, fused exactly where `Target::has_fma`.
    MulAdd,
    /// `Bool` condition, value if true, value if false.
    Select,
    /// A pointer and a byte offset of the size type.
    PtrAdd,
    Load(Access),
    /// Address, value.
    Store(Access),
    /// Destination, source, byte count of the size type. The two are disjoint or the same.
    Copy {
        to: Access,
        from: Access,
    },
    /// Destination, `I8` value, byte count of the size type.
    Fill(Access),
    Atomic(AtomicOp, AddressSpace),
    /// Orders this work-item's accesses as other work-groups and the host see them.
    Fence,
    /// All work-items of the group arrive before any goes on.
    Barrier,
    /// With its dimension, or 0.
    Query(Query, u8),
    /// Whether a generic pointer leads into this space: `Global`, `Local` or `Private`. Gives `Bool`.
    InSpace(AddressSpace),
    /// Value, `I32` sub-group local id: that work-item's value. The active members of a sub-group run in lockstep.
    SubGroupShuffle,
    /// `Bool` to `I32`: a bit for each active member of the sub-group whose operand is true.
    SubGroupBallot,
    /// A barrier for the sub-group. It only makes its members run in lockstep.
    SubGroupBarrier,
    /// Does nothing. The optimiser's first pass drops it, after the run-time checks have read it.
    Annotate(Annotation),
    Call(FuncId),

    // Programs as they are stored have none of the rest.
    Vector(VectorOp),
    /// Address, mask. The lanes that are off touch no memory, and hold anything.
    MaskedLoad(Access),
    /// Address, value, mask.
    MaskedStore(Access),
    /// Base, offsets, mask. Where the result has several lanes for each offset, those are neighbours in memory.
    Gather(Access, Indexing),
    /// Base, offsets, value, mask. Of two lanes with one address, the later stays.
    Scatter(Access, Indexing),
    /// Asks for the cache line at an address, which need not be valid.
    Prefetch,
    /// The pointer itself. A back end may assume nothing about what it points into.
    Opaque,
    /// The operand's bits, in any register or in the one with this number. A back end moves no instruction past it.
    Pin(Option<u8>),
    /// Switches the flushing of scalar denormals on or off.
    FlushDenormals(bool),
}

impl Op {
    /// The first word of its text.
    pub fn name(self) -> &'static str {
        match self {
            Op::Unary(op) => op.name(),
            Op::Binary(op, _) => op.name(),
            Op::Compare(predicate) => predicate.name(),
            Op::Convert(conversion) => conversion.name(),
            Op::Fma => "fma",
            Op::MulAdd => "muladd",
            Op::Select => "select",
            Op::PtrAdd => "ptradd",
            Op::Load(_) => "load",
            Op::Store(_) => "store",
            Op::Copy { .. } => "copy",
            Op::Fill(_) => "fill",
            Op::Atomic(..) => "atomic",
            Op::Fence => "fence",
            Op::Barrier => "barrier",
            Op::Query(..) => "query",
            Op::InSpace(_) => "in",
            Op::SubGroupShuffle => "sub_group_shuffle",
            Op::SubGroupBallot => "sub_group_ballot",
            Op::SubGroupBarrier => "sub_group_barrier",
            Op::Annotate(_) => "annotate",
            Op::Call(_) => "call",
            Op::Vector(op) => op.name(),
            Op::MaskedLoad(_) => "masked_load",
            Op::MaskedStore(_) => "masked_store",
            Op::Gather(..) => "gather",
            Op::Scatter(..) => "scatter",
            Op::Prefetch => "prefetch",
            Op::Opaque => "opaque",
            Op::Pin(_) => "pin",
            Op::FlushDenormals(true) => "flush_denormals",
            Op::FlushDenormals(false) => "keep_denormals",
        }
    }

    /// The memory that a load of any kind reads.
    pub fn reads(self) -> Option<Access> {
        if let Op::Load(access) | Op::MaskedLoad(access) | Op::Gather(access, _) = self { Some(access) } else { None }
    }

    /// The memory that a store of any kind writes.
    pub fn writes(self) -> Option<Access> {
        if let Op::Store(access) | Op::MaskedStore(access) | Op::Scatter(access, _) = self {
            Some(access)
        } else {
            None
        }
    }

    /// Whether it has to run even if nothing uses its results.
    pub fn has_effect(self) -> bool {
        !self.is_pure() && self.reads().is_none_or(|access| access.volatile)
    }

    /// Whether the results depend on the operands and the work-item alone, and nothing else happens.
    pub fn is_pure(self) -> bool {
        use Op::*;
        self.is_arithmetic() || matches!(self, Query(..) | InSpace(_) | Vector(_) | Opaque)
    }

    /// Whether it computes one value from its operands, and for vectors does so lane by lane.
    pub fn is_arithmetic(self) -> bool {
        use Op::*;
        matches!(self, Unary(_) | Binary(..) | Compare(_) | Convert(_) | Fma | MulAdd | Select | PtrAdd)
    }

    /// Whether the result depends on which work-items get here together, so that it may not move between blocks.
    pub fn is_convergent(self) -> bool {
        matches!(self, Op::Barrier | Op::SubGroupShuffle | Op::SubGroupBallot | Op::SubGroupBarrier)
    }
}

pub type Values = SmallVec<[Value; 3]>;

#[derive(Clone, Debug, PartialEq)]
pub struct Instruction {
    pub op: Op,
    pub args: Values,
    /// Only a call has more than one.
    pub results: Values,
    pub location: Location,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Edge {
    pub target: Block,
    pub args: Vec<Value>,
}

impl From<Block> for Edge {
    fn from(target: Block) -> Self {
        Self { target, args: Vec::new() }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Terminator {
    Jump(Edge),
    /// The first edge is taken if the `Bool` is true.
    Branch(Value, [Edge; 2]),
    /// An edge for each of the distinct `cases`, which are zero-extended, then the default edge.
    Switch {
        value: Value,
        cases: Vec<u64>,
        edges: Vec<Edge>,
    },
    Return(Vec<Value>),
    /// Should a work-item get here, it leaves the function.
    #[default]
    Unreachable,
}

impl Terminator {
    pub fn edges(&self) -> &[Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_ref(edge),
            Self::Branch(_, edges) => edges,
            Self::Switch { edges, .. } => edges,
            Self::Return(_) | Self::Unreachable => &[],
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_mut(edge),
            Self::Branch(_, edges) => edges,
            Self::Switch { edges, .. } => edges,
            Self::Return(_) | Self::Unreachable => &mut [],
        }
    }

    /// The condition, the switched value or the returned values.
    pub fn operands(&self) -> &[Value] {
        match self {
            Self::Branch(value, _) | Self::Switch { value, .. } => std::slice::from_ref(value),
            Self::Return(values) => values,
            Self::Jump(_) | Self::Unreachable => &[],
        }
    }

    /// The operands and the arguments of every edge.
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.operands().iter().chain(self.edges().iter().flat_map(|edge| &edge.args)).copied()
    }

    pub fn map_uses(&mut self, mut map: impl FnMut(Value) -> Value) {
        match self {
            Self::Branch(value, _) | Self::Switch { value, .. } => *value = map(*value),
            Self::Return(values) => values.iter_mut().for_each(|value| *value = map(*value)),
            Self::Jump(_) | Self::Unreachable => {}
        }
        self.edges_mut().iter_mut().flat_map(|edge| &mut edge.args).for_each(|value| *value = map(*value));
    }
}
