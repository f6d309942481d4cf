//! What the members of a work-group or a sub-group do together.

use super::built_in::Argument;
use super::memory::Place;
use super::{Body, Computation, Operand, Parts};
use crate::Result;
use crate::instruction::{Id, Instruction, name_or_number};
use crate::types::{Scalar, Ty};
use epicl_ir::{AddressSpace, BinaryOp, Op as IrOp, Predicate, Query, Type, Value};
use smallvec::smallvec;
use spirv::{GroupOperation, Op, Scope};

/// How a reduction or a scan combines values: the end of the built-in's name, and whether it takes them as signed.
fn combination(op: Op) -> Option<(&'static str, bool)> {
    use Op::*;
    Some(match op {
        GroupIAdd | GroupFAdd | GroupNonUniformIAdd | GroupNonUniformFAdd => ("add", false),
        GroupIMulKHR | GroupFMulKHR | GroupNonUniformIMul | GroupNonUniformFMul => ("mul", false),
        GroupUMin | GroupFMin | GroupNonUniformUMin | GroupNonUniformFMin => ("min", false),
        GroupUMax | GroupFMax | GroupNonUniformUMax | GroupNonUniformFMax => ("max", false),
        GroupSMin | GroupNonUniformSMin => ("min", true),
        GroupSMax | GroupNonUniformSMax => ("max", true),
        GroupBitwiseAndKHR | GroupNonUniformBitwiseAnd => ("and", false),
        GroupBitwiseOrKHR | GroupNonUniformBitwiseOr => ("or", false),
        GroupBitwiseXorKHR | GroupNonUniformBitwiseXor => ("xor", false),
        GroupLogicalAndKHR | GroupNonUniformLogicalAnd => ("logical_and", true),
        GroupLogicalOrKHR | GroupNonUniformLogicalOr => ("logical_or", true),
        GroupLogicalXorKHR | GroupNonUniformLogicalXor => ("logical_xor", true),
        _ => return None,
    })
}

