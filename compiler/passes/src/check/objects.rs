//! Gives each pointer the address of an `Object` that describes what it was made from, or null.

use super::origins::Origin;
use super::resolve::Resolver;
use epicl_abi::check::{LOCAL, Object, VARIABLE, VISIBLE};
use epicl_ir::*;

impl Resolver<'_> {
    pub(super) fn object(&mut self, builder: &mut Builder, mut pointer: Value) -> Value {
        let Some(origin) = self.origins.of(pointer) else {
            while let Some(Instruction { op: Op::PtrAdd, args, .. }) = builder.function.producer(pointer) {
                pointer = args[0];
            }
            return self.mixed_objects.get(&pointer).copied().unwrap_or_else(|| builder.constant(Type::Ptr, 0));
        };
        match origin {
            Origin::Buffer(index) => {
                let index = builder.constant(Type::I32, index as u64);
                self.runtime.call(builder, "argument", &[index])[0]
            }
            Origin::Slot(slot) => {
                *self.private_objects.entry(slot).or_insert_with(|| builder.function.add_slot(Object::BYTES as u32, 8))
            }
            _ => {
                let index = self.describe_for_group(origin);
                let start = builder.function.intern(Type::Ptr, Def::Global(self.group_objects));
                builder.offset(start, (index * Object::BYTES) as u64)
            }
        }
    }

    /// Gives the variable's index among those that the group describes.
    pub(super) fn describe_for_group(&mut self, origin: Origin) -> usize {
        *self.group_indices.entry(origin).or_insert_with(|| {
            self.group_origins.push(origin);
            self.group_origins.len() - 1
        })
    }

    /// The size, if it is known now, and where the description is among the texts.
    pub(super) fn size_and_name(&mut self, builder: &mut Builder, origin: Origin) -> [Value; 2] {
        let module = &self.runtime.module;
        let (size, name) = match origin {
            Origin::Slot(slot) => match &builder.function.slots[slot] {
                SlotData { size, variable: Some(variable), .. } => {
                    ((*size).into(), format!("the private variable '{}'", variable.name))
                }
                SlotData { size, .. } => ((*size).into(), "a private variable".into()),
            },
            Origin::Global(id) => match &module.globals[id] {
                Global { name, size, space: AddressSpace::Local, .. } => {
                    (*size, format!("the local variable '{name}'"))
                }
                Global { name, size, .. } => (*size, format!("the constant '{name}'")),
            },
            Origin::Placed(index) => {
                let PlacedVariable { name, size, .. } = &module.placed_variables[index];
                (*size, format!("the variable '{name}'"))
            }
            Origin::Arguments => (module.kernels[0].info.args_bytes().into(), "the kernel's arguments".into()),
            Origin::Buffer(_) | Origin::Local(_) => (0, String::new()),
        };
        [builder.size(size), builder.constant(Type::I32, self.runtime.text(&name).into())]
    }

    /// Describes the variables that the group's work-items share.
    pub(super) fn describe_shared(&mut self, builder: &mut Builder, sizes_and_names: &[[Value; 2]]) {
        let module = &self.runtime.module;
        for (&origin, &[size, name]) in self.group_origins.iter().zip(sizes_and_names) {
            let (start, number, flags) = match origin {
                Origin::Global(id) => {
                    let flags = if module.globals[id].space == AddressSpace::Local { LOCAL } else { 0 };
                    (builder.function.intern(Type::Ptr, Def::Global(id)), VARIABLE, flags)
                }
                Origin::Placed(index) => {
                    let variables = builder.query(Query::Variables, 0);
                    (builder.offset(variables, module.placed_variables[index].offset), VARIABLE, VISIBLE)
                }
                Origin::Local(index) => {
                    let arguments = builder.query(Query::Arguments, 0);
                    let place = builder.offset(arguments, module.kernels[0].info.args[index].offset.into());
                    let offset = builder.load(module.size_type(), place, Access::new(AddressSpace::Constant, 1));
                    let base = builder.query(Query::LocalArguments, 0);
                    (builder.ptr_add(base, offset), index as u32, LOCAL)
                }
                Origin::Arguments => (builder.query(Query::Arguments, 0), VARIABLE, 0),
                Origin::Slot(_) | Origin::Buffer(_) => unreachable!("a work-item and the table describe these"),
            };
            let may_race = !matches!(origin, Origin::Global(id) if self.markers.library_variables.contains(&id));
            let [number, flags, may_race] =
                [number, flags, may_race.into()].map(|bits| builder.constant(Type::I32, bits.into()));
            self.runtime.call(builder, "variable", &[start, size, number, name, flags, may_race]);
        }
        self.runtime.module.globals[self.group_objects].size = (self.group_origins.len().max(1) * Object::BYTES) as u64;
    }

    /// Describes the work-item's own variables, and makes them uninitialised.
    pub(super) fn describe_private(&mut self, builder: &mut Builder) {
        for (slot, object) in self.private_objects.clone() {
            let [size, name] = self.size_and_name(builder, Origin::Slot(slot));
            let shadow = self.shadow_slot(builder, slot).unwrap_or_else(|| builder.constant(Type::Ptr, 0));
            let start = builder.function.intern(Type::Ptr, Def::Slot(slot));
            self.runtime.call_plainly(builder, "private", &[object, start, size, name, shadow]);
        }
        for (&slot, &shadow) in &self.shadow_slots {
            let SlotData { size, align, .. } = builder.function.slots[slot];
            let args = [shadow, builder.constant(Type::I8, 0), builder.size(size.into())];
            builder.push(Op::Fill(Access::new(AddressSpace::Private, align)), &args, &[]);
        }
    }

    /// The slot that has a set bit for each of this one's that is initialised, unless writes could go unseen.
    pub(super) fn shadow_slot(&mut self, builder: &mut Builder, slot: Slot) -> Option<Value> {
        let SlotData { size, align, .. } = builder.function.slots[slot];
        (!self.origins.escapes[slot])
            .then(|| *self.shadow_slots.entry(slot).or_insert_with(|| builder.function.add_slot(size, align)))
    }
}
