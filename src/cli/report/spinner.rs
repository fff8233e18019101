//! A spinner on stderr, drawn only once a wait is long enough to notice.

use std::io::{self, IsTerminal, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const PATIENCE: Duration = Duration::from_millis(300);
const FRAME: Duration = Duration::from_millis(100);

/// It does nothing unless stderr is a terminal.
pub struct Spinner(Option<Arc<Mutex<Option<Wait>>>>);

struct Wait {
    since: Instant,
    label: String,
    /// Dropping it clears its line.
    drawn: Option<ProgressBar>,
}

impl Spinner {
    pub fn new() -> Self {
        if !io::stderr().is_terminal() {
            return Self(None);
        }
        let wait = Arc::default();
        let watched = Arc::downgrade(&wait);
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(FRAME).await;
                let Some(wait) = watched.upgrade() else { return };
                if let Some(wait) = &mut *lock(&wait)
                    && wait.since.elapsed() > PATIENCE
                {
                    wait.draw();
                }
            }
        });
        Self(Some(wait))
    }

    pub fn wait_for(&self, label: impl FnOnce() -> String) {
        if let Some(wait) = &self.0 {
            *lock(wait) = Some(Wait { since: Instant::now(), label: label(), drawn: None });
        }
    }

    /// Call it before printing.
    pub fn clear(&self) {
        if let Some(wait) = &self.0 {
            *lock(wait) = None;
        }
    }
}

impl Wait {
    fn draw(&mut self) {
        let bar = self.drawn.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("  {spinner:.cyan} {wide_msg}")
                .expect("the template is fixed");
            ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear)
        });
        bar.set_message(format!("{}  {:.1} s", self.label, self.since.elapsed().as_secs_f64()));
        bar.tick();
        // The cursor is left at the line's end, where an echoed `^C` would wrap and strand the
        // line.
        let _ = io::stderr().write_all(b"\r");
    }
}

fn lock(wait: &Mutex<Option<Wait>>) -> MutexGuard<'_, Option<Wait>> {
    wait.lock().unwrap_or_else(PoisonError::into_inner)
}
