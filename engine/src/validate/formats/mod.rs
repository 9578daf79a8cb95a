//! The string formats that the server checks, each as lenient or as strict as the server is.
//!
//! They mirror `k8s.io/kube-openapi/pkg/validation/strfmt`, as far as `supportedVersionedFormats`
//! in apiextensions-apiserver's `pkg/apiserver/validation` lets a CRD use it.

pub(crate) mod address;
mod code;
mod email;
mod encoding;
#[cfg(feature = "hostname")]
mod hostname;
mod time;
pub(crate) mod uri;

use super::names;
use crate::schema::Type;
use crate::{Release, go};

/// A `format` that the server knows. It ignores any other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    /// `bsonobjectid`.
    BsonObjectId,
    /// `byte`.
    Byte,
    /// `cidr`.
    Cidr,
    /// `creditcard`.
    CreditCard,
    /// `date`.
    Date,
    /// `date-time`.
    DateTime,
    /// `duration`.
    Duration,
    /// `email`.
    Email,
    /// `hexcolor`.
    HexColor,
    /// `hostname`.
    #[cfg(feature = "hostname")]
    Hostname,
    /// `ipv4`.
    Ipv4,
    /// `ipv6`.
    Ipv6,
    /// `isbn`.
    Isbn,
    /// `isbn10`.
    Isbn10,
    /// `isbn13`.
    Isbn13,
    /// `mac`.
    Mac,
    /// `password`.
    Password,
    /// `rgbcolor`.
    RgbColor,
    /// `ssn`.
    Ssn,
    /// `uri`.
    Uri,
    /// `uuid`.
    Uuid,
    /// `uuid3`.
    Uuid3,
    /// `uuid4`.
    Uuid4,
    /// `uuid5`.
    Uuid5,
    /// `k8s-short-name`, from 1.35.
    ShortName,
    /// `k8s-long-name`, from 1.35.
    LongName,
    /// `int32`, on an integer, from 1.36.
    Int32,
    /// `int64`, likewise.
    Int64,
    /// `float`, on a number, from 1.36.
    Float,
    /// `double`, likewise.
    Double,
}

impl Format {
    /// What the server of a release makes of this `format` on a node of this type.
    pub fn enforced(name: &str, ty: Type, release: Release) -> Option<Self> {
        let is_textual = matches!(ty, Type::String | Type::IntOrString | Type::Any);
        if release >= Release::V1_36 && !is_textual {
            return match (ty, name) {
                (Type::Integer, "int32") => Some(Self::Int32),
                (Type::Integer, "int64") => Some(Self::Int64),
                (Type::Number, "float") => Some(Self::Float),
                (Type::Number, "double") => Some(Self::Double),
                _ => None,
            };
        }
        let is_new = |format: &Self| matches!(format, Self::ShortName | Self::LongName);
        Self::named(name).filter(|format| release >= Release::V1_35 || !is_new(format))
    }

    /// The format of strings that has this name, in any release. The server ignores hyphens in it, but not case.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name.replace('-', "").as_str() {
            "bsonobjectid" => Self::BsonObjectId,
            "byte" => Self::Byte,
            "cidr" => Self::Cidr,
            "creditcard" => Self::CreditCard,
            "date" => Self::Date,
            "datetime" => Self::DateTime,
            "duration" => Self::Duration,
            "email" => Self::Email,
            "hexcolor" => Self::HexColor,
            #[cfg(feature = "hostname")]
            "hostname" => Self::Hostname,
            "ipv4" => Self::Ipv4,
            "ipv6" => Self::Ipv6,
            "isbn" => Self::Isbn,
            "isbn10" => Self::Isbn10,
            "isbn13" => Self::Isbn13,
            "k8slongname" => Self::LongName,
            "k8sshortname" => Self::ShortName,
            "mac" => Self::Mac,
            "password" => Self::Password,
            "rgbcolor" => Self::RgbColor,
            "ssn" => Self::Ssn,
            "uri" => Self::Uri,
            "uuid" => Self::Uuid,
            "uuid3" => Self::Uuid3,
            "uuid4" => Self::Uuid4,
            "uuid5" => Self::Uuid5,
            _ => return None,
        })
    }

    /// Whether the server takes this text for one of the format.
    pub fn accepts(self, text: &str) -> bool {
        match self {
            Self::BsonObjectId => encoding::bsonobjectid(text),
            Self::Byte => encoding::byte(text),
            Self::Cidr => address::cidr(text),
            Self::CreditCard => code::creditcard(text),
            Self::Date => time::date(text),
            Self::DateTime => time::datetime(text),
            Self::Duration => go::duration::nanoseconds(text).is_some(),
            Self::Email => email::email(text),
            Self::HexColor => code::hexcolor(text),
            #[cfg(feature = "hostname")]
            Self::Hostname => hostname::hostname(text),
            Self::Ipv4 => address::ipv4(text),
            Self::Ipv6 => address::ipv6(text),
            Self::Isbn => code::isbn(text),
            Self::Isbn10 => code::isbn10(text),
            Self::Isbn13 => code::isbn13(text),
            Self::Mac => address::mac(text),
            Self::RgbColor => code::rgbcolor(text),
            Self::Ssn => code::ssn(text),
            Self::Uri => uri::uri(text),
            Self::Uuid => encoding::uuid(text),
            Self::Uuid3 => encoding::uuid3(text),
            Self::Uuid4 => encoding::uuid4(text),
            Self::Uuid5 => encoding::uuid5(text),
            Self::ShortName => names::DNS_LABEL.accepts(text),
            Self::LongName => names::SUBDOMAIN.accepts(text),
            Self::Password | Self::Int32 | Self::Int64 | Self::Float | Self::Double => true,
        }
    }
}
