//! We read a file as kubectl does, and read kubectl's output as the file that went in.

use crdsmith_tests::command::small_crd;
use crdsmith_tests::scratch::{Scratch, succeed};
use crdsmith_tests::server::Server;
use serde_json::Value;

use crate::{embedded_crd, files, generate, text};

/// Scalars, apart by spaces.
const SCALARS: &str = "y Y yes Yes YES yEs n N no NO on On ON oN off Off True TRUE tRue false ~ null Null NULL nULL
    0 -0 +1 007 0755 -0755 089 0o17 0O17 0x1F 0X1f -0x10 0x 0x+1 0b101 -0b101 0b2 1_000 1__0 _1 1_ 0_7 1_0.5
    1.0 1. .5 -.5 +.5 ._5 .5_0 . -0.0 1.10 1e3 1E3 1e+3 1e-3 1.5e3 1.e3 .5e1 1e e3 1e999 1e21 0.1 0x1p2
    9223372036854775807 9223372036854775808 -9223372036854775808 -9223372036854775809 18446744073709551616
    12:30 1:2:3 1.2.3 2001-12-14 2001-12-14T21:59:43Z 2001-12-14t21:59:43.10-05:00 = + -- +-1 inf -inf +nan NaN
    'yes' \"1\" \"\\x41\\u00e9\\_\" 500m 1Gi 10%";

const OTHERS: [&str; 14] = [
    "",
    "!!str 1",
    "!!int '7'",
    "!!float 1",
    "!!bool 'yes'",
    "!custom 1",
    "{y: 1, off: 2, 0x10: 3, 1.5: 4, 1.0: 5, '010': 6}",
    "{a: 1, a: 2}",
    "{<<: {a: 1, b: 1}, a: 2}",
    "{a: 2, <<: {a: 1, b: 1}}",
    "{<<: [{a: 1}, {a: 2, b: 2}]}",
    "{'<<': {a: 1}}",
    "[&one 1, *one, &one 2, *one]",
    "a:b#c",
];

#[test]
fn scalars_are_read_as_kubectl_reads_them() {
    let Some(server) = Server::shared() else { return };
    let values: Vec<_> = SCALARS.split_whitespace().chain(OTHERS).collect();
    let items: String = values.iter().map(|value| format!("            - {value}\n")).collect();
    let crd = small_crd("Scalar") + "            example:\n" + &items;
    let scratch = Scratch::default();
    let mut kubectl =
        server.kubectl(&["create", "--dry-run=client", "--validate=false", "-o=json"]);
    let output = succeed(kubectl.arg("-f").arg(scratch.write("crd.yaml", &crd)));

    let example = |crd: Value| {
        let path = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/example";
        crd.pointer(path).unwrap().as_array().unwrap().clone()
    };
    let theirs = example(serde_json::from_slice(&output.stdout).unwrap());
    let ours = example(embedded_crd(&generate([text(&crd)]).unwrap()));
    assert_eq!((ours.len(), theirs.len()), (values.len(), values.len()));
    let both = values.iter().zip(ours.iter().zip(&theirs));
    let agree = |a: &Value, b: &Value| a == b || (a.is_f64() && a.as_f64() == b.as_f64());
    let differences: Vec<_> = both.filter(|(_, (ours, theirs))| !agree(ours, theirs)).collect();
    assert_eq!(differences, []);
}

#[test]
fn kubectl_get_gives_the_same_code_as_the_file_that_was_applied() {
    let Some(server) = Server::shared() else { return };
    let crd =
        small_crd("Widget").replace("type: integer", "{type: number, minimum: 1.0, default: 1e3}");
    let scratch = Scratch::default();
    succeed(server.kubectl(&["apply", "-f"]).arg(scratch.write("crd.yaml", &crd)));
    let expected = files(&generate([text(&crd)]).unwrap());
    for arguments in [
        &["get", "crd/widgets.example.com", "-o=yaml", "--show-managed-fields"][..],
        &["get", "crd", "-o=yaml"],
        &["get", "crd", "-o=json"],
        &["get", "--raw=/apis/apiextensions.k8s.io/v1/customresourcedefinitions"],
    ] {
        let output = String::from_utf8(succeed(&mut server.kubectl(arguments)).stdout).unwrap();
        assert!(files(&generate([text(&output)]).unwrap()) == expected, "{arguments:?}");
    }
}
