//! Reads the settings files and the environment. A driver cannot refuse to start, so what is wrong is passed over and
//! recorded in [`Settings::problems`].

use crate::{DECLARATIONS, Declaration, Given, Settings, folders};
use std::ffi::OsStr;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

const MAX_FILE_BYTES: u64 = 1 << 20;

/// The settings files, in the order of reading.
pub fn files() -> Vec<PathBuf> {
    let own = folders::config_home().map(|folder| folder.join("epicl.toml"));
    [Some("/etc/epicl.toml".into()), own].into_iter().flatten().collect()
}

fn read_text(path: &Path) -> std::io::Result<String> {
    let metadata = path.metadata()?;
    if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
        return Err(std::io::Error::other("a settings file must be a plain file of at most 1 MiB"));
    }
    Ok(String::from_utf8_lossy(&std::fs::read(path)?).into_owned())
}

impl Settings {
    pub fn load() -> Self {
        let mut settings = Self::default();
        for path in files() {
            match read_text(&path) {
                Ok(text) => settings.apply_toml(&text, &path.display().to_string()),
                Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
                Err(error) => settings.problems.push(format!("{} is ignored: {error}", path.display())),
            }
        }
        for declaration in DECLARATIONS {
            let variable = declaration.variable();
            if let Some(text) = std::env::var_os(&variable) {
                settings.apply(declaration, &text, &variable);
            }
        }
        // The application may change its working directory later.
        for folder in [&mut settings.cache_dir, &mut settings.keep_dir].into_iter().flatten() {
            if let Ok(absolute) = std::path::absolute(&*folder) {
                *folder = absolute;
            }
        }
        settings
    }

    /// The cache's folder, whether or not the cache is on.
    pub fn cache_folder(&self) -> Option<PathBuf> {
        self.cache_dir.clone().or_else(|| Some(folders::cache_home()?.join("epicl")))
    }

    fn apply_toml(&mut self, text: &str, origin: &str) {
        let table = match text.parse::<toml::Table>() {
            Ok(table) => table,
            Err(error) => {
                let (before, rest) =
                    text.split_at_checked(error.span().map_or(0, |span| span.start)).unwrap_or_default();
                let line = 1 + before.matches('\n').count();
                let at = rest.chars().next().map_or("the end".into(), |character| format!("{character:?}"));
                let why = if error.message().is_empty() { "invalid TOML" } else { error.message() }.replace('\n', "; ");
                return self.problems.push(format!("{origin} is ignored: line {line}, at {at}: {why}"));
            }
        };
        for (name, value) in table {
            let Some(declaration) = DECLARATIONS.iter().find(|declaration| declaration.name == name) else {
                self.problems.push(format!("{origin}: there is no setting `{name}`"));
                continue;
            };
            match value {
                toml::Value::String(text) => self.apply(declaration, text.as_ref(), origin),
                toml::Value::Array(_) | toml::Value::Table(_) => {
                    self.problems.push(format!("{origin}: `{name}` takes one value: {}", declaration.accepts));
                }
                other => self.apply(declaration, other.to_string().as_ref(), origin),
            }
        }
    }

    fn apply(&mut self, declaration: &Declaration, text: &OsStr, origin: &str) {
        if text.is_empty() {
            return;
        }
        let (name, value) = (declaration.name, text.to_string_lossy().into_owned());
        match self.assign(name, text) {
            Some(()) => self.given.push(Given { name, value, origin: origin.into() }),
            None => {
                self.problems.push(format!("{origin}: `{value}` is ignored: `{name}` takes {}", declaration.accepts))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Settings {
        let mut settings = Settings::default();
        settings.apply_toml(text, "file");
        settings
    }

    #[test]
    fn files_as_people_save_them_read_alike() {
        let clean = read("cpu_threads = 3\nexplain = true\nepiphany_watchdog = 1.5\n");
        assert_eq!((clean.cpu_threads, clean.explain, clean.problems.len()), (Some(3), true, 0));
        assert_eq!(read("\u{feff}# réglages\r\ncpu_threads = 3\r\nexplain = true\r\nepiphany_watchdog = 1.5"), clean);
    }

    #[test]
    fn a_bad_value_is_named_and_the_rest_applies() {
        let settings = read("cpu_width = 3\ncolour = 1\nlog = 1\n");
        assert_eq!((settings.cpu_width, settings.log), (None, true));
        assert_eq!(
            settings.problems,
            ["file: there is no setting `colour`", "file: `3` is ignored: `cpu_width` takes 1, 2, 4, 8, 16, 32 or 64"]
        );
        assert!(read("log = 1\ncheck = \n").problems[0].starts_with("file is ignored: line 2, at '\\n': "));
        assert!(read("# old Mac\rlog = 1").problems[0].starts_with("file is ignored: line 1, at '\\r': invalid"));
        assert!(read("log\u{a0}= 1").problems[0].starts_with("file is ignored: line 1, at '\\u{a0}': "));
    }
}
