//! How a text overlaps itself. With that, matches that overlap are compared only once, and a secret
//! that repeats itself does not take quadratic time.

/// For each offset, how many of the bytes from there on repeat the text's start. This is the Z
/// algorithm.
pub(super) fn repeats_of_start(text: &[u8]) -> Box<[usize]> {
    let mut repeats = vec![text.len(); text.len()];
    let mut furthest = 0..0;
    for at in 1..text.len() {
        let mut length = match furthest.contains(&at) {
            true => repeats[at - furthest.start].min(furthest.end - at),
            false => 0,
        };
        while text.get(at + length).is_some_and(|byte| *byte == text[length]) {
            length += 1;
        }
        repeats[at] = length;
        if at + length > furthest.end {
            furthest = at..at + length;
        }
    }
    repeats.into()
}
