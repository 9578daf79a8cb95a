//! Binary data in base64.

use base64::Engine;
use base64::engine::{GeneralPurpose, general_purpose};

use crate::{ParseError, text::text_type};

text_type! {
    /// A string of format `byte`. It keeps its base64 text, and compares by it.
    ///
    /// ```
    /// use crdsmith_runtime::Bytes;
    ///
    /// assert_eq!(Bytes::encode("hi").as_str(), "aGk=");
    /// assert_eq!(Bytes::from_text("aG\nk=").decode()?, b"hi");
    /// assert!(Bytes::from_text("aGk").decode().is_err());
    /// # Ok::<(), crdsmith_runtime::ParseError>(())
    /// ```
    Bytes
}

impl Bytes {
    /// Encodes `bytes`. The server refuses an empty value.
    pub fn encode(bytes: impl AsRef<[u8]>) -> Self {
        Self(general_purpose::STANDARD.encode(bytes))
    }

    /// Decodes the text. As on the server, line breaks and unused final bits are ignored.
    pub fn decode(&self) -> Result<Vec<u8>, ParseError> {
        const LENIENT: GeneralPurpose = GeneralPurpose::new(
            &base64::alphabet::STANDARD,
            general_purpose::PAD.with_decode_allow_trailing_bits(true),
        );
        LENIENT
            .decode(self.0.replace(['\r', '\n'], ""))
            .map_err(|_| ParseError::expected("padded standard base64"))
    }
}

impl From<k8s_openapi::ByteString> for Bytes {
    fn from(bytes: k8s_openapi::ByteString) -> Self {
        Self::encode(bytes.0)
    }
}

impl TryFrom<&Bytes> for k8s_openapi::ByteString {
    type Error = ParseError;

    fn try_from(bytes: &Bytes) -> Result<Self, ParseError> {
        bytes.decode().map(Self)
    }
}
