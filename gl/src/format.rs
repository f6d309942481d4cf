//! OpenGL's internal formats, and the form in which each is copied without loss.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Component {
    Unorm8,
    Unorm16,
    Snorm8,
    Snorm16,
    Half,
    Float,
    Int8,
    Uint8,
    Int16,
    Uint16,
    Int32,
    Uint32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub(crate) internal: u32,
    /// 1, 2 or 4.
    pub channels: usize,
    pub component: Component,
    pub is_srgb: bool,
}

/// The internal formats with one, two and four channels.
const FORMATS: [(Component, [u32; 3]); 12] = [
    (Component::Unorm8, [0x8229, 0x822B, RGBA8]),
    (Component::Unorm16, [0x822A, 0x822C, 0x805B]),
    (Component::Snorm8, [0x8F94, 0x8F95, 0x8F97]),
    (Component::Snorm16, [0x8F98, 0x8F99, 0x8F9B]),
    (Component::Half, [0x822D, 0x822F, 0x881A]),
    (Component::Float, [0x822E, 0x8230, 0x8814]),
    (Component::Int8, [0x8231, 0x8237, 0x8D8E]),
    (Component::Uint8, [0x8232, 0x8238, 0x8D7C]),
    (Component::Int16, [0x8233, 0x8239, 0x8D88]),
    (Component::Uint16, [0x8234, 0x823A, 0x8D76]),
    (Component::Int32, [0x8235, 0x823B, 0x8D82]),
    (Component::Uint32, [0x8236, 0x823C, 0x8D70]),
];
const RGBA8: u32 = 0x8058;
const SRGB8_ALPHA8: u32 = 0x8C43;
const RED: u32 = 0x1903;
const RG: u32 = 0x8227;
const RGB: u32 = 0x1907;
const RGBA: u32 = 0x1908;
const RGB8: u32 = 0x8051;

impl Format {
    /// Only desktop OpenGL `converts` between three channels and four.
    pub(crate) fn of(internal: u32, converts: bool) -> Option<Self> {
        let sized = match internal {
            // OpenGL 1.0 named a format by its number of channels.
            RGBA | 4 | SRGB8_ALPHA8 => RGBA8,
            RGB | 3 | RGB8 if converts => RGBA8,
            sized => sized,
        };
        FORMATS.into_iter().find_map(|(component, names)| {
            let channels = 1 << names.iter().position(|&name| name == sized)?;
            Some(Self { internal, channels, component, is_srgb: internal == SRGB8_ALPHA8 })
        })
    }

    /// The `format` and the `type` of a pixel transfer, and the bytes of a pixel.
    pub(crate) fn transfer(self) -> (u32, u32, usize) {
        const INTEGER: [u32; 3] = [0x8D94, 0x8228, 0x8D99];
        const REAL: [u32; 3] = [RED, RG, RGBA];
        const BYTE: u32 = 0x1400;
        const UNSIGNED_BYTE: u32 = 0x1401;
        const SHORT: u32 = 0x1402;
        const UNSIGNED_SHORT: u32 = 0x1403;
        const INT: u32 = 0x1404;
        const UNSIGNED_INT: u32 = 0x1405;
        const FLOAT: u32 = 0x1406;
        const HALF_FLOAT: u32 = 0x140B;
        let (layouts, kind, bytes) = match self.component {
            Component::Unorm8 => (REAL, UNSIGNED_BYTE, 1),
            Component::Unorm16 => (REAL, UNSIGNED_SHORT, 2),
            Component::Snorm8 => (REAL, BYTE, 1),
            Component::Snorm16 => (REAL, SHORT, 2),
            Component::Half => (REAL, HALF_FLOAT, 2),
            Component::Float => (REAL, FLOAT, 4),
            Component::Int8 => (INTEGER, BYTE, 1),
            Component::Uint8 => (INTEGER, UNSIGNED_BYTE, 1),
            Component::Int16 => (INTEGER, SHORT, 2),
            Component::Uint16 => (INTEGER, UNSIGNED_SHORT, 2),
            Component::Int32 => (INTEGER, INT, 4),
            Component::Uint32 => (INTEGER, UNSIGNED_INT, 4),
        };
        (layouts[self.channels / 2], kind, bytes * self.channels)
    }
}
