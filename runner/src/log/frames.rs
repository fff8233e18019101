//! Collapses the native stack that V8 prints as it dies, which would crowd the script's own words
//! out of the log.

const FATAL: &str = "FATAL ERROR";
/// Fewer frames than this are left as they are.
const MIN_FRAMES: usize = 3;
/// A longer line is not a frame.
const MAX_LINE: usize = 4096;

#[derive(Default)]
pub(super) struct Frames {
    /// How much of `FATAL` the text so far ends in. Once all of it has been seen, this stays at its
    /// length.
    seen: usize,
    /// Whether the current line is known not to be a frame, and so has not been held.
    passing: bool,
    line: String,
    /// The frames of the current run, while they are too few to collapse.
    run: String,
    count: usize,
}

impl Frames {
    pub(super) fn push(&mut self, text: &str, out: &mut String) {
        let (before, after) = text.split_at(self.until_fatal(text));
        out.push_str(before);
        for part in after.split_inclusive('\n') {
            let ends = part.ends_with('\n');
            if self.passing {
                out.push_str(part);
            } else {
                self.line.push_str(part);
                self.settle(ends, out);
            }
            self.passing &= !ends;
        }
    }

    pub(super) fn finish(&mut self, out: &mut String) {
        self.settle(true, out);
        self.end_run(out);
    }

    /// How much of `text` comes before the end of the first `FATAL`.
    fn until_fatal(&mut self, text: &str) -> usize {
        if self.seen == FATAL.len() {
            return 0;
        }
        for (index, byte) in text.bytes().enumerate() {
            self.seen = if byte == FATAL.as_bytes()[self.seen] {
                self.seen + 1
            } else {
                usize::from(byte == b'F')
            };
            if self.seen == FATAL.len() {
                self.passing = true;
                return index + 1;
            }
        }
        text.len()
    }

    fn settle(&mut self, line_ended: bool, out: &mut String) {
        match is_frame(&self.line) {
            Some(true) if line_ended => {
                self.count += 1;
                if self.count < MIN_FRAMES {
                    self.run.push_str(&self.line);
                }
            }
            Some(true) | None if !line_ended => return,
            _ => {
                self.end_run(out);
                out.push_str(&self.line);
                self.passing = true;
            }
        }
        self.line.clear();
    }

    fn end_run(&mut self, out: &mut String) {
        match std::mem::take(&mut self.count) {
            ..MIN_FRAMES => out.push_str(&self.run),
            count => out.push_str(&format!("[{count} native stack frames]\n")),
        }
        self.run.clear();
    }
}

/// Whether a line begins as ` 12: 0x` does, or `None` if it is too short to tell.
fn is_frame(line: &str) -> Option<bool> {
    let number = line.trim_start_matches(' ');
    let rest = number.trim_start_matches(|character: char| character.is_ascii_digit());
    match rest {
        _ if line.len() > MAX_LINE => Some(false),
        "" => None,
        _ if rest.len() == number.len() => Some(false),
        ":" | ": " | ": 0" => None,
        _ => Some(rest.starts_with(": 0x")),
    }
}
