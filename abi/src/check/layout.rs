//! What the host, the instrumented code and the check runtime (`builtins/library/check`) agree on. Each item is declared
//! once, for Rust and for OpenCL C, where its name begins with `__check_`.

/// A member of a shared struct: little-endian numbers of 8 bytes, on every target.
trait Words {
    fn write(&self, bytes: &mut Vec<u8>);
    fn read(bytes: &mut &[u8]) -> Self;
}

impl Words for u64 {
    fn write(&self, bytes: &mut Vec<u8>) {
        bytes.extend(self.to_le_bytes());
    }

    fn read(bytes: &mut &[u8]) -> Self {
        let (word, rest) = bytes.split_first_chunk().unwrap_or((&[0; 8], &[]));
        *bytes = rest;
        Self::from_le_bytes(*word)
    }
}

impl<const N: usize> Words for [u64; N] {
    fn write(&self, bytes: &mut Vec<u8>) {
        self.iter().for_each(|word| word.write(bytes));
    }

    fn read(bytes: &mut &[u8]) -> Self {
        std::array::from_fn(|_| u64::read(bytes))
    }
}

macro_rules! shared {
    (@member) => { u64 };
    (@member $length:literal) => { [u64; $length] };
    (
        $($(#[$constant_doc:meta])* const $constant:ident = $value:literal;)*
        enum FaultKind { $($(#[$kind_doc:meta])* $kind:ident,)* }
        $($(#[$doc:meta])* struct $name:ident { $($(#[$member_doc:meta])* $member:ident $([$length:literal])?,)* })*
    ) => {
        $($(#[$constant_doc])* pub const $constant: u32 = $value;)*

        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
        pub enum FaultKind { $($(#[$kind_doc])* $kind,)* }

        impl FaultKind {
            pub(super) const ALL: &[Self] = &[$(Self::$kind,)*];
        }

        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
            #[repr(C)]
            pub struct $name { $($(#[$member_doc])* pub $member: shared!(@member $($length)?),)* }

            impl $name {
                pub const BYTES: usize = size_of::<Self>();

                pub fn write(&self, bytes: &mut Vec<u8>) {
                    $(self.$member.write(bytes);)*
                }

                /// Missing bytes count as zero.
                pub fn read(mut bytes: &[u8]) -> Self {
                    Self { $($member: Words::read(&mut bytes),)* }
                }
            }
        )*

        /// All of this module as OpenCL C.
        pub const DECLARATIONS: &str = concat!(
            $("#define __check_", stringify!($constant), " ", $value, "u\n",)*
            "enum { ", $("__check_", stringify!($kind), ", ",)* "};\n",
            $("typedef struct { ", $("ulong ", stringify!($member), $("[", $length, "]",)? "; ",)* "} __check_", stringify!($name), ";\n",)*
        );
    };
}

shared! {
    /// An access is described by one number, called `how`, of the next flags and fields. With this flag, an address
    /// whose object is unknown must lie in one of the table's.
    const LISTED = 1;
    /// An address whose object is unknown is in none that could be looked up.
    const PRIVATE = 2;
    const UNDEFINED_ADDRESS = 4;
    const WRITE = 0x20;
    const ATOMIC = 0x40;
    /// With [`ATOMIC`], its scope ends at the group. Without, the access is an asynchronous copy's.
    const GROUP = 0x80;
    /// The index of the source line in the kernel's list of places, where 0 is unknown.
    const PLACE_SHIFT = 8;
    const PLACES = 0x4000;
    /// 4 bits of bytes. A copy's are given apart.
    const LENGTH_SHIFT = 22;
    /// The logarithm of the alignment that the address must have.
    const ALIGNMENT_SHIFT = 26;

    /// This and the next four are an [`Object`]'s flags.
    const READ_ONLY = 1;
    const WRITE_ONLY = 2;
    /// One of the table's [`Mapping`]s meets it.
    const MAPPED = 4;
    const LOCAL = 8;
    /// The host can see it, so that storing an uninitialised value there is a use.
    const VISIBLE = 16;
    /// A range that is no object, but mapped, and only for reading with [`READ_ONLY`].
    const MAPPING = 32;

    /// This and the next stand for an argument's index.
    const VARIABLE = 0xFFFF_FFFE;
    const UNKNOWN = 0xFFFF_FFFF;

    /// The private memory that the runtime needs for each work-item.
    const ITEM_BYTES = 64;
    /// Race detection keeps four records of 8 bytes for every 4 bytes of memory.
    const HISTORY_SCALE = 8;
    /// The bits of a record that name a group, a time within it and a work-item.
    const TICKET_BITS = 42;
    /// The events that a group can tell apart. A record has an event's number in the place of a work-item's.
    const EVENTS = 64;
    /// The start of a group's state, before the shadows of its local memory.
    const STATE_BYTES = 0x5000;
    /// For each work-item, and once more for each group.
    const RELEASE_BYTES = 16;

    enum FaultKind {
        OutOfBounds,
        Misaligned,
        ReadOnly,
        WriteOnly,
        Mapped,
        Subscript,
        Pixel,
        DivergentBarrier,
        DivergentCopy,
        DivergentWait,
        InvalidEvent,
        UnawaitedCopy,
        Race,
        UndefinedBranch,
        UndefinedAddress,
        UndefinedStore,
        UndefinedAtomic,
    }

    /// Begins the table. The reports, the objects and the mappings follow in that order.
    struct Header {
        reports,
        objects,
        mappings,
        /// The address of one zeroed state for each group that may run at a time. 0 turns off all that needs shadows.
        states,
        state_count,
        /// How much local memory a state can shadow.
        local_bytes,
        /// The address of [`RELEASE_BYTES`] of zeros for each work-item and group.
        releases,
        /// Of a whole group.
        items,
        /// A ticket is a group's number, then `tick_bits` of its clock, then `item_bits` of linear local id.
        item_bits,
        tick_bits,
        /// Unordered writes race even if they write the same value.
        strict_writes,
    }

    /// Memory that a pointer may lead into.
    struct Object {
        start,
        size,
        flags,
        /// An argument's index, [`VARIABLE`] or [`UNKNOWN`].
        number,
        /// Where a variable's description starts in the kernel's texts.
        name,
        /// An address plus this is that of its byte of initialised bits. 0 if all are initialised.
        defined,
        /// A word's address times [`HISTORY_SCALE`], plus this, is that of its records.
        history,
        /// A bit for each argument that may write these bytes; the last stands for all else. 0 leaves races unchecked.
        writers,
    }

    /// Bytes that the host has mapped.
    struct Mapping {
        start,
        size,
        is_written,
    }

    /// Texts are UTF-8, and may end early with a zero.
    struct Report {
        /// Not 0 once a work-item has claimed the report. It stands for the kind and the places.
        key,
        kind,
        /// This and the next five are for the faulty access, and for the one that it races with or that read the
        /// uninitialised memory.
        how[2],
        group[2],
        item[2],
        line[2],
        file[32],
        other_file[32],
        /// As in [`Object`].
        number,
        name[32],
        /// From the start of the object, signed, or the address in an unknown one. Or a subscript, or coordinates.
        offset[3],
        /// Of the object, the array or the image.
        size[3],
        length,
    }
}
