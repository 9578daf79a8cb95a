//! Follows kustomizations as `kustomize build` does: `KustTarget` in kustomize's `api/internal/target`.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crdsmith_compiler::arena::Arena;
use crdsmith_compiler::load::KnownKinds;
use serde_json::Value;

use super::decisions::Decisions;
use super::select::{BuildObject, group_and_version};
use super::setting::{Setting, TextCache, YamlText};
use super::trip::Trip;
use super::{Roles, search};
use crate::convert::{ConvertRequest, kinds::TargetKinds, misfits};

/// How deep kustomizations may include one another. What lies deeper counts as unreadable.
const MOST_NESTED: usize = 100;

/// What a build has gathered so far.
#[derive(Clone, Default)]
pub(super) struct BuildState<'a> {
    pub resources: Vec<Rc<BuildObject<'a>>>,
    /// Names a source of more objects that cannot be read, such as a remote base or a chart.
    pub foreign: Option<String>,
    /// The settings of transformers, which a base passes on to its overlays.
    pub configurations: Vec<Setting>,
    /// Whether an `openapi` schema says how lists are merged.
    pub has_openapi: bool,
}

pub(super) struct BuildConverter<'a, 'r> {
    pub kinds: &'r TargetKinds<'a>,
    pub request: &'r ConvertRequest,
    pub library: TextCache<'r>,
    pub decisions: Decisions,
    /// Holds the compiled regular expressions of selectors.
    pub patterns: Arena,
    roles: Roles,
    /// The result of each folder that is no component.
    built: HashMap<PathBuf, BuildState<'a>>,
    /// The folders whose builds have not ended.
    open: Vec<PathBuf>,
}

impl<'a, 'r> BuildConverter<'a, 'r> {
    pub fn new(
        kinds: &'r TargetKinds<'a>,
        request: &'r ConvertRequest,
        known_kinds: &'r KnownKinds,
        names: &'r HashMap<PathBuf, PathBuf>,
    ) -> Self {
        let library = TextCache::new(known_kinds, names);
        let (decisions, patterns, roles, built, open) = Default::default();
        Self { kinds, request, library, decisions, patterns, roles, built, open }
    }

    /// Builds each folder. A component is built by itself only if no other folder uses it.
    pub fn build_all(&mut self, folders: BTreeSet<PathBuf>) {
        let is_component = |folder: &PathBuf| {
            self.kustomization(folder).is_some_and(|it| it.get("kind").str() == "Component")
        };
        let (components, others): (Vec<_>, Vec<_>) = folders.into_iter().partition(is_component);
        for folder in others.into_iter().chain(components) {
            if !self.roles.folders.contains(&folder) {
                self.base(&folder);
            }
        }
    }

    pub fn finish(mut self) -> (Roles, Decisions) {
        // As a resource, such a file needs its defaults written out. As a patch, it must not have them.
        let both = self.roles.resources.intersection(&self.roles.settings);
        let roots = Vec::from_iter(
            both.filter_map(|file| self.library.file(file)).flat_map(|it| it.objects()),
        );
        for root in roots {
            if self.resource(root.value(), PathBuf::new()).trip.is_some() {
                let error =
                    root.place().error("this file is used both as a resource and as a patch");
                self.decisions.tie(
                    &root,
                    BTreeSet::new(),
                    [error.help("give the patch a copy of its own")],
                );
            }
        }
        (self.roles, self.decisions)
    }

    pub fn kustomization(&mut self, folder: &Path) -> Option<Setting> {
        self.library.file(&search::in_folder(folder)?)?.roots().into_iter().next()
    }

