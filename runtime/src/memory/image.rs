//! Images: their shapes, and regions of them.

use std::sync::Arc;

use epicl_abi::features;
use epicl_abi::image::{Descriptor, ImageKind};
use opencl_sys::{
    CL_DEPTH, CL_IMAGE_FORMAT_NOT_SUPPORTED, CL_INVALID_HOST_PTR, CL_INVALID_IMAGE_DESCRIPTOR,
    CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, CL_INVALID_IMAGE_SIZE, CL_INVALID_VALUE, CL_MEM_COPY_HOST_PTR,
    CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE1D_ARRAY, CL_MEM_OBJECT_IMAGE1D_BUFFER,
    CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE2D_ARRAY, CL_MEM_OBJECT_IMAGE3D, CL_MEM_USE_HOST_PTR, CL_R,
    cl_image_desc, cl_mem_flags, cl_mem_object_type, cl_mem_properties,
};

pub use super::pixel::Format;
use super::{ALIGNMENT, Flags, Home, HostPointer, Layout, Memory, Place, Region, transfer};
use crate::{Context, Result, ensure, fail};

/// The limits, in pixels.
pub const MAX_2D_SIZE: usize = 1 << 14;
pub const MAX_3D_SIZE: usize = 1 << 11;
pub const MAX_LAYERS: usize = 1 << 11;
const LARGEST_PIXEL_BYTES: u64 = 16;

pub fn max_buffer_pixels(max_allocation_bytes: u64) -> usize {
    (max_allocation_bytes / LARGEST_PIXEL_BYTES).min(1 << 27) as usize
}

pub fn kind_of(object_type: cl_mem_object_type) -> Option<ImageKind> {
    Some(match object_type {
        CL_MEM_OBJECT_IMAGE1D => ImageKind::Image1d,
        CL_MEM_OBJECT_IMAGE1D_BUFFER => ImageKind::Image1dBuffer,
        CL_MEM_OBJECT_IMAGE1D_ARRAY => ImageKind::Image1dArray,
        CL_MEM_OBJECT_IMAGE2D => ImageKind::Image2d,
        CL_MEM_OBJECT_IMAGE2D_ARRAY => ImageKind::Image2dArray,
        CL_MEM_OBJECT_IMAGE3D => ImageKind::Image3d,
        _ => return None,
    })
}

#[derive(Clone, Copy, Debug)]
pub struct Image {
    pub object_type: cl_mem_object_type,
    /// Never a depth kind: the format tells that.
    pub kind: ImageKind,
    pub format: Format,
    /// In the API's coordinates, where the layers of an array follow its last dimension. The rest are 1.
    pub size: [usize; 3],
    pub row_pitch: usize,
    /// Between slices or layers, a 1D array's too.
    pub slice_pitch: usize,
}

impl Image {
    /// The shape that `description` asks for, with no gaps.
    fn new(context: &Context, format: Format, description: &cl_image_desc) -> Result<Self> {
        let &cl_image_desc { image_type, image_width, image_height, image_depth, image_array_size, .. } = description;
        let Some(kind) = kind_of(image_type) else {
            fail!(CL_INVALID_IMAGE_DESCRIPTOR, "{image_type:#x} is not a type of image")
        };
        let is_plain = description.num_mip_levels == 0 && description.num_samples == 0;
        ensure!(is_plain, CL_INVALID_IMAGE_DESCRIPTOR, "num_mip_levels and num_samples must be 0");
        let (size, limits) = match kind {
            ImageKind::Image1d => ([image_width, 1, 1], [MAX_2D_SIZE, 1, 1]),
            ImageKind::Image1dBuffer => {
                ([image_width, 1, 1], [max_buffer_pixels(context.max_allocation_bytes()), 1, 1])
            }
            ImageKind::Image1dArray => ([image_width, image_array_size, 1], [MAX_2D_SIZE, MAX_LAYERS, 1]),
            ImageKind::Image2d | ImageKind::Image2dDepth => {
                ([image_width, image_height, 1], [MAX_2D_SIZE, MAX_2D_SIZE, 1])
            }
            ImageKind::Image2dArray | ImageKind::Image2dArrayDepth => {
                ([image_width, image_height, image_array_size], [MAX_2D_SIZE, MAX_2D_SIZE, MAX_LAYERS])
            }
            ImageKind::Image3d => ([image_width, image_height, image_depth], [MAX_3D_SIZE; 3]),
        };
        let fits = (0..3).all(|d| (1..=limits[d]).contains(&size[d]));
        ensure!(fits, CL_INVALID_IMAGE_SIZE, "the size {size:?} is not from 1 to {limits:?}");
        Self { object_type: image_type, kind, format, size, row_pitch: 0, slice_pitch: 0 }.with_pitches(0, 0)
    }

