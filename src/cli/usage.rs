//! A wrong command line, as the same rejection that any other bad input gets.

use std::error::Error as _;
use std::ffi::OsString;

use clap::Command;
use clap::error::{ContextKind, ContextValue, Error, ErrorKind};
use stepwell_runner::{Rejection, codes, echo};

/// Describes what the parser refused in `words`, the arguments after the program's name.
pub fn rejection(error: &Error, mut root: Command, words: &[OsString]) -> Rejection {
    root.build();
    let command =
        words.iter().fold(&root, |command, word| command.find_subcommand(word).unwrap_or(command));
    let name = command.get_bin_name().unwrap_or(command.get_name());
    let texts = |kind| match error.get(kind) {
        Some(ContextValue::String(text)) => vec![text.clone()],
        Some(ContextValue::Strings(texts)) => texts.clone(),
        _ => Vec::new(),
    };
    let argument = texts(ContextKind::InvalidArg).join(", ");
    let flag = argument.split([' ', '=']).next().unwrap_or_default();
    let value = texts(ContextKind::InvalidValue).concat();
    let commands: Vec<_> =
        command.get_subcommands().filter(|sub| !sub.is_hide_set()).map(Command::get_name).collect();
    let longs = command.get_arguments().filter_map(|argument| argument.get_long());
    let flags: Vec<_> = longs.map(|long| format!("--{long}")).collect();
    let invalid = |message: String| Rejection::new(codes::FLAG_INVALID, message).field(flag);

    let rejection = match error.kind() {
        ErrorKind::InvalidSubcommand => {
            let given = texts(ContextKind::InvalidSubcommand).concat();
            Rejection::not_among(codes::UNKNOWN_COMMAND, "command", &given, &commands)
        }
        ErrorKind::MissingSubcommand | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            Rejection::new(codes::UNKNOWN_COMMAND, format!("`{name}` needs a command"))
                .admitted(commands)
        }
        ErrorKind::UnknownArgument if flags.iter().any(|known| known == flag) => {
            Rejection::new(codes::UNKNOWN_FLAG, format!("`{flag}` must come after `{name}`"))
                .field(flag)
        }
        ErrorKind::UnknownArgument if flag.starts_with('-') => {
            Rejection::not_among(codes::UNKNOWN_FLAG, "flag", flag, &flags)
        }
        // The word is not echoed: a stray one is often the rest of an unquoted password.
        ErrorKind::UnknownArgument => {
            Rejection::new(codes::UNKNOWN_FLAG, format!("`{name}` was given too many arguments"))
        }
        ErrorKind::MissingRequiredArgument => {
            Rejection::new(codes::MISSING_ARGUMENT, format!("`{name}` needs {argument}"))
                .field(&argument)
        }
        ErrorKind::InvalidValue if value.is_empty() => {
            Rejection::new(codes::MISSING_ARGUMENT, format!("`{flag}` needs a value"))
                .field(flag)
                .admitted(texts(ContextKind::ValidValue))
        }
        ErrorKind::InvalidValue => {
            let code =
                if flag == "--backend" { codes::BACKEND_INVALID } else { codes::FLAG_INVALID };
            let what = format!("{} value", flag.trim_matches(['[', ']', '<', '>']));
            Rejection::not_among(code, &what, &value, &texts(ContextKind::ValidValue)).field(flag)
        }
        ErrorKind::ValueValidation => match error.source() {
            Some(cause) if let Some(own) = cause.downcast_ref::<Rejection>() => {
                return own.clone().field(flag);
            }
            cause => {
                let cause = cause.map_or_else(|| "not usable".to_owned(), ToString::to_string);
                invalid(format!("`{flag}` cannot be `{}`: {}", echo(&value), echo(&cause)))
                    .given(value)
                    .constraint(cause)
            }
        },
        ErrorKind::ArgumentConflict => {
            let rule = match texts(ContextKind::PriorArg).join(", ") {
                other if other == argument => "can be given only once".to_owned(),
                other => format!("cannot be used with `{other}`"),
            };
            invalid(format!("`{flag}` {rule}")).constraint(rule)
        }
        ErrorKind::TooManyValues => {
            invalid(format!("`{flag}` takes no value")).constraint("takes no value")
        }
        other => Rejection::new(codes::FLAG_INVALID, other.to_string()),
    };
    rejection.recovery(format!("Correct the command line; `{name} --help` describes it."))
}
