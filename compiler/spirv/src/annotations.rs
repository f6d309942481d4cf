//! Names, decorations, entry points and execution modes. Those that only permit an optimisation may be left out.

use crate::Result;
use crate::instruction::{Id, Instruction};
use epicl_ir::{Linkage, NoWrap};
use rustc_hash::FxHashMap;
use spirv::{Decoration, FPRoundingMode, FunctionParameterAttribute, LinkageType, Op};

#[derive(Clone, Copy, Debug, Default)]
pub struct Decorations {
    pub spec_id: Option<u32>,
    pub built_in: Option<u32>,
    pub alignment: Option<u32>,
    /// A constant that holds the alignment.
    pub alignment_id: Option<Id>,
    pub max_byte_offset: Option<u32>,
    /// A constant that holds that offset.
    pub max_byte_offset_id: Option<Id>,
    pub rounding: Option<FPRoundingMode>,
    pub no_wrap: NoWrap,
    pub saturated: bool,
    pub packed: bool,
    pub volatile: bool,
    pub by_value: bool,
}

impl Decorations {
    fn add_group(&mut self, group: Self) {
        self.spec_id = self.spec_id.or(group.spec_id);
        self.built_in = self.built_in.or(group.built_in);
        self.alignment = self.alignment.or(group.alignment);
        self.alignment_id = self.alignment_id.or(group.alignment_id);
        self.max_byte_offset = self.max_byte_offset.or(group.max_byte_offset);
        self.max_byte_offset_id = self.max_byte_offset_id.or(group.max_byte_offset_id);
        self.rounding = self.rounding.or(group.rounding);
        self.no_wrap.signed |= group.no_wrap.signed;
        self.no_wrap.unsigned |= group.no_wrap.unsigned;
        self.saturated |= group.saturated;
        self.packed |= group.packed;
        self.volatile |= group.volatile;
        self.by_value |= group.by_value;
    }
}

#[derive(Clone, Debug)]
pub struct EntryPoint {
    pub model: u32,
    pub function: Id,
    pub name: String,
}

#[derive(Clone, Debug, Default)]
pub struct Annotations {
    decorations: FxHashMap<Id, Decorations>,
    pub names: FxHashMap<Id, String>,
    pub strings: FxHashMap<Id, String>,
    pub linkages: FxHashMap<Id, (String, Linkage)>,
    pub entry_points: Vec<EntryPoint>,
    /// For each function: the modes, each followed by its operands.
    pub execution_modes: FxHashMap<Id, Vec<Vec<u32>>>,
}

impl Annotations {
    pub fn read<'b>(declarations: impl Iterator<Item = Instruction<'b>>) -> Result<Self> {
        let mut all = Self::default();
        for instruction in declarations {
            match instruction.op() {
                Op::Name | Op::String => {
                    let table = if instruction.op() == Op::Name { &mut all.names } else { &mut all.strings };
                    table.insert(instruction.first::<1>()?[0], instruction.skip(1).string()?.0);
                }
                Op::EntryPoint => {
                    let [model, function] = instruction.first()?;
                    all.entry_points.push(EntryPoint { model, function, name: instruction.skip(2).string()?.0 });
                }
                Op::ExecutionMode | Op::ExecutionModeId => {
                    let [function, _] = instruction.first()?;
                    all.execution_modes.entry(function).or_default().push(instruction.skip(1).operands.into());
                }
                Op::Decorate | Op::DecorateId => all.decorate(instruction)?,
                Op::GroupDecorate => {
                    let group = all.of(instruction.first::<1>()?[0]);
                    for &target in instruction.skip(1).operands {
                        all.decorations.entry(target).or_default().add_group(group);
                    }
                }
                _ => {}
            }
        }
        Ok(all)
    }

    pub fn of(&self, id: Id) -> Decorations {
        self.decorations.get(&id).copied().unwrap_or_default()
    }

    /// The name and the linkage of a function or a variable.
    pub fn symbol(&self, id: Id) -> (String, Linkage) {
        let internal = || (self.names.get(&id).cloned().unwrap_or_else(|| format!("%{id}")), Linkage::Internal);
        self.linkages.get(&id).cloned().unwrap_or_else(internal)
    }

    fn decorate(&mut self, instruction: Instruction) -> Result<()> {
        let [target, decoration] = instruction.first()?;
        let operand = || instruction.first().map(|[_, _, operand]| operand);
        let decorations = self.decorations.entry(target).or_default();
        match Decoration::from_u32(decoration) {
            Some(Decoration::SpecId) => decorations.spec_id = Some(operand()?),
            Some(Decoration::BuiltIn) => decorations.built_in = Some(operand()?),
            Some(Decoration::Alignment) => decorations.alignment = Some(operand()?),
            Some(Decoration::AlignmentId) => decorations.alignment_id = Some(operand()?),
            Some(Decoration::MaxByteOffset) => decorations.max_byte_offset = Some(operand()?),
            Some(Decoration::MaxByteOffsetId) => decorations.max_byte_offset_id = Some(operand()?),
            Some(Decoration::FPRoundingMode) => decorations.rounding = Some(rounding_mode(operand()?)?),
            Some(Decoration::NoSignedWrap) => decorations.no_wrap.signed = true,
            Some(Decoration::NoUnsignedWrap) => decorations.no_wrap.unsigned = true,
            Some(Decoration::SaturatedConversion) => decorations.saturated = true,
            Some(Decoration::CPacked) => decorations.packed = true,
            Some(Decoration::Volatile) => decorations.volatile = true,
            Some(Decoration::FuncParamAttr) => {
                decorations.by_value |= operand()? == FunctionParameterAttribute::ByVal as u32;
            }
            Some(Decoration::LinkageAttributes) => {
                let (name, rest) = instruction.skip(2).string()?;
                let linkage = match LinkageType::from_u32(rest.first::<1>()?[0]) {
                    Some(LinkageType::Export) => Linkage::Export,
                    Some(LinkageType::Import) => Linkage::Import,
                    Some(LinkageType::LinkOnceODR) => Linkage::Weak,
                    None => bail!("'{name}' has an unknown linkage type"),
                };
                self.linkages.insert(target, (name, linkage));
            }
            _ => {}
        }
        Ok(())
    }
}

pub fn rounding_mode(word: u32) -> Result<FPRoundingMode> {
    let Some(mode) = FPRoundingMode::from_u32(word) else { bail!("{word} is no rounding mode") };
    Ok(mode)
}