    /// 0 means no gap.
    fn with_pitches(mut self, row_pitch: usize, slice_pitch: usize) -> Result<Self> {
        let invalid = CL_INVALID_IMAGE_DESCRIPTOR;
        let row = self.size[0] * self.format.pixel_bytes;
        self.row_pitch = if row_pitch == 0 { row } else { row_pitch };
        let holds_row = self.row_pitch >= row && row_pitch.is_multiple_of(self.format.pixel_bytes);
        ensure!(holds_row, invalid, "the row pitch {row_pitch} is not whole pixels of {row} bytes or more in all");
        let slice = self.row_pitch.saturating_mul(self.height());
        self.slice_pitch = if slice_pitch == 0 || !self.has_slices() { slice } else { slice_pitch };
        let holds_slice = self.slice_pitch >= slice && self.slice_pitch.is_multiple_of(self.row_pitch);
        ensure!(
            holds_slice,
            invalid,
            "the slice pitch {slice_pitch} is not whole rows of {slice} bytes or more in all"
        );
        Ok(self)
    }

    pub fn has_slices(&self) -> bool {
        matches!(self.kind, ImageKind::Image1dArray | ImageKind::Image2dArray | ImageKind::Image3d)
    }

    pub fn height(&self) -> usize {
        if self.kind == ImageKind::Image1dArray { 1 } else { self.size[1] }
    }

    /// The slices of a 3D image, or the layers of an array.
    pub fn slices(&self) -> usize {
        if self.kind == ImageKind::Image1dArray { self.size[1] } else { self.size[2] }
    }

    fn bytes(&self) -> usize {
        self.slice_pitch.saturating_mul(self.slices())
    }

    /// Whether a kernel argument of this kind takes the image.
    pub(crate) fn serves(&self, wanted: ImageKind) -> bool {
        match wanted {
            ImageKind::Image2dDepth => self.kind == ImageKind::Image2d && self.format.order == CL_DEPTH,
            ImageKind::Image2dArrayDepth => self.kind == ImageKind::Image2dArray && self.format.order == CL_DEPTH,
            _ => self.kind == wanted,
        }
    }

    /// Where a box of pixels lies.
    pub fn locate(&self, origin: [usize; 3], pixels: [usize; 3]) -> Result<(Layout, Region)> {
        let is_inside = (0..3).all(|d| pixels[d] > 0 && origin[d].saturating_add(pixels[d]) <= self.size[d]);
        ensure!(is_inside, CL_INVALID_VALUE, "the region {pixels:?} at {origin:?} is empty or outside {:?}", self.size);
        let in_bytes = |[x, y, z]: [usize; 3]| [x * self.format.pixel_bytes, y, z];
        let second_pitch = if self.kind == ImageKind::Image1dArray { self.slice_pitch } else { self.row_pitch };
        let region = Region(in_bytes(pixels));
        Ok((Layout::strided(in_bytes(origin), region, second_pitch, self.slice_pitch), region))
    }

    /// Where a region of this image lies in the application's memory.
    pub fn host_layout(&self, region: Region, row_pitch: usize, slice_pitch: usize) -> Result<Layout> {
        ensure!(self.has_slices() || slice_pitch == 0, CL_INVALID_VALUE, "a 1D or 2D image takes no slice pitch");
        if self.kind != ImageKind::Image1dArray {
            return Layout::with_pitches([0; 3], region, row_pitch, slice_pitch);
        }
        let layer = Layout::with_pitches([0; 3], Region::bytes(region.0[0]), row_pitch, slice_pitch)?;
        Layout::with_pitches([0; 3], region, layer.slice_pitch, 0)
    }

    pub(crate) fn descriptor(&self, address: usize) -> Descriptor {
        let (depth, layers) = if self.kind == ImageKind::Image3d { (self.slices(), 1) } else { (1, self.slices()) };
        Descriptor {
            data: address as u64,
            row_pitch: self.row_pitch as u64,
            slice_pitch: self.slice_pitch as u64,
            width: self.size[0] as u32,
            height: self.height() as u32,
            depth: depth as u32,
            layers: layers as u32,
            channel_order: self.format.order,
            channel_type: self.format.data_type,
            pixel_bytes: self.format.pixel_bytes as u32,
            channels: self.format.channels as u32,
        }
    }
}

