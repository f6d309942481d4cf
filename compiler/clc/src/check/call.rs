//! Calls, and the choice among overloads.

use super::convert::Fit;
use super::{Checker, Entity};
use crate::ast::*;
use crate::session::{Failed, Result};
use crate::source::Pos;
use crate::symbol::Symbol;
use crate::types::{Scalar, Type};
use epicl_ir::Linkage;
use smallvec::SmallVec;

type Fits = SmallVec<[Fit; 8]>;

impl Checker<'_> {
    /// The library's overloads of `name` must have been loaded. The program's own functions compete with them.
    pub fn call(&mut self, name: Symbol, mut arguments: Vec<ExprId>, pos: Pos) -> Result<ExprId> {
        for argument in &mut arguments {
            *argument = self.rvalue(*argument)?;
        }
        let is_declared = self.names.get(name) == Some(Entity::Function);
        let own = self.functions.get(&name).filter(|_| is_declared).map_or(&[][..], Vec::as_slice);
        let library = self.builtins.get(&name).map_or(&[][..], Vec::as_slice);
        let callee = match (own, library) {
            ([], []) => return self.intrinsic(name, arguments, pos),
            (&[only], []) | ([], &[only]) => only,
            _ => match self.choose(own, library, &arguments) {
                Ok(best) => best,
                Err(problem) => return Err(self.unresolved(problem, name, &arguments, pos)),
            },
        };
        let function = &self.program.functions[callee];
        let (count, returns) = (function.parameters.len(), function.returns);
        let is_conversion =
            function.linkage == Linkage::Builtin && self.session.symbols.bytes(name).starts_with(b"convert_");
        self.require_count(name, count, &arguments, pos)?;
        if is_conversion && self.ty(arguments[0]).lanes() != returns.lanes() {
            return Err(self.unresolved("no overload matches the call", name, &arguments, pos));
        }
        for (index, argument) in arguments.iter_mut().enumerate() {
            *argument = self.coerce(*argument, self.program.functions[callee].parameters[index])?;
        }
        self.size_of(returns, pos)?;
        self.value(ExprKind::Call(callee, arguments.into()), returns, pos)
    }

    /// With `-cl-fast-relaxed-math`, the `native_` form of the built-ins for which that is within the relaxed bounds.
    pub fn relaxed_name(&mut self, name: Symbol, arguments: &[ExprId]) -> Symbol {
        let is_float = matches!(*arguments, [only] if self.ty(only).element() == Some(Scalar::Float));
        if !self.session.options.fast_relaxed_math || !is_float || self.names.get(name).is_some() {
            return name;
        }
        match self.session.symbols.bytes(name) {
            b"sin" => self.session.symbols.intern(b"native_sin"),
            b"cos" => self.session.symbols.intern(b"native_cos"),
            _ => name,
        }
    }

    pub(super) fn require_count(&mut self, name: Symbol, count: usize, arguments: &[ExprId], pos: Pos) -> Result<()> {
        if arguments.len() == count {
            return Ok(());
        }
        let plural = if count == 1 { "" } else { "s" };
        Err(self.name_error(pos, name, &format!("{{}} takes {count} argument{plural}, not {}", arguments.len())))
    }

    /// The overload that suits every argument at least as well as any other does. The program's own wins a tie.
    fn choose(
        &self,
        own: &[FunctionId],
        library: &[FunctionId],
        arguments: &[ExprId],
    ) -> std::result::Result<FunctionId, &'static str> {
        let mut viable: Vec<(FunctionId, Fits)> = Vec::new();
        for &id in own.iter().chain(library) {
            let parameters = &self.program.functions[id].parameters;
            if parameters.len() == arguments.len()
                && let Some(fits) =
                    arguments.iter().zip(parameters).map(|(&id, &ty)| self.fit(id, ty)).collect::<Option<Fits>>()
            {
                if fits.iter().all(|&fit| fit == Fit::Exact) {
                    return Ok(id);
                }
                viable.push((id, fits));
            }
        }
        // A conversion that deserves a warning is the last resort.
        let worst = |fits: &Fits| fits.iter().copied().fold(Fit::ConvertedWidening, Fit::max);
        let mildest = viable.iter().map(|(_, fits)| worst(fits)).min();
        viable.retain(|(_, fits)| Some(worst(fits)) == mildest);
        let covers = |a: &Fits, b: &Fits| a.iter().zip(b).all(|(a, b)| a <= b);
        let total = |fits: &Fits| fits.iter().map(|&fit| fit as usize).sum::<usize>();
        let (best, fits) = viable.iter().min_by_key(|(_, fits)| total(fits)).ok_or("no overload matches the call")?;
        let rivals = || viable.iter().filter(|(id, other)| id != best && (!covers(fits, other) || other == fits));
        if rivals().next().is_none() {
            return Ok(*best);
        }
        let mut of_program = rivals().map(|rival| rival.0).chain([*best]).filter(|id| own.contains(id));
        match (of_program.next(), of_program.next()) {
            (Some(only), None) => Ok(only),
            _ => Err("more than one overload matches the call"),
        }
    }

    fn unresolved(&mut self, problem: &str, name: Symbol, arguments: &[ExprId], pos: Pos) -> Failed {
        let types: Vec<Type> = arguments.iter().map(|&argument| self.ty(argument)).collect();
        let call = self.types().signature(&self.session.name(name), &types).replace(',', ", ");
        self.error(pos, format!("{problem} '{call}'"))
    }
}
