//! The string formats that the server checks, each as lenient or as strict as the server is.

pub(crate) mod address;
mod code;
mod duration;
mod email;
mod encoding;
#[cfg(feature = "hostname")]
mod hostname;
mod time;
pub(crate) mod uri;

pub use self::address::{cidr, ipv4, ipv6, mac};
pub use self::code::{creditcard, hexcolor, isbn, isbn10, isbn13, rgbcolor, ssn};
pub use self::duration::duration;
pub use self::email::email;
pub use self::encoding::{bsonobjectid, byte, password, uuid, uuid3, uuid4, uuid5};
#[cfg(feature = "hostname")]
pub use self::hostname::hostname;
pub use self::time::{date, datetime};
pub use self::uri::uri;
