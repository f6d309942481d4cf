//! Loads, stores, atomics, copies and fills.

use crate::function::Translator;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, AtomicRmwOp, InstBuilder, types};
use epicl_ir::{Access, AtomicOp, Op, Value};

/// No alignment is promised, since Cranelift's `aligned` means that of the whole type.
const PLAIN: clif::MemFlagsData = clif::MemFlagsData::new().with_notrap();
/// A longer copy or fill is a loop.
const UNROLLED_BYTES: u64 = 128;
const PIECES: [clif::Type; 5] = [types::I8X16, types::I64, types::I32, types::I16, types::I8];

/// Where the bytes of a copy or a fill come from.
#[derive(Clone, Copy)]
enum Source {
    Memory(clif::Value),
    Byte(clif::Value),
}

/// An access that might trap is one that Cranelift keeps, in its place.
fn flags(access: Access) -> clif::MemFlagsData {
    if access.volatile { clif::MemFlagsData::new() } else { PLAIN }
}

impl Translator<'_> {
    /// An access with a result. `None` means that it is not legal.
    pub fn read(&mut self, op: Op, args: &[Value], to: clif::Type) -> Option<clif::Value> {
        Some(match (op, &self.values(args)[..]) {
            (Op::Load(access), &[address]) => self.ins().load(to, flags(access), address, 0),
            (Op::Atomic(AtomicOp::Load, _), &[address]) => self.ins().atomic_load(to, PLAIN, address),
            (Op::Atomic(AtomicOp::CompareExchange, _), &[address, expected, desired]) => {
                self.ins().atomic_cas(PLAIN, address, expected, desired)
            }
            (Op::Atomic(op, _), &[address, value]) => {
                let update = match op {
                    AtomicOp::Exchange => AtomicRmwOp::Xchg,
                    AtomicOp::Add => AtomicRmwOp::Add,
                    AtomicOp::Sub => AtomicRmwOp::Sub,
                    AtomicOp::And => AtomicRmwOp::And,
                    AtomicOp::Or => AtomicRmwOp::Or,
                    AtomicOp::Xor => AtomicRmwOp::Xor,
                    AtomicOp::SMin => AtomicRmwOp::Smin,
                    AtomicOp::SMax => AtomicRmwOp::Smax,
                    AtomicOp::UMin => AtomicRmwOp::Umin,
                    AtomicOp::UMax => AtomicRmwOp::Umax,
                    AtomicOp::Load | AtomicOp::Store | AtomicOp::CompareExchange | AtomicOp::FAdd => return None,
                };
                self.ins().atomic_rmw(to, PLAIN, update, address, value)
            }
            _ => return None,
        })
    }

    /// An instruction with no result. `None` means that it is not legal.
    pub fn effect(&mut self, op: Op, args: &[Value]) -> Option<()> {
        match (op, &self.values(args)[..]) {
            (Op::Store(access), &[address, value]) => _ = self.ins().store(flags(access), value, address, 0),
            (Op::Atomic(AtomicOp::Store, _), &[address, value]) => _ = self.ins().atomic_store(PLAIN, value, address),
            (Op::Copy { .. }, &[to, from, _]) => self.transfer(to, Source::Memory(from), args[2]),
            (Op::Fill(_), &[to, byte, _]) => self.transfer(to, Source::Byte(byte), args[2]),
            (Op::Fence, _) => _ = self.ins().fence(),
            (Op::Prefetch, _) => {}
            _ => return None,
        }
        Some(())
    }

    fn transfer(&mut self, to: clif::Value, source: Source, bytes: Value) {
        let Some(count) = self.source.as_const(bytes) else {
            let (zero, end) = (self.constant(types::I64, 0), self.value(bytes));
            let done = self.transfer_loop(to, source, types::I8X16, zero, end);
            self.transfer_loop(to, source, types::I8, done, end);
            return;
        };
        let mut done = 0;
        if count > UNROLLED_BYTES {
            let [zero, end] = [0, count].map(|bound| self.constant(types::I64, bound));
            self.transfer_loop(to, source, types::I8X16, zero, end);
            done = count - count % u64::from(types::I8X16.bytes());
        }
        for piece in PIECES {
            while count - done >= piece.bytes().into() {
                let offset = self.constant(types::I64, done);
                self.transfer_piece(to, source, piece, offset);
                done += u64::from(piece.bytes());
            }
        }
    }

    /// Moves the whole pieces from `start` on that end by `end`, and gives the offset after them.
    fn transfer_loop(
        &mut self,
        to: clif::Value,
        source: Source,
        piece: clif::Type,
        start: clif::Value,
        end: clif::Value,
    ) -> clif::Value {
        let ((header, params), (body, _), (exit, _)) =
            (self.new_block(&[types::I64]), self.new_block(&[]), self.new_block(&[]));
        self.ins().jump(header, &[start.into()]);
        self.enter(header, false);
        let (offset, step) = (params[0], self.constant(types::I64, piece.bytes().into()));
        let next = self.ins().iadd(offset, step);
        let fits = self.ins().icmp(IntCC::UnsignedLessThanOrEqual, next, end);
        self.ins().brif(fits, body, &[], exit, &[]);
        self.enter(body, false);
        self.transfer_piece(to, source, piece, offset);
        self.ins().jump(header, &[next.into()]);
        self.enter(exit, false);
        offset
    }

    fn transfer_piece(&mut self, to: clif::Value, source: Source, piece: clif::Type, offset: clif::Value) {
        let value = match source {
            Source::Memory(from) => {
                let address = self.ins().iadd(from, offset);
                self.ins().load(piece, PLAIN, address, 0)
            }
            Source::Byte(byte) if piece.is_vector() => self.ins().splat(piece, byte),
            Source::Byte(byte) => {
                let (wide, ones) = (self.resize(byte, piece, false), self.constant(piece, u64::MAX / 0xFF));
                self.ins().imul(wide, ones)
            }
        };
        let address = self.ins().iadd(to, offset);
        self.ins().store(PLAIN, value, address, 0);
    }
}
