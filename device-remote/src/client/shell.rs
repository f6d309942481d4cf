//! The process that carries a session: `$EPICL_REMOTE_SHELL DESTINATION $EPICL_REMOTE_COMMAND serve`.

use std::io::{BufRead, BufReader, Read};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use epicl_config::Settings;
use epicl_os::child::{Child, Tether};
use epicl_runtime::process;

use crate::{Error, lock};

/// How long a shell whose input has closed may take to end by itself.
const GRACE: Duration = Duration::from_millis(500);
const KEPT_LINES: usize = 4;
const MAX_LINE_BYTES: u64 = 400;

pub struct Shell {
    child: Child,
    /// With it comes a process group, which a Ctrl-C that the application handles does not reach.
    tether: Tether,
    /// The last lines of its standard error.
    diagnostics: Arc<Mutex<Vec<String>>>,
    /// Disconnects when its standard error closes.
    has_closed: mpsc::Receiver<()>,
}

/// ssh pastes parts of a destination into the shell text of `ProxyCommand` and `Match exec`.
fn is_destination(text: &str) -> bool {
    let is_plain = text.chars().all(|c| c.is_alphanumeric() || "._-+@:/[]%".contains(c));
    is_plain && !text.is_empty() && !text.split(['@', '/']).any(|part| part.starts_with('-'))
}

fn command(destination: &str, settings: &Settings) -> Result<Command, Error> {
    if !is_destination(destination) {
        return Err(Error::Destination);
    }
    let words = shlex::split(&settings.remote_shell).unwrap_or_default();
    let (program, options) = words.split_first().ok_or(Error::ShellSyntax)?;
    let mut command = Command::new(program);
    if Path::new(program).ends_with("ssh") {
        // ssh takes the first value that it is given for an option.
        command.args(["-o", "BatchMode=yes"]).args(options).args(["-T", "-x"]);
        // These end an ssh that has outlived both this process and its link.
        let seconds = settings.remote_timeout.as_secs().clamp(1, 1 << 20);
        command.args(["-o", &format!("ConnectTimeout={seconds}")]);
        command.args(["-o", &format!("ServerAliveInterval={}", seconds.div_ceil(4)), "--"]);
    } else {
        command.args(options);
    }
    command.args([destination, &settings.remote_command, "serve"]);
    // An ssh that a script of the user's starts must not prompt either.
    command.env("SSH_ASKPASS_REQUIRE", "force").env("SSH_ASKPASS", "false").env_remove("LD_PRELOAD");
    Ok(command)
}

/// A copy never has the number of a standard stream, which the application may have closed and still write to.
fn socket_pair() -> std::io::Result<(UnixStream, UnixStream)> {
    let (ours, theirs) = UnixStream::pair()?;
    Ok((ours.try_clone()?, theirs))
}

impl Shell {
    /// Also gives its standard input and output. That is a socket, since a broken pipe would raise a signal.
    pub fn start(destination: &str, settings: &Settings) -> Result<(Self, UnixStream), Error> {
        let command = command(destination, settings)?;
        let ((ours, theirs), (errors, their_errors)) = (socket_pair()?, socket_pair()?);
        let (diagnostics, (is_open, has_closed)) = (Arc::<Mutex<Vec<_>>>::default(), mpsc::channel());
        let (kept, prefix) = (diagnostics.clone(), settings.log.then(|| destination.to_owned()));
        super::spawn("epicl-ssh-log", move || {
            let (_is_open, mut errors, mut bytes) = (is_open, BufReader::new(errors), Vec::new());
            while errors.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes).is_ok_and(|count| count > 0) {
                let line = String::from_utf8_lossy(&std::mem::take(&mut bytes)).trim().replace(char::is_control, " ");
                prefix.iter().for_each(|prefix| process::log(format_args!("{prefix}: {line}")));
                let mut kept = lock(&kept);
                kept.extend((!line.is_empty()).then_some(line));
                if kept.len() > KEPT_LINES {
                    kept.remove(0);
                }
            }
        })?;
        let program = command.get_program().to_string_lossy().into_owned();
        let (child, tether) = Child::spawn_tethered(&command, [theirs.as_fd(), theirs.as_fd(), their_errors.as_fd()])
            .map_err(|cause| Error::ShellStart { program, cause: cause.into() })?;
        Ok((Self { child, tether, diagnostics, has_closed }, ours))
    }

    /// Ends the process, whose input has been closed, and adds what it said to `cause`.
    pub fn end(self, cause: Error) -> Error {
        let _ = self.has_closed.recv_timeout(GRACE);
        self.tether.cut();
        self.child.kill();
        let diagnostics = lock(&self.diagnostics).join(" ");
        match cause {
            Error::Closed | Error::Io(_) | Error::NoGreeting | Error::Silence(_) if !diagnostics.is_empty() => {
                Error::Shell { cause: cause.into(), diagnostics }
            }
            _ => cause,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_destination_is_never_an_option_or_shell_text() {
        for good in ["node2", "parallella@board-1.lab", "ssh://me@[fe80::1%eth0]:2222", "josé@café"] {
            assert!(command(good, &Settings::default()).is_ok(), "{good}");
        }
        for bad in ["", "-oProxyCommand=x", "me@-x", "ssh://-x", "a b", "a;b", "$(a)", "`a`", "a\nb", "a'b"] {
            assert!(matches!(command(bad, &Settings::default()), Err(Error::Destination)), "{bad}");
        }
    }

    #[test]
    fn only_ssh_gets_options() {
        let words = |shell: &str| {
            let command = command("board", &Settings { remote_shell: shell.into(), ..Settings::default() }).unwrap();
            command.get_args().map(|word| word.to_str().unwrap()).collect::<Vec<_>>().join("|")
        };
        assert_eq!(words("rsh -l 'a b'"), "-l|a b|board|epicl|serve");
        let ssh = words("/usr/bin/ssh -p 22");
        assert!(ssh.starts_with("-o|BatchMode=yes|-p|22|-T|") && ssh.ends_with("|--|board|epicl|serve"), "{ssh}");
    }
}
