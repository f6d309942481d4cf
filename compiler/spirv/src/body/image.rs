//! Reading, writing and querying images.

use super::built_in::Argument;
use super::{Body, Computation, Operand, Parts};
use crate::Result;
use crate::instruction::Instruction;
use crate::types::{Kind, Scalar, Ty};
use epicl_abi::AccessQualifier;
use epicl_abi::image::ImageKind;
use epicl_ir::{BinaryOp, Predicate, Type};
use smallvec::smallvec;
use spirv::{ImageChannelDataType, ImageOperands, Op};

/// SPIR-V counts the channel orders and types from 0, in the order of the API's constants.
const CL_R: u64 = epicl_abi::image::order::R as u64;
const CL_SNORM_INT8: u64 = epicl_abi::image::channel_type::SNORM_INT8 as u64;

struct Image {
    argument: Argument,
    access: AccessQualifier,
    /// The ends of the names of the `get_image_*` functions for its coordinates.
    sizes: &'static [&'static str],
    channels: usize,
}

impl<'b> Body<'_, 'b> {
    pub(super) fn image(&mut self, Computation { op, ty, operands, .. }: Computation<'b>) -> Result<Option<Parts>> {
        Ok(Some(match op {
            Op::SampledImage => self.operands::<2>(operands)?.into_iter().flat_map(|operand| operand.parts).collect(),
            Op::Image => self.operands::<1>(operands)?[0].parts.iter().take(1).copied().collect(),
            Op::ImageRead | Op::ImageFetch | Op::ImageSampleExplicitLod => self.read_image(ty, operands)?,
            Op::ImageQuerySize | Op::ImageQuerySizeLod => {
                let ([image], (scalar, count)) = (self.operands(operands)?, ty.as_numbers()?);
                let image = self.describe(&image)?;
                let size = |index: usize| match image.sizes.get(index) {
                    Some(&size) => {
                        let answer = if size == "array_size" { self.size_scalar() } else { Scalar::INT };
                        let arguments = std::slice::from_ref(&image.argument);
                        let answer = self.library_scalar(&format!("get_image_{size}"), arguments, answer);
                        self.code.resize(answer, false, scalar.ir())
                    }
                    None => self.code.constant(scalar.ir(), 0),
                };
                (0..count).map(size).collect()
            }
            Op::ImageQueryFormat | Op::ImageQueryOrder => {
                let [image] = self.operands(operands)?;
                let (name, first) = match op {
                    Op::ImageQueryOrder => ("get_image_channel_order", CL_R),
                    _ => ("get_image_channel_data_type", CL_SNORM_INT8),
                };
                let constant = self.library_scalar(name, &[self.describe(&image)?.argument], Scalar::INT);
                let number = self.with_constant(BinaryOp::Sub, constant, first);
                smallvec![self.code.resize(number, false, ty.scalar()?.ir())]
            }
            _ => return Ok(None),
        }))
    }

    fn describe(&self, operand: &Operand) -> Result<Image> {
        let ty = if let Kind::SampledImage(image) = operand.ty.kind { self.module.ty(image)? } else { operand.ty };
        let Kind::Image(kind, access) = ty.kind else { bail!("an image is needed") };
        let (name, sizes, channels): (_, &[_], _) = match kind {
            ImageKind::Image1d => ("image1d_t", &["width"], 4),
            ImageKind::Image1dBuffer => ("image1d_buffer_t", &["width"], 4),
            ImageKind::Image1dArray => ("image1d_array_t", &["width", "array_size"], 4),
            ImageKind::Image2d => ("image2d_t", &["width", "height"], 4),
            ImageKind::Image2dArray => ("image2d_array_t", &["width", "height", "array_size"], 4),
            ImageKind::Image2dDepth => ("image2d_depth_t", &["width", "height"], 1),
            ImageKind::Image2dArrayDepth => ("image2d_array_depth_t", &["width", "height", "array_size"], 1),
            ImageKind::Image3d => ("image3d_t", &["width", "height", "depth"], 4),
        };
        let qualifier = match access {
            AccessQualifier::ReadOnly => "read_only",
            AccessQualifier::WriteOnly => "write_only",
            AccessQualifier::ReadWrite => "read_write",
        };
        let argument = Argument(format!("{qualifier} {name}"), smallvec![operand.parts[0]]);
        Ok(Image { argument, access, sizes, channels })
    }

    /// As many as OpenCL C wants, which is four for three.
    fn coordinates(&mut self, image: &Image, given: &Operand, may_be_float: bool) -> Result<Argument> {
        let (scalar, count) = given.ty.as_numbers()?;
        if count < image.sizes.len() || !(scalar == Scalar::INT || (scalar == Scalar::Float && may_be_float)) {
            bail!("the coordinates have the wrong type");
        }
        let mut parts = given.parts.clone();
        parts.resize(image.sizes.len().next_power_of_two(), self.code.constant(scalar.ir(), 0));
        Ok(Argument(scalar.vector_name(parts.len(), true), parts))
    }

    fn read_image(&mut self, ty: Ty, operands: Instruction) -> Result<Parts> {
        let [source, coordinates] = self.operands(operands)?;
        let (image, (scalar, count)) = (self.describe(&source)?, ty.as_numbers()?);
        let sampler = source.parts.get(1).map(|&sampler| Argument("sampler_t".into(), smallvec![sampler]));
        if image.access == AccessQualifier::WriteOnly
            || (image.access != AccessQualifier::ReadOnly && sampler.is_some())
        {
            bail!("the image's access qualifier forbids this read");
        }
        let coordinates = self.coordinates(&image, &coordinates, sampler.is_some())?;
        let arguments: Vec<_> = [image.argument.clone()].into_iter().chain(sampler).chain([coordinates]).collect();
        let mut texel = self.with_texel_type(&image, scalar, operands.skip(2), |body, suffix, wide, _| {
            body.library(&format!("read_image{suffix}"), &arguments, Ty::numbers(wide, image.channels))
        })?;
        texel.truncate(count);
        Ok(texel.into_iter().map(|channel| self.narrow(scalar, channel)).collect())
    }

    pub(super) fn write_image(&mut self, instruction: Instruction) -> Result<()> {
        let [image, coordinates, texel] = self.operands(instruction)?;
        let (image, (scalar, count)) = (self.describe(&image)?, texel.ty.as_numbers()?);
        if image.access == AccessQualifier::ReadOnly || count != image.channels {
            bail!("the image cannot be written with this value");
        }
        let coordinates = self.coordinates(&image, &coordinates, false)?;
        let texel = self.map(&texel, |body, channel| body.widen(scalar, channel));
        self.with_texel_type(&image, scalar, instruction.skip(3), |body, suffix, wide, signed| {
            let texel = Argument(wide.vector_name(count, signed), texel.clone());
            body.library(
                &format!("write_image{suffix}"),
                &[image.argument.clone(), coordinates.clone(), texel],
                Ty::VOID,
            )
        })?;
        Ok(())
    }

    /// Gives `access` the suffix of the built-in, its scalar and that one's signedness. Where the module does not tell
    /// the last, the image's format does.
    fn with_texel_type(
        &mut self,
        image: &Image,
        scalar: Scalar,
        image_operands: Instruction,
        access: impl Fn(&mut Self, &str, Scalar, bool) -> Parts,
    ) -> Result<Parts> {
        let flags = ImageOperands::from_bits_truncate(image_operands.operands.first().copied().unwrap_or(0));
        let integers = |body: &mut Self, signed| access(body, if signed { "i" } else { "ui" }, Scalar::INT, signed);
        Ok(match scalar {
            Scalar::Half | Scalar::Float => access(self, "f", Scalar::Float, true),
            _ if scalar != Scalar::INT || image.channels == 1 => bail!("the texel has the wrong type"),
            _ if flags.intersects(ImageOperands::SIGN_EXTEND | ImageOperands::ZERO_EXTEND) => {
                integers(self, flags.contains(ImageOperands::SIGN_EXTEND))
            }
            _ => {
                let arguments = std::slice::from_ref(&image.argument);
                let format = self.library_scalar("get_image_channel_data_type", arguments, Scalar::INT);
                let first_unsigned =
                    self.code.constant(Type::I32, CL_SNORM_INT8 + ImageChannelDataType::UnsignedInt8 as u64);
                let is_signed = self.code.compare(Predicate::ULt, format, first_unsigned);
                self.either(is_signed, integers)
            }
        })
    }
}
