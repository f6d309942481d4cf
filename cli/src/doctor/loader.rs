//! Asks the system's ICD loader, as an application would. It is opened at run time because it may be missing.

use std::ffi::{CStr, CString, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;

type Handle = *mut c_void;
type GetPlatformIds = unsafe extern "C" fn(u32, *mut Handle, *mut u32) -> i32;
type GetDeviceIds = unsafe extern "C" fn(Handle, u64, u32, *mut Handle, *mut u32) -> i32;
type GetInfo = unsafe extern "C" fn(Handle, u32, usize, *mut u8, *mut usize) -> i32;

const PLATFORM_NAME: u32 = 0x0902;
const DEVICE_NAME: u32 = 0x102B;
const DEVICE_TYPE_ALL: u64 = 0xFFFF_FFFF;
const MOST_HANDLES: usize = 64;

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error(transparent)]
    Path(#[from] std::ffi::NulError),
    /// In the words of `dlerror`.
    #[error("{0}")]
    Refused(String),
    #[error("it has no {}", .0.to_string_lossy())]
    NoSymbol(&'static CStr),
    #[error("the loader does not list epicl\nto see why, type: OCL_ICD_DEBUG=7 epicl doctor")]
    Unlisted,
}

/// It follows the word "names".
#[derive(Debug, thiserror::Error)]
pub enum BadDriver {
    #[error("no library")]
    Unnamed,
    #[error("{0:?}, which cannot be loaded: {1}")]
    Unloadable(PathBuf, LoadError),
}

/// Stays open.
pub struct Library(Handle);

fn handles(list: impl FnOnce(u32, *mut Handle, *mut u32) -> i32) -> Vec<Handle> {
    let (mut handles, mut count) = (vec![null_mut(); MOST_HANDLES], 0);
    let is_listed = list(MOST_HANDLES as u32, handles.as_mut_ptr(), &raw mut count) == 0;
    handles.truncate(if is_listed { count as usize } else { 0 });
    handles
}

impl Library {
    pub fn open(path: &Path) -> Result<Self, LoadError> {
        let path = CString::new(path.as_os_str().as_bytes())?;
        // SAFETY: applications open these libraries too, and `dlerror` has a message after a failure.
        unsafe {
            let handle = libc::dlopen(path.as_ptr(), libc::RTLD_LAZY | libc::RTLD_LOCAL);
            if handle.is_null() {
                Err(LoadError::Refused(CStr::from_ptr(libc::dlerror()).to_string_lossy().into()))
            } else {
                Ok(Self(handle))
            }
        }
    }

    pub fn open_driver(path: &Path) -> Result<(), BadDriver> {
        let entry = Self::open(path).and_then(|library| library.symbol(c"clGetExtensionFunctionAddress"));
        match entry {
            _ if path.as_os_str().is_empty() => Err(BadDriver::Unnamed),
            Err(why) => Err(BadDriver::Unloadable(path.into(), why)),
            Ok(_) => Ok(()),
        }
    }

    fn symbol(&self, name: &'static CStr) -> Result<Handle, LoadError> {
        // SAFETY: the handle is open.
        let address = unsafe { libc::dlsym(self.0, name.as_ptr()) };
        if address.is_null() { Err(LoadError::NoSymbol(name)) } else { Ok(address) }
    }

    /// The names of the devices of the platform with this name.
    pub fn devices_of(&self, platform: &str) -> Result<Vec<String>, LoadError> {
        // SAFETY: the types are the API's, handles come from the loader, and each buffer has the size that is given.
        unsafe {
            let platform_ids = std::mem::transmute::<Handle, GetPlatformIds>(self.symbol(c"clGetPlatformIDs")?);
            let device_ids = std::mem::transmute::<Handle, GetDeviceIds>(self.symbol(c"clGetDeviceIDs")?);
            let platform_info = std::mem::transmute::<Handle, GetInfo>(self.symbol(c"clGetPlatformInfo")?);
            let device_info = std::mem::transmute::<Handle, GetInfo>(self.symbol(c"clGetDeviceInfo")?);
            let text = |info: GetInfo, handle, query| {
                let mut bytes = [0; 4096];
                info(handle, query, bytes.len() - 1, bytes.as_mut_ptr(), null_mut());
                CStr::from_bytes_until_nul(&bytes).unwrap_or_default().to_string_lossy().into_owned()
            };
            let platforms = handles(|room, list, count| platform_ids(room, list, count));
            let ours = platforms.into_iter().find(|&handle| text(platform_info, handle, PLATFORM_NAME) == platform);
            let ours = ours.ok_or(LoadError::Unlisted)?;
            let devices = handles(|room, list, count| device_ids(ours, DEVICE_TYPE_ALL, room, list, count));
            Ok(devices.into_iter().map(|device| text(device_info, device, DEVICE_NAME)).collect())
        }
    }
}
