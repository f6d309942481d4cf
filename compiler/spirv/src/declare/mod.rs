//! What comes before a module's functions.

mod constants;
mod fold;
mod kernel;
mod types;

use crate::instruction::Instruction;
use crate::translator::{InstructionSet, Translator};
use crate::{INSTRUCTION_SETS, Result};
use spirv::Op;

impl Translator<'_> {
    pub fn declare(&mut self, instruction: Instruction) -> Result<()> {
        use Op::*;
        match instruction.op() {
            ExtInstImport => {
                let set = match instruction.skip(1).string()?.0.as_str() {
                    name if name == INSTRUCTION_SETS[0] => InstructionSet::OpenCl,
                    name if INSTRUCTION_SETS.contains(&name) || name.starts_with("NonSemantic.") => {
                        InstructionSet::Ignored
                    }
                    name => bail!("the instruction set {name} is not supported"),
                };
                self.instruction_sets.insert(instruction.first::<1>()?[0], set);
            }
            // These have been read already, or say nothing that changes a result.
            Capability | Extension | MemoryModel | EntryPoint | ExecutionMode | ExecutionModeId | Name | String => {}
            Decorate | DecorateId | DecorateString | DecorationGroup | GroupDecorate => {}
            MemberName | MemberDecorate | MemberDecorateString | GroupMemberDecorate => {}
            Source | SourceContinued | SourceExtension | ModuleProcessed | Line | NoLine | ExtInst => {}
            AliasDomainDeclINTEL | AliasScopeDeclINTEL | AliasScopeListDeclINTEL => {}
            Nop if instruction.opcode == 0 => {}
            _ if self.declare_type(instruction)? || self.declare_constant(instruction)? => {}
            _ => bail!("the instruction is not supported outside a function"),
        }
        Ok(())
    }
}
