//! The first place at which two values differ.

use stepwell_runner::{Json, Scrubber, Shape};

use super::replayer::shorten;
use crate::reference::{Key, spell};

pub(super) const MAX_SHOWN: usize = 400;
/// How many characters that two long texts share are shown before the first that they do not.
const LEAD_IN: usize = 40;

/// It is masked.
pub(super) struct Difference {
    /// Empty, or words such as ``" at `items[2].qty`"``.
    pub place: String,
    /// In words.
    pub wanted: String,
    pub actual: Option<Json>,
}

impl Difference {
    pub fn between(wanted: &Json, actual: &Json, scrubber: &Scrubber) -> Self {
        let (mut path, mut wanted, mut actual) = (Vec::new(), Some(wanted), Some(actual));
        while let Some((key, inner_wanted, inner_actual)) =
            wanted.zip(actual).and_then(|(a, b)| first_unequal_member(a, b))
        {
            path.push(match key {
                Key::Name(name) => Key::Name(scrubber.text(&name).into()),
                index => index,
            });
            (wanted, actual) = (inner_wanted, inner_actual);
        }
        let mut place = if path.is_empty() {
            String::new()
        } else {
            format!(" at `{}`", shorten(spell(&path), MAX_SHOWN))
        };
        let [mut wanted, mut actual] =
            [wanted, actual].map(|value| value.map(|value| scrubber.json(value)));
        if wanted == actual {
            place.push_str(" (they differ in what is masked)");
        } else if let Some((left, right)) =
            wanted.as_ref().and_then(Json::as_str).zip(actual.as_ref().and_then(Json::as_str))
        {
            let shared =
                left.chars().zip(right.chars()).take_while(|(left, right)| left == right).count();
            if shared > LEAD_IN {
                let tail = |text: &str| {
                    Some(Json::from(format!(
                        "...{}",
                        text.chars().skip(shared - LEAD_IN).collect::<String>()
                    )))
                };
                place.push_str(&format!(" (from character {} on, they differ)", shared + 1));
                (wanted, actual) = (tail(left), tail(right));
            }
        }
        Self { place, wanted: wanted.as_ref().map_or_else(|| "nothing".to_owned(), shown), actual }
    }
}

/// Of two maps or two lists.
fn first_unequal_member<'a>(
    left: &'a Json,
    right: &'a Json,
) -> Option<(Key, Option<&'a Json>, Option<&'a Json>)> {
    match (left.shape(), right.shape()) {
        (Shape::Map(left), Shape::Map(right)) => {
            let key =
                left.keys().chain(right.keys()).find(|key| left.get(*key) != right.get(*key))?;
            Some((Key::Name(key.as_str().into()), left.get(key), right.get(key)))
        }
        (Shape::List(left), Shape::List(right)) => {
            let index = (0..left.len().max(right.len()))
                .find(|&index| left.get(index) != right.get(index))?;
            Some((Key::Index(index), left.get(index), right.get(index)))
        }
        _ => None,
    }
}

/// A value that is already masked, as a message shows it.
pub(super) fn shown(value: &Json) -> String {
    shorten(value.to_string(), MAX_SHOWN)
}
