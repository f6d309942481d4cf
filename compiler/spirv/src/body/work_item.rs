//! Built-in variables. Each becomes a private variable that the prologue fills, and that the optimiser takes apart.

use super::{Body, Operand};
use crate::Result;
use crate::constants::unsupported_built_in;
use crate::types::{Scalar, Ty};
use epicl_ir::{Query, Value};
use spirv::BuiltIn;

enum Source {
    PerDimension(Query),
    /// A function without arguments, and its result.
    Library(&'static str, Scalar, usize),
}

impl Body<'_, '_> {
    fn source(&self, built_in: BuiltIn) -> Result<Source> {
        let int = |name| Source::Library(name, Scalar::INT, 1);
        let mask = |name| Source::Library(name, Scalar::INT, 4);
        Ok(match built_in {
            BuiltIn::GlobalInvocationId => Source::PerDimension(Query::GlobalId),
            BuiltIn::LocalInvocationId => Source::PerDimension(Query::LocalId),
            BuiltIn::WorkgroupId => Source::PerDimension(Query::GroupId),
            BuiltIn::GlobalSize => Source::PerDimension(Query::GlobalSize),
            BuiltIn::WorkgroupSize => Source::PerDimension(Query::LocalSize),
            BuiltIn::EnqueuedWorkgroupSize => Source::PerDimension(Query::EnqueuedLocalSize),
            BuiltIn::NumWorkgroups => Source::PerDimension(Query::NumGroups),
            BuiltIn::GlobalOffset => Source::PerDimension(Query::GlobalOffset),
            BuiltIn::GlobalLinearId => Source::Library("get_global_linear_id", self.size_scalar(), 1),
            BuiltIn::LocalInvocationIndex => Source::Library("get_local_linear_id", self.size_scalar(), 1),
            BuiltIn::WorkDim => int("get_work_dim"),
            BuiltIn::SubgroupSize => int("get_sub_group_size"),
            BuiltIn::SubgroupMaxSize => int("get_max_sub_group_size"),
            BuiltIn::NumSubgroups => int("get_num_sub_groups"),
            BuiltIn::NumEnqueuedSubgroups => int("get_enqueued_num_sub_groups"),
            BuiltIn::SubgroupId => int("get_sub_group_id"),
            BuiltIn::SubgroupLocalInvocationId => int("get_sub_group_local_id"),
            BuiltIn::SubgroupEqMask => mask("get_sub_group_eq_mask"),
            BuiltIn::SubgroupGeMask => mask("get_sub_group_ge_mask"),
            BuiltIn::SubgroupGtMask => mask("get_sub_group_gt_mask"),
            BuiltIn::SubgroupLeMask => mask("get_sub_group_le_mask"),
            BuiltIn::SubgroupLtMask => mask("get_sub_group_lt_mask"),
            _ => bail!("{}", unsupported_built_in(built_in as u32)),
        })
    }

    /// Its address. The code must be at the prologue.
    pub(super) fn built_in_variable(&mut self, built_in: BuiltIn) -> Result<Value> {
        if let Some(&address) = self.built_in_variables.get(&built_in) {
            return Ok(address);
        }
        let value = match self.source(built_in)? {
            Source::PerDimension(query) => {
                let parts = (0..3).map(|dimension| self.code.query(query, dimension)).collect();
                Operand { ty: Ty::numbers(self.size_scalar(), 3), parts }
            }
            Source::Library(name, scalar, count) => {
                let ty = Ty::numbers(scalar, count);
                Operand { ty, parts: self.library(name, &[], ty) }
            }
        };
        let place = self.slot(value.ty, value.ty.align)?;
        self.store(place, &value);
        self.built_in_variables.insert(built_in, place.address);
        Ok(place.address)
    }
}
