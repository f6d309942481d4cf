//! The declarations of constants and of program-scope variables.

use crate::constants::{Constant, Content, MAX_INITIALISED_BYTES, Variable, unsupported_built_in};
use crate::instruction::{Id, Instruction, literal};
use crate::translator::Translator;
use crate::types::Ty;
use crate::{Fault, Result};
use epicl_abi::AddressSpace;
use epicl_abi::image::sampler;
use epicl_ir::{Global, GlobalId, Linkage, Relocation};
use spirv::{BuiltIn, Op};

impl Translator<'_> {
    pub fn constant(&self, id: Id) -> Result<&Constant> {
        self.constants.get(&id).ok_or_else(|| Fault(format!("%{id} is not a constant")))
    }

    pub fn integer(&self, id: Id) -> Result<u64> {
        self.constant(id)?.bits()
    }

    pub fn constant_member(&self, composite: &Constant, index: u64) -> Result<Constant> {
        let (ty, _) = self.member(composite.ty, index)?;
        Ok(match &composite.content {
            Content::Members(members) => members[index as usize].clone(),
            _ => Constant::null(ty),
        })
    }

    pub fn composite(&self, ty: Ty, members: Vec<Constant>) -> Result<Constant> {
        for (index, member) in (0..).zip(&members) {
            if !self.member(ty, index)?.0.is_like(member.ty) {
                bail!("member {index} of a constant has the wrong type");
            }
        }
        if self.member_count(ty) != members.len() as u64 {
            bail!("a constant has too few members");
        }
        let content = if members.is_empty() { Content::Bits(0) } else { Content::Members(members.into()) };
        Ok(Constant { ty, content })
    }

    /// Gives false for an instruction that declares neither a constant nor a variable.
    pub fn declare_constant(&mut self, instruction: Instruction) -> Result<bool> {
        let op = instruction.op();
        let ty = || self.ty(instruction.first::<2>()?[0]);
        let operands = instruction.skip(2);
        let constant = match op {
            Op::ConstantTrue | Op::SpecConstantTrue | Op::ConstantFalse | Op::SpecConstantFalse => {
                let default = matches!(op, Op::ConstantTrue | Op::SpecConstantTrue);
                Constant::from_bits(ty()?, self.specialisation(instruction)?.map_or(default, |bits| bits != 0).into())?
            }
            Op::Constant | Op::SpecConstant => {
                Constant::from_bits(ty()?, self.specialisation(instruction)?.unwrap_or(literal(operands.operands)))?
            }
            Op::ConstantComposite | Op::SpecConstantComposite => {
                let members = operands.operands.iter().map(|&id| self.constant(id).cloned());
                self.composite(ty()?, members.collect::<Result<_>>()?)?
            }
            Op::ConstantNull | Op::Undef => Constant::null(ty()?),
            Op::ConstantSampler => Constant::from_bits(ty()?, sampler_bits(operands.first()?)?.into())?,
            Op::SpecConstantOp => {
                let inner = Instruction { opcode: operands.first::<1>()?[0], ..operands.skip(1) };
                self.fold(ty()?, inner)?
            }
            Op::Variable => self.declare_variable(instruction)?,
            _ => return Ok(false),
        };
        let [_, id] = instruction.first()?;
        if self.constants.insert(id, constant).is_some() {
            bail!("%{id} is defined twice");
        }
        Ok(true)
    }

    fn specialisation(&self, instruction: Instruction) -> Result<Option<u64>> {
        let [_, id] = instruction.first()?;
        Ok(self.binary.annotations.of(id).spec_id.and_then(|id| self.specialisations.get(&id).copied()))
    }

    /// Of the variable or the parameter `id`, which leads to a `ty`.
    pub fn alignment(&self, id: Id, ty: Ty) -> Result<u32> {
        let decorations = self.binary.annotations.of(id);
        let asked = match decorations.alignment_id {
            Some(constant) => self.integer(constant)?,
            None => decorations.alignment.unwrap_or(1).into(),
        };
        if !asked.is_power_of_two() || asked > 1 << 16 {
            bail!("the alignment {asked} is not a power of two up to 65536");
        }
        Ok(ty.align.max(asked as u32))
    }

    fn declare_variable(&mut self, instruction: Instruction) -> Result<Constant> {
        let [pointer, id, _] = instruction.first()?;
        let pointer = self.ty(pointer)?;
        if let Some(number) = self.binary.annotations.of(id).built_in {
            let Some(built_in) = BuiltIn::from_u32(number) else { bail!("{}", unsupported_built_in(number)) };
            // DPC++ declares these in the global space.
            let ty = pointer.in_space(AddressSpace::Private)?;
            return Ok(Constant { ty, content: Content::Address(Variable::BuiltIn(built_in), 0) });
        }
        let (space, ty) = (pointer.as_pointer()?.0, self.pointee(pointer)?);
        let (name, linkage) = self.binary.annotations.symbol(id);
        if matches!(space, AddressSpace::Private | AddressSpace::Generic) {
            bail!("the program-scope variable '{name}' is not in the global, constant or local space");
        }
        let mut global = empty_global(name, linkage, space, ty);
        global.align = self.alignment(id, ty)?;
        if let Some(&initial) = instruction.operands.get(3).filter(|_| space != AddressSpace::Local) {
            let initial = self.constant(initial)?;
            if !initial.ty.is_like(ty) {
                bail!("the initial value of '{}' has the wrong type", global.name);
            }
            self.write(&mut global, 0, initial)?;
        }
        Ok(Constant { ty: pointer, content: Content::Address(Variable::Global(self.module.globals.push(global)), 0) })
    }

    /// The constant aggregate `id`, as a variable to copy it from and the addresses to store in the copy. With those in
    /// it, the variable would move the program's own, whose places may not depend on which kernels are translated.
    pub fn constant_in_memory(&mut self, id: Id) -> Result<(GlobalId, Vec<Relocation>)> {
        if let Some(known) = self.constants_in_memory.get(&id) {
            self.spend_initialised_bytes(size_of_val(&*known.1) as u64)?;
            return Ok(known.clone());
        }
        let constant = self.constant(id)?.clone();
        let mut global = empty_global(format!("%{id}"), Linkage::Internal, AddressSpace::Constant, constant.ty);
        self.write(&mut global, 0, &constant)?;
        let addresses = std::mem::take(&mut global.relocations);
        let placed = (self.module.globals.push(global), addresses);
        self.constants_in_memory.insert(id, placed.clone());
        Ok(placed)
    }

    /// Counts against [`MAX_INITIALISED_BYTES`].
    pub fn spend_initialised_bytes(&self, bytes: u64) -> Result<()> {
        let total = self.initialised_bytes.get().saturating_add(bytes);
        if total > MAX_INITIALISED_BYTES {
            bail!("the constants of a module can have at most {} MB", MAX_INITIALISED_BYTES >> 20);
        }
        self.initialised_bytes.set(total);
        Ok(())
    }

    fn write(&self, global: &mut Global, offset: u64, constant: &Constant) -> Result<()> {
        match &constant.content {
            Content::Bits(0) => self.spend_initialised_bytes(1)?,
            Content::Bits(bits) => {
                let end = offset + constant.ty.size;
                self.spend_initialised_bytes(end - global.bytes.len() as u64)?;
                global.bytes.resize(offset as usize, 0);
                global.bytes.extend(&bits.to_le_bytes()[..constant.ty.size as usize]);
            }
            &Content::Address(Variable::Global(target), addend) => {
                self.spend_initialised_bytes(size_of::<Relocation>() as u64)?;
                global.relocations.push(Relocation { offset, target, addend: addend as i64 });
            }
            Content::Address(Variable::BuiltIn(built_in), _) => bail!("a constant holds the address of {built_in:?}"),
            Content::Members(members) => {
                self.spend_initialised_bytes(1)?;
                for (index, member) in (0..).zip(members.iter()) {
                    self.write(global, offset + self.member(constant.ty, index)?.1, member)?;
                }
            }
        }
        Ok(())
    }
}

fn empty_global(name: String, linkage: Linkage, space: AddressSpace, ty: Ty) -> Global {
    Global { name, linkage, space, size: ty.size, align: ty.align, bytes: Vec::new(), relocations: Vec::new() }
}

fn sampler_bits([addressing, normalised, filter]: [u32; 3]) -> Result<u32> {
    use sampler::*;
    let pick = |flags: &[u32], index: u32| flags.get(index as usize).copied().ok_or(Fault("no such sampler".into()));
    let modes = [ADDRESS_NONE, ADDRESS_CLAMP_TO_EDGE, ADDRESS_CLAMP, ADDRESS_REPEAT, ADDRESS_MIRRORED_REPEAT];
    Ok(pick(&modes, addressing)?
        | pick(&[0, NORMALIZED_COORDS_TRUE], normalised)?
        | pick(&[FILTER_NEAREST, FILTER_LINEAR], filter)?)
}
