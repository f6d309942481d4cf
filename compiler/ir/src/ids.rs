//! The ids by which the parts of a module refer to each other.

use crate::id_type;

id_type!(Value, "v");
id_type!(Inst, "i");
id_type!(Block, "b");
id_type!(
    /// A private variable in memory.
    Slot,
    "s"
);
id_type!(FuncId, "f");
id_type!(GlobalId, "g");
