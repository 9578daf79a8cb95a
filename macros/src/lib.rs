//! Turns Kubernetes CRDs into lossless Rust types at compile time. See [`generate!`].

mod arguments;
mod error;
mod options;

use std::path::{Path, PathBuf};

use crdsmith::{Diagnostics, Generated, Layout, Settings};
use proc_macro::{Span, TokenStream};
use quote::quote;

use self::{arguments::Arguments, error::Error};

/// Expands to the types, validation, conversion and clients of some CRDs.
///
/// ```ignore
/// mod crds {
///     crdsmith_macros::generate!("crds/widgets.yaml", derives = ["Eq"]);
/// }
///
/// use crds::example_com::v1::Widget;
/// ```
///
/// The crate must also depend on `crdsmith-runtime`.
///
/// | Argument | Meaning |
/// |---|---|
/// | `"path"` | A YAML or JSON file, or a folder of them |
/// | `config = "path"` | A `crdsmith.toml`. With no input and no config, the one beside the manifest |
/// | `key = value` | Any option of `crdsmith.toml`, with `_` for `-`, in TOML's inline syntax |
///
/// Paths are relative to the package's manifest. Options add to the config's, and inputs replace
/// its inputs and sources. Editing a file that was read rebuilds the crate. Adding a file to a folder does not,
/// because a macro cannot ask the compiler to watch a folder.
#[proc_macro]
pub fn generate(input: TokenStream) -> TokenStream {
    // The generator makes tokens on threads of its own, where the compiler's are out of reach.
    proc_macro2::fallback::force();
    let package = PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
    let expanded = Arguments::parse(input, &package)
        .map_err(|error| vec![error])
        .and_then(|arguments| expand(&arguments, &package));
    expanded.unwrap_or_else(|errors| errors.into_iter().map(Error::into_tokens).collect())
}

fn expand(arguments: &Arguments, package: &Path) -> Result<TokenStream, Vec<Error>> {
    // Messages give paths as the arguments do.
    let prefix = package.join("").display().to_string();
    let shorten = |message: String| message.replace(&prefix, "");
    let generated = run(arguments, package).map_err(|problems| {
        let errors = problems.into_iter().filter(|it| it.severity == crdsmith::Severity::Error);
        Vec::from_iter(errors.map(|mut problem| {
            let span = arguments.blame(&mut problem.place);
            Error::new(span, shorten(problem.to_string()))
        }))
    })?;
    for mut warning in generated.warnings().clone() {
        arguments.blame(&mut warning.place);
        // A macro has no way to raise a warning, but cargo shows what it prints.
        eprintln!("warning: {}", shorten(warning.to_string()));
    }

    // The compiler rebuilds a crate when a file that it included changes.
    let config = arguments.config.iter().map(|config| &config.path);
    let files = generated.inputs_read().iter().chain(config).filter(|path| path.is_file());
    let files = files.filter_map(|path| path.to_str());
    let watches = quote!(#(const _: &[::core::primitive::u8] = ::core::include_bytes!(#files);)*);
    let watches = watches.to_string();
    let texts = generated.files().map(|(_, code)| code).chain([watches.as_str()]);
    let tokens = texts.map(str::parse::<TokenStream>).collect::<Result<_, _>>();
    tokens.map_err(|error| vec![Error::new(Span::call_site(), error.to_string())])
}

fn run(arguments: &Arguments, package: &Path) -> Result<Generated, Diagnostics> {
    let config = arguments.config.as_ref().map(|config| config.path.as_path());
    let mut settings = Settings::from_layers(config, arguments.options.values.clone())?;
    settings.layout = Layout::Inline;
    // The compiler does not run in the package's folder.
    for path in settings.exclude_paths.iter_mut().filter(|path| !path.starts_with("**")) {
        *path = package.join(&*path);
    }
    if !arguments.inputs.is_empty() {
        settings
            .replace_inputs(arguments.inputs.iter().map(|input| (&input.path).into()).collect());
    }
    let generated = crdsmith::generate(&settings)?;
    generated.check_package(package)?;
    Ok(generated)
}
