//! Schemas to interned shapes, with a name for every position.

mod derives;
mod facts;
mod field_names;
mod functions;
mod kubernetes_types;
mod lower;
mod modules;
mod names;
mod overrides;
mod own;
mod place;
mod shape;
mod shared_names;
mod singular;
mod split;
mod status;
mod subresources;
mod unions;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use crdsmith_compiler::compiled::CompiledKind;
use crdsmith_compiler::schema::{Crd, Version};
use crdsmith_compiler::webhook::Deployment;
use crdsmith_engine::{convert, validate};
use serde_json::Value;

pub(crate) use self::derives::{is_foreign_derive, is_utoipa, trait_of};
pub(crate) use self::functions::{FunctionPath, USER_MODULE, UserFunction};
pub(crate) use self::names::{NameSet, Style, is_identifier};
pub(crate) use self::own::{OwnObject, OwnPart, OwnType, StatusHelpers};
pub(crate) use self::shape::{Body, Field, Home, Presence, Shape, ShapeId, SharedName, Ty, Union};
pub(crate) use self::split::{Role, group_package};
pub(crate) use self::subresources::declared as declared_subresources;
use self::{lower::Lowering, modules::named, overrides::Overrides};
use crate::{Diagnostics, Layout, Place, Settings};

/// The field in which every struct keeps what the schema does not name.
pub(crate) const UNKNOWN_FIELDS: &str = "unknown_fields";

/// The module for the definitions that several positions have.
pub(crate) const SHARED: &str = "shared";

/// The module of a version that has kopium's names.
pub(crate) const KOPIUM: &str = "kopium";

/// Everything that the emitters need.
pub(crate) struct Model<'a> {
    pub settings: &'a Settings,
    pub role: Role,
    /// The model of each group's crate, if this is the model of a facade.
    pub group_crates: Vec<Model<'a>>,
    pub units: Vec<Unit<'a>>,
    /// The namespace and name of the generated webhook's Service.
    pub webhook_service: Option<(String, String)>,
    pub status_roles: BTreeMap<ShapeId, status::StatusRoles<'a>>,
    /// The functions that conversion rules look for in [`USER_MODULE`].
    pub user_functions: Vec<UserFunction>,
    /// Where each function that a rule names is, by that name.
    pub function_paths: BTreeMap<String, FunctionPath>,
    /// The objects in the schemas of the user's own kinds.
    pub own_objects: Vec<OwnObject<'a>>,
    shapes: Vec<Shape<'a>>,
    homes: Vec<Home>,
    files: BTreeMap<Vec<String>, Vec<ShapeId>>,
}

/// Kinds that are compiled together, and so may share definitions and tables.
/// There is one unit, unless each kind or each group has a cargo feature.
pub(crate) struct Unit<'a> {
    pub kinds: Vec<Kind<'a>>,
    /// The private module for the unit's constant tables.
    pub tables: Vec<String>,
    pub feature: Option<String>,
}

/// A CRD with its chosen versions.
pub(crate) struct Kind<'a> {
    pub crd: &'a Crd,
    pub group_module: String,
    /// The name of its module within each version's.
    pub module: String,
    /// The name of its module within [`SHARED`].
    pub shared_module: String,
    /// From the highest priority to the lowest.
    pub resources: Vec<Resource<'a>>,
    /// What its `crd()` returns, which names the webhook if there is one.
    pub manifest: Cow<'a, Value>,
    /// How those convert, if there are several.
    pub conversion: Option<convert::Kind<'a>>,
}

/// One version of one kind.
pub(crate) struct Resource<'a> {
    pub crd: &'a Crd,
    pub version: &'a Version,
    /// What validates it.
    pub table: &'a validate::Version<'a>,
    /// The group's, the version's and the kind's module.
    pub module: Vec<String>,
    /// The name of the root type.
    pub name: String,
    /// The name of its variant of `AnyResource`, which no other resource has.
    pub variant: String,
    pub feature: Option<String>,
    /// The root struct, without `apiVersion`, `kind` and `metadata`.
    pub root: ShapeId,
    /// The user's own type, if that is the kind. The root struct then has no fields, and is not emitted.
    pub own: Option<OwnType<'a>>,
}

impl Resource<'_> {
    /// The constraints on the whole object, as Markdown sentences.
    pub fn facts(&self) -> Vec<String> {
        facts::facts(&self.version.schema, &Ty::Shape(self.root))
    }
}

