//! Strings of format `byte`.

use base64::engine::{GeneralPurpose, general_purpose};
use base64::{DecodeError, Engine, alphabet};

use crate::cel::{Eval, Val};

/// The server checks the format with the standard alphabet, yet decodes it with the one for URLs.
const DECODER: GeneralPurpose = GeneralPurpose::new(
    &alphabet::URL_SAFE,
    general_purpose::PAD.with_decode_allow_trailing_bits(true),
);

impl<'a> Eval<'a> {
    /// A string of format `byte`.
    pub fn read_bytes(&self, text: &'a str) -> Val<'a> {
        if !self.exert(text.len()) {
            return Val::HALTED;
        }
        let at = match DECODER.decode(text) {
            Ok(bytes) => return Val::Bytes(self.arena.alloc_slice_copy(&bytes)),
            Err(DecodeError::InvalidByte(at, _) | DecodeError::InvalidLastSymbol(at, _)) => at,
            Err(_) => text.len() / 4 * 4,
        };
        self.error(format_args!(
            "Invalid byte formatted string {text}: illegal base64 data at input byte {at}"
        ))
    }
}
