//! Generated types and clients against a real API server, which these tests share.

mod harness;
