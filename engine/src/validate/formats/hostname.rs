//! Host names.

use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory};

/// Labels of letters, digits and symbols, the last of them at least two letters long.
/// A name without a dot may have one hyphen, and only as its second character.
pub fn hostname(text: &str) -> bool {
    if text.len() > 255 || text.split('.').any(|label| label.is_empty() || label.len() > 63) {
        return false;
    }
    let Some((labels, last)) = text.rsplit_once('.') else {
        return text.chars().enumerate().all(|(index, c)| is_allowed(c) || (index, c) == (1, '-'));
    };
    let is_label = |label: &str| {
        label.trim_matches('-') == label && label.chars().all(|c| is_allowed(c) || c == '-')
    };
    labels.split('.').all(is_label)
        && last.chars().count() > 1
        && last.chars().all(|c| c.general_category_group() == GeneralCategoryGroup::Letter)
}

fn is_allowed(c: char) -> bool {
    use GeneralCategoryGroup::{Letter, Symbol};
    c.is_ascii_digit() || matches!(c.general_category_group(), Letter | Symbol)
}
