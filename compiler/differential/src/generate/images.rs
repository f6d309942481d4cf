//! Images and arrays of `half`, which stand in for buffers: their views read and write through built-ins, in ways that
//! keep every bit.

use super::Generator;
use crate::ast::Scalar::*;
use crate::ast::*;
use epicl_tests::cl::*;

impl Generator {
    /// An array of at least `count` elements, which only `space` may forbid to write.
    pub(super) fn array(&mut self, space: &str, ty: Type, count: usize) -> usize {
        let fits_pixel = ty.scalar.bytes() <= 4 && [1, 2, 4].contains(&ty.lanes);
        if self.has_images && fits_pixel && !self.one_in(3) {
            return self.image(space == "global", ty, count);
        }
        let view = self.buffer(space, &ty.into(), count)[0];
        if ty == Half.times(1) && self.rng.bool() {
            let name = self.case.objects[self.case.views[view].object].name.clone();
            self.case.views[view].text = format!("((half)vload_half(@, {name}))");
            self.case.views[view].store_text = Some(format!("vstore_half((float)#, @, {name})"));
        }
        view
    }

    pub(super) fn is_image(&self, view: usize) -> bool {
        matches!(self.case.objects[self.case.views[view].object].home, Home::Image(_))
    }

    fn image(&mut self, is_written: bool, ty: Type, count: usize) -> usize {
        let width = self.among([self.case.launch.global[0], 16, 37]).max(count.div_ceil(4096));
        let height = count.div_ceil(width);
        let (channel_type, suffix, colour, scale) = match ty.scalar {
            Uchar if self.rng.bool() => (CL_UNORM_INT8, "f", Float, 255),
            Ushort if self.rng.bool() => (CL_UNORM_INT16, "f", Float, 65535),
            Half => (CL_HALF_FLOAT, "f", Float, 1),
            Float => (CL_FLOAT, "f", Float, 1),
            scalar if scalar.is_signed() => (CL_SIGNED_INT8 + scalar.bytes().ilog2(), "i", Int, 1),
            scalar => (CL_UNSIGNED_INT8 + scalar.bytes().ilog2(), "ui", Uint, 1),
        };
        // The order, the components of a colour that are stored, and the stored ones that make a colour.
        let (order, stored, coloured) = match ty.lanes {
            1 if colour == Float && self.rng.bool() => (self.among([CL_INTENSITY, CL_LUMINANCE]), "x", ""),
            1 => self.among([(CL_R, "x", ""), (CL_R, "x", ""), (CL_A, "w", "")]),
            2 => (CL_RG, "xy", ".xyxy"),
            _ if ty.scalar.bytes() == 1 && self.rng.bool() => {
                self.among([(CL_BGRA, "zyxw", ".zyxw"), (CL_ARGB, "wxyz", ".yzwx")])
            }
            _ => (CL_RGBA, "xyzw", ""),
        };
        let home = Home::Image(Image { order, channel_type, size: [width, height] });
        let view = self.object(home, "", &ty.into(), Some(width * height))[0];
        let at = format!("(int2)((int)(@) % {width}, (int)(@) / {width})");
        let addressing = self.among(["NONE", "CLAMP", "CLAMP_TO_EDGE"]);
        let sampled = match self.rng.u32(..if is_written { 1 } else { 3 }) {
            0 => at.clone(),
            1 => format!("CLK_ADDRESS_{addressing} | CLK_FILTER_NEAREST, {at}"),
            _ => format!("CLK_ADDRESS_{addressing} | CLK_FILTER_NEAREST, convert_float2({at}) + 0.5f"),
        };
        let object = &mut self.case.objects[self.case.views[view].object];
        let name = &object.name;
        let (read, value) = (
            format!("read_image{suffix}({name}, {sampled}).{stored}"),
            format!("convert_{}(#)", colour.times(ty.lanes)),
        );
        let (text, value) = match scale {
            1 => (format!("convert_{ty}({read})"), value),
            _ => (format!("convert_{ty}_sat_rte({read} * {scale}.0f)"), format!("({value} / {scale}.0f)")),
        };
        let fence = "atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item)";
        let store_text =
            format!("write_image{suffix}({name}, {at}, ({})({value}{coloured})), {fence}", colour.times(4));
        object.parameter = format!("{} image2d_t {name}", if is_written { "read_write" } else { "read_only" });
        object.declaration = object.parameter.clone();
        (self.case.views[view].text, self.case.views[view].store_text) = (text, Some(store_text));
        view
    }
}