impl<'a> Model<'a> {
    pub fn kinds(&self) -> impl Iterator<Item = &Kind<'a>> {
        self.units.iter().flat_map(|unit| &unit.kinds)
    }

    pub fn resources(&self) -> impl Iterator<Item = &Resource<'a>> {
        self.kinds().flat_map(|kind| &kind.resources)
    }

    pub fn shapes(&self) -> &[Shape<'a>] {
        &self.shapes
    }

    pub fn shape(&self, id: ShapeId) -> &Shape<'a> {
        &self.shapes[id.0]
    }

    /// The shapes that are defined in a module's file, outer ones first.
    pub fn defined_in(&self, file: &[String]) -> &[ShapeId] {
        self.files.get(file).map_or(&[], Vec::as_slice)
    }

    pub fn home(&self, id: ShapeId) -> &Home {
        &self.homes[id.0]
    }
}

/// Applies the settings to the CRDs.
pub(crate) fn build<'a>(
    crds: &'a [Crd],
    compiled: &[CompiledKind<'a>],
    deployment: Option<&Deployment>,
    settings: &'a Settings,
    diagnostics: &mut Diagnostics,
) -> Model<'a> {
    check_crate(settings, diagnostics);
    overrides::check(crds, settings, diagnostics);
    own::check(crds, settings, diagnostics);
    subresources::check(crds, settings, diagnostics);
    let groups = &modules::group_modules(crds, settings, diagnostics);
    if settings.split.is_none() {
        return assemble(Role::Whole, compiled, groups, deployment, settings, diagnostics);
    }
    split::check(settings, groups, diagnostics);
    let facade = assemble(Role::Facade, compiled, groups, deployment, settings, diagnostics);
    let group_crates = Vec::from_iter(by_group(compiled).map(|kinds| {
        // The facade has every kind, so it has reported every problem.
        assemble(Role::Group, kinds, groups, deployment, settings, &mut Diagnostics::default())
    }));
    Model { group_crates, user_functions: Vec::new(), ..facade }
}

fn by_group<'k, 'a>(kinds: &'k [CompiledKind<'a>]) -> impl Iterator<Item = &'k [CompiledKind<'a>]> {
    kinds.chunk_by(|a, b| a.crd.group == b.crd.group)
}

/// The model of one crate or module. `groups` has the name of each group's module.
fn assemble<'a>(
    role: Role,
    compiled: &[CompiledKind<'a>],
    groups: &BTreeMap<&str, String>,
    deployment: Option<&Deployment>,
    settings: &'a Settings,
    diagnostics: &mut Diagnostics,
) -> Model<'a> {
    let mut lowering = Lowering::new(settings);
    let (mut kinds, mut own_objects) = (Vec::new(), own::OwnObjects::default());
    for group in by_group(compiled) {
        if role == Role::Facade {
            lowering.start_unit();
        }
        let kind_names = || group.iter().map(|kind| kind.crd.kind.as_str());
        let type_names = named(kind_names(), Style::Kind, &[]);
        let reserved = settings.kopium_names.then_some(KOPIUM);
        let kind_modules = named(kind_names(), Style::File, reserved.as_slice());
        let version_modules = named(
            group.iter().flat_map(|kind| &kind.versions).map(|version| version.name.as_str()),
            Style::File,
            &[],
        );
        for kind in group {
            let crd = kind.crd;
            if settings.kind_features {
                lowering.start_unit();
            }
            let (group_module, module) =
                (&groups[crd.group.as_str()], &kind_modules[crd.kind.as_str()]);
            let resource = |(version, table): (&&'a Version, &&'a validate::Version<'a>)| {
                let overrides = Overrides::of(crd, version, settings);
                let own = overrides.replace.map(|(_, path)| own_objects.root(path, crd, version));
                Resource {
                    crd,
                    version,
                    table,
                    module: vec![
                        group_module.clone(),
                        version_modules[version.name.as_str()].clone(),
                        module.clone(),
                    ],
                    name: overrides.type_name.unwrap_or(&type_names[crd.kind.as_str()]).to_owned(),
                    variant: String::new(),
                    feature: None,
                    root: if own.is_some() {
                        lowering.empty_root()
                    } else {
                        lowering.root(crd, version, table, &overrides)
                    },
                    own,
                }
            };
            kinds.push(Kind {
                crd,
                group_module: group_module.clone(),
                module: module.clone(),
                shared_module: String::new(),
                resources: kind.versions.iter().zip(&kind.tables).map(resource).collect(),
                manifest: deployment.map_or(Cow::Borrowed(&crd.manifest), |it| it.manifest_of(crd)),
                conversion: kind.conversion(),
            });
        }
    }
    name_variants(&mut kinds, diagnostics);

    let mut shapes = lowering.finish();
    let homes = place::place(&mut shapes, &mut kinds, diagnostics);
    let units = if role == Role::Facade { split::units(kinds) } else { units(kinds, settings) };
    let resources: Vec<_> =
        units.iter().flat_map(|unit| &unit.kinds).flat_map(|kind| &kind.resources).collect();
    derives::check(&mut shapes, &resources, settings, diagnostics);
    let mut files = BTreeMap::<_, Vec<_>>::new();
    for (index, home) in homes.iter().enumerate().rev() {
        files.entry(home.file().to_vec()).or_default().push(ShapeId(index));
    }
    let status_roles = status::roles(&shapes, &resources);
    let (function_paths, user_functions) = functions::find(compiled, settings, diagnostics);
    let webhook_service = deployment.map(|it| (it.namespace.clone(), it.name.clone()));
    Model {
        settings,
        role,
        group_crates: Vec::new(),
        units,
        webhook_service,
        status_roles,
        user_functions,
        function_paths,
        own_objects: own_objects.all,
        shapes,
        homes,
        files,
    }
}

