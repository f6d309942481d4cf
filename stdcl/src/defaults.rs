//! The default contexts: which devices each gets, by its environment variables.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::OpenOptionsExt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering};

use opencl_sys::{
    CL_DEVICE_NAME, CL_DEVICE_TYPE_ACCELERATOR, CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU,
    CL_PLATFORM_NAME,
};

use crate::context::Context;
use crate::error::{call, warn};
use crate::opencl::{Device, Platform};

macro_rules! contexts {
    ($($variable:ident $name:literal $devices:literal,)*) => {
        $(#[unsafe(export_name = $name)]
        static $variable: AtomicPtr<Context> = AtomicPtr::new(std::ptr::null_mut());)*

        static DEFAULTS: &[(&AtomicPtr<Context>, &str, &str)] = &[$((&$variable, $name, $devices),)*];
    };
}

contexts! {
    STDDEV "stddev" "all",
    STDCPU "stdcpu" "cpu",
    STDGPU "stdgpu" "gpu",
    STDACC "stdacc" "acc",
    STDRPU "stdrpu" "",
    STDNPU "stdnpu" "remote",
}

static CONTEXTS: OnceLock<Vec<&'static Context>> = OnceLock::new();

/// Programs test the variables before they call anything, so they are set as the library is loaded.
#[used]
#[unsafe(link_section = ".init_array")]
static AT_LOAD: extern "C" fn() = at_load;

extern "C" fn at_load() {
    call("start", (), || {
        CONTEXTS.get_or_init(choose_all);
        Ok(())
    });
}

pub fn all() -> &'static [&'static Context] {
    CONTEXTS.get().map_or(&[], Vec::as_slice)
}

fn choose_all() -> Vec<&'static Context> {
    let mut platforms = Platform::all();
    platforms.sort_by_key(|platform| !platform.is_epicl());
    let chosen = DEFAULTS.iter().filter_map(|&(variable, name, devices)| {
        let context: &Context = Box::leak(Box::new(choose(&platforms, name, devices)?));
        variable.store(std::ptr::from_ref(context).cast_mut(), Ordering::Relaxed);
        Some(context)
    });
    chosen.collect()
}

/// In lower case. An empty value counts as none.
fn setting(variable: &str) -> Option<String> {
    Some(std::env::var_os(variable)?.to_string_lossy().trim().to_lowercase()).filter(|value| !value.is_empty())
}

fn words(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|word| !word.is_empty())
}

fn devices_called(platform: Platform, word: &str) -> Vec<Device> {
    match word {
        "all" => platform.devices(CL_DEVICE_TYPE_ALL),
        "cpu" => platform.devices(CL_DEVICE_TYPE_CPU),
        "gpu" => platform.devices(CL_DEVICE_TYPE_GPU),
        "acc" | "accelerator" => platform.devices(CL_DEVICE_TYPE_ACCELERATOR),
        // Such a device is called "NAME on DESTINATION".
        "remote" if platform.is_epicl() => devices_called(platform, " on "),
        _ => {
            let all = platform.devices(CL_DEVICE_TYPE_ALL).into_iter();
            all.filter(|device| device.text(CL_DEVICE_NAME).to_lowercase().contains(word)).collect()
        }
    }
}

fn choose(platforms: &[Platform], name: &'static str, default_devices: &str) -> Option<Context> {
    let prefix = name.to_uppercase();
    if setting(&prefix).is_some_and(|value| value == "0") {
        return None;
    }
    let [devices_variable, name_variable, most_variable, lock_variable] =
        ["DEVICES", "PLATFORM_NAME", "MAX_NDEV", "LOCK"].map(|suffix| format!("{prefix}_{suffix}"));

    let mut platforms = platforms.to_vec();
    if let Some(preferred) = setting(&name_variable) {
        platforms.sort_by_key(|platform| {
            let name = platform.text(CL_PLATFORM_NAME).to_lowercase();
            words(&preferred).position(|word| name.contains(word)).unwrap_or(usize::MAX)
        });
    }
    let mapping = setting(&devices_variable);
    let found = platforms.into_iter().find_map(|platform| {
        let lists = words(mapping.as_deref().unwrap_or(default_devices)).map(|word| devices_called(platform, word));
        let lists: Vec<_> = lists.collect();
        (!lists.is_empty() && !lists.iter().any(Vec::is_empty)).then(|| (platform, lists.concat()))
    });
    if let (None, Some(mapping)) = (&found, mapping) {
        warn(&devices_variable, format_args!("no platform has all of `{mapping}`, so {name} is null"));
    }
    let (platform, devices) = found?;

    let most = setting(&most_variable).and_then(|most| {
        most.parse().inspect_err(|_| warn(&most_variable, format_args!("`{most}` is not a number of devices"))).ok()
    });
    let lock = setting(&lock_variable);
    let is_free = |&(index, _): &(usize, Device)| {
        lock.as_ref().is_none_or(|id| claim((id, name, index)).is_ok_and(|is_ours| is_ours))
    };
    let free = devices.into_iter().enumerate().filter(is_free).take(most.unwrap_or(usize::MAX));
    let devices: Vec<_> = free.map(|(_, device)| device).collect();
    (!devices.is_empty()).then(|| Context::new(name, platform, devices))
}

/// Takes a lock until the process ends, unless another process has it.
fn claim(key: impl Hash) -> std::io::Result<bool> {
    let mut hasher = DefaultHasher::new();
    // SAFETY: `getuid` has no conditions.
    (key, unsafe { libc::getuid() }).hash(&mut hasher);
    let path = std::env::temp_dir().join(format!("stdcl-{:016x}.lock", hasher.finish()));
    let opened = File::options().create(true).append(true).mode(0o600).custom_flags(libc::O_NOFOLLOW).open(&path);
    let file = opened.inspect_err(|error| warn(&path.to_string_lossy(), error))?;
    Ok(file.try_lock().map(|()| std::mem::forget(file)).is_ok())
}
