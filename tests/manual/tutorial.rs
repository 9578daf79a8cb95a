//! The tutorial's files as one crate, which runs the tests among them.

extern crate self as banner_crds;
extern crate self as banner_operator;

include!(concat!(env!("OUT_DIR"), "/tutorial/banner-crds/crds.rs"));
include!(concat!(env!("OUT_DIR"), "/tutorial/modules.rs"));

use self::lib::run;
