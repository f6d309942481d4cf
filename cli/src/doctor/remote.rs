//! Whether each machine in `EPICL_REMOTE` answers, and where its kernels are compiled.

use epicl_compiler_driver::Toolchain;
use epicl_config::Settings;
use epicl_runtime::device::Device;

use crate::report::Report;

fn describe(device: &dyn Device) -> String {
    let properties = device.properties();
    let place = if Toolchain::find(properties.target).is_ok() { "here" } else { "there" };
    format!("{} (compiled {place})", properties.name)
}

pub fn check(report: &mut Report, settings: &'static Settings) {
    for (destination, devices) in epicl_device_remote::connect_all(settings) {
        let names =
            devices.map(|devices| devices.iter().map(|device| describe(&**device)).collect::<Vec<_>>().join(", "));
        let Settings { remote_shell: shell, remote_command: command, .. } = settings;
        let subject = format!("remote {destination}");
        match names {
            Err(error @ epicl_device_remote::Error::Shell { .. }) => report.fail(
                &subject,
                format_args!("{error}\nthis must work without a prompt: {shell} {destination} {command} --version"),
            ),
            other => _ = report.check(&subject, other),
        }
    }
}
