//! The front end for build scripts.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::{env, fmt, fs};

use crdsmith_compiler::diagnostic::printable;
use crdsmith_compiler::sources::Store;

use crate::{Diagnostic, Diagnostics, Generated, Input, Layout, Place};
use crate::{OptionValue, Options, Settings};

/// Generates code in a build script, for one `include!`.
///
/// ```no_run
/// // In build.rs:
/// crdsmith::Builder::new().input("crds").generate();
/// ```
///
/// ```ignore
/// mod crds {
///     include!(concat!(env!("OUT_DIR"), "/crds.rs"));
/// }
/// ```
///
/// Paths are relative to the package's manifest. With no input and no config, the builder reads
/// the `crdsmith.toml` there. Options add to the config's, and inputs replace its inputs and sources.
#[derive(Clone, Debug, Default)]
#[must_use = "nothing is generated until `generate` is called"]
pub struct Builder {
    inputs: Vec<Input>,
    config: Option<PathBuf>,
    options: Options,
    /// The first syntax error in a call of [`Builder::options`], which has no way to return it.
    syntax_error: Option<Diagnostics>,
    adjustments: Vec<Adjustment>,
    file: Option<String>,
}

/// A closure given to [`Builder::adjust`].
#[derive(Clone)]
struct Adjustment(Arc<dyn Fn(&mut Settings) + Send + Sync>);

impl fmt::Debug for Adjustment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Adjustment")
    }
}

impl Builder {
    /// A builder with no inputs and the default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads a YAML or JSON file, or a folder of them.
    pub fn input(mut self, input: impl Into<Input>) -> Self {
        self.inputs.push(input.into());
        self
    }

    /// Reads a `crdsmith.toml`. Its `out`, `name`, `layout` and `runtime` do not apply here.
    pub fn config(mut self, path: impl Into<PathBuf>) -> Self {
        self.config = Some(path.into());
        self
    }

    /// Generates only this kind or version, and any others that are named the same way.
    pub fn include(self, kind: &str) -> Self {
        self.option("include", OptionValue::list([kind]))
    }

    /// Leaves out a kind or version.
    pub fn exclude(self, kind: &str) -> Self {
        self.option("exclude", OptionValue::list([kind]))
    }

    /// Leaves a file or folder out of the inputs. The path may have `*` and `**`.
    pub fn exclude_path(self, path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        self.adjust(move |settings| settings.exclude_paths.push(path.clone()))
    }

    /// Validates as the API server of this release does, such as `"1.35"`.
    pub fn kubernetes(self, release: &str) -> Self {
        self.option("kubernetes", OptionValue::from(release))
    }

    /// Fails the build unless the package and its `crdsmith-runtime` are for this release of kube,
    /// such as `"3"`. Without it, the package's own release is taken.
    pub fn kube(self, release: &str) -> Self {
        self.option("kube", OptionValue::from(release))
    }

    /// Adds a module `kopium` to each version, with every type under the name that kopium gives it.
    pub fn kopium_names(self) -> Self {
        self.option("kopium-names", OptionValue::Boolean(true))
    }

    /// Keeps the `managedFields` of each object as JSON text, as `managed-fields = "packed"` does.
    pub fn pack_managed_fields(self) -> Self {
        self.option("managed-fields", OptionValue::from("packed"))
    }

    /// Names the module of an API group.
    pub fn group(self, group: &str, module: &str) -> Self {
        let mut groups = Options::new();
        groups.add(group, OptionValue::from(module));
        self.option("groups", OptionValue::Table(groups))
    }

    /// Derives a trait on every generated struct and enum.
    pub fn derive(self, path: &str) -> Self {
        self.option("derives", OptionValue::list([path]))
    }

    /// Puts an attribute on every generated struct and enum.
    pub fn attribute(self, attribute: &str) -> Self {
        self.option("attributes", OptionValue::list([attribute]))
    }

    /// Makes an error of each warning about the CRDs or the settings.
    pub fn deny_warnings(self) -> Self {
        self.option("deny-warnings", OptionValue::Boolean(true))
    }

    /// Adds any options, in the syntax of `crdsmith.toml`.
    ///
    /// ```no_run
    /// crdsmith::Builder::new()
    ///     .input("crds")
    ///     .options(r#"override = [{ kind = "Widget", path = "spec.url", field-name = "link" }]"#)
    ///     .generate();
    /// ```
    pub fn options(mut self, toml: impl Into<String>) -> Self {
        match Options::from_toml("<options in the build script>", &toml.into()) {
            Ok(options) => self.options.add_all(options),
            Err(error) => self.syntax_error = self.syntax_error.or(Some(error)),
        }
        self
    }

