//! Collects the values of an initializer. Past the first few, constants are kept as bytes and not as expressions, so
//! that a table costs little more than its size.

use super::Checker;
use crate::ast::*;
use crate::limits;
use crate::session::Result;
use crate::source::Pos;
use crate::types::Type;

/// The values that stay expressions in any case, which the optimiser sees through best.
const UNPACKED_VALUES: usize = 64;
/// The longest gap that a run of bytes bridges with zeros: the padding before the strictest type.
const LONGEST_GAP: u64 = 128;

/// How many expressions there were before a value was read.
#[derive(Clone, Copy)]
pub struct Mark(usize);

#[derive(Default)]
pub struct InitialValues {
    values: Initializer,
    /// The constants that follow `values`, with their offset and the place of the first.
    run: Option<(u64, Vec<u8>, Pos)>,
    /// Nothing has a value from here on.
    end: u64,
}

impl Checker<'_> {
    pub fn mark(&self) -> Mark {
        Mark(self.program.exprs.len())
    }
}

impl InitialValues {
    /// The expressions since `mark` are those of `value`, and nothing else may refer to them.
    pub fn push(&mut self, check: &mut Checker, offset: u64, value: ExprId, mark: Mark) -> Result<()> {
        let (pos, end) = (check.pos(value), offset + check.types().size(check.ty(value)));
        let earlier_end = self.end;
        self.end = self.end.max(end);
        let may_pack = self.values.len() >= UNPACKED_VALUES && end <= limits::OBJECT_BYTES;
        let Some(bytes) = may_pack.then(|| check.program.constant_bytes(value)).flatten() else {
            self.end_run(check)?;
            self.values.push((offset, value));
            return Ok(());
        };
        check.program.exprs.truncate(mark.0);
        // Zeros must not cover what a designator has set already.
        let continues = |run_end| {
            run_end == offset || (run_end >= earlier_end && (run_end..=run_end + LONGEST_GAP).contains(&offset))
        };
        if !self.run.as_ref().is_some_and(|(start, run, _)| continues(start + run.len() as u64)) {
            self.end_run(check)?;
        }
        let (start, run, _) = self.run.get_or_insert((offset, Vec::new(), pos));
        run.resize((offset - *start) as usize, 0);
        run.extend(bytes);
        run.resize((end - *start) as usize, 0);
        Ok(())
    }

    fn end_run(&mut self, check: &mut Checker) -> Result<()> {
        if let Some((offset, bytes, pos)) = self.run.take() {
            let ty = check.program.types.array_of(Type::CHAR, Some(bytes.len() as u64));
            self.values.push((offset, check.value(ExprKind::Bytes(bytes.into()), ty, pos)?));
        }
        Ok(())
    }

    pub fn finish(mut self, check: &mut Checker) -> Result<Initializer> {
        self.end_run(check).map(|()| self.values)
    }
}
