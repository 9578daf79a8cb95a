//! The string formats that the server checks, each as lenient or as strict as the server is.

#[cfg(feature = "format-address")]
pub(crate) mod address;
#[cfg(feature = "format-code")]
mod code;
#[cfg(feature = "format-duration")]
mod duration;
#[cfg(feature = "format-email")]
mod email;
#[cfg(feature = "format-encoding")]
mod encoding;
#[cfg(feature = "format-hostname")]
mod hostname;
#[cfg(feature = "format-time")]
mod time;
#[cfg(feature = "format-uri")]
pub(crate) mod uri;

#[cfg(feature = "format-address")]
pub use self::address::{cidr, ipv4, ipv6, mac};
#[cfg(feature = "format-code")]
pub use self::code::{creditcard, hexcolor, isbn, isbn10, isbn13, rgbcolor, ssn};
#[cfg(feature = "format-duration")]
pub use self::duration::duration;
#[cfg(feature = "format-email")]
pub use self::email::email;
#[cfg(feature = "format-encoding")]
pub use self::encoding::{bsonobjectid, byte, password, uuid, uuid3, uuid4, uuid5};
#[cfg(feature = "format-hostname")]
pub use self::hostname::hostname;
#[cfg(feature = "format-time")]
pub use self::time::{date, datetime};
#[cfg(feature = "format-uri")]
pub use self::uri::uri;
