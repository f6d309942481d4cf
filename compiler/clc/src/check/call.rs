//! Calls, and the choice among overloads.

use super::convert::Fit;
use super::{Checker, Entity};
use crate::ast::*;
use crate::session::{Failed, Result};
use crate::source::Pos;
use crate::symbol::Symbol;
use crate::types::{Qualified, Scalar, Type};
use epicl_ir::Linkage;
use smallvec::SmallVec;

type Fits = SmallVec<[Fit; 8]>;

/// Why no overload is the best.
#[derive(Clone, Copy)]
enum Unresolved {
    NoMatch,
    Ambiguous,
}

impl Checker<'_> {
    /// The library's overloads of `name` must have been loaded. The program's own functions compete with them.
    pub fn call(&mut self, name: Symbol, mut arguments: Vec<ExprId>, pos: Pos) -> Result<ExprId> {
        for argument in &mut arguments {
            *argument = self.rvalue(*argument)?;
        }
        let callee = match self.candidates(name) {
            ([], []) => return self.intrinsic(name, arguments, pos),
            (&[only], []) | ([], &[only]) => only,
            _ => self.resolve(name, &mut arguments, pos)?,
        };
        let function = &self.program.functions[callee];
        let (count, returns) = (function.parameters.len(), function.returns);
        let is_builtin = function.linkage == Linkage::Builtin;
        let is_conversion = is_builtin && self.session.symbols.bytes(name).starts_with(b"convert_");
        self.require_count(name, count, &arguments, pos)?;
        if is_conversion && self.ty(arguments[0]).lanes() != returns.ty.lanes() {
            return Err(self.unresolved(Unresolved::NoMatch, name, &arguments, pos));
        }
        for (index, argument) in arguments.iter_mut().enumerate() {
            *argument = self.coerce(*argument, self.program.functions[callee].parameters[index].ty)?;
        }
        if is_builtin && let Some(bits) = self.fold_bit_function(name, &arguments) {
            return Ok(self.constant(bits, returns.ty, pos));
        }
        self.size_of(returns.ty, pos)?;
        self.node(ExprKind::Call(callee, arguments.into()), returns, false, pos)
    }

    /// The program's own functions of this name, and the library's.
    fn candidates(&self, name: Symbol) -> (&[FunctionId], &[FunctionId]) {
        let own = self.functions.get(&name).filter(|_| self.names.get(name) == Some(Entity::Function));
        (own.map_or(&[], Vec::as_slice), self.builtins.get(&name).map_or(&[], Vec::as_slice))
    }

    /// Where the arguments as they are decide nothing, it converts them and tries again.
    fn resolve(&mut self, name: Symbol, arguments: &mut Vec<ExprId>, pos: Pos) -> Result<FunctionId> {
        let problem = match self.choose(name, arguments) {
            Ok(best) => return Ok(best),
            Err(problem) => problem,
        };
        let mut converted = arguments.iter().map(|&id| self.make_plain(id)).collect::<Result<Vec<_>>>()?;
        let mut chosen = self.choose(name, &converted);
        if self.is_coprthr() {
            // `min` and `max` were macros there, and the math functions were C's.
            let elements = || converted.iter().filter_map(|&id| self.ty(id).element());
            let of_vector = converted.iter().map(|&id| self.ty(id)).find(|ty| ty.is_vector()).and_then(Type::element);
            let common = of_vector.or(elements().max().map(Scalar::promoted));
            for scalar in common.into_iter().chain([Scalar::Double]) {
                if chosen.is_err() {
                    for id in &mut converted {
                        *id = if let Type::Scalar(_) = self.ty(*id) {
                            self.convert(*id, Type::Scalar(scalar))?
                        } else {
                            *id
                        };
                    }
                    chosen = self.choose(name, &converted);
                }
            }
        }
        let best = chosen.map_err(|_| self.unresolved(problem, name, arguments, pos))?;
        *arguments = converted;
        Ok(best)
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
    fn choose(&self, name: Symbol, arguments: &[ExprId]) -> std::result::Result<FunctionId, Unresolved> {
        let (own, library) = self.candidates(name);
        let mut viable: Vec<(FunctionId, Fits)> = Vec::new();
        for &id in own.iter().chain(library) {
            let parameters = &self.program.functions[id].parameters;
            if parameters.len() == arguments.len()
                && let Some(fits) = arguments
                    .iter()
                    .zip(parameters)
                    .map(|(&id, &ty)| self.argument_fit(id, ty))
                    .collect::<Option<Fits>>()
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
        let (best, fits) = viable.iter().min_by_key(|(_, fits)| total(fits)).ok_or(Unresolved::NoMatch)?;
        let rivals = || viable.iter().filter(|(id, other)| id != best && (!covers(fits, other) || other == fits));
        if rivals().next().is_none() {
            return Ok(*best);
        }
        let mut of_program = rivals().map(|rival| rival.0).chain([*best]).filter(|id| own.contains(id));
        match (of_program.next(), of_program.next()) {
            (Some(only), None) => Ok(only),
            _ => Err(Unresolved::Ambiguous),
        }
    }

    fn unresolved(&mut self, problem: Unresolved, name: Symbol, arguments: &[ExprId], pos: Pos) -> Failed {
        let count = match problem {
            Unresolved::NoMatch => "no",
            Unresolved::Ambiguous => "more than one",
        };
        let types: Vec<Qualified> = arguments.iter().map(|&argument| self.expr(argument).ty).collect();
        let call = self.types().signature(&self.session.name(name), &types).replace(',', ", ");
        self.error(pos, format!("{count} overload matches the call '{call}'"))
    }
}
