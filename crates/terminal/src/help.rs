//! Reading the command line, with its help and its complaints in the reader's language.

use std::{
    error::Error as _,
    process,
    sync::atomic::{AtomicBool, Ordering},
};

use clap::{
    Arg, Command, CommandFactory, Parser,
    error::{ContextKind, ErrorKind},
};
use turnwise_flow::{Fault, Language, Words, words};

/// A command line that is right is read without the descriptions, so that it pays nothing for them.
static IS_DESCRIBING: AtomicBool = AtomicBool::new(false);

/// A text of the help. Clap keeps some of them for good.
pub fn described(words: fn() -> Words) -> &'static str {
    if IS_DESCRIBING.load(Ordering::Relaxed) { words().to_local().leak() } else { "" }
}

/// Ends the program if the command line is wrong, or asks for help. `complain` prints a fault.
pub fn parse<Cli: Parser>(complain: fn(&Fault)) -> Cli {
    Cli::try_parse().unwrap_or_else(|undescribed| {
        let error = command::<Cli>().try_get_matches().err().unwrap_or(undescribed);
        // Clap's own complaints are in English.
        let Some(complaint) = complaint(&error).filter(|_| Language::local() != Language::English) else {
            error.exit()
        };
        complain(&Fault::new("invalid-arguments", Words::join([complaint, words!(help.see_help)], "\n")));
        process::exit(error.exit_code())
    })
}

/// With its descriptions.
pub fn command<Cli: CommandFactory>() -> Command {
    IS_DESCRIBING.store(true, Ordering::Relaxed);
    let mut command = Cli::command();
    if Language::local() == Language::English {
        return command;
    }
    // This adds the help's own flags and subcommand.
    command.build();
    translated(command)
}

/// Replaces the words that clap adds itself.
fn translated(command: Command) -> Command {
    let usage = words!(help.usage, usage = "{usage}");
    let command = match command.get_name() {
        "help" => command.about(described(|| words!(help.help_command))),
        _ => command,
    };
    command
        .help_template(format!("{{about-with-newline}}\n{}\n\n{{all-args}}{{after-help}}", usage.local()))
        .subcommand_help_heading(described(|| words!(help.commands)))
        .mut_args(translated_argument)
        .mut_subcommands(translated)
}

fn translated_argument(argument: Arg) -> Arg {
    let heading = match argument.get_help_heading() {
        Some(own) => own.to_owned().leak(),
        None if argument.is_positional() => described(|| words!(help.arguments)),
        None => described(|| words!(help.options)),
    };
    let mut help = match argument.get_id().as_str() {
        "help" => words!(help.help_flag),
        "version" => words!(help.version_flag),
        _ => Words::verbatim(argument.get_help().map(ToString::to_string).unwrap_or_default()),
    };
    let argument = argument.help_heading(heading);
    if !argument.get_action().takes_values() {
        return argument.help(help.to_local());
    }
    if let Some(value) = argument.get_default_values().first() {
        help += words!(help.default, value = value.to_string_lossy());
    }
    let values = argument.get_possible_values();
    if !values.is_empty() {
        help += words!(help.possible_values, values = Words::list(values.iter().map(|value| value.get_name())));
    }
    argument.help(help.local().trim_start().to_owned()).hide_default_value(true).hide_possible_values(true)
}

fn complaint(error: &clap::Error) -> Option<Words> {
    let part = |kind| error.get(kind).map(ToString::to_string).unwrap_or_default();
    let argument = part(ContextKind::InvalidArg);
    let value = part(ContextKind::InvalidValue);
    let complaint = match error.kind() {
        ErrorKind::UnknownArgument => words!(help.unknown_argument, argument),
        ErrorKind::InvalidSubcommand => words!(help.unknown_command, command = part(ContextKind::InvalidSubcommand)),
        ErrorKind::MissingRequiredArgument => words!(help.missing_argument, argument),
        ErrorKind::ArgumentConflict if argument == part(ContextKind::PriorArg) => words!(help.repeated, argument),
        ErrorKind::ArgumentConflict => words!(help.conflict, argument, other = part(ContextKind::PriorArg)),
        ErrorKind::InvalidValue if value.is_empty() => words!(help.missing_value, argument),
        ErrorKind::InvalidValue => {
            words!(help.invalid_value, argument, value)
                + words!(help.possible_values, values = part(ContextKind::ValidValue))
        }
        ErrorKind::ValueValidation => {
            Words::verbatim(error.source()?.to_string()).within(words!(help.invalid_value, argument, value))
        }
        _ => return None,
    };
    let near = error.get(ContextKind::SuggestedArg).or(error.get(ContextKind::SuggestedSubcommand));
    Some(complaint + near.map(|word| words!(checks.did_you_mean, word = word.to_string())).unwrap_or_default())
}
