//! The man page and the settings' reference, made from the command line's and the settings' own declarations.

use crate::{Cli, Outcome};
use clap::{Args, CommandFactory, ValueEnum};
use epicl_config::DECLARATIONS;
use std::process::ExitCode;

const SOURCES: &str = "Settings are read once per process: from `/etc/epicl.toml`, then from \
    `$XDG_CONFIG_HOME/epicl.toml` (by default `~/.config/epicl.toml`), then from the environment. A later source wins, \
    and an empty value counts as none.";
const MISTAKES: &str = "A value or a file that cannot be used is passed over, with a warning in every build log and \
    from `epicl doctor`. A relative path starts at the application's working directory.";

/// Print a generated page of the manual
#[derive(Args)]
pub struct Arguments {
    page: Page,
}

#[derive(Clone, Copy, ValueEnum)]
enum Page {
    /// docs/epicl.1
    Man,
    /// docs/settings.md
    Settings,
}

pub fn settings_in_force() -> String {
    let given = &epicl_config::settings().given;
    let entries = DECLARATIONS.iter().map(|declaration| {
        let value = given.iter().rfind(|given| given.name == declaration.name);
        let value =
            value.map(|given| format!("    Now: {} (from {})\n", given.value, given.origin)).unwrap_or_default();
        let (variable, name, meaning) = (declaration.variable(), declaration.name, declaration.meaning());
        let (accepts, default) = (declaration.accepts, declaration.default);
        format!("{variable}, {name}\n    {meaning}\n    Takes {accepts}. Default: {default}.\n").replace('`', "")
            + &value
    });
    format!("{}\n\n{}", SOURCES.replace('`', ""), entries.collect::<Vec<_>>().join("\n"))
}

fn settings_page() -> String {
    let rows = DECLARATIONS.iter().map(|declaration| {
        let (variable, name, meaning) = (declaration.variable(), declaration.name, declaration.meaning());
        format!("| `{variable}` | `{name}` | {meaning} | {} | {} |\n", declaration.accepts, declaration.default)
    });
    format!(
        "<!-- Written by `make manual` from config/src/lib.rs. -->\n# Settings\n\n{SOURCES}\n\n\
         ```toml\ncpu_threads = 4\nepiphany = \"emulator\"\n```\n\n\
         {MISTAKES} `epicl settings` shows the values in force.\n\n\
         | variable | key in a file | meaning | values | default |\n|---|---|---|---|---|\n{}",
        rows.collect::<String>()
    )
}

fn roff(text: impl ToString) -> String {
    format!("\\&{}\n", text.to_string().replace('\\', "\\e").replace('-', "\\-").replace('`', "").replace('\n', " "))
}

fn option_entry(argument: &clap::Arg) -> String {
    let flags =
        [argument.get_short().map(|short| format!("-{short}")), argument.get_long().map(|long| format!("--{long}"))];
    let mut head = flags.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let mut text = argument.get_help().map(ToString::to_string).unwrap_or_default() + ".";
    if argument.get_action().takes_values() {
        head += &format!(" {}", argument.get_value_names().map_or("", |names| &names[0]));
        let values: Vec<_> = argument.get_possible_values().iter().map(|value| value.get_name().to_owned()).collect();
        text.extend((!values.is_empty()).then(|| format!(" Values: {}.", values.join(", "))));
        text.extend(argument.get_default_values().first().map(|default| format!(" Default: {}.", default.display())));
    }
    format!(".TP\n.B {}{}", roff(head.trim()), roff(text))
}

fn man_page() -> String {
    let mut cli = Cli::command();
    cli.build();
    let about = |command: &clap::Command| command.get_about().map(ToString::to_string).unwrap_or_default();
    let mut page = format!(
        ".\\\" Written by `make manual` from the declarations in cli/ and config/.\n\
         .TH EPICL 1 \"\" \"epicl {}\"\n.SH NAME\nepicl \\- {}.SH SYNOPSIS\n.B epicl\n.I COMMAND\n[\\fIARGUMENTS\\fR]\n\
         .SH DESCRIPTION\nepicl is an OpenCL driver for CPUs and the Epiphany. Applications reach it through the ICD \
         loader, and this command holds its tools.\n.SH COMMANDS\n",
        env!("CARGO_PKG_VERSION"),
        roff(about(&cli))
    );
    for command in cli.get_subcommands_mut().filter(|command| !command.is_hide_set() && command.get_name() != "help") {
        let usage = command.render_usage().to_string().replace("Usage: ", "");
        page += &format!(".SS {}{}", roff(usage), roff(about(command) + "."));
        page.extend(command.get_after_help().map(roff));
        page.extend(command.get_arguments().filter(|argument| argument.get_id() != "help").map(option_entry));
    }
    page += &format!(".SH SETTINGS\n{}{}", roff(SOURCES), roff(MISTAKES));
    for declaration in DECLARATIONS {
        let head = format!("{}, {}", declaration.variable(), declaration.name);
        let text =
            format!("{} Takes {}. Default: {}.", declaration.meaning(), declaration.accepts, declaration.default);
        page += &format!(".TP\n.B {}{}", roff(head), roff(text));
    }
    page + ".SH EXIT STATUS\n0 on success, 1 after an error or a failed check, 2 for a command line that cannot be parsed.\n\
            .B epicl run\nexits as its program does, or with 126 or 127 if that cannot be started.\n\
            .SH SEE ALSO\n.BR clinfo (1),\n.BR libOpenCL (7)\n"
}

pub fn main(arguments: &Arguments) -> Outcome {
    crate::print(match arguments.page {
        Page::Man => man_page(),
        Page::Settings => settings_page(),
    })?;
    Ok(ExitCode::SUCCESS)
}
