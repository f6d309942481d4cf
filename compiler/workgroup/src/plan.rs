//! What the stages of a work-group hand to one another.

use crate::area::Area;
use crate::inputs::Input;
use crate::private::Copies;
use epicl_ir::*;

pub struct Group {
    /// See `Footprint::free_grouping`.
    pub is_free: bool,
    /// The local size that the code relies on.
    pub size: Option<[u32; 3]>,
    /// The work-item loops run over the linear local id, as dimension 0.
    pub is_linear: bool,
    /// No global id reaches [`epicl_abi::launch::SMALL_IDS`].
    pub has_small_ids: bool,
    pub sub_group_size: u32,
    pub(crate) local: Area,
    /// With the room to align it, and rounded as the ABI asks.
    pub(crate) local_bytes: u32,
    /// The item area's arrays are longer than the group by this much and up to as much again, which keeps them
    /// aligned and in different cache sets.
    pub(crate) item_padding: u64,
    pub(crate) has_vectors: bool,
    pub(crate) minds_overlap: bool,
    pub(crate) defers_sums: bool,
}

impl Group {
    /// The lengths of the work-item loops, if they are known.
    pub fn extent(&self) -> Option<[u32; 3]> {
        self.size.filter(|_| !self.is_free).map(|[x, y, z]| if self.is_linear { [x * y * z, 1, 1] } else { [x, y, z] })
    }

    /// In a region.
    pub fn extent_in(&self, builder: &mut Builder, dimension: u8) -> Value {
        match self.extent() {
            Some(extent) => builder.size(extent[usize::from(dimension)].into()),
            None => Input::Extent(dimension).of(builder.function),
        }
    }

    /// The length of the item area's arrays, for a group of so many work-items.
    pub(crate) fn padded(&self, builder: &mut Builder, items: Value) -> Value {
        if self.item_padding == 0 {
            return items;
        }
        let longer = builder.with_constant(BinaryOp::Add, items, 2 * self.item_padding - 1);
        builder.with_constant(BinaryOp::And, longer, self.item_padding.wrapping_neg())
    }

    /// Where this work-item's copies lie in the item area, in a region.
    pub(crate) fn item_copies(&self, builder: &mut Builder) -> Copies {
        let mut index = builder.size(0);
        for d in (0..3).rev().filter(|&d| self.extent().is_none_or(|extent| extent[usize::from(d)] > 1)) {
            let (id, extent) = (builder.query(Query::LocalId, d), self.extent_in(builder, d));
            let before = builder.binary(BinaryOp::Mul, index, extent);
            index = builder.binary(BinaryOp::Add, before, id);
        }
        let count = match self.extent() {
            Some(extent) => {
                let items = builder.size(extent.into_iter().map(u64::from).product());
                self.padded(builder, items)
            }
            None => Input::Items.of(builder.function),
        };
        Copies { base: Input::ItemArea.of(builder.function), index, count }
    }
}

/// The code from one barrier or uniform branch to the next, for one work-item.
pub struct Region {
    pub function: Function,
    /// Where work-items may wait at different regions: the same, but doing nothing for those that wait at another.
    pub selective: Option<Function>,
    /// Where only the first work-items along dimension 0 do anything: gives their number, from the same inputs.
    pub bound: Option<Function>,
    pub inputs: Vec<Input>,
    /// The regions that may follow; the number of regions stands for the end.
    pub successors: Vec<u32>,
    /// The loops with barriers that it lies in.
    pub depth: usize,
    /// All work-items would do the same, so one does it.
    pub runs_once: bool,
    /// It has variables in the serial area.
    pub is_serial: bool,
}

pub struct Plan {
    pub group: Group,
    pub regions: Vec<Region>,
    /// The types of the values that all work-items share across barriers.
    pub(crate) state: Vec<Type>,
    /// Where work-items may stop at different barriers: the item area's array of the `u32` regions that they wait at.
    pub(crate) waiting: Option<u64>,
    /// Of one work-item. An array at offset `n` of this starts `n * Input::Items` bytes into the item area.
    pub(crate) item_area: Area,
    pub(crate) serial_area: Area,
}

/// A chunk is the work-items that run together: `rows` rows of `length` along `dimension`. Its lanes count along the
/// rows first, and it starts at local ids that are multiples of its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry {
    pub dimension: u8,
    pub length: u32,
    pub row_dimension: u8,
    pub rows: u32,
}

impl Geometry {
    pub const SCALAR: Self = Self { dimension: 0, length: 1, row_dimension: 1, rows: 1 };

    pub fn lanes(self) -> u32 {
        self.length * self.rows
    }

    /// A chunk's size in each dimension.
    pub fn steps(self) -> [u32; 3] {
        let mut steps = [1; 3];
        steps[usize::from(self.dimension)] *= self.length;
        steps[usize::from(self.row_dimension)] *= self.rows;
        steps
    }

    /// How far a lane's id in this dimension is from lane 0's.
    pub fn offset(self, lane: u32, dimension: u8) -> u32 {
        match dimension {
            _ if dimension == self.dimension => lane % self.length,
            _ if dimension == self.row_dimension => lane / self.length,
            _ => 0,
        }
    }
}

/// A region's code for one chunk. Its ids are those of lane 0.
pub struct Version {
    pub function: Function,
    pub geometry: Geometry,
}

/// How a region runs.
pub struct Schedule {
    /// With a `rest`, it gets only whole chunks whose work-items all wait here. It may then return a `Bool`, where
    /// false means that it gave the chunk up and has done nothing.
    pub first: Version,
    /// Runs what `first` leaves, in chunks that are no larger.
    pub rest: Option<Version>,
    /// The chunks go down a column before they move along, since neighbouring rows share memory.
    pub by_columns: bool,
}