    fn base(&mut self, folder: &Path) -> Option<BuildState<'a>> {
        let folder = folder.canonicalize().ok()?;
        if !self.built.contains_key(&folder) {
            let mut scope = BuildState::default();
            self.apply(&folder, &mut scope)?;
            self.built.insert(folder.clone(), scope);
        }
        self.built.get(&folder).cloned()
    }

    /// Adds a folder's resources to a scope, and then does its steps to all of the scope.
    fn apply(&mut self, folder: &Path, scope: &mut BuildState<'a>) -> Option<()> {
        let folder = &folder.canonicalize().ok()?;
        if self.open.contains(folder) || self.open.len() == MOST_NESTED {
            return None;
        }
        self.roles.folders.extend(search::in_folder(folder).map(|_| folder.clone()));
        let root = self.kustomization(folder)?;
        self.open.push(folder.clone());
        let inherited = scope.resources.len();
        let list = |key| root.get(key).children();
        // The place is named and not the entry, which may be a URL with a token in it.
        let source = |entry: &Setting| {
            let place = entry.place();
            format!("{}:{}", place.file.unwrap_or_default(), place.line.unwrap_or(1))
        };
        for entry in list("resources").into_iter().chain(list("bases")) {
            if self.include(&folder.join(entry.str()), scope).is_none() {
                scope.foreign = Some(source(&entry));
            }
        }
        for entry in
            ["generators", "helmCharts", "helmChartInflationGenerator"].map(list).iter().flatten()
        {
            scope.foreign = Some(source(entry));
        }
        scope.has_openapi |= root.get("openapi").get("path").is_set();
        for entry in list("components") {
            if self.apply(&folder.join(entry.str()), scope).is_none() {
                scope.foreign = Some(source(&entry));
            }
        }
        self.require_inputs(&root, &scope.resources[inherited..]);
        self.transform(&root, folder, scope);
        self.open.pop();
        Some(())
    }

    /// A kustomization among the inputs must build only converted objects afterwards. If a file of old
    /// objects is no input, as one without a YAML extension is not, it holds back the others.
    fn require_inputs(&mut self, kustomization: &Setting, resources: &[Rc<BuildObject<'a>>]) {
        let old = resources.iter().filter(|it| it.trip.is_some()).map(|it| &it.file);
        let is_input = |file: &PathBuf| self.library.is_input(file);
        if is_input(&kustomization.text.file) && !old.clone().all(is_input) {
            self.decisions.tie(kustomization, old.cloned().collect(), []);
        }
    }

    /// Adds the objects of a file, or those that a folder builds.
    fn include(&mut self, path: &Path, scope: &mut BuildState<'a>) -> Option<()> {
        if path.is_dir() {
            let BuildState { resources, foreign, configurations, has_openapi } = self.base(path)?;
            scope.resources.extend(resources);
            scope.foreign = scope.foreign.take().or(foreign);
            scope.configurations.extend(configurations);
            scope.has_openapi |= has_openapi;
            return Some(());
        }
        self.roles.resources.insert(path.canonicalize().ok()?);
        let text = self.library.file_once(path)?;
        let resources =
            text.objects().into_iter().map(|it| self.resource(it.value(), text.file.clone()));
        scope.resources.extend(resources.map(Rc::new));
        Some(())
    }

    pub fn resource(&self, object: &Value, file: PathBuf) -> BuildObject<'a> {
        let [api_version, kind, name] =
            [&object["apiVersion"], &object["kind"], &object["metadata"]["name"]]
                .map(|text| text.as_str().unwrap_or_default());
        let (group, version) = group_and_version(api_version);
        let converted =
            self.kinds.get(group, kind).filter(|it| it.target.api_version != api_version);
        let trip = converted
            .and_then(|kind| Some(Trip { kind, source: kind.conversion.table(api_version)? }));
        let state = trip.map(|trip| {
            let mut state = object.clone();
            misfits::replace(&mut state, trip.source.schema);
            state
        });
        let [group, version, kind, name] = [group, version, kind, name].map(str::to_owned);
        BuildObject {
            group,
            version,
            kind,
            names: vec![name],
            file,
            trip,
            states: Vec::from_iter(state),
        }
    }

    /// The text of the file that an entry names, which holds settings and no whole objects.
    pub fn settings_file(&mut self, entry: &Setting, folder: &Path) -> Option<Rc<YamlText>> {
        let text = self.library.file(&folder.join(entry.str()))?;
        self.roles.settings.insert(text.file.clone());
        Some(text)
    }
}
