//! Cuts text between characters. The standard library has these only from Rust 1.91.

/// The last index at or before `index` that is not inside a character.
pub fn floor_char_boundary(text: &str, index: usize) -> usize {
    (0..=index.min(text.len())).rfind(|at| text.is_char_boundary(*at)).unwrap_or(0)
}

/// The first index at or after `index` that is not inside a character, or else the text's length.
pub fn ceil_char_boundary(text: &str, index: usize) -> usize {
    (index..text.len()).find(|at| text.is_char_boundary(*at)).unwrap_or(text.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_index_moves_out_of_a_character_and_into_the_text() {
        let both = |index| (floor_char_boundary("aé", index), ceil_char_boundary("aé", index));
        assert_eq!([0, 1, 2, 3, 9].map(both), [(0, 0), (1, 1), (1, 3), (3, 3), (3, 3)]);
    }
}