impl<'b> Body<'_, 'b> {
    /// Otherwise the scope is the sub-group.
    pub(super) fn is_work_group(&self, scope: Id) -> Result<bool> {
        let number = self.module.integer(scope)? as u32;
        match Scope::from_u32(number) {
            Some(Scope::Workgroup) => Ok(true),
            Some(Scope::Subgroup) => Ok(false),
            other => bail!("the execution scope {} is not supported", name_or_number(other, number)),
        }
    }

    pub(super) fn group(&mut self, computation: Computation<'b>) -> Result<Option<Parts>> {
        let Computation { op, ty, operands, .. } = computation;
        if let Some(combination) = combination(op) {
            return self.reduce(op, combination, operands).map(Some);
        }
        let is_work_group = |body: &Self| body.is_work_group(operands.first::<1>()?[0]);
        Ok(Some(match op {
            Op::GroupAsyncCopy => self.async_copy(ty, operands)?,
            // One clock serves every scope.
            Op::ReadClockKHR => match ty.as_numbers()? {
                (Scalar::Int(8), 1) => self.library("clock_read_device", &[], ty),
                (Scalar::INT, 2) => self.library("clock_read_hilo_device", &[], ty),
                _ => bail!("it gives 64 bits, or two halves"),
            },
            Op::GroupAll | Op::GroupAny => {
                let group = if is_work_group(self)? { "work_group" } else { "sub_group" };
                let name = format!("{group}_{}", if op == Op::GroupAll { "all" } else { "any" });
                let predicate = self.predicate(operands.skip(1))?;
                smallvec![self.library_test(&name, &[predicate])]
            }
            Op::GroupBroadcast if is_work_group(self)? => self.work_group_broadcast(operands.skip(1))?,
            Op::SubgroupShuffleINTEL => self.shuffle(None, operands)?,
            Op::SubgroupShuffleXorINTEL => self.shuffle(Some(BinaryOp::Xor), operands)?,
            Op::SubgroupShuffleDownINTEL | Op::SubgroupShuffleUpINTEL => self.shuffle_two(op, operands)?,
            Op::SubgroupBlockReadINTEL => {
                let (scalar, count) = ty.as_numbers()?;
                let places = self.block_places(operands.first::<1>()?[0], scalar, count)?;
                places.into_iter().map(|place| self.code.load(scalar.ir(), place.address, place.access)).collect()
            }
            _ => match self.sub_group(Computation { operands: operands.skip(1), ..computation })? {
                Some(_) if is_work_group(self)? => bail!("its scope must be the sub-group"),
                parts => return Ok(parts),
            },
        }))
    }

    /// The operands begin after the scope.
    fn sub_group(&mut self, Computation { op, operands, .. }: Computation<'b>) -> Result<Option<Parts>> {
        let value = match op {
            Op::GroupBroadcast | Op::GroupNonUniformBroadcast | Op::GroupNonUniformShuffle => {
                return self.shuffle(None, operands).map(Some);
            }
            Op::GroupNonUniformShuffleXor => return self.shuffle(Some(BinaryOp::Xor), operands).map(Some),
            Op::GroupNonUniformShuffleUp => return self.shuffle(Some(BinaryOp::Sub), operands).map(Some),
            Op::GroupNonUniformShuffleDown => return self.shuffle(Some(BinaryOp::Add), operands).map(Some),
            Op::GroupNonUniformRotateKHR => return self.rotate(operands).map(Some),
            Op::GroupNonUniformBroadcastFirst => {
                let [value] = self.operands(operands)?;
                let own = self.own_lane();
                let first = self.library_scalar(
                    "sub_group_broadcast_first",
                    &[Argument::unsigned(Scalar::INT, own)],
                    Scalar::INT,
                );
                return self.take_from_lane(&value, first).map(Some);
            }
            Op::GroupNonUniformBallot => {
                let predicate = self.predicate(operands)?;
                return Ok(Some(self.library("sub_group_ballot", &[predicate], Ty::numbers(Scalar::INT, 4))));
            }
            Op::GroupNonUniformElect => self.library_test("sub_group_elect", &[]),
            Op::GroupNonUniformAll | Op::GroupNonUniformAny => {
                let name = if op == Op::GroupNonUniformAll {
                    "sub_group_non_uniform_all"
                } else {
                    "sub_group_non_uniform_any"
                };
                let predicate = self.predicate(operands)?;
                self.library_test(name, &[predicate])
            }
            Op::GroupNonUniformAllEqual => {
                let [value] = self.operands(operands)?;
                let scalar = value.ty.scalar()?;
                let mut all = self.code.constant(Type::Bool, 1);
                for part in value.parts {
                    let (wide, part) = self.promote(scalar, false, part);
                    let equal = self.library_test("sub_group_non_uniform_all_equal", &[Argument::unsigned(wide, part)]);
                    all = self.code.binary(BinaryOp::And, all, equal);
                }
                all
            }
            Op::GroupNonUniformInverseBallot => {
                let ballot = self.ballot(operands)?;
                self.library_test("sub_group_inverse_ballot", &[ballot])
            }
            Op::GroupNonUniformBallotBitExtract => {
                let arguments = [self.ballot(operands)?, Argument::unsigned(Scalar::INT, self.lane(operands.skip(1))?)];
                self.library_test("sub_group_ballot_bit_extract", &arguments)
            }
            Op::GroupNonUniformBallotBitCount => {
                let name = match GroupOperation::from_u32(operands.first::<1>()?[0]) {
                    Some(GroupOperation::Reduce) => "sub_group_ballot_bit_count",
                    Some(GroupOperation::InclusiveScan) => "sub_group_ballot_inclusive_scan",
                    Some(GroupOperation::ExclusiveScan) => "sub_group_ballot_exclusive_scan",
                    _ => bail!("the group operation is not supported"),
                };
                let ballot = self.ballot(operands.skip(1))?;
                self.library_scalar(name, &[ballot], Scalar::INT)
            }
            Op::GroupNonUniformBallotFindLSB | Op::GroupNonUniformBallotFindMSB => {
                let end = if op == Op::GroupNonUniformBallotFindLSB { "lsb" } else { "msb" };
                let ballot = self.ballot(operands)?;
                self.library_scalar(&format!("sub_group_ballot_find_{end}"), &[ballot], Scalar::INT)
            }
            _ => return Ok(None),
        };
        Ok(Some(smallvec![value]))
    }

    fn predicate(&mut self, operands: Instruction) -> Result<Argument> {
        let condition = self.operand_of_type(operands.first::<1>()?[0], Ty::numbers(Scalar::Bool, 1))?.parts[0];
        Ok(Argument::scalar(Scalar::INT, true, self.code.resize(condition, false, Type::I32)))
    }

    fn ballot(&mut self, operands: Instruction) -> Result<Argument> {
        Argument::numbers(&self.operand_of_type(operands.first::<1>()?[0], Ty::numbers(Scalar::INT, 4))?, false)
    }

    fn lane(&mut self, operands: Instruction) -> Result<Value> {
        let lane = self.operands::<1>(operands)?[0].integer()?;
        Ok(self.code.resize(lane, false, Type::I32))
    }

    fn own_lane(&mut self) -> Value {
        self.library_scalar("get_sub_group_local_id", &[], Scalar::INT)
    }

    /// Calls a built-in that answers with an `int`.
    fn library_test(&mut self, name: &str, arguments: &[Argument]) -> Value {
        let answer = self.library_scalar(name, arguments, Scalar::INT);
        self.compare_with_zero(Predicate::Ne, answer)
    }

    /// To a type of 32 bits or more, which every collective takes.
    fn promote(&mut self, scalar: Scalar, signed: bool, value: Value) -> (Scalar, Value) {
        match scalar {
            Scalar::Half => (Scalar::Float, self.widen(scalar, value)),
            Scalar::Bool => (Scalar::INT, self.code.resize(value, false, Type::I32)),
            Scalar::Int(..4) => (Scalar::INT, self.code.resize(value, signed, Type::I32)),
            _ => (scalar, value),
        }
    }

    fn demote(&mut self, scalar: Scalar, value: Value) -> Value {
        match scalar {
            Scalar::Bool => self.compare_with_zero(Predicate::Ne, value),
            Scalar::Int(_) => self.code.resize(value, false, scalar.ir()),
            _ => self.narrow(scalar, value),
        }
    }

    fn reduce(&mut self, op: Op, (combine, signed): (&str, bool), operands: Instruction) -> Result<Parts> {
        let [scope, operation, value] = operands.first()?;
        let value = self.operand(value)?;
        let scalar = value.ty.scalar()?;
        let is_bitwise = matches!(combine, "and" | "or" | "xor");
        if (scalar == Scalar::Bool) != combine.starts_with("logical") || (is_bitwise && scalar.is_float()) {
            bail!("it does not take this type");
        }
        let is_core = (Op::GroupIAdd as u32..=Op::GroupSMax as u32).contains(&(op as u32));
        let group = match self.is_work_group(scope)? {
            true => "work_group",
            false if is_core => "sub_group",
            false => "sub_group_non_uniform",
        };
        let (start, cluster) = match GroupOperation::from_u32(operation) {
            Some(GroupOperation::Reduce) => (format!("{group}_reduce"), None),
            Some(GroupOperation::InclusiveScan) => (format!("{group}_scan_inclusive"), None),
            Some(GroupOperation::ExclusiveScan) => (format!("{group}_scan_exclusive"), None),
            Some(GroupOperation::ClusteredReduce) if group == "sub_group_non_uniform" => {
                let size = self.lane(operands.skip(3))?;
                ("sub_group_clustered_reduce".into(), Some(Argument::unsigned(Scalar::INT, size)))
            }
            _ => bail!("the group operation is not supported"),
        };
        Ok(self.map(&value, |body, part| {
            let (wide, part) = body.promote(scalar, signed, part);
            let arguments: Vec<_> = [Argument::scalar(wide, signed, part)].into_iter().chain(cluster.clone()).collect();
            let mut result = body.library_scalar(&format!("{start}_{combine}"), &arguments, wide);
            // An exclusive scan begins with the extreme of the wide type, which must become the narrow one's.
            if let (Scalar::Int(bytes @ ..4), true) = (scalar, signed) {
                let greatest = (1 << (8 * bytes - 1)) - 1;
                result = body.with_constant(BinaryOp::SMin, result, greatest);
                result = body.with_constant(BinaryOp::SMax, result, !greatest);
            }
            body.demote(scalar, result)
        }))
    }

    fn work_group_broadcast(&mut self, operands: Instruction) -> Result<Parts> {
        let [value, id] = self.operands(operands)?;
        let (scalar, size) = (value.ty.scalar()?, self.size_scalar());
        if !matches!(id.ty.as_numbers()?, (Scalar::Int(_), 1..=3)) {
            bail!("a local id has one to three integers");
        }
        let id = self.map(&id, |body, part| body.code.resize(part, false, size.ir()));
        Ok(self.map(&value, |body, part| {
            let (wide, part) = body.promote(scalar, false, part);
            let mut arguments = vec![Argument::unsigned(wide, part)];
            arguments.extend(id.iter().map(|&part| Argument::unsigned(size, part)));
            let result = body.library_scalar("work_group_broadcast", &arguments, wide);
            body.demote(scalar, result)
        }))
    }

    /// The operands are a value and a lane, or what `relation` makes one of with the work-item's own.
    fn shuffle(&mut self, relation: Option<BinaryOp>, operands: Instruction) -> Result<Parts> {
        let ([value], mut lane) = (self.operands(operands)?, self.lane(operands.skip(1))?);
        if let Some(relation) = relation {
            let own = self.own_lane();
            lane = self.code.binary(relation, own, lane);
        }
        self.take_from_lane(&value, lane)
    }

    /// Within clusters, if a third operand gives their size.
    fn rotate(&mut self, operands: Instruction) -> Result<Parts> {
        let ([value], distance, own) = (self.operands(operands)?, self.lane(operands.skip(1))?, self.own_lane());
        let size = match operands.operands.len() {
            ..3 => self.code.query(Query::MaxSubGroupSize, 0),
            _ => self.lane(operands.skip(2))?,
        };
        let (moved, within) =
            (self.code.binary(BinaryOp::Add, own, distance), self.with_constant(BinaryOp::Sub, size, 1));
        let lane = self.select_bits(Scalar::INT, [own, moved, within]);
        self.take_from_lane(&value, lane)
    }

    fn take_from_lane(&mut self, value: &Operand, lane: Value) -> Result<Parts> {
        let scalar = value.ty.scalar()?;
        Ok(self.map(value, |body, part| {
            if scalar != Scalar::Bool {
                return body.code.value(IrOp::SubGroupShuffle, &[part, lane], scalar.ir());
            }
            let (_, part) = body.promote(scalar, false, part);
            let taken = body.code.value(IrOp::SubGroupShuffle, &[part, lane], Type::I32);
            body.demote(scalar, taken)
        }))
    }

    /// Two values of every work-item are one row, the first value's before the second's.
    fn shuffle_two(&mut self, op: Op, operands: Instruction) -> Result<Parts> {
        let ([first, second], distance) = (self.operands(operands)?, self.lane(operands.skip(2))?);
        let (own, size) = (self.own_lane(), self.code.query(Query::MaxSubGroupSize, 0));
        let position = if op == Op::SubgroupShuffleDownINTEL {
            self.code.binary(BinaryOp::Add, own, distance)
        } else {
            let start = self.code.binary(BinaryOp::Add, own, size);
            self.code.binary(BinaryOp::Sub, start, distance)
        };
        let lane = self.code.binary(BinaryOp::URem, position, size);
        let is_first = self.code.compare(Predicate::ULt, position, size);
        let pairs = self.take_from_lane(&first, lane)?.into_iter().zip(self.take_from_lane(&second, lane)?);
        Ok(pairs.map(|(first, second)| self.code.select(is_first, first, second)).collect())
    }

    /// Where a work-item's components lie in a block: a sub-group's size apart.
    fn block_places(&mut self, pointer: Id, scalar: Scalar, count: usize) -> Result<Vec<Place>> {
        let start = self.place(pointer, Ty::numbers(scalar, 1))?;
        let numbers = [self.own_lane(), self.code.query(Query::MaxSubGroupSize, 0)];
        let [lane, size] = numbers.map(|number| self.code.resize(number, false, self.size_scalar().ir()));
        let own = self.index(start.address, lane, scalar.bytes().into());
        let place = |index| Place { address: self.index(own, size, index * u64::from(scalar.bytes())), ..start };
        Ok((0..count as u64).map(place).collect())
    }

    pub(super) fn block_write(&mut self, instruction: Instruction) -> Result<()> {
        let [pointer, value] = instruction.first()?;
        let value = self.operand(value)?;
        let (scalar, count) = value.ty.as_numbers()?;
        for (place, part) in self.block_places(pointer, scalar, count)?.into_iter().zip(value.parts) {
            self.code.store(place.address, part, place.access);
        }
        Ok(())
    }

    fn async_copy(&mut self, ty: Ty, operands: Instruction) -> Result<Parts> {
        let [to, from, count, stride, event] = self.operands(operands.skip(1))?;
        let (scalar, components) = self.module.pointee(to.ty)?.as_numbers()?;
        let element = Scalar::Int(scalar.bytes()).vector_name(components, false);
        let spaces = [to.ty.as_pointer()?.0, from.ty.as_pointer()?.0];
        if !self.is_work_group(operands.first::<1>()?[0])?
            || !spaces.contains(&AddressSpace::Local)
            || !spaces.contains(&AddressSpace::Global)
        {
            bail!("only a work-group can copy, and only between global and local memory");
        }
        let mut arguments = vec![
            Argument::pointer(spaces[0], &element, to.parts[0]),
            Argument::pointer(spaces[1], &element, from.parts[0]),
            Argument::unsigned(self.size_scalar(), self.as_size(&count, false)?),
        ];
        let is_dense = self.code.function.as_const(stride.integer()?) == Some(1);
        if !is_dense {
            arguments.push(Argument::unsigned(self.size_scalar(), self.as_size(&stride, false)?));
        }
        arguments.push(Argument("event_t".into(), event.parts));
        Ok(self.library(
            if is_dense { "async_work_group_copy" } else { "async_work_group_strided_copy" },
            &arguments,
            ty,
        ))
    }

    pub(super) fn wait_events(&mut self, instruction: Instruction) -> Result<()> {
        let (count, [events]) = (self.lane(instruction.skip(1))?, self.operands(instruction.skip(2))?);
        let events = Argument::pointer(AddressSpace::Generic, "event_t", events.single()?);
        self.library("wait_group_events", &[Argument::scalar(Scalar::INT, true, count), events], Ty::VOID);
        Ok(())
    }
}
