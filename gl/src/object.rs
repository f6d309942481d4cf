//! What an OpenGL object is, as far as a copy of it needs.

use crate::functions::Current;
use crate::{Error, Format, Result};

pub(crate) const COPY_READ_BUFFER: u32 = 0x8F36;
pub(crate) const RENDERBUFFER: u32 = 0x8D41;
pub(crate) const TEXTURE_2D: u32 = 0x0DE1;
const TEXTURE_CUBE_MAP: u32 = 0x8513;
const CUBE_MAP_FACES: std::ops::Range<u32> = 0x8515..0x851B;

/// How the application names an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Name {
    Buffer(u32),
    Texture { name: u32, target: u32, level: i32 },
    Renderbuffer(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Buffer,
    Texture1d,
    Texture1dArray,
    TextureBuffer,
    /// A rectangle and a cube's face too.
    Texture2d,
    Texture2dArray,
    Texture3d,
    Renderbuffer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Object {
    pub name: Name,
    pub kind: Kind,
    /// In pixels, or in bytes for a buffer. The layers of an array follow its last dimension, and the rest are 1.
    pub size: [usize; 3],
    pub format: Option<Format>,
    /// The buffer that has the bytes, and where they begin in it.
    pub(crate) store: Option<(u32, usize)>,
}

impl Object {
    /// Without gaps.
    pub fn bytes(&self) -> usize {
        self.size.into_iter().fold(self.format.map_or(1, |format| format.transfer().2), usize::saturating_mul)
    }
}

impl Name {
    pub fn number(self) -> u32 {
        let (Self::Buffer(name) | Self::Texture { name, .. } | Self::Renderbuffer(name)) = self;
        name
    }

    pub fn kind(self) -> Result<Kind> {
        Ok(match self {
            Self::Buffer(_) => Kind::Buffer,
            Self::Renderbuffer(_) => Kind::Renderbuffer,
            Self::Texture { target, .. } => match target {
                0x0DE0 => Kind::Texture1d,
                0x8C18 => Kind::Texture1dArray,
                0x8C2A => Kind::TextureBuffer,
                TEXTURE_2D | 0x84F5 => Kind::Texture2d,
                _ if CUBE_MAP_FACES.contains(&target) => Kind::Texture2d,
                0x8C1A => Kind::Texture2dArray,
                0x806F => Kind::Texture3d,
                _ => return Err(Error::Target(target)),
            },
        })
    }

    fn absent(self) -> Error {
        let what = match self {
            Self::Buffer(_) => "buffer",
            Self::Texture { .. } => "texture of this target",
            Self::Renderbuffer(_) => "renderbuffer",
        };
        Error::NoObject { name: self.number(), what }
    }
}

fn binding_point(target: u32) -> u32 {
    if CUBE_MAP_FACES.contains(&target) { TEXTURE_CUBE_MAP } else { target }
}

fn asked<T: Default>(query: impl FnOnce(*mut T)) -> T {
    let mut value = T::default();
    query(&mut value);
    value
}

impl Current {
    /// Runs `work` with the object bound. It is unbound afterwards, so that the application can free it.
    pub(crate) fn with_object<T>(&self, name: Name, work: impl FnOnce(Object) -> Result<T>) -> Result<T> {
        let (gl, kind) = (&self.gl, name.kind()?);
        let (exists, bind, target) = match name {
            Name::Buffer(_) => (gl.glIsBuffer, gl.glBindBuffer, COPY_READ_BUFFER),
            Name::Texture { target, .. } => (gl.glIsTexture, gl.glBindTexture, binding_point(target)),
            Name::Renderbuffer(_) => (gl.glIsRenderbuffer, gl.glBindRenderbuffer, RENDERBUFFER),
        };
        self.take_error();
        // Binding an unknown name would make an object of it.
        if unsafe { exists(name.number()) } == 0 {
            return Err(name.absent());
        }
        unsafe { bind(target, name.number()) };
        let object = match name {
            _ if self.take_error().is_some() => Err(name.absent()),
            Name::Buffer(buffer) => {
                let size = [self.buffer_bytes(buffer), 1, 1];
                Ok(Object { name, kind, size, format: None, store: Some((buffer, 0)) })
            }
            Name::Texture { target, level, .. } => self.texture(name, kind, target, level),
            Name::Renderbuffer(_) => self.renderbuffer(name),
        };
        let outcome = object.and_then(|object| if object.bytes() == 0 { Err(name.absent()) } else { work(object) });
        unsafe {
            bind(target, 0);
            (gl.glBindBuffer)(COPY_READ_BUFFER, 0);
        }
        outcome
    }

    fn buffer_bytes(&self, buffer: u32) -> usize {
        const SIZE: u32 = 0x8764;
        unsafe { (self.gl.glBindBuffer)(COPY_READ_BUFFER, buffer) };
        asked(|size| unsafe { (self.gl.glGetBufferParameteri64v)(COPY_READ_BUFFER, SIZE, size) }) as usize
    }

    fn format(&self, internal: usize) -> Result<Format> {
        Format::of(internal as u32, self.desktop.is_some()).ok_or(Error::Format(internal as u32))
    }

    fn texture(&self, name: Name, kind: Kind, target: u32, level: i32) -> Result<Object> {
        const EXTENTS: [u32; 3] = [0x1000, 0x1001, 0x8071];
        const INTERNAL_FORMAT: u32 = 0x1003;
        const BORDER: u32 = 0x1005;
        const BASE_LEVEL: u32 = 0x813C;
        const MAX_LEVEL: u32 = 0x813D;
        const BUFFER_BINDING: u32 = 0x8C2D;
        const BUFFER_OFFSET: u32 = 0x919D;
        const BUFFER_SIZE: u32 = 0x919E;
        let gl = &self.gl;
        // A query that this version lacks leaves its 0.
        let at =
            |level, what| asked(|value| unsafe { (gl.glGetTexLevelParameteriv)(target, level, what, value) }) as usize;
        let parameter = |what| asked(|value| unsafe { (gl.glGetTexParameteriv)(binding_point(target), what, value) });

        if kind == Kind::TextureBuffer {
            let buffer = at(0, BUFFER_BINDING) as u32;
            if level != 0 || buffer == 0 {
                return Err(if level != 0 { Error::Level(level) } else { name.absent() });
            }
            let (format, offset) = (self.format(at(0, INTERNAL_FORMAT))?, at(0, BUFFER_OFFSET));
            let rest = self.buffer_bytes(buffer).saturating_sub(offset);
            let bytes = Some(at(0, BUFFER_SIZE)).filter(|&bytes| bytes != 0).map_or(rest, |bytes| bytes.min(rest));
            let size = [bytes / format.transfer().2, 1, 1];
            return Ok(Object { name, kind, size, format: Some(format), store: Some((buffer, offset)) });
        }

        let base = parameter(BASE_LEVEL);
        let shrinking = match kind {
            Kind::Texture3d => 3,
            Kind::Texture2d | Kind::Texture2dArray => 2,
            _ => 1,
        };
        let largest = EXTENTS[..shrinking].iter().map(|&extent| at(base, extent)).max().unwrap_or(0);
        let last = base.saturating_add(largest.checked_ilog2().ok_or(name.absent())? as i32).min(parameter(MAX_LEVEL));
        if !(if self.desktop.is_some() { base } else { 0 }..=last).contains(&level) {
            return Err(Error::Level(level));
        }
        let [width, height, depth] = EXTENTS.map(|extent| at(level, extent));
        if width == 0 {
            return Err(name.absent());
        } else if at(level, BORDER) != 0 {
            return Err(Error::Unshareable);
        }
        let (size, format) = ([width, height.max(1), depth.max(1)], self.format(at(level, INTERNAL_FORMAT))?);
        Ok(Object { name, kind, size, format: Some(format), store: None })
    }

    fn renderbuffer(&self, name: Name) -> Result<Object> {
        const QUERIES: [u32; 4] = [0x8D42, 0x8D43, 0x8D44, 0x8CAB];
        let [width, height, internal, samples] = QUERIES
            .map(|what| asked(|value| unsafe { (self.gl.glGetRenderbufferParameteriv)(RENDERBUFFER, what, value) }))
            .map(|value| value as usize);
        if samples > 0 {
            return Err(Error::Unshareable);
        }
        let (size, format) = ([width, height, 1], Some(self.format(internal)?));
        Ok(Object { name, kind: Kind::Renderbuffer, size, format, store: None })
    }
}
