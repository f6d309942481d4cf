//! The eSDK's hardware description file: a `KEY value` on each line.

use crate::chip::Geometry;
use crate::dram::RESERVED_BYTES;
use epicl_chip::Model;

#[derive(Clone, Debug, PartialEq)]
pub struct Description {
    pub geometry: Geometry,
    /// Where the node has the shared DRAM.
    pub dram_offset: u32,
    /// The FPGA's registers, up to eSDK 2015.1.
    pub fpga_base: Option<u32>,
}

impl Default for Description {
    /// A Parallella with 16 cores and eSDK 2016.3 or later.
    fn default() -> Self {
        let geometry = Geometry::parallella(Model::E16);
        Self { geometry, dram_offset: geometry.dram_base, fpga_base: None }
    }
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum HdfError {
    #[error("{0}")]
    Unreadable(std::sync::Arc<std::io::Error>),
    #[error("line {0}: unknown key `{1}`")]
    UnknownKey(usize, String),
    #[error("line {0}: {1} has no value")]
    NoValue(usize, String),
    #[error("{0} is missing")]
    Missing(String),
    #[error("line {line}: {key} is `{value}`, but must be {expected}")]
    BadValue { line: usize, key: String, value: String, expected: String },
    #[error("EMEM_EPI_BASE and EMEM_SIZE must give {} MB or more of global addresses", RESERVED_BYTES >> 19)]
    LittleDram,
    #[error("EMEM_EPI_BASE and EMEM_SIZE give addresses that belong to the cores")]
    DramOnCores,
}

const KEYS: [&str; 12] = [
    "PLATFORM_VERSION",
    "ESYS_REGS_BASE",
    "NUM_CHIPS",
    "CHIP",
    "CHIP_ROW",
    "CHIP_COL",
    "NUM_EXT_MEMS",
    "EMEM",
    "EMEM_BASE_ADDRESS",
    "EMEM_EPI_BASE",
    "EMEM_SIZE",
    "EMEM_TYPE",
];

struct Entries<'a>(Vec<(usize, &'a str, &'a str)>);

impl Entries<'_> {
    /// Drops all but the first of the records that `opener` opens. The keys in a record start with it.
    fn keep_first_record(&mut self, opener: &str) {
        let mut records = 0;
        self.0.retain(|&(_, key, _)| {
            records += u32::from(key == opener);
            records < 2 || !key.starts_with(opener)
        });
    }

    /// A later line overrides an earlier one, as in e-hal.
    fn get<T>(&self, key: &str, expected: &str, read: impl Fn(&str) -> Option<T>) -> Result<T, HdfError> {
        let &(line, _, value) = self.0.iter().rfind(|entry| entry.1 == key).ok_or(HdfError::Missing(key.into()))?;
        read(value).ok_or(HdfError::BadValue { line, key: key.into(), value: value.into(), expected: expected.into() })
    }

    fn hex(&self, key: &str, multiple: u32) -> Result<u32, HdfError> {
        self.get(key, &format!("a hexadecimal multiple of {multiple:#x}"), |value| {
            let digits = value.trim_start_matches("0x").trim_start_matches("0X");
            u32::from_str_radix(digits, 16).ok().filter(|number| number.is_multiple_of(multiple))
        })
    }
}

pub fn parse(text: &str) -> Result<Description, HdfError> {
    let mut entries = Entries(Vec::new());
    for (line, text) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
        let mut words = text.split("//").next().unwrap_or(text).split_whitespace();
        match (words.next(), words.next()) {
            (None, _) => {}
            (Some(key), _) if !KEYS.contains(&key) => return Err(HdfError::UnknownKey(line, key.into())),
            (Some(key), None) => return Err(HdfError::NoValue(line, key.into())),
            (Some(key), Some(value)) => entries.0.push((line, key, value)),
        }
    }
    entries.keep_first_record("CHIP");
    entries.keep_first_record("EMEM");
    // e-hal takes any other name for the 16-core chip, which would hide a slip.
    let model = entries.get("CHIP", "E16G301 or E64G401", |name| match name {
        "E16G301" => Some(Model::E16),
        "E64G401" => Some(Model::E64),
        _ => None,
    })?;
    let last = 64 - model.side();
    let coordinate =
        |key| entries.get(key, &format!("1 to {last}"), |text| text.parse().ok().filter(|n| (1..=last).contains(n)));
    let first_core_id = coordinate("CHIP_ROW")? << 6 | coordinate("CHIP_COL")?;
    let (dram_base, dram_bytes) = (entries.hex("EMEM_EPI_BASE", 0x1000)?, entries.hex("EMEM_SIZE", 0x1000)?);
    if dram_bytes < 2 * RESERVED_BYTES || dram_base >> 20 == 0 || dram_base.checked_add(dram_bytes).is_none() {
        return Err(HdfError::LittleDram);
    }
    let geometry = Geometry { model, first_core_id, dram_base, dram_bytes };
    // The driver would map such a range, and raise SIGBUS at the first hole in it.
    if (0..geometry.cores())
        .any(|core| (dram_base >> 20..=(dram_base + dram_bytes - 1) >> 20).contains(&geometry.id(core)))
    {
        return Err(HdfError::DramOnCores);
    }
    let has_fpga = entries.0.iter().any(|entry| entry.1 == "ESYS_REGS_BASE");
    Ok(Description {
        geometry,
        dram_offset: entries.hex("EMEM_BASE_ADDRESS", 0x1000)?,
        fpga_base: has_fpga.then(|| entries.hex("ESYS_REGS_BASE", 4)).transpose()?,
    })
}
