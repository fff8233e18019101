//! How a flow, and each of its steps, is tied to a tape.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::model::{Note, Returned};
use super::{Playback, Player, Recorder, Recording};
use crate::secrets::Masking;
use crate::{CancellationToken, Failure, Json, Rejection, ToolReply, codes};

/// One flow's place on a tape that is being recorded or replayed.
#[derive(Clone)]
pub struct Deck {
    flow: Arc<str>,
    reel: Reel,
    /// That of the flow's run, once it has begun a step.
    masking: Arc<OnceLock<Arc<Masking>>>,
}

#[derive(Clone)]
enum Reel {
    Record(Recording),
    Replay(Playback),
}

/// One step's place on a tape.
#[derive(Clone)]
pub enum Track {
    /// The step runs live, and its backend notes what happens.
    Record(Arc<Recorder>),
    /// Nothing may leave the step: its backend asks for each answer.
    Replay(Arc<Player>),
}

impl Deck {
    pub(super) fn recording(recording: Recording, flow: &str) -> Self {
        Self { flow: flow.into(), reel: Reel::Record(recording), masking: Arc::default() }
    }

    pub(super) fn playing(playback: Playback, flow: &str) -> Self {
        Self { flow: flow.into(), reel: Reel::Replay(playback), masking: Arc::default() }
    }

    /// Whether its steps are played back, and not recorded.
    pub fn is_replay(&self) -> bool {
        matches!(self.reel, Reel::Replay(_))
    }

    pub(crate) fn track(
        &self,
        masking: &Arc<Masking>,
        cancel: &CancellationToken,
        id: &str,
    ) -> Track {
        self.masking.get_or_init(|| masking.clone());
        match &self.reel {
            Reel::Record(recording) => Track::Record(recording.recorder(masking, &self.flow, id)),
            Reel::Replay(playback) => {
                Track::Replay(playback.player(masking, cancel, &self.flow, id))
            }
        }
    }

    /// The entries that a replay has not asked for: each step's id, and `METHOD URL` or the name
    /// called, masked.
    pub fn unused(&self) -> Vec<(String, String)> {
        let Reel::Replay(playback) = &self.reel else { return Vec::new() };
        let scrubber = self.masking.get().map(|masking| masking.scrubber());
        playback.unused(&self.flow, &scrubber.unwrap_or_default())
    }
}

impl Track {
    /// Takes a note, if the step is being recorded.
    pub fn note(&self, note: Note) {
        if let Self::Record(recorder) = self {
            recorder.note(note);
        }
    }

    /// The step is about to use something that no tape holds, such as
    /// `a raw socket to localhost:5432`. It is false in a replay, which then fails.
    #[must_use]
    pub fn admits_untaped(&self, what: String) -> bool {
        match self {
            Self::Record(recorder) => recorder.note(Note::Untaped(what)),
            Self::Replay(player) => player.refuse(&what),
        }
        matches!(self, Self::Record(_))
    }

    /// Calls `SERVER/TOOL` by way of `live`, which a replay drops unused.
    pub async fn tool(
        &self,
        name: &str,
        args: &Json,
        live: impl Future<Output = Result<ToolReply, Rejection>>,
    ) -> Result<ToolReply, Rejection> {
        let live = async {
            match live.await {
                Ok(ToolReply { value, is_error: false }) => {
                    Returned::Value(value.as_json().to_owned())
                }
                Ok(ToolReply { value, is_error: true }) => {
                    Returned::Error(value.as_json().to_owned())
                }
                Err(rejection) => {
                    Returned::Refusal(serde_json::to_string(&rejection).unwrap_or_default())
                }
            }
        };
        let (text, is_error) = match self.call(name, args, live).await? {
            Returned::Value(text) => (text, false),
            Returned::Error(text) => (text, true),
            Returned::Refusal(text) => {
                return Err(serde_json::from_str(&text).unwrap_or_else(|_| damaged(name)));
            }
        };
        Ok(ToolReply { value: Json::parse(&text).map_err(|_| damaged(name))?, is_error })
    }

    /// The same for a host function, whose error is a message.
    pub(crate) async fn host_function(
        &self,
        name: &str,
        argument: &Json,
        live: impl Future<Output = Result<Json, String>>,
    ) -> Result<Json, String> {
        let live = async {
            let (value, is_error) = live
                .await
                .map_or_else(|message| (Json::from(message.as_str()), true), |it| (it, false));
            Ok(ToolReply { value, is_error })
        };
        match self.tool(&format!("host.{name}"), argument, live).await {
            Ok(ToolReply { value, is_error: false }) => Ok(value),
            Ok(ToolReply { value, is_error: true }) => Err(value.to_text().to_string()),
            Err(rejection) => Err(rejection.message),
        }
    }

    /// Ends a script step. It gives the reason and the failure of one that asked for something
    /// which is not on the tape.
    pub(crate) fn end(&self, duration: Duration) -> Option<(String, Failure)> {
        match self {
            Self::Record(recorder) => {
                recorder.end(duration);
                None
            }
            Self::Replay(player) => player.mismatch(),
        }
    }

    async fn call(
        &self,
        name: &str,
        argument: &Json,
        live: impl Future<Output = Returned>,
    ) -> Result<Returned, Rejection> {
        match self {
            Self::Record(recorder) => {
                let place = recorder.begin_call(name, argument.as_json());
                let returned = live.await;
                if let Some(place) = place {
                    recorder.end_call(place, returned.clone());
                }
                Ok(returned)
            }
            Self::Replay(player) => {
                match player.stop.run_until_cancelled(player.call(name, argument.as_json())).await {
                    Some(returned) => Ok(returned),
                    None => Err(match player.mismatch() {
                        Some((reason, failure)) => failure.into_rejection(reason),
                        None => {
                            Rejection::new(codes::CANCELLED, "cancelled while the tool was running")
                        }
                    }),
                }
            }
        }
    }
}

fn damaged(name: &str) -> Rejection {
    Rejection::new(
        codes::TAPE_MISMATCH,
        format!("what the tape has as the answer of {} is not JSON", crate::echo(name)),
    )
}