    /// Changes the settings in Rust, after the config and every other option have been applied.
    ///
    /// ```no_run
    /// use crdsmith::{Builder, Override};
    ///
    /// Builder::new()
    ///     .input("crds")
    ///     .adjust(|settings| {
    ///         settings.overrides.push(Override::new("Widget").path("spec.url").field_name("link"));
    ///     })
    ///     .generate();
    /// ```
    pub fn adjust(mut self, change: impl Fn(&mut Settings) + Send + Sync + 'static) -> Self {
        self.adjustments.push(Adjustment(Arc::new(change)));
        self
    }

    /// Names the file in `OUT_DIR`, which is otherwise `crds.rs`. Each builder needs its own.
    pub fn file(mut self, name: impl Into<String>) -> Self {
        self.file = Some(name.into());
        self
    }

    /// Writes the file, and tells cargo what to watch. Problems become cargo's own warnings and
    /// errors, so an error fails the build once the script has ended.
    pub fn generate(self) {
        if let Err(problems) = self.try_generate() {
            tell_cargo(&problems);
        }
    }

    /// As [`Builder::generate`], but returns the file's path or the errors.
    ///
    /// # Errors
    ///
    /// If the settings or a CRD have errors, or the file cannot be written.
    pub fn try_generate(self) -> Result<PathBuf, Diagnostics> {
        let out_dir = env::var_os("OUT_DIR").map(PathBuf::from).ok_or_else(|| {
            let error = Place::default().error("OUT_DIR is not set, so this is no build script");
            error.help("elsewhere, call `crdsmith::generate`")
        })?;
        let path = out_dir.join(claim(self.file.as_deref().unwrap_or(Generated::INLINE_FILE))?);

        // Without a line such as this, cargo reruns the script when any file of the package changes.
        println!("cargo::rerun-if-env-changed=OUT_DIR");
        let implied = Path::new("crdsmith.toml");
        let is_implied = self.inputs.is_empty() && implied.exists();
        let config = self.config.or_else(|| is_implied.then(|| implied.to_owned()));
        watch(config.as_slice(), &out_dir);
        if let Some(error) = self.syntax_error {
            return Err(error);
        }
        let mut settings = Settings::from_layers(config.as_deref(), self.options)?;
        if !self.inputs.is_empty() {
            settings.replace_inputs(self.inputs);
        }
        self.adjustments.iter().for_each(|adjustment| adjustment.0(&mut settings));
        settings.layout = Layout::Inline;

        let generated = crate::generate(&settings).inspect_err(|_| {
            // A script that carries on without the code must still rerun when the input is mended.
            watch(&Vec::from_iter(settings.inputs.iter().filter_map(Input::path)), &out_dir);
            if let Some(store) = Store::of(&settings).ok().filter(|_| !settings.sources.is_empty())
            {
                watch(&[store.lock, store.folder], &out_dir);
            }
        })?;
        watch(generated.inputs_read(), &out_dir);
        generated.check_package(Path::new("."))?;
        tell_cargo(generated.warnings());
        for (_, code) in generated.files() {
            if !fs::read(&path).is_ok_and(|old| old == code.as_bytes()) {
                fs::write(&path, code).map_err(|error| {
                    Place::file(&path).error(format!("cannot write it: {error}"))
                })?;
            }
        }
        Ok(path)
    }

    fn option(mut self, key: &str, value: OptionValue) -> Self {
        self.options.add(key, value);
        self
    }
}

/// Reserves a file name in `OUT_DIR`, so that no builder overwrites another's code.
fn claim(name: &str) -> Result<&str, Diagnostic> {
    static CLAIMED: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let mut claimed = CLAIMED.lock().unwrap_or_else(PoisonError::into_inner);
    let problem = if Path::new(name).file_name().is_none_or(|bare| bare != name) {
        format!("{name:?} is not the name of a file in OUT_DIR")
    } else if claimed.iter().any(|taken| taken.eq_ignore_ascii_case(name)) {
        format!("two builders write `{name}`")
    } else {
        claimed.push(name.to_owned());
        return Ok(name);
    };
    Err(Place::default().error(problem).help("give each its own name, as in `.file(\"other.rs\")`"))
}

fn watch(paths: &[impl AsRef<Path>], out_dir: &Path) {
    let out_dir = out_dir.canonicalize().unwrap_or_else(|_| out_dir.to_owned());
    for path in paths {
        // A name that cargo cannot be told is watched through its folder.
        let is_plain = |name: &&str| !name.contains(char::is_control) && name.trim() == *name;
        let name = path.as_ref().ancestors().find_map(|path| path.to_str().filter(is_plain));
        let name = name.filter(|name| !name.is_empty()).unwrap_or(".");
        // Each build changes a folder that holds the target folder, so only its contents are watched.
        if !Path::new(name).canonicalize().is_ok_and(|real| out_dir.starts_with(real)) {
            println!("cargo::rerun-if-changed={name}");
        }
    }
}

/// Every line gets the prefix, so no text from a CRD can begin a directive of its own.
fn tell_cargo(problems: &Diagnostics) {
    for problem in problems.iter() {
        for line in printable(&problem.to_string()).lines() {
            println!("cargo::{}={line}", problem.severity);
        }
    }
}
