//! The files, folders and streams that a user names.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::Deserialize;

/// A source of CRDs.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "PathBuf")]
#[non_exhaustive]
pub enum Input {
    /// A YAML or JSON file, or a folder to search for them.
    Path(PathBuf),
    /// Standard input.
    Stdin,
    /// YAML or JSON that is already in memory.
    Text {
        /// What to call it in messages.
        name: String,
        /// The YAML or JSON.
        text: String,
    },
}

impl Input {
    /// The bytes of an input that is not a file or folder.
    #[doc(hidden)]
    pub fn stream(&self) -> Option<Box<dyn Read + '_>> {
        match self {
            Self::Path(_) => None,
            Self::Stdin => Some(Box::new(io::stdin().lock())),
            Self::Text { text, .. } => Some(Box::new(text.as_bytes())),
        }
    }

    /// The file or folder, if it is one.
    #[doc(hidden)]
    pub fn path(&self) -> Option<&Path> {
        if let Self::Path(path) = self { Some(path) } else { None }
    }

    /// What messages call the input.
    #[doc(hidden)]
    pub fn name(&self) -> String {
        match self {
            Self::Path(path) => path.display().to_string(),
            Self::Stdin => "<stdin>".to_owned(),
            Self::Text { name, .. } => name.clone(),
        }
    }
}

impl<P: Into<PathBuf>> From<P> for Input {
    fn from(path: P) -> Self {
        Self::Path(path.into())
    }
}
