//! Lists the steps of one kustomization in kustomize's order, and hands each to what converts it.

use std::path::Path;
use std::rc::Rc;

use super::build::{BuildConverter, BuildState};
use super::paths::{Syntax, Use};
use super::select::{Selection, Selector};
use super::setting::{Setting, YamlText};

impl<'a> BuildConverter<'a, '_> {
    /// `root` is the kustomization of `folder`.
    pub fn transform(&mut self, root: &Setting, folder: &Path, scope: &mut BuildState<'a>) {
        let list = |key| root.get(key).children();
        for entry in list("configurations") {
            scope
                .configurations
                .extend(self.settings_file(&entry, folder).iter().flat_map(YamlText::roots));
        }
        for entry in list("patchesStrategicMerge") {
            self.untargeted_patch(&entry, folder, scope);
        }
        list("patches").iter().for_each(|entry| self.patch(entry, folder, scope));
        rename(scope, root.get("namePrefix").str(), root.get("nameSuffix").str());
        for specs in scope.configurations.clone().iter().chain(&list("labels")) {
            self.field_specs(specs, scope);
        }
        list("patchesJson6902").iter().for_each(|entry| self.patch(entry, folder, scope));
        list("images").first().inspect(|entry| self.images(entry, scope));
        list("replacements").iter().for_each(|entry| self.replacement(entry, folder, scope));
        list("transformers")
            .iter()
            .for_each(|entry| self.transformers(entry, folder, folder, scope));
        for variable in list("vars") {
            let mut selection = self.select(&variable.get("objref"), scope);
            let path = variable.get("fieldref").get("fieldpath");
            self.path(&path, Syntax::Variable, Use::Read, &mut selection, scope);
        }
        for entry in list("crds") {
            let Some(text) = self.library.file(&folder.join(entry.str())) else { continue };
            let mut selection = self.everything(scope);
            selection.resources.retain(|(_, it)| text.content.contains(&it.kind));
            if text.content.contains("x-kubernetes-object-ref") {
                self.refuse_if_converted(
                    &entry,
                    "the references that this file describes",
                    &selection,
                );
            }
        }
    }

    /// An entry of `patches`, or a transformer that has the same fields.
    fn patch(&mut self, entry: &Setting, folder: &Path, scope: &mut BuildState<'a>) {
        let inline =
            ["patch", "jsonOp"].map(|key| entry.get(key)).into_iter().find(Setting::is_set);
        let text = match inline {
            Some(inline) => self.library.string(&inline),
            None => self.settings_file(&entry.get("path"), folder),
        };
        let target = entry.get("target");
        let selection = target.is_set().then(|| self.select(&target, scope));
        let Some(text) = text else { return };
        match (text.roots().first().filter(|root| root.value().is_array()), selection) {
            (Some(operations), Some(selection)) => self.operations(operations, selection, scope),
            (Some(_), None) => {}
            (None, selection) => self.merge_patch(&text, selection, scope),
        }
    }

    /// A path, or else the patch itself.
    fn untargeted_patch(&mut self, entry: &Setting, folder: &Path, scope: &mut BuildState<'a>) {
        if let Some(text) = self.file_or_string(entry, folder) {
            self.merge_patch(&text, None, scope);
        }
    }

    fn file_or_string(&mut self, entry: &Setting, folder: &Path) -> Option<Rc<YamlText>> {
        let is_yaml = |text: &Rc<YamlText>| text.documents.iter().all(|it| it.value.is_object());
        self.settings_file(entry, folder).or_else(|| self.library.string(entry).filter(is_yaml))
    }

    /// An entry of `transformers`: a file, a folder that builds some, or one written inline. The entry
    /// counts from `own_folder`, and the paths within a transformer from `folder`.
    fn transformers(
        &mut self,
        entry: &Setting,
        own_folder: &Path,
        folder: &Path,
        scope: &mut BuildState<'a>,
    ) {
        let inner = own_folder.join(entry.str());
        if let Some(text) = self.file_or_string(entry, own_folder) {
            return text.roots().iter().for_each(|root| self.transformer(root, folder, scope));
        }
        // A folder that does more than list files would change the transformers in them.
        let only_lists = |root: &Setting| {
            let mut keys = root.value().as_object().into_iter().flat_map(|fields| fields.keys());
            keys.all(|key| ["apiVersion", "kind", "metadata", "resources"].contains(&key.as_str()))
        };
        match self.kustomization(&inner).filter(|it| own_folder == folder && only_lists(it)) {
            Some(root) if inner.canonicalize().is_ok_and(|inner| inner != folder) => {
                for entry in root.get("resources").children() {
                    self.transformers(&entry, &inner, folder, scope);
                }
            }
            _ => self.refuse_if_converted(entry, "this transformer", &self.everything(scope)),
        }
    }

    fn transformer(&mut self, root: &Setting, folder: &Path, scope: &mut BuildState<'a>) {
        let list = |key| root.get(key).children();
        match (root.get("apiVersion").str(), root.get("kind").str()) {
            ("builtin", "PatchTransformer" | "PatchJson6902Transformer") => {
                self.patch(root, folder, scope)
            }
            ("builtin", "PatchStrategicMergeTransformer") => {
                for entry in list("paths").iter().chain([&root.get("patches")]) {
                    self.untargeted_patch(entry, folder, scope);
                }
            }
            ("builtin", "ReplacementTransformer") => {
                list("replacements")
                    .iter()
                    .for_each(|entry| self.replacement(entry, folder, scope));
            }
            ("builtin", "ValueAddTransformer") => {
                for target in list("targets") {
                    let mut selection = self.select(&target.get("selector"), scope);
                    let path = target.get("fieldPath");
                    self.path(&path, Syntax::Slashes, Use::Create, &mut selection, scope);
                }
            }
            ("builtin", kind) => {
                if kind == "ImageTagTransformer" {
                    self.images(root, scope);
                }
                self.field_specs(&root.get("fieldSpecs"), scope);
                rename(scope, root.get("prefix").str(), root.get("suffix").str());
            }
            _ => self.refuse_if_converted(root, "this plugin", &self.everything(scope)),
        }
    }

    /// A replacement, or the path of a file that has one or a list of them.
    fn replacement(&mut self, entry: &Setting, folder: &Path, scope: &mut BuildState<'a>) {
        let root = self.settings_file(&entry.get("path"), folder).and_then(|it| it.roots().pop());
        let root = root.unwrap_or_else(|| entry.clone());
        for replacement in if root.value().is_array() { root.children() } else { vec![root] } {
            let source = replacement.get("source");
            let mut selection = self.select(&source, scope);
            self.path(&source.get("fieldPath"), Syntax::Dots, Use::Read, &mut selection, scope);
            for target in replacement.get("targets").children() {
                let mut selection = self.select(&target.get("select"), scope);
                for rejected in target.get("reject").children() {
                    self.select(&rejected, scope);
                    selection.is_certain = false;
                }
                let creates = *target.get("options").get("create").value() == true;
                for path in target.get("fieldPaths").children() {
                    let usage = if creates { Use::Create } else { Use::Overwrite };
                    self.path(&path, Syntax::Dots, usage, &mut selection, scope);
                }
            }
        }
    }

    /// Every field spec within a setting. One of `nameReference` lies within the selector of the kind
    /// that it refers to.
    fn field_specs(&mut self, setting: &Setting, scope: &mut BuildState<'a>) {
        let path = setting.get("path");
        if path.value().is_string() {
            let usage =
                if *setting.get("create").value() == true { Use::Create } else { Use::Overwrite };
            let mut selection = self.select(setting, scope);
            selection.is_certain = false;
            return self.path(&path, Syntax::Slashes, usage, &mut selection, scope);
        } else if setting.get("fieldSpecs").is_set() {
            self.select(setting, scope);
        }
        let has_specs = |child: &Setting| child.value().is_array() || setting.value().is_array();
        for child in setting.children().into_iter().filter(has_specs) {
            self.field_specs(&child, scope);
        }
    }

    /// Every object of a scope.
    pub fn everything(&self, scope: &BuildState<'a>) -> Selection<'a> {
        self.candidates(&Selector { group: "", version: "", kind: "", name: "" }, scope)
    }

    /// For a step whose effect cannot be known.
    fn refuse_if_converted(&mut self, setting: &Setting, what: &str, selection: &Selection<'a>) {
        if let Some(trip) = selection.all().find_map(|it| it.trip) {
            let error = setting.place().error(format!(
                "{what} may depend on the fields of {}, and cannot be checked",
                trip.name()
            ));
            let help = "take it out while the files are converted, and then check it by hand";
            self.decisions.tie(setting, selection.files().collect(), [error.help(help)]);
        }
    }
}

fn rename(scope: &mut BuildState<'_>, prefix: &str, suffix: &str) {
    for resource in scope.resources.iter_mut().filter(|_| !prefix.is_empty() || !suffix.is_empty())
    {
        let names = &mut Rc::make_mut(resource).names;
        names.extend(names.last().map(|name| format!("{prefix}{name}{suffix}")));
    }
}