/// Whether the Rust in the settings is well formed, which the emitters rely on.
#[cfg(feature = "cli")]
pub(crate) fn is_valid_rust(settings: &Settings) -> bool {
    let mut diagnostics = Diagnostics::default();
    overrides::check_rust(settings, &mut diagnostics);
    !diagnostics.has_errors()
}

fn check_crate(settings: &Settings, diagnostics: &mut Diagnostics) {
    let name = settings.crate_name();
    if settings.layout == Layout::Crate && !is_identifier(&name.replace('-', "_")) {
        let error = Place::default().error(format!("{name:?} cannot be the name of a crate"));
        diagnostics.push(error.help("choose a name of letters, digits, `-` and `_` with `--name`"));
    }
    if settings.kind_features && settings.layout != Layout::Crate {
        let error = Place::default().error("`kind-features` needs a crate of its own");
        diagnostics.push(error.help("choose kinds with `include` instead"));
    }
}

/// Variants always name their group and version, so that adding either renames none.
fn name_variants(kinds: &mut [Kind<'_>], diagnostics: &mut Diagnostics) {
    let mut resources: Vec<_> = kinds.iter_mut().flat_map(|kind| &mut kind.resources).collect();
    let mut seen = BTreeSet::new();
    let mut texts = Vec::new();
    for resource in &resources {
        let text = format!("{}/{}/{}", resource.module[0], resource.module[1], resource.name);
        if !seen.insert(text.clone()) {
            let error = Place::default()
                .error(format!("two kinds are named `{}`", text.replace('/', "::")));
            diagnostics.push(error.help("choose another `type-name`"));
        }
        texts.push(text);
    }
    let names = named(texts.iter().map(String::as_str), Style::Type, &[]);
    for (resource, text) in resources.iter_mut().zip(&texts) {
        resource.variant.clone_from(&names[text.as_str()]);
    }
}

fn units<'a>(kinds: Vec<Kind<'a>>, settings: &Settings) -> Vec<Unit<'a>> {
    let tables = "tables".to_owned();
    if !settings.kind_features {
        return vec![Unit { kinds, tables: vec![tables], feature: None }];
    }
    let texts: Vec<_> =
        kinds.iter().map(|kind| format!("{}/{}", kind.group_module, kind.module)).collect();
    let modules = named(texts.iter().map(String::as_str), Style::Module, &[]);
    let unit = |(mut kind, text): (Kind<'a>, &String)| {
        let module = &modules[text.as_str()];
        let feature = Some(module.replace('_', "-"));
        for resource in &mut kind.resources {
            resource.feature.clone_from(&feature);
        }
        Unit { kinds: vec![kind], tables: vec![tables.clone(), module.clone()], feature }
    };
    kinds.into_iter().zip(&texts).map(unit).collect()
}
