//! The first version of the file for the user's conversion functions.

use super::{File, Ownership, modules};

use crate::model::{Model, USER_MODULE, UserFunction};

const HEADING: &str = "\
//! The functions that conversion rules name. This file is yours: crdsmith never changes it.
//!
//! A function must give the same result for the same value every time. An error fails the whole
//! list that the object is in; return `Ok(None)` for a value that has no equal, and it is carried.
";

/// It holds only comments, so that each function is a compile error until it is written.
pub(super) fn seed(model: &Model<'_>) -> Option<File> {
    let functions = &model.user_functions;
    let outlines = functions.iter().map(|function| {
        let UserFunction { name, fields, types: [takes, gives], sees_object } = function;
        let object = if *sees_object { ", object: &super::runtime::Value" } else { "" };
        let [from, to] = fields.each_ref().map(|text| text.escape_debug());
        format!(
            "\n// From {from} to {to}.\n\
             // pub fn {name}(value: {takes}{object}) -> Result<{gives}, String> {{}}\n"
        )
    });
    (!functions.is_empty()).then(|| File {
        path: format!("{}{USER_MODULE}.rs", modules::source_folder(model.settings)),
        text: HEADING.to_owned() + &outlines.collect::<String>(),
        ownership: Ownership::User,
    })
}
