//! The user's own folders.

use std::path::PathBuf;

use etcetera::BaseStrategy;

/// Where the user's `config.yaml` and `secrets.env` lie: `$XDG_CONFIG_HOME/stepwell`, else
/// `~/.config/stepwell`. It is `None` for a user with no home, and need not exist.
pub fn config_dir() -> Option<PathBuf> {
    Some(etcetera::choose_base_strategy().ok()?.config_dir().join("stepwell"))
}

/// Where compiled code is kept: `$XDG_CACHE_HOME/stepwell`, else `~/.cache/stepwell`.
/// It is `None` for a user with no home, and need not exist.
pub fn cache_dir() -> Option<PathBuf> {
    Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("stepwell"))
}
