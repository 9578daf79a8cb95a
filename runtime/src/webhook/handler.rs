//! What the server serves.

use kube::core::TypeMeta;

#[cfg(feature = "admission")]
use crate::admission::{Hook, Hooks};
use crate::conversion::Conversions;

/// What a server serves: the generated `CONVERSIONS`, or with the feature `admission` a program's `Hooks`.
///
/// ```
/// use crdsmith_runtime::{convert::Conversions, webhook::Handler};
/// # const CONVERSIONS: Conversions = Conversions::new(|_| Ok(None));
///
/// let handler = Handler::from(CONVERSIONS);
/// ```
#[derive(Clone, Debug)]
pub struct Handler {
    /// What converts and guards carried data, if the program does either.
    pub(crate) conversions: Option<Conversions>,
    /// The types that have a hook for their own version only.
    pub(super) exact_types: Vec<TypeMeta>,
    #[cfg(feature = "admission")]
    pub(crate) hooks: Vec<Hook>,
}

impl From<Conversions> for Handler {
    fn from(conversions: Conversions) -> Self {
        Self {
            conversions: Some(conversions),
            exact_types: Vec::new(),
            #[cfg(feature = "admission")]
            hooks: Vec::new(),
        }
    }
}

#[cfg(feature = "admission")]
impl From<Hooks> for Handler {
    fn from(Hooks { all, conversions }: Hooks) -> Self {
        let exact_types = all.iter().filter_map(Hook::exact_type).collect();
        Self { conversions, exact_types, hooks: all }
    }
}
