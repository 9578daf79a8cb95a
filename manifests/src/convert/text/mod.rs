//! Gives a document a new value, and changes its text as little as it can.
//!
//! 1. `comments` lifts the comments out, each with the field that it is about.
//! 2. `parts` finds the parts of the rest that change, and `patch` edits each in place. If kubectl
//!    would not read the result as the new value, as when an edit to an anchor shows through its
//!    aliases, `print` writes the document afresh.
//! 3. The comments go back, each to wherever its field is now.
//!
//! Every result is read again before it is trusted. JSON has no comments, and is always printed.

mod comments;
mod fragment;
mod parts;
mod patch;
mod print;
mod spans;

use crdsmith_engine::Pointer;
use crdsmith_engine::convert::Handling;
use serde_json::Value;

use self::{comments::Comments, print::KeyOrder};
use crate::objects::DocumentLayout;

/// Says where a value of the old document is in the new one, and what the rules do to it.
type Follow<'a> = &'a dyn Fn(&Pointer) -> Option<(Pointer, Handling)>;

pub(super) struct Edited {
    pub text: String,
    pub lost_comments: bool,
}

/// `layout` is that of `text`.
pub(super) fn edit(
    text: &str,
    is_json: bool,
    layout: &DocumentLayout,
    new: &Value,
    follow: Follow<'_>,
) -> Edited {
    if text.contains("\r\n") {
        let text = text.replace("\r\n", "\n");
        if let Some(layout) = DocumentLayout::of(&text, is_json).filter(|_| !text.contains("\r\n"))
        {
            let edited = edit(&text, is_json, &layout, new, follow);
            return Edited { text: edited.text.replace('\n', "\r\n"), ..edited };
        }
    }
    let order = KeyOrder::of(layout);
    if is_json {
        return Edited { text: print::json(text, new, &order), lost_comments: false };
    }
    let layout_if =
        |text: &str, value: &Value| DocumentLayout::of(text, false).filter(|it| it.value == *value);
    let with_layout = |text: String| Some((layout_if(&text, new)?, text));

    let lifted =
        Comments::lift(text, layout).filter(|(bare, _)| layout_if(bare, &layout.value).is_some());
    let Some((bare, comments)) = lifted else {
        return Edited { text: print::yaml(text, new, &order), lost_comments: text.contains('#') };
    };
    let patched = parts::edit(&bare, &layout.value, new, &order).and_then(with_layout);
    let printed = || print::yaml(&bare, new, &order);
    let Some((new_layout, text)) = patched.or_else(|| with_layout(printed())) else {
        // JSON is YAML too, and leaves no doubt about what a scalar is.
        return Edited {
            text: print::yaml_as_json(&bare, new, &order),
            lost_comments: !comments.is_empty(),
        };
    };
    if comments.is_empty() {
        return Edited { text, lost_comments: false };
    }
    let commented = comments.put_back(&text, &layout.value, &new_layout, follow);
    let lost_comments = layout_if(&commented, new).is_none();
    Edited { text: if lost_comments { text } else { commented }, lost_comments }
}
