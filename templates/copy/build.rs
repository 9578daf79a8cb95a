// {{marker}}. Commit this folder, and do not edit it.

//! Stops the build if a package of this workspace uses generated code beside another release of kube.
//! The compiler would otherwise report a missing trait at each use of a generated type.
#![cfg_attr(rustfmt, rustfmt::skip)]
#![allow(clippy::all, clippy::cargo, clippy::nursery, clippy::pedantic, clippy::restriction)]

/// The release of kube that the code was generated for.
const KUBE: &str = "{{kube}}";

/// The workspace's lock file.
const LOCK: &str = "../Cargo.lock";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // A published copy is in no workspace.
    let Ok(lock) = std::fs::read_to_string(LOCK) else { return };
    println!("cargo::rerun-if-changed={LOCK}");
    let packages = Vec::from_iter(lock.split("[[package]]").skip(1).map(Package::read));
    let depends_on = |package: &Package<'_>, names: &[&str]| {
        package.dependencies.iter().any(|(name, _)| names.contains(name))
    };
    let mut generated = vec![env!("CARGO_PKG_NAME")];
    let users = packages.iter().filter(|package| depends_on(package, &generated));
    generated.extend(Vec::from_iter(users.map(|package| package.name)));

    // The lock gives the version of a dependency only if it has several of that name.
    let other_kube = |package: &Package<'_>| {
        let kubes = package.dependencies.iter().filter(|(name, _)| *name == "kube");
        let majors = Vec::from_iter(kubes.filter_map(|(_, version)| (*version)?.split('.').next()));
        majors.first().filter(|_| !majors.contains(&KUBE)).map(|major| major.to_string())
    };
    let mut users = packages.iter().filter(|package| depends_on(package, &generated));
    if let Some((name, other)) = users.find_map(|it| Some((it.name, other_kube(it)?))) {
        println!(
            "cargo::error=`{name}` uses kube {other}, and the code that crdsmith generated is for \
             kube {KUBE}. Move the workspace to one release, and generate each output again"
        );
    }
}

/// An entry of the lock file.
struct Package<'a> {
    name: &'a str,
    dependencies: Vec<(&'a str, Option<&'a str>)>,
}

impl<'a> Package<'a> {
    fn read(entry: &'a str) -> Self {
        let after = |start: &'static str| {
            entry.lines().filter_map(move |line| line.strip_prefix(start)?.split('"').next())
        };
        let dependencies = after(" \"").filter_map(|text| {
            let mut words = text.split(' ');
            Some((words.next()?, words.next()))
        });
        Self { name: after("name = \"").next().unwrap_or_default(), dependencies: dependencies.collect() }
    }
}
