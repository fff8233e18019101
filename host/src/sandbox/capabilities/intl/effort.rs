//! How much work a text makes for ICU4X's collator and case mapper. Neither can be stopped, and
//! both look through a letter's whole stack of combining marks again for each mark in it.

use icu::properties::props::{CanonicalCombiningClass, GraphemeExtend};
use icu::properties::{CodePointMapData, CodePointSetData};

use crate::sandbox::calls::{Fault, OpResult, Step};

/// The most collation elements of the two texts in one comparison.
const MAX_ELEMENTS: usize = 4_000_000;
/// Real text puts no more marks on one letter, so these are not counted.
const USUAL_STACK: usize = 4;
/// The most pairs of further marks that share a letter: 2,000 on one letter, or 100 on each of 400.
const MAX_PAIRS: usize = 2_000_000;

/// No fewer than the collation elements of the texts, if comparing them is within the limits.
pub(super) fn collation_elements(step: &Step, texts: [&str; 2]) -> OpResult<usize> {
    let mut elements = 0;
    for character in texts.into_iter().flat_map(str::chars) {
        elements += match character {
            '\0'..='\x7f' => 1,
            // Ligatures of whole words.
            '\u{fdfa}' | '\u{fdfb}' => 18,
            '\u{3200}'..='\u{33ff}' => 8,
            _ => character.len_utf8(),
        };
        if elements > MAX_ELEMENTS {
            return Err(Fault::unsupported(
                "Comparing texts of more than about 4 MB together by locale",
            ));
        }
    }
    for text in texts {
        check_stacked_marks(step, text)?;
    }
    Ok(elements)
}

pub(super) fn check_stacked_marks(step: &Step, text: &str) -> OpResult<()> {
    let classes = CodePointMapData::<CanonicalCombiningClass>::new();
    let extenders = CodePointSetData::new::<GraphemeExtend>();
    let (mut stacked, mut pairs) = (0_usize, 0);
    for character in text.chars() {
        let is_mark = character >= '\u{300}'
            && (classes.get(character) != CanonicalCombiningClass::NotReordered
                || extenders.contains(character));
        stacked = if is_mark { stacked + 1 } else { 0 };
        pairs += stacked.saturating_sub(USUAL_STACK);
        if pairs > MAX_PAIRS {
            return Err(Fault::unsupported(
                "Comparing or recasing by locale a text with thousands of stacked marks",
            ));
        }
        step.check_stop()?;
    }
    Ok(())
}