/// The arguments of `clCreateImage`.
pub struct Request<'a> {
    pub flags: cl_mem_flags,
    pub format: Format,
    pub description: &'a cl_image_desc,
    pub parent: Option<Arc<Memory>>,
    pub host: Option<HostPointer>,
    pub properties: Vec<cl_mem_properties>,
}

impl Memory {
    pub fn image(context: Arc<Context>, request: Request) -> Result<Arc<Self>> {
        let Request { flags, format, description, parent, host, properties } = request;
        let flags = parent.as_ref().map_or(Flags::new(flags), |parent| parent.flags.narrowed(flags))?;
        let packed = Image::new(&context, format, description)?;
        match parent {
            Some(_) => ensure!(host.is_none(), CL_INVALID_HOST_PTR, "an image made from an object takes no host_ptr"),
            None => flags.check_host_pointer(host.is_some())?,
        }
        let is_supported = features::image_formats(packed.kind).any(|known| known == (format.order, format.data_type));
        ensure!(is_supported, CL_IMAGE_FORMAT_NOT_SUPPORTED, "no device supports {format:x?} in this type of image");
        if let (ImageKind::Image2d, Some(buffer @ Self { image: None, .. })) = (packed.kind, parent.as_deref()) {
            let is_aligned = [buffer.address, description.image_row_pitch]
                .iter()
                .all(|bytes| bytes.is_multiple_of(format.pixel_bytes));
            ensure!(
                is_aligned,
                CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                "the buffer's address or the row pitch is not a multiple of a pixel"
            );
        }
        let given = packed.with_pitches(description.image_row_pitch, description.image_slice_pitch)?;
        let (image, mut memory) = match (parent, host) {
            (Some(parent), _) => Self::image_view(&context, parent, flags, given)?,
            _ if packed.kind == ImageKind::Image1dBuffer => {
                fail!(CL_INVALID_IMAGE_DESCRIPTOR, "a 1D image buffer needs a buffer")
            }
            (_, Some(host)) if flags.has(CL_MEM_USE_HOST_PTR) => {
                (given, Self::new(context, flags, given.bytes(), host.address(), Home::Borrowed))
            }
            _ => {
                let has_pitch =
                    description.image_row_pitch != 0 || (packed.has_slices() && description.image_slice_pitch != 0);
                ensure!(host.is_some() || !has_pitch, CL_INVALID_IMAGE_DESCRIPTOR, "a pitch needs a host_ptr");
                let (bytes, most) = (packed.bytes(), context.max_allocation_bytes());
                ensure!(bytes as u64 <= most, CL_MEM_OBJECT_ALLOCATION_FAILURE, "{bytes} bytes are more than {most}");
                (packed, Self::allocate(context, flags, bytes, ALIGNMENT)?)
            }
        };
        (memory.image, memory.properties) = (Some(image), properties);
        let memory = Arc::new(memory);
        if let (Some(host), true) = (host, flags.has(CL_MEM_COPY_HOST_PTR)) {
            let ((from, region), (to, _)) = (given.locate([0; 3], image.size)?, image.locate([0; 3], image.size)?);
            transfer::copy(&memory.context, &Place::host(host, from), &Place::inside(memory.clone(), to)?, region)?;
        }
        Ok(memory)
    }

    fn image_view(context: &Context, parent: Arc<Self>, flags: Flags, mut image: Image) -> Result<(Image, Self)> {
        let invalid = CL_INVALID_IMAGE_DESCRIPTOR;
        context.owns(&parent.context, "image's mem_object")?;
        match (image.kind, &parent.image) {
            (ImageKind::Image1dBuffer | ImageKind::Image2d, None) => {}
            (ImageKind::Image2d, Some(other)) if other.kind == ImageKind::Image2d && other.size == image.size => {
                let orders = [image.format.order, other.format.order];
                let are_compatible =
                    orders[0] == orders[1] || orders.iter().all(|&order| order == CL_R || order == CL_DEPTH);
                ensure!(
                    are_compatible && image.format.data_type == other.format.data_type,
                    CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                    "the format is not compatible with that of the image in mem_object"
                );
                image = image.with_pitches(other.row_pitch, 0)?;
            }
            _ => fail!(invalid, "an image of this type and size cannot be made from this mem_object"),
        }
        let bytes = image.bytes();
        ensure!(bytes <= parent.size, invalid, "the image has {bytes} bytes, and its buffer only {}", parent.size);
        Ok((image, Self::view(parent, flags, 0, bytes)))
    }
}
